"""Remembers attempts by everything that went into them."""

import hashlib
import json
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from checks.execution.attempt import Attempt


class ResultCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, inputs: object) -> Attempt | None:
        try:
            attempt = Attempt.from_json(json.loads(self._path(inputs).read_text()))
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return replace(attempt, cached=True)

    def put(self, inputs: object, attempt: Attempt) -> None:
        # A cache that cannot be written costs a rerun, not a result.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
                json.dump(attempt.to_json(), file)
            Path(file.name).replace(self._path(inputs))

    def _path(self, inputs: object) -> Path:
        return self._folder / f"{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()}.json"
