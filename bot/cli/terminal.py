"""What only a terminal gets: a live display of progress, and colour. Pipes stay plain."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from checks.execution.host import Host
from checks.model import CellResult, Phase
from checks.phrases import for_terminal

_STYLES = {
    "bold red": r"^Failed\b|(?<=: )error(?= \[)|(?<=  )(failed|crashed|hung|timed out)(?= \(new)",
    "bold yellow": r"^Incomplete\b|(?<=: )warning(?= \[)|(?<=  )(not run|error)(?=[ :])",
    "bold green": r"^Passed\b|(?<=  )passed(?=[ :])",
    "dim": r"^    \| .*",
}


@contextmanager
def with_live_progress(host: Host) -> Iterator[Host]:
    if not sys.stderr.isatty():
        yield host
        return
    # Imported here, since it takes a tenth as long as a static review.
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.fields[done]}"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("{task.fields[latest]}", style="dim", markup=False),
        console=Console(stderr=True),
        speed_estimate_period=3600,
        transient=True,
    )
    task = display.add_task(Phase.PREPARING.activity, total=None, done="", latest="")

    def on_phase(phase: Phase, cells: int) -> None:
        nonlocal task
        display.remove_task(task)
        task = display.add_task(phase.activity, total=cells or None, done="", latest="")

    def on_cell(cell_id: str, result: CellResult | None) -> None:
        display.advance(task, bool(result))
        [now] = display.tasks
        display.update(task, done=f"{now.completed:.0f}/{now.total or '?'}")
        if result and result.is_blamed:
            failed = for_terminal(f"{cell_id}: {result.reason}")
            display.console.print(failed, style="red", markup=False, highlight=False)

    def say(message: str) -> None:
        if display.tasks[0].description == Phase.PREPARING.activity:
            # Notices, such as that of a missing sandbox, must stay on the screen.
            display.console.print(for_terminal(message), markup=False, highlight=False)
        else:
            display.update(task, latest=" ".join(for_terminal(message).split())[:60])

    with display:
        yield replace(host, progress=say, on_phase=on_phase, on_cell=on_cell)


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
