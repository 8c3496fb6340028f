"""Runs one process of a cell."""

from __future__ import annotations

import ctypes
import faulthandler
import importlib
import json
import os
import random
import runpy
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from .assertions import watch_assertions
from .command import run_command
from .job import CellJob, runs_tests
from .journal import Journal
from .loading import Declined, emulate_gpus, when_mxnet_is_loaded
from .observer import Observer
from .probe import Probe
from .program import run_program
from .pytest_driver import TestTrace, run_pytest
from .recorder import Recorder
from .stray import on_stray_errors

_MPI_RANKS = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK")
_SERVER_MODULE = "kvstore_server"
_M_PERTURB = -6


class RoleProcess:
    """One process of a cell, as seen from inside: it runs the tests, a server or the scheduler."""

    def __init__(self, job: CellJob, name: str) -> None:
        self._job = job
        self._name = name
        self._kind, _, index = name.partition(" ")
        self._index = int(index or 0)
        self._script = job.root / job.file
        self._recorder = Recorder(job, name)
        self._journal = Journal(job, name)
        self._stacks = job.record(name, "stack").open("w")
        # pytest redirects standard error.
        self._log = os.dup(2)

    def run(self) -> int:
        self._catch_stray_errors()
        try:
            status = self._run_tests() if runs_tests(self._name) else self._serve()
        except Declined as refusal:
            self._decline(refusal)
        except BaseException as error:
            traceback.print_exc()
            if len(self._job.roles) > 1 and "USE_DIST_KVSTORE" in str(error):
                self._decline(Declined("the library was built without distributed stores"))
            loaded = "mxnet" in sys.modules or _was_serving(error)
            is_load = isinstance(error, (ImportError, SyntaxError)) or not loaded
            self._fail(error, "load" if is_load else "run")
        self._recorder.record_origin()
        self._journal.seal()
        self._recorder.record("finished")
        return status

    def _catch_stray_errors(self) -> None:
        def on_error(error: BaseException) -> None:
            if self._kind != "pytest" or not self._recorder.test:
                self._fail(error, "run")
            self._recorder.record_failure(self._recorder.test, error)

        on_stray_errors(on_error)
        faulthandler.enable()
        # The descriptor outlives this object, as a hang at exit needs it to.
        faulthandler.register(signal.SIGUSR1, os.dup(self._stacks.fileno()))

    def _run_tests(self) -> int:
        job = self._job
        if job.driver == "program":
            return run_program(job, self._recorder)
        if job.driver == "command":
            return run_command(job, self._recorder)
        random.seed(job.seed + 1000 * self._index)
        when_mxnet_is_loaded(self._prepare)
        if job.file:
            watch_assertions(str(self._script), job.driver == "script", self._recorder)
        if job.driver == "pytest" and (not job.workers or job.start == "mpi"):
            # One failure answers a challenge.
            options = ["--exitfirst"] if job.corrupted or job.splices else []
            arguments = [str(self._script), *job.args, *options]
            trace = TestTrace(job, self._name)
            return run_pytest(self._recorder, arguments, job.tests, job.found_tests, trace)
        if job.driver == "conformance":
            from .conformance.suite import run_suite

            run_suite(job, self._index, self._recorder)
            return 0
        if job.driver == "bench":
            return self._run_benchmark(json.loads(job.args[0]))
        sys.argv = [str(self._script), *job.args]
        sys.path.insert(0, str(self._script.parent))
        try:
            runpy.run_path(str(self._script), run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                raise
            self._recorder.record("exited")
        # Operations are asynchronous: an error in one that nobody waited for surfaces here.
        if "mxnet" in sys.modules:
            sys.modules["mxnet"].nd.waitall()
        return 0

    def _run_benchmark(self, spec: dict[str, Any]) -> int:
        module = importlib.import_module(f"{__package__}.bench.{spec['benchmark']}")
        for measurement in module.measure({**spec, "stores": self._job.stores}):
            self._recorder.record("measured", **measurement)
        return 0

    def _prepare(self, mx: Any) -> None:
        if self._job.emulated_gpus:
            try:
                emulate_gpus(mx, self._job.emulated_gpus, self._job.simulated)
            except Declined as refusal:
                self._decline(refusal)
        # MXNet's library replaces the handlers, and its own shows no Python stack.
        faulthandler.disable()
        faulthandler.enable(self._log)
        seed = self._job.seed + 1000 * self._index
        sys.modules["numpy"].random.seed(seed)
        mx.random.seed(seed)
        job, recorder = self._job, self._recorder
        observer = None if job.driver == "conformance" else Observer(job, recorder, self._journal)
        if job.probed and job.driver != "bench":
            Probe(job, self._name, recorder, observer).attach(mx)
        else:
            self._journal.is_whole = False

    def _serve(self) -> int:
        """The scheduler and the servers do all their work while `mxnet` is being imported."""
        if self._job.driver == "conformance":
            _zero_new_memory()
        try:
            if "mxnet" in sys.modules:
                server_start_up()()
            else:
                __import__(self._job.process(self._name)["module"])
        except SystemExit as stop:
            if stop.code:
                raise
        return 0

    def _decline(self, refusal: Declined) -> NoReturn:
        self._recorder.record("declined", reason=str(refusal))
        os._exit(1)

    def _fail(self, error: BaseException, stage: str) -> NoReturn:
        self._recorder.record_origin()
        self._recorder.record_failure(self._recorder.test or self._kind, error, stage)
        self._journal.seal()
        sys.stdout.flush()
        sys.stderr.flush()
        # A normal exit would wait for the other workers at a barrier in the store's destructor.
        os._exit(1)


def _zero_new_memory() -> None:
    """MXNet's server never initialises its multi-precision flag, so chance would set it."""
    ctypes.CDLL(None).mallopt(_M_PERTURB, 0xFF)


def _was_serving(error: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return any(Path(f.filename).stem == _SERVER_MODULE and f.name == "run" for f in frames)


def server_start_up() -> Any:
    [module] = {m for name, m in sys.modules.items() if name.endswith(f".{_SERVER_MODULE}")}
    return module._init_kvstore_server_module


def main(job_file: str, name: str) -> int:
    job = CellJob.parse(Path(job_file).read_text())
    if name == "mpi":
        name = f"worker {next(os.environ[v] for v in _MPI_RANKS if v in os.environ)}"
    return RoleProcess(job, name).run()
