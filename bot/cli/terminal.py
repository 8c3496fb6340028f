"""A review's progress: live and in colour on a terminal, and as plain lines in a pipe."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from checks.host.machine import Host
from checks.model.phrases import code, for_terminal
from checks.model.progress import Phase, ReviewProgress
from checks.model.results import CellResult

_STYLES = {
    "bold red": r"^Failed\b|(?<=: )error(?= \[)|(?<=  )(failed|crashed|hung|timed out)(?= \(new)",
    "bold yellow": r"^Incomplete\b|(?<=: )warning(?= \[)|(?<=  )(not run|error)(?=[ :])",
    "bold green": r"^Passed\b|(?<=  )passed(?=[ :])",
    "dim": r"^    \| .*",
}


@dataclass
class _Tracker:
    """What a review has told its host so far."""

    phase: Phase = Phase.PREPARING
    shares: Mapping[str, float] = field(default_factory=dict)
    cells: dict[str, CellResult | None] = field(default_factory=dict)

    @property
    def progress(self) -> str:
        return ReviewProgress.of(self.phase, self.shares, dict(self.cells)).progress

    def following(self, host: Host, show: Callable[[CellResult | None], None]) -> Host:
        def on_phase(phase: Phase) -> None:
            self.phase = phase
            show(None)

        def on_cell(cell_id: str, result: CellResult | None) -> None:
            self.cells[cell_id] = result
            show(result)

        on_forecast = partial(setattr, self, "shares")
        return replace(host, on_phase=on_phase, on_cell=on_cell, on_forecast=on_forecast)


def _failure(result: CellResult) -> str:
    first = result.failures[0] if result.failures else None
    what = f"{code(first.test, 80)}: {code(first.error, 150)}" if first else result.reason
    return f"Failing in {result.id}: {what}"


@contextmanager
def with_live_progress(host: Host) -> Iterator[Host]:
    tracker = _Tracker()
    if not sys.stderr.isatty():

        def print_line(result: CellResult | None) -> None:
            if result and result.is_blamed:
                host.progress(_failure(result))
            # A review that is cut short ends all its other cells at once.
            if result and tracker.shares and (result.seconds or not result.is_missing):
                host.progress(f"      {tracker.progress}")

        yield tracker.following(host, print_line)
        return
    # Imported here, since it takes a tenth as long as a static review.
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[latest]}", style="dim", markup=False),
        console=Console(stderr=True),
        transient=True,
    )
    task = display.add_task(tracker.progress, total=None, latest="")
    keep = partial(display.console.print, markup=False, highlight=False)

    def redraw(result: CellResult | None) -> None:
        display.update(task, description=tracker.progress)
        if result and result.is_blamed:
            keep(for_terminal(_failure(result)), style="red")

    def say(message: str) -> None:
        if tracker.phase is Phase.PREPARING:
            # Notices, such as that of a missing sandbox, must stay on the screen.
            keep(for_terminal(message))
        else:
            display.update(task, latest=" ".join(for_terminal(message).split())[:60])

    with display:
        yield tracker.following(replace(host, progress=say), redraw)


def print_report(text: str, is_for_people: bool) -> None:
    if not (is_for_people and sys.stdout.isatty()):
        sys.stdout.buffer.write(text.encode())
        return
    from rich.console import Console
    from rich.text import Text

    shown = Text(text)
    for style, pattern in _STYLES.items():
        shown.highlight_regex(re.compile(pattern, re.MULTILINE), style)
    Console().print(shown, soft_wrap=True, end="")
