"""The places of a Python file that can run apart from each other, and what leads to each."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from checks.analysis.python.comparison import BLOCKS
from checks.analysis.python.conditions import Wording, negated
from checks.analysis.python.exemptions import Exemptions
from checks.analysis.python.module import FunctionNode
from checks.analysis.python.source import Source
from checks.model.lines import LineState

# The expressions that may not be evaluated when their statement is.
_ARMS: dict[type, tuple[str, ...]] = {
    ast.IfExp: ("body", "orelse"),
    ast.Lambda: ("body",),
    ast.DictComp: ("value",),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), ("elt",)),
}
_NO_COVER = re.compile(r"#\s*pragma:?\s*no\s*cover", re.IGNORECASE)
_MOST_CONDITIONS = 20
_LEAVING = ast.Return | ast.Continue | ast.Break


@dataclass(frozen=True)
class Context:
    """What surrounds a place. The fields are as in `Spot`, with places' numbers for marks.

    `loops` holds the headers of those around it. `handler` is the line of the `except` that leads
    straight to it.
    """

    function: str = ""
    definition: FunctionNode | None = None
    within: tuple[int, ...] = ()
    conditions: tuple[str, ...] = ()
    loops: tuple[str, ...] = ()
    handler: int = 0
    catches: str = ""
    excuse: LineState | None = None
    block: int = 0


@dataclass(frozen=True, eq=False)
class Place:
    """A statement, or an arm of an expression. The payload gives it the same `number`."""

    number: int
    node: ast.stmt | ast.expr
    context: Context

    @property
    def lines(self) -> range:
        """As Python numbers them, and without those of its blocks."""
        node = self.node
        inner = getattr(node, "body", None) or getattr(node, "cases", None)
        last = _first_line(inner[0]) - 1 if isinstance(inner, list) else node.end_lineno
        return range(self.context.handler or _first_line(node), max(node.lineno, last or 0) + 1)

    @property
    def own_parts(self) -> list[ast.AST]:
        """Its nodes, without those of its blocks."""
        if isinstance(self.node, ast.expr):
            return list(ast.walk(self.node))
        fields = (value for name, value in ast.iter_fields(self.node) if name not in BLOCKS)
        return [
            self.node,
            *(n for value in fields for part in _nodes(value) for n in ast.walk(part)),
        ]


def places_of(source: Source) -> list[Place]:
    assert source.tree
    finder = _Finder(source, source.tree)
    finder.visit(source.tree, Context())
    return finder.found


class _Finder:
    """The walk that numbers a file's places."""

    def __init__(self, source: Source, tree: ast.Module) -> None:
        self.found: list[Place] = []
        self._lines = source.lines
        self._wording = Wording(tree)
        self._exemptions = Exemptions()

    def visit(self, node: ast.AST, around: Context) -> None:
        lead_in = _first_line(node)
        for field, value in ast.iter_fields(node):
            children = list(_nodes(value))
            is_arm = field in _ARMS.get(type(node), ())
            if not (is_arm or (children and field in BLOCKS)):
                for child in children:
                    self.visit(child, around)
                continue
            inner = self._entered(node, field, around)
            if not is_arm and not isinstance(children[0], ast.stmt):
                for child in children:
                    self.visit(child, inner)
            else:
                if not is_arm and self._has_pragma(range(lead_in, _first_line(children[0]))):
                    inner = replace(inner, excuse=LineState.NO_COVER)
                self._visit_block(children, replace(inner, block=len(self.found)))
            lead_in = _last_line(children[-1]) + 1

    def _visit_block(self, nodes: Sequence[ast.AST], around: Context) -> None:
        is_quiet = self._exemptions.only_reports(nodes, around.definition)
        for node in nodes:
            assert isinstance(node, ast.stmt | ast.expr)
            place, excuse = Place(len(self.found), node, around), around.excuse
            if isinstance(node, ast.stmt) and self._has_pragma(place.lines):
                excuse = LineState.NO_COVER
            elif not excuse and (is_quiet or self._exemptions.is_quiet(node, around.definition)):
                excuse = LineState.EXEMPT
            self.found.append(replace(place, context=replace(around, excuse=excuse)))
            around = replace(around, handler=0)
            # On an `if`, the pragma is about the first branch alone.
            inner = around.excuse if getattr(node, "orelse", None) else excuse
            self.visit(node, replace(around, within=(*around.within, place.number), excuse=inner))
            if isinstance(node, ast.If) and not node.orelse and isinstance(node.body[-1], _LEAVING):
                around = self._given(negated(node.test), around)

    def _entered(self, node: ast.AST, field: str, around: Context) -> Context:
        if not around.excuse and self._exemptions.is_fallback(node, field):
            around = replace(around, excuse=LineState.EXEMPT)
        match node:
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                name = f"{around.function}.{node.name}".lstrip(".")
                definition = node if isinstance(node, FunctionNode) else around.definition
                return replace(around, function=name, definition=definition)
            case ast.If() | ast.IfExp() | ast.While():
                test = node.test if field == "body" else negated(node.test)
                return self._given(test, around)
            case ast.For() | ast.AsyncFor() if field == "body":
                return replace(around, loops=(*around.loops, ast.unparse(node.iter)))
            case ast.ExceptHandler():
                caught = ast.unparse(node.type) if node.type else "Exception"
                return replace(around, catches=caught, handler=node.lineno)
        return around

    def _given(self, test: ast.expr, around: Context) -> Context:
        conditions = (*around.conditions, *self._wording.conditions(test, around.definition))
        return replace(around, conditions=conditions[-_MOST_CONDITIONS:])

    def _has_pragma(self, lines: range) -> bool:
        return any(map(_NO_COVER.search, self._lines[lines.start - 1 : lines.stop - 1]))


def _nodes(value: object) -> Iterator[ast.AST]:
    return (v for v in (value if isinstance(value, list) else [value]) if isinstance(v, ast.AST))


def _first_line(node: ast.AST) -> int:
    first = (*getattr(node, "decorator_list", ()), getattr(node, "pattern", node))[0]
    # A module has no line, and no header that a pragma could be on.
    return int(getattr(first, "lineno", 2**31))


def _last_line(node: ast.AST) -> int:
    last = node.body[-1] if isinstance(node, ast.match_case) else node
    return int(getattr(last, "end_lineno", 0))
