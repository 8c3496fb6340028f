"""What a runner does when it has no work: it runs the tip of each base branch in use."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from bot.model.branches import Branch
from bot.process.mirrors import Access, RunMirror, mirror_path
from bot.process.timers import repeat
from bot.runner.reporter import trimmed
from bot.runner.runner import Runner, request_for
from bot.settings.service import RunnerSettings
from bot.store.records import Records, is_database_away
from checks.model.errors import Cancelled, KvbotError, describe
from checks.model.phrases import printable
from checks.outcomes.logs import CellLog, Purpose
from checks.review.base import ready_base
from checks.verdict.health import Health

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
        self._logs = records.logs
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
                self._due_at[key] = now + self._try(branch)
                return

    def _try(self, branch: Branch) -> float:
        """Gives the seconds until it is due again. While the database is away, it raises."""
        self._runner.base_in_hand = branch.label
        try:
            self._run(branch)
        except Cancelled:
            log.info("%s: yields to a pull request", branch.label)
            return 0
        except Exception as error:
            if is_database_away(error):
                raise
            problem = f"`{branch.tip[:10]}` could not be run: {printable(describe(error))}"
            is_expected = isinstance(error, KvbotError | OSError)
            log.warning("%s: %s", branch.label, problem, exc_info=not is_expected)
            self._branches.note_health(branch, partial(replace, problem=problem))
            return _RETRY_SECONDS
        finally:
            self._runner.base_in_hand = ""
        return _READY_SECONDS

    def _run(self, branch: Branch) -> None:
        def is_cancelled() -> bool:
            return self._runner.idle_seconds < self._settings.timing.base_seconds

        def note(cells: Sequence[Health]) -> None:
            self._branches.note_health(branch, lambda h: h.after(branch.tip, branch.moves, cells))

        def lacks_log(cell_id: str) -> bool:
            return all(kept.cell != printable(cell_id) for kept in self._logs.of_run(logs_id))

        def keep_log(entry: CellLog) -> None:
            if entry.outcome.is_failure and entry.purpose is Purpose.TEST and lacks_log(entry.cell):
                self._logs.add(logs_id, self._runner.identity.name, trimmed(entry))

        logs_id = branch.logs_id(branch.tip)
        log.info("%s: running its tip, %s", branch.label, branch.tip[:10])
        path = mirror_path(self._settings.local.data_dir, branch.repository)
        source = RunMirror(path, branch.brief.git_url, self._access(branch), is_cancelled)
        host = self._runner.host(branch.repository, is_cancelled)
        host = replace(host, logs=self._settings.local.data_dir / "logs" / logs_id, on_log=keep_log)
        request = request_for(branch.brief, self._settings)
        ready = partial(ready_base, host=host, request=request, on_health=note, lacks_log=lacks_log)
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
