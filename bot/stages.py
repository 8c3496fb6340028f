"""The server's own work on a run: review and publish. Each may safely be repeated."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from bot.assignments import Queue
from bot.github.client import GitHub, GitHubError
from bot.github.publisher import Publisher
from bot.logbook import about_run
from bot.mirrors import Access, Source, mirror_path
from bot.runs import WAITING_REASONS, Run, Stage
from bot.settings import RunnerSettings, ServerSettings
from bot.store.records import Records, patiently
from checks import review
from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.errors import Cancelled, KvbotError, RunnerError, describe
from checks.execution.host import Host
from checks.execution.sandbox import Sandbox, find_sandbox
from checks.matrix.plan import Hardware
from checks.phrases import code, printable

log = logging.getLogger(__name__)

_LONGEST_WAIT = 300
# With the longest wait, about three days.
MAX_ATTEMPTS = 900
# A GPU runner that has been silent for less than this may only be restarting.
_RESTART_SECONDS = 600


def wait_before_retry(attempt: int, error: Exception) -> float:
    asked = error.wait_seconds if isinstance(error, GitHubError) else 0
    # Slow to grow, because a publication is many requests and any one of them can fail it.
    return max(asked, float(min(1.5 ** min(attempt, 20), _LONGEST_WAIT)))


def server_sandbox(settings: RunnerSettings) -> Sandbox:
    try:
        return find_sandbox(settings.local.secrets, required=not settings.allow_unsandboxed)
    except RunnerError as error:
        raise RunnerError(f"{error} Mend that, or set KVBOT_ALLOW_UNSANDBOXED=1.") from None


def problem_of(run: Run, error: Exception) -> str:
    """Logs what broke a run, and gives the words for its pull request."""
    expected = isinstance(error, KvbotError | OSError)
    log.error("Run %s: %s", run.id, error, exc_info=not expected)
    internal = f"An error in the bot itself: {code(f'{type(error).__name__}: {error}')}."
    return printable(describe(error)) if expected else internal


class Stages:
    def __init__(self, settings: ServerSettings, github: GitHub, records: Records) -> None:
        self._settings = settings
        self._github = github
        self._history = records.history
        self._fleet = records.fleet

    def access(self, run: Run) -> Access:
        name = run.pull.repository
        return Access(
            partial(self._github.git_token, name, run.installation),
            partial(self._github.forget_git_token, name),
        )

    def review(self, run_id: str) -> None:
        patiently("review", partial(self._try_review, run_id))

    def _try_review(self, run_id: str) -> None:
        run = self._history.get(run_id)
        if run is None or run.stage is not Stage.REVIEWING:
            return
        name = run.pull.repository
        source = Source(
            mirror_path(self._settings.local.data_dir, name),
            self._settings.remote(name),
            self.access(run),
            lambda: not self._history.stage(run.id).is_active,
        )
        with about_run(run):
            try:
                source.work_on(partial(_fetch, run), partial(self._review, run))
            except Cancelled:
                log.info("Run %s: cancelled", run.id)
            except Exception as error:
                if Records.is_passing(error):
                    raise
                self._history.advance(run, Stage.BROKEN, problem=problem_of(run, error))

    def _review(self, run: Run, change: Change) -> None:
        host = Host(
            cache=self._settings.local.cache_dir,
            find_sandbox=partial(server_sandbox, self._settings),
            progress=lambda message: log.info("Run %s: %s", run.id, message.strip()),
        )
        scope = review.configure(change, self._settings.local.operator_config)
        report = review.review_statically(scope, host)
        plan = review.plan(scope, report, hardware=self._hardware(scope))
        if not review.has_work(scope, plan):
            stage = Stage.DONE
        else:
            stage = Stage.TESTING if run.may_run_code else Stage.AWAITING_APPROVAL
        if stage is not Stage.TESTING:
            reason = WAITING_REASONS.get(stage, "none of the repository's cells can run")
            report = review.with_unrun_tests(scope, report, host, reason)
        self._history.advance(
            run,
            stage,
            review.with_cells_waiting(scope, report, plan, WAITING_REASONS.get(stage, "")),
            target=change.target.sha,
            gpu_check=scope.config.gpu.check,
            max_inline=scope.config.comments.max_inline,
        )

    def _hardware(self, scope: Scope) -> Hardware | None:
        """None stands for this machine's."""
        if not self._settings.is_fleet:
            return None
        if not scope.config.gpu.check:
            return Hardware(shortage="`gpu.check` is off")
        present = (r for r in self._fleet.runners() if r.silent_seconds < _RESTART_SECONDS)
        return Hardware(max((r.gpus for r in present if r.queue is Queue.GPU), default=0))

    def publish(self, run_id: str) -> None:
        run = self._history.get(run_id)
        assert run
        if run.is_dry == self._github.is_dry:
            with about_run(run):
                self._publish(run)

    def _publish(self, run: Run) -> None:
        errors = []
        remember, page = partial(self._history.remember_sent, run.id), self._settings.page(run.id)
        # Comments come first, so that a finished check finds its explanation in place. They
        # fail alone, so that a locked conversation cannot leave a check unfinished.
        for write in self._writes(run):
            try:
                with self._github.repository(run.pull.repository, run.installation) as client:
                    write(Publisher(client, run, remember, page))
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
        if latest.id == run.id and not run.pull.is_merge_group:
            yield partial(Publisher.publish_comments, is_first=self._history.is_first(run))
        # GitHub shows a commit's newest check of each name, which must stay the newest run's.
        is_replaced = self._history.latest_on_head(run.pull).id != run.id
        if self._github.is_app:
            yield partial(Publisher.publish_check_runs, may_add=not is_replaced)
        elif not is_replaced:
            yield Publisher.publish_statuses


def _fetch(run: Run, mirror: Mirror) -> Change:
    pull = run.pull
    if pull.is_merge_group:
        return mirror.fetch_merge_group(pull.base_branch, pull.head)
    return mirror.fetch_pull_request(pull.number, pull.base_branch, pull.head)
