"""Tests and checks that a change switches off: commented out, skipped, deleted or never called."""

import ast
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from checks.analysis.assertions import checks_under, concerns_kvstore, kvstore_tests
from checks.analysis.file import PythonFile
from checks.analysis.python.module import FunctionNode, last_name
from checks.analysis.python.source import parse_source
from checks.analysis.python.suite import line_span
from checks.analysis.subject import Subject
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.rules.rule import Fault, Rule, fault_at, hygiene_rule

_DISABLED_CODE = re.compile(
    r"def test\w*\(.*|assert\s*\(.*|assert \S.*(==|!=|[<>]| is | in |\().*"
    r"|(\w+\.)*(assert|check_|test_)\w*\(.*"
)
_ISSUE = re.compile(r"https?://[\w./-]{1,200}/\w*-?\d+|(?<![\w&])#\d+\b")
_RUNNERS = re.compile(
    r"runmodule|nose\.(main|run)|pytest\.main|unittest\.main|globals\(\)|getmembers"
)


def _commented_out(file: PythonFile) -> Iterator[Fault]:
    if not file.is_test:
        return
    lines, previous = file.module.source.lines, -1
    reported_block, tests = False, set(file.suite.tests)
    for number, text in _disabled_text(file):
        reported_block = reported_block and all(
            not line.strip() or line.lstrip().startswith("#")
            for line in lines[previous : number - 1]
        )
        previous = number
        if not _DISABLED_CODE.fullmatch(text) or reported_block:
            continue
        around = (owner for owner in file.module.owners_at(number) if owner in tests)
        if concerns_kvstore(file, next(around, file.module.tree)):
            reported_block = True
            what = "test" if text.startswith(("def", "test")) else "check"
            shown = code(text.partition("#")[0].strip(), 80)
            advice = "Restore it, or skip it with a reason, or delete it."
            if reason := _remark_beside(lines, number, text):
                advice = f"Given the reason, {code(reason, 80)}, delete it or make it a skip."
            message = f"A {what} is commented out. {shown} no longer runs. {advice}"
            yield Fault(file.module.path, number, "".join(text.partition("#")[0].split()), message)


def _remark_beside(lines: list[str], number: int, text: str) -> str:
    """The comment after disabled code, or else a line of prose just above it."""
    if after := text.partition("#")[2].strip("# \t"):
        return after
    above = lines[number - 2].strip() if number > 1 else ""
    remark = above.lstrip("# \t")
    is_prose = " " in remark and parse_source(remark.removesuffix(":").encode()).tree is None
    return remark if above.startswith("#") and is_prose and not remark.endswith(":") else ""


def _disabled_text(file: PythonFile) -> list[tuple[int, str]]:
    """Comment lines, and the lines of strings that stand in place of code."""
    module, found = file.module, []
    in_strings: set[int] = set()
    for node in module.all(ast.Constant):
        if isinstance(node.value, str) and node.lineno != node.end_lineno:
            in_strings.update(line_span(node))
            statement = module.parent(node)
            siblings = getattr(module.parent(statement), "body", [statement])
            if isinstance(statement, ast.Expr) and siblings[0] is not statement:
                rows = [(n, module.source.lines[n - 1].strip(" \t'\"")) for n in line_span(node)]
                found += [row for row in rows if _DISABLED_CODE.fullmatch(row[1])][:1]
    for number, line in enumerate(module.source.lines, 1):
        if line.lstrip().startswith("#") and number not in in_strings:
            found.append((number, line.strip().lstrip("# \t")))
    return sorted(found)


def _skipped(file: PythonFile) -> Iterator[Fault]:
    module = file.module
    statements = map(module.statement, module.top.bindings.get("pytestmark", []))
    on_all = [node for each in statements for node in ast.walk(each) if isinstance(node, ast.Call)]
    stops_all = [node for node in module.tree.body if _always_stops(node, module.tree)]
    for test in kvstore_tests(file):
        holder = module.owner(test)
        marks = [*test.decorator_list, *getattr(holder, "decorator_list", []), *on_all]
        stops = [*stops_all[:1], *(node for node in test.body if _always_stops(node, test))]
        for node in (*filter(_always_skips, marks), *stops)[:1]:
            own = node in test.decorator_list or node in test.body
            what = code(test.name) if own else "Every test here"
            effect = (
                "can no longer fail"
                if re.search("xfail|expectedFailure", last_name(node))
                else "is always skipped"
            )
            advice = "Nothing checks what it covered. Fix it, or skip it only where it cannot run."
            rows = (module.source.lines[n - 1] for n in line_span(node))
            if issue := _ISSUE.search(" ".join(rows)):
                advice = f"Until {code(issue[0])} is settled, nothing checks what it covered."
            message = f"{what} {effect}. {advice}"
            yield replace(fault_at(file, node, test.name if own else "all", message), symbol="")


def _always_skips(mark: ast.expr) -> bool:
    name = last_name(mark).lower()
    condition = mark.args[0] if isinstance(mark, ast.Call) and mark.args else None
    if name in ("skipif", "skipunless"):
        return (
            isinstance(condition, ast.Constant)
            and not isinstance(condition.value, str)
            and bool(condition.value) == (name == "skipif")
        )
    return name in ("skip", "nottest", "expectedfailure") or (name == "xfail" and condition is None)


def _always_stops(statement: ast.stmt, holder: FunctionNode | ast.Module) -> bool:
    if isinstance(statement, ast.Return):
        return statement is not holder.body[-1]
    value = statement.exc if isinstance(statement, ast.Raise) else getattr(statement, "value", None)
    is_action = isinstance(statement, ast.Raise | ast.Expr) and value is not None
    return is_action and last_name(value or statement) in ("skip", "skipTest", "SkipTest")


def _uncalled(file: PythonFile) -> Iterator[Fault]:
    module, tests = file.module, kvstore_tests(file)
    if not tests or _RUNNERS.search(module.source.text):
        return
    name = module.path.rpartition("/")[2]
    is_collected = name.startswith("test_") and "nightly" not in module.path
    reached = set(file.suite.reach(module.tree))
    if not any(test in reached for test in tests) and (
        name.startswith("test_") or not file.is_cell
    ):
        return
    # A call that is commented out has a finding of its own.
    disabled = set(re.findall(r"#\s*(\w+)\(", module.source.text))
    for test in tests:
        if test not in reached and module.owner(test) is module.tree and test.name not in disabled:
            effect = (
                "Running the file as a script leaves it out."
                if is_collected
                else "This file runs as a script, so the test never does."
            )
            fault = fault_at(
                file,
                test,
                test.name,
                f"Nothing calls {code(test.name)}. {effect} Call it from the main block.",
            )
            yield replace(fault, at_most=Level.NOTE if is_collected else None)


def _deleted(subject: Subject) -> Iterator[Fault]:
    scope = subject.scope
    # Tests go with the code that they tested.
    if any(
        f.new_path is None and not scope.is_test(f.path) and f.path.endswith(".py")
        for f in scope.files
    ):
        return
    written = cache(lambda: [_written(subject, file) for file in subject.changed_tests])
    for changed in filter(subject.files.__contains__, scope.python):
        old, new = subject.base.file(changed.old_path), subject.head.file(changed.new_path)
        if old is None or (changed.new_path and new is None):
            continue
        kept = set(re.findall(r"def (\w+)\(", new.module.source.text if new else ""))
        gone = [t for t in kvstore_tests(old) if t.name not in kept and not _lives_on(t, written())]
        if gone:
            hunks = subject.change.hunks(changed) if new else ()
            line = next((hunk.new.start for hunk in hunks if hunk.old.stop > gone[0].lineno), None)
            names = listing([code(test.name) for test in gone])
            message = (
                f"The change deletes {names}. No test of the change takes its place. Restore it, "
                "or say what covers it now."
            )
            yield Fault(changed.path, line, gone[0].name, message)
        if new:
            yield from _deleted_checks(subject, old, new)


def _written(subject: Subject, file: PythonFile) -> tuple[set[str], Counter[str]]:
    """The names of a file's functions, and the words that the change adds to it."""
    added, lines = subject.change.added_lines(file.module.path), file.module.source.lines
    words = Counter(re.findall(r"\w+", " ".join(lines[n - 1] for n in added if n <= len(lines))))
    functions = file.module.all(ast.FunctionDef)
    for function in (function for function in functions if function.lineno in added):
        for word, times in Counter(re.findall(r"\w+", ast.unparse(function))).items():
            words[word] = max(words[word], times)
    return {function.name for function in functions}, words


def _lives_on(test: FunctionNode, written: list[tuple[set[str], Counter[str]]]) -> bool:
    """Whether the test moved to another file, or was renamed or merged into another."""
    words = Counter(re.findall(r"\w+", " ".join(map(ast.unparse, test.body))))
    return any(
        test.name in names or (words & new_words).total() >= words.total() / 2
        for names, new_words in written
    )


def _deleted_checks(subject: Subject, old: PythonFile, new: PythonFile) -> Iterator[Fault]:
    """Checks cut from a test that otherwise stays as it was."""
    changed = subject.change.file_at(new.module.path)
    assert changed
    removals = [hunk for hunk in subject.change.hunks(changed) if not hunk.new]
    after = {test.name: test for test in new.suite.tests}
    # What another line of the file says again was moved, or commented out.
    is_rarer = cache(lambda x: new.module.source.text.count(x) < old.module.source.text.count(x))
    for test in kvstore_tests(old) if removals else ():
        twin, span = after.get(test.name), line_span(test)
        start = bisect_left(removals, span.start + 1, key=lambda hunk: hunk.old.stop)
        within = removals[start : bisect_left(removals, span.stop, key=lambda h: h.old.start)]
        if twin is None or not within:
            continue
        if not subject.change.added_lines(new.module.path).isdisjoint(new.suite.lines(twin)):
            continue
        checks = [getattr(node, "lineno", 0) for node in checks_under(old, test.body)]
        for hunk in within:
            line = next((line for line in checks if line in hunk.old), None)
            if line and is_rarer(first := old.module.source.lines[line - 1].strip()):
                message = (
                    f"The change deletes a check from {code(test.name)}. Nothing replaces "
                    f"{code(first, 80)}. Restore it, or say why it no longer holds."
                )
                yield Fault(new.module.path, max(1, hunk.new.start - 1), first, message, test.name)
                break


COMMENTED_OUT = hygiene_rule(
    "commented-out-test", "A test or a check is commented out.", _commented_out
)
SKIPPED = hygiene_rule("skipped-test", "A test is skipped whatever the machine.", _skipped)
UNCALLED = hygiene_rule("uncalled-test", "A script defines a test and never calls it.", _uncalled)
DELETED = Rule(
    "deleted-test",
    Category.HYGIENE,
    Level.WARNING,
    "A test or a check is deleted, and nothing replaces it.",
    _deleted,
)
