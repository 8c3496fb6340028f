"""Settles how each cell that a change needs will run, or why it cannot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.commit import Commit
from checks.config.library import Supplier
from checks.model.cells import Cell, Choice, Driver, Trial, needs_gpu
from checks.model.errors import InputError
from checks.model.findings import SLOWDOWN, Level
from checks.model.phrases import code, count, listing
from checks.model.results import Cause, CellResult, Outcome, Waiting
from checks.mxnet.facts import USE_TREE
from checks.plan.cells import (
    all_cells,
    base_twin,
    cell_globs,
    is_enabled,
    matches_any,
    narrowed,
    tests_named,
)
from checks.plan.forking import with_forking
from checks.plan.foundations import quick_choices, unbuilt_foundations
from checks.plan.selection import select
from checks.plan.untested import untested_users


@dataclass(frozen=True)
class Hardware:
    """The GPUs that a plan can count on.

    `shortage` says why there are none to use. A cell that lacks some is simulated if there is a
    `topology`.
    """

    gpus: int = 0
    shortage: str = "no GPU runner"
    topology: str = ""


@dataclass(frozen=True)
class Plan:
    """The cells that a change needs, and how each will run or why it cannot.

    `settled` holds the cells that are needed but known in advance not to run here. `is_narrowed`
    says that `--only` chose the cells. Those `judged_elsewhere` go to a GPU runner, and are
    emulated here only for the coverage map. `removed` are the base's cells that the head lacks.
    Those that are `unreached` were selected, and then found to run no changed function.
    """

    runnable: tuple[Cell, ...] = ()
    settled: tuple[CellResult, ...] = ()
    gaps: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    notes: tuple[str, ...] = ()
    hardware: Hardware = Hardware()
    is_narrowed: bool = False
    judged_elsewhere: frozenset[str] = frozenset()
    removed: tuple[Cell, ...] = ()
    unreached: frozenset[str] = frozenset()


def require_matches(globs: Iterable[str], cell_ids: Sequence[str]) -> None:
    for glob in cell_globs(globs):
        if not any(matches_any(cell_id, [glob]) for cell_id in cell_ids):
            known = listing([code(cell_id) for cell_id in cell_ids], limit=40)
            choices = f"The cells are {known}." if known else "This change has no cells."
            raise InputError(f"No cell matches {code(glob)}. {choices}")


def affects_a_cell(scope: Scope) -> bool:
    if not any(file.path.endswith(".py") and scope.is_test(file.path) for file in scope.files):
        return False
    cells = all_cells(scope, scope.change.head)
    return any(c.selected for c in select(scope, cells)) or any(_removed_cells(scope, cells))


def affects_a_foundation(scope: Scope) -> bool:
    paths = (path for file in scope.files for path in file.paths)
    if not any(scope.is_checked_out(path) or scope.is_built_from(path) for path in paths):
        return False
    return bool(quick_choices(scope, all_cells(scope, scope.change.head)))


def plan_cells(scope: Scope, hardware: Hardware, only: Sequence[str] = ()) -> Plan:
    if scope.config.gpu.simulate and scope.library.supplier is Supplier.WHEEL:
        hardware = replace(hardware, topology=scope.config.gpu.topology)
    cells = all_cells(scope, scope.change.head)
    names, only = only, cell_globs(only)
    removed = list(_removed_cells(scope, cells))
    require_matches(only, [cell.id for cell in (*cells, *removed)])
    removed = [cell for cell in removed if not only or matches_any(cell.id, only)]
    runnable, choices = [], []
    settled = [not_run(scope, cell, _how_removed(scope, cell)) for cell in removed]
    direct, quick = select(scope, cells), quick_choices(scope, cells)
    is_direct = scope.touches_kvstore or affects_a_cell(scope)
    for cell, choice in zip(cells, direct, strict=True):
        choice = choice if choice.selected else quick.get(cell.id, choice)
        if only:
            named = matches_any(cell.id, only)
            cell, said = narrowed(cell, names), "names it" if named else "leaves it out"
            choice = Choice(cell.id, named, f"`--only` {said}")
        elif not is_enabled(scope, cell):
            choice = Choice(cell.id, False, "the configuration switches it off")
        elif cell.id == "conformance/gpu/nccl" and not scope.library.may_have_nccl:
            choice = Choice(cell.id, False, "this line's CUDA wheel was built without NCCL")
        elif cell.driver is Driver.BENCH and cell.gpus > hardware.gpus:
            choice = Choice(cell.id, False, lack(cell, hardware))
        placed, obstacle = fitted(scope.change.head, cell, hardware)
        if choice.selected and obstacle:
            settled.append(not_run(scope, cell, obstacle))
            choice = replace(choice, reason=f"{choice.reason}; cannot run: {obstacle}")
        elif choice.selected and placed.emulated:
            runnable.append(_with_tracing(scope, placed))
            how = "simulated" if placed.topology else "emulated"
            choice = replace(choice, reason=f"{choice.reason}; {how}: {lack(cell, hardware)}")
        elif choice.selected:
            runnable.append(_with_tracing(scope, cell))
        choices.append(choice)
    unused = [
        f"{code(f'[cells.{glob!r}]')} in the configuration matches no cell."
        for glob, keys in scope.config.cells.items()
        if keys.get("enabled", True) and not any(matches_any(cell.id, [glob]) for cell in cells)
    ]
    needed = (*(cell.id for cell in runnable), *(cell.id for cell in settled))
    tests = [cell_id for cell_id in needed if not cell_id.startswith("bench/")]
    gaps = tuple(_gaps(scope.substantive, has_cells=bool(only or (tests and is_direct))))
    if not only:
        untested = untested_users(scope.substantive, [c for c in cells if c.id in tests])
        gaps, unused = (*gaps, *untested.gaps), [*unused, *untested.notes]
    if scope.library.unbuilt and tests and not (gaps or unbuilt_foundations(scope)):
        unused.append(not_built(scope.library.unbuilt))
    unused += [
        f"{code(cell.id)} runs whole, since only pytest can run a single test."
        for cell in runnable
        if any(tests_named(cell.id, names).values()) and cell.driver is not Driver.PYTEST
    ]
    forked = tuple(with_forking(scope, runnable))
    if not needed and scope.touches_kvstore and not scope.substantive.touches_kvstore:
        unused.append("Only comments, docstrings or formatting changed, so no cell is needed.")
    plan = Plan(forked, tuple(settled), gaps, tuple(choices), tuple(unused), hardware, bool(only))
    return replace(plan, removed=tuple(removed))


def fitted(commit: Commit | None, cell: Cell, hardware: Hardware) -> tuple[Cell, str]:
    """The cell as this hardware would run it, and what keeps it from running, if anything."""
    if commit and cell.file and not commit.has_file(cell.file):
        return cell, f"there is no {code(cell.file)}"
    if cell.gpus > hardware.gpus:
        cell = replace(cell, emulated=True, topology=hardware.topology)
    return cell, _obstacle(cell, hardware) or ""


def _with_tracing(scope: Scope, cell: Cell) -> Cell:
    if not scope.config.coverage.enabled or not (cell.file or cell.driver is Driver.PROGRAM):
        return cell
    suffixes = (".py", *NATIVE_SUFFIXES) if scope.library.is_built else (".py",)
    paths = (file.new_path or "" for file in scope.substantive.implementation)
    return replace(cell, trial=Trial(traced=tuple(p for p in paths if p.endswith(suffixes))))


def lack(cell: Cell, hardware: Hardware) -> str:
    has = f"it needs {count(cell.gpus, 'GPU')}, and the runner has {hardware.gpus}"
    return has if hardware.gpus else hardware.shortage


def is_required(scope: Scope, cell: Cell) -> bool:
    if cell.driver is Driver.BENCH and scope.config.rules.get(SLOWDOWN) != Level.ERROR:
        return False
    if "" in tests_named(cell.id, scope.config.tests.quarantine).values():
        return False
    return not needs_gpu(cell.id) or scope.config.gpu.check


def not_run(scope: Scope, cell: Cell, reason: str) -> CellResult:
    """A backend that cannot run holds up only a change to that backend."""
    is_wanted = not cell.backend or any(cell.backend in file.path for file in scope.python)
    required = is_required(scope, cell) and is_wanted
    unrun = CellResult(cell.id, Outcome.NOT_RUN, required=required, file=cell.file)
    return replace(unrun, reason=reason, waiting=Waiting.NO, gpus=cell.gpus)


def _obstacle(cell: Cell, hardware: Hardware) -> str | None:
    if cell.gpus <= hardware.gpus:
        return None
    if cell.backend:
        return f"{cell.backend} needs a GPU: {lack(cell, hardware)}"
    if cell.topology:
        return None
    # A CPU library has no tree reduction or NCCL, and the suite has CPU cells of its own.
    is_gpu_only = any(word in cell.id.lower() for word in ("nccl", "tree")) or (
        dict(cell.environment).get(USE_TREE, "0") != "0"
    )
    return lack(cell, hardware) if is_gpu_only or not cell.file else None


def _removed_cells(scope: Scope, cells: Sequence[Cell]) -> Iterator[Cell]:
    """Deleting a test, or editing it out of the matrix, must not turn a check green."""
    before = all_cells(scope, scope.change.base)
    twins = (base_twin(scope, cell, before) for cell in cells)
    kept = {cell.id for cell in (*cells, *filter(None, twins))}
    for cell in before:
        if cell.id not in kept and cell.driver is not Driver.BENCH and is_enabled(scope, cell):
            yield cell


def _how_removed(scope: Scope, cell: Cell) -> str:
    if cell.file and not scope.change.head.has_file(cell.file):
        return "the change removes this test file"
    return "the base has this cell, and the change leaves it out of the matrix"


def unreached_edits(
    scope: Scope, cells: Sequence[Cell], results: Sequence[CellResult]
) -> Iterator[str]:
    """An old failure excuses itself, but not the edits that it keeps from running."""
    scripts = {cell.id for cell in cells if cell.driver is Driver.SCRIPT}
    for path in dict.fromkeys(cell.file for cell in results if scope.change.file_at(cell.file)):
        own = [cell for cell in results if cell.file == path and not cell.is_missing]
        # pytest carries on after a failed test. A script does not, and nothing does after a crash.
        stopped = (cell.id in scripts or cell.outcome is not Outcome.FAILED for cell in own)
        if own and all(cell.cause is Cause.PREEXISTING for cell in own) and all(stopped):
            yield (
                f"{code(path)} stops at a failure that the base has too, so this change's edits "
                "to it may not have run. Fix that failure first."
            )


def not_built(paths: Sequence[str]) -> str:
    files = listing([code(path) for path in paths], limit=10)
    return f"The C++ of this change ({files}) was not built, so it was not tested."


def _gaps(scope: Scope, has_cells: bool) -> Iterator[str]:
    if (paths := scope.library.unbuilt) and (
        has_cells or scope.implementation or scope.native_tests
    ):
        yield f"{not_built(paths)} Set `build.command`, or give a library that is already built."
    elif scope.native_tests and not scope.config.build.tests:
        yield (
            f"The C++ tests in {code(scope.native_tests[0].path)} changed, and were not run. "
            "Name their program in `build.tests`."
        )
    if scope.implementation and not has_cells:
        yield (
            "kvstore changed, but the repository has no kvstore test to run. "
            "Add one, or name yours under `[tests]` in `.kvbot.toml`."
        )


def has_work(scope: Scope, planned: Plan) -> bool:
    """Even with no cell to run, the base can show what a deleted test file checked."""
    is_deleted = any(not scope.change.head.has_file(c.file) for c in planned.settled if c.file)
    return bool(planned.runnable) or (scope.config.coverage.enabled and is_deleted)
