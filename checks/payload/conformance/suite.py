"""Runs the conformance tests of one cell, in one worker."""

from __future__ import annotations

import argparse
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..job import CellJob
from ..loading import Declined, has_feature
from ..recorder import Recorder
from ..stores import Kind
from . import contracts
from .aimed import Search, traits_of
from .cases import SGD, THRESHOLDS, Cases
from .compression import OwnCompression
from .lockstep import Lockstep, Stopped, environment, joined
from .performer import Performer
from .program import PUSHING, StoreProgram, describe, safe_on_p3
from .sequences import sequence, shrink
from .target import MAX_DEVICES, StoreUnderTest
from .training.suite import TrainingSuite
from .transcript import regression_tests
from .values import Values

_SHRUNK_FAILURES = 3
_HEAD_START_SECONDS = 0.5
_SEQUENCES, _DISTRIBUTED_SEQUENCES = 6, 2


class StoreSuite:
    """The conformance suite, as one worker runs it."""

    def __init__(self, mx: Any, job: CellJob, index: int, recorder: Recorder) -> None:
        self._mx = mx
        self._job = job
        self._index = index
        self._recorder = recorder
        self._lockstep = Lockstep(job, index, recorder)
        self._workers = self._lockstep.workers
        self._folder = Path(job.scratch)
        self._shared_store: Any = None
        self._key_numbers = itertools.count()
        self._failures = 0
        # Libraries before 1.5 do.
        self._truncates = mx.nd.array([1024.75]).astype("float16").asscalar() == 1024

    def test_store(self, target: StoreUnderTest) -> None:
        self._join(target)
        for name, check in self._checks(target):
            self._lockstep.check(name, check)
        prefix = f"{target.kind} " if target.is_backend else ""
        for program in self._programs(target):
            self._test(target, replace(program, name=prefix + program.name))
        if target.is_distributed and not target.is_backend and not target.row.is_backend:
            self._test_early_finish(target)

    def search(self, target: StoreUnderTest, aims: Mapping[str, Any]) -> None:
        """A job that names programs runs just those."""
        self._join(target)
        search, named = (
            Search(target, aims, self._job.seed),
            self._job.tests or self._job.found_tests,
        )
        for program in filter(None, (search.program(traits_of(name)) for name in named)):
            self._test(target, program)
        if not named:
            # The bot runs those that matter again, and they are shrunk then.
            self._failures = _SHRUNK_FAILURES
            search.run(partial(self._test, target))

    def test_backends(self) -> None:
        for name, check in contracts.registry_checks(self._mx):
            self._lockstep.check(name, check)
        registry = getattr(getattr(self._mx.kv, "KVStoreBase", None), "kv_registry", {})
        for row in map(self._job.stores.__getitem__, sorted(registry)):
            # These have cells of their own, and may not even start without what those provide.
            if row.package or row.source == "configured" or row.launch == "servers":
                continue
            try:
                self._mx.kv.create(row.create)
            except ImportError:
                self._recorder.record("skipped", test=f"backend {row.name}")
            else:
                self.test_store(StoreUnderTest(Kind(row.name, row.create, is_backend=True)))

    def test_compression(self, target: StoreUnderTest, settings: Any, residual: bool) -> None:
        self._join(target)
        store, meet = self._store(target), self._lockstep.meet
        tests = OwnCompression(self._mx, target, store, settings, self._folder, meet)
        for name, check in tests.checks(residual):
            self._lockstep.check(name, check)

    def _join(self, target: StoreUnderTest) -> None:
        if target.is_distributed:
            self._shared_store = joined(self._mx, self._job, target.row)
        elif target.row.is_own:
            self._job.stores.create(self._mx, target.row)

    def _test_early_finish(self, target: StoreUnderTest) -> None:
        """Rank 0 is the one that stops the servers, and must first wait for the others."""
        mx, store, name = self._mx, self._shared_store, "rank 0 finishes early"
        if not self._lockstep.is_wanted(name):
            return
        key = "last" if target.string_keys else next(self._key_numbers)
        self._lockstep.start(name)
        # Other stores would wait for a push of rank 0's.
        pushes = target.is_asynchronous
        if pushes:
            store.set_optimizer(mx.optimizer.create(**SGD))
        store.init(key, mx.nd.ones(3))
        mx.nd.waitall()
        self._lockstep.meet()
        if store.rank:
            time.sleep(_HEAD_START_SECONDS)
            pulled = mx.nd.zeros(3)
            store.pull(key, out=pulled)
            if pushes:
                before = pulled.asnumpy()
                store.push(key, mx.nd.full(3, 8))
                store.pull(key, out=pulled)
                # Compression is on by now, so only the direction is certain.
                has_fallen = (pulled.asnumpy() < before).tolist()
                contracts.expect("whether a late push lowered each value", has_fallen, [True] * 3)
            else:
                contracts.expect("the pull", pulled.asnumpy().tolist(), [1, 1, 1])
        self._recorder.record("passed", test=name)

    def _checks(self, target: StoreUnderTest) -> Iterator[contracts.Check]:
        def check_properties() -> None:
            contracts.properties(self._store(target), target, self._workers)

        yield f"properties of {target.kind}", check_properties
        store = self._shared_store
        if target.is_distributed:
            meet = self._lockstep.meet
            yield "ranks", partial(contracts.ranks_differ, store, self._folder, self._index, meet)
            if hasattr(store, "_barrier"):
                yield "barrier", partial(contracts.barrier_waits, store, self._folder)
        elif not (target.is_backend or target.row.is_own):
            yield from contracts.local_checks(self._mx, target, self._folder)

    def _programs(self, target: StoreUnderTest) -> Iterator[StoreProgram]:
        cases = Cases(target)
        number = _DISTRIBUTED_SEQUENCES if target.is_distributed else _SEQUENCES

        def sequences(updated: bool) -> Iterator[StoreProgram]:
            for index in range(0 if target.is_backend else number):
                yield sequence(target, self._job.seed, index, cases.next_has_string_keys(), updated)

        yield from cases.without_optimizer()
        if not target.is_asynchronous:
            yield from sequences(updated=False)
        if target.has_optimizer:
            yield from sequences(updated=True)
        yield from cases.with_optimizer()
        if target.has_compression:
            for kind in filter(self._offers_compression, THRESHOLDS):
                yield from cases.with_compression(kind)

    def _offers_compression(self, kind: str) -> bool:
        """Only the library's own word counts. Any other error is for a test to meet."""
        try:
            self._mx.kv.create("device").set_gradient_compression({"type": kind})
        except Exception as error:
            return kind == "2bit" or f"Unknown type for gradient compression {kind}" not in str(
                error
            )
        return True

    def _store(self, target: StoreUnderTest) -> Any:
        return self._shared_store if target.is_distributed else self._mx.kv.create(target.kind)

    def _test(self, target: StoreUnderTest, program: StoreProgram) -> bool:
        """Says whether it ran a changed spot that no test had before."""
        if not self._lockstep.is_wanted(program.name):
            return False
        program = self._adapted(target, program)
        self._lockstep.start(program.name)
        stop = self._attempt(target, program)
        if stop and self._is_fault(program, stop):
            self._report(target, program, stop)
            return self._lockstep.finish(program.name)
        self._recorder.record("skipped" if stop else "passed", test=program.name)
        # Without a model, running a line shows nothing about it.
        return self._lockstep.finish(program.name if program.is_modelled else None)

    def _is_fault(self, program: StoreProgram, stop: Stopped) -> bool:
        """Something new may refuse the values that the search has guessed for it."""
        return program.is_modelled or not self._lockstep.all_agree(not stop.is_wrong)

    def _report(self, target: StoreUnderTest, program: StoreProgram, stop: Stopped) -> None:
        program = replace(program, steps=program.steps[: stop.step + 1])
        self._failures += 1
        tests: list[str] = []
        if self._failures <= _SHRUNK_FAILURES:
            # Recorded first, in case a smaller program crashes or hangs.
            self._record(program, stop)
            stops = [stop]

            def fails(smaller: StoreProgram) -> bool:
                found = self._attempt(target, smaller)
                if found and self._is_fault(smaller, found):
                    stops.append(found)
                    return True
                return False

            program = shrink(program, fails, keep_settings=target.is_distributed)
            stop, naming = stops[-1], partial(self._naming, target, program)
            if program.is_modelled:
                seed = self._job.seed
                tests = regression_tests(self._mx, target, program, self._workers, seed, naming)
        self._record(program, stop, tests)

    def _record(self, program: StoreProgram, stop: Stopped, tests: Sequence[str] = ()) -> None:
        if stop.error:
            self._recorder.operations = list(dict.fromkeys(s.operation for s in program.steps))
            self._recorder.record_failure(program.name, stop.error, "run", describe(program), tests)

    def _adapted(self, target: StoreUnderTest, program: StoreProgram) -> StoreProgram:
        """Without the operations that older trees lack, or that p3 gets wrong."""
        if target.is_backend:
            return program
        offered = partial(hasattr, self._mx.kv.KVStore)
        steps = []
        for step in safe_on_p3(program.steps) if target.p3 else program.steps:
            if offered(step.operation) or step.operation not in ("broadcast", "pushpull"):
                steps.append(step)
                continue
            self._recorder.record("skipped", test=step.operation)
            if step.operation == "broadcast":
                steps.append(replace(step, operation="init"))
        return replace(program, steps=tuple(steps))

    def _attempt(self, target: StoreUnderTest, program: StoreProgram) -> Stopped | None:
        performers = []

        def set_up() -> None:
            store = self._store(target)
            values = Values(self._job.seed, program.exact, self._truncates)
            states = self._folder / f"states {self._index}"
            with suppress(FileNotFoundError):
                states.unlink()
            name_of = self._naming(target, program)
            performers.append(
                Performer(self._mx, store, target, values, name_of, states, program.is_modelled)
            )

        ranks = range(self._workers)
        try:
            with environment(program.environment):
                self._lockstep.together(set_up, -1)
                for number, step in enumerate(program.steps):
                    # An asynchronous store applies pushes as they come, so the ranks take turns.
                    in_turn = target.is_asynchronous and step.operation in PUSHING
                    for turn in [[rank] for rank in ranks] if in_turn else [list(ranks)]:
                        self._lockstep.together(partial(performers[0].perform, step, turn), number)
        except Stopped as stop:
            stop.is_wrong = any(performer.is_wrong for performer in performers)
            return stop
        return None

    def _naming(self, target: StoreUnderTest, program: StoreProgram) -> Callable[[int], int | str]:
        """Names that sort unlike their ids, or differ only in case."""
        first = program.first_key
        if isinstance(first, str):
            return lambda n: f"{first}{n}{first}" if n else first
        if first is not None:
            return first.__add__
        if program.string_keys:
            block = next(self._key_numbers)
            return lambda n: (
                f"réseau.block_{block}.layer_{n // 2}.{'Weight' if n % 2 else 'weight'}"
            )
        if target.is_distributed:
            # New to the shared store, and rising, because p3's slices collide otherwise.
            numbers: dict[int, int] = defaultdict(self._key_numbers.__next__)
            return numbers.__getitem__
        return lambda n: n * 40_503 % 100_003


def _round_trip(mx: Any, store: Any) -> None:
    """A library that was built with the wrong flags loads, and then crashes on its first array."""
    store.init(0, mx.nd.zeros(2))
    store.push(0, [mx.nd.ones(2, mx.cpu(device)) for device in range(2)])
    store.pull(0, out=mx.nd.zeros(2))
    mx.nd.waitall()


def run_suite(job: CellJob, index: int, recorder: Recorder) -> None:
    import mxnet as mx

    parser = argparse.ArgumentParser()
    parser.add_argument("kind")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--training", action="store_true")
    parser.add_argument("--backends", action="store_true")
    parser.add_argument("--compression", type=json.loads)
    parser.add_argument("--residual", action="store_true")
    parser.add_argument("--used", action="store_true")
    parser.add_argument("--lowered", action="store_true")
    parser.add_argument("--string-keys", action="store_true")
    parser.add_argument("--aims", type=json.loads)
    parser.add_argument("--devices", type=int, default=MAX_DEVICES)
    options = parser.parse_args(job.args)
    recorder.record_origin()
    if options.kind == "load":
        store = mx.kv.create("dist_sync" if job.workers else "local")
        # A tree finds the library's functions only when it calls them.
        (mx.nd.ones((2, 2)) + mx.nd.array([[1, 0]])).tostype("row_sparse").asnumpy()
        if options.used:
            _round_trip(mx, store)
        recorder.record("passed", test="load")
        return
    if options.backends:
        StoreSuite(mx, job, index, recorder).test_backends()
        return
    devices = options.devices
    if options.gpu:
        devices = min(devices, (getattr(mx, "device", None) or mx.context).num_gpus())
        if not devices:
            raise Declined("MXNet finds no GPU")
    if options.kind == "nccl" and not has_feature(mx, "NCCL"):
        raise Declined("the library was built without NCCL")
    row = job.stores[options.kind]
    # The configuration may give a cell the variables that switch it to p3 or to the tree.
    switched = job.stores.chosen_by(row.create)
    row = row if row.is_own or switched.is_own else switched
    buffers_once = "device" in row.create and mx.__version__.startswith("1.3.")
    if buffers_once and job.workers:
        # All the programs share one store, so none may push from several devices.
        devices = 1
    if options.training:
        TrainingSuite(mx, job, index, recorder).test(row, devices, options.gpu)
        return
    target = StoreUnderTest(row, devices, options.gpu, options.lowered, options.string_keys)
    target = replace(target, buffers_once=buffers_once or target.needs_one_device_set)
    suite = StoreSuite(mx, job, index, recorder)
    if options.compression:
        suite.test_compression(target, options.compression, options.residual)
    elif options.aims:
        suite.search(target, options.aims)
    else:
        suite.test_store(target)
