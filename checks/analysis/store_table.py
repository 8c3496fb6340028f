"""A commit's table of stores: upstream's rows, those found in its tree, and the configured ones."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

from checks.analysis.cpp.native import compression_branches
from checks.analysis.cpp.syntax import CppFile, Node, last_name, text
from checks.analysis.scope import Scope
from checks.analysis.stores import is_registered
from checks.change.commit import TOO_LARGE, Commit
from checks.config.kinds import configured_compression, configured_store
from checks.mxnet.launches import MPI, SERVERS
from checks.mxnet.stores import (
    BUILT_IN,
    USUAL_WORDS,
    CompressionKind,
    Offer,
    Source,
    StoreKind,
    StoreTable,
    backend,
)

# The suite has a model of these.
_USUAL_COMPRESSIONS = ("1bit", "2bit", "none")
_NAME = re.compile(r"[a-z][a-z0-9_]{1,39}")
_NEW = re.compile(r"\bnew\s+(?:\w+::)*(\w+)")
# What shows how a backend's ranks find each other.
_LAUNCHES = {
    MPI.name: re.compile(rb"\b(mpi4py|MPI|horovod)\b"),
    SERVERS.name: re.compile(rb"""DMLC_|["']dist(_\w+)?["']"""),
}
# Each row costs cells.
_MOST_FOUND = 8
_KNOWN: WeakKeyDictionary[Commit, list[tuple[object, StoreTable]]] = WeakKeyDictionary()


def store_table(scope: Scope, commit: Commit | None = None) -> StoreTable:
    """Of the head, unless another commit is given."""
    commit, config = commit or scope.change.head, scope.config
    known = _KNOWN.setdefault(commit, [])
    settings = (config.paths, config.stores, config.compressions)
    table = next((table for other, table in known if other == settings), None)
    if table is None:
        known.append((settings, table := _read(scope, commit)))
    return table


def _read(scope: Scope, commit: Commit) -> StoreTable:
    config, usual = scope.config, {kind.name for kind in BUILT_IN}
    prefix = f"{config.paths.package}/kvstore"
    paths = [
        path
        for path in (commit.entries if scope.has_package(commit) else ())
        if path.endswith(("/kvstore.cc", "/gradient_compression.cc"))
        or (path.startswith(prefix) and path.endswith(".py"))
    ]
    sources = commit.sources(path for path in paths if path in config.paths.implementation)
    found: list[StoreKind] = []
    types: list[str] = []
    for path, source in sources.items():
        if source is TOO_LARGE:
            continue
        if path.endswith(".py"):
            found += _backends(scope, source)
        elif path.endswith("/kvstore.cc"):
            found += _native_stores(CppFile(source, path))
        else:
            types += compression_branches(CppFile(source, path))
    found = [kind for kind in found if _NAME.fullmatch(kind.name) and kind.name not in usual]
    kinds = {kind.name: kind for kind in found[:_MOST_FOUND]}
    for name, keys in config.stores.items():
        guess = kinds.pop(name, None) or kinds.pop(keys.get("create", ""), None)
        kinds[name] = kind = configured_store(name, keys, guess)
        # A wheel would take such a name without complaint, so only the Python could tell it apart.
        if not guess and USUAL_WORDS.issuperset(kind.create.split("_")):
            signs = [variable for variable, _ in kind.switches] or [kind.create]
            python = (s for p, s in sources.items() if p.endswith(".py") and s is not TOO_LARGE)
            is_in_python = any(sign.encode() in source for source in python for sign in signs)
            kinds[name] = replace(kind, needs_build=not is_in_python)
    types = [name for name in types if _NAME.fullmatch(f"a{name}")]
    compressions = {
        name: CompressionKind(name, needs_build=True, source=Source.FOUND)
        for name in [name for name in types if name not in _USUAL_COMPRESSIONS][:_MOST_FOUND]
    }
    for name, keys in config.compressions.items():
        compressions[name] = configured_compression(name, keys, name in compressions)
    return StoreTable((*BUILT_IN, *kinds.values()), tuple(compressions.values()))


def _backends(scope: Scope, source: bytes) -> Iterator[StoreKind]:
    tree = scope.parse(source).tree if b"register" in source else None
    for node in tree.body if tree else ():
        if isinstance(node, ast.ClassDef) and is_registered(node) and node.bases:
            launch = next((name for name, sign in _LAUNCHES.items() if sign.search(source)), "")
            kind = replace(backend(node.name.lower()), source=Source.FOUND)
            methods = {getattr(member, "name", "") for member in node.body}
            offers = (Offer.PUSH,) if methods >= {"init", "push", "pull"} else ()
            yield replace(kind, launch=launch if _counts_workers(node) else "", offers=offers)


def _counts_workers(backend: ast.ClassDef) -> bool:
    """A backend for one process says that it has one worker, or leaves that to its base class."""
    methods = (node for node in backend.body if getattr(node, "name", "") == "num_workers")
    results = (n.value for method in methods for n in ast.walk(method) if isinstance(n, ast.Return))
    return any(getattr(result, "value", None) != 1 for result in results)


def _native_stores(factory: CppFile) -> Iterator[StoreKind]:
    """One for each word of its own that the factory tests the name for."""
    for word, node in factory.strings():
        branches = _branches_around(factory, node)
        is_test = branches and _holds(branches[0].child_by_field_name("condition"), node)
        if not is_test or USUAL_WORDS.issuperset(filter(None, word.split("_"))):
            continue
        if not _is_about_the_name(factory, node):
            continue
        taken = (b for b in branches[1:] if _holds(b.child_by_field_name("consequence"), node))
        tests = " ".join(text(b.child_by_field_name("condition")) for b in taken)
        name = word.strip("_")
        create = f"dist_sync_{name}" if '"dist"' in tests else name
        like = BUILT_IN.chosen_by(create)
        made = _NEW.findall(text(branches[0].child_by_field_name("consequence")))
        own = [made[0]] if made and all(made[0] not in kind.classes for kind in BUILT_IN) else []
        yield StoreKind(
            name,
            create,
            (name,),
            launch=like.launch,
            is_synchronous="async" not in name,
            offers=(Offer.PUSH, Offer.OPTIMIZER),
            classes=(*own, *like.classes[1:]) if own else (),
            needs_build=True,
            source=Source.FOUND,
        )


def _branches_around(file: CppFile, node: Node) -> list[Node]:
    return [outer for outer in file.ancestors(node) if outer.type == "if_statement"]


def _holds(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte < outer.end_byte


def _is_about_the_name(factory: CppFile, string: Node) -> bool:
    """Whether it is tested in the way that `"dist"` is, and not against some variable's value."""

    def test_of(node: Node) -> str:
        outer = node.parent
        if outer and outer.type == "argument_list" and outer.parent:
            return text(outer.parent.child_by_field_name("function"))
        sides = (side for side in (outer.named_children if outer else ()) if side != node)
        return last_name(next(sides, None))

    usual = {test_of(node) for word, node in factory.strings("dist") if word == "dist"}
    function = factory.function_at(string)
    names = set(re.findall(r"\w*name\w*", text(function.node))) if function else set()
    return test_of(string) in usual or test_of(string).partition(".")[0] in names
