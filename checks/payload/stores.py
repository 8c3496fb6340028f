"""The kinds of store that a job names, and the proof that a store is of the kind asked for."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .loading import Declined

_getenv = ctypes.CDLL(None).getenv
_getenv.restype = ctypes.c_char_p


def setting(name: str, default: str = "") -> str:
    """Asks libc, as MXNet does: `os.environ` misses what `mx.util.setenv` sets."""
    value: bytes = _getenv(name.encode()) or b""
    return value.decode(errors="replace").strip() or default


@dataclass(frozen=True)
class Kind:
    """One row of the bot's table of stores, whose `StoreKind` describes the fields.

    Here it `needs_build` only while it runs on a wheel.
    """

    name: str
    create: str
    words: Sequence[str] = ()
    switches: Sequence[Sequence[str]] = ()
    launch: str = ""
    is_synchronous: bool = True
    needs_cards: bool = False
    offers: Sequence[str] = ()
    bound: str = "plain"
    classes: Sequence[str] = ()
    is_backend: bool = False
    package: str = ""
    needs_build: bool = False
    source: str = "upstream"

    @property
    def is_distributed(self) -> bool:
        return bool(self.launch)

    @property
    def is_own(self) -> bool:
        return self.source != "upstream"

    def fits(self, name: str) -> bool:
        is_switched_on = all(setting(variable) == value for variable, value in self.switches)
        is_named = name == self.create if self.is_backend else all(w in name for w in self.words)
        return is_named and is_switched_on


@dataclass(frozen=True)
class Stores:
    """The table of stores, and the `words` that the library is known to tell stores by."""

    kinds: Sequence[Kind] = ()
    words: frozenset[str] = field(default_factory=frozenset)

    @classmethod
    def parse(cls, rows: Sequence[Mapping[str, Any]], words: Sequence[str]) -> Stores:
        names = [entry.name for entry in fields(Kind)]
        return cls([Kind(**{name: row[name] for name in names}) for row in rows], frozenset(words))

    def __getitem__(self, name: str) -> Kind:
        """A name that no row has is that of a backend which the bot did not find."""
        unknown = Kind(name, name, is_backend=True)
        return next((kind for kind in self.kinds if kind.name == name), unknown)

    def chosen_by(self, name: str, has_cuda: bool = True) -> Kind:
        """A library without CUDA ignores the switches of the stores that need cards."""
        possible = (k for k in self.kinds if has_cuda or not (k.needs_cards and k.switches))
        return [kind for kind in possible if kind.fits(name.lower())][-1]

    def stands_in(self, store: Any, kind: Kind) -> bool:
        """MXNet makes one of its usual stores for any name that it does not know."""
        if type(store).__name__ != "KVStore" or not (kind.is_own or kind.is_backend):
            return False
        made = _native_class(store)
        if kind.classes:
            return kind.classes[0] not in made
        usual = (other.classes[0] for other in self.kinds if other.classes and not other.is_own)
        if made and not any(made.endswith(f"{len(name)}{name}E") for name in usual):
            return False
        # It may be a mode of a usual class, if the library knows all the words that ask for it.
        is_known = self.words.issuperset(store.type.split("_"))
        return kind.is_backend or kind.needs_build or not is_known

    def create(self, mx: Any, kind: Kind, name: str = "") -> Any:
        """Declines a cell that would test another store under this one's name."""
        try:
            store = mx.kv.create(name or kind.create)
        except Exception as error:
            is_left_out = isinstance(error, ImportError) or "compile with" in str(error)
            if kind.is_own and is_left_out and "USE_DIST_KVSTORE" not in str(error):
                lines = str(error).strip().splitlines()
                said = next((line for line in lines if "compile with" in line), lines[0])
                raise Declined(f"`{kind.name}` cannot be made here: {said[-120:]}") from None
            raise
        if self.stands_in(store, kind):
            raise Declined(f"this MXNet has no `{kind.name}` store, and makes another in its place")
        return store


def _native_class(store: Any) -> str:
    """The mangled name in the type information, which comes just before the table of virtuals."""
    word = ctypes.sizeof(ctypes.c_void_p)

    def pointer_at(address: int) -> int:
        return ctypes.c_void_p.from_address(address).value or 0

    information = pointer_at(pointer_at(store.handle.value) - word)
    return ctypes.string_at(pointer_at(information + word)).decode() if information else ""
