"""The server's own work on a run: review and publish. Each may safely be repeated."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bot.github.client import GitHub
from bot.github.errors import GitHubError, Paced
from bot.github.publisher import Publisher
from bot.github.repository import RepositoryClient
from bot.model.release import release
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest, Run, RunStatus
from bot.model.waivers import carried_over
from bot.process.bounded import OverAllowance, Overdue
from bot.process.logbook import about_run, problem_of
from bot.process.mirrors import Access, RunMirror, mirror_path
from bot.server.lanes import Lanes
from bot.server.reading import Reading
from bot.server.shared_commit import SharedCommit
from bot.settings.service import ServerSettings
from bot.store.records import Records, is_database_away
from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.config import FILE_NAME
from checks.model.errors import Cancelled
from checks.model.judgements import Waiting

log = logging.getLogger(__name__)

_LONGEST_WAIT = 300
# With the longest wait, about three days.
MAX_ATTEMPTS = 900
# A GPU runner that has been silent for less than this may only be restarting.
_RESTART_SECONDS = 600
_COMMIT_LOCKS = 64
_QUEUED_COMMITS = 2000


def wait_before_retry(attempt: int, error: Exception) -> float:
    asked = error.wait_seconds if isinstance(error, GitHubError) else 0
    # Slow to grow, because a publication is many requests and any one of them can fail it.
    return max(asked, float(min(1.5 ** min(attempt, 20), _LONGEST_WAIT)))


class ServerTasks:
    """The work that the server itself does on a run: the static review, and publishing."""

    def __init__(self, settings: ServerSettings, github: GitHub, records: Records) -> None:
        self._settings = settings
        self._github = github
        self._history = records.history
        self._fleet = records.fleet
        self._lanes = Lanes(settings.timing.review_seconds)
        self._commit_locks = [threading.Lock() for _ in range(_COMMIT_LOCKS)]

    def access_to(self, name: str, installation: int | None) -> Access:
        return Access(
            partial(self._github.git_token, name, installation),
            partial(self._github.forget_git_token, name),
        )

    def review(self, run_id: str) -> None:
        """Raises only for want of the database, and is then to be called again."""
        run = self._history.get(run_id)
        if run is None or run.stage is not RunStatus.REVIEWING:
            return
        name = run.pull.repository
        source = RunMirror(
            mirror_path(self._settings.local.data_dir, name),
            self._settings.remote(name),
            self.access_to(name, run.installation),
            lambda: not self._history.stage(run.id).is_active,
        )
        with about_run(run):
            try:
                fetch = partial(Mirror.fetch_branch, branch=run.pull.base_branch)
                source.work_on(fetch, partial(self._review, run, source))
            except Cancelled:
                log.info("Run %s: cancelled", run.id)
            except Overdue as limit:
                problem = f"Reading this change waited for over {limit}, for git's host or a core."
                self._history.advance(run, RunStatus.BROKEN, problem=problem)
            except OverAllowance as limit:
                log.warning("Run %s: reading it took more than %s", run.id, limit)
                problem = (
                    f"Reading this change took more than {limit}. Split it, or add its largest "
                    f"files to `ignore` under `[paths]` in the base branch's `{FILE_NAME}`."
                )
                self._history.advance(run, RunStatus.BROKEN, problem=problem)
            except Exception as error:
                if is_database_away(error):
                    raise
                self._history.advance(run, RunStatus.BROKEN, problem=problem_of(run, error))

    def _review(self, run: Run, source: RunMirror, target: str) -> None:
        present = [r for r in self._fleet.runners(release()) if r.silent_seconds < _RESTART_SECONDS]
        name = run.pull.repository
        reading = Reading(
            self._settings.local,
            source.mirror.path,
            self._settings.remote(name),
            self._github.git_token(name, run.installation),
            target,
            run.pull,
            Waiting.RUNNER if run.may_run_code else Waiting.APPROVAL,
            uses_cached_results=run.rerun is None,
            runners=present if self._settings.is_fleet else None,
        )
        review = self._lanes.run(reading, source.is_cancelled)
        if run.pull.is_merge_group:
            change = source.mirror.compare(target, run.pull.head)
            self._history.carry_rulings(run, self._queued_rulings(run.pull, change))
        status = RunStatus.TESTING if run.may_run_code else RunStatus.AWAITING_APPROVAL
        self._history.advance(
            run,
            status if review.has_work else RunStatus.DONE,
            review.report,
            target=target,
            gpu_check=review.config.gpu.check,
            max_inline=review.config.comments.max_inline,
        )

    def _queued_rulings(self, entry: PullRequest, change: Change) -> Iterator[Ruling]:
        """An entry holds the changes of those ahead of it too, whose heads are its ancestors."""
        numbers = {entry.queued}
        for sha in change.commits(_QUEUED_COMMITS):
            numbers |= {
                run.pull.queued for run in self._history.on_commit(replace(entry, head=sha))
            }
        for number in sorted(numbers - {0}, key=lambda number: number == entry.queued):
            latest = self._history.latest(replace(entry, number=number))
            if latest and latest.rulings and latest.pull.base_branch == entry.base_branch:
                yield from carried_over(self._history.on_head(latest.pull))

    def publish(self, run_id: str) -> None:
        """Raises only for want of the database, and is then to be called again."""
        run = self._history.get(run_id)
        assert run
        if not run.is_shown:
            self._history.mark_published(run)
        elif run.is_dry == self._github.is_dry:
            with about_run(run):
                self._publish(run)

    def _publish(self, run: Run) -> None:
        errors = []
        # Comments come first, so that a finished check finds its explanation in place. They
        # fail alone, so that a locked conversation cannot leave a check unfinished.
        for write in (self._publish_comments, self._publish_checks):
            try:
                self._github.pace.require_room(run.is_swept)
                name = run.pull.repository
                with self._github.repository(name, run.installation, run.is_swept) as client:
                    write(client, run)
            except Paced as paced:
                log.info("Run %s: publishing waits, since %s", run.id, paced)
                self._history.postpone_publishing(run, paced.wait_seconds)
                return
            except Exception as error:
                if is_database_away(error):
                    raise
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

    def _publisher(self, client: RepositoryClient, run: Run) -> Publisher:
        remember = partial(self._history.remember_sent, run.id)
        page, overriders = self._settings.page(run.id), self._settings.overriders
        return Publisher(client, run, remember, page, overriders.is_enabled)

    def _publish_comments(self, client: RepositoryClient, run: Run) -> None:
        latest = self._history.latest(run.pull)
        assert latest
        # Progress alone changes no comment.
        state = f"{run.stage} {len(run.rulings)}"
        is_told = run.stage.is_active and run.sent.get("comments") == state
        if latest.id == run.id and not (run.pull.is_merge_group or is_told):
            self._publisher(client, run).publish_comments(self._history.is_first(run))
            self._history.remember_sent(run.id, "comments", state)

    def _publish_checks(self, client: RepositoryClient, run: Run) -> None:
        # Jobs take turns only within a pull request, and two of those may have one head.
        with self._commit_locks[hash(run.pull.head) % _COMMIT_LOCKS]:
            # GitHub shows a commit's newest check of each name, which must stay the newest run's.
            is_replaced = self._history.latest_on_head(run.pull).id != run.id
            if self._history.is_shared(run.pull):
                publisher_of = partial(self._publisher, client)
                SharedCommit(self._history, run).publish(client, publisher_of, self._github.is_app)
            elif self._github.is_app:
                self._publisher(client, run).publish_check_runs(may_add=not is_replaced)
            elif not is_replaced:
                self._publisher(client, run).publish_statuses()
