"""The webhook: verify a delivery, store it, and answer at once."""

import hashlib
import logging
import re
import time
from collections.abc import Callable
from functools import lru_cache

from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from bot.github.events import Event, MalformedPayload, decode_payload, is_authentic, parse_event
from bot.process.logbook import about
from bot.web.pages import add_pages, not_found
from bot.web.site import Site, add_probes

log = logging.getLogger(__name__)

# GitHub sends nothing larger.
MAX_BODY_BYTES = 25 * 2**20
_WARNING_SECONDS = 3600


def create_app(site: Site, accept: Callable[[str, Event], None]) -> Flask:
    secret, repositories = site.settings.webhook_secret, site.settings.repositories
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES

    @lru_cache
    def warn_of_unknown(repository: str, period: float) -> None:
        log.warning(
            "Ignoring deliveries for %s, which is not in KVBOT_REPOSITORIES. If a repository was "
            "renamed or transferred, put its new name there.",
            repository,
        )

    add_probes(app, site)
    add_pages(app, site)

    @app.post("/webhook")
    def webhook() -> ResponseReturnValue:
        answer, status = receive()
        site.metrics.count_webhook(answer.get("status") or str(status))
        return answer, status

    def receive() -> tuple[dict[str, str], int]:
        body = request.get_data()
        if not is_authentic(secret, body, request.headers.get("X-Hub-Signature-256", "")):
            return {"error": "X-Hub-Signature-256 does not match KVBOT_WEBHOOK_SECRET"}, 401
        kind = request.headers.get("X-GitHub-Event")
        if not kind:
            return {"error": "the X-GitHub-Event header is missing"}, 400
        try:
            is_form = request.mimetype == "application/x-www-form-urlencoded"
            event = parse_event(kind, decode_payload(body, is_form))
        except MalformedPayload as error:
            return {"error": str(error)}, 400
        if event is None:
            return {"status": "ignored", "reason": "this event asks nothing of the bot"}, 202
        if event.repository not in repositories:
            warn_of_unknown(event.repository, time.time() // _WARNING_SECONDS)
            return {"status": "ignored", "reason": "not in KVBOT_REPOSITORIES"}, 202
        delivery = request.headers.get("X-GitHub-Delivery", "")
        if not re.fullmatch(r"[ -~]{1,200}", delivery):
            delivery = hashlib.sha256(body).hexdigest()
        with about(delivery=delivery):
            try:
                accept(delivery, event)
            except Exception as error:
                log.error("Could not store the delivery: %s", str(error).partition("\n")[0])
                return {"error": "the delivery could not be stored; see the server's log"}, 503
            log.info("Accepted %s.%s for %s", kind, event.action, event.repository)
        return {"status": "accepted"}, 202

    @app.errorhandler(HTTPException)
    def as_json(error: HTTPException) -> ResponseReturnValue:
        # Programs, which do not ask for HTML, still get JSON.
        if error.code == 404 and "text/html" in request.accept_mimetypes.values():
            return not_found()
        return {
            "error": "the body is over 25 MB" if error.code == 413 else error.name
        }, error.code or 500

    return app
