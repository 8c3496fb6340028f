"""Whether other code may give a module, a class or an instance an attribute that it lacks."""

import ast
import re
from functools import lru_cache

from checks.analysis.file import PythonFile
from checks.analysis.python.module import last_name
from checks.analysis.python.project import lines_with
from checks.analysis.python.values import Class, Importable, Instance, Value

_OPENS = re.compile(r"setattr\(\s*(self|cls)|__dict__|vars\(self")
_SLOTS = re.compile(r"__slots__.*")
_SETS = re.compile(r"(?<!\w)(\w*+)\.(?=(\w++)\s*(?:,[\w., *]*)?[)\]]?\s*=[^=])")


def may_gain(file: PythonFile, owner: Value, node: ast.Attribute) -> bool:
    """By an assignment from outside, by its own dynamic code, or in a subclass."""
    # Elsewhere, `x.name = ...` says something about a store or a module only if `x` looks like it.
    if file.resolver.stores.is_store(owner):
        receiver = r"(kv|store)\w*"
    else:
        receiver = re.escape(last_name(node.value)) if isinstance(owner, Importable) else ""
    if is_set_from_outside(file, node.attr, receiver):
        return True
    cls = owner.of if isinstance(owner, Instance) else owner
    if not isinstance(cls, Class):
        return False
    for ancestor in file.resolver.classes.lineage(cls).classes:
        slots = _slots(ancestor)
        if slots is None or node.attr in slots:
            return True
    if not isinstance(owner, Instance) or owner.exact:
        return False
    # An argument may also be a store's name, or a list of arrays.
    is_of_a_builtin = any(hasattr(kind, node.attr) for kind in (str, list, dict))
    if is_of_a_builtin and last_name(node.value) != "self":
        return True
    return file.resolver.classes.subclass_defines(cls, node.attr)


def is_set_from_outside(file: PythonFile, name: str, receiver: str) -> bool:
    """Other than on `self`: in this file on anything, and elsewhere on what ends as `receiver`."""
    project = file.resolver.project
    if _sets(file.module.source.text, name, ""):
        return True
    texts = (project.text(path) for path in project.files_with(name))
    return any(_sets(text, name, receiver) for text in texts)


def _sets(text: str, name: str, receiver: str) -> bool:
    for line in lines_with(text, name):
        if "setattr(" in line and (f"'{name}'" in line or f'"{name}"' in line):
            return True
        for owner, attribute in _SETS.findall(f"{line}\n"):
            if attribute == name and owner != "self" and re.search(f"{receiver}$", owner):
                return True
    return False


@lru_cache(maxsize=64)
def _slots(cls: Class) -> frozenset[str] | None:
    """The words of its `__slots__`. None if its own code may give it any attribute."""
    source = cls.module.source
    body = "\n".join(source.lines[cls.node.lineno : cls.node.end_lineno])
    if _OPENS.search(body) or f"setattr({cls.node.name}," in source.text:
        return None
    return frozenset(re.findall(r"\w+", " ".join(_SLOTS.findall(body))))
