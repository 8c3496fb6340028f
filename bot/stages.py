"""The work of a run: review, test, publish. Each saves its result, and may safely be repeated."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bot import policy
from bot.github.client import GitHub, GitHubError
from bot.github.publisher import Publisher
from bot.runs import WAITING_REASONS, Run, Stage
from bot.settings import ServerSettings
from bot.store.history import History
from checks import review
from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.errors import Cancelled, KvbotError, RunnerError
from checks.execution.host import Host
from checks.execution.sandbox import Sandbox, find_sandbox
from checks.phrases import code, printable

log = logging.getLogger(__name__)

_FETCH_WAITS = (1, 4, 10)
_LONGEST_WAIT = 300
# With the longest wait, about three days.
MAX_ATTEMPTS = 900


def wait_before_retry(attempt: int, error: Exception) -> float:
    asked = error.wait_seconds if isinstance(error, GitHubError) else 0
    return max(asked, float(min(2 ** min(attempt, 10), _LONGEST_WAIT)))


def server_sandbox(settings: ServerSettings) -> Sandbox:
    try:
        return find_sandbox(settings.local.secrets, required=not settings.allow_unsandboxed)
    except RunnerError as error:
        raise RunnerError(f"{error} Mend that, or set KVBOT_ALLOW_UNSANDBOXED=1.") from None


class Stages:
    def __init__(self, settings: ServerSettings, github: GitHub, history: History) -> None:
        self._settings = settings
        self._github = github
        self._history = history

    def review(self, run_id: str) -> None:
        run = self._history.get(run_id)
        if run is None or run.stage is not Stage.REVIEWING:
            return
        with self._ending_on_error(run):
            pull = run.pull
            change = self._from_mirror(
                run, lambda m: m.fetch_pull_request(pull.number, pull.base_branch, pull.head)
            )
            scope = review.configure(change, self._settings.local.operator_config)
            report = review.review_statically(scope, self._host(run))
            plan = review.plan(scope, report)
            if not review.has_work(scope, plan):
                stage = Stage.DONE
            else:
                stage = Stage.TESTING if run.may_run_code else Stage.AWAITING_APPROVAL
            if stage is not Stage.TESTING:
                reason = WAITING_REASONS.get(stage, "none of the repository's cells can run")
                report = review.with_unrun_tests(scope, report, self._host(run), reason)
            self._history.advance(
                run,
                stage,
                review.with_cells_waiting(scope, report, plan, WAITING_REASONS.get(stage, "")),
                target=change.target.sha,
                gpu_check=scope.config.gpu.check,
                max_inline=scope.config.comments.max_inline,
            )

    def test(self, run_id: str) -> None:
        run = self._history.get(run_id)
        if run is None or run.report is None or run.stage is not Stage.TESTING:
            return
        with self._ending_on_error(run):
            change = self._from_mirror(run, lambda m: m.compare(run.target, run.pull.head))
            scope = review.configure(change, self._settings.local.operator_config)
            done = self._history.latest_done(run.pull)
            earlier = (
                done.report.cells
                if done and done.report and done.report.base == run.report.base
                else ()
            )
            kept = policy.results_to_keep(run.rerun, [replace(c, cached=True) for c in earlier])
            plan = review.plan(scope, run.report)
            report = review.run_cells(scope, run.report, plan, self._host(run), kept)
            self._history.advance(run, Stage.DONE, report)
            log.info("Run %s: the verdict is %s", run.id, report.verdict)

    def publish(self, run_id: str) -> None:
        run = self._history.get(run_id)
        assert run
        errors = []
        # Comments come first, so that a finished check finds its explanation in place. They
        # fail alone, so that a locked conversation cannot leave a check unfinished.
        for write in self._writes(run):
            try:
                with self._github.repository(run.pull.repository, run.installation) as client:
                    write(Publisher(client, run, partial(self._history.remember_sent, run.id)))
            except Exception as error:
                unexpected = not isinstance(error, GitHubError)
                log.warning("Run %s: publishing failed: %s", run.id, error, exc_info=unexpected)
                errors.append(error)
                if isinstance(error, GitHubError) and error.wait_seconds:
                    break
        if errors and run.publish_attempts < MAX_ATTEMPTS:
            wait = max(wait_before_retry(run.publish_attempts, error) for error in errors)
            self._history.postpone_publishing(run, wait)
        else:
            self._history.mark_published(run)

    def _writes(self, run: Run) -> Iterator[Callable[[Publisher], None]]:
        latest = self._history.latest(run.pull)
        assert latest
        if latest.id == run.id:
            yield Publisher.publish_comments
        # GitHub shows a commit's newest check of each name, which must stay the newest run's.
        is_replaced = self._history.latest_on_head(run.pull).id != run.id
        if self._github.is_app:
            yield partial(Publisher.publish_check_runs, may_add=not is_replaced)
        elif not is_replaced:
            yield Publisher.publish_statuses

    @contextmanager
    def _ending_on_error(self, run: Run) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            log.info("Run %s: cancelled", run.id)
        except Exception as error:
            expected = isinstance(error, KvbotError)
            log.error("Run %s: %s", run.id, error, exc_info=not expected)
            internal = f"An error in the bot itself: {code(f'{type(error).__name__}: {error}')}."
            self._history.advance(
                run, Stage.BROKEN, problem=printable(str(error)) if expected else internal
            )

    def _from_mirror(self, run: Run, compare: Callable[[Mirror], Change]) -> Change:
        name = run.pull.repository
        url = f"{self._settings.git_url}/{self._settings.repositories.get(name, name)}.git"
        path = self._settings.local.data_dir / "mirrors" / f"{name}.git"
        waits = iter(_FETCH_WAITS)
        while True:
            try:
                token = (
                    self._github.git_token(name, run.installation)
                    if url.startswith("http")
                    else None
                )
                return compare(Mirror(path, url, token))
            except RunnerError as error:
                if (wait := next(waits, None)) is None:
                    raise
                log.warning("Run %s: %s Trying again.", run.id, error)
                time.sleep(wait)
                if not self._history.stage(run.id).is_active:
                    raise Cancelled from None

    def _host(self, run: Run) -> Host:
        return Host(
            cache=self._settings.local.cache_dir,
            find_sandbox=partial(server_sandbox, self._settings),
            progress=lambda message: log.info("Run %s: %s", run.id, message.strip()),
            is_cancelled=lambda: not self._history.stage(run.id).is_active,
            use_cached_results=run.rerun is None,
            logs=self._settings.local.data_dir / "logs" / run.id,
        )
