"""What the machine lends to a review."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from checks.host.board import Board
    from checks.model.phrases import Progress
    from checks.model.progress import Phase
    from checks.model.results import CellResult
    from checks.outcomes.logs import CellLog
    from checks.sandbox.bubblewrap import Sandbox
    from checks.sandbox.card_proof import CardError, CardProof
    from checks.sandbox.pool import Pool
    from checks.verdict.report import Report


@dataclass(frozen=True)
class Host:
    """What a machine gives a review: a cache, a sandbox, and callbacks for its progress.

    `on_log` is called with each log that is saved in `logs`. `on_cell` is called with None when a
    cell starts, and with its result when it ends. `pull_request` names the one under review, where
    there is one, so that its builds can follow one another across a force-push. `on_card_fault` is
    given the error of cards that do not work, and the proof that they failed. `on_phase` is
    given each phase as it begins. `on_forecast` is given the seconds that each cell is expected
    to add.

    `on_doubt` is given a cell and its test, when a failure that seems new is being confirmed.
    `pool` is the machine's, where several reviews take turns, and `board` is where other runners
    find cells to help with. `suspects` are cells that have failed on this pull request before. With
    `fails_fast`, nothing more is run once a failure is confirmed. `on_verdict` is given the report
    so far, when all that is left is timing that cannot change its verdict.
    """

    cache: Path
    find_sandbox: Callable[[], Sandbox]
    progress: Progress = lambda message: None
    is_cancelled: Callable[[], bool] = lambda: False
    use_cached_results: bool = True
    logs: Path | None = None
    on_log: Callable[[CellLog], None] = lambda log: None
    on_cell: Callable[[str, CellResult | None], None] = lambda cell_id, result: None
    on_doubt: Callable[[str, str], None] = lambda cell_id, test: None
    pull_request: str = ""
    on_card_fault: Callable[[CardError, CardProof], None] = lambda error, proof: None
    on_phase: Callable[[Phase], None] = lambda phase: None
    on_forecast: Callable[[Mapping[str, float]], None] = lambda shares: None
    pool: Pool | None = None
    board: Board | None = None
    suspects: Collection[str] = ()
    fails_fast: bool = False
    on_verdict: Callable[[Report], None] = lambda report: None
