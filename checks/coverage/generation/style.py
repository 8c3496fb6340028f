"""Lays a test out as its file would: with its helpers, its quotes and its way to list cases."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

_WIDTH, _LONGEST_MARGIN = 100, 40
# What a test may use, by the name that it uses.
IMPORTS = {
    "argparse": "import argparse",
    "itertools": "import itertools",
    "os": "import os",
    "tempfile": "import tempfile",
    "time": "import time",
    "unittest": "import unittest",
    "mock": "from unittest import mock",
    "mx": "import mxnet as mx",
    "np": "import numpy as np",
    "pytest": "import pytest",
}


@dataclass(frozen=True)
class Style:
    """The conventions that a generated test takes from its file and from its commit's MXNet.

    `imported` holds the file's import statements, and `helpers` the repository's functions that it
    has imported. `settings` are variables to set while a store is made, and `large` is a shape past
    the size bound that then holds. `has_environment` says that `mx.test_utils` can set variables.
    With `shares_store`, a script's tests are given their store.
    """

    imported: frozenset[str]
    settings: Mapping[str, str] = field(default_factory=dict)
    gpu_count: str = ""
    uses_pytest: bool = False
    quote: str = "'"
    large: tuple[int, int] = (40, 30)
    helpers: frozenset[str] = frozenset()
    has_environment: bool = False
    parametrises: bool = False
    shares_store: bool = False

    @property
    def is_seeded(self) -> bool:
        """`with_seed` may hide a test's parameters from pytest."""
        return "with_seed" in self.helpers and not self.parametrises

    def helper(self, name: str) -> str:
        """How the file calls a function of `mx.test_utils`."""
        return name if name in self.helpers else f"mx.test_utils.{name}"


@dataclass(frozen=True)
class Sketch:
    """A test before it is laid out.

    `body` runs for each combination of the `cases`, which map names to the values that they take
    together. `before` runs once if the cases are a loop.
    """

    summary: str
    cases: Mapping[str, Sequence[object]]
    body: Sequence[str]
    before: Sequence[str] = ()


def laid_out(name: str, sketch: Sketch, style: Style) -> str:
    names = ", ".join(sketch.cases)
    parameters = "kv" if style.shares_store else ""
    decorators = ["@with_seed()"] if style.is_seeded else []
    if not sketch.cases:
        code = [*sketch.before, *sketch.body]
    elif style.parametrises:
        parameters, code = names, [*sketch.before, *sketch.body]
        for these, values in sketch.cases.items():
            decorators += _listed(f"@pytest.mark.parametrize('{these}', ", values, ")", 0)
    elif len(sketch.cases) == 1:
        loop = _listed(f"for {names} in ", sketch.cases[names], ":", 1)
        code = [*sketch.before, *loop, *indented(sketch.body)]
    else:
        code = [*sketch.before, f"def check({names}):", *indented(sketch.body), ""]
        for depth, (these, values) in enumerate(sketch.cases.items()):
            code += indented(_listed(f"for {these} in ", values, ":", depth + 1), depth)
        code += indented([f"check({names})"], len(sketch.cases))
    lacking = (line for line in imports_of("\n".join(code)) if line not in style.imported)
    lines = [line.replace("'", style.quote) for line in (*lacking, *code)]
    head = [*(line.replace("'", style.quote) for line in decorators), f"def {name}({parameters}):"]
    docstring = [f'"""{sketch.summary}"""'] if sketch.summary else []
    return "\n".join([*head, *indented([*docstring, *lines]), ""])


def imports_of(code: str) -> list[str]:
    return [line for name, line in IMPORTS.items() if re.search(rf"(?<![\w.]){name}\.\w", code)]


def indented(lines: Iterable[str], depth: int = 1) -> list[str]:
    return [textwrap.indent(line, "    " * depth) for line in lines]


def _listed(start: str, values: Sequence[object], end: str, depth: int) -> list[str]:
    """A list display between `start` and `end`, over as few lines as fit at that depth."""
    items = [f"{value!r}," for value in values[:-1]] + [f"{values[-1]!r}]{end}"]
    width = _WIDTH - 4 * depth
    hangs = len(start) > _LONGEST_MARGIN and len(f"{start}[{' '.join(items)}") > width
    margin = " " * (4 if hangs else len(start) + 1)
    lines = [f"{start}[", margin + items[0]] if hangs else [f"{start}[{items[0]}"]
    for item in items[1:]:
        if len(f"{lines[-1]} {item}") > width:
            lines.append(margin + item)
        else:
            lines[-1] += f" {item}"
    return lines
