"""Imports of the repository's own modules and names that do not exist."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from checks.analysis.file import PythonFile
from checks.analysis.python.dynamic import may_be_generated
from checks.analysis.python.guards import expects_an_error, is_fallback, is_version_guarded
from checks.analysis.python.module import is_star
from checks.analysis.python.project import display_path
from checks.analysis.python.values import External, Importable
from checks.analysis.subject import Subject
from checks.model.phrases import code, did_you_mean
from checks.rules.rule import Fault, fault_at, judged_by, new_faults, python_rule
from checks.rules.spelling import Spellings

_GUARDS = (expects_an_error, is_fallback, is_version_guarded)


def _imports(file: PythonFile) -> Iterator[tuple[ast.alias, str, int]]:
    """Each unguarded import, with the module that it names and how many dots precede that."""
    module = file.module
    for alias in module.all(ast.alias):
        statement = module.parent(alias)
        if not any(guard(module, statement) for guard in _GUARDS):
            if isinstance(statement, ast.ImportFrom):
                yield alias, statement.module or "", statement.level
            else:
                yield alias, alias.name, 0


def _unresolved(file: PythonFile) -> Iterator[Fault]:
    module, imports = file.module, file.resolver.imports
    spellings = cache(lambda source: Spellings(imports.names(source)))
    for alias, dotted, level in _imports(file):
        statement, written = module.parent(alias), "." * level + dotted
        sources = imports.resolve(module, dotted, level)
        is_of_mxnet = not level and dotted.partition(".")[0] == "mxnet"
        if not sources:
            parts = dotted.split(".")
            absent = (
                part
                for index, part in enumerate(parts, 1)
                if not imports.resolve(module, ".".join(parts[:index]), level)
            )
            if not is_of_mxnet and _is_generated(file, next(absent)):
                continue
            message = f"There is no module {code(written)}. Add it, or correct the import."
            yield replace(fault_at(file, statement, written, message), is_in_mxnet=is_of_mxnet)
        elif isinstance(statement, ast.ImportFrom) and not is_star(alias):
            source = sources[0]
            if isinstance(source, Importable) and not imports.imported(module, alias):
                where = display_path(file.resolver.project.locate(source.stem) or source.stem)
                if where.endswith("__init__.py") and not is_of_mxnet:
                    if _is_generated(file, alias.name):
                        continue
                hint = did_you_mean(alias.name, spellings(source).like(alias.name))
                message = f"{code(alias.name)} cannot be imported. {code(where)} has no such name."
                advice = hint or " Add it, or correct the import."
                fault = fault_at(file, alias, f"{written}|{alias.name}", message + advice)
                yield judged_by(file, source, fault)


def _is_generated(file: PythonFile, name: str) -> bool:
    project = file.resolver.project
    if project.holds_mxnet:
        # MXNet's build writes no module, but a script may write its own.
        return any(f"{name}.py{quote}" in file.module.source.text for quote in "'\"")
    return may_be_generated(project, name)


def _removed(subject: Subject) -> Iterator[Fault]:
    """A module that is not found may be installed, unless the base had it in the repository."""
    if all(file.new_path == file.old_path or file.old_path is None for file in subject.scope.files):
        return
    for path in subject.paths:
        file, before = subject.head.file(path), subject.before(path)
        if file is None or before is None:
            continue
        for alias, dotted, level in _imports(file):
            if file.resolver.imports.resolve(file.module, dotted, level) != (External(dotted),):
                continue
            for old in before.resolver.imports.resolve(before.module, dotted, level):
                gone = (
                    before.resolver.project.locate(old.stem)
                    if isinstance(old, Importable)
                    else None
                )
                if gone and not subject.head.project.has_module_named(dotted.split(".")[0]):
                    message = (
                        f"{code(dotted)} is imported, but the change removes {code(gone)}. Update "
                        "this import."
                    )
                    yield fault_at(file, file.module.parent(alias), dotted, message)


def _check(subject: Subject) -> Iterator[Fault]:
    yield from new_faults(_unresolved)(subject)
    yield from dict.fromkeys(_removed(subject))


BAD_IMPORT = python_rule(
    "bad-import", "An import names a module or a name that does not exist.", _check
)
