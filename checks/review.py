"""The order of a review, in `review_change`, and its steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from checks.behaviours import CoverageMap, GeneratedTest
from checks.bench import comparison
from checks.change.diff import Change
from checks.change.scope import Scope
from checks.config import FILE_NAME, Config, RunnerSection
from checks.config.loading import ConfigFile, load_config, require_command_for_library
from checks.config.textfiles import decode
from checks.coverage import measure
from checks.errors import RunnerError
from checks.execution.batch import Batch
from checks.execution.host import Host
from checks.execution.preparation import subject_of
from checks.execution.rig import TestRig
from checks.matrix.cells import all_cells, is_enabled, matches_any
from checks.matrix.plan import (
    Hardware,
    Plan,
    affects_a_cell,
    not_run,
    plan_cells,
    require_matches,
    unreached_edits,
)
from checks.matrix.split import gpu_share
from checks.model import Category, CellResult, Driver, Finding, Report, Waiting, most_serious_first
from checks.phrases import code, count
from checks.rules.apply import apply_rules
from checks.rules.registry import RULE_IDS, RULES
from checks.sandbox.gpus import find_cards
from checks.triage.findings import failure_findings


class Depth(Enum):
    """How far a review goes."""

    STATIC = auto()
    PLAN = auto()
    CELLS = auto()
    GPU_CELLS = auto()


@dataclass(frozen=True)
class ReviewRequest:
    """What a review is asked to do.

    A server stops at the plan, and says in `waiting` what the cells wait for. A runner goes on from
    the server's `static` report, with the `machine` settings of its own operator. It leaves the
    cells `judged_elsewhere` to a GPU runner, and does not run again those whose results are `kept`.
    `hardware` describes the runners, or gives None to mean this machine. The last three are
    paths on this machine, which take the place of the configuration's.
    """

    depth: Depth = Depth.CELLS
    operator: ConfigFile | None = None
    seed: int | None = None
    only: Sequence[str] = ()
    waiting: Waiting = Waiting.NO
    static: Report | None = None
    machine: RunnerSection | None = None
    judged_elsewhere: frozenset[str] = frozenset()
    kept: Mapping[str, CellResult] = field(default_factory=dict)
    hardware: Callable[[Config], Hardware | None] = lambda config: None
    python: str = ""
    library: str = ""
    base_library: str = ""

    def applied_to(self, config: Config) -> Config:
        runtime = replace(config.runtime, python=self.python or config.runtime.python)
        build = config.build
        if self.library:
            build = replace(
                build, prebuilt=self.library, prebuilt_base=self.base_library, wait_seconds=0
            )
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
    config = configure(change, request.operator, request.seed).config
    scope = Scope(change, request.applied_to(config))
    report = request.static or review_statically(scope, host)
    if request.depth is Depth.STATIC:
        return Review(with_unrun_tests(scope, report, host, "`--static` runs nothing"), config)
    if request.depth is Depth.GPU_CELLS:
        return Review(run_gpu_cells(scope, report, host, request.kept), config)
    planned = plan(scope, report, request.only, request.hardware(config))
    if request.depth is Depth.PLAN:
        report = _left_for_later(scope, report, planned, host, request.waiting)
        return Review(report, config, has_work(scope, planned))
    planned = replace(planned, judged_elsewhere=request.judged_elsewhere)
    return Review(run_cells(scope, report, planned, host, request.kept), config)


def _left_for_later(
    scope: Scope, report: Report, planned: Plan, host: Host, waiting: Waiting
) -> Report:
    if not waiting:
        return with_cells_waiting(scope, report, planned, "`--plan` runs nothing", Waiting.NO)
    if not has_work(scope, planned):
        report = with_unrun_tests(scope, report, host, "none of the repository's cells can run")
    elif waiting is Waiting.APPROVAL:
        report = with_unrun_tests(scope, report, host, waiting.reason)
    return with_cells_waiting(scope, report, planned, waiting.reason, waiting)


def configure(
    change: Change, operator: ConfigFile | None, seed: int | None = None, wheel: str | None = None
) -> Scope:
    """Settings come from the base branch and the operator, never from the change itself."""
    files = [operator] if operator else []
    if (content := change.target.read(FILE_NAME)) is not None:
        name = f"{FILE_NAME} at {change.target.sha[:10]}"
        files.insert(0, ConfigFile(name, decode(content, name)))
    config = load_config(files, RULE_IDS)
    require_command_for_library(files, config)
    if seed is not None:
        config = replace(config, tests=replace(config.tests, seed=seed))
    if wheel:
        config = replace(config, runtime=replace(config.runtime, mxnet=wheel))
    return Scope(change, config)


def review_statically(scope: Scope, host: Host) -> Report:
    subject = subject_of(scope, host)
    findings = most_serious_first(apply_rules(subject, RULES))
    notes = tuple(
        f"{code(path)} was not read: {why}."
        for path in subject.changed_paths
        if (why := subject.head.why_skipped(path))
    )
    unread = tuple(path for path in subject.changed_paths if subject.head.file(path) is None)
    applicable = scope.touches_kvstore or bool(findings) or affects_a_cell(scope)
    return Report(
        scope.change.base.sha,
        scope.change.head.sha,
        applicable,
        findings,
        notes=notes,
        unread=unread,
    )


def plan(
    scope: Scope, report: Report, only: Sequence[str] = (), hardware: Hardware | None = None
) -> Plan:
    """For this machine, unless `hardware` describes another."""
    if not report.applicable:
        return Plan()
    return plan_cells(scope, hardware or _hardware(scope), only)


def _hardware(scope: Scope) -> Hardware:
    cards = find_cards(scope.config, scope.library)
    return Hardware(len(cards.usable), cards.shortage)


def with_cells_waiting(
    scope: Scope, report: Report, planned: Plan, reason: str, waiting: Waiting | None = None
) -> Report:
    unrun = (
        replace(not_run(scope, cell, reason), emulated=cell.emulated, waiting=waiting)
        for cell in planned.runnable
    )
    return replace(
        report,
        cells=(*unrun, *planned.settled),
        gaps=planned.gaps,
        notes=report.notes if has_work(scope, planned) else (*report.notes, *planned.notes),
        plan=planned.choices,
    )


def with_unrun_tests(scope: Scope, report: Report, host: Host, reason: str) -> Report:
    """For a review that will run nothing: offers the missing tests all the same, labelled."""
    if not any(finding.category is Category.COVERAGE for finding in report.findings):
        return report
    findings = measure.with_unrun_tests(subject_of(scope, host), report.findings, reason)
    return replace(report, findings=tuple(findings))


def has_work(scope: Scope, planned: Plan) -> bool:
    """Even with no cell to run, the base can show what a deleted test file checked."""
    is_deleted = any(not scope.change.head.has_file(c.file) for c in planned.settled if c.file)
    return bool(planned.runnable) or (scope.config.coverage.enabled and is_deleted)


def run_cells(
    scope: Scope, report: Report, planned: Plan, host: Host, kept: Mapping[str, CellResult]
) -> Report:
    """`kept` holds earlier results on this same change, which stand in for running those cells."""
    due = [cell for cell in planned.runnable if cell.id not in kept]
    with TestRig(scope, host) as rig:
        ran = Batch(rig, [cell for cell in due if cell.driver is not Driver.BENCH]).run()
        spent = sum(cell.cpu_seconds for cell in (*ran, *kept.values()))
        findings, coverage = _measure(rig, report, planned, kept, spent)
        ran += [comparison.compare(rig, cell) for cell in due if cell.driver is Driver.BENCH]
        prepared, scope = rig.already_prepared, rig.scope
    by_id = {**kept, **{cell.id: cell for cell in ran}}
    elsewhere = (cell for cell in planned.runnable if cell.id in planned.judged_elsewhere)
    by_id |= {cell.id: not_run(scope, cell, "it is a GPU runner's") for cell in elsewhere}
    cells = (*(by_id[cell.id] for cell in planned.runnable), *planned.settled)
    unreached = unreached_edits(scope, planned.runnable, cells)
    findings = (
        *findings,
        *(prepared.findings if prepared else ()),
        *failure_findings(scope, cells),
    )
    return replace(
        report,
        findings=most_serious_first((*findings, *comparison.slowdown_findings(scope, cells))),
        cells=cells,
        gaps=(*planned.gaps, *(prepared.gaps if prepared else ()), *unreached),
        notes=(
            *comparison.speed_notes(cells),
            *report.notes,
            *planned.notes,
            *(prepared.notes if prepared else ()),
        ),
        plan=planned.choices,
        coverage=coverage,
    )


def run_gpu_cells(
    scope: Scope, report: Report, host: Host, kept: Mapping[str, CellResult]
) -> Report:
    """A GPU runner's part: only what was measured there. Coverage is the CPU runner's job."""
    config = replace(scope.config, coverage=replace(scope.config.coverage, enabled=False))
    scope, bare = Scope(scope.change, config), replace(report, findings=())
    return run_cells(scope, bare, gpu_share(plan(scope, bare)), host, kept)


def _measure(
    rig: TestRig, report: Report, planned: Plan, kept: Collection[str], plan_seconds: float
) -> tuple[Sequence[Finding], CoverageMap | None]:
    scope, static = rig.scope, replace(report, findings=report.static_findings)
    own = replace(planned, runnable=tuple(cell for cell in planned.runnable if cell.file))
    if not scope.config.coverage.enabled:
        obstacle = "`coverage.enabled` is off"
    elif not has_work(scope, own):
        obstacle = "none of the repository's cells ran"
    else:
        try:
            obstacle = rig.prepared().obstacle
        except RunnerError:
            obstacle = "the runner had a problem"
    if obstacle:
        return with_unrun_tests(scope, static, rig.host, obstacle).findings, None
    rig.host.progress("Measuring coverage")
    subject = subject_of(rig.scope, rig.host)
    return measure.measure_change(rig, subject, planned, static.findings, kept, plan_seconds)


def map_commit(
    scope: Scope, host: Host, only: Sequence[str], write_tests: bool
) -> tuple[CoverageMap, list[GeneratedTest]]:
    """The coverage of the head's own tests, and if asked for, tests for its gaps."""
    cells = [c for c in all_cells(scope, scope.change.head) if c.file]
    require_matches(only, [cell.id for cell in cells])
    named = [c.id for c in cells if (matches_any(c.id, only) if only else is_enabled(scope, c))]
    planned = plan_cells(scope, _hardware(scope), named) if named else Plan()
    with TestRig(scope, host) as rig:
        if planned.runnable and rig.prepared().obstacle:
            raise RunnerError(" ".join(rig.prepared().gaps) or rig.prepared().obstacle)
        host.progress(f"Measuring coverage in {count(len(planned.runnable), 'cell')}")
        return measure.measure_commit(rig, subject_of(scope, host), planned, write_tests)
