"""The report of a trial of the GPU cells on an untouched release, as Markdown."""

from collections.abc import Mapping, Sequence

from checks.model.phrases import code, shorten
from checks.render import words
from checks.render.markup import fenced, folded, prose, within
from checks.verdict.conclude import Verdict
from checks.verdict.health import Health

_DETAILS_BYTES = 40_000


def verdict_of(cells: Sequence[Health]) -> Verdict:
    """With no change to judge, nothing is excused."""
    if any(cell.result.outcome.is_failure for cell in cells):
        return Verdict.FAILED
    is_whole = cells and all(cell.result.has_passed for cell in cells)
    return Verdict.PASSED if is_whole else Verdict.INCOMPLETE


def render_trial(facts: Mapping[str, str], cards: str, cells: Sequence[Health]) -> str:
    results = [cell.result for cell in cells]
    rows = (
        f"| {code(cell.id)} | {words.health(cell)} | {cell.seconds:.0f} s "
        f"| {prose(shorten(cell.reason, 300), in_table=True)} |"
        for cell in results
    )
    details = (
        folded(
            "A failure",
            f"{prose(f'{code(cell.failures[0].test)} in {code(cell.id)}')}\n\n"
            + fenced(shorten(cell.failures[0].detail or cell.failures[0].error, 2500)),
        )
        for cell in results
        if cell.failures
    )
    sections = (
        f"**GPU cells on an untouched release: {words.health_counts(results)}.**",
        "\n".join(f"- {name}: {prose(value)}" for name, value in facts.items()),
        fenced(cards),
        "\n".join(("| Cell | Result | Time | Detail |", "|---|---|---|---|", *rows)),
        within(details, _DETAILS_BYTES),
    )
    return "\n\n".join(filter(None, sections)) + "\n"
