"""The structure of one parsed file: its namespaces, and which assignment a name refers to."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from checks.analysis.python.source import Source

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_HAS_BODY = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.alias)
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

    def all(self, kind: type[Node]) -> list[Node]:
        """Every node of exactly this type, in the order of the text."""
        self.index_everything()
        return self._typed.get(kind, [])  # type: ignore[return-value]

    def index_everything(self) -> None:
        if not self._typed:
            for node in self.nodes_under(self.tree):
                self._typed.setdefault(type(node), []).append(node)
            for nodes in self._typed.values():
                nodes.sort(key=position)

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
        if self.owner(earlier) is not self.owner(later) or self._is_optional(earlier):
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

    def final_bindings(self, owner: ast.AST, name: str) -> list[ast.AST]:
        """The bindings that code outside a namespace may see."""
        found = self._candidates(self.namespace(owner), name)
        for index in reversed(range(len(found))):
            binding = found[index]
            overrides = isinstance(binding, _DEFINITIONS) and not is_star(binding)
            if overrides and self.parent(self.statement(binding)) is owner:
                found = found[index:]
                break
        return found + self._set_elsewhere(owner, name)

    def uses_of(self, binding: ast.AST, name: str) -> list[ast.Name]:
        return [use for use in self._loads.get(name, []) if binding in self.bindings_of(use)]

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
        return sorted(space.bindings.get(name, []) + space.bindings.get(STAR, []), key=position)

    def _reaching(self, bindings: list[ast.AST], use: ast.AST) -> list[ast.AST]:
        certain = [
            b
            for b in bindings
            if isinstance(b, ast.arg) or self.runs_before(b, use)
            if not is_star(b)
        ]
        latest = certain[-1] if certain else None
        around = dict(self.ancestors(use, local=True))
        reaching = []
        for binding in bindings:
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
            for statement in self._sharing_statements
            if name in statement.names and self.owner(statement) is not owner
            if (owner is self.tree) == isinstance(statement, ast.Global)
            for binding in self.namespace(self.owner(statement)).bindings.get(name, [])
        ]

    @cached_property
    def _sharing_statements(self) -> list[ast.Global | ast.Nonlocal]:
        if not any(
            line.lstrip().startswith(("global ", "nonlocal ")) for line in self.source.lines
        ):
            return []
        return [*self.all(ast.Global), *self.all(ast.Nonlocal)]

    def _is_optional(self, node: ast.AST) -> bool:
        """Whether the node's own statement may skip it."""
        while not isinstance(node, ast.stmt):
            node = self.parent(node)
            if isinstance(node, (ast.IfExp, ast.BoolOp, ast.ExceptHandler, *COMPREHENSIONS)):
                return True
        return False

    def _index(self, owner: ast.AST) -> Namespace:
        space = Namespace(owner, [], defaultdict(list), set())
        if isinstance(owner, FunctionNode | ast.Lambda):
            for parameter in parameters(owner.args):
                self._places[parameter] = (owner, "parameters", owner)
                space.bindings[parameter.arg].append(parameter)
        body = owner.body  # type: ignore[attr-defined]
        pending = [(node, owner, "body") for node in (body if isinstance(body, list) else [body])]
        while pending:
            node, parent, field = pending.pop()
            self._places[node] = (parent, field, owner)
            space.nodes.append(node)
            if name := self._bound_name(node):
                space.bindings[name].append(node)
            elif isinstance(node, ast.Global | ast.Nonlocal):
                space.shared.update(node.names)
            for child_field in node._fields:
                if child_field == "ctx" or (child_field == "body" and isinstance(node, _HAS_BODY)):
                    continue
                value = getattr(node, child_field, None)
                for child in value if isinstance(value, list) else (value,):
                    if isinstance(child, ast.AST) and not isinstance(child, ast.arg):
                        pending.append((child, node, child_field))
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
