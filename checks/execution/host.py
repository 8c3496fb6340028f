"""What the machine lends to a review."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from checks.execution.runtime import Progress
from checks.execution.sandbox import Sandbox


@dataclass(frozen=True)
class Host:
    cache: Path
    find_sandbox: Callable[[], Sandbox]
    progress: Progress = lambda message: None
    is_cancelled: Callable[[], bool] = lambda: False
    use_cached_results: bool = True
    logs: Path | None = None
