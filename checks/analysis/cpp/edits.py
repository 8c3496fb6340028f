"""The edits to a C++ file that change what it does."""

import re
from collections.abc import Iterator

from checks.analysis.cpp.syntax import (
    LITERALS,
    MAX_NESTING,
    CppFile,
    Node,
    arguments,
    last_name,
    line_of,
    names_in,
    text,
    walk,
)
from checks.analysis.edits import Edit, Unit, edits_between

_Token = tuple[Node, str]

# The compiler checks these, or they only choose how a name is found.
_INERT_NODES = ("comment", "preproc_include", "using_declaration", "access_specifier")
_INERT_WORDS = frozenset({"const", "inline", "override", "final", "explicit", "virtual"})
_WORD = re.compile(r"\w+")
_SYNONYMS = {"NULL": "nullptr"}
_REMARK = re.compile(r"(D?LOG|LG)\((INFO|WARNING)\)|(PS_)?VLOG\(\d\)")
_COMPLAINT = re.compile(r"D?CHECK\w*|LOG")
_BLOCK_OWNERS = ("if_statement", "for_statement", "for_range_loop", "while_statement")
_EFFECTS = ("call_expression", "assignment_expression", "update_expression")


def cpp_edits(old: CppFile, new: CppFile) -> list[Edit]:
    # Of an untouched function, the words are enough to tell a rename from another edit.
    same = {f.node.text for f in old.functions} & {f.node.text for f in new.functions}
    return edits_between(list(_units(old, same)), list(_units(new, same)))


def function_spans(text: str) -> Iterator[tuple[str, range]]:
    """The name and the lines of each function."""
    functions = CppFile(text.encode(errors="replace")).functions
    return ((function.name, function.lines) for function in functions)


def _units(file: CppFile, same: set[bytes | None]) -> Iterator[Unit]:
    """A unit ends with a statement, a brace or a directive, wherever the lines break."""
    tokens = _tokens(file.root, 0, same)
    start = 0
    for index, (node, word) in enumerate(tokens, 1):
        if word in (";", "{", "}", "\n") or index == len(tokens):
            function = file.function_at(node)
            words = tuple(word for _, word in tokens[start:index] if word != "\n")
            if words and words != (";",):
                yield Unit(line_of(tokens[start][0]), function.name if function else "", words)
            start = index


def _tokens(node: Node, depth: int, same: set[bytes | None]) -> list[_Token]:
    """The tokens of a node, written in one way of those that mean the same."""
    kind = node.type
    if kind in _INERT_NODES or node.is_missing:
        return []
    if kind == "function_definition" and node.text in same:
        return [*((node, word) for word in dict.fromkeys(_WORD.findall(text(node)))), (node, "}")]
    if not node.child_count or kind in LITERALS or depth > MAX_NESTING:
        word = text(node)
        if kind == "preproc_arg":
            word = "".join(word.partition("//")[0].replace("\\\n", "").split())
        if kind in ("preproc_arg", "#else", "#endif"):
            return [(node, word), (node, "\n")]
        return (
            [] if word in _INERT_WORDS or not word.strip() else [(node, _SYNONYMS.get(word, word))]
        )
    if kind == "if_statement" and (deletion := _guarded_deletion(node)):
        return _tokens(deletion, depth + 1, same)
    tokens = []
    for child in _parts(node):
        inner = _tokens(child, depth + 1, same)
        if child.type.endswith("_statement") and child.type != "compound_statement":
            if kind in _BLOCK_OWNERS or (kind == "else_clause" and child.type != "if_statement"):
                inner = [(child, "{"), *inner, (child, "}")]
        tokens += inner
    if kind == "lambda_expression" and (captures := node.child_by_field_name("captures")):
        used = _used_captures(node, captures)
        return [(node, "["), *((captures, word) for word in used), (node, "]"), *tokens]
    return [*tokens, (node, "\n")] if kind.startswith("preproc_") else tokens


def _parts(node: Node) -> list[Node]:
    """The children of a node that bear on what it does."""
    field = node.child_by_field_name
    match node.type:
        case "expression_statement" | "if_statement" if _only_logs(node, 0):
            return []
        case "binary_expression" if _COMPLAINT.fullmatch(last_name(head := _stream(node))):
            return [head]
        case "qualified_identifier" if text(field("scope")) == "std":
            return node.children[2:]
        case "field_expression" if text(field("argument")) == "this":
            return node.children[2:]
        case "lambda_expression":
            return node.children[1:]
        case "preproc_call" if text(field("directive")) == "#pragma":
            return node.children if text(field("argument")).startswith("omp") else []
    return node.children


def _stream(node: Node) -> Node:
    """What a chain of `<<` writes to."""
    while node.type == "binary_expression" and text(node.child_by_field_name("operator")) == "<<":
        node = node.children[0]
    return node


def _statements(node: Node | None) -> list[Node]:
    if node is None or node.type != "compound_statement":
        return [node] if node else []
    return [child for child in node.named_children if child.type != "comment"]


def _only_logs(node: Node, depth: int) -> bool:
    if node.type == "expression_statement":
        head = _stream(node.children[0])
        is_call = head.type == "call_expression" and len(arguments(head)) == 1
        return is_call and bool(_REMARK.fullmatch(text(head)))
    condition = node.child_by_field_name("condition")
    if node.type != "if_statement" or node.child_by_field_name("alternative") or depth > 3:
        return False
    body = _statements(node.child_by_field_name("consequence"))
    if not (condition and body and all(_only_logs(inner, depth + 1) for inner in body)):
        return False
    return not any(inner.type in _EFFECTS for inner in walk(condition))


def _guarded_deletion(node: Node) -> Node | None:
    """The statement in `if (p) delete p;`. Deleting a null pointer does nothing."""
    body = _statements(node.child_by_field_name("consequence"))
    if len(body) != 1 or node.child_by_field_name("alternative") or not body[0].child_count:
        return None
    deletion = body[0].children[0]
    if deletion.type != "delete_expression":
        return None
    pointer = "".join(text(deletion.children[-1]).split())
    test = "".join(text(node.child_by_field_name("condition")).split())
    forms = (pointer, *(f"{pointer}!={null}" for null in ("nullptr", "NULL")))
    return body[0] if test[1:-1] in forms else None


def _used_captures(closure: Node, captures: Node) -> list[str]:
    """Capturing `this`, or a name that the body does not use, changes nothing that compiles."""
    written = [item for item in "".join(text(captures)[1:-1].split()).split(",") if item != "this"]
    used = names_in(closure.children[-1]) if written else set()
    return [
        word
        for item in sorted(written)
        if not (name := item.lstrip("&")).isidentifier() or name in used
        for word in filter(None, re.split(r"(\W)", item))
    ]
