"""What `/metrics` tells Prometheus. It is public, so it holds counts and no names."""

import collections
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.model.assignments import AssignmentState, Queue
from bot.model.release import release
from bot.model.runs import RunStatus
from bot.store.records import Records

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_RUN_SECONDS = (5, 15, 60, 180, 600, 1200, 3600, 14_400)


class Metrics:
    """The server's counters and gauges for Prometheus."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._webhooks = Counter("kvbot_webhooks", "Deliveries", ["result"], registry=registry)
        self._runs = Counter("kvbot_runs", "Runs that ended", ["result"], registry=registry)
        self._errors = Counter(
            "kvbot_github_errors", "Failed calls to GitHub", ["status"], registry=registry
        )
        self._seconds = Histogram(
            "kvbot_run_seconds", "From delivery to verdict", buckets=_RUN_SECONDS, registry=registry
        )

    def watch(self, records: Records, runner_timeout: float) -> None:
        self._registry.register(_Backlog(records, runner_timeout))

    def count_webhook(self, result: str) -> None:
        self._webhooks.labels(result).inc()

    def count_run(self, result: str, seconds: float) -> None:
        self._runs.labels(result).inc()
        self._seconds.observe(seconds)

    def count_github_error(self, status: int | None) -> None:
        self._errors.labels(status or "none").inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)


class _Backlog(Collector):
    def __init__(self, records: Records, runner_timeout: float) -> None:
        self._records = records
        self._runner_timeout = runner_timeout

    def collect(self) -> Iterator[GaugeMetricFamily]:
        history, fleet = self._records.history, self._records.fleet
        is_up = self._records.is_reachable()
        yield GaugeMetricFamily("kvbot_database_up", "Whether the database answers", is_up)
        if not is_up:
            return
        statuses = collections.Counter(run.stage for run in history.active())
        waiting = [item for item in fleet.assignments() if item.state is AssignmentState.WAITING]
        waits = {
            queue: [item.seconds for item in waiting if item.queue is queue] for queue in Queue
        }
        alive = collections.Counter(
            r.queue for r in fleet.runners(release()) if r.silent_seconds < self._runner_timeout
        )
        active = {status: statuses[status] for status in RunStatus if status.is_active}
        yield _gauge("active_runs", "Runs in progress", "stage", active)
        yield _gauge("runners", "Living runners", "queue", {q: alive[q] for q in Queue})
        yield _gauge(
            "waiting_jobs", "Jobs not yet taken", "queue", {q: len(waits[q]) for q in Queue}
        )
        longest = {queue: max(waits[queue], default=0) for queue in Queue}
        yield _gauge("longest_wait_seconds", "Age of the oldest such job", "queue", longest)
        unpublished = history.count_unpublished()
        yield GaugeMetricFamily("kvbot_unpublished_runs", "Runs GitHub is behind on", unpublished)


def _gauge(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"kvbot_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], value)
    return gauge
