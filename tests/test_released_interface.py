"""A program written against a release keeps working: its imports, names and arguments hold."""

import importlib
import inspect
from pathlib import Path

import pytest

from tests.released.interface import members, parameters

INTERFACES = sorted(Path(__file__).with_name("released").glob("*/interface.txt"))


def accepts(now, released):
    """Whether every call that fitted the released parameters fits the present ones."""
    old, new = ([name.rstrip("=") for name in names] for names in (released, now))
    stars = [index for index, name in enumerate(old) if name.startswith("*")]
    positional = old[: min(stars, default=len(old))]
    required = {name for name in now if not name.endswith("=") and not name.startswith("*")}
    return (
        new[: len(positional)] == positional
        and set(old) - {"*"} <= set(new)
        and required <= set(released)
    )


def break_of(line):
    path, _, value = line.partition(" = ")
    path, is_callable, listed = path.rstrip(")").partition("(")
    module, _, names = path.partition(":")
    name, _, member = names.partition(".")
    found = importlib.import_module(module)
    if name and not hasattr(found, name):
        return "is gone"
    found = getattr(found, name) if name else found
    if member and member not in members(found):
        return "is gone"
    found = getattr(found, member, None) if member else found
    if value and str(found.value) != value:
        return f"is now {found.value}"
    if is_callable and not accepts(parameters(found), listed.split(", ") if listed else []):
        return f"now takes {inspect.signature(found)}"
    return None


@pytest.mark.parametrize("interface", INTERFACES, ids=lambda path: path.parent.name)
def test_every_released_module_name_and_signature_holds(interface):
    lines = interface.read_text().splitlines()
    assert len(lines) > 1000
    assert [f"{line} {why}" for line in lines if (why := break_of(line))] == []


@pytest.mark.parametrize(
    ("line", "is_broken"),
    [
        ("checks.phrases:listing(items, limit=, last=)", False),
        ("checks.phrases:listing(items, limit)", False),
        ("checks.phrases:listing(items, last=)", True),
        ("checks.phrases:listing(items, limit=, last=, first=)", True),
        ("checks.phrases:listing(items=)", True),
        ("checks.phrases:count(number)", True),
        ("checks.phrases:count(number, word)", True),
        ("checks.phrases:counted", True),
        ("checks.model:Cell.cards", True),
        ("checks.model:Level.NOTE = notice", True),
    ],
)
def test_a_break_is_noticed(line, is_broken):
    assert bool(break_of(line)) == is_broken
