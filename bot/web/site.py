"""What the routes may look at, and the two routes that machines read."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import Flask, Response
from flask.typing import ResponseReturnValue

from bot.settings.service import ServerSettings
from bot.store.records import Records
from bot.web.metrics import CONTENT_TYPE, Metrics


@dataclass(frozen=True)
class Site:
    """The parts of the server that its routes may read."""

    settings: ServerSettings
    records: Records
    metrics: Metrics
    is_draining: Callable[[], bool] = lambda: False
    stall: Callable[[], str] = str


def add_probes(app: Flask, site: Site) -> None:
    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        if not site.records.is_reachable():
            return {"status": "the database does not answer"}, 503
        if site.records.damage_watch.damage:
            return {"status": "the database is damaged; the server's log says how to recover"}, 503
        if not site.is_draining() and (stall := site.stall()):
            return {"status": stall}, 503
        # A draining server still stores deliveries, so a proxy should go on sending them.
        return {"status": "draining" if site.is_draining() else "ok"}

    @app.get("/metrics")
    def metrics() -> ResponseReturnValue:
        return Response(site.metrics.render(), content_type=CONTENT_TYPE)
