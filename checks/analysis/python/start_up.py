"""What a file does before it imports MXNet."""

import ast
import re

from checks.analysis.python.syntax import UNPARSABLE, parse_python

_IMPORT_OF_MXNET = re.compile(rb"^[ \t]*(?:import|from)\s+mxnet\b", re.MULTILINE)


def before_mxnet(source: bytes) -> bytes:
    return _IMPORT_OF_MXNET.split(source, maxsplit=1)[0]


def imports_before_mxnet(source: bytes) -> list[str] | None:
    """None unless the file imports MXNet, and does nothing before that but import."""
    try:
        body = parse_python(before_mxnet(source)).body
    except UNPARSABLE:
        return None
    names = []
    for statement in body:
        match statement:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                names.append(module)
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr(value=ast.Call(func=called)) if ast.unparse(called) == "sys.path.insert":
                pass
            case _:
                return None
    return names if _IMPORT_OF_MXNET.search(source) else None
