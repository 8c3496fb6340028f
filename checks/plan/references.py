"""Follows the names in a test through the repository's own files, to all the code it may run."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from checks.analysis.python.source import parse_source
from checks.change.commit import TOO_LARGE
from checks.plan.modules import Modules, absolute

FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


class Outline:
    """What one file defines and imports. It is empty if the file does not parse."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.tree = parse_source(content).tree or ast.Module([], [])
        self.defined: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imported: dict[str, set[str]] = defaultdict(set)
        self.stars: list[str] = []
        self._read()

    def _read(self) -> None:
        """An import counts for the whole file, wherever it stands."""
        pending: list[tuple[ast.AST, bool]] = [(self.tree, True)]
        for node, at_top in pending:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
            elif at_top and isinstance(node, FUNCTIONS | ast.ClassDef):
                self.defined[node.name].append(node)
            elif at_top and isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for name in _assigned(node):
                    self.defined[name].append(node)
            inside = at_top and not isinstance(node, FUNCTIONS | ast.ClassDef)
            for part in ("body", "orelse", "handlers", "finalbody", "cases"):
                pending += [(child, inside) for child in getattr(node, part, ())]

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                top = alias.name.partition(".")[0]
                self.imported[alias.asname or top].add(alias.name if alias.asname else top)
                continue
            source = absolute(self.path, "." * node.level + (node.module or ""))
            if alias.name == "*":
                self.stars.append(source)
            else:
                full = f"{source}.{alias.name}".replace("/.", "/")
                self.imported[alias.asname or alias.name].add(full)


@dataclass(frozen=True)
class Code:
    """A function, a class or a statement, in its file."""

    file: Outline
    node: ast.stmt

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @property
    def digest(self) -> str:
        """The same wherever in its file the code stands."""
        try:
            return hashlib.sha256(ast.dump(self.node).encode()).hexdigest()
        except (RecursionError, ValueError):
            return str(id(self.node))


@dataclass
class Mentions:
    """What some names stand for.

    `imported` are the full names of what other modules supply, such as `mxnet.gluon.Trainer`.
    `paths` are the repository's files through which the names lead.
    """

    code: list[Code] = field(default_factory=list)
    imported: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)


class References:
    """The meaning of names in one commit. `outlines` may be shared with another commit."""

    def __init__(self, modules: Modules, outlines: dict[tuple[str, bytes], Outline]) -> None:
        self._modules = modules
        self._outlines = outlines
        self._mentions: dict[Code, Mentions] = {}

    def outline(self, path: str, content: bytes | None = None) -> Outline:
        source = content or self._modules.content(path)
        # `found_files` takes every test that imports such a file to reach a store.
        key = (path, b"" if source is TOO_LARGE else source)
        if key not in self._outlines:
            self._outlines[key] = Outline(*key)
        return self._outlines[key]

    def reach(self, entries: Iterable[Code]) -> list[Code]:
        """The entries, and all that they name in turn. A class counts with all of its methods."""
        reached = list(dict.fromkeys(entries))
        seen = set(reached)
        for code in reached:
            new = [other for other in self.mentions(code).code if other not in seen]
            seen.update(new)
            reached += new
        return reached

    def mentions(self, code: Code) -> Mentions:
        if code not in self._mentions:
            own = _local_names(code)
            chains = (chain for chain in _chains(code.nodes) if chain[0] not in own)
            self._mentions[code] = self._meaning(code.file, chains)
        return self._mentions[code]

    def bases(self, cls: Code) -> Mentions:
        named = (node for base in getattr(cls.node, "bases", ()) for node in ast.walk(base))
        return self._meaning(cls.file, _chains(list(named)))

    def named(self, file: Outline, name: str) -> list[Code]:
        return self._meaning(file, [(name,)]).code

    def _meaning(self, start: Outline, chains: Iterable[tuple[str, ...]]) -> Mentions:
        found, pending = Mentions(), [(start, chain) for chain in dict.fromkeys(chains)]
        seen = set(pending)
        for file, (name, *rest) in pending:
            defined, sources = file.defined.get(name, ()), file.imported.get(name, ())
            found.code += (Code(file, node) for node in defined)
            found.paths.update([file.path] if defined or sources else [])
            if not (defined or sources):
                sources = {f"{star}.{name}" for star in file.stars}
            for source in sorted(sources):
                # Two modules that import each other's names could lengthen one without end.
                parts = [*source.split("."), *rest][:20]
                found.imported.add(".".join(parts))
                if (inner := self._inside(file, parts)) and inner not in seen:
                    seen.add(inner)
                    pending.append(inner)
        found.code = list(dict.fromkeys(found.code))
        return found

    def _inside(
        self, importer: Outline, parts: list[str]
    ) -> tuple[Outline, tuple[str, ...]] | None:
        """The repository's module that a full name lies in, and the rest of the name."""
        for end in range(len(parts) - 1, 0, -1):
            if path := self._modules.find(importer.path, ".".join(parts[:end])):
                # A file that holds neither cannot supply the name, and need not be parsed.
                words, content = (parts[end].encode(), b"import *"), self._modules.content(path)
                is_there = content is TOO_LARGE or any(word in content for word in words)
                return (self.outline(path), tuple(parts[end:])) if is_there else None
        return None


def _chains(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, ...]]:
    """Each name that is read, with all the attributes that follow it."""
    above = {node.value: node for node in nodes if isinstance(node, ast.Attribute)}
    for name in (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)):
        chain, outer = [name.id], above.get(name)
        while outer:
            chain.append(outer.attr)
            outer = above.get(outer)
        yield tuple(chain)


def _local_names(code: Code) -> set[str]:
    if not isinstance(code.node, FUNCTIONS):
        return set()
    own, shared = set[str](), set[str]()
    for node in code.nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own.add(node.id)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
        elif isinstance(node, ast.arg):
            own.add(node.arg)
    # A default or a decorator is outside the function, and may name what a parameter hides.
    outside = (*code.node.decorator_list, code.node.args)
    shared.update(n.id for part in outside for n in ast.walk(part) if isinstance(n, ast.Name))
    return own - shared


def _assigned(statement: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]
