"""A base's health, for a terminal."""

from collections.abc import Sequence

from checks.model.phrases import for_terminal
from checks.render import words
from checks.verdict.health import Health


def render_health(sha: str, cells: Sequence[Health]) -> str:
    results, lines = [cell.result for cell in cells], []
    width = max((len(result.id) for result in results), default=0)
    for cell in cells:
        result = cell.result
        lines.append(f"{result.id:<{width}}  {words.health(result)}: {result.reason}")
        for failure in result.failures:
            is_unsteady = failure.test in cell.unsteady
            how = "fails now and then" if is_unsteady else "fails"
            lines.append(f"  {failure.test} {how}: {failure.error}")
            if not is_unsteady:
                lines += (f"    | {line}" for line in failure.detail.splitlines())
        if cell.is_red:
            lines.append(f"  To run it again: {words.base_command(sha, result.id)}")
    counts = words.health_counts(results) or "it has no cell"
    lines += ["", f"{sha[:10]} is ready as a base: {counts}."]
    return for_terminal("\n".join(lines).lstrip()) + "\n"
