"""The code that owes no test: what only raises, logs or warns, fallbacks and abstract methods."""

import ast
import re
from collections.abc import Iterator, Sequence

from checks.analysis.python.module import FunctionNode, last_name

_REPORTING = re.compile(
    r"(.*\.)?_*(?i:logging|logger|log|warnings)(\.getLogger\(.*\))?\.\w+|print|warn"
    r"|sys\.std(out|err)\.\w+|traceback\.print_\w+"
)
_ABOUT_THE_INTERPRETER = re.compile(
    r"\bsys\.(version_info|platform)\b|\bos\.name\b|\bPY[23]\b|\bTYPE_CHECKING\b"
    r"|__name__ == '__main__'"
)
_FAILED_IMPORTS = {"ImportError", "ModuleNotFoundError"}
_FORMATTING = {"str", "repr", "format", "join", "len", "type", "list", "sorted", "keys"}
_IDLE = ast.Raise | ast.Assert | ast.Pass | ast.Global | ast.Nonlocal


class Exemptions:
    """The finder of exempt code in one file."""

    def __init__(self) -> None:
        self._used: dict[FunctionNode, set[str]] = {}

    def only_reports(self, block: Sequence[ast.AST], function: FunctionNode | None) -> bool:
        """Beside a warning, a block may set the flag that keeps it from being given twice."""
        flags = [node for node in block if _sets_flag(node)]
        rest = [node for node in block if not _sets_flag(node)]
        has_warning = any(isinstance(node, ast.Expr) and _reports(node) for node in rest)
        return (has_warning or not flags) and all(self.is_quiet(node, function) for node in rest)

    def is_quiet(self, node: ast.AST, function: FunctionNode | None) -> bool:
        """Whether all that a statement can do is to raise, log or warn, or to prepare for that."""
        match node:
            case ast.If(body=body, orelse=rest) | ast.For(body=body, orelse=rest):
                return all(self.only_reports(block, function) for block in (body, rest) if block)
            case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)) if function:
                calls = (last_name(part) for part in ast.walk(node) if isinstance(part, ast.Call))
                if not _FORMATTING.issuperset(calls):
                    return False
                if function not in self._used:
                    self._used[function] = _only_reported(function)
                return name in self._used[function]
            case ast.Return(ast.Name("NotImplemented")):
                return True
        return _reports(node)

    def is_fallback(self, node: ast.AST, field: str) -> bool:
        """Whether a block is for another installation, or is a method that nothing need call."""
        match node:
            case ast.ExceptHandler():
                return _catches_failed_import(node)
            case ast.Try(handlers=handlers) if field in ("body", "orelse"):
                parts = (part for statement in getattr(node, field) for part in ast.walk(statement))
                only_binds = not any(isinstance(part, ast.Call) for part in parts)
                return only_binds and any(map(_catches_failed_import, handlers))
            case ast.If(orelse=[ast.If()]) if field == "orelse":
                return False
            case ast.If() | ast.IfExp():
                return bool(_ABOUT_THE_INTERPRETER.search(ast.unparse(node.test)))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                is_abstract = any("abstract" in last_name(d) for d in node.decorator_list)
                return is_abstract or node.name in ("__repr__", "__str__")
        return False


def _sets_flag(node: ast.AST) -> bool:
    match node:
        case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], ast.Constant(True | False)):
            return bool(re.search("warn|log|report|shown", name, re.IGNORECASE))
    return False


def _catches_failed_import(handler: ast.ExceptHandler) -> bool:
    caught = ast.walk(handler.type) if handler.type else ()
    return any(getattr(part, "id", "") in _FAILED_IMPORTS for part in caught)


def _reports(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(called)):
            return bool(_REPORTING.fullmatch(ast.unparse(called)))
    return isinstance(node, _IDLE)


def _only_reported(function: FunctionNode) -> set[str]:
    """The local names that it reads, and only in order to raise, log or warn."""

    def read(node: ast.AST, with_reports: bool) -> Iterator[str]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Global | ast.Nonlocal):
            yield from node.names
        elif with_reports or not _reports(node):
            for child in ast.iter_child_nodes(node):
                yield from read(child, with_reports)

    # An operator such as `*=` changes the caller's array through a parameter.
    given = {part.arg for part in ast.walk(function.args) if isinstance(part, ast.arg)}
    return set(read(function, True)).difference(read(function, False), given)
