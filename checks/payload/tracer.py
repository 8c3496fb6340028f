"""Line coverage of the job's `traced` files, by coverage.py.

Tracing is on only while their code runs. Left on, it stops Python from optimising the tests too,
and one of MXNet's then takes more than ten times as long.
"""

from __future__ import annotations

import ast
import functools
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .job import CellJob
from .marks import marked

_DECORATOR = "__kvbot_traced__"


class Tracer:
    """The line coverage of the traced files in one role.

    Make it before MXNet is imported.
    """

    def __init__(self, job: CellJob) -> None:
        traced = [path for path in job.traced if path.endswith(".py")]
        self._files = {path: os.path.realpath(job.root / path) for path in traced}
        self._suspending_lines: dict[str, set[int]] = {}
        # An environment of the user's own may lack it.
        self._is_whole = not self._files or bool(importlib.util.find_spec("coverage"))
        if self._files and self._is_whole:
            import coverage

            names = [f"*/{Path(path).name}" for path in self._files]
            self._coverage = coverage.Coverage(data_file=None, config_file=False, include=names)
            self._coverage.set_option("run:disable_warnings", ["no-data-collected"])
            self._coverage.start()
            self._trace = sys.gettrace()
            sys.settrace(None)
            threading.settrace(None)
            sys.meta_path.insert(0, self)

    def unrun_lines(self) -> dict[str, list[int]] | None:
        try:
            unrun = {
                path: sorted(
                    {*self._coverage.analysis2(file)[3]} - self._suspending_lines.get(file, set())
                )
                for path, file in self._files.items()
            }
        except Exception:
            return None
        return unrun if self._is_whole else None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        stems = {Path(file).stem for file in self._files}
        if "__init__" not in stems and name.rpartition(".")[2] not in stems:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if not (spec and spec.origin and os.path.realpath(spec.origin) in self._files.values()):
            return None
        tracer = self

        class Loader(importlib.machinery.SourceFileLoader):
            """A loader that makes a module's functions switch tracing on while they run."""

            def get_code(self, fullname: str) -> Any:
                return tracer._compiled(self.get_data(self.path), self.path)

            def exec_module(self, module: Any) -> None:
                setattr(module, _DECORATOR, tracer._traced)
                tracer._traced(super().exec_module)(module)

        spec.loader = Loader(name, spec.origin)
        return spec

    def _compiled(self, source: bytes, file: str) -> Any:
        tree = ast.parse(source, file)
        unknown = self._suspending_lines.setdefault(os.path.realpath(file), set())
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yields = (isinstance(part, (ast.Yield, ast.YieldFrom)) for part in ast.walk(node))
                # A generator's body runs after the call has returned, when tracing is off again.
                if isinstance(node, ast.AsyncFunctionDef) or any(yields):
                    unknown.update(range(node.lineno, (node.end_lineno or 0) + 1))
                else:
                    name = ast.Name(_DECORATOR, ast.Load())
                    node.decorator_list.append(ast.copy_location(name, node))
        path = next(path for path, own in self._files.items() if own == os.path.realpath(file))
        return compile(marked(tree, path), file, "exec", dont_inherit=True)

    def _traced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # Bound here, because a store's destructor may run after the modules are gone.
        get_trace, set_trace, thread = sys.gettrace, sys.settrace, threading.get_ident
        main_thread = threading.main_thread

        @functools.wraps(function)
        def traced(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if thread() != main_thread().ident:
                self._is_whole = False
            if get_trace() is not None or not self._is_whole:
                return function(*args, **kwargs)
            set_trace(self._trace)
            try:
                return function(*args, **kwargs)
            finally:
                set_trace(None)

        return traced
