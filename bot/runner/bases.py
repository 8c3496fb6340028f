"""What a runner does when it has no work: it runs the tip of each base branch in use."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from bot.model.branches import Branch
from bot.process.mirrors import Access, RunMirror, mirror_path
from bot.process.timers import repeat
from bot.runner.runner import Runner, request_for
from bot.settings import RunnerSettings
from bot.store.records import Records
from checks.model.errors import Cancelled, KvbotError, describe
from checks.model.phrases import printable
from checks.model.results import CellResult
from checks.review.base import ready_base

log = logging.getLogger(__name__)

# Running a ready tip again only reads the cache, which keeps that from being pruned.
_READY_SECONDS, _RETRY_SECONDS = 86_400, 3600
_TOKEN_SECONDS, _TOKEN_WAIT_SECONDS, _LOOK_SECONDS = 600, 10, 2


class BaseKeeper:
    """The part of a runner that keeps base branches ready. It stops at once when work arrives."""

    def __init__(self, runner: Runner, settings: RunnerSettings, records: Records) -> None:
        self._runner = runner
        self._settings = settings
        self._branches = records.branches
        self._due_at: dict[tuple[object, ...], float] = {}

    def start(self) -> None:
        if self._settings.timing.base_seconds:
            repeat("run a base branch", self.keep_ready, _LOOK_SECONDS)

    def keep_ready(self) -> None:
        if self._runner.idle_seconds < self._settings.timing.base_seconds:
            return
        now = time.monotonic()
        self._due_at = {key: moment for key, moment in self._due_at.items() if moment > now}
        for branch in self._branches.in_use():
            if (key := (branch.label, branch.tip, branch.brief)) not in self._due_at:
                try:
                    self._due_at[key] = now + _RETRY_SECONDS
                    self._run(branch)
                    self._due_at[key] = now + _READY_SECONDS
                except Cancelled:
                    log.info("%s: yields to a pull request", branch.label)
                    del self._due_at[key]
                except (KvbotError, OSError) as error:
                    problem = f"`{branch.tip[:10]}` could not be run: {printable(describe(error))}"
                    log.warning("%s: %s", branch.label, problem)
                    self._branches.note_health(branch, partial(replace, problem=problem))
                return

    def _run(self, branch: Branch) -> None:
        def is_cancelled() -> bool:
            return self._runner.idle_seconds < self._settings.timing.base_seconds

        def note(cells: Sequence[CellResult]) -> None:
            self._branches.note_health(branch, lambda h: h.after(branch.tip, branch.moves, cells))

        log.info("%s: running its tip, %s", branch.label, branch.tip[:10])
        path = mirror_path(self._settings.local.data_dir, branch.repository)
        source = RunMirror(path, branch.brief.git_url, self._access(branch), is_cancelled)
        host = self._runner.host(branch.repository, is_cancelled)
        request = request_for(branch.brief, self._settings)
        ready = partial(ready_base, host=host, request=request, on_health=note)
        note(source.work_on(lambda mirror: mirror.fetch_commits(branch.tip, branch.tip), ready))
        log.info("%s: %s is ready", branch.label, branch.tip[:10])

    def _access(self, branch: Branch) -> Access:
        if self._runner.own_access:
            return self._runner.own_access(branch.repository, branch.installation)

        @lru_cache(1)
        def token(period: float) -> str | None:
            if self._settings.git_token or not branch.lends:
                return self._settings.git_token or None
            deadline = time.monotonic() + _TOKEN_WAIT_SECONDS
            while not (found := self._branches.take_token(branch)) and time.monotonic() < deadline:
                time.sleep(0.5)
            return found

        return Access(lambda: token(time.monotonic() // _TOKEN_SECONDS), token.cache_clear)
