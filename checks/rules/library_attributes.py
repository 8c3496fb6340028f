"""Attributes that a module of the standard library, numpy or pytest has in no release."""

import ast
from collections.abc import Iterator
from functools import cache

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import Expected, expectation, is_probed, is_version_guarded
from checks.analysis.python.libraries import TEST_CASE, library_names
from checks.analysis.python.module import last_name
from checks.model.phrases import code
from checks.rules.gains import is_set_from_outside
from checks.rules.rule import Fault, fault_at
from checks.rules.spelling import Spellings

# These seldom gain a name. In the others, one that resembles none that is known may just be newer.
_STEADY = ("ctypes", "pickle", "warnings", "logging", "time", "argparse", "copy", "json")
_MARKS = ("skipif", "parametrize", "usefixtures", "filterwarnings")


def missing_in_libraries(file: PythonFile) -> Iterator[Fault]:
    module, known = file.module, library_names()
    for node in module.all(ast.Attribute):
        library = file.resolver.external_name(module, node.value)
        if library not in known or library == TEST_CASE or not isinstance(node.ctx, ast.Load):
            continue
        if node.attr in known[library] or node.attr.startswith("_"):
            continue
        if not (advice := _advice(library, node.attr)) or is_probed(module, node.attr):
            continue
        if expectation(module, node, "AttributeError") is not Expected.NO:
            continue
        is_patched = is_set_from_outside(file, node.attr, last_name(node.value))
        is_patched = is_patched or f"setattr({last_name(node.value)}," in module.source.text
        if not (is_patched or is_version_guarded(module, node)):
            message = f"{code(library)} has no attribute {code(node.attr)}. {advice}"
            yield fault_at(file, node, node.attr, message)


def _advice(library: str, name: str) -> str | None:
    """None if the name may be sound."""
    for inner, names in {**library_names(), "pytest.mark": _MARKS}.items():
        if name in names and inner.rpartition(".")[0] == library and inner != TEST_CASE:
            return f"Did you mean {code(f'{inner}.{name}')}?"
    is_steady = library in _STEADY
    if meant := _spellings(library).nearest(name, 0.7 if is_steady else 0.8):
        return f"Did you mean {code(meant)}?"
    return "Use what the standard library has." if is_steady else None


@cache
def _spellings(library: str) -> Spellings:
    return Spellings(library_names()[library])
