"""Brings each run's progress to its checks, as often as GitHub's limits on writes allow."""

import time
from collections import Counter
from collections.abc import Callable, Mapping

from bot.github.pace import Pace
from bot.model.assignments import AssignmentState, Queue
from bot.model.runs import Run
from bot.store.records import Records
from checks.model.progress import ReviewProgress

LOOK_SECONDS = 0.5
# The wait between updates grows with a run's age, so that a long one takes few more.
_FIRST_SECONDS, _LEAST_SECONDS, _SHARE_OF_AGE = 5, 15, 0.1
_FAILURE_SECONDS, _FAILURES_IN_TITLE = 2, 3
ByQueue = Mapping[Queue, ReviewProgress]


class ProgressWatch:
    """The part of the server that decides when a running check is worth a write."""

    def __init__(
        self, records: Records, pace: Pace, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._history = records.history
        self._fleet = records.fleet
        self._pace = pace
        self._clock = clock
        # When each run was first seen, and when it was last updated.
        self._times: dict[str, tuple[float, float | None]] = {}
        self._doubts_told: set[str] = set()

    def look(self) -> None:
        """A first doubt and a first failure are told at once. Other news waits for spare room."""
        now, runs = self._clock(), sorted(self._history.active(), key=lambda run: run.is_swept)
        found = self._progress(runs)
        self._times = {name: self._times.get(name, (now, None)) for name in found}
        self._doubts_told &= found.keys()
        routine = []
        for run in (run for run in runs if run.id in found):
            old, new, (seen, told) = run.progress, found[run.id], self._times[run.id]
            before, after = _failing(old), _failing(new)
            wait = max(_LEAST_SECONDS, _SHARE_OF_AGE * (now - seen)) if told else _FIRST_SECONDS
            if len(before) < min(len(after), _FAILURES_IN_TITLE):
                wait = _FAILURE_SECONDS
            if (after and not before) or (_doubts(new) and run.id not in self._doubts_told):
                self._tell(run, new, now)
            elif _titles(old) != _titles(new) and not run.is_swept:
                routine.append(((told or seen) + wait, run.id, run))
        if routine and min(routine)[0] <= now and self._pace.has_spare_room():
            run = min(routine)[2]
            self._tell(run, found[run.id], now)

    def _tell(self, run: Run, progress: ByQueue, now: float) -> None:
        self._history.note_progress(run, progress)
        self._doubts_told |= {run.id} if _doubts(progress) or _failing(progress) else set()
        self._times[run.id] = (self._times[run.id][0], now)

    def _progress(self, runs: list[Run]) -> dict[str, dict[Queue, ReviewProgress]]:
        order = {run.id: place for place, run in enumerate(runs)}
        found, waiting = dict[str, dict[Queue, ReviewProgress]](), Counter[Queue]()
        work = [item for item in self._fleet.assignments() if item.run_id in order] if runs else []
        for item in sorted(work, key=lambda item: order[item.run_id]):
            own = found.setdefault(item.run_id, {})
            if item.state is AssignmentState.WAITING:
                waiting[item.queue] += 1
                own[item.queue] = ReviewProgress(waiting[item.queue])
            elif not item.has_report:
                own[item.queue] = self._fleet.progress(item).so_far
        return found


def _failing(progress: ByQueue) -> set[tuple[Queue, str]]:
    return {(queue, test) for queue, one in progress.items() for _, test in one.failing}


def _doubts(progress: ByQueue) -> bool:
    return any(so_far.doubted for so_far in progress.values())


def _titles(progress: ByQueue) -> dict[Queue, str]:
    return {queue: so_far.title for queue, so_far in progress.items()}
