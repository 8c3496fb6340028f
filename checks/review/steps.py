"""The order of a review, in `review_change`, and its steps.

The steps that run cells import what they need themselves. A static review takes about as long as
importing all of that would.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from checks.analysis.scope import Scope
from checks.analysis.subject import MAX_FILES, MAX_TOTAL_BYTES
from checks.change.diff import Change
from checks.config import FILE_NAME, Config, RunnerSection
from checks.config.library import Supplier
from checks.config.loading import ConfigFile
from checks.coverage.unrun import with_unrun_tests
from checks.failures.repeats import with_each_test_once
from checks.host.machine import Host
from checks.host.subjects import subject_of
from checks.model.behaviours import CoverageMap, GeneratedTest
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.model.findings import Level, most_serious_first
from checks.model.judgements import Gap, Missing, Waiting
from checks.model.phrases import code, count, listing
from checks.model.progress import Phase
from checks.model.results import CellResult
from checks.plan.cells import all_cells, cell_globs, is_enabled, matches_any
from checks.plan.foundations import Traces, no_traces, unbuilt_foundations
from checks.plan.planner import (
    Hardware,
    Plan,
    affects_a_cell,
    affects_a_foundation,
    has_work,
    plan_cells,
    require_matches,
)
from checks.review.configuring import config_for, configuration_findings
from checks.review.gpu_split import gpu_plan
from checks.review.merging import at_head, in_merge, scope_to_test
from checks.review.reporting import with_plan
from checks.rules.apply import apply_rules
from checks.rules.registry import RULES
from checks.verdict.facts import Stakes
from checks.verdict.judge import unrun
from checks.verdict.report import Report


class Depth(Enum):
    """How far a review goes."""

    STATIC = auto()
    PLAN = auto()
    CELLS = auto()


class CellSet(Enum):
    """Which of a change's cells a runner takes."""

    ALL = auto()
    GPU = auto()
    # Those that another runner has offered on the host's board.
    OFFERED = auto()


@dataclass(frozen=True)
class ReviewRequest:
    """What a review is asked to do.

    A server stops at the plan, and says in `waiting` what the cells wait for. A runner goes on from
    the server's `static` report, with the `machine` settings of its own operator. It leaves the
    cells `judged_elsewhere` to a GPU runner, and does not run again those whose results are `kept`.
    Of those it runs only the tests that are `retried`. `hardware` describes the runners, or gives
    None to mean this machine. `python` and the two libraries are paths on this machine, which take
    the place of the configuration's. `new_settings` are the user's own, for a base that has none.
    """

    depth: Depth = Depth.CELLS
    operator: ConfigFile | None = None
    seed: int | None = None
    only: Sequence[str] = ()
    cell_set: CellSet = CellSet.ALL
    waiting: Waiting | None = None
    static: Report | None = None
    machine: RunnerSection | None = None
    judged_elsewhere: frozenset[str] = frozenset()
    kept: Mapping[str, CellResult] = field(default_factory=dict)
    hardware: Callable[[Config], Hardware | None] = lambda config: None
    python: str = ""
    library: str = ""
    base_library: str = ""
    retried: Sequence[str] = ()
    measures_coverage: bool = True
    new_settings: ConfigFile | None = None

    def scope_of(self, change: Change) -> Scope:
        config = configure(change, self.operator, self.seed, new=self.new_settings).config
        return Scope(change, self.applied_to(config))

    def applied_to(self, config: Config) -> Config:
        runtime = replace(config.runtime, python=self.python or config.runtime.python)
        build = config.build
        if self.library:
            build = replace(
                build, prebuilt=self.library, prebuilt_base=self.base_library, wait_seconds=0
            )
        # A part of a file says nothing of what the whole file checks.
        if not self.measures_coverage or any("::" in name for name in self.only):
            config = replace(config, coverage=replace(config.coverage, enabled=False))
        return replace(config, runner=self.machine or config.runner, runtime=runtime, build=build)


@dataclass(frozen=True)
class Review:
    """A review as far as it went: its report, and the configuration that it used.

    `has_work` is true when it stopped at the plan and left something for a runner to do.
    """

    report: Report
    config: Config
    has_work: bool = False


def review_change(change: Change, host: Host, request: ReviewRequest) -> Review:
    """The command line, the server and the runner all review through here."""
    config = configure(change, request.operator, request.seed, new=request.new_settings).config
    scope = Scope(change, request.applied_to(config))
    report = request.static or review_statically(scope, host, request.operator)
    if request.depth is Depth.STATIC:
        return Review(with_unrun_tests(scope, report, host, "`--static` runs nothing"), config)
    tested, notes = scope_to_test(scope) if report.applicable else (scope, ())
    static, report = report, in_merge(tested.change, report)
    if request.cell_set is CellSet.GPU:
        report = run_gpu_cells(tested, report, host, request.kept, request.retried)
        return Review(at_head(tested.change, report, static), config)
    if request.cell_set is CellSet.OFFERED:
        _help(tested, host)
        return Review(static, config)
    planned = plan(tested, report, request.only, request.hardware(config), _traces(tested, host))
    planned = _without_unreached(tested, planned, host, request)
    report = _with_shortage(report, planned)
    if request.depth is Depth.PLAN:
        report = _left_for_later(tested, report, planned, host, request.waiting)
        return Review(at_head(tested.change, report, static), config, has_work(tested, planned))
    notes = (*planned.notes, *(notes if planned.runnable else ()))
    planned = replace(planned, judged_elsewhere=request.judged_elsewhere, notes=notes)

    def finished(report: Report) -> Report:
        return with_each_test_once(at_head(tested.change, report, static))

    from checks.review.running import run_cells

    telling = replace(host, on_verdict=lambda early: host.on_verdict(finished(early)))
    report = run_cells(tested, report, planned, telling, request.kept, request.retried)
    return Review(finished(report), config)


def _help(scope: Scope, host: Host) -> None:
    from checks.run.batch import Batch
    from checks.run.rig import TestRig

    assert host.board
    with TestRig(scope, host) as rig:
        Batch(rig, host.board.offered(scope.change.head.sha), host.board).help()


def _traces(scope: Scope, host: Host) -> Traces:
    def marks(cell: Cell) -> frozenset[int] | None:
        from checks.host.notes import ReviewNotes

        return ReviewNotes(scope, host).base_marks(cell)

    return marks


def _without_unreached(scope: Scope, planned: Plan, host: Host, request: ReviewRequest) -> Plan:
    """Whoever names cells, or wants no cached result, gets them all."""
    if planned.is_narrowed or not planned.runnable or not (host.use_cached_results or request.kept):
        return planned
    from checks.run.forecast import Forecast

    globs = cell_globs(request.retried)
    named = [c.id for c in planned.runnable if c.id in request.kept or matches_any(c.id, globs)]
    return Forecast(scope, host).without_unreached(planned, named)


def _with_shortage(report: Report, planned: Plan) -> Report:
    """An emulated cell's own reason does not say what is wrong with the cards that there are."""
    hardware = planned.hardware
    is_unusual = not hardware.gpus and hardware.shortage != Hardware.shortage
    if is_unusual and any(cell.emulated for cell in planned.runnable):
        note = f"GPU cells are only emulated: {hardware.shortage.rstrip('.')}."
        return replace(report, notes=(*report.notes, note))
    return report


def _left_for_later(
    scope: Scope, report: Report, planned: Plan, host: Host, waiting: Waiting | None
) -> Report:
    if not waiting:
        from checks.run.forecast import Forecast

        first = [cell for cell in planned.runnable if cell.id not in planned.held_back]
        seconds = sum(Forecast(scope, host).shares(first).values())
        report = replace(report, expected_seconds=round(seconds))
    elif not has_work(scope, planned):
        report = with_unrun_tests(scope, report, host, "none of the repository's cells can run")
    elif waiting is Waiting.APPROVAL:
        report = with_unrun_tests(scope, report, host, waiting.reason)
    if not has_work(scope, planned):
        report = replace(report, notes=(*report.notes, *planned.notes))
    why, reason = waiting or Missing.STOPPED, waiting.reason if waiting else "`--plan` runs nothing"
    results = (
        replace(unrun(cell, Stakes.of(scope, cell), why, reason), emulated=cell.emulated)
        for cell in planned.runnable
    )
    return with_plan(scope, report, planned, results)


def configure(
    change: Change,
    operator: ConfigFile | None,
    seed: int | None = None,
    wheel: str | None = None,
    new: ConfigFile | None = None,
) -> Scope:
    config = config_for(change, operator, new)
    if seed is not None:
        config = replace(config, tests=replace(config.tests, seed=seed))
    if wheel:
        config = replace(config, runtime=replace(config.runtime, mxnet=wheel))
    return Scope(change, config)


def review_statically(scope: Scope, host: Host, operator: ConfigFile | None = None) -> Report:
    subject = subject_of(scope, host)
    findings = (*apply_rules(subject, RULES), *configuration_findings(scope, operator))
    unread = []
    for path, why in subject.past_limits():
        said = (
            f"{code(path)} was not read: {why}. Split it, or add it to `ignore` under `[paths]` in "
            f"the base branch's `{FILE_NAME}`."
        )
        unread.append(Gap(Missing.UNREAD, said, (path,)))
    if left_out := [code(file.path) for file in subject.left_out]:
        said = (
            f"{listing(left_out, limit=3)} {'were' if left_out[1:] else 'was'} not read: a review "
            f"reads at most {MAX_FILES} kvstore files, and {MAX_TOTAL_BYTES >> 20} MB of them. "
            "Split the change."
        )
        unread.append(Gap(Missing.UNREAD, said, tuple(file.path for file in subject.left_out)))
    # A link or a submodule has nothing to read.
    unchecked = tuple(filter(scope.change.head.has_file, subject.unread))
    # The author may be unable to mend such a file, so it is named and blocks nothing.
    reported = {f.path for f in findings if f.level is not Level.NOTE}
    sources = {p: subject.head.project.source(p) for p in unchecked if p not in reported}
    notes = (
        f"{code(path)} was not read, so no rule checked it: the bot's Python cannot parse line "
        f"{source.git_line(error.line)}, and says {code(error.message)}."
        for path, source in sources.items()
        if source and not source.tree and (error := source.error)
    )
    is_direct = scope.touches_kvstore or bool(findings) or affects_a_cell(scope)
    untested = () if is_direct else unbuilt_foundations(scope)
    is_indirect = not is_direct and (bool(untested) or affects_a_foundation(scope))
    return Report(
        scope.change.base.sha,
        scope.change.head.sha,
        is_direct or is_indirect,
        most_serious_first(findings),
        gaps=tuple(unread),
        notes=tuple(notes),
        unread=unchecked,
        is_indirect=is_indirect,
        untested=untested,
        on_wheel=scope.configured_library.supplier is Supplier.WHEEL,
    )


def plan(
    scope: Scope,
    report: Report,
    only: Sequence[str] = (),
    hardware: Hardware | None = None,
    traces: Traces = no_traces,
) -> Plan:
    """For this machine, unless `hardware` describes another."""
    if not report.applicable:
        return Plan()
    return plan_cells(scope, hardware or _hardware(scope), only, traces)


def _hardware(scope: Scope) -> Hardware:
    from checks.sandbox.gpus import find_cards

    cards = find_cards(scope.config, scope.library)
    return Hardware(len(cards.usable), cards.shortage)


def run_gpu_cells(
    scope: Scope,
    report: Report,
    host: Host,
    kept: Mapping[str, CellResult],
    retried: Sequence[str] = (),
) -> Report:
    """A GPU runner's part: only what was measured there. The map is the CPU runner's job."""
    from checks.review.running import run_cells

    bare = replace(report, findings=())
    return run_cells(scope, bare, gpu_plan(plan(scope, bare)), host, kept, retried)


def map_commit(
    scope: Scope, host: Host, only: Sequence[str], write_tests: bool
) -> tuple[CoverageMap, list[GeneratedTest]]:
    """The coverage of the head's own tests, and if asked for, tests for its gaps."""
    from checks.coverage import measure
    from checks.host.notes import ReviewNotes
    from checks.run.rig import TestRig

    cells = [c for c in all_cells(scope, scope.change.head) if c.file]
    require_matches(only, [cell.id for cell in cells])
    named = [c.id for c in cells if (matches_any(c.id, only) if only else is_enabled(scope, c))]
    planned = plan_cells(scope, _hardware(scope), named) if named else Plan()
    with TestRig(scope, host) as rig:
        if planned.runnable and rig.prepared().obstacle:
            raise RunnerError(rig.prepared().why_unusable)
        host.on_phase(Phase.COVERAGE)
        host.progress(f"Measuring coverage in {count(len(planned.runnable), 'cell')}")
        drawn, tests = measure.measure_commit(rig, subject_of(scope, host), planned, write_tests)
    if not only and scope.change.base.sha == scope.change.head.sha:
        ReviewNotes(scope, host).note_base_map(drawn)
    return drawn, tests
