"""The code that owes no test: what only raises, logs or warns, fallbacks and abstract methods."""

import ast
import re
from collections.abc import Iterator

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
_IDLE = ast.Raise | ast.Assert | ast.Pass | ast.Global | ast.Nonlocal


class Exemptions:
    """The finder of exempt code in one file."""

    def __init__(self) -> None:
        self._used: dict[FunctionNode, set[str]] = {}

    def is_quiet(self, node: ast.AST, function: FunctionNode | None) -> bool:
        """Whether all that a statement can do is to raise, log or warn, or to prepare for that."""
        match node:
            case ast.If(body=body, orelse=rest) | ast.For(body=body, orelse=rest):
                return all(self.is_quiet(inner, function) for inner in (*body, *rest))
            case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)) if function:
                if function not in self._used:
                    self._used[function] = _only_reported(function)
                return name in self._used[function]
            case ast.Return(ast.Name("NotImplemented")):
                return True
        return _reports(node)

    def is_fallback(self, node: ast.AST, field: str) -> bool:
        """Whether a block is for another installation, or is a method that nothing need call."""
        match node:
            case ast.Try(handlers=handlers) if field != "finalbody":
                caught = (part for h in handlers if h.type for part in ast.walk(h.type))
                return any(getattr(part, "id", "") in _FAILED_IMPORTS for part in caught)
            case ast.If() | ast.IfExp():
                return bool(_ABOUT_THE_INTERPRETER.search(ast.unparse(node.test)))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                is_abstract = any("abstract" in last_name(d) for d in node.decorator_list)
                return is_abstract or node.name in ("__repr__", "__str__")
        return False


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
