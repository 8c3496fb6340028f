"""Remembers results by everything that went into them."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from checks.execution.attempt import Attempt
from checks.model import CellResult
from checks.retention import mark_used

Result = TypeVar("Result", Attempt, CellResult)


def digest(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


class ResultCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, inputs: object, parse: Callable[[Mapping[str, Any]], Result]) -> Result | None:
        try:
            result = parse(json.loads(self._path(inputs).read_text()))
        except (OSError, ValueError, LookupError, TypeError):
            return None
        mark_used(self._path(inputs))
        return replace(result, cached=True)

    def put(self, inputs: object, result: Attempt | CellResult) -> None:
        # A cache that cannot be written costs a rerun, not a result.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
                json.dump(asdict(result), file)
            Path(file.name).replace(self._path(inputs))

    def _path(self, inputs: object) -> Path:
        return self._folder / f"{digest(inputs)}.json"
