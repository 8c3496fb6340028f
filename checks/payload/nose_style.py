"""Runs the tests that are written for nose, as MXNet 1's are, and that pytest no longer runs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

# Until this release, pytest called nose's `setup` and `teardown` itself.
_FIRST_WITHOUT_FIXTURES = 8


def nose_plugin() -> object:
    import pytest

    class Generators:
        """The pytest plugin that makes one test of a generator of cases."""

        @pytest.hookimpl(tryfirst=True)
        def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> Any:
            if not (inspect.isgeneratorfunction(obj) and collector.istestfunction(obj, name)):
                return None
            test = _running_each(obj)
            setattr(collector.obj, name, test)
            return collector.ihook.pytest_pycollect_makeitem(
                collector=collector, name=name, obj=test
            )

    class GeneratorsAndFixtures(Generators):
        """It also calls a class's `setup` and `teardown`, and those that `with_setup` gives."""

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_call(self, item: Any) -> None:
            owners = [getattr(item, "instance", None), getattr(item, "obj", None)]
            for set_up in _named("setup", owners):
                set_up()
            for tear_down in _named("teardown", owners):
                item.addfinalizer(tear_down)

    is_new = int(pytest.__version__.partition(".")[0]) >= _FIRST_WITHOUT_FIXTURES
    return GeneratorsAndFixtures() if is_new else Generators()


def _running_each(generator: Callable[..., Any]) -> Callable[..., None]:
    @functools.wraps(generator)
    def test(*args: Any, **options: Any) -> None:
        for case in generator(*args, **options):
            check, *arguments = case if isinstance(case, tuple) else (case,)
            check(*arguments)

    return test


def _named(name: str, owners: list[Any]) -> list[Callable[[], object]]:
    found = (getattr(owner, name, None) for owner in owners)
    return [call for call in found if call and _is_for_nose(call)]


def _is_for_nose(call: Any) -> bool:
    """A fixture of pytest's may have such a name too, and so may a helper with parameters."""
    is_plain = inspect.isfunction(call) or inspect.ismethod(call)
    is_fixture = hasattr(call, "_pytestfixturefunction")
    return is_plain and not is_fixture and not inspect.signature(call).parameters
