"""Parses Python, safely from any thread."""

import ast
import threading
import warnings

from tenacity import retry, retry_if_exception_type, stop_after_attempt

# The warning filters are the whole process's, and so is the depth counter of Python 3.11's parser.
_PARSING = threading.Lock()
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


# A library may parse in another thread without the lock, which upsets that counter.
@retry(retry=retry_if_exception_type(SystemError), stop=stop_after_attempt(5), reraise=True)
def parse_python(source: str | bytes) -> ast.Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)  # noqa: TID251


def compile_error(text: str) -> SyntaxError | None:
    """What the compiler finds wrong in a file that parses."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    except UNPARSABLE as problem:
        return problem if isinstance(problem, SyntaxError) else None
    return None


def compiles(source: bytes, version: tuple[int, int] | None = None) -> bool:
    """Some errors, such as a `break` outside a loop, show only after parsing.

    With `version`, it must also have none of the syntax that came after that Python.
    """
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            ast.parse(source, feature_version=version)  # noqa: TID251
            compile(source, "", "exec", dont_inherit=True)
    except UNPARSABLE:
        return False
    return True
