"""Follows the names in a test through the repository's own files, to all the code it may run."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from checks.analysis.closure import closure
from checks.analysis.python.import_graph import MAX_PARTS, ImportGraph, absolute
from checks.analysis.python.module import STAR, FunctionNode
from checks.analysis.python.source import Source
from checks.change.commit import TOO_LARGE

# A name, with the attributes that follow it.
Chain = tuple[str, ...]


class Symbols:
    """What one file defines and imports. It has none unless it `is_parsed`."""

    def __init__(self, path: str, tree: ast.Module | None) -> None:
        self.path = path
        self.is_parsed = tree is not None
        self.tree = tree or ast.Module([], [])
        self.defined: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imported: dict[str, set[str]] = defaultdict(set)
        self._stars: list[str] = []
        self._read()

    def full_names(self, chain: Chain) -> list[str]:
        """What a chain may stand for in other modules, such as `mxnet.gluon.Trainer`."""
        name, *rest = chain
        sources = sorted(self.imported.get(name, ()))
        if not sources and name not in self.defined:
            sources = [absolute(self.path, star, name) for star in self._stars]
        return [".".join([*source.split("."), *rest][:MAX_PARTS]) for source in sources]

    def _read(self) -> None:
        """An import counts for the whole file, wherever it stands."""
        pending: list[tuple[ast.AST, bool]] = [(self.tree, True)]
        for node, at_top in pending:
            self._import(node)
            if at_top and isinstance(node, FunctionNode | ast.ClassDef):
                self.defined[node.name].append(node)
            elif at_top and isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for name in _assigned(node):
                    self.defined[name].append(node)
            inside = at_top and not isinstance(node, FunctionNode | ast.ClassDef)
            for part in ("body", "orelse", "handlers", "finalbody", "cases"):
                pending += [(child, inside) for child in getattr(node, part, ())]

    def _import(self, node: ast.AST) -> None:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self.imported[alias.asname or top].add(alias.name if alias.asname else top)
            case ast.ImportFrom(module, aliases, level):
                source = "." * level + (module or "")
                for alias in aliases:
                    if alias.name == STAR:
                        self._stars.append(source)
                    else:
                        full = absolute(self.path, source, alias.name)
                        self.imported[alias.asname or alias.name].add(full)
            # As `importorskip` and `import_module` do.
            case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Constant(str(module)), *_])):
                if "mxnet" in module.split(".")[:2]:
                    self.imported[name].add(module)


_Place = tuple[Symbols, Chain]


@dataclass(frozen=True)
class Code:
    """A function, a class or a statement, in its file."""

    file: Symbols
    node: ast.stmt

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))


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
    """The meaning of names in one commit. `parse` may keep its trees for others to share."""

    def __init__(self, graph: ImportGraph, parse: Callable[[bytes], Source]) -> None:
        self.graph = graph
        self._parse = parse
        self._symbols = cache(Symbols)
        self._mentions: dict[Code, Mentions] = {}

    def symbols(self, path: str, content: bytes | None = None) -> Symbols:
        text = content or self.graph.commit.source(path)
        return self._symbols(path, None if text is TOO_LARGE else self._parse(text).tree)

    def reach(self, entries: Iterable[Code]) -> list[Code]:
        """The entries, and all that they name in turn. A class counts with all of its methods."""
        return closure(entries, lambda code: self.mentions(code).code)

    def mentions(self, code: Code) -> Mentions:
        if code not in self._mentions:
            own = _local_names(code)
            chains = (chain for chain in chains_in(code.nodes) if chain[0] not in own)
            self._mentions[code] = self.meaning(code.file, chains)
        return self._mentions[code]

    def bases(self, cls: Code) -> Mentions:
        named = (node for base in getattr(cls.node, "bases", ()) for node in ast.walk(base))
        return self.meaning(cls.file, chains_in(list(named)))

    def meaning(self, start: Symbols, chains: Iterable[Chain]) -> Mentions:
        def sources(place: _Place) -> Iterator[_Place]:
            file, chain = place
            return filter(None, (self._inside(file, name) for name in file.full_names(chain)))

        found = Mentions()
        for file, chain in closure(((start, chain) for chain in chains), sources):
            found.code += (Code(file, node) for node in file.defined.get(chain[0], ()))
            found.imported.update(file.full_names(chain))
            if chain[0] in file.defined or chain[0] in file.imported:
                found.paths.add(file.path)
        found.code = list(dict.fromkeys(found.code))
        return found

    def _inside(self, importer: Symbols, name: str) -> _Place | None:
        """The repository's module that a full name lies in, and the rest of the name."""
        *owners, last = name.split(".")
        if not (place := self.graph.likeliest(importer.path, owners)):
            return None
        path, chain = place[0], (*place[1], last)
        content = self.graph.commit.source(path)
        # A file that holds neither cannot supply the name, and need not be parsed.
        if content is TOO_LARGE or chain[0].encode() in content or b"import *" in content:
            return self.symbols(path), chain
        return None


def chains_in(nodes: Sequence[ast.AST]) -> Iterator[Chain]:
    """Each name that is read, with all the attributes that follow it."""
    above = {node.value: node for node in nodes if isinstance(node, ast.Attribute)}
    for name in (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)):
        chain, outer = [name.id], above.get(name)
        while outer:
            chain.append(outer.attr)
            outer = above.get(outer)
        yield tuple(chain)


def _local_names(code: Code) -> set[str]:
    if not isinstance(code.node, FunctionNode):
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
