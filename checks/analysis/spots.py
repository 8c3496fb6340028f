"""The changed code that must be shown to run: kvstore's, and the store paths of its clients."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from checks.analysis.closure import closure
from checks.analysis.cpp.spots import changed_native
from checks.analysis.moves import Piece, which_are_new
from checks.analysis.python.comparison import BLOCKS
from checks.analysis.python.conditions import defaults
from checks.analysis.python.module import FunctionNode, last_name, parameters
from checks.analysis.python.places import Place, places_of
from checks.analysis.python.source import Source, is_too_deep
from checks.analysis.scope import Scope, is_test_path
from checks.change.commit import TOO_LARGE, Commit
from checks.change.diff import Change, ChangedFile
from checks.model.lines import LineState, Spot
from checks.mxnet.stores import BACKENDS

FIRST_MARK, MAX_SPOTS = 2**20, 2**15
_CLIENTS = ("gluon/trainer.py", "model.py", "module/", "optimizer.py", "optimizer/")
_STORE_WORD = re.compile(r"kv_?store|(\b|_)kv(\b|_)", re.IGNORECASE)
# A store calls these for each push.
_UPDATERS = ("Updater", "get_updater")
_CARDS = ("gpu", "cuda", "nccl")
_HAS_CARDS = re.compile(r"!= 'cpu'$|\b(num|list)_gpus\(\)( >=? \d+)?$")


@dataclass(frozen=True)
class PythonSpot:
    """A spot, with the code that it was found in."""

    spot: Spot
    place: Place
    source: Source


@dataclass(frozen=True)
class ChangedPython:
    """The spots of a change's Python, in the order of the files and their lines.

    `arguments` holds the default of each parameter that it adds, by function and name. The files
    that are `left_out` have more spots than there are marks.
    """

    found: Sequence[PythonSpot] = ()
    arguments: Mapping[tuple[str, str], ast.expr] = field(default_factory=dict)
    left_out: Sequence[str] = ()

    @property
    def marking(self) -> dict[str, list[tuple[int, int]]]:
        """For each file, the number of each spot's place and its mark."""
        marking: dict[str, list[tuple[int, int]]] = {}
        for each in self.found:
            marking.setdefault(each.spot.path, []).append((each.place.number, each.spot.mark))
        return marking


# One review asks many times, through several scopes.
_KNOWN: WeakKeyDictionary[Change, dict[object, ChangedPython]] = WeakKeyDictionary()


def changed_spots(scope: Scope) -> list[Spot]:
    """Those of C++ only where there is a library that can hold them."""
    native = changed_native(scope) if scope.library.is_built else []
    return [*(each.spot for each in changed_python(scope).found), *(each.spot for each in native)]


def changed_python(scope: Scope) -> ChangedPython:
    files = tuple(file for file in scope.files if _is_watched(scope, file))
    known = _KNOWN.setdefault(scope.change, {})
    if files not in known:
        known[files] = _read(scope, files)
    return known[files]


def _is_watched(scope: Scope, file: ChangedFile) -> bool:
    inner = file.path.removeprefix(f"{scope.config.paths.package}/")
    is_client = scope.in_package(file.path) and inner.startswith(_CLIENTS)
    is_code = file.path.endswith(".py") and not is_test_path(file.path)
    # Only what cells load from the checkout gets marks.
    is_loaded = scope.in_package(file.path) or not scope.contains_mxnet
    return is_code and is_loaded and (is_client or file in scope.implementation)


def _read(scope: Scope, files: Sequence[ChangedFile]) -> ChangedPython:
    old = [p for f in files for p in _places(scope, scope.change.base, f.old_path)[1]]
    new = {f: _places(scope, scope.change.head, f.new_path) for f in files}
    everything = [place for _, places in new.values() for place in places]
    shared = {p.context.function for p in old} & {p.context.function for p in everything}
    piece = partial(_piece, shared=shared)
    fresh = set(compress(everything, which_are_new([*map(piece, old)], [*map(piece, everything)])))
    signatures = _signatures(old)
    found: list[PythonSpot] = []
    left_out, arguments = [], dict[tuple[str, str], ast.expr]()
    for file, (source, places) in new.items():
        if source is None:
            continue
        lines = scope.change.added_lines(file.path)
        changed = [p for p in places if _lines_of(p, source, lines) and p in fresh]
        if file not in scope.implementation:
            changed = _on_store_paths(changed, places, signatures)
        if len(found) + len(changed) > MAX_SPOTS:
            left_out.append(file.path)
            continue
        marks = {place.number: FIRST_MARK + len(found) + n for n, place in enumerate(changed)}
        found += (PythonSpot(_spot(file.path, p, source, lines, marks), p, source) for p in changed)
        for node in (place.node for place in changed):
            if isinstance(node, FunctionNode) and (before := signatures.get(node.name)):
                own = defaults(node).items()
                arguments |= {(node.name, name): value for name, value in own if name not in before}
    return ChangedPython(found, arguments, left_out)


def _places(scope: Scope, commit: Commit, path: str | None) -> tuple[Source | None, list[Place]]:
    """A file that cannot be read is reported by the rules, or fails the cells."""
    if not path or (content := commit.source(path)) is TOO_LARGE:
        return None, []
    source = scope.parse(content)
    if source.error or not source.tree or is_too_deep(source.tree):
        return None, []
    return source, [place for place in places_of(source) if not _takes_no_mark(place.node)]


def _takes_no_mark(node: ast.AST) -> bool:
    """Nothing may come before a docstring or an import from the future."""
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _piece(place: Place, shared: Collection[str]) -> Piece:
    """Its class counts only if both commits have its function."""

    def shape(value: object) -> object:
        return len(value) if isinstance(value, list) else isinstance(value, ast.AST) or repr(value)

    context, node = place.context, place.node
    own = (
        (
            type(part),
            *(
                shape(v)
                for name, v in ast.iter_fields(part)
                if part is not node or name not in BLOCKS
            ),
        )
        for part in place.own_parts
    )
    function = (
        context.function if context.function in shared else context.function.rpartition(".")[2]
    )
    identity = function, context.conditions, context.loops, context.catches, *own
    return Piece(function if context.definition else "", identity)


def _signatures(places: Sequence[Place]) -> dict[str, set[str]]:
    """The parameters of each function, by its name."""
    names: dict[str, set[str]] = {}
    for node in (place.node for place in places):
        if isinstance(node, FunctionNode):
            names.setdefault(node.name, set()).update(p.arg for p in parameters(node.args))
    return names


def _lines_of(place: Place, source: Source, added: frozenset[int]) -> tuple[int, ...]:
    """Its added lines, as git numbers them, without blank ones and comments."""
    code = (n for n in place.lines if source.lines[n - 1].strip()[:1] not in ("", "#"))
    return tuple(line for line in dict.fromkeys(map(source.git_line, code)) if line in added)


def _on_store_paths(
    changed: Sequence[Place], places: Sequence[Place], old_functions: Mapping[str, object]
) -> list[Place]:
    """Of a client: whole functions that call a store, and elsewhere what names one.

    A function that merely passes a store on, as `fit` does, is mostly about other things.
    """
    calls: dict[str, set[str]] = {}
    for place in places:
        called = (part.func for part in place.own_parts if isinstance(part, ast.Call))
        if definition := place.context.definition:
            calls.setdefault(definition.name, set()).update(map(ast.unparse, called))

    def new_helpers(function: str) -> set[str]:
        names = {text.rpartition(".")[2] for text in calls.get(function, ())}
        return names.intersection(calls).difference(old_functions)

    whole = closure([f for f in calls if any(map(_STORE_WORD.search, calls[f]))], new_helpers)

    def is_on_path(place: Place) -> bool:
        context, node = place.context, place.node
        definition = node if isinstance(node, FunctionNode) else context.definition
        names = (last_name(p) for p in place.own_parts if isinstance(p, ast.Name | ast.Attribute))
        return (
            bool(definition and definition.name in whole)
            or context.function.partition(".")[0] in _UPDATERS
            or any(map(_STORE_WORD.search, (*context.conditions, *names)))
        )

    return list(filter(is_on_path, changed))


def _spot(
    path: str, place: Place, source: Source, added: frozenset[int], marks: Mapping[int, int]
) -> Spot:
    context = place.context
    needs = [PurePosixPath(path).stem, *map(_needed_by, context.conditions)]
    backend = next((need for need in needs if need in BACKENDS), "")
    is_elsewhere = backend or "gpu" in needs[1:]
    return Spot(
        path,
        _lines_of(place, source, added),
        marks[place.number],
        context.function,
        context.block,
        tuple(marks[number] for number in context.within if number in marks),
        context.conditions,
        context.excuse or (LineState.ELSEWHERE if is_elsewhere else None),
        backend,
        context.catches,
        is_arm=isinstance(place.node, ast.expr),
        raises=isinstance(place.node, ast.Raise | ast.Assert),
    )


def _needed_by(condition: str) -> str:
    """`gpu`, or a backend, if each way to meet the condition needs that."""
    needs = set()
    for way in condition.split(" or "):
        if _HAS_CARDS.search(way) and not way.startswith("not "):
            needs.add("gpu")
        elif re.search(r"\bnot\b|!=", way) or not (texts := re.findall(r"'(\w*)'", way)):
            return ""
        else:
            needs.update("gpu" if text.lower().startswith(_CARDS) else text for text in texts)
    return needs.pop() if len(needs) == 1 else ""
