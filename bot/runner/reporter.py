"""A working runner's line to the database: progress and logs go up, cancellation comes down."""

import json
import logging
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Self

from bot.model.assignments import Assignment, Queue, WorkProgress
from bot.model.runs import Run
from bot.process.logbook import about_run
from bot.store.records import Records, patiently
from checks.model.phrases import printable, shorten
from checks.model.progress import Phase
from checks.model.results import CellResult, Outcome
from checks.outcomes.logs import CellLog, RoleLog
from checks.verdict.report import Report
from checks.verdict.size import within_limit

log = logging.getLogger(__name__)

MAX_ROLE_CHARACTERS = 64_000
MAX_LOG_BYTES = 8 * 2**20
_FLUSH_SECONDS = 0.5
_LINES_KEPT = 12
_OVER_THE_LIMIT = (RoleLog("not kept", "The run's logs had reached their size limit."),)


class Reporter:
    """A runner's link to the database while it works on one assignment.

    It saves progress and logs from a thread of its own, so cells never wait for the database, and
    carry on while it is away. A runner that only `helps` with the assignment saves just its logs.
    """

    def __init__(
        self,
        records: Records,
        run: Run,
        work: Assignment,
        runner: str,
        token: str | None,
        helps: bool = False,
    ) -> None:
        self.token = token
        self._records = records
        self._run = run
        self._work = work
        self._runner = runner
        self._helps = helps
        self._shares: Mapping[str, float] = {}
        self._lock = threading.Lock()
        self._lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._cells: dict[str, CellResult | None] = {}
        self._doubted: dict[str, str] = {}
        self._phase = Phase.PREPARING
        self._saved = WorkProgress()
        self._unsaved_logs: deque[CellLog] = deque()
        self._log_bytes = 0
        self._lost, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._flush_until_closed, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        self._thread.join()

    def is_cancelled(self) -> bool:
        return self._lost.is_set()

    def say(self, message: str) -> None:
        with about_run(self._run):
            log.info("Run %s: %s", self._run.id, message.strip())
        with self._lock:
            self._lines.append(shorten(printable(message.strip()), 300))

    def note_cell(self, cell_id: str, result: CellResult | None) -> None:
        with self._lock:
            self._cells[cell_id] = result and replace(result, failures=result.failures[:1])

    def note_doubt(self, cell_id: str, test: str) -> None:
        with self._lock:
            self._doubted[cell_id] = test

    def note_phase(self, phase: Phase) -> None:
        self._phase = phase

    def note_forecast(self, shares: Mapping[str, float]) -> None:
        self._shares = shares

    def note_verdict(self, report: Report) -> None:
        if self._work.queue is Queue.CPU:
            saving = partial(self._records.fleet.note_verdict, self._work, within_limit(report))
            patiently("save the result", saving)

    def note_log(self, entry: CellLog) -> None:
        roles = trimmed(entry).roles
        size = len(json.dumps([vars(role) for role in roles]))
        # Half of the room is kept for the logs that someone will want to read.
        limit = MAX_LOG_BYTES // (2 if entry.outcome is Outcome.PASSED else 1)
        with self._lock:
            fits = self._log_bytes + size <= limit
            self._log_bytes += size if fits else 0
            self._unsaved_logs.append(replace(entry, roles=roles if fits else _OVER_THE_LIMIT))

    def flush(self) -> None:
        fleet = self._records.fleet
        while self._unsaved_logs:
            self._records.logs.add(self._run.id, self._runner, self._unsaved_logs[0])
            self._unsaved_logs.popleft()
        with self._lock:
            progress = WorkProgress(
                tuple(self._lines),
                dict(self._cells),
                self._phase,
                self._shares,
                dict(self._doubted),
            )
        if progress != self._saved and not self._helps:
            fleet.note_progress(self._work, progress)
            self._saved = progress

    def _flush_until_closed(self) -> None:
        is_in_touch = True
        while not self._closing.wait(_FLUSH_SECONDS):
            try:
                if claim := self._records.fleet.held(self._work):
                    self.token = claim.token
                else:
                    self._lost.set()
                self.flush()
                is_in_touch = True
            except Exception as error:
                if is_in_touch:
                    with about_run(self._run):
                        log.warning("Cannot report progress, and will keep trying: %s", error)
                is_in_touch = False


def trimmed(entry: CellLog) -> CellLog:
    roles = (replace(role, text=_ends(role.text), stack=_ends(role.stack)) for role in entry.roles)
    return replace(entry, roles=tuple(roles))


def _ends(text: str) -> str:
    """The start of a log says what ran, and its end what went wrong."""
    start, left_out = MAX_ROLE_CHARACTERS // 4, len(text) - MAX_ROLE_CHARACTERS
    if left_out > 0:
        text = f"{text[:start]}\n[{left_out:,} characters left out]\n{text[start + left_out :]}"
    return printable(text)
