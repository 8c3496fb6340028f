"""The changed lines with a mark on each, for a terminal, as Markdown and for the run's page."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from checks.model.lines import ChangedLine, LineState
from checks.model.phrases import code, count, listing, printable, shorten
from checks.render.markup import fenced, folded, prose, within


@dataclass(frozen=True)
class Mark:
    """How a state is shown: `sign` beside a line, and `words` after a number of lines."""

    sign: str
    words: str
    needs_attention: bool = False


# A sign that the coverage map has too means the same there.
MARKS = {
    LineState.UNCOMPILED: Mark("!", "not compiled", needs_attention=True),
    LineState.UNRUN: Mark("✗", "not run", needs_attention=True),
    LineState.UNMEASURED: Mark("?", "unmeasured"),
    LineState.ELSEWHERE: Mark("→", "out of reach here", needs_attention=True),
    LineState.UNCHECKED: Mark("~", "ran unchecked", needs_attention=True),
    LineState.RAN: Mark("•", "ran"),
    LineState.CHECKED: Mark("✓", "checked"),
    LineState.NO_COVER: Mark("#", "exempt by pragma"),
    LineState.EXEMPT: Mark("-", "exempt"),
}
_WORST_FIRST = sorted(LineState, key=lambda state: not MARKS[state].needs_attention)
_LINE_CHARACTERS = 200
# Blank lines and comments are not recorded, so a small step in the numbers parts nothing.
_STEP_WITHIN_A_HUNK = 3
_SPANS_IN_A_SENTENCE = 20
_TERMINAL_LINES, _MARKDOWN_LINES = 200, 120
# In UTF-8 bytes.
_LISTING_BUDGET, _PRAGMAS_BUDGET = 8_000, 2_000


@dataclass(frozen=True)
class FileExcerpt:
    """The lines that are shown of one file, in hunks. Each text is one printable line.

    `tally` and `needs_attention` speak of all the file's changed lines.
    """

    path: str
    tally: str
    needs_attention: bool
    hunks: Sequence[Sequence[ChangedLine]]


@dataclass(frozen=True)
class Excerpt:
    """As many of the changed lines as there is room for, with the worst file first.

    `legend` explains each mark that is shown. `left_out` is a sentence about any other lines.
    """

    files: Sequence[FileExcerpt]
    legend: Sequence[str]
    left_out: str


def by_file(lines: Iterable[ChangedLine]) -> dict[str, list[ChangedLine]]:
    files: dict[str, list[ChangedLine]] = {}
    for line in lines:
        files.setdefault(line.path, []).append(line)
    return files


def needs_attention(lines: Iterable[ChangedLine]) -> bool:
    return any(MARKS[line.state].needs_attention for line in lines)


def tally(lines: Sequence[ChangedLine]) -> str:
    return f"{count(len(lines), 'changed line')}: {_counts(lines)}"


def pragmas(lines: Sequence[ChangedLine]) -> Iterator[str]:
    """Sentences that name every line which its author exempted from being run."""
    for path, exempted in by_file(x for x in lines if x.state is LineState.NO_COVER).items():
        spans = _runs(exempted, step=1)
        for start in range(0, len(spans), _SPANS_IN_A_SENTENCE):
            some = spans[start : start + _SPANS_IN_A_SENTENCE]
            noun = "line" if sum(map(len, some)) == 1 else "lines"
            numbers = listing([_span(span) for span in some], limit=len(some))
            yield f"`pragma: no cover` exempts {noun} {numbers} of {code(path)}."


def excerpt(lines: Sequence[ChangedLine], limit: int) -> Excerpt:
    """The lines that need attention get their room before any other, in whichever file."""
    files = dict(sorted(by_file(lines).items(), key=lambda item: _badness(item[1])))
    ranked = sorted(itertools.chain.from_iterable(files.values()), key=_urgency)
    shown, rest = ranked[:limit], ranked[limit:]
    excerpts = [
        FileExcerpt(path, _counts(files[path]), needs_attention(files[path]), _hunks(own))
        for path, own in by_file(shown).items()
    ]
    left_out = (
        f"Not shown: {count(len(rest), 'more line')} ({_counts(rest)}). "
        "`kvbot review --format json` lists them all."
    )
    return Excerpt(excerpts, _legend(shown), left_out if rest else "")


def lines_for_terminal(lines: Sequence[ChangedLine]) -> tuple[list[str], list[str]]:
    """Rows that must stay as they are, and then remarks that may be wrapped."""
    if not lines:
        return [], []
    if not needs_attention(lines):
        return [tally(lines)], list(pragmas(lines))
    shown, rows = excerpt(lines, _TERMINAL_LINES), [tally(lines)]
    for file in shown.files:
        rows.append(_one_line(file.path))
        rows += (f"  {row}".rstrip() for row in _rows(file))
    return rows, list(filter(None, (shown.left_out, *shown.legend, *pragmas(lines))))


def lines_markdown(lines: Sequence[ChangedLine]) -> str:
    """The files that need attention stay in sight, as do the pragmas. The others fold away."""
    if not lines:
        return ""
    limit = _MARKDOWN_LINES
    while len((marked := _marked_files(lines, limit)).encode()) > _LISTING_BUDGET:
        limit = limit * 2 // 3
    exempted = within(map(prose, pragmas(lines)), _PRAGMAS_BUDGET, noun="more such lists")
    return "\n\n".join(filter(None, (marked, exempted)))


def _marked_files(lines: Sequence[ChangedLine], limit: int) -> str:
    shown = excerpt(lines, limit)
    in_sight = [_fenced_file(file) for file in shown.files if file.needs_attention]
    others = [_fenced_file(file) for file in shown.files if not file.needs_attention]
    remarks = [prose(text) for text in (shown.left_out, "; ".join(shown.legend)) if text]
    if not needs_attention(lines):
        return folded(tally(lines), "\n\n".join((*others, *remarks)))
    if others:
        in_sight.append(folded(count(len(others), "other file"), "\n\n".join(others)))
    return "\n\n".join((f"**{tally(lines)}.**", *in_sight, *remarks))


def _fenced_file(file: FileExcerpt) -> str:
    return "\n\n".join((prose(code(file.path)), fenced("\n".join(_rows(file)))))


def _rows(file: FileExcerpt) -> Iterator[str]:
    width = len(str(file.hunks[-1][-1].line))
    for index, hunk in enumerate(file.hunks):
        if index:
            yield ""
        for line in hunk:
            yield f"{MARKS[line.state].sign} {line.line:>{width}}  {line.text}".rstrip()


def _badness(lines: Sequence[ChangedLine]) -> list[int]:
    """Sorts first the file with the most lines in the worst state."""
    numbers = Counter(line.state for line in lines)
    return [-numbers[state] for state in _WORST_FIRST]


def _urgency(line: ChangedLine) -> int:
    """Lines that need no attention rank alike, so that they are cut off in their order."""
    return _WORST_FIRST.index(line.state) if MARKS[line.state].needs_attention else len(MARKS)


def _counts(lines: Iterable[ChangedLine]) -> str:
    numbers = Counter(line.state for line in lines)
    return ", ".join(f"{numbers[s]:,} {MARKS[s].words}" for s in _WORST_FIRST if numbers[s])


def _legend(lines: Iterable[ChangedLine]) -> list[str]:
    states = {line.state for line in lines}
    return [f"`{MARKS[s].sign}` {s.meaning}" for s in _WORST_FIRST if s in states]


def _hunks(lines: Sequence[ChangedLine]) -> list[list[ChangedLine]]:
    """In order, and without the indentation that they all share."""
    ordered = sorted(lines, key=lambda line: line.line)
    texts = [_one_line(line.text) for line in ordered]
    margin = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
    tidied = [replace(x, text=text[margin:]) for x, text in zip(ordered, texts, strict=True)]
    return _runs(tidied, _STEP_WITHIN_A_HUNK)


def _one_line(text: str) -> str:
    """A line break would let the text draw a row of its own, with any mark."""
    flat = printable(text.rstrip()).replace("\n", " ").expandtabs(4)
    return shorten(flat, _LINE_CHARACTERS)


def _runs(lines: Iterable[ChangedLine], step: int) -> list[list[ChangedLine]]:
    """Parts the lines wherever the numbers rise by more than `step`."""
    runs: list[list[ChangedLine]] = []
    for line in lines:
        if runs and line.line - runs[-1][-1].line <= step:
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _span(run: Sequence[ChangedLine]) -> str:
    return f"{run[0].line} to {run[-1].line}" if len(run) > 1 else str(run[0].line)
