"""The server's static review of one change, which runs in a process of its own."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bot.model.assignments import RunnerRecord
from bot.model.runs import PullRequest
from bot.process.sandboxing import require_sandbox
from bot.settings.local import LocalSettings
from checks.change.mirror import Mirror
from checks.config import Config
from checks.config.library import Supplier, configured_library
from checks.host.machine import Host
from checks.model.judgements import Waiting
from checks.plan.planner import Hardware
from checks.review.request import Depth, Review, ReviewRequest
from checks.review.steps import review_change
from checks.verdict.size import within_limit


@dataclass(frozen=True)
class Reading:
    """All that the static review needs, with the `target` in the mirror already.

    `runners` are those of a fleet. Without them, the plan is for this machine's cards.
    """

    local: LocalSettings
    mirror: Path
    url: str
    token: str | None = field(repr=False)
    target: str
    pull: PullRequest
    waiting: Waiting
    uses_cached_results: bool
    runners: Sequence[RunnerRecord] | None

    def __call__(self) -> Review:
        # Syntax trees are many small objects that all live to the end, so collect seldom.
        gc.set_threshold(1_000_000)
        mirror, pull = Mirror(self.mirror, self.url, self.token), self.pull
        source = pull.head if pull.is_merge_group else f"refs/pull/{pull.number}/head"
        mirror.fetch_head(source, pull.head)
        change = mirror.compare(self.target, pull.head)
        host = Host(
            cache=self.local.cache_dir,
            find_sandbox=partial(require_sandbox, self.local),
            use_cached_results=self.uses_cached_results,
        )
        request = ReviewRequest(
            Depth.PLAN, self.local.operator_config, waiting=self.waiting, hardware=self._hardware
        )
        review = review_change(change, host, request)
        return replace(review, report=within_limit(review.report))

    def _hardware(self, config: Config) -> Hardware | None:
        if self.runners is None:
            return None
        if not config.gpu.check:
            return Hardware(shortage="`gpu.check` is off")
        on_wheel = configured_library(config).supplier is Supplier.WHEEL
        causes = (r.fault or (r.shortage if on_wheel else "") for r in self.runners)
        gpus = max((runner.usable_gpus(on_wheel) for runner in self.runners), default=0)
        return Hardware(gpus, next(filter(None, causes), Hardware.shortage))
