"""Lists the public modules, names and signatures of the kvbot that is installed.

At a release: `python tests/released/interface.py > tests/released/SCHEMA/interface.txt`.
"""

import ast
import importlib
import inspect
import pkgutil
import re
from enum import Enum

# These import MXNet or act when imported, so no program can use them from outside.
_NOT_IMPORTABLE = re.compile(r"__main__|\.migrations|\.payload\.")


def parameters(function):
    """In order. `=` follows an optional one, and those after a star are given by keyword."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        is_after_star = any(name.startswith("*") for name in found)
        if parameter.kind is parameter.KEYWORD_ONLY and not is_after_star:
            found.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        found.append(stars + parameter.name + "=" * (parameter.default is not parameter.empty))
    return found


def members(cls):
    """The public attributes of a class of kvbot's, those that its methods set included."""
    own = [parent for parent in cls.__mro__ if parent.__module__.startswith(("bot", "checks"))]
    names = {name for parent in own for name in (*vars(parent), *inspect.get_annotations(parent))}
    names |= {
        node.attr
        for parent in own
        for node in ast.walk(ast.parse(inspect.getsource(parent)))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if getattr(node.value, "id", "") == "self"
    }
    return sorted(name for name in names if not name.startswith("_"))


def _defined(module):
    names = list(getattr(module, "__all__", ()))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            used = (n for n in ast.walk(node) if isinstance(n, ast.Name))
            names += [n.id for n in used if isinstance(n.ctx, ast.Store) and hasattr(module, n.id)]
        elif isinstance(node, ast.ImportFrom):
            names += [alias.name for alias in node.names if alias.asname == alias.name]
    return [name for name in dict.fromkeys(names) if not name.startswith("_") and name != "log"]


def _described(path, value):
    if isinstance(value, Enum):
        return f"{path} = {value.value}"
    is_class = inspect.isclass(value) and not issubclass(value, Enum)
    if inspect.isfunction(value) or inspect.ismethod(value) or is_class:
        try:
            return f"{path}({', '.join(parameters(value))})"
        except ValueError:
            pass
    return path


def modules():
    for package in map(importlib.import_module, ("bot", "checks")):
        yield package
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not _NOT_IMPORTABLE.search(found.name):
                yield importlib.import_module(found.name)


def lines():
    for module in modules():
        yield module.__name__
        for name in _defined(module):
            value, path = getattr(module, name), f"{module.__name__}:{name}"
            yield _described(path, value)
            if inspect.isclass(value) and value.__module__ == module.__name__:
                for member in members(value):
                    is_field = member in inspect.get_annotations(value)
                    held = None if is_field else getattr(value, member, None)
                    yield _described(f"{path}.{member}", held)


if __name__ == "__main__":
    print("\n".join(lines()))
