"""Reads the bot's own dataclasses back from JSON."""

from collections.abc import Mapping
from typing import Any, Self

from cattrs import Converter

_CONVERTER = Converter(detailed_validation=False)


class Stored:
    """The base of the dataclasses that are kept as JSON.

    A field that an older release lacks needs a default.
    """

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return _CONVERTER.structure(data, cls)
