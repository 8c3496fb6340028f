"""Serves the stand-in's API and its git remote on loopback."""

import base64
import json
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from bot.demo.remote import ENVIRONMENT, Remote
from bot.demo.standin_api import Api, Call, Json, NotAUser, Rejected
from bot.demo.standin_app import App

Response = tuple[int, dict[str, str], bytes]
# Raises ValueError for a request that breaks a schema. Takes the route, the query and the body.
Validator = Callable[[str, dict[str, str], Json | None], None]


@dataclass
class Outage:
    """A failure that the stand-in is told to give to some requests.

    The next `times` requests whose route matches get `status`, and a status of 0 hangs up without
    an answer. With `after_write`, the request takes effect first. With `strikes`, only the requests
    that it picks fail. git's requests have the route `git`.
    """

    route: str
    status: int = 502
    times: int = 1
    after_write: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    strikes: Callable[[], bool] = lambda: True


class Server(ThreadingHTTPServer):
    """The stand-in's HTTP server, for its API and its git remote.

    `rejections` lists each request that GitHub would have refused; a correct client has none.
    """

    def __init__(
        self, name: str, remote: Remote, validate: Validator | None, page_size: int, api_path: str
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = self.url + api_path
        self.api = Api(self.api_url, name, remote)
        self.app = App(self.url)
        self._api_path = api_path
        self.requests: list[str] = []
        self.rejections: list[str] = []
        self.outages: list[Outage] = []
        self.former_name = ""
        self.lock = threading.RLock()
        self._validate = validate
        self._page_size = page_size
        self.routes = self.app.routes | self.api.routes() | {"GET /user": lambda call: call.user}

    def answer(self, method: str, target: str, authorization: str, body: bytes) -> Response:
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if (old := f"/repos/{self.former_name}/") in f"{path}/":
            moved = self.url + target.replace(old[:-1], f"/repos/{self.api.name}", 1)
            return 301 if method == "GET" else 307, {"Location": moved}, b'{"message": "Moved"}'
        with self.lock:
            try:
                route, arguments = self._match(method, path)
                self.requests.append(route)
                outage = self._outage(route)
                if outage is None or outage.after_write:
                    user = self.app.authenticate(route, authorization)
                    sent = json.loads(body) if body else None
                    if self._validate:
                        self._validate(route, query, sent)
                    result = self.routes[route](Call(user, sent or {}, query), *arguments)
            except (Rejected, ValueError) as error:
                status = error.status if isinstance(error, Rejected) else 422
                if not isinstance(error, NotAUser):
                    self.rejections.append(f"{status} {method} {path}: {error}")
                return status, {}, json.dumps({"message": str(error)}).encode()
            if outage:
                outage.times -= 1
                return outage.status, outage.headers, b'{"message": "Something went wrong"}'
            headers: dict[str, str] = {}
            if isinstance(result, list):
                result, headers = self._page(result, path, query)
            return 201 if method == "POST" else 200, headers, json.dumps(result).encode()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that is killed in mid-request is no fault of the stand-in's."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def serve_git(self, method: str, target: str, headers: Any, body: bytes) -> Response:
        """git's smart HTTP, for a private repository."""
        basic = base64.b64decode(headers.get("Authorization", "").removeprefix("Basic "))
        if basic.decode().partition(":")[2] not in self.app.tokens:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b""
        with self.lock:
            if outage := self._outage("git"):
                outage.times -= 1
                return outage.status, outage.headers, b""
        variables = {
            "GIT_PROJECT_ROOT": str(self.api.remote.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": urlsplit(target).path.partition(".git")[2],
            "QUERY_STRING": urlsplit(target).query,
            "REQUEST_METHOD": method,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], input=body, env=ENVIRONMENT | variables, capture_output=True
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), fields, content

    def _outage(self, route: str) -> Outage | None:
        matching = (o for o in self.outages if o.times and re.search(o.route, route))
        return next((o for o in matching if o.strikes()), None)

    def _match(self, method: str, path: str) -> tuple[str, list[str]]:
        for route in self.routes:
            concrete = route.replace("{owner}/{repo}", re.escape(self.api.name))
            concrete = concrete.replace(" ", f" {self._api_path}")
            pattern = re.sub(r"\{\w+\}", "([^/]+)", concrete)
            if found := re.fullmatch(pattern, f"{method} {path}", re.IGNORECASE):
                return route, [unquote(part) for part in found.groups()]
        raise Rejected(404, "Not Found")

    def _page(
        self, items: list[Json], path: str, query: dict[str, str]
    ) -> tuple[Any, dict[str, str]]:
        size, page = min(int(query.get("per_page", 30)), self._page_size), int(query.get("page", 1))
        shown = items[(page - 1) * size : page * size]
        following = f"{self.url}{path}?{urlencode({**query, 'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        wrapped = {"total_count": len(items), "check_runs": shown}
        return wrapped if path.endswith("/check-runs") else shown, headers


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def _respond(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith(f"/{self.server.api.name}.git/"):
            response = self.server.serve_git(self.command, self.path, self.headers, body)
        elif urlsplit(self.path).path.endswith("/settings/apps/new"):
            form = dict(parse_qsl(f"{urlsplit(self.path).query}&{body.decode()}"))
            location = self.server.app.register(form["manifest"], form["state"])
            response = 302, {"Location": location}, b""
        else:
            authorization = self.headers.get("Authorization", "")
            response = self.server.answer(self.command, self.path, authorization, body)
        status, headers, content = response
        if not status:
            return
        self.send_response(status)
        defaults = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in (defaults | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _respond

    def log_message(self, format: str, *args: object) -> None:
        """The requests are kept on the server instead."""
