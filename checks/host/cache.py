"""Remembers evidence by everything that went into them."""

import hashlib
import json
import tempfile
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import checks
from checks.model.stored import Stored
from checks.runtimes.retention import mark_used

Entry = TypeVar("Entry", bound=Stored)


def digest(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


@cache
def code_digest(package: Path) -> str:
    """Covers all of the package, by name and content, so that no file can be left out."""
    sources = sorted(package.rglob("*.py"))
    return digest([(str(f.relative_to(package)), f.read_text("utf-8")) for f in sources])


class ResultCache:
    """Attempts and other evidence, kept on disk by their inputs. No judgement is kept.

    An entry is found again only by the same code of `checks` that made it.
    """

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "results"
        self._code = code_digest(Path(checks.__file__).parent)

    def get(self, inputs: object, kind: type[Entry]) -> Entry | None:
        try:
            result = kind.from_json(json.loads(self._path(inputs).read_text()))
        except (OSError, ValueError, LookupError, TypeError):
            return None
        mark_used(self._path(inputs))
        return result

    def put(self, inputs: object, result: Any) -> None:
        # A cache that cannot be written costs a rerun, not a result.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
                json.dump(asdict(result), file)
            Path(file.name).replace(self._path(inputs))

    def _path(self, inputs: object) -> Path:
        return self._folder / f"{digest((self._code, inputs))}.json"
