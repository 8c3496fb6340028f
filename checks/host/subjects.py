"""Sets up static analysis on a machine."""

from functools import cache
from pathlib import Path

from checks.analysis.python.parsed import ParsedFiles
from checks.analysis.scope import Scope
from checks.analysis.subject import Subject
from checks.host.blob_cache import BlobCache
from checks.host.machine import Host


def subject_of(scope: Scope, host: Host) -> Subject:
    """The change for static analysis, which fetches the wheel's sources only if it needs them."""

    def wheel(number: str = "") -> Path:
        from checks.runtimes.wheel import ensure_wheel_sources

        number = number or scope.configured_library.wheel.number
        return ensure_wheel_sources(host.cache, number, host.progress)

    return Subject(scope, cache(wheel), wheel, ParsedFiles(BlobCache(host.cache)))
