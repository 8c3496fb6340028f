"""Settles how each cell that a change needs will run, or why it cannot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.config.library import Supplier
from checks.model.cells import Cell, Choice, Driver, needs_gpu
from checks.model.errors import InputError
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, count, listing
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
from checks.plan.conformance import why_absent
from checks.plan.forking import with_forking
from checks.plan.foundations import Traces, no_traces, quick_choices, unbuilt_foundations
from checks.plan.selection import select
from checks.plan.unsupported import why_no_cards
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
class BlockedCell:
    """A cell that a change needs, and that is known in advance not to run here."""

    cell: Cell
    why: Missing
    reason: str


@dataclass(frozen=True)
class Plan:
    """The cells that a change needs, and how each will run or why it cannot.

    `is_narrowed` says that `--only` chose the cells. Those `judged_elsewhere` go to a GPU runner,
    and are emulated here only for the coverage map. Those that are `unreached` were selected, and
    then found to run no changed function. The `searches` look for the changed lines that the other
    cells leave unrun. A plan that `is_for_cards` is a GPU runner's part. Cells that are `held_back`
    run last, and only if the others leave them something to show.
    """

    runnable: tuple[Cell, ...] = ()
    blocked: tuple[BlockedCell, ...] = ()
    gaps: tuple[Gap, ...] = ()
    choices: tuple[Choice, ...] = ()
    notes: tuple[str, ...] = ()
    hardware: Hardware = Hardware()
    is_narrowed: bool = False
    judged_elsewhere: frozenset[str] = frozenset()
    unreached: frozenset[str] = frozenset()
    searches: tuple[Cell, ...] = ()
    is_for_cards: bool = False
    held_back: frozenset[str] = frozenset()

    def without_emulating(self, cells: Sequence[Cell], why: str) -> "Plan":
        """On real cards they may take other paths, so they are needed all the same."""
        said = {cell.id: f"{lack(cell, self.hardware)}; {why}" for cell in cells}
        blocked = (BlockedCell(cell, Missing.CANNOT_RUN, said[cell.id]) for cell in cells)
        choices = (
            replace(choice, reason=f"cannot run: {said[choice.id]}")
            if choice.id in said
            else choice
            for choice in self.choices
        )
        return replace(
            self,
            runnable=tuple(cell for cell in self.runnable if cell.id not in said),
            blocked=(*self.blocked, *blocked),
            choices=tuple(choices),
            unreached=self.unreached.union(said),
        )

    @property
    def removed(self) -> list[Cell]:
        """The base's cells that the head lacks."""
        return [each.cell for each in self.blocked if each.why is Missing.LOST]


def require_matches(globs: Iterable[str], cell_ids: Sequence[str]) -> None:
    for glob in cell_globs(globs):
        if not any(matches_any(cell_id, [glob]) for cell_id in cell_ids):
            known = listing([code(cell_id) for cell_id in cell_ids], limit=40)
            choices = f"The cells are {known}." if known else "This change has no cells."
            raise InputError(f"No cell matches {code(glob)}. {choices}")


def affects_a_cell(scope: Scope) -> bool:
    paths = [file.path for file in scope.files]
    is_test = any(path.endswith(".py") and scope.is_test(path) for path in paths)
    if not is_test and not (scope.config.commanded and any(map(scope.is_checked_out, paths))):
        return False
    cells = all_cells(scope, scope.change.head)
    return any(c.selected for c in select(scope, cells)) or any(_removed_cells(scope, cells))


def affects_a_foundation(scope: Scope) -> bool:
    paths = (path for file in scope.files for path in file.paths)
    if not any(scope.is_checked_out(path) or scope.is_built_from(path) for path in paths):
        return False
    return bool(quick_choices(scope, all_cells(scope, scope.change.head)))


def plan_cells(
    scope: Scope, hardware: Hardware, only: Sequence[str] = (), traces: Traces = no_traces
) -> Plan:
    if scope.config.gpu.simulate and scope.library.supplier is Supplier.WHEEL:
        hardware = replace(hardware, topology=scope.config.gpu.topology)
    cells = all_cells(scope, scope.change.head)
    names, only = only, cell_globs(only)
    removed = list(_removed_cells(scope, cells))
    require_matches(only, [cell.id for cell in (*cells, *removed)])
    removed = [cell for cell in removed if not only or matches_any(cell.id, only)]
    runnable, choices = [], []
    blocked = [BlockedCell(cell, Missing.LOST, _how_removed(scope, cell)) for cell in removed]
    direct, quick = select(scope, cells), quick_choices(scope, cells, traces)
    is_direct = scope.touches_kvstore or affects_a_cell(scope)
    for cell, choice in zip(cells, direct, strict=True):
        choice = choice if choice.selected else quick.get(cell.id, choice)
        if only:
            named = matches_any(cell.id, only)
            cell, said = narrowed(cell, names), "names it" if named else "leaves it out"
            choice = Choice(cell.id, named, f"`--only` {said}")
        elif not is_enabled(scope, cell):
            choice = Choice(cell.id, False, "the configuration switches it off")
        elif absence := why_absent(scope, cell):
            choice = Choice(cell.id, False, absence)
        elif cell.driver is Driver.BENCH and cell.gpus > hardware.gpus:
            choice = Choice(cell.id, False, lack(cell, hardware))
        placed, obstacle = fitted(scope.change.head, cell, hardware)
        if choice.selected and obstacle:
            blocked.append(BlockedCell(cell, Missing.CANNOT_RUN, obstacle))
            choice = replace(choice, reason=f"{choice.reason}; cannot run: {obstacle}")
        elif choice.selected and placed.emulated:
            runnable.append(placed)
            how = "simulated" if placed.topology else "emulated"
            choice = replace(choice, reason=f"{choice.reason}; {how}: {lack(cell, hardware)}")
        elif choice.selected:
            runnable.append(cell)
        choices.append(choice)
    unused = [
        f"{code(f'[cells.{glob!r}]')} in the configuration matches no cell."
        for glob, keys in scope.config.cells.items()
        if keys.get("enabled", True)
        or not ("*" in glob or glob.startswith(("conformance/", "bench/")))
        if not any(matches_any(cell.id, [glob]) for cell in cells)
    ]
    needed = (*(cell.id for cell in runnable), *(each.cell.id for each in blocked))
    tests = [cell_id for cell_id in needed if not cell_id.startswith("bench/")]
    gaps = tuple(_gaps(scope.substantive, has_cells=bool(only or (tests and is_direct))))
    if not only:
        untested = untested_users(scope.substantive, [c for c in cells if c.id in tests])
        gaps, unused = (*gaps, *untested.gaps), [*unused, *untested.notes]
    if scope.library.unbuilt and tests and not gaps:
        unused.append(not_built(scope.library.unbuilt))
    unused += [
        f"{code(cell.id)} runs whole, since only pytest can run a single test."
        for cell in runnable
        if any(tests_named(cell.id, names).values()) and cell.driver is not Driver.PYTEST
    ]
    if scope.contains_mxnet and scope.config.gpu.check and any(map(needs_gpu, needed)):
        unused += filter(None, [why_no_cards(scope)])
    forked = tuple(with_forking(scope, runnable))
    if not needed and scope.touches_kvstore and not scope.substantive.touches_kvstore:
        unused.append("Only comments, docstrings or formatting changed, so no cell is needed.")
    searches = [c for c in cells if c.is_aimed and is_enabled(scope, c) and not only]
    return Plan(
        forked,
        tuple(blocked),
        gaps,
        tuple(choices),
        tuple(unused),
        hardware,
        is_narrowed=bool(only),
        searches=tuple(with_forking(scope, searches)),
    )


def fitted(commit: Commit | None, cell: Cell, hardware: Hardware) -> tuple[Cell, str]:
    """The cell as this hardware would run it, and what keeps it from running, if anything."""
    if commit and cell.file and not commit.has_file(cell.file):
        return cell, f"there is no {code(cell.file)}"
    if cell.gpus > hardware.gpus:
        cell = replace(cell, emulated=True, topology=hardware.topology)
    return cell, _obstacle(cell, hardware) or ""


def lack(cell: Cell, hardware: Hardware) -> str:
    has = f"it needs {count(cell.gpus, 'GPU')}, and the runner has {hardware.gpus}"
    return has if hardware.gpus else hardware.shortage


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


def not_built(paths: Sequence[str]) -> str:
    files = listing([code(path) for path in paths], limit=10)
    return f"The C++ of this change ({files}) was not built, so it was not tested."


def _gaps(scope: Scope, has_cells: bool) -> Iterator[Gap]:
    is_needed = has_cells or scope.implementation or scope.native_tests
    if paths := scope.library.unbuilt if is_needed else unbuilt_foundations(scope):
        advice = "Set `build.command`, or give a library that is already built."
        yield Gap(Missing.UNBUILT, f"{not_built(paths)} {advice}")
    elif scope.native_tests and not scope.config.build.tests:
        yield Gap(
            Missing.UNRUN_CODE,
            f"The C++ tests in {code(scope.native_tests[0].path)} changed, and were not run. "
            "Name their program in `build.tests`.",
            tuple(file.path for file in scope.native_tests),
        )
    if scope.implementation and not has_cells:
        yield Gap(
            Missing.UNRUN_CODE,
            "kvstore changed, but the repository has no kvstore test to run. "
            "Add one, or name yours under `[tests]` in `.kvbot.toml`.",
            tuple(file.path for file in scope.implementation),
        )


def has_work(scope: Scope, planned: Plan) -> bool:
    """Even with no cell to run, the base can show what a deleted test file checked."""
    files = (each.cell.file for each in planned.blocked)
    is_deleted = any(not scope.change.head.has_file(path) for path in files if path)
    return bool(planned.runnable) or (scope.config.coverage.enabled and is_deleted)
