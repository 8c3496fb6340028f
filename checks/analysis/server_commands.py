"""The numbers that a commit's Python and its C++ each give to the commands of a server."""

import ast
import re
from dataclasses import dataclass

from checks.analysis.cpp.syntax import CppFile, last_name, line_of, text
from checks.analysis.python.project import Project

_FUNCTION, _ENUMERATION = "_get_kvstore_server_command_type", "CommandType"
_DEFINITION = re.compile(rf"enum\s[\w\s]{{0,20}}{_ENUMERATION}".encode())


@dataclass(frozen=True)
class Command:
    """One entry of a list of commands."""

    number: int
    path: str
    line: int


def in_python(project: Project, path: str) -> dict[str, Command]:
    """The entries of the dict that the function holds, or that it names. Empty for other files."""
    source = project.source(path) if _FUNCTION.encode() in (project.content(path) or b"") else None
    body = source.tree.body if source and source.tree else []
    nodes = [n for s in body if getattr(s, "name", "") == _FUNCTION for n in ast.walk(s)]
    named = {node.id for node in nodes if isinstance(node, ast.Name)}
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name in named:
                nodes.append(value)
    found = {}
    for table in (node for node in nodes if isinstance(node, ast.Dict)):
        for pair in zip(table.keys, table.values, strict=True):
            match pair:
                case ast.Constant(str(name)), ast.Constant(int(number)) as value:
                    found[name] = Command(number, path, value.lineno)
    return found


def has_enumeration(file: CppFile | None) -> bool:
    return bool(file and _DEFINITION.search(file.content) and file.enumerations.get(_ENUMERATION))


def in_cpp(file: CppFile) -> dict[str, Command]:
    """The enumerators. Empty unless each one's number is plain, as with no `#if` among them."""
    items = file.enumerations[_ENUMERATION]
    listed = items[0].parent
    if not listed or listed.has_error or any("preproc" in n.type for n in listed.children):
        return {}
    found: dict[str, Command] = {}
    number = -1
    for item in items:
        written = text(item.child_by_field_name("value"))
        try:
            number = int(written, 0) if written else number + 1
        except ValueError:
            return {}
        found[last_name(item)] = Command(number, file.path, line_of(item))
    return found
