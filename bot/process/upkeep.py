"""Repacks mirrors, and holds them, logs and caches to the retention limit. Runs are kept."""

import logging
import time
from collections.abc import Callable, Iterable

from bot.process.timers import repeat
from bot.settings.local import LocalSettings
from checks.change.mirror import Mirror
from checks.runtimes.retention import prune, prune_cache
from checks.sandbox.workspace import workspace

log = logging.getLogger(__name__)

DAY = 86_400
_PRUNE_SECONDS, _REPACK_SECONDS = 3600, 60


def keep_pruned(
    local: LocalSettings, days: int, others: Iterable[Callable[[float], int]] = ()
) -> None:
    """Each of `others` removes what is older than the time that it is given, and counts it."""

    def prune_all() -> None:
        before = time.time() - days * DAY
        own = (*local.data_dir.glob("logs/*"), *local.data_dir.glob("mirrors/*/*"))
        removed = prune(own, before) + prune_cache(local.cache_dir, before)
        if (local.cache_dir / "work").is_dir():
            # Making a workspace clears away those of killed processes.
            with workspace(local.cache_dir / "work"):
                pass
        if removed := removed + sum(other(before) for other in others):
            log.info("Removed %d logs, jobs and cached items unused for %d days", removed, days)

    def repack() -> None:
        for path in local.data_dir.glob("mirrors/*/*.git"):
            Mirror(path, "", None).repack()

    repeat("repack the mirrors", repack, _REPACK_SECONDS)
    if days:
        repeat("prune", prune_all, _PRUNE_SECONDS)
