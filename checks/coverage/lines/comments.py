"""The words for changed lines that did not run, and for those that no test checks."""

from collections.abc import Sequence

from checks.model.lines import Mutant, Spot
from checks.model.phrases import code, count, listing
from checks.verdict.lines import Runners

_CONDITIONS = 3


def unrun_message(
    block: Sequence[Spot], is_called: bool, ran_failing: bool, home: str | None
) -> str:
    """With `ran_failing`, some test that fails got there."""
    first, lines = block[0], sorted({line for spot in block for line in spot.lines})
    where = code(first.function or first.path)
    # The innermost tell most.
    conditions = listing([code(text, 100) for text in first.conditions[-_CONDITIONS:]])
    if ran_failing:
        cause = f"No test that passes runs this part of {where}."
    elif not is_called:
        cause = f"No test {'calls' if first.function else 'imports'} {where}."
    elif first.catches:
        cause = f"No test makes {where} catch {code(first.catches)}."
    elif conditions:
        cause = f"No test runs {where} with {conditions}."
    else:
        cause = f"No test gets to this part of {where}."
    if lines[1:]:
        what = (
            f"So {count(len(lines), 'changed line')}, from {lines[0]} to {lines[-1]}, are untested."
        )
    else:
        what = "So this branch is untested." if first.is_arm else "So this line is untested."
    place = f" to {code(home)}" if home else ""
    pragma = "# pragma: no cover" if first.path.endswith(".py") else "// pragma: no cover"
    return (
        f"{cause} {what} Add a test{place} that gets here and checks the result. "
        f"If none can, mark the code with {code(pragma)}."
    )


def survivor_message(mutant: Mutant, runners: Sequence[Runners]) -> str:
    names = [code(test or each.cell.id, 80) for each in runners for test in each.tests]
    names = list(dict.fromkeys(names))
    return (
        f"Every test still passes with {mutant.what}. {listing(names, limit=3)} "
        f"{'run' if names[1:] else 'runs'} this line, but would not notice if it were wrong. "
        "Check a case in which it changes the result."
    )
