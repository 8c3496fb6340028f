"""The log of a server or a runner: one line an event, with its ids and without secrets."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from bot.model.runs import Run
from checks.model.errors import KvbotError, describe
from checks.model.phrases import code, printable

log = logging.getLogger(__name__)

_ids: ContextVar[Mapping[str, str] | None] = ContextVar("ids", default=None)
_HIDDEN = "[hidden]"
_CREDENTIALS = re.compile(
    r"(?:gh[pousr]|github_pat)_[\w.-]{8,}"
    r"|(?<=://)[^/\s]+(?=@)"
    r"|(?<=Authorization: )\w+ \S+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
)
# Hiding a shorter secret would hide ordinary words, and so give it away.
_SHORTEST_SECRET = 8


@contextmanager
def about(**ids: str) -> Iterator[None]:
    previous = _ids.set({**(_ids.get() or {}), **ids})
    try:
        yield
    finally:
        _ids.reset(previous)


@contextmanager
def about_run(run: Run) -> Iterator[None]:
    with about(delivery=run.delivery, run=run.id, pull=run.pull.label):
        yield


class Formatter(logging.Formatter):
    """The log's formatter, which writes JSON or text and hides secrets."""

    def __init__(self, as_json: bool, secrets: Iterable[str]) -> None:
        super().__init__()
        self._as_json = as_json
        long_enough = (secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        message, ids = self._clean(record.getMessage()), _ids.get() or {}
        trace = self._clean(self.formatException(record.exc_info)) if record.exc_info else ""
        if not self._as_json:
            line = f"{self.formatTime(record)} {record.levelname} {' '.join(message.split())}"
            return f"{line}\n{trace}".rstrip()
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": message,
            **ids,
            **({"trace": trace} if trace else {}),
        }
        return json.dumps(entry)

    def _clean(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        return printable(_CREDENTIALS.sub(_HIDDEN, text))


def start_logging(as_json: bool, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(Formatter(as_json, secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # DBOS adds a handler of its own only if it finds none.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").propagate = False


def problem_of(run: Run, error: Exception) -> str:
    """Logs what broke a run, and gives the words for its pull request."""
    expected = isinstance(error, KvbotError | OSError)
    log.error("Run %s: %s", run.id, error, exc_info=not expected)
    internal = f"An error in the bot itself: {code(f'{type(error).__name__}: {error}')}."
    return printable(describe(error)) if expected else internal
