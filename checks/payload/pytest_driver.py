"""Runs pytest and reports each test, because a conftest.py can rewrite pytest's exit status."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .marks import Trace
from .nose_style import nose_plugin
from .recorder import TEXT_LIMIT, Recorder
from .stray import CALLBACK_ERROR


class Plugin:
    """The pytest plugin that records each test's result, and can run only the named tests.

    A name in `only` or `functions` stands for all its parameters too. The tests that these leave
    out are no part of the cell, so nothing is recorded of them.
    """

    def __init__(self, recorder: Recorder, only: list[str], functions: Sequence[str]) -> None:
        self._recorder = recorder
        self._only = only
        # `parameterized` numbers the copies that it makes of a test.
        self._functions = [re.compile(rf"(?i){re.escape(f)}($|\[|_\d+($|_))") for f in functions]

    def _is_wanted(self, item: Any) -> bool:
        name = _test_name(item.nodeid)
        if self._only:
            return name in self._only or name.partition("[")[0] in self._only
        return not self._functions or any(function.match(name) for function in self._functions)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = filter(self._is_wanted, items)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._recorder.start(_test_name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = _test_name(report.nodeid)
        if report.skipped:
            self._recorder.record("skipped", test=test, reason=_skip_reason(report))
        elif report.failed:
            self._recorder.record("red", test=test, message=str(report.longrepr)[-TEXT_LIMIT:])
        elif report.when == "call":
            self._recorder.record("passed", test=test)

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            test = _test_name(report.nodeid)
            self._recorder.record("skipped", test=test, reason=_skip_reason(report))

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in filter(self._is_wanted, items):
            for kind in ("skipped", "deselected"):
                self._recorder.record(kind, test=_test_name(item.nodeid))

    def pytest_collection_finish(self, session: Any) -> None:
        self._recorder.record("collected", tests=[_test_name(i.nodeid) for i in session.items])
        self._recorder.record_origin()

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        error, collecting = call.excinfo.value, call.when == "collect"
        if collecting and error.__cause__:
            error = error.__cause__
        stage = "load" if collecting else "run"
        self._recorder.record_failure(_test_name(report.nodeid), error, stage)


class TestTrace(Trace):
    """The pytest plugin that tells each test's marks from those of imports and fixtures."""

    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        self.note("", self.marks.take())
        yield
        self.note(_test_name(item.nodeid), self.marks.take())


def _test_name(node_id: str) -> str:
    return node_id.partition("::")[2] or Path(node_id).name


def _skip_reason(report: Any) -> str:
    return str(report.longrepr[2])[:200] if isinstance(report.longrepr, tuple) else ""


def run_pytest(
    recorder: Recorder,
    arguments: list[str],
    only: list[str],
    functions: Sequence[str],
    trace: TestTrace,
) -> int:
    import pytest

    pytest.hookimpl(hookwrapper=True)(TestTrace.pytest_runtest_call)
    options = ["-p", "no:cacheprovider", "--capture=no", "--tb=short", "--color=no"]
    # pytest's own handler would take over the signal that asks for a stack.
    options += ["-p", "no:faulthandler"]
    options += ["-W", f"error:{CALLBACK_ERROR}:pytest.PytestUnraisableExceptionWarning"]
    options += ["-W", "error::pytest.PytestUnhandledThreadExceptionWarning"]
    plugins = [Plugin(recorder, only, functions), nose_plugin(), trace]
    return int(pytest.main([*options, *arguments], plugins=plugins))
