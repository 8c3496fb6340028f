"""The routes that people read: the index, a run, and one of its logs."""

import base64
import hashlib
import hmac
import re
import time
from pathlib import Path

from flask import Flask, Response, make_response, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup

from bot.model.runs import Run
from bot.web import views
from bot.web.plots import interval_plot
from bot.web.site import Site
from checks.phrases import count, duration, printable
from checks.render import coverage, words

STYLE = Markup(Path(__file__).with_name("templates").joinpath("style.css").read_text("utf-8"))
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # The address is the key to the page.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}
_RECENT_RUNS, _QUEUED_RUNS, _INTERMITTENT_TESTS = 25, 50, 15
_LARGEST_ID = 2**31 - 1


def add_pages(app: Flask, site: Site) -> None:
    history, fleet, logs = site.records.history, site.records.fleet, site.records.logs
    _prepare_templates(app)

    def find(run_id: str) -> Run | None:
        return history.get(run_id) if re.fullmatch(r"[0-9a-f]{32}", run_id) else None

    @app.get("/")
    def index() -> ResponseReturnValue:
        if not site.settings.operator_token:
            return _notice(403, "The index is off. Set KVBOT_OPERATOR_TOKEN to switch it on.")
        if not _is_operator(site.settings.operator_token):
            refusal = _notice(401, "Give KVBOT_OPERATOR_TOKEN as the password, with any name.")
            refusal.headers["WWW-Authenticate"] = 'Basic realm="kvbot", charset="UTF-8"'
            return refusal
        active = history.active()
        return _page(
            "index.html",
            queue=active[:_QUEUED_RUNS],
            more_queued=len(active[_QUEUED_RUNS:]),
            work=fleet.assignments(),
            runners=fleet.runners(),
            timeout=site.settings.timing.runner_timeout_seconds,
            recent=history.recent(_RECENT_RUNS),
            intermittent=history.most_intermittent(_INTERMITTENT_TESTS),
        )

    @app.get("/runs/<run_id>")
    def run_page(run_id: str) -> ResponseReturnValue:
        if (run := find(run_id)) is None:
            return _notice(404, "There is no such run. Follow the link on its check.")
        assigned = fleet.assignments(run.id) if run.stage.is_active else []
        work = [(item, fleet.progress(item)) for item in assigned]
        entries = logs.of_run(run.id)
        return _page(
            "run.html",
            run=run,
            report=run.report,
            work=work,
            cells=views.cell_views(run, work, entries),
            builds=[entry for entry in entries if entry.cell == "build"],
            timing=site.settings.timing,
        )

    @app.get("/runs/<run_id>/logs/<int:log_id>")
    def log_page(run_id: str, log_id: int) -> ResponseReturnValue:
        run = find(run_id)
        if not (run and log_id <= _LARGEST_ID and (log := logs.get(run.id, log_id))):
            return _notice(404, "There is no such log. It may be past the retention limit.")
        return _page("log.html", run=run, log=log)


def _prepare_templates(app: Flask) -> None:
    templates = app.jinja_env
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    # Text from a pull request may hold lone surrogates, or reverse the text around it.
    templates.finalize = lambda value: printable(value) if type(value) is str else value
    templates.filters |= {
        "prose": views.prose,
        "duration": duration,
        "ago": lambda moment: f"{duration(max(0, time.time() - moment))} ago",
        "counted": count,
    }
    templates.globals |= {
        "style": STYLE,
        "views": views,
        "words": words,
        "coverage": coverage,
        "interval_plot": interval_plot,
    }


def _is_operator(token: str) -> bool:
    given = request.authorization
    offered = (given and (given.token or given.password)) or ""
    return hmac.compare_digest(offered.encode(errors="replace"), token.encode(errors="replace"))


def _page(template: str, **values: object) -> Response:
    return make_response(render_template(template, **values), _HEADERS)


def _notice(status: int, text: str) -> Response:
    response = _page("notice.html", text=text)
    response.status_code = status
    return response
