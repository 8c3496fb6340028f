"""The server's side of testing: gives a run's work to runners, and joins what they send back."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.model import policy
from bot.model.assignments import Assignment, AssignmentState, Queue
from bot.model.branches import Branch
from bot.model.runs import Run, RunStatus
from bot.process.logbook import about_run
from bot.server.next_steps import NextStep, StepKind
from bot.settings.service import ServerSettings
from bot.store.records import Records
from checks.model.judgements import Missing, Waiting
from checks.model.phrases import duration, printable
from checks.review.gpu_split import joined, with_gpu_cells_unrun
from checks.verdict.judge import still_unrun

log = logging.getLogger(__name__)

# A token lasts an hour, and may be half that old when it is lent.
_RENEW_TOKEN_SECONDS = 600
_LENDING_RETRY_SECONDS = 2


class Scheduler:
    """The part of the server that assigns work, lends tokens, and collects runners' reports."""

    def __init__(self, settings: ServerSettings, github: GitHub, records: Records) -> None:
        self._settings = settings
        self._github = github
        self._history = records.history
        self._fleet = records.fleet
        self._branches = records.branches
        self._finished_cells = records.finished_cells
        self._lend_after = 0.0

    def carry_out(self, step: NextStep, run: Run, work: Sequence[Assignment]) -> None:
        """For the steps that need no job. `run` may lack its report."""
        match step:
            case NextStep(StepKind.ASSIGN):
                self._assign(self._with_report(run))
            case NextStep(StepKind.COLLECT):
                with about_run(run):
                    self._collect(self._with_report(run), {item.queue: item for item in work})
            case NextStep(StepKind.GIVE_UP, Assignment() as item):
                self._fleet.give_up(item, self._why_untaken(item))

    def keep_settled(self, run_id: str) -> None:
        """Call it before the work of a run that has ended is dropped."""
        if self._history.stage(run_id) is not RunStatus.DONE:
            self._history.note_settled(run_id, list(self._finished_cells(run_id).values()))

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

    def _with_report(self, run: Run) -> Run:
        stored = self._history.get(run.id)
        assert stored
        return replace(stored, stage=run.stage)

    def _assign(self, run: Run) -> None:
        assert run.report
        settings, done = self._settings, self._history.latest_done(run.pull)
        earlier = done.report if done else None
        tested = (run.report.base, run.report.merge)
        cells = earlier.cells if earlier and (earlier.base, earlier.merge) == tested else ()
        cached = [replace(cell, cached=True) for cell in cells]
        others = [other for other in self._history.of_pull(run.pull) if other.id != run.id]
        on_head = (other for other in others if other.pull.head == run.pull.head)
        unfinished = [other for other in on_head if done and other.created_at > done.created_at]
        kept = policy.results_to_keep(run.rerun, cached, unfinished)
        brief = settings.brief_for(run.pull.repository)
        brief = replace(brief, kept=tuple(kept.values()), suspects=self._suspects(others))
        with_gpu = settings.is_fleet and run.meant_for_gpus
        # A personal token can write, so it is never lent.
        lends = settings.is_fleet and self._github.is_app and brief.git_url.startswith("http")
        queues = list(Queue) if with_gpu else [Queue.CPU]
        gpus = max((cell.gpus for cell in run.meant_for_gpus), default=0)
        self._fleet.assign(run.id, queues, brief, lends, gpus, run.report.on_wheel)
        if settings.timing.base_seconds:
            pull = run.pull
            base = (pull.repository, printable(pull.base_branch), run.installation, run.target)
            self._branches.note_use(Branch(*base, brief, lends))

    def _suspects(self, others: Sequence[Run]) -> tuple[str, ...]:
        """A run that a push cut off has no results, but may have shown failures."""
        if not (last := others and self._history.get(others[-1].id)):
            return ()
        shown = (cell for so_far in last.progress.values() for cell, _ in so_far.failing)
        blamed = (cell.id for cell in (last.report.cells if last.report else ()) if cell.is_blamed)
        return tuple(dict.fromkeys((*shown, *blamed)))

    def _collect(self, run: Run, work: dict[Queue, Assignment]) -> None:
        cpu, gpu = work[Queue.CPU], work.get(Queue.GPU)
        if (report := self._fleet.report(cpu)) is None:
            self._history.advance(run, RunStatus.BROKEN, problem=cpu.problem)
            return
        stage, wanted = RunStatus.DONE, run.meant_for_gpus
        if cpu.state is not AssignmentState.ENDED:
            stage = RunStatus.TIMING
        elif any(cell.is_waiting for cell in report.cells):
            stopped = "its runner stopped before the timing ended"
            cells = (
                still_unrun(c, Missing.STOPPED, stopped) if c.is_waiting else c
                for c in report.cells
            )
            report = replace(report, cells=tuple(cells))
        if gpu and (gpu.state is not AssignmentState.ENDED or stage is RunStatus.TIMING):
            stage = stage if stage is RunStatus.TIMING else RunStatus.AWAITING_GPU
            report = with_gpu_cells_unrun(report, wanted, Waiting.GPU, Waiting.GPU.reason)
        elif gpu and (on_gpus := self._fleet.report(gpu)):
            report = joined(report, on_gpus)
        elif gpu:
            report = with_gpu_cells_unrun(report, wanted, Missing.CANNOT_RUN, gpu.problem)
        self._history.advance(run, stage, report)
        if stage is RunStatus.DONE:
            log.info("Run %s: the verdict is %s", run.id, report.verdict)

    def _why_untaken(self, work: Assignment) -> str:
        waited = duration(self._settings.timing.runner_wait_seconds)
        if work.lacks_token:
            return f"GitHub gave no token to fetch the code with in {waited}."
        return f"No {work.queue.upper()} runner took the work within {waited}."
