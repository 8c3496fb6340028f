"""The pieces of a C++ file that run as a whole, and how a mark can be put on each.

Macros are not expanded, so the tree may be wrong. A mark goes only where the text around it leaves
no doubt, and is on the line of its code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from checks.analysis.cpp.syntax import LITERALS, MAX_NESTING, CppFile, Node, line_of, text

# Where to insert, the rank among insertions there, and the text. `@` stands for the mark.
Insertion = tuple[int, int, str]

_LISTS = ("compound_statement", "case_statement", "labeled_statement")
_CONDITIONALS = ("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else")
_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")
_BRANCHING = (*_LOOPS, *_CONDITIONALS, "if_statement", "switch_statement", "try_statement")
_DIRECTIVES = ("preproc_call", "preproc_def", "preproc_function_def", "preproc_include")
_NO_CODE = frozenset(("comment", "{", "}", ";", "else", "\n"))
# The compiler works these out, so a call in them is an error or is never made.
_CONSTANT = (
    *("template_argument_list", "array_declarator", "sizeof_expression", "decltype"),
    *("static_assert_declaration", "enumerator", "parameter_list", "noexcept"),
)
_TAKES_NO_CALL = re.compile(r"constexpr|consteval|__global__|(?<!__host__ )__device__", re.I)
_COMPLAINT = re.compile(
    r"(?:(?:D?LOG\w*|(?:PS_)?VLOG|D?CHECK\w*|assert|(?:\w+::)*LogOnce)\s*\(|LG\b|throw\b)"
)
_ENDS = re.compile(r"LOG\s*\(FATAL\)|throw\b")
_OPPOSITES = {"==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Context:
    """What leads to a place: its function, the `conditions` on the way and the places `within`.

    Nothing can be marked where it `is_constant`. Code that `only_complains` logs, checks or throws.
    `block` is where the statements begin that follow each other up to here with no branch.
    """

    function: str = ""
    conditions: tuple[str, ...] = ()
    within: tuple["Place", ...] = ()
    is_constant: bool = False
    only_complains: bool = False
    block: int = 0

    @property
    def loops(self) -> list["Place"]:
        return [place for place in self.within if place.node.type in _LOOPS]


@dataclass(eq=False)
class Place:
    """A statement, the heading of a function or a case, or an arm of a conditional expression.

    `tokens` are its own, and not those of the places in it. Places with one `block` run together.
    Without `insertions`, it cannot be marked.
    """

    node: Node
    context: Context
    block: int
    insertions: tuple[Insertion, ...]
    tokens: list[Node] = field(default_factory=list)

    @property
    def lines(self) -> set[int]:
        return {line_of(token) for token in self.tokens}

    @property
    def is_arm(self) -> bool:
        return self.node.parent is not None and self.node.parent.type == "conditional_expression"


def places_of(file: CppFile) -> list[Place]:
    """In the order of the text."""
    places: list[Place] = []
    pending: list[tuple[Node, Context, int]] = [(file.root, Context(), 0)]
    while pending:
        node, context, depth = pending.pop()
        if place := _place(node, context):
            places.append(place)
            context = replace(place.context, within=(*context.within, place))
        if node.child_count and node.type not in LITERALS and depth < MAX_NESTING:
            inner = [(child, own, depth + 1) for child, own in _children(node, context)]
            pending += reversed(inner)
        elif context.within and node.type not in _NO_CODE and not node.is_missing:
            context.within[-1].tokens.append(node)
    return [place for place in places if place.tokens]


def _children(node: Node, context: Context) -> Iterator[tuple[Node, Context]]:
    """Those that hold code, each with what leads to it."""
    if node.type in _DIRECTIVES and node.type != "preproc_function_def":
        return
    if node.type in _CONSTANT:
        context = replace(context, is_constant=True)
    if node.type == "field_declaration_list":
        context = Context()
    has_ended, block = False, node.start_byte
    for index, child in enumerate(node.children):
        role = node.field_name_for_child(index)
        if node.type in _CONDITIONALS and (role in ("condition", "name") or not child.is_named):
            continue
        own = replace(context, block=block) if node.type in (*_LISTS, *_CONDITIONALS) else context
        if condition := _condition(node, role):
            own = replace(own, conditions=(*own.conditions, condition))
        # As the `return` that only quiets the compiler.
        if has_ended:
            own = replace(own, only_complains=True)
        yield child, own
        if node.type in _LISTS and always_raises(child):
            has_ended = True
        if child.type in _BRANCHING:
            block = child.end_byte


def _place(node: Node, context: Context) -> Place | None:
    parent, kind, start = node.parent, node.type, node.start_byte
    if parent is None:
        return None
    if name := _function_name(node):
        body = node.child_by_field_name("body")
        heading = text(node)[: len(text(node)) - len(text(body))]
        is_constant = bool(_TAKES_NO_CALL.search(heading))
        context = Context(name, is_constant=is_constant, only_complains=only_complains(body))
        is_open = body is not None and body.type == "compound_statement" and text(body)[:1] == "{"
        insertions = ((body.start_byte + 1, 1, " @;"),) if body and is_open else ()
        return _made(node, context, start, insertions)
    if kind == "preproc_function_def" or (kind == "ERROR" and not context.within):
        return Place(node, context, start, ()) if ";" in text(node) or "(" in text(node) else None
    if not context.function:
        return None
    if parent.type == "conditional_expression":
        return _arm(node, parent, context)
    if kind == "case_statement":
        return _case(node, context)
    is_listed = parent.type in (*_LISTS, *_CONDITIONALS)
    is_body = parent.type == "else_clause" or node in map(
        parent.child_by_field_name, ("consequence", "body")
    )
    if not _is_statement(node) or not (is_listed or is_body):
        return None
    if only_complains(node):
        context = replace(context, only_complains=True)
    if is_listed:
        return _made(node, context, context.block, _before(node))
    is_whole = not node.has_error and not _is_cut(node)
    braces = ((start, 1, "{ @; "), (node.end_byte, 0, " }"))
    return _made(node, context, start, braces if is_whole else ())


def _made(node: Node, context: Context, block: int, insertions: tuple[Insertion, ...]) -> Place:
    return Place(node, context, block, () if context.is_constant else insertions)


def _function_name(node: Node) -> str:
    """`class API Name { ... }` reads as a function too, but has no parameters."""
    inner = node.child_by_field_name("declarator") if node.type == "function_definition" else None
    while inner and inner.type in ("pointer_declarator", "reference_declarator"):
        inner = inner.named_children[-1] if inner.named_child_count else None
    if not (inner and node.child_by_field_name("body")):
        return ""
    if inner.type == "operator_cast":
        return "operator"
    return text(inner.child_by_field_name("declarator")) if "function" in inner.type else ""


def _is_statement(node: Node) -> bool:
    """One that runs. A block or a label is only as much as what it holds."""
    kind = node.type
    return kind not in _LISTS and (kind.endswith("_statement") or kind in ("declaration", *_LOOPS))


def _arm(node: Node, choice: Node, context: Context) -> Place | None:
    """The mark goes on the condition, so that the arms keep their types."""
    test, first, second = map(
        choice.child_by_field_name, ("condition", "consequence", "alternative")
    )
    if not (test and first) or node not in (first, second):
        return None
    statement = context.within[-1].node
    is_static = statement.type == "declaration" and re.search(r"\bconstexpr\b", text(statement))
    is_label = statement.type == "case_statement"
    if context.is_constant or context.only_complains or is_static or is_label or choice.has_error:
        return None
    ending = ") && (@, true))" if node == first else ") || (@, false))"
    insertions = ((test.start_byte, 2, "(static_cast<bool>("), (test.end_byte, 0, ending))
    return Place(node, context, node.start_byte, insertions)


def _case(node: Node, context: Context) -> Place:
    colon = next((c for c in node.children if c.type == ":" and not c.is_missing), None)
    statements = [c for c in node.children if colon and c.start_byte >= colon.end_byte]
    statements = [statement for statement in statements if statement.type != "comment"]
    mark = " @;" if statements else " @; /* fall through */"
    if only_complains(node):
        context = replace(context, only_complains=True)
    switch = node.parent.parent if node.parent else None
    if switch and (value := node.child_by_field_name("value")):
        condition = f"{_inside(switch.child_by_field_name('condition'))} == {text(value)}"
        context = replace(context, conditions=(*context.conditions, condition))
    return _made(node, context, node.start_byte, ((colon.end_byte, 1, mark),) if colon else ())


def _before(node: Node) -> tuple[Insertion, ...]:
    """A statement in a list of them. No mark may part a pragma from what it applies to."""
    previous = _previous(node)
    if node.parent and node.parent.parent and node.parent.parent.type == "switch_statement":
        return ()
    if not _is_pragma(previous):
        is_clear = _starts_afresh(node) and not re.match(r"(else|catch)\b", text(node))
        return ((node.start_byte, 1, "@; "),) if is_clear else ()
    while _is_pragma(previous):
        assert previous
        previous = _previous(previous)
    is_clear = previous is not None and _ends_a_statement(previous)
    return ((previous.end_byte, 1, " @;"),) if previous and is_clear else ()


def _previous(node: Node) -> Node | None:
    previous = node.prev_sibling
    while previous and previous.type in ("comment", "preproc_def", "preproc_function_def"):
        previous = previous.prev_sibling
    return previous


def _is_pragma(node: Node | None) -> bool:
    return node is not None and node.type == "preproc_call"


def _starts_afresh(node: Node) -> bool:
    """False after `FOR_EACH(x)`, or after an `#if` that may end in `if (a)` or a pragma."""
    previous, parent = _previous(node), node.parent
    if previous is None or parent is None:
        return False
    if previous.type in _CONDITIONALS:
        return not previous.has_error and "#pragma" not in text(previous)
    heading = (parent.child(0), *map(parent.child_by_field_name, ("condition", "name")))
    if parent.type in _CONDITIONALS and (previous.type == "\n" or previous in heading):
        while parent.type not in ("preproc_if", "preproc_ifdef") and parent.parent:
            parent = parent.parent
        return _starts_afresh(parent)
    return _ends_a_statement(previous)


def _ends_a_statement(node: Node) -> bool:
    while node.child_count:
        node = node.children[-1]
    return node.type in (";", "{", "}", ":") and not node.is_missing


def _is_cut(node: Node) -> bool:
    """Whether an `#if` follows, which may hold the statement's `else`."""
    after: Node | None = node
    while after and not after.next_sibling:
        after = after.parent
    after = after and after.next_sibling
    is_open = node.type == "if_statement" or node.type in _LOOPS
    return bool(is_open and after and after.type in (*_CONDITIONALS, "ERROR") and after.has_error)


def always_raises(node: Node) -> bool:
    return _is_statement(node) and bool(_ENDS.match(text(node)))


def only_complains(node: Node | None) -> bool:
    """Of a statement, or of a body in which nothing else comes before the end."""
    if node is None or node.type not in _LISTS:
        return bool(_COMPLAINT.match(text(node)))
    statements = [c for c in node.named_children if _is_statement(c) or c.type in _LISTS]
    for statement in statements:
        if always_raises(statement):
            return True
        if not (only_complains(statement) or statement.type == "break_statement"):
            return False
    return bool(statements)


def _condition(node: Node, role: str | None) -> str:
    """What must hold for the child with that role to run."""
    test = node.child_by_field_name("condition")
    if node.type in ("if_statement", "conditional_expression"):
        return {"consequence": _inside, "alternative": _denied}.get(role or "", lambda _: "")(test)
    return _inside(test) if node.type == "while_statement" and role == "body" else ""


def _bare(test: Node | None) -> Node | None:
    while test and test.type in ("condition_clause", "parenthesized_expression"):
        test = test.named_children[-1] if test.named_child_count else None
    return test


def _inside(test: Node | None) -> str:
    return " ".join(text(_bare(test)).split())


def _denied(test: Node | None) -> str:
    if (test := _bare(test)) is None:
        return ""
    operator = text(test.child_by_field_name("operator"))
    if test.type == "unary_expression" and operator == "!":
        return _inside(test.child_by_field_name("argument"))
    if test.type != "binary_expression":
        return f"!{_inside(test)}"
    if operator not in _OPPOSITES:
        return f"!({_inside(test)})"
    left, right = (" ".join(text(test.child_by_field_name(s)).split()) for s in ("left", "right"))
    return f"{left} {_OPPOSITES[operator]} {right}"
