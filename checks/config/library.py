"""Which `libmxnet.so` the commits of a change run on."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from checks.config import Config
from checks.mxnet.versions import Flavour, MxnetVersion, choose_version


class Supplier(Enum):
    """Where a library comes from."""

    WHEEL = auto()
    # The one in the environment of `runtime.python`.
    ENVIRONMENT = auto()
    COMMAND = auto()
    PREBUILT = auto()


@dataclass(frozen=True)
class Library:
    """MXNet's native library, and what is known of it.

    `wheel` supplies the Python environment, unless the user does. `declared` is the version that
    the tree gives itself. `unbuilt` holds the changed native files that the library lacks.
    Preparing a change settles `wheel`, and `unbuilt` for a library that `is_built`.
    """

    wheel: MxnetVersion
    supplier: Supplier
    declared: str | None = None
    unbuilt: tuple[str, ...] = ()

    @property
    def is_built(self) -> bool:
        """Whether it is made from the commit's own C++."""
        return self.supplier in (Supplier.COMMAND, Supplier.PREBUILT)

    @property
    def may_have_nccl(self) -> bool:
        return self.supplier is not Supplier.WHEEL or self.wheel.serving(Flavour.CUDA).has_nccl

    def supports(self, capability: tuple[int, int]) -> bool:
        """Whether it has code for a card. What any but a wheel's has is up to its operator.

        Capability 0 is one that an old driver does not tell, which leaves it to the cards' proof.
        """
        return self.supplier is not Supplier.WHEEL or capability[0] in (0, *self.wheel.card_majors)


def configured_library(
    config: Config, declared: str | None = None, can_be_built: bool = True
) -> Library:
    """As far as the configuration alone decides it."""
    suppliers = (
        (Supplier.PREBUILT, config.build.prebuilt and can_be_built),
        (Supplier.COMMAND, config.build.command and can_be_built),
        (Supplier.ENVIRONMENT, config.runtime.python),
    )
    supplier = next((supplier for supplier, is_set in suppliers if is_set), Supplier.WHEEL)
    return Library(choose_version(config.runtime.mxnet, declared), supplier, declared)


def declared_version(libinfo: bytes | None) -> str | None:
    found = re.search(
        rb"""^[ \t]*__version__\s*=\s*["']([\w.+-]{1,60})["']""", libinfo or b"", re.M
    )
    return found[1].decode() if found else None
