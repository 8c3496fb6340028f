"""The routes that people read: the index, a run, and one of its logs."""

import base64
import hashlib
import hmac
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, Response, make_response, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup

from bot.github.checkplan import waivers, way_on
from bot.model.assignments import cells_begun
from bot.model.release import release
from bot.model.runs import Run, RunStatus
from bot.store.history import RunFilter
from bot.web import views
from bot.web.plots import interval_plot
from bot.web.site import Site
from checks.model.phrases import count, duration, printable
from checks.render import coverage, lines, words
from checks.verdict.conclude import Verdict

STYLE, _SCRIPT = (
    Markup(Path(__file__).with_name("templates").joinpath(name).read_text("utf-8"))
    for name in ("style.css", "renew.js")
)
_STYLE_HASH, _SCRIPT_HASH = (
    base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (STYLE, _SCRIPT)
)
_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # The address is the key to the page.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}
_RECENT_RUNS, _QUEUED_RUNS, _TALLIES = 25, 50, 15
_NO_LOG = "There is no such log. It may be past the retention limit."
_REMEMBERED_RESULTS = 1000
_LARGEST_ID = 2**31 - 1
_RUN_ID = r"[0-9a-f]{32}"
_RESULTS: dict[str, Verdict | RunStatus] = {result.value: result for result in views.RESULTS}


def add_pages(app: Flask, site: Site) -> None:
    history, fleet, logs = site.records.history, site.records.fleet, site.records.logs
    tallies = site.records.tallies
    _prepare_templates(app)

    def find(run_id: str) -> Run | None:
        run = history.get(run_id) if re.fullmatch(_RUN_ID, run_id) else None
        return run and run.as_ruled

    @lru_cache(_REMEMBERED_RESULTS)
    def result_of(run_id: str, version: int) -> tuple[views.Badge, bool]:
        """With whether it was waived. The index renews itself, and a report is slow to read."""
        run = history.get(run_id)
        assert run
        return views.run_badge(run.as_ruled), bool(waivers(run.as_ruled))

    def refuse_others() -> Response | None:
        if not site.settings.operator_token:
            return _notice(403, "The index is off. Set KVBOT_OPERATOR_TOKEN to switch it on.")
        if not _is_operator(site.settings.operator_token):
            refusal = _notice(401, "Give KVBOT_OPERATOR_TOKEN as the password, with any name.")
            refusal.headers["WWW-Authenticate"] = 'Basic realm="kvbot", charset="UTF-8"'
            return refusal
        return None

    @app.get("/")
    def index() -> ResponseReturnValue:
        if refusal := refuse_others():
            return refusal
        try:
            wanted = _filter_of(request.args)
        except (KeyError, ValueError):
            return _notice(400, "The filter takes a listed result, and 12 or owner/name#12.")
        active, recent = history.active(), history.matching(wanted, _RECENT_RUNS + 1)
        is_unfiltered = not (wanted.verdict or wanted.number or wanted.before)
        unrelated = replace(wanted, verdict=Verdict.NOT_APPLICABLE)
        return _page(
            "index.html",
            queue=active[:_QUEUED_RUNS],
            more_queued=len(active[_QUEUED_RUNS:]),
            work=fleet.assignments(),
            runners=fleet.runners(),
            branches=site.records.branches.in_use(),
            logs_of=logs.of_run,
            timeout=site.settings.timing.runner_timeout_seconds,
            wanted=wanted,
            repositories=sorted(site.settings.repositories),
            release=release(),
            recent=recent[:_RECENT_RUNS],
            result_of=result_of,
            older=recent[_RECENT_RUNS:] and _query(replace(wanted, before=recent[-2].id)),
            newest=wanted.before and _query(replace(wanted, before="")),
            unrelated=history.matching(unrelated, _TALLIES) if is_unfiltered else [],
            all_unrelated=_query(unrelated),
            intermittent=tallies.most_intermittent(_TALLIES),
            quarantined=tallies.steadiest(_QUEUED_RUNS),
            dismissed=tallies.most_dismissed(_TALLIES),
        )

    @app.get("/runs/<run_id>")
    def run_page(run_id: str) -> ResponseReturnValue:
        if (run := find(run_id)) is None:
            return _notice(404, "There is no such run. Follow the link on its check.")
        assigned = fleet.assignments(run.id) if run.stage.is_active else []
        work = [(item, fleet.progress(item)) for item in assigned]
        begun = cells_begun(work) if run.stage.is_active else site.records.finished_cells(run.id)
        entries, token = logs.of_run(run.id), site.settings.operator_token
        is_operator = bool(token) and _is_operator(token)
        has_way_on = run.stage in views.UNFINISHED
        others = history.of_pull(run.pull) if is_operator or has_way_on else []
        later = [other for other in others if other.is_shown and other.created_at > run.created_at]
        return _page(
            "run.html",
            run=run,
            report=run.report,
            work=work,
            cells=views.cell_views(run, begun, entries),
            patches=views.patches_in_turn(run),
            builds=[entry for entry in entries if entry.cell == "build"],
            timing=site.settings.timing,
            newer=later[-1] if has_way_on and later else None,
            others=others[::-1][:_QUEUED_RUNS] if is_operator and others[1:] else [],
        )

    @app.get("/runs/<run_id>/patches/<finding_id>.patch")
    def patch(run_id: str, finding_id: str) -> ResponseReturnValue:
        run = find(run_id)
        findings = run.report.findings if run and run.report else ()
        text = next((f.patch for f in findings if f.id == finding_id and f.patch), None)
        if run and "in-turn" in request.args:
            text = views.patches_in_turn(run).get(finding_id)
        if text is None:
            return _notice(404, "There is no such patch. Follow the link on the run's page.")
        saved = {"Content-Disposition": f'attachment; filename="kvbot-{finding_id}.patch"'}
        return Response(text.encode(errors="replace"), 200, _HEADERS | saved, "text/x-diff")

    @app.get("/runs/<run_id>/logs/<int:log_id>")
    def log_page(run_id: str, log_id: int) -> ResponseReturnValue:
        run = find(run_id)
        if not (run and log_id <= _LARGEST_ID and (log := logs.get(run.id, log_id))):
            return _notice(404, _NO_LOG)
        return _page("log.html", run=run, log=log)

    @app.get("/branches/<logs_id>/logs/<int:log_id>")
    def base_log_page(logs_id: str, log_id: int) -> ResponseReturnValue:
        if refusal := refuse_others():
            return refusal
        is_valid = re.fullmatch(_RUN_ID, logs_id) and log_id <= _LARGEST_ID
        if not (is_valid and (log := logs.get(logs_id, log_id))):
            return _notice(404, _NO_LOG)
        return _page("log.html", run=None, log=log)


def not_found() -> Response:
    return _notice(404, "There is nothing at this address. Follow the link on a check.")


def _filter_of(asked: Mapping[str, str]) -> RunFilter:
    named, _, number = asked.get("number", "").strip().rpartition("#")
    if not re.fullmatch(r"[0-9]{0,15}", number):
        raise ValueError(number)
    verdict = asked.get("verdict")
    before = re.fullmatch(_RUN_ID, asked.get("before", ""))
    return RunFilter(
        printable(named or asked.get("repository", "")).strip().lower(),
        int(number) if number else None,
        _RESULTS[verdict] if verdict else None,
        before[0] if before else "",
    )


def _query(wanted: RunFilter) -> str:
    return f"?{urlencode({name: value for name, value in vars(wanted).items() if value})}#recent"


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
        "script": _SCRIPT,
        "way_on": way_on,
        "waivers": waivers,
        "views": views,
        "words": words,
        "coverage": coverage,
        "lines": lines,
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
