"""Defines and calls the project's functions and classes, and passes other calls on."""

import ast
import re
from dataclasses import replace
from functools import lru_cache, partial

from checks.analysis.interpreter import (
    containers,
    expressions,
    mxnet_api,
    names,
    standard_library,
    statements,
)
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    Closure,
    ForeignMethod,
    Frame,
    Invocation,
    LibraryName,
    ListOrSet,
    Many,
    Modelled,
    Partial,
    ProjectClass,
    ProjectObject,
    Table,
    Unknown,
    present,
)
from checks.analysis.python.module import FunctionNode, last_name, parameters

_MAX_CALL_DEPTH = 12
_BINDING_DECORATORS = frozenset({"staticmethod", "classmethod", "property"})
# These hand back what they are given, or run it just once.
_PLAIN_DECORATORS = re.compile(r"abc\.abstractmethod|pytest\.mark\..*|unittest\.skip\w*|mxnet\..*")


def define_function(machine: Machine, node: FunctionNode | ast.Lambda) -> Closure:
    spec = node.args
    pairs = (
        *zip(reversed([*spec.posonlyargs, *spec.args]), reversed(spec.defaults), strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    )
    defaults = {p.arg: expressions.evaluate(machine, default) for p, default in pairs if default}
    frame = machine.frame
    in_class = isinstance(frame.node, ast.ClassDef) and frame.parent
    closure = Closure(node, in_class or frame, defaults, cls=frame.cls if in_class else None)
    if not isinstance(node, ast.Lambda):
        decorators = node.decorator_list
        closure.decorators = _BINDING_DECORATORS.intersection(map(last_name, decorators))
        closure.opaque = not all(_is_plain(machine, decorator) for decorator in decorators)
    if frame.module is machine.module:
        machine.defined.append(closure)
    return closure


def _is_plain(machine: Machine, decorator: ast.expr) -> bool:
    if last_name(decorator) in _BINDING_DECORATORS:
        return True
    function = decorator.func if isinstance(decorator, ast.Call) else decorator
    value = expressions.evaluate(machine, function)
    return isinstance(value, LibraryName) and bool(_PLAIN_DECORATORS.fullmatch(value.name))


def define_class(machine: Machine, node: ast.ClassDef) -> object:
    outer = machine.frame
    bases = [expressions.evaluate(machine, base) for base in node.bases]
    cls = ProjectClass(node, outer, bases)
    machine.tick(len(cls.lineage))
    machine.frame = Frame(outer.module, node, outer)
    machine.frame.cls = cls
    outer.module.namespace(node)
    try:
        statements.run(machine, node.body)
        cls.fields.update(machine.frame.fields)
    finally:
        machine.frame = outer
    if not all(_is_plain(machine, decorator) for decorator in node.decorator_list):
        cls.foreign.append(Unknown())
    elif node.decorator_list:
        mxnet_api.register(machine, cls)
    return cls


def evaluate_call(machine: Machine, node: ast.Call) -> object:
    callee = expressions.evaluate(machine, node.func)
    positional: list[object] = []
    keywords: dict[str, object] = {}
    complete = True
    for argument in node.args:
        written = argument.value if isinstance(argument, ast.Starred) else argument
        value = expressions.evaluate(machine, written)
        more = containers.listed(machine, value) if written is not argument else (value,)
        complete &= isinstance(more, tuple)
        if complete and isinstance(more, tuple):
            positional += more
        else:
            machine.escape(more)
    for keyword in node.keywords:
        value = expressions.evaluate(machine, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(value, Table) and value.content is not None:
            keywords |= {str(key): each for key, each in value.content.items()}
        else:
            complete = False
    return call(machine, callee, Invocation(node, tuple(positional), keywords, complete))


def call(machine: Machine, callee: object, given: Invocation) -> object:
    callee = present(callee)
    match callee:
        case Closure():
            return _enter(machine, callee, given)
        case Partial(function, positional, keywords):
            joined = replace(
                given, positional=positional + given.positional, keywords=keywords | given.keywords
            )
            machine.tick(len(joined.positional))
            return call(machine, function, joined)
        case ProjectClass():
            return _instantiate(machine, callee, given)
        case LibraryName(name) if name.startswith("mxnet."):
            return mxnet_api.call(machine, name, given)
        case LibraryName(name):
            return standard_library.call(machine, name, given)
        case ForeignMethod(Modelled() as model, name):
            return model.call(machine, name, given)
        case Modelled():
            return callee.call(machine, "__call__", given)
        case ForeignMethod(str() | ListOrSet() | Table() as receiver, name):
            return containers.call_method(machine, receiver, name, given)
        case ProjectObject(model=Modelled() as model) | Unknown(model=Modelled() as model):
            if isinstance(callee, ProjectObject):
                machine.escape(callee, keeps_containers=True)
            return model.call(machine, "__call__", given)
        case ProjectObject():
            method = names.class_member(callee.cls.lineage, "__call__")
            if isinstance(method, Closure):
                return call(machine, Partial(method, (callee,)), given)
        case ForeignMethod(_, name):
            if mxnet_api.call_on_unknown(machine, name, given):
                return None
    return _not_followed(machine, callee, given)


def _not_followed(machine: Machine, callee: object, given: Invocation) -> object:
    holder = callee.receiver if isinstance(callee, ForeignMethod) else callee
    is_inert = isinstance(holder, Unknown) and holder.inert
    machine.escape(callee, keeps_containers=not isinstance(holder, ProjectObject))
    machine.escape(given.values, keeps_containers=is_inert)
    if not is_inert:
        machine.run_unseen_code()
        # A method may give its object other attributes.
        for name in list(holder.fields) if isinstance(holder, Unknown) else ():
            assert isinstance(holder, Unknown)
            machine.set(holder, name, Unknown())
    return Unknown(is_inert)


def _instantiate(machine: Machine, cls: ProjectClass, given: Invocation) -> object:
    instance = ProjectObject(cls)
    instance.model = mxnet_api.inherited_model(machine, cls, given.node)
    constructor = names.class_member(cls.lineage, "__init__")
    if isinstance(names.class_member(cls.lineage, "__new__"), Closure):
        return _not_followed(machine, cls, given)
    if isinstance(constructor, Closure):
        call(machine, Partial(constructor, (instance,)), given)
    elif instance.model:
        instance.model.call(machine, "__init__", given)
    else:
        machine.escape(given.values)
        # Such a class may turn its annotated defaults into fields.
        for name, value in cls.fields.items() if cls.foreign else ():
            if not isinstance(value, Closure):
                instance.fields[name] = Unknown()
    return instance


def _enter(machine: Machine, closure: Closure, given: Invocation) -> object:
    node, module = closure.node, closure.frame.module
    is_recursive = any(site is given.node for _, site in machine.stack)
    is_too_deep = is_recursive or len(machine.stack) >= _MAX_CALL_DEPTH
    is_beside_the_point = module is not machine.module and not _sets_up_training(module.source.text)
    if closure.opaque or is_too_deep or is_beside_the_point or closure.is_deferred:
        return _not_followed(machine, closure, given)
    frame = Frame(module, node, closure.frame)
    if not _bind_parameters(frame, closure, given):
        return _not_followed(machine, closure, given)
    outer = machine.stack
    machine.stack = (*outer, (machine.frame.module, given.node))
    try:
        return run_body(machine, closure, frame)
    finally:
        machine.stack = outer


@lru_cache(maxsize=8)
def _sets_up_training(text: str) -> bool:
    return bool(mxnet_api.WORDS.search(text)) or "add_argument" in text


def run_body(machine: Machine, closure: Closure, frame: Frame) -> object:
    """Runs a function in a frame that holds its arguments."""
    node = closure.node
    machine.entered.add(node)
    first = next(iter(parameters(node.args)), None)
    frame.receiver, frame.cls = first and frame.fields.get(first.arg), closure.cls
    frame.module.namespace(node)
    outer, machine.frame = machine.frame, frame
    try:
        if isinstance(node, ast.Lambda):
            return expressions.evaluate(machine, node.body)
        return machine.until(ast.Return, partial(_returned, machine, node.body))
    finally:
        machine.frame = outer


def _returned(machine: Machine, body: list[ast.stmt]) -> object:
    """A last `return` needs no merging of paths, and most functions have no other."""
    last = body[-1]
    statements.run(machine, body[:-1] if isinstance(last, ast.Return) else body)
    if isinstance(last, ast.Return) and last.value:
        return expressions.evaluate(machine, last.value)
    return None


def _bind_parameters(frame: Frame, closure: Closure, given: Invocation) -> bool:
    """Whether the arguments fit."""
    spec, keywords = closure.node.args, dict(given.keywords)
    ordered = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
    frame.fields.update(zip(ordered, given.positional, strict=False))
    for name in (*ordered[len(given.positional) :], *(p.arg for p in spec.kwonlyargs)):
        if name in keywords:
            frame.fields[name] = keywords.pop(name)
        elif given.complete and name not in closure.defaults:
            return False
        else:
            frame.fields[name] = closure.defaults[name] if given.complete else Unknown()
    spare = given.positional[len(ordered) :]
    if spec.vararg:
        frame.fields[spec.vararg.arg] = spare if given.complete else Many()
    if spec.kwarg:
        entries: dict[object, object] = dict(keywords.items())
        frame.fields[spec.kwarg.arg] = Table(entries if given.complete else None)
    if not given.complete and ((spare and spec.vararg) or (keywords and spec.kwarg)):
        return False
    return bool((spec.vararg or not spare) and (spec.kwarg or not keywords))
