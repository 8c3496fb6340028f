"""The structure of one parsed file: its namespaces, and which assignment a name refers to."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from checks.analysis.python import outline
from checks.analysis.python.source import Source

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_HAS_BODY = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.alias)
_BINDING = frozenset(
    {ast.Name, *_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar}
    | {ast.Global, ast.Nonlocal}
)
_SHARING = re.compile(r"(?:global|nonlocal) +\w+(?: *, *\w+)* *(?:[#;\r\n\\]|$)")
STAR = "*"

Node = TypeVar("Node", bound=ast.AST)


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `c` and `a.b.c(...)`; empty for anything else."""
    if isinstance(node, ast.Call):
        return last_name(node.func) if not isinstance(node.func, ast.Call) else ""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def _fields_to_index(kind: type[ast.AST]) -> tuple[str, ...]:
    """Those that may hold nodes of the same namespace, other than parameters."""
    if kind is ast.arguments:
        return "kw_defaults", "defaults"
    skipped = ("ctx", "id", "attr", "type_comment", *["body"] * (kind in _HAS_BODY))
    return () if kind is ast.Constant else tuple(f for f in kind._fields if f not in skipped)


# A function whose body is yet to be parsed counts as any other.
_KINDS: dict[type, type[ast.AST]] = {outline.FunctionDef: ast.FunctionDef}
_FIELDS = {
    kind: _fields_to_index(kind)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}


@dataclass(frozen=True, eq=False)
class Namespace:
    """The nodes and names of one module, class, function or lambda.

    A binding is the node that gives a name its value. `shared` holds the names that are declared
    `global` or `nonlocal`.
    """

    node: ast.AST
    nodes: list[ast.AST]
    bindings: dict[str, list[ast.AST]]
    shared: set[str]


class Module:
    """One parsed Python file, indexed by namespace and by each node's parent.

    Function bodies are indexed only when something asks about them.
    """

    def __init__(self, path: str, source: Source) -> None:
        assert source.tree
        self.path = path
        self.source = source
        self.tree = source.tree
        self._places: dict[ast.AST, tuple[ast.AST, str, ast.AST]] = {}
        self._namespaces: dict[ast.AST, Namespace] = {}
        self._typed: dict[type, list[ast.AST]] = {}
        self._depths: dict[ast.AST, int] = {}
        self._inner: dict[ast.AST, list[ast.AST]] = {}
        self._deepest = 0
        self._bindings: dict[ast.Name, list[ast.AST]] = {}
        self._uses: dict[str, dict[ast.AST, list[ast.Name]]] = {}
        self._sorted: dict[tuple[ast.AST, str], list[ast.AST]] = {}
        self._final: dict[tuple[ast.AST, str], list[ast.AST]] = {}
        self.top = self.namespace(self.tree)

    def namespace(self, owner: ast.AST) -> Namespace:
        if owner not in self._namespaces:
            self._namespaces[owner] = self._index(owner)
        return self._namespaces[owner]

    def nodes_under(self, owner: ast.AST) -> Iterator[ast.AST]:
        """Every node of a namespace and of those nested in it."""
        for node in self.namespace(owner).nodes:
            yield node
            if isinstance(node, _HAS_BODY):
                yield from self.nodes_under(node)

    def owners_at(self, line: int) -> list[ast.AST]:
        """The module, and the classes and functions around a line. It indexes no others."""
        owners: list[ast.AST] = [self.tree]
        for owner in owners:
            if owner not in self._inner:
                nodes = self.namespace(owner).nodes
                inner = (node for node in nodes if isinstance(node, FunctionNode | ast.ClassDef))
                self._inner[owner] = sorted(inner, key=position)
            index = bisect_right(self._inner[owner], line, key=attrgetter("lineno"))
            owners += [
                n for n in self._inner[owner][max(0, index - 1) : index] if line <= end(n)[0]
            ]
        return owners

    def all(self, kind: type[Node]) -> list[Node]:
        """Every node of exactly this type, in the order of the text."""
        self.index_everything()
        return self._typed.get(kind, [])  # type: ignore[return-value]

    def index_everything(self) -> None:
        if not self._typed:
            typed = defaultdict(list)
            for owner in (owners := list[ast.AST]([self.tree])):
                for node in self.namespace(owner).nodes:
                    typed[kind := _KINDS.get(type(node), type(node))].append(node)
                    if kind in _HAS_BODY:
                        owners.append(node)
            for kind, nodes in typed.items():
                if "lineno" in kind._attributes:
                    nodes.sort(key=attrgetter("lineno", "col_offset"))
            self._typed = typed

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        """Those of the top level."""
        return [node for node in self.top.nodes if isinstance(node, ast.ClassDef)]

    @property
    def depth(self) -> int:
        """How deep its syntax nests."""
        self.index_everything()
        return self._deepest

    def parent(self, node: ast.AST) -> ast.AST:
        return self._places[node][0]

    def field(self, node: ast.AST) -> str:
        """The field of its parent that holds the node."""
        return self._places[node][1]

    def owner(self, node: ast.AST) -> ast.AST:
        """The module, class, function or lambda in whose namespace the node is evaluated."""
        return self._places[node][2]

    def ancestors(self, node: ast.AST, local: bool = False) -> Iterator[tuple[ast.AST, str]]:
        """Each enclosing node and the field that leads here; if `local`, short of the owner."""
        stop = self.owner(node) if local else None
        while node is not self.tree:
            node, field, _ = self._places[node]
            if node is stop:
                return
            yield node, field

    def statement(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, ast.stmt) and node is not self.tree:
            node = self.parent(node)
        return node

    def symbol(self, node: ast.AST) -> str:
        """The dotted name of the definitions around a node."""
        outer = [node, *(ancestor for ancestor, _ in self.ancestors(node))]
        return ".".join(
            n.name for n in reversed(outer) if isinstance(n, FunctionNode | ast.ClassDef)
        )

    def runs_before(self, earlier: ast.AST, later: ast.AST) -> bool:
        """Whether every path to `later`, within one namespace, first passes through `earlier`."""
        statement = self.statement(earlier)
        if self.owner(earlier) is not self.owner(later) or self.is_optional(earlier):
            return False
        if isinstance(statement, ast.For | ast.AsyncFor):
            return (statement, "body") in self.ancestors(later, local=True)
        if isinstance(statement, ast.With) and (statement, "body") in self.ancestors(later):
            return True
        if end(statement) > position(later):
            return False
        while isinstance(self.parent(statement), ast.With):
            statement = self.parent(statement)
        return (self.parent(statement), self.field(statement)) in self.ancestors(later)

    def bindings_of(self, name: ast.Name) -> list[ast.AST]:
        """The bindings that may give a name its value here, star imports included."""
        if name not in self._bindings:
            self._bindings[name] = self._find_bindings(name)
        return self._bindings[name]

    def _find_bindings(self, name: ast.Name) -> list[ast.AST]:
        for ancestor, field in self.ancestors(name):
            if isinstance(ancestor, COMPREHENSIONS):
                first_iterable = field == "generators" and name in ast.walk(
                    ancestor.generators[0].iter
                )
                targets = (n for loop in ancestor.generators for n in ast.walk(loop.target))
                bound = [n for n in targets if isinstance(n, ast.Name) and n.id == name.id]
                if bound and not first_iterable:
                    return [bound[-1]]
        home = owner = self.owner(name)
        while True:
            space = self.namespace(owner)
            visible = owner is home or not isinstance(owner, ast.ClassDef)
            if visible and name.id not in space.shared - self._unshared(owner):
                found = self._candidates(space, name.id)
                if owner is home:
                    reaching = self._reaching(found, name) + self._set_elsewhere(owner, name.id)
                    if reaching or (found and not isinstance(owner, ast.ClassDef)):
                        return reaching
                elif found or owner is self.tree:
                    return self.final_bindings(owner, name.id)
            if owner is self.tree:
                return []
            owner = self.owner(owner)

    def first_binding(self, owner: ast.AST, name: str) -> ast.AST:
        """Of a name that the namespace binds."""
        return next(b for b in self._candidates(self.namespace(owner), name) if not is_star(b))

    def final_bindings(self, owner: ast.AST, name: str) -> list[ast.AST]:
        """The bindings that code outside a namespace may see."""
        if (owner, name) not in self._final:
            self._final[owner, name] = self._find_final(owner, name)
        return self._final[owner, name]

    def _find_final(self, owner: ast.AST, name: str) -> list[ast.AST]:
        found = self._candidates(self.namespace(owner), name)
        for index in reversed(range(len(found))):
            binding = found[index]
            overrides = isinstance(binding, _DEFINITIONS) and not is_star(binding)
            if overrides and self.parent(self.statement(binding)) is owner:
                found = found[index:]
                break
        return found + self._set_elsewhere(owner, name)

    def uses_of(self, binding: ast.AST, name: str) -> list[ast.Name]:
        if name not in self._uses:
            uses = self._uses.setdefault(name, {})
            for use in self._loads.get(name, []):
                for source in dict.fromkeys(self.bindings_of(use)):
                    uses.setdefault(source, []).append(use)
        return self._uses[name].get(binding, [])

    @cached_property
    def _loads(self) -> dict[str, list[ast.Name]]:
        loads = defaultdict(list)
        for name in self.all(ast.Name):
            if isinstance(name.ctx, ast.Load):
                loads[name.id].append(name)
        return loads

    def _unshared(self, owner: ast.AST) -> set[str]:
        return self.top.shared if owner is self.tree else set()

    def _candidates(self, space: Namespace, name: str) -> list[ast.AST]:
        if (key := (space.node, name)) not in self._sorted:
            found = space.bindings.get(name, []) + space.bindings.get(STAR, [])
            self._sorted[key] = sorted(found, key=position)
        return self._sorted[key]

    def _reaching(self, bindings: list[ast.AST], use: ast.AST) -> list[ast.AST]:
        before = bisect_right(bindings, position(use), key=position)
        earlier = (bindings[index] for index in reversed(range(before)))
        certain = (b for b in earlier if isinstance(b, ast.arg) or self.runs_before(b, use))
        latest = next((binding for binding in certain if not is_star(binding)), None)
        around = dict(self.ancestors(use, local=True))
        # No binding before the latest certain one counts, nor any past the statement or its loops.
        last = max(map(end, (self.statement(use), *(n for n in around if isinstance(n, LOOPS)))))
        first = bisect_left(bindings, position(latest), key=position) if latest else 0
        reaching = []
        for binding in bindings[first : bisect_right(bindings, last, key=position)]:
            outer = dict(self.ancestors(binding, local=True))
            loops = [node for node in outer if isinstance(node, LOOPS) and node in around]
            carried = any(latest is None or position(latest) < position(loop) for loop in loops)
            other_branch = any(
                isinstance(node, ast.If) and {field, around.get(node)} == {"body", "orelse"}
                for node, field in outer.items()
            )
            between = (latest is None or position(latest) < position(binding)) and (
                position(binding) < position(use)
                and self.statement(binding) is not self.statement(use)
            )
            inline = isinstance(self.parent(binding), ast.NamedExpr | ast.withitem)
            if binding is latest or carried or (between and not other_branch) or inline:
                reaching.append(binding)
        return reaching

    def _set_elsewhere(self, owner: ast.AST, name: str) -> list[ast.AST]:
        """Bindings that inner functions make through `global` or `nonlocal`."""
        return [
            binding
            for statement in self._sharing_statements.get(name, ())
            if self.owner(statement) is not owner
            if (owner is self.tree) == isinstance(statement, ast.Global)
            for binding in self.namespace(self.owner(statement)).bindings.get(name, [])
        ]

    @cached_property
    def _sharing_statements(self) -> dict[str, list[ast.Global | ast.Nonlocal]]:
        lines = (line for line, _ in self.source.matches(_SHARING))
        statements = defaultdict[str, list[ast.Global | ast.Nonlocal]](list)
        for owner in dict.fromkeys(self.owners_at(line)[-1] for line in lines):
            for node in self.namespace(owner).nodes:
                if isinstance(node, ast.Global | ast.Nonlocal):
                    for name in node.names:
                        statements[name].append(node)
        return statements

    def is_optional(self, node: ast.AST) -> bool:
        """Whether the node's own statement may skip it."""
        while not isinstance(node, ast.stmt):
            node = self.parent(node)
            if isinstance(node, (ast.IfExp, ast.BoolOp, ast.ExceptHandler, *COMPREHENSIONS)):
                return True
        return False

    def _index(self, owner: ast.AST) -> Namespace:
        space = Namespace(owner, [], defaultdict(list), set())
        places, nodes = self._places, space.nodes
        if isinstance(owner, FunctionNode | ast.Lambda):
            for parameter in parameters(owner.args):
                places[parameter] = (owner, "parameters", owner)
                space.bindings[parameter.arg].append(parameter)
        body, depth = owner.body, self._depths.get(owner, 0) + 1  # type: ignore[attr-defined]
        pending = [(n, owner, "body", depth) for n in (body if isinstance(body, list) else [body])]
        deepest = self._deepest
        while pending:
            node, parent, field, depth = pending.pop()
            places[node] = (parent, field, owner)
            nodes.append(node)
            kind = _KINDS.get(type(node), type(node))
            if depth > deepest:
                deepest = depth
            if kind in _BINDING:
                if name := self._bound_name(node):
                    space.bindings[name].append(node)
                elif isinstance(node, ast.Global | ast.Nonlocal):
                    space.shared.update(node.names)
            if kind in _HAS_BODY:
                self._depths[node] = depth
            for field in _FIELDS[kind]:
                value = getattr(node, field, None)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        pending.append((child, node, field, depth + 1))
        self._deepest = deepest
        return space

    def _bound_name(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                return None
            outer: ast.AST = node
            while isinstance(outer, ast.Name | ast.Tuple | ast.List | ast.Starred):
                outer = self.parent(outer)
            return None if isinstance(outer, ast.comprehension) else node.id
        if isinstance(node, ast.alias):
            return node.asname or node.name.partition(".")[0]
        if isinstance(node, FunctionNode | ast.ClassDef | ast.ExceptHandler):
            return node.name
        return node.name if isinstance(node, ast.MatchAs | ast.MatchStar) else None


def is_star(binding: ast.AST) -> bool:
    return isinstance(binding, ast.alias) and binding.name == STAR
