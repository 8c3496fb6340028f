"""Variables, imports and attributes."""

import ast
import builtins

from checks.analysis.interpreter import calls, mxnet_api, standard_library
from checks.analysis.interpreter.events import NameEvent
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    CONSTANTS,
    MISSING,
    Closure,
    ForeignMethod,
    Frame,
    Invocation,
    LibraryName,
    ListOrSet,
    Modelled,
    Partial,
    ProjectClass,
    ProjectModule,
    ProjectObject,
    Super,
    Table,
    Unknown,
    bounded,
    present,
)
from checks.analysis.python import values as static
from checks.analysis.python.guards import is_probed
from checks.analysis.python.module import STAR, FunctionNode
from checks.mxnet.facts import OPERATIONS

_OF_A_STORE = (*OPERATIONS, "rank", "num_workers", "set_optimizer", "set_gradient_compression")


def look_up(machine: Machine, name: str) -> object:
    frame: Frame | None = machine.frame.homes.get(name, machine.frame)
    while frame:
        if name in frame.fields:
            return _imported(machine, frame.fields[name])
        if isinstance(frame.node, FunctionNode) and _is_local(frame, name):
            return Unknown()
        frame = frame.parent
    module = machine.frame.module
    if name == "__name__":
        return "__main__" if module is machine.module else Unknown(inert=True)
    bindings = module.top.bindings
    if bindings.get(STAR) or (module is not machine.module and bindings.get(name)):
        found = machine.resolver.imports.lookup(
            module, module.final_bindings(module.tree, name), name
        )
        if found and (found != static.UNKNOWN or not hasattr(builtins, name)):
            return _remembered(machine, machine.frame.top, name, found)
    return LibraryName(f"builtins.{name}") if hasattr(builtins, name) else Unknown()


def _is_local(frame: Frame, name: str) -> bool:
    space = frame.module.namespace(frame.node)
    return name in space.bindings and name not in space.shared


def bind(machine: Machine, name: str, value: object) -> None:
    machine.set(machine.frame.homes.get(name, machine.frame), name, value)


def share(machine: Machine, names: list[str], is_global: bool) -> None:
    for name in names:
        home = machine.frame.top if is_global else machine.frame.parent
        while home and home.parent and name not in home.fields:
            home = home.parent
        machine.frame.homes[name] = home or machine.frame


def run_import(machine: Machine, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> None:
    if alias.name == STAR:
        return
    name = alias.asname or alias.name.partition(".")[0]
    module, imports = machine.frame.module, machine.resolver.imports
    value: object
    if isinstance(node, ast.Import):
        dotted = alias.name if alias.asname else name
        is_mxnet = dotted.partition(".")[0] == "mxnet"
        value = (
            LibraryName(dotted)
            if is_mxnet
            else _converted(machine, imports.resolve(module, dotted))
        )
    elif not node.level and (node.module or "").partition(".")[0] == "mxnet":
        value = LibraryName(f"{node.module}.{alias.name}")
    else:
        value = _converted(machine, imports.resolve(module, node.module or "", node.level))
        # Reading the other module is put off until the name is used.
        is_own = isinstance(value, ProjectModule)
        value = (
            ForeignMethod(value, alias.name)
            if is_own
            else attribute(machine, value, alias.name, node)
        )
    bind(machine, name, value)


def _imported(machine: Machine, value: object) -> object:
    """What a name from another module of the project stands for."""
    if isinstance(value, ForeignMethod) and isinstance(value.receiver, ProjectModule):
        found = machine.resolver.imports.member(static.Importable(value.receiver.stem), value.name)
        return _converted(machine, found)
    return value


def _remembered(machine: Machine, top: Frame, name: str, found: static.Values) -> object:
    value = top.fields[name] = _converted(machine, found)
    return value


def _converted(machine: Machine, found: static.Values) -> object:
    """A value of the resolver's as one of the walk's. Other modules' top levels are not run."""
    package = machine.resolver.project.package

    def library(path: str) -> str:
        inner = path.removeprefix(package).removesuffix(".py").removesuffix("/__init__")
        return f"mxnet{inner.replace('/', '.')}"

    match found:
        case (static.External(name),):
            return LibraryName(name)
        case (static.Importable(stem),):
            return (
                LibraryName(library(stem))
                if f"{stem}/".startswith(f"{package}/")
                else ProjectModule(stem)
            )
        case (static.Constant(value),) if isinstance(value, CONSTANTS):
            return bounded(value)
        case (static.Function(node, module) | static.Class(node, module),):
            if machine.resolver.project.in_package(module.path):
                return LibraryName(f"{library(module.path)}.{node.name}")
            if module.owner(node) is module.tree:
                top = machine.tops.setdefault(module, Frame(module, module.tree))
                if node.name not in top.fields:
                    top.fields[node.name] = Unknown()
                    top.fields[node.name] = _defined_in(machine, top, node)
                return top.fields[node.name]
    return Unknown()


def _defined_in(machine: Machine, top: Frame, node: FunctionNode | ast.ClassDef) -> object:
    outer, machine.frame = machine.frame, top
    try:
        if isinstance(node, ast.ClassDef):
            return calls.define_class(machine, node)
        return calls.define_function(machine, node)
    finally:
        machine.frame = outer


def attribute(machine: Machine, holder: object, name: str, node: ast.AST) -> object:
    holder = present(holder)
    match holder:
        case LibraryName(dotted):
            return standard_library.member(f"{dotted}.{name}"[:200])
        case Modelled():
            return holder.attribute(machine, name)
        case ProjectObject():
            if name in holder.fields:
                return holder.fields[name]
            return _inherited(machine, holder, holder.cls.lineage, name, node)
        case Super(receiver, cls) if cls in receiver.cls.lineage:
            lineage = receiver.cls.lineage
            return _inherited(machine, receiver, lineage[lineage.index(cls) + 1 :], name, node)
        case ProjectClass():
            found = class_member(holder.lineage, name)
            if isinstance(found, Closure) and "classmethod" in found.decorators:
                return Partial(found, (holder,))
            return Unknown() if found is MISSING else found
        case ProjectModule():
            return _imported(machine, ForeignMethod(holder, name))
        case str() if name in _OF_A_STORE and not is_probed(machine.frame.module, name):
            machine.record(NameEvent, node, text=holder, attribute=name)
            return Unknown()
        case str() | ListOrSet() | Table():
            return ForeignMethod(holder, name)
        case Unknown():
            return _of_unknown(machine, holder, name, node)
    machine.escape(holder, keeps_containers=True)
    return _of_unknown(machine, Unknown(), name, node)


def class_member(lineage: list[ProjectClass], name: str) -> object:
    return next((cls.fields[name] for cls in lineage if name in cls.fields), MISSING)


def _inherited(
    machine: Machine, instance: ProjectObject, lineage: list[ProjectClass], name: str, node: ast.AST
) -> object:
    found = class_member(lineage, name)
    if isinstance(found, Closure) and "staticmethod" not in found.decorators:
        bound = Partial(found, (instance.cls if "classmethod" in found.decorators else instance,))
        return (
            calls.call(machine, bound, Invocation(node))
            if "property" in found.decorators
            else bound
        )
    if found is not MISSING:
        return found
    if instance.model:
        return instance.model.attribute(machine, name)
    if instance.cls.foreign and _is_called(machine, node):
        return ForeignMethod(instance, name)
    return instance.fields.setdefault(name, Unknown())


def _of_unknown(machine: Machine, holder: Unknown, name: str, node: ast.AST) -> object:
    if name not in holder.fields and (model := mxnet_api.recognise(machine, holder, name, node)):
        return model.attribute(machine, name)
    if _is_called(machine, node):
        return ForeignMethod(holder, name)
    return holder.fields.setdefault(name, Unknown(holder.inert))


def _is_called(machine: Machine, node: ast.AST) -> bool:
    return machine.frame.module.field(node) == "func"


def set_attribute(
    machine: Machine, holder: object, name: str, value: object, node: ast.AST
) -> None:
    holder = present(holder)
    if name == "_fresh_grad":
        machine.run_unseen_code()
    if isinstance(holder, ProjectObject | Unknown) and holder.model:
        holder.model.assign(machine, name, value, node)
    if isinstance(holder, ProjectObject | ProjectClass):
        is_managed = isinstance(holder, ProjectObject) and isinstance(
            class_member(holder.cls.lineage, name), Closure
        )
        if is_managed:
            machine.escape((holder, value))
        machine.set(holder, name, Unknown() if is_managed else value)
    elif isinstance(holder, Modelled):
        holder.assign(machine, name, value, node)
    else:
        machine.escape(value)
        if isinstance(holder, Unknown):
            machine.set(holder, name, Unknown())
