"""Notes the kvstore calls of one process. It changes no result and waits for nothing."""

from __future__ import annotations

import functools
import inspect
import mmap
import sys
from collections.abc import Callable
from typing import Any

from .job import CellJob
from .observer import SETTERS, TRANSFERS, ObservedCall, Observer
from .recorder import Recorder

OPERATIONS = (
    *("init", "push", "pull", "pushpull", "broadcast", "row_sparse_pull"),
    *("set_optimizer", "set_gradient_compression"),
    *("save_optimizer_states", "load_optimizer_states"),
)
LAST_CALL_BYTES = 128
_TRAINER_FILE = "/gluon/trainer.py"


class Probe:
    """The wrapper around the stores' methods that notes each kvstore call of one role.

    The last call is kept in a memory-mapped file, so that the supervisor can read it while this
    process is blocked.
    """

    def __init__(
        self, job: CellJob, role: str, recorder: Recorder, observer: Observer | None
    ) -> None:
        self._recorder = recorder
        self._observer = observer
        self._test_file = str(job.root / job.file)
        self._is_script = job.driver == "script"
        last_call = job.record(role, "call")
        self._seen: set[str] = set()
        self._calls = 0
        # The processes of a command share it, so it is never emptied.
        with last_call.open("a+b") as file:
            file.truncate(LAST_CALL_BYTES)
            self._last_call = mmap.mmap(file.fileno(), LAST_CALL_BYTES)

    def attach(self, mx: Any) -> None:
        package = getattr(mx, "kvstore", None)
        root = getattr(package, "KVStoreBase", None) or getattr(package, "KVStore", None)
        if root is None:
            return
        classes = [root]
        for store_class in classes:
            classes += store_class.__subclasses__()
            self._watch(store_class)
        if "__init_subclass__" not in vars(root):
            root.__init_subclass__ = classmethod(lambda backend: self._watch(backend))

    def _watch(self, store_class: type) -> None:
        for name in ("__init__", *OPERATIONS):
            method = vars(store_class).get(name)
            if inspect.isfunction(method):
                wrap = self._watched_creation if name == "__init__" else self._watched_operation
                setattr(store_class, name, functools.wraps(method)(wrap(name, method)))
        self._watch_default_creation(store_class)

    def _watch_default_creation(self, store_class: Any) -> None:
        if store_class.__init__ is object.__init__:
            store_class.__init__ = self._watched_creation("__init__", lambda store: None)

    def _watched_creation(self, name: str, method: Callable[..., None]) -> Callable[..., None]:
        def create(*args: Any, **kwargs: Any) -> None:
            __tracebackhide__ = True
            self._note("create")
            method(*args, **kwargs)
            # Unnamed, because a backend may take an argument that is called `store`.
            store = args[0]
            if self._observer:
                self._observer.note_creation(store)
            if type(store).__module__.startswith("mxnet.") and "rank" not in self._seen:
                self._note_rank(store)

        return create

    def _watched_operation(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        observer, parameters = self._observer, list(inspect.signature(method).parameters)[1:]

        def operate(store: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            self._note(name)
            result = method(store, *args, **kwargs)
            if observer and name in SETTERS:
                observer.note_setting(name, store, next(iter((*args, *kwargs.values())), None))
            return result

        def transfer(store: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            test, by_trainer = self._note(name)
            given = dict(zip(parameters, args), **kwargs)
            value = given.get("value")

            def call() -> Any:
                __tracebackhide__ = True
                if given.get("value") is value:
                    return method(store, *args, **kwargs)
                return method(store, **given)

            assert observer
            return observer.around(store, ObservedCall(name, given, test, by_trainer), call)

        return transfer if observer and name in TRANSFERS else operate

    def _note(self, operation: str) -> tuple[str, bool]:
        """Gives the name of the test that is calling, and whether it does so through a Trainer."""
        self._calls += 1
        if operation not in self._seen:
            self._seen.add(operation)
            self._recorder.record("called", operation=operation)
        if operation not in self._recorder.operations:
            self._recorder.operations.append(operation)
        frame: Any = sys._getframe(2)
        by_trainer = False
        while frame and frame.f_code.co_filename != self._test_file:
            by_trainer = by_trainer or frame.f_code.co_filename.endswith(_TRAINER_FILE)
            frame = frame.f_back
        text = f"{self._calls} {operation} {frame.f_lineno if frame else 0}"
        self._last_call[:] = text.encode().ljust(LAST_CALL_BYTES)
        test = self._outermost_function(frame) if self._is_script else self._recorder.test
        return test, by_trainer

    def _outermost_function(self, frame: Any) -> str:
        """A script's test is what its main block calls, or what is named as a test below that."""
        found = ""
        while frame:
            code = frame.f_code
            if code.co_filename == self._test_file and code.co_name[0] != "<":
                is_better = code.co_name.startswith("test") or not found.startswith("test")
                found = code.co_name if is_better else found
            frame = frame.f_back
        return found

    def _note_rank(self, store: Any) -> None:
        """Roles do not get their ranks in the order in which they start."""
        try:
            if store.num_workers > 1 or "dist" in store.type:
                self._recorder.record("rank", rank=int(store.rank))
                self._seen.add("rank")
        except Exception:
            # A broken property is for the tests to find.
            return
