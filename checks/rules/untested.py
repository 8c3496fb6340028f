"""Behaviour that a change adds or alters, and that no test runs."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from checks.analysis.cpp.syntax import line_of
from checks.analysis.idle import idle_methods
from checks.analysis.python.module import FunctionNode, parameters
from checks.analysis.scope import NATIVE_SUFFIXES, is_test_path
from checks.analysis.subject import ResolvedCommit, Subject
from checks.change.diff import ChangedFile
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.mxnet.facts import OPERATIONS
from checks.plan.homes import home_for_source
from checks.rules.missing_cases import missing_case
from checks.rules.rule import Fault, Rule

_DIAGNOSTIC = re.compile(r"LOG|VERBOSE|DEBUG")


@dataclass(frozen=True)
class _Feature:
    """A test runs the feature if it holds all of `words`."""

    description: str
    words: tuple[str, ...]
    path: str
    line: int | None
    is_argument: bool = False


def _python_features(side: ResolvedCommit) -> dict[tuple[str, ...], _Feature]:
    """The public backends, methods and parameters, by keys in which a parent is a prefix."""
    features: dict[tuple[str, ...], _Feature] = {}
    stores = side.resolver.stores
    backends = {cls.node: name for name, cls in stores.backends().items()}
    for path in filter(stores.is_store_file, side.project.package_files):
        module = side.project.module(path)
        if module is None:
            continue
        holders = [cls.node for cls in stores.classes_in(module)]
        for holder in (module.tree, *holders):
            backend = backends.get(holder) if isinstance(holder, ast.ClassDef) else None
            owner = (backend,) if backend else ()
            if backend and isinstance(holder, ast.ClassDef):
                features[owner] = _Feature(
                    f"the {code(backend)} backend", owner, path, holder.lineno
                )
            for node in module.namespace(holder).nodes:
                if isinstance(node, FunctionNode) and not node.name.startswith("_"):
                    key = (backend or "", node.name)
                    features[key] = _Feature(
                        code(node.name), (*owner, node.name), path, node.lineno
                    )
                    for parameter in parameters(node.args):
                        what = f"the {code(parameter.arg)} argument of {code(node.name)}"
                        words = (*owner, node.name, parameter.arg)
                        features[*key, parameter.arg] = _Feature(
                            what, words, path, parameter.lineno, is_argument=True
                        )
    return features


def _new_python_features(subject: Subject) -> Iterator[_Feature]:
    if not any(file.path.endswith(".py") for file in subject.behaviour):
        return
    old, new = _python_features(subject.base), _python_features(subject.head)
    added = dict.fromkeys(key for key in new if key not in old)
    vacated = {key[:-1] for key in old if len(key) > 1 and key not in new}
    for key in added:
        has_new_parent = any(key[:length] in added for length in range(1, len(key)))
        # Something that took another's place was renamed.
        if not has_new_parent and key[:-1] not in vacated:
            yield new[key]


def _new_native_features(subject: Subject) -> Iterator[_Feature]:
    old, new = subject.base.resolver.native, subject.head.resolver.native
    if not any(file.path.endswith(NATIVE_SUFFIXES) for file in subject.behaviour):
        return
    if not (old.has_own_sources and new.has_own_sources):
        return
    switches = [
        name for name in new.variables if name not in old.variables and not _DIAGNOSTIC.search(name)
    ]
    # Switches come in families, with tuning knobs. A test that sets any of them runs the feature.
    if any(_is_tested(subject, (name,)) for name in switches) or set(old.variables) - set(
        new.variables
    ):
        switches = []
    named = [
        *(("switch", name) for name in switches[:1]),
        *(
            ("compression type", name)
            for name in sorted(new.compression_types - old.compression_types)
        ),
        *(
            ("store type", name)
            for name in sorted(new.type_words - old.type_words)
            if not any(name.strip("_") in word for word in old.type_words)
        ),
    ]
    for kind, name in named:
        places = (
            (path, line_of(node))
            for path, file in new.files.items()
            for value, node in file.strings(name)
            if value == name
        )
        if place := next(places, None):
            yield _Feature(f"the {kind} {code(name)}", (name.strip("_"),), *place)


def _is_tested(subject: Subject, words: tuple[str, ...], is_name: bool = False) -> bool:
    """In an untouched test, a longer name that holds a new one does so by chance."""
    for path, content in subject.kvstore_tests.items():
        text = (path.encode(errors="replace") + b" " + content).lower()
        wanted = [word.lower().encode() for word in words]
        edge = rb"\w" if is_name and not subject.change.file_at(path) else rb"[a-z0-9]"
        patterns = (rb"(?<!%s)%s(?!%s)" % (edge, re.escape(word), edge) for word in wanted)
        if all(word in text for word in wanted) and all(re.search(p, text) for p in patterns):
            if not _never_gets_there(subject, path, words):
                return True
    return False


def _never_gets_there(subject: Subject, path: str, words: tuple[str, ...]) -> bool:
    """Whether a changed test names one of the operations only where an empty loop skips it."""
    operations = set(words).intersection(OPERATIONS)
    file = subject.head.file(path) if operations and path in subject.changed_paths else None
    return file is not None and not operations.isdisjoint(idle_methods(file))


def _is_reached_through_mxnet(subject: Subject, feature: _Feature) -> bool:
    """A new method that the trainer calls is run by the trainer's tests, under another name."""
    project, name = subject.head.project, feature.words[-1].encode()
    users = (
        path for path in subject.changed_paths if project.in_package(path) and path != feature.path
    )
    return _tests_changed(subject) and any(name in (project.content(path) or b"") for path in users)


def _untested_features(subject: Subject) -> list[_Feature]:
    features = [*_new_python_features(subject), *_new_native_features(subject)]
    return [
        feature
        for feature in features
        if not _is_tested(subject, feature.words, is_name=feature.path.endswith(".py"))
        and not _is_reached_through_mxnet(subject, feature)
        # An argument may be passed by position, so only silence about its function counts then.
        if not (
            feature.is_argument
            and _tests_changed(subject)
            and _is_tested(subject, feature.words[:-1])
        )
    ]


def _tests_changed(subject: Subject) -> bool:
    scope = subject.scope
    tests = [
        file for file in (*scope.kvstore_python, *scope.native_tests) if scope.is_test(file.path)
    ]
    return bool(subject.left_out) or any(
        file.new_path
        and (
            any(subject.edits(file))
            or (file.path.endswith(".py") and not subject.head.file(file.path))
        )
        for file in tests
    )


def _file(home: str | None) -> str:
    return code(home) if home else "a new kvstore test file"


def _features(subject: Subject) -> Iterator[Fault]:
    home_of = cache(partial(home_for_source, subject.scope))
    for feature in _untested_features(subject):
        home = home_of(feature.path)
        message = (
            f"No test runs {feature.description}. This change adds it, and no kvstore test gets to "
            f"it. Add one to {_file(home)} that uses it and checks the result."
        )
        yield Fault(feature.path, feature.line, feature.description, message)


def _is_sweeping(subject: Subject) -> bool:
    """A change across the code base that kvstore only keeps up with."""
    scope = subject.scope

    def is_source(file: ChangedFile) -> bool:
        return file.path.endswith((".py", *NATIVE_SUFFIXES)) and not is_test_path(file.path)

    own = {*scope.implementation, *scope.kvstore_python}
    others = [file for file in scope.files if is_source(file) and file not in own]
    return len(others) >= max(5, 2 * len(subject.behaviour))


def _changes(subject: Subject) -> Iterator[Fault]:
    behaviour = {file: edits for file, edits in subject.behaviour.items() if file.new_path}
    if not behaviour or _is_sweeping(subject):
        return
    missing = missing_case(subject)
    if missing is None and _tests_changed(subject):
        return
    if subject.config.level(UNTESTED_FEATURE.id, Level.WARNING) and _untested_features(subject):
        return
    if missing:
        path, line = missing.function.path, missing.function.line
        lack, home = missing.lack, missing.home
    else:
        file = max(behaviour, key=lambda file: sum(len(edit.text) for edit in behaviour[file]))
        functions = dict.fromkeys(code(edit.where) for edit in behaviour[file] if edit.where)
        what = listing(list(functions), limit=3) or code(file.path)
        path, line = file.path, behaviour[file][0].lines.start
        lack = f"The code of {what} changes, and no test does."
        home = home_for_source(subject.scope, path)
    addition = "a test" if missing and not missing.is_known else f"a case to {_file(home)}"
    message = (
        f"{lack} Add {addition} that fails without this change, unless the behaviour is meant to "
        "stay the same."
    )
    yield Fault(path, line, "change", message)


UNTESTED_FEATURE = Rule(
    "untested-feature",
    Category.COVERAGE,
    Level.WARNING,
    "A new method, argument, backend, store type or switch has no test.",
    _features,
)
UNTESTED_CHANGE = Rule(
    "untested-change",
    Category.COVERAGE,
    Level.WARNING,
    "kvstore's code changes, and no test that reaches it does.",
    _changes,
)
