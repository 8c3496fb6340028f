"""A stand-in for GitHub's API of workflow runs, which the real `gh` reaches on a Unix socket."""

import io
import json
import socketserver
import tempfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tests.support.bot import NAME

HOST = "github.localhost"


@contextmanager
def serving_builds(folder, builds, libraries):
    """Gives `gh`'s variables.

    `builds` holds the answers about each commit in turn, of which the last repeats. `libraries`
    holds the commit and the file that each run uploaded.
    """

    def answer(path, query):
        if path == f"/repos/{NAME}/actions/workflows/build.yml/runs":
            answers = builds.get(query["head_sha"][0], [[]])
            runs = answers.pop(0) if answers[1:] else answers[0]
            fields = ("id", "status", "conclusion")
            listed = [dict(zip(fields, run, strict=True)) for run in runs]
            return json.dumps({"workflow_runs": listed}).encode()
        *_, run, kind = path.split("/")
        commit, library = libraries[int(run)]
        if kind == "artifacts":
            url = f"http://api.{HOST}/{run}/zip"
            artifact = {"name": f"libmxnet-{commit}", "archive_download_url": url}
            return json.dumps({"artifacts": [artifact]}).encode()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.write(library, library.name)
        return packed.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            body = answer(address.path, parse_qs(address.query))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + body)

    # The path of a socket must be short.
    with (
        tempfile.TemporaryDirectory() as short,
        socketserver.UnixStreamServer(f"{short}/api", Handler) as server,
    ):
        (folder / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {short}/api\n')
        threading.Thread(target=server.serve_forever).start()
        try:
            yield {
                **{"GH_CONFIG_DIR": str(folder), "GH_HOST": HOST, "GH_NO_UPDATE_NOTIFIER": "1"},
                **{"GH_TOKEN": "token", "GH_REPO": NAME, "WORKFLOW": "build.yml"},
            }
        finally:
            server.shutdown()
