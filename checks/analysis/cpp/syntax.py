"""Parses C++. The only user of tree-sitter.

Macros are not expanded and both arms of an `#if` are read, so a tree may hold errors. The parser
recovers within a few tokens of each.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_cpp
from tree_sitter import Language, Parser
from tree_sitter import Node as Node

MAX_NESTING = 150
STRINGS = ("string_literal", "raw_string_literal")
LITERALS = (*STRINGS, "char_literal", "system_lib_string")
CLASSES = ("class_specifier", "struct_specifier")
_LANGUAGE = Language(tree_sitter_cpp.language())
_DECLARING = ("function_definition", "declaration", "field_declaration")


@dataclass(frozen=True, eq=False)
class CppFunction:
    """The definition of a function, or without a `body` its declaration.

    `owner` is its class, if it has one.
    """

    file: "CppFile"
    name: str
    owner: str
    node: Node
    parameters: Node
    body: Node | None

    @property
    def lines(self) -> range:
        return range(line_of(self.node), self.node.end_point[0] + 2)


class CppFile:
    """One parsed C++ file. Searches start from the text, so none walks the whole tree."""

    def __init__(self, content: bytes, path: str = "") -> None:
        self.content = content
        self.path = path
        self._named: dict[str, list[Node]] = {}

    @cached_property
    def root(self) -> Node:
        return Parser(_LANGUAGE).parse(self.content).root_node

    def named(self, word: str) -> list[Node]:
        """Where the code has the word as a name or a keyword, and not in a comment or a string."""
        if word not in self._named:
            found = re.finditer(rb"%s(?!\w)" % re.escape(word.encode()), self.content)
            nodes = ((self._at(*place.span()), place.span()) for place in found)
            self._named[word] = [
                node
                for node, span in nodes
                if node.byte_range == span and node.type != "string_content"
            ]
        return self._named[word]

    def ancestors(self, node: Node) -> list[Node]:
        """The nodes around one, innermost first."""
        path, outer = list[Node](), self.root
        while outer != node and len(path) < MAX_NESTING:
            path.append(outer)
            outer = outer.child_with_descendant(node) or node
        return path[::-1]

    def strings(self, containing: str = "") -> Iterator[tuple[str, Node]]:
        """The string literals that have some text, with adjacent ones joined."""
        return ((value, node) for value, node in self._strings if containing in value)

    @cached_property
    def without_comments(self) -> str:
        """The text, with every line where it was."""
        pieces, position = [], 0
        for comment in self._starting_with(rb"/[/*]", ("comment",)):
            pieces += [self.content[position : comment.start_byte]]
            pieces += [b"\n" * (comment.end_point[0] - comment.start_point[0])]
            position = comment.end_byte
        return b"".join((*pieces, self.content[position:])).decode(errors="replace")

    @cached_property
    def functions(self) -> list[CppFunction]:
        """In the order of the text. Lambdas and local classes count as part of their function."""
        found = (self._function(node, owner) for node, owner in self._outline)
        return [function for function in found if function]

    def function_at(self, node: Node) -> CppFunction | None:
        index = bisect_right(self.functions, node.start_byte, key=lambda f: f.node.start_byte)
        function = self.functions[index - 1] if index else None
        return function if function and node.start_byte < function.node.end_byte else None

    @cached_property
    def bases(self) -> dict[str, list[str]]:
        """The direct base classes of each class that the file defines."""
        return {
            last_name(node.child_by_field_name("name")): [
                last_name(base)
                for clause in node.children
                if clause.type == "base_class_clause"
                for base in clause.named_children
                if base.type != "access_specifier"
            ]
            for node, _ in self._outline
            if node.type in CLASSES and node.child_by_field_name("body")
        }

    @cached_property
    def enumerations(self) -> dict[str, list[Node]]:
        """The enumerators of each named enumeration."""
        return {
            last_name(name): [item for item in body.named_children if item.type == "enumerator"]
            for node, _ in self._outline
            if node.type == "enum_specifier"
            and (name := node.child_by_field_name("name"))
            and (body := node.child_by_field_name("body"))
        }

    @cached_property
    def _strings(self) -> list[tuple[str, Node]]:
        joined: dict[Node, str] = {}
        for node in self._starting_with(b'"', ('"',)):
            literal = node.parent
            if literal and literal.type == "string_literal" and node.end_byte == literal.end_byte:
                whole = literal.parent
                whole = whole if whole and whole.type == "concatenated_string" else literal
                joined[whole] = joined.get(whole, "") + text(literal).partition('"')[2][:-1]
        return [(value, node) for node, value in joined.items()]

    @cached_property
    def _outline(self) -> list[tuple[Node, str]]:
        """Every node outside functions, and the functions themselves, each with its class."""
        found, pending = [], [(self.root, "")]
        while pending:
            node, owner = pending.pop()
            found.append((node, owner))
            if node.type in CLASSES:
                owner = last_name(node.child_by_field_name("name"))
            if not _function_declarator(node):
                inner = (child for child in reversed(node.named_children) if child.child_count)
                pending += ((child, owner) for child in inner)
        return found

    def _function(self, node: Node, owner: str) -> CppFunction | None:
        declarator = _function_declarator(node)
        name = declarator and declarator.child_by_field_name("declarator")
        parameters = declarator and declarator.child_by_field_name("parameters")
        if not (name and parameters):
            return None
        while name.type == "qualified_identifier" and (inner := name.child_by_field_name("name")):
            owner, name = last_name(name.child_by_field_name("scope")), inner
        body = node.child_by_field_name("body")
        return CppFunction(self, last_name(name), owner, node, parameters, body)

    def _starting_with(self, pattern: bytes, kinds: tuple[str, ...]) -> Iterator[Node]:
        search, position = re.compile(pattern).search, 0
        while found := search(self.content, position):
            node = self._at(*found.span())
            is_wanted = node.type in kinds and node.start_byte == found.start()
            position = node.end_byte if is_wanted else found.start() + 1
            yield from [node] * is_wanted

    def _at(self, start: int, stop: int) -> Node:
        return self.root.descendant_for_byte_range(start, stop) or self.root


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_name(node: Node | None) -> str:
    """`c` for `c`, `a::c`, `a->c`, `c<T>` and a call of any of those."""
    while node and node.type != "destructor_name":
        fields = map(node.child_by_field_name, ("function", "field", "name"))
        if (inner := next(filter(None, fields), None)) is None:
            break
        node = inner
    return text(node) if node and (not node.child_count or node.type.endswith("_name")) else ""


def arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return [node for node in listed.named_children if node.type != "comment"] if listed else []


def walk(node: Node, skipping: tuple[str, ...] = ()) -> Iterator[Node]:
    """A node and all within it, in order, without entering nodes of the kinds in `skipping`."""
    pending = [node]
    while pending:
        yield (inner := pending.pop())
        if inner is node or inner.type not in skipping:
            pending += reversed(inner.children)


def names_in(node: Node) -> set[str]:
    return {text(inner) for inner in walk(node) if inner.type.endswith("identifier")}


def _function_declarator(node: Node) -> Node | None:
    inner = node.child_by_field_name("declarator") if node.type in _DECLARING else None
    while inner and inner.type in ("pointer_declarator", "reference_declarator"):
        inner = inner.named_children[-1] if inner.named_child_count else None
    return inner if inner and inner.type == "function_declarator" else None
