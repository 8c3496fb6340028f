"""Runs the cells of one assignment. The same code serves `kvbot runner` and `kvbot serve`."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bot.model.assignments import Assignment, Queue, RunnerRecord, WorkBrief
from bot.model.runs import Run
from bot.process.logbook import about_run, problem_of
from bot.process.mirrors import Access, RunMirror, mirror_path
from bot.process.sandboxing import server_sandbox
from bot.runner.reporter import Reporter, within_limit
from bot.settings import RunnerSettings
from bot.store.records import Records, patiently
from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.config.loading import ConfigFile
from checks.errors import Cancelled, RunnerError
from checks.execution.card_proof import CardError, CardProof
from checks.execution.host import Host
from checks.matrix.plan import Hardware
from checks.model import Outcome, Report
from checks.phrases import printable
from checks.review import Depth, ReviewRequest, review_change

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1
CARD_RETRY_SECONDS = 10
MAX_STARTS = 6


class Runner:
    """The runner, which takes assignments one at a time and runs their cells.

    Only the server's own runner has `own_access`. Any other is lent a token with the assignment.
    """

    def __init__(
        self,
        identity: RunnerRecord,
        settings: RunnerSettings,
        records: Records,
        own_access: Callable[[Run], Access] | None = None,
    ) -> None:
        self.identity = identity
        self._settings = settings
        self._records = records
        self._own_access = own_access
        self._busy = threading.Lock()
        self._draining = threading.Event()
        self._beating = threading.Lock()
        self._has_left = False
        self._failed_proof: CardProof | None = None

    def prove_cards_again(self) -> bool:
        """False while the cards that failed still fail."""
        if proof := self._failed_proof:
            try:
                proof.run()
            except CardError as error:
                self._note_card_fault(error, proof)
                return False
            log.info("The GPUs work again")
            self.identity, self._failed_proof = replace(self.identity, fault=""), None
        return True

    def _note_card_fault(self, error: CardError, proof: CardProof) -> None:
        if not self.identity.fault:
            log.error("%s", error)
        # The run that found the fault will be over when the proof is repeated.
        interpreter = replace(proof.interpreter, is_cancelled=lambda: False)
        self._failed_proof = replace(proof, interpreter=interpreter)
        self.identity = replace(self.identity, fault=printable(str(error)))

    def beat(self) -> None:
        with self._beating:
            if not self._has_left:
                is_draining = self._draining.is_set()
                self._records.fleet.beat(replace(self.identity, is_draining=is_draining))

    def drain(self, seconds: float) -> bool:
        """Starts nothing more, and says whether the work in hand ended in time."""
        self._draining.set()
        return self._busy.acquire(timeout=seconds)

    def leave(self) -> None:
        """Whatever this runner still holds is taken over at once."""
        with self._beating:
            self._has_left = True
            self._records.fleet.forget_runner(self.identity.id)

    def take(self, work: Assignment) -> None:
        if self._draining.is_set():
            # The job keeps this runner's one slot, and passes to another when the process ends.
            threading.Event().wait()
        if work.queue is Queue.GPU and self.identity.fault:
            # The server had not heard yet. When the job ends, it gives the work to another.
            time.sleep(2 * HEARTBEAT_SECONDS)
            return
        with self._busy:
            claim = self._records.fleet.claim(work, self.identity.name)
            run = self._records.history.get(work.run_id)
            if claim is None or run is None:
                return
            reporter = Reporter(self._records, run, work, self.identity.name, claim.token)
            with about_run(run):
                try:
                    if claim.starts > MAX_STARTS:
                        raise RunnerError(f"Its runner stopped during each of {MAX_STARTS} tries.")
                    with reporter:
                        report = within_limit(self._test(run, work, claim.brief, reporter))
                    self._save(reporter, work, report, "")
                except Cancelled:
                    log.info("Run %s: cancelled, or passed to another runner", run.id)
                except Exception as error:
                    self._save(reporter, work, None, problem_of(run, error))

    def _test(self, run: Run, work: Assignment, brief: WorkBrief, reporter: Reporter) -> Report:
        settings, name = self._settings, run.pull.repository
        lent = Access(
            lambda: settings.git_token or reporter.token,
            partial(self._records.fleet.reject_token, work),
        )
        source = RunMirror(
            mirror_path(settings.local.data_dir, name),
            brief.git_url,
            self._own_access(run) if self._own_access else lent,
            reporter.is_cancelled,
        )
        reporter.say(f"Started on {self.identity.name}")
        run_cells = partial(self._run_cells, run, work.queue, brief, reporter)
        report = source.work_on(partial(self._fetch, run), run_cells)
        if any(cell.outcome is Outcome.ERROR for cell in report.cells) and source.mirror.heal():
            report = source.work_on(partial(self._fetch, run), run_cells)
        return report

    def _fetch(self, run: Run, mirror: Mirror) -> Change:
        if self._own_access:
            # The review fetched them into this same mirror, unless that has been discarded since.
            try:
                return mirror.compare(run.target, run.pull.head)
            except RunnerError:
                log.info("Run %s: its commits are fetched again", run.id)
        return mirror.fetch_commits(run.target, run.pull.head)

    def _run_cells(
        self, run: Run, queue: Queue, brief: WorkBrief, reporter: Reporter, change: Change
    ) -> Report:
        assert run.report
        local = self._settings.local
        host = Host(
            cache=local.cache_dir,
            find_sandbox=partial(server_sandbox, self._settings),
            progress=reporter.say,
            is_cancelled=reporter.is_cancelled,
            use_cached_results=run.rerun is None,
            logs=local.data_dir / "logs" / run.id,
            on_log=reporter.note_log,
            on_cell=reporter.note_cell,
            pull_request=f"{run.pull.repository}#{run.pull.number}",
            on_card_fault=self._note_card_fault,
            on_phase=reporter.note_phase,
        )
        request = ReviewRequest(
            Depth.GPU_CELLS if queue is Queue.GPU else Depth.CELLS,
            ConfigFile("KVBOT_CONFIG", brief.config, is_operators=True),
            static=run.report,
            machine=local.config.runner,
            judged_elsewhere=frozenset(c.id for c in run.meant_for_gpus if not brief.is_whole),
            kept={cell.id: cell for cell in brief.kept},
            hardware=lambda config: None if brief.is_whole else Hardware(),
            python=local.config.runtime.python,
            retried=run.rerun.globs if run.rerun else (),
        )
        return review_change(change, host, request).report

    def _save(
        self, reporter: Reporter, work: Assignment, report: Report | None, problem: str
    ) -> None:
        """A result is worth waiting for the database."""
        patiently("save the result", reporter.flush)
        patiently("save the result", partial(self._records.fleet.finish, work, report, problem))
