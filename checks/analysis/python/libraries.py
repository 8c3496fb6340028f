"""The names in the libraries that code for MXNet uses most. Their source is not at hand."""

import tomllib
from functools import cache
from pathlib import Path

TEST_CASE = "unittest.TestCase"


@cache
def library_names() -> dict[str, frozenset[str]]:
    """The public names of each module, and those of `TEST_CASE` other than its assertions."""
    table = tomllib.loads(Path(__file__).with_name("library_names.toml").read_text())
    return {module: frozenset(names.split()) for module, names in table.items()}


def may_be_of_test_case(name: str) -> bool:
    return name.startswith(("_", "assert", "fail")) or name in library_names()[TEST_CASE]
