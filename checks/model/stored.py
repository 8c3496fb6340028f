"""Reads the bot's own dataclasses back from JSON."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from cattrs import Converter


@cache
def _converter() -> "Converter":
    """Imported when first needed, which for a review on the command line is often never."""
    from cattrs import Converter

    return Converter(detailed_validation=False)


class Stored:
    """The base of the dataclasses that are kept as JSON.

    A field that an older release lacks needs a default.
    """

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return _converter().structure(data, cls)
