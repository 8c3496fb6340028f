"""Reads the bot's own dataclasses back from JSON."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from checks.model.judgements import JUDGEMENTS, Judgement

if TYPE_CHECKING:
    from cattrs import Converter


@cache
def _converter() -> "Converter":
    """Imported when first needed, which for a review on the command line is often never."""
    from cattrs import Converter

    converter = Converter(detailed_validation=False)

    def reader(kind: type[Stored]) -> Callable[[Any, type], Stored]:
        read: Callable[[Any, type], Stored] = converter.gen_structure_attrs_fromdict(kind)
        return lambda data, _: read(kind.upgraded(data), kind)

    converter.register_structure_hook_factory(lambda kind: hasattr(kind, "upgraded"), reader)
    converter.register_structure_hook(Judgement, lambda value, _: JUDGEMENTS[value])
    return converter


class Stored:
    """The base of the dataclasses that are kept as JSON.

    A field that an older release lacks needs a default, or a step from `checks.model.upgrades`.
    """

    @staticmethod
    def upgraded(data: Mapping[str, Any]) -> Mapping[str, Any]:
        return data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return _converter().structure(data, cls)
