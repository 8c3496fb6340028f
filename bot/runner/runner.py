"""Runs the cells of one assignment. The same code serves `kvbot runner` and `kvbot serve`."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bot.model.assignments import Assignment, Queue, RunnerRecord, WorkBrief
from bot.model.release import release
from bot.model.runs import Run
from bot.process.logbook import about_run, problem_of
from bot.process.mirrors import Access, RunMirror, mirror_path
from bot.process.sandboxing import require_sandbox
from bot.process.timers import repeat
from bot.runner.board import FleetBoard
from bot.runner.reporter import Reporter
from bot.settings.service import RunnerSettings
from bot.store.records import Records, is_database_away, patiently
from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.config.loading import ConfigFile
from checks.host.board import Board
from checks.host.machine import Host
from checks.model.errors import Cancelled, RunnerError
from checks.model.phrases import printable
from checks.model.results import Outcome
from checks.plan.planner import Hardware
from checks.review.request import CellSet, ReviewRequest
from checks.review.steps import review_change
from checks.sandbox.card_proof import CardError, CardProof
from checks.sandbox.pool import Pool, usable_cores, usable_megabytes
from checks.verdict.report import Report
from checks.verdict.size import within_limit

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1
_CARD_RETRY_SECONDS = 10
# The work itself may be what stops its runners. Each cell that it finishes earns it one more.
MAX_STARTS = 6


class Runner:
    """The runner, which takes a few assignments at once and lets their cells take turns.

    Only the server's own runner has `own_access`. Any other is lent a token with the assignment.
    """

    def __init__(
        self,
        identity: RunnerRecord,
        settings: RunnerSettings,
        records: Records,
        own_access: Callable[[str, int | None], Access] | None = None,
    ) -> None:
        self.identity = replace(identity, release=release())
        self.base_in_hand = ""
        self._settings = settings
        self._records = records
        self.own_access = own_access
        machine = settings.local.config.runner
        self._pool = Pool(usable_cores(machine), usable_megabytes(machine), ())
        self._jobs, self._idle_since = 0, time.monotonic()
        self._jobs_changed = threading.Condition()
        self._draining = threading.Event()
        self._beating = threading.Lock()
        self._has_left = False
        self._failed_proof: CardProof | None = None

    def start(self) -> None:
        repeat("send a heartbeat", self.beat, HEARTBEAT_SECONDS)
        repeat("prove the GPUs again", self._prove_cards_again, _CARD_RETRY_SECONDS)

    def _prove_cards_again(self) -> bool:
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
                base = self.base_in_hand and f"running the base {self.base_in_hand}"
                state = replace(self.identity, activity="busy" if self._jobs else base)
                self._records.fleet.beat(replace(state, is_draining=self._draining.is_set()))

    def drain(self, seconds: float) -> bool:
        """Starts nothing more, and says whether the work in hand ended in time."""
        self._draining.set()
        with self._jobs_changed:
            return self._jobs_changed.wait_for(lambda: not self._jobs, seconds)

    @property
    def idle_seconds(self) -> float:
        return 0 if self._jobs or self._draining.is_set() else time.monotonic() - self._idle_since

    @contextmanager
    def _busy(self) -> Iterator[None]:
        with self._jobs_changed:
            self._jobs += 1
        try:
            yield
        finally:
            with self._jobs_changed:
                self._jobs, self._idle_since = self._jobs - 1, time.monotonic()
                self._jobs_changed.notify_all()

    def leave(self) -> None:
        """Whatever this runner still holds is taken over at once."""
        with self._beating:
            self._has_left = True
            self._records.fleet.forget_runner(self.identity.id)

    def take(self, work: Assignment) -> None:
        if self._draining.is_set():
            # The job stays here, and passes to another when the process ends.
            threading.Event().wait()
        if work.queue is Queue.GPU and self.identity.fault:
            # The server had not heard yet. When the job ends, it gives the work to another.
            time.sleep(2 * HEARTBEAT_SECONDS)
            return
        with self._busy():
            claim = self._records.fleet.claim(work, self.identity.name)
            run = self._records.history.get(work.run_id)
            if claim is None or run is None:
                return
            reporter = Reporter(self._records, run, work, self.identity.name, claim.token)
            with about_run(run):
                try:
                    if self._records.fleet.report(work):
                        raise RunnerError("Its runner stopped after the verdict, while timing.")
                    if claim.starts > MAX_STARTS + self._records.offers.count_done(run.id):
                        raise RunnerError(
                            f"Its runner stopped during each of {claim.starts - 1} tries."
                        )
                    with reporter:
                        report = within_limit(self._test(run, work, claim.brief, reporter))
                    self._save(reporter, work, report, "")
                except Cancelled:
                    log.info("Run %s: cancelled, or passed to another runner", run.id)
                except Exception as error:
                    if is_database_away(error):
                        # The server gives work out again when its job ends without a result.
                        log.warning("Run %s: given back, for want of the database", run.id)
                    else:
                        self._save(reporter, work, None, problem_of(run, error))

    def assist(self, work: Assignment) -> None:
        """Runs cells that the work's own runner has offered. Nothing depends on its success."""
        fleet, name = self._records.fleet, self.identity.name
        with self._busy():
            claim, run = fleet.held(work), self._records.history.get(work.run_id)
            if not (claim and run and self._has_stock_runtime) or self._draining.is_set():
                return
            offers, is_draining = self._records.offers, self._draining.is_set
            board = FleetBoard(offers, work, self.identity.id, may_help=lambda: not is_draining())
            reporter = Reporter(self._records, run, work, name, claim.token, helps=True)
            review = partial(self._review, run, CellSet.OFFERED, claim.brief, reporter, board)
            with about_run(run):
                try:
                    with reporter:
                        source = self._source(run, work, claim.brief, reporter)
                        source.work_on(partial(self._fetch, run), review)
                except Cancelled:
                    log.info("Run %s: it needs no more help", run.id)
                except Exception as error:
                    log.warning("Run %s: cannot help: %s", run.id, problem_of(run, error))
                finally:
                    board.give_back()
                    patiently("save the logs", reporter.flush)

    def host(self, pull_request: str, is_cancelled: Callable[[], bool]) -> Host:
        return Host(
            cache=self._settings.local.cache_dir,
            find_sandbox=partial(require_sandbox, self._settings.local),
            is_cancelled=is_cancelled,
            pull_request=pull_request,
            on_card_fault=self._note_card_fault,
            pool=self._pool,
        )

    @property
    def _has_stock_runtime(self) -> bool:
        """Results from an operator's own environment cannot be swapped with other runners'."""
        return not self._settings.local.config.runtime.python

    def _test(self, run: Run, work: Assignment, brief: WorkBrief, reporter: Reporter) -> Report:
        assert run.report
        source, board = self._source(run, work, brief, reporter), None
        reporter.say(f"Started on {self.identity.name}")
        if self._has_stock_runtime:
            # A helper would need a library of its own, which takes longer than the cells.
            is_open = self._settings.is_fleet and run.report.on_wheel and work.queue is Queue.CPU
            board = FleetBoard(self._records.offers, work, self.identity.id, is_open)
        cell_set = CellSet.GPU if work.queue is Queue.GPU else CellSet.ALL
        review = partial(self._review, run, cell_set, brief, reporter, board)
        try:
            report = source.work_on(partial(self._fetch, run), review)
            if any(cell.outcome is Outcome.ERROR for cell in report.cells) and source.mirror.heal():
                report = source.work_on(partial(self._fetch, run), review)
        except Cancelled:
            if board:
                board.give_back()
            raise
        return report

    def _source(
        self, run: Run, work: Assignment, brief: WorkBrief, reporter: Reporter
    ) -> RunMirror:
        settings, name = self._settings, run.pull.repository
        lent = Access(
            lambda: settings.git_token or reporter.token,
            partial(self._records.fleet.reject_token, work),
        )
        return RunMirror(
            mirror_path(settings.local.data_dir, name),
            brief.git_url,
            self.own_access(name, run.installation) if self.own_access else lent,
            reporter.is_cancelled,
        )

    def _fetch(self, run: Run, mirror: Mirror) -> Change:
        if self.own_access:
            # The review fetched them into this same mirror, unless that has been discarded since.
            try:
                return mirror.compare(run.target, run.pull.head)
            except RunnerError:
                log.info("Run %s: its commits are fetched again", run.id)
        return mirror.fetch_commits(run.target, run.pull.head)

    def _review(
        self,
        run: Run,
        cell_set: CellSet,
        brief: WorkBrief,
        reporter: Reporter,
        board: Board | None,
        change: Change,
    ) -> Report:
        host = replace(
            self.host(f"{run.pull.repository}#{run.pull.number}", reporter.is_cancelled),
            progress=reporter.say,
            use_cached_results=run.rerun is None,
            logs=self._settings.local.data_dir / "logs" / run.id,
            on_log=reporter.note_log,
            on_cell=reporter.note_cell,
            on_doubt=reporter.note_doubt,
            on_phase=reporter.note_phase,
            on_verdict=reporter.note_verdict,
            on_forecast=reporter.note_forecast,
            board=board,
            suspects=brief.suspects,
        )
        request = replace(
            request_for(brief, self._settings),
            cell_set=cell_set,
            static=run.report,
            judged_elsewhere=frozenset(c.id for c in run.meant_for_gpus if not brief.is_whole),
            kept={cell.id: cell for cell in brief.kept},
            retried=run.rerun.globs if run.rerun else (),
        )
        return review_change(change, host, request).report

    def _save(
        self, reporter: Reporter, work: Assignment, report: Report | None, problem: str
    ) -> None:
        """A result is worth waiting for the database."""
        patiently("save the result", reporter.flush)
        patiently("save the result", partial(self._records.fleet.finish, work, report, problem))


def request_for(brief: WorkBrief, settings: RunnerSettings) -> ReviewRequest:
    return ReviewRequest(
        operator=ConfigFile("KVBOT_CONFIG", brief.config, is_operators=True),
        machine=settings.local.config.runner,
        hardware=lambda config: None if brief.is_whole else Hardware(),
        python=settings.local.config.runtime.python,
    )
