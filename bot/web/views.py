"""What the pages say about a run. Pure."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from bot.model.branches import Branch, BranchHealth, CellHealth
from bot.model.commands import COMMAND
from bot.model.runs import Run, RunStatus
from bot.store.logs import LogEntry
from checks.change.patches import PatchSeries
from checks.failures.findings import reproduction
from checks.model.cells import needs_gpu
from checks.model.phrases import printable
from checks.model.results import Cause, CellResult, Outcome
from checks.outcomes.logs import Purpose
from checks.render import words
from checks.render.markup import CODE_SPAN
from checks.verdict.conclude import Share, Verdict

# A quarantined test that has passed in so many runs in a row may leave the quarantine.
STEADY_RUNS = 20
# A run's page shows at most so many changed lines.
LINES_SHOWN = 3_000
FINDINGS_SHOWN = 500
# A run that stays so has no verdict, and a newer one may take its place.
UNFINISHED = (RunStatus.AWAITING_APPROVAL, RunStatus.BROKEN, RunStatus.CANCELLED)
# A frame's line, and the source and markers that are indented below it.
_OWN_FRAMES = re.compile(
    r'((?:^  File "[^"\n]{0,300}/payload/[^"\n]{0,300}", line .*\n(?:    .*\n)*)+)', re.MULTILINE
)


@dataclass(frozen=True)
class Badge:
    """The mark and the word with which a page shows the state of a run or a cell.

    Either is enough alone. `tone` only adds colour.
    """

    mark: str
    word: str
    tone: str


_VERDICTS: Mapping[Verdict | RunStatus, Badge] = {
    Verdict.PASSED: Badge("✓", "Passed", "good"),
    Verdict.FAILED: Badge("✗", "Failed", "bad"),
    Verdict.INCOMPLETE: Badge("!", "Incomplete", "open"),
    Verdict.NOT_APPLICABLE: Badge("·", "Not applicable", "quiet"),
}
_STATUSES = {
    RunStatus.REVIEWING: Badge("…", "Reading the change", "busy"),
    RunStatus.TESTING: Badge("…", "Testing", "busy"),
    RunStatus.TIMING: Badge("…", "Timing", "busy"),
    RunStatus.AWAITING_GPU: Badge("…", "Waiting for GPU cells", "busy"),
    RunStatus.AWAITING_APPROVAL: Badge("!", "Awaiting approval", "open"),
    RunStatus.BROKEN: Badge("!", "Could not finish", "open"),
    RunStatus.CANCELLED: Badge("·", "Cancelled", "quiet"),
}


RESULTS: Mapping[Verdict | RunStatus, Badge] = {
    **_VERDICTS,
    **{status: _STATUSES[status] for status in UNFINISHED},
}
_PURPOSES: Mapping[str, str] = {
    Purpose.EXPERIMENT: "an experiment of the bot's",
    Purpose.DEBUGGER: "under gdb",
}


@dataclass(frozen=True)
class CellView:
    """One cell, as a run's page shows it.

    `result` is None until the cell has one.
    """

    anchor: str
    id: str
    badge: Badge
    result: CellResult | None
    logs: Sequence[LogEntry]
    command: str

    @property
    def group(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]


def prose(message: str) -> Markup:
    """One of the bot's messages, in which only backticks have a meaning."""
    parts = CODE_SPAN.split(printable(message))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part)
        for index, part in enumerate(parts)
    )


def run_badge(run: Run) -> Badge:
    if run.stage is RunStatus.DONE and run.report:
        return _VERDICTS[run.report.verdict]
    return _STATUSES[run.stage]


def verdict_detail(run: Run) -> str:
    if run.stage is RunStatus.DONE and run.report:
        detail = words.verdict_detail(run.report)
        return detail[:1].upper() + detail[1:]
    if run.stage is RunStatus.AWAITING_APPROVAL:
        return f"A maintainer can start the tests by commenting `{COMMAND} {run.pull.head}`."
    return run.problem


def quarantine_entry(cell: str, test: str) -> str:
    """The line to paste into the list of `tests.quarantine`."""
    return json.dumps(cell if test in ("", cell) else f"{cell}::{test}", ensure_ascii=False) + ","


def ailing(health: BranchHealth) -> list[CellHealth]:
    """The red cells, those that once passed first, and then the intermittent ones."""
    cells = (c for c in health.cells if c.tests or c.result.outcome is Outcome.ERROR)
    return sorted(cells, key=lambda cell: (not cell.red, not cell.last_passed))


def health_badge(health: BranchHealth) -> Badge:
    if health.unread or health.problem:
        return Badge("!", "could not be read" if health.unread else "could not be run", "open")
    if not health.commit:
        return Badge("○", "not run yet", "quiet")
    said = words.health_counts([cell.result for cell in health.cells]) or "no cell"
    if any(cell.red for cell in health.cells):
        return Badge("✗", said, "bad")
    # Only CPU runners keep a base ready.
    share = Share([cell.result for cell in health.cells if not needs_gpu(cell.result.id)])
    is_sound = share.verdict is Verdict.PASSED and not ailing(health)
    return Badge("✓", said, "good") if is_sound else Badge("!", said, "open")


def intermittent_at_tips(branches: Sequence[Branch]) -> list[tuple[Branch, str]]:
    """Each such test, as its line for the quarantine."""
    return [
        (branch, quarantine_entry(cell.result.id, test.name))
        for branch in branches
        for cell in branch.health.cells
        for test in cell.intermittent
    ]


def stretches(log: str) -> list[tuple[int, str]]:
    """A log in parts, each with the number of the bot's own frames that it is, or with 0."""
    parts = _OWN_FRAMES.split(log)
    return [(n % 2 and part.count('File "'), part) for n, part in enumerate(parts) if part.strip()]


def pull_link(run: Run) -> str:
    return run.pull.url if run.pull.url.startswith(("https://", "http://")) else ""


def side(run: Run, sha: str) -> str:
    return "head" if sha == run.pull.head else "base"


def tries(run: Run, logs: Sequence[LogEntry]) -> dict[str, list[LogEntry]]:
    """A cell is run many times for triage and timing, so those that ended alike go together."""
    alike: dict[str, list[LogEntry]] = {}
    for entry in sorted(logs, key=lambda entry: entry.purpose != Purpose.TEST):
        name = f"{side(run, entry.sha)}, {entry.outcome.replace('_', ' ')}"
        alike.setdefault(_PURPOSES.get(entry.purpose, name), []).append(entry)
    return alike


def patches_in_turn(run: Run) -> dict[str, str]:
    """By the finding's id, each as it applies after those that the page shows above it."""
    series = defaultdict[str, PatchSeries](PatchSeries)
    return {
        f.id: series[f.test.path if f.test else f.path].add(f.patch)
        for f in (run.report.findings[:FINDINGS_SHOWN] if run.report else ())
        if f.patch
    }


def cell_views(
    run: Run, begun: Mapping[str, CellResult | None], logs: Sequence[LogEntry]
) -> list[CellView]:
    """The cells that runners have `begun` stand in for the results that the report lacks."""
    views, logs_of = [], defaultdict[str, list[LogEntry]](list)
    for entry in logs:
        logs_of[entry.cell].append(entry)
    cells = sorted(run.report.cells if run.report else (), key=lambda cell: cell.id)
    for number, cell in enumerate(cells, 1):
        result = begun.get(cell.id) if cell.is_waiting else cell
        if result:
            badge = _cell_badge(result)
        elif not run.stage.is_active:
            badge = Badge("!", "not finished" if logs_of[cell.id] else "not run", "open")
        elif cell.id in begun:
            badge = Badge("…", "running", "busy")
        else:
            badge = Badge("○", "queued", "quiet")
        command = _command(run, result)
        views.append(CellView(f"cell-{number}", cell.id, badge, result, logs_of[cell.id], command))
    return views


def worst_first(cells: Sequence[CellView]) -> list[CellView]:
    tones = ("bad", "open", "busy", "quiet", "good")
    return sorted(cells, key=lambda cell: tones.index(cell.badge.tone))


def _cell_badge(cell: CellResult) -> Badge:
    word = words.result(cell)
    if cell.is_quarantined:
        return Badge("≈", word, "quiet")
    if cell.is_blamed:
        return Badge("✗", word, "bad")
    if cell.is_missing:
        return Badge("!", word, "open")
    if cell.is_slower:
        return Badge("!", "slower", "open")
    if cell.has_passed:
        return Badge("✓", word, "good")
    return Badge("≈" if cell.cause is Cause.PREEXISTING else "·", word, "quiet")


def _command(run: Run, cell: CellResult | None) -> str:
    if not cell or not cell.outcome.is_failure:
        return ""
    seed = cell.failures[0].seed if cell.failures else None
    return reproduction(run.target, run.pull.head, cell.id, seed)
