"""The `bench/` cells: whether a change makes kvstore slower than its base."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from checks.analysis.scope import Scope
from checks.bench.pairs import run_pair
from checks.bench.samples import median_interval
from checks.failures.anchors import Anchors
from checks.failures.findings import reproduction
from checks.host.cache import ResultCache
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.model.failures import Failure
from checks.model.findings import SLOWDOWN, Basis, Category, Finding, Level
from checks.model.judgements import Missing, Passed
from checks.model.phrases import code, count, listing
from checks.model.results import CellResult, Comparison, Outcome, Speed
from checks.model.stored import Stored
from checks.outcomes.attempt import Attempt
from checks.run.rig import TestRig
from checks.verdict.facts import Stakes
from checks.verdict.judge import stopped_by, unrun


@dataclass(frozen=True)
class _Timing(Stored):
    """What the pairs of runs of one cell measured, or else the `problem` that they met."""

    comparisons: tuple[Comparison, ...] = ()
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    problem: str = ""
    cached: bool = False

    @property
    def speeds(self) -> set[Speed]:
        return {comparison.speed for comparison in self.comparisons}


def compare(rig: TestRig, cell: Cell) -> CellResult:
    """Call it when the rig is running nothing else."""
    stakes = Stakes.of(rig.scope, cell)
    try:
        timing = _Timing(problem=why) if (why := _obstacle(rig)) else _timing(rig, cell)
    except (RunnerError, OSError) as error:
        return unrun(cell, stakes, *stopped_by(error))
    if not timing.comparisons:
        return unrun(cell, stakes, Missing.CANNOT_RUN, timing.problem)
    remark = "; its C++ was not built or timed" if rig.scope.library.unbuilt else ""
    return CellResult(
        cell.id,
        Passed.TIMING,
        Outcome.PASSED,
        _summary(timing.comparisons) + remark,
        required=stakes.is_required and not stakes.is_all_quarantined,
        comparisons=timing.comparisons,
        seconds=timing.seconds,
        cpu_seconds=timing.cpu_seconds,
        cached=timing.cached,
    )


def _obstacle(rig: TestRig) -> str:
    has_python = any(file.path.endswith(".py") for file in rig.scope.implementation)
    if rig.scope.library.unbuilt and not has_python:
        return "the change's C++ was not built, so there is nothing to time"
    prepared = rig.prepared()
    if problem := prepared.obstacle or prepared.base_problem:
        return problem
    if prepared.library.is_built and rig.scope.change.base.sha not in prepared.launcher.builds:
        return "the base has no library of its own to time"
    return ""


def _timing(rig: TestRig, cell: Cell) -> _Timing:
    change, cache = rig.scope.change, ResultCache(rig.host.cache)
    with rig.lease(cell) as launcher:
        sides = [launcher.inputs(side, cell) for side in (change.base, change.head)]
        inputs = (sides, repr(rig.scope.config.bench))
        if rig.host.use_cached_results and (known := cache.get(inputs, _Timing)):
            return replace(known, cached=True)
        rig.host.progress(f"Timing {cell.id} against the base")
        rig.host.on_cell(cell.id, None)
        timing = _in_pairs(launcher, cell)
        # Forks of one import share its layout in memory, which a warning must not rest on.
        if Speed.SLOWER in timing.speeds and cell.forked:
            timing = _in_pairs(launcher, replace(cell, forked=False))
    # Noise belongs to the moment, and is not worth remembering.
    if timing.comparisons and Speed.INCONCLUSIVE not in timing.speeds:
        cache.put(inputs, timing)
    return timing


def _in_pairs(launcher: CellLauncher, cell: Cell) -> _Timing:
    scope, pairs = launcher.scope, list[tuple[Attempt, Attempt]]()
    settings, judged = scope.config.bench, dict[str, Comparison]()
    while len(pairs) < settings.pairs or (_is_open(judged) and len(pairs) < settings.max_pairs):
        launcher.take_turn()
        timed = [name for name, each in judged.items() if each.speed is Speed.INCONCLUSIVE]
        pairs.append(run_pair(replace(launcher, take_turn=lambda: None), cell, len(pairs), timed))
        failed = [
            (s, a)
            for s, a in zip(("base", "head"), pairs[-1], strict=True)
            if not a.measurements or a.outcome is not Outcome.PASSED
        ]
        if failed:
            side, attempt = min(failed, key=lambda pair: _was_left_waiting(pair[1]))
            return _Timing(problem=f"the {side} could not be timed: {attempt.reason}")
        if len(pairs) >= settings.pairs:
            latest = compare_pairs(pairs, 1 + settings.threshold_percent / 100)
            settled = {name: c for name, c in judged.items() if c.speed is not Speed.INCONCLUSIVE}
            judged = {comparison.workload: comparison for comparison in latest} | settled
    if not judged:
        return _Timing(problem="the base and the head have no timing in common")
    return _Timing(
        tuple(judged.values()),
        seconds=round(sum(head.seconds for _, head in pairs), 1),
        cpu_seconds=round(sum(attempt.cpu_seconds for pair in pairs for attempt in pair), 1),
    )


def _is_open(judged: Mapping[str, Comparison]) -> bool:
    speeds = {comparison.speed for comparison in judged.values()}
    return Speed.INCONCLUSIVE in speeds and Speed.SLOWER not in speeds


def _was_left_waiting(attempt: Attempt) -> bool:
    return any(failure.error_type == "TurnNeverCame" for failure in attempt.failures)


def compare_pairs(pairs: Sequence[tuple[Attempt, Attempt]], limit: float) -> Iterator[Comparison]:
    """A pair counts once, as the median of its turns: turns of one process are not independent."""
    timed = [[{m.name: m.seconds for m in side.measurements} for side in pair] for pair in pairs]
    for name in timed[0][0]:
        turns = [
            list(zip(base[name], head.get(name, ()), strict=False))
            for base, head in timed
            if name in base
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
