"""The `bench/` cells: whether a change makes kvstore slower than its base."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.bench.pairs import run_pair
from checks.bench.samples import median_interval
from checks.failures.anchors import Anchors
from checks.failures.findings import reproduction
from checks.host.cache import ResultCache
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import CutShort, RunnerError, describe
from checks.model.failures import Failure
from checks.model.findings import SLOWDOWN, Basis, Category, Finding, Level
from checks.model.phrases import code, count, listing
from checks.model.results import CellResult, Comparison, Outcome, Speed
from checks.outcomes.attempt import Attempt
from checks.plan.planner import not_run
from checks.run.rig import TestRig


def compare(rig: TestRig, cell: Cell) -> CellResult:
    """Call it when the rig is running nothing else."""
    scope, unrun = rig.scope, not_run(rig.scope, cell, "")
    if scope.library.unbuilt and not any(
        file.path.endswith(".py") for file in scope.implementation
    ):
        return replace(unrun, reason="the change's C++ was not built, so there is nothing to time")
    try:
        prepared, scope = rig.prepared(), rig.scope
        if problem := prepared.obstacle or prepared.base_problem:
            return replace(unrun, reason=problem)
        if scope.library.is_built and scope.change.base.sha not in prepared.launcher.builds:
            return replace(unrun, reason="the base has no library of its own to time")
        with rig.lease(cell) as launcher:
            cache = ResultCache(rig.host.cache / "results")
            sides = [launcher.inputs(side, cell) for side in (scope.change.base, scope.change.head)]
            inputs = (sides, repr(scope.config.bench), scope.library.unbuilt, unrun.required)
            if rig.host.use_cached_results and (known := cache.get(inputs, CellResult.from_json)):
                return known
            rig.host.progress(f"Timing {cell.id} against the base")
            rig.host.on_cell(cell.id, None)
            result = _compared(launcher, cell, unrun)
            # Forks of one import share its layout in memory, which a warning must not rest on.
            if result.is_slower and cell.forked:
                result = _compared(launcher, replace(cell, forked=False), unrun)
    except CutShort as error:
        return replace(unrun, reason=describe(error))
    except (RunnerError, OSError) as error:
        return replace(unrun, outcome=Outcome.ERROR, reason=describe(error))
    # Noise belongs to the moment, and is not worth remembering.
    if result.comparisons and all(c.speed is not Speed.INCONCLUSIVE for c in result.comparisons):
        cache.put(inputs, result)
    return result


def _compared(launcher: CellLauncher, cell: Cell, unrun: CellResult) -> CellResult:
    scope, pairs = launcher.scope, list[tuple[Attempt, Attempt]]()
    settings, judged = scope.config.bench, dict[str, Comparison]()
    while len(pairs) < settings.pairs or (_is_open(judged) and len(pairs) < settings.max_pairs):
        launcher.take_turn()
        pairs.append(run_pair(replace(launcher, take_turn=lambda: None), cell, len(pairs)))
        failed = [
            (s, a)
            for s, a in zip(("base", "head"), pairs[-1], strict=True)
            if not a.measurements or a.outcome is not Outcome.PASSED
        ]
        if failed:
            side, attempt = min(failed, key=lambda pair: _was_left_waiting(pair[1]))
            return replace(unrun, reason=f"the {side} could not be timed: {attempt.reason}")
        if len(pairs) >= settings.pairs:
            latest = judge(pairs, 1 + settings.threshold_percent / 100)
            settled = {name: c for name, c in judged.items() if c.speed is not Speed.INCONCLUSIVE}
            judged = {comparison.workload: comparison for comparison in latest} | settled
    if not (comparisons := tuple(judged.values())):
        return replace(unrun, reason="the base and the head have no timing in common")
    reason = _summary(comparisons) + (
        "; its C++ was not built or timed" if scope.library.unbuilt else ""
    )
    return replace(
        unrun,
        outcome=Outcome.PASSED,
        reason=reason,
        comparisons=comparisons,
        seconds=round(sum(head.seconds for _, head in pairs), 1),
        cpu_seconds=round(sum(attempt.cpu_seconds for pair in pairs for attempt in pair), 1),
    )


def _is_open(judged: Mapping[str, Comparison]) -> bool:
    speeds = {comparison.speed for comparison in judged.values()}
    return Speed.INCONCLUSIVE in speeds and Speed.SLOWER not in speeds


def _was_left_waiting(attempt: Attempt) -> bool:
    return any(failure.error_type == "TurnNeverCame" for failure in attempt.failures)


def judge(pairs: Sequence[tuple[Attempt, Attempt]], limit: float) -> Iterator[Comparison]:
    """A pair counts once, as the median of its turns: turns of one process are not independent."""
    timed = [[{m.name: m.seconds for m in side.measurements} for side in pair] for pair in pairs]
    for name in timed[0][0]:
        turns = [
            list(zip(base.get(name, ()), head.get(name, ()), strict=False)) for base, head in timed
        ]
        if not all(turns) or not all(base and head for pair in turns for base, head in pair):
            continue
        ratios = [statistics.median(head / base for base, head in pair) for pair in turns]
        low, high = median_interval(ratios)
        if low > limit:
            speed = Speed.SLOWER
        elif high > limit:
            speed = Speed.INCONCLUSIVE
        else:
            speed = Speed.FASTER if high < 1 / limit else Speed.NOT_SLOWER
        microseconds = 1e6 * statistics.median(base for pair in turns for base, _ in pair)
        numbers = (statistics.median(ratios), low, high, microseconds)
        yield Comparison(name, speed, *(round(number, 3) for number in numbers))


def _summary(comparisons: Sequence[Comparison]) -> str:
    for speed in (Speed.SLOWER, Speed.INCONCLUSIVE):
        if found := [c for c in comparisons if c.speed is speed]:
            worst = max(found, key=lambda c: c.ratio)
            return (
                f"{speed} in {len(found)} of {count(len(comparisons), 'timing')}: {_figure(worst)}"
            )
    worst = max(comparisons, key=lambda c: c.ratio)
    return f"not slower in {count(len(comparisons), 'timing')}; at worst {_figure(worst)}"


def _figure(comparison: Comparison) -> str:
    interval = f"95% interval {comparison.low:.2f} to {comparison.high:.2f}"
    return f"{code(comparison.workload)} at {comparison.ratio:.2f} times the base ({interval})"


def speed_notes(cells: Sequence[CellResult]) -> Iterator[str]:
    for cell in cells:
        if not cell.is_slower and any(c.speed is Speed.INCONCLUSIVE for c in cell.comparisons):
            yield f"{code(cell.id)} was too noisy to rule out a slowdown. It is {cell.reason}."


def slowdown_findings(scope: Scope, cells: Sequence[CellResult]) -> Iterator[Finding]:
    level = scope.config.level(SLOWDOWN, Level.WARNING)
    for cell in cells:
        slower = [c for c in cell.comparisons if c.speed is Speed.SLOWER]
        if not slower or level is None:
            continue
        slower.sort(key=lambda comparison: -comparison.ratio)
        operations = tuple(dict.fromkeys(c.workload.partition(",")[0] for c in slower))
        anchors = Anchors(scope).candidates(Failure("", "", "", operations=operations), "")
        clock = "wall time" if "/gpu/" in cell.id else "CPU time"
        change, figures = scope.change.origin, listing([_figure(c) for c in slower], limit=3)
        command = reproduction(change.target.sha, change.head.sha, cell.id, None)
        sentences = (
            f"This change makes {listing([code(name) for name in operations])} slower.",
            f"In {clock}, {code(cell.id)} measured {figures}.",
            f"The limit is {1 + scope.config.bench.threshold_percent / 100:.2f}.",
            f"At the base, the first takes {slower[0].base_microseconds:,.0f} µs a call.",
            "Only its Python was timed: its C++ was not built." if scope.library.unbuilt else "",
            f"Repeat it with {code(command)}.",
        )
        yield Finding(
            SLOWDOWN,
            Category.PERFORMANCE,
            level,
            anchors[0].edit.path if anchors else scope.config.paths.package,
            anchors[0].line if anchors else None,
            " ".join(filter(None, sentences)),
            identity=cell.id,
            in_diff=bool(anchors),
            evidence=Basis.MEASURED,
        )
