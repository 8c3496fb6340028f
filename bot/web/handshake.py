"""The page that takes a browser to GitHub with the App's manifest, and hears what comes back."""

import hmac
import json
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue

from bot.web.pages import STYLE
from bot.web.server import run_server
from checks.model.errors import KvbotError


class Handshake:
    """The exchange, through the operator's browser, in which GitHub creates the App.

    Both of its pages require the secret `state`, so no other page or user of this machine can take
    part.
    """

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self.state = secrets.token_urlsafe(24)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.start_url, self.return_url = f"{origin}/?state={self.state}", f"{origin}/created"

    def wait(
        self, action: str, manifest: Mapping[str, object], finish: Callable[[str], str]
    ) -> str:
        """`finish` takes GitHub's code, and gives the address where the App is installed."""
        app, result, once = Flask(__name__, static_folder=None), Future[str](), threading.Lock()

        def page(**values: object) -> str:
            return render_template("setup.html", style=STYLE, **values)

        @app.before_request
        def require_state() -> ResponseReturnValue | None:
            if hmac.compare_digest(request.args.get("state", "").encode(), self.state.encode()):
                return None
            return page(problem="Open the address that `kvbot setup` printed."), 403

        @app.get("/")
        def start() -> ResponseReturnValue:
            return page(action=action, manifest=manifest, text=json.dumps(manifest))

        @app.get("/created")
        def created() -> ResponseReturnValue:
            if not request.args.get("code") or not once.acquire(blocking=False):
                return page(problem="This address has no code, or has been used."), 400
            try:
                install = finish(request.args["code"])
            except Exception as error:
                # A moment later, so that the browser has its answer before the process ends.
                threading.Timer(0.5, result.set_exception, [error]).start()
                said = str(error) if isinstance(error, KvbotError) else "See the terminal."
                return page(problem=said), 502
            threading.Timer(0.5, result.set_result, [install]).start()
            return page(install=install)

        threading.Thread(target=run_server, args=(self._listener, app), daemon=True).start()
        return result.result()
