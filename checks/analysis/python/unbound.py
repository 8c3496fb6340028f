"""Variables that are read before any path through their own scope has given them a value."""

import ast
import builtins
from collections.abc import Iterator

from checks.analysis.python.module import FunctionNode, Module, position

# What stands in these is evaluated later, if ever.
_DEFERRED_FIELDS = ("annotation", "returns")


def read_too_early(module: Module) -> Iterator[ast.Name]:
    """The reads of a scope's own names. A linter takes any earlier line to have run before."""
    for name in module.all(ast.Name):
        owner = module.owner(name)
        space = module.namespace(owner)
        if name.id not in space.bindings or not is_read(module, name):
            continue
        is_preset = hasattr(builtins, name.id) or name.id.startswith("__")
        is_global = owner is module.tree and not is_preset
        if (is_global or isinstance(owner, FunctionNode)) and name.id not in space.shared:
            if not _comes_after_first(module, name) and not _is_out_of_order(module, name):
                if not givers(module, name):
                    yield name


def is_read(module: Module, name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load) or _needs_a_value(module, name)


def givers(module: Module, use: ast.Name) -> list[ast.AST]:
    """The bindings that may have given a name its value by the first time that it is used here."""
    owner, found = module.owner(use), module.bindings_of(use)
    own = module.namespace(owner).bindings.get(use.id, [])
    if any(isinstance(node, ast.GeneratorExp) for node, _ in module.ancestors(use, local=True)):
        # It runs only when it is iterated.
        return [*found, *own]
    only_edited = all(_needs_a_value(module, binding) for binding in own)
    return [
        binding
        for binding in found
        if module.owner(binding) is not owner
        or not ((only_edited and _needs_a_value(module, binding)) or _follows(module, binding, use))
    ]


def _needs_a_value(module: Module, binding: ast.AST) -> bool:
    is_deletion = isinstance(getattr(binding, "ctx", None), ast.Del)
    return is_deletion or isinstance(module.parent(binding), ast.AugAssign)


def _follows(module: Module, binding: ast.AST, use: ast.Name) -> bool:
    """Whether a loop can carry the binding round only after the use has already failed."""
    if isinstance(binding, ast.arg):
        return False
    statement = module.statement(use)
    if module.parent(binding) is statement:
        return isinstance(statement, ast.Assign | ast.AugAssign) and not module.is_optional(use)
    # An assertion's message is evaluated only when it fails.
    is_skipped = (statement, "msg") in module.ancestors(use, local=True)
    return not is_skipped and module.runs_before(use, binding)


def _comes_after_first(module: Module, use: ast.Name) -> bool:
    """Whether the name's first binding is on a path to it. This spares following all the others."""
    first = module.first_binding(module.owner(use), use.id)
    if isinstance(first, ast.arg):
        return True
    if position(module.statement(first)) >= position(module.statement(use)):
        return False
    around = dict(module.ancestors(first, local=True))
    return not any(
        isinstance(node, ast.If) and field == "orelse" and around.get(node) == "body"
        for node, field in module.ancestors(use, local=True)
    )


def _is_out_of_order(module: Module, use: ast.Name) -> bool:
    """Whether it is evaluated at another time than its place in the text suggests."""
    return any(
        field in _DEFERRED_FIELDS
        or (isinstance(node, ast.match_case) and field == "guard")
        or (isinstance(node, ast.Assign) and field == "targets")
        for node, field in module.ancestors(use, local=True)
    )
