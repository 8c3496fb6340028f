"""The server's side of testing: gives a run's work to runners, and joins what they send back."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from bot import policy
from bot.assignments import Assignment, Brief, Queue, State
from bot.github.client import GitHub, GitHubError
from bot.logbook import about_run
from bot.runs import WAITING_REASONS, Run, Stage
from bot.settings import ServerSettings
from bot.store.records import Records
from checks.matrix.split import joined, with_gpu_cells_unrun
from checks.phrases import duration

log = logging.getLogger(__name__)

# A token lasts an hour, and may be half that old when it is lent.
_RENEW_TOKEN_SECONDS = 600
_LENDING_RETRY_SECONDS = 2


class Scheduler:
    def __init__(self, settings: ServerSettings, github: GitHub, records: Records) -> None:
        self._settings = settings
        self._github = github
        self._history = records.history
        self._fleet = records.fleet
        self._lend_after = 0.0
        self._cpu_runner_seen_at = time.monotonic()

    def note_cpu_runner(self) -> None:
        self._cpu_runner_seen_at = time.monotonic()

    def advance(self, run: Run, work: Sequence[Assignment], on_duty_seconds: float) -> bool:
        """Takes the run's next step, and says whether there was one. `run` may lack its report.

        `on_duty_seconds` is how long the server has been offering work without a break.
        """
        ended = {item.queue for item in work if item.state is State.ENDED}
        with about_run(run):
            if not work:
                self._assign(self._whole(run))
            elif len(ended) == len(work) or (Queue.CPU in ended and run.stage is Stage.TESTING):
                self._collect(self._whole(run), {item.queue: item for item in work})
            elif overdue := [item for item in work if self._is_overdue(item, on_duty_seconds)]:
                for item in overdue:
                    self._fleet.give_up(item, self._why_untaken(item))
            else:
                return False
        return True

    def lend_tokens(self) -> bool:
        due = self._fleet.due_for_a_token() if time.monotonic() >= self._lend_after else {}
        for run_id, was_rejected in due.items():
            run = self._history.get(run_id)
            assert run
            if was_rejected:
                self._github.forget_git_token(run.pull.repository)
            try:
                token = self._github.git_token(run.pull.repository, run.installation)
            except GitHubError as error:
                self._lend_after = time.monotonic() + max(
                    _LENDING_RETRY_SECONDS, error.wait_seconds
                )
                with about_run(run):
                    log.warning("Run %s: no token for its runner yet: %s", run.id, error)
            else:
                self._fleet.lend_token(run_id, token, _RENEW_TOKEN_SECONDS)
        return bool(due)

    def _whole(self, run: Run) -> Run:
        whole = self._history.get(run.id)
        assert whole
        return replace(whole, stage=run.stage)

    def _assign(self, run: Run) -> None:
        assert run.report
        settings, done = self._settings, self._history.latest_done(run.pull)
        earlier = done.report if done else None
        cells = earlier.cells if earlier and earlier.base == run.report.base else ()
        kept = policy.results_to_keep(run.rerun, [replace(cell, cached=True) for cell in cells])
        operator = settings.local.operator_config
        brief = Brief(
            settings.remote(run.pull.repository),
            operator.text if operator else "",
            tuple(kept.values()),
            is_whole=not settings.is_fleet,
        )
        with_gpu = settings.is_fleet and run.meant_for_gpus
        # A personal token can write, so it is never lent.
        lends = settings.is_fleet and self._github.is_app and brief.git_url.startswith("http")
        self._fleet.assign(run.id, list(Queue) if with_gpu else [Queue.CPU], brief, lends)

    def _collect(self, run: Run, work: dict[Queue, Assignment]) -> None:
        cpu, gpu = work[Queue.CPU], work.get(Queue.GPU)
        if (report := self._fleet.report(cpu)) is None:
            self._history.advance(run, Stage.BROKEN, problem=cpu.problem)
            return
        stage, wanted = Stage.DONE, run.meant_for_gpus
        if gpu and gpu.state is not State.ENDED:
            stage = Stage.AWAITING_GPU
            report = with_gpu_cells_unrun(report, wanted, WAITING_REASONS[stage])
        elif gpu and (on_gpus := self._fleet.report(gpu)):
            report = joined(report, on_gpus)
        elif gpu:
            report = with_gpu_cells_unrun(report, wanted, gpu.problem)
        self._history.advance(run, stage, report)
        if stage is Stage.DONE:
            log.info("Run %s: the verdict is %s", run.id, report.verdict)

    def _is_overdue(self, work: Assignment, on_duty_seconds: float) -> bool:
        """Work for CPUs waits its turn for as long as there is a runner to reach it."""
        # The server's own absence is no fault of GitHub's or of the runners'.
        waited = min(work.seconds, on_duty_seconds)
        if work.queue is Queue.CPU and not work.lacks_token:
            waited = min(waited, time.monotonic() - self._cpu_runner_seen_at)
        return work.state is State.WAITING and waited > self._settings.timing.runner_wait_seconds

    def _why_untaken(self, work: Assignment) -> str:
        waited = duration(self._settings.timing.runner_wait_seconds)
        if work.lacks_token:
            return f"GitHub gave no token to fetch the code with in {waited}."
        return f"No {work.queue.upper()} runner took the work within {waited}."
