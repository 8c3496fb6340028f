"""Publishes the checks of a commit that is, or was, the head of more than one pull request."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from bot.github.checkplan import Check, worst_checks
from bot.github.errors import GitHubError
from bot.github.publisher import Publisher, close_orphan
from bot.github.repository import RepositoryClient
from bot.model.runs import Run, RunStatus
from bot.store.history import History


class SharedCommit:
    """One commit's runs. GitHub shows every pull request the same checks, so the worst must win."""

    def __init__(self, history: History, run: Run) -> None:
        self._history = history
        self._run = run
        self._runs = history.on_commit(run.pull)

    def publish(
        self, client: RepositoryClient, publisher_of: Callable[[Run], Publisher], is_app: bool
    ) -> None:
        shown = worst_checks(self._contenders(client))
        if not is_app:
            self._publish_statuses(shown, publisher_of)
            return
        known = {run.id for run in self._runs}
        posted = [check for check in client.checks(self._run.pull.head) if check.run_id in known]
        for run, check in shown:
            publisher_of(run).show_check_run(check, posted)
        names = {check.name for _, check in shown}
        for left in posted:
            if left.status != "completed" and left.name not in names:
                close_orphan(client, left)

    def _publish_statuses(
        self, shown: Sequence[tuple[Run, Check]], publisher_of: Callable[[Run], Publisher]
    ) -> None:
        """The commit's first run keeps the record of what was sent for all of them."""
        first = self._runs[0]
        for run, check in shown:
            key, said = f"shared {check.name}", f"{run.id} {check.conclusion} {check.title}"
            if first.sent.get(key) != said:
                publisher_of(run).show_status(check)
                self._history.remember_sent(first.id, key, said)

    def _contenders(self, client: RepositoryClient) -> Sequence[Run]:
        """The latest run of each pull request that is still open at this commit, else the last."""
        pulls = {run.pull.number: run.pull for run in self._runs}
        latest = [self._history.latest_on_head(pull) for _, pull in sorted(pulls.items())]
        live = [r for r in latest if r.stage is not RunStatus.CANCELLED and _is_open(client, r)]
        return live or [max(latest, key=lambda run: run.created_at)]


def _is_open(client: RepositoryClient, run: Run) -> bool:
    if run.pull.is_merge_group:
        return True
    try:
        pull = client.pull_request(run.pull.number)
    except GitHubError as error:
        # GitHub has deleted it, or hidden it as spam.
        if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            return False
        raise
    return pull.is_open and pull.head == run.pull.head
