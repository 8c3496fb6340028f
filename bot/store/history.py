"""Reads and writes runs and approvals."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from bot.model.assignments import Queue
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest, Run, RunStatus
from bot.store.database import open_database
from bot.store.schema import ACTIVE, dismissals, heads, runs
from bot.store.tables import Tables
from bot.store.tallies import count_intermittent, count_once_more, count_steadiness
from checks.model.progress import ReviewProgress
from checks.model.results import CellResult
from checks.verdict.conclude import Verdict
from checks.verdict.document import to_json
from checks.verdict.report import Report

_WITHOUT_REPORT = sa.select(
    *(column for column in runs.c if column.name not in ("report", "settled"))
)
_IS_SHOWN = sa.or_(~runs.c.is_retest, runs.c.stage == RunStatus.DONE)


@dataclass(frozen=True)
class RunFilter:
    """Which runs a page of the index lists. `before` is the id of the last run of the page before.

    A status can stand for the `verdict` of runs that have none. Unless `verdict` or `number` asks
    for them, runs that were not applicable are left out.
    """

    repository: str = ""
    number: int | None = None
    verdict: Verdict | RunStatus | None = None
    before: str = ""


class History(Tables):
    """The database's record of runs, and of the commits that maintainers have approved.

    Dry runs and real ones do not see each other. `on_end` is called with a run's result and
    duration. A retest without a verdict is never the latest run, nor one of its commit's.
    """

    def __init__(
        self,
        url: str,
        clock: Callable[[], float] = time.time,
        is_dry: bool = False,
        on_end: Callable[[str, float], None] = lambda result, seconds: None,
    ) -> None:
        super().__init__(open_database(url))
        self.is_dry = is_dry
        self._clock = clock
        self._on_end = on_end
        self._own = runs.c.is_dry == is_dry

    def get(self, run_id: str) -> Run | None:
        return self._first(sa.select(runs).where(runs.c.id == run_id))

    def of_delivery(self, delivery: str) -> Run | None:
        return self._first(sa.select(runs).where(runs.c.delivery == delivery))

    def of_commit(self, repository: str, sha: str) -> Run | None:
        return self._newest(runs.c.repository == repository, runs.c.head == sha)

    def latest(self, pull: PullRequest) -> Run | None:
        return self._newest(_of_pull(runs, pull))

    def latest_on_head(self, pull: PullRequest) -> Run:
        run = self._newest(_of_pull(runs, pull), runs.c.head == pull.head)
        assert run
        return run

    def on_commit(self, pull: PullRequest) -> list[Run]:
        """Of any pull request with this head. Oldest first, and without their reports."""
        is_own = runs.c.repository == pull.repository
        return self._select_few(is_own, runs.c.head == pull.head, _IS_SHOWN)

    def on_head(self, pull: PullRequest) -> list[Run]:
        """Of this pull request alone. Oldest first, and with their reports."""
        own = (run for run in self.on_commit(pull) if run.pull.number == pull.number)
        return [self.get(run.id) or run for run in own]

    def is_shared(self, pull: PullRequest) -> bool:
        """Whether another pull request has had a run on this head."""
        return any(run.pull.number != pull.number for run in self.on_commit(pull))

    def of_pull(self, pull: PullRequest) -> list[Run]:
        """Oldest first, and without their reports."""
        return self._select_few(_of_pull(runs, pull))

    def last_read(self, pull: PullRequest) -> Run | None:
        """The repository's newest run that got as far as its configuration, without its report."""
        # Kept from the index, by which the repository's whole history would be sorted.
        is_own = runs.c.repository.concat("") == pull.repository
        query = _WITHOUT_REPORT.where(is_own, runs.c.target != "", self._own)
        return self._first(query.order_by(runs.c.sequence.desc()).limit(1))

    def latest_done(self, pull: PullRequest) -> Run | None:
        """The last finished run on the pull request's present head."""
        same_head = runs.c.head == pull.head
        return self._newest(_of_pull(runs, pull), same_head, runs.c.stage == RunStatus.DONE)

    def is_applicable(self, run: Run) -> bool:
        verdict = self._scalar(sa.select(runs.c.verdict).where(runs.c.id == run.id))
        return bool(verdict != Verdict.NOT_APPLICABLE)

    def is_first(self, run: Run) -> bool:
        others = sa.exists().where(_of_pull(runs, run.pull), runs.c.id != run.id)
        return not self._scalar(sa.select(others))

    def matching(self, wanted: RunFilter, limit: int) -> list[Run]:
        """Newest first, and without their reports."""
        query = _WITHOUT_REPORT.order_by(runs.c.sequence.desc()).limit(limit)
        if wanted.repository:
            query = query.where(runs.c.repository == wanted.repository)
        if wanted.number:
            query = query.where(runs.c.number == wanted.number)
        if wanted.verdict:
            column = runs.c.verdict if isinstance(wanted.verdict, Verdict) else runs.c.stage
            query = query.where(column == wanted.verdict)
        elif not wanted.number:
            query = query.where(runs.c.verdict.is_distinct_from(Verdict.NOT_APPLICABLE))
        if wanted.before:
            last = sa.select(runs.c.sequence).where(runs.c.id == wanted.before).correlate(None)
            query = query.where(runs.c.sequence < last.scalar_subquery())
        return self._select(query)

    def stage(self, run_id: str) -> RunStatus:
        return RunStatus(self._scalar(sa.select(runs.c.stage).where(runs.c.id == run_id)))

    def active(self) -> list[Run]:
        """Oldest first, and without their reports."""
        return self._select_few(ACTIVE)

    def has_real_run_in_progress(self) -> bool:
        return bool(self._scalar(sa.select(sa.exists().where(ACTIVE, ~runs.c.is_dry))))

    def due_for_publishing(self) -> list[Run]:
        """Oldest first, and without their reports."""
        return self._select_few(runs.c.publish_at <= self._clock())

    def awaits_publishing(self, run_id: str) -> bool:
        return self._scalar(sa.select(runs.c.publish_at).where(runs.c.id == run_id)) is not None

    def count_unpublished(self) -> int:
        # A range, because the planner takes `IS NOT NULL` to match most rows.
        waiting = runs.c.publish_at.between(0, math.inf)
        return int(self._scalar(sa.select(sa.func.count()).where(waiting, self._own)))

    def start(self, run: Run, superseded: str) -> None:
        """Save a new run, and cancel the pull request's active one with the given reason."""
        pull, now = run.pull, self._clock()
        row = {name: value for name, value in vars(run).items() if name in runs.c} | {
            "pull": asdict(pull),
            "rerun": run.rerun and asdict(run.rerun),
            "report": run.report and to_json(run.report),
            "rulings": list(map(asdict, run.rulings)),
            "standings": _as_json(run.progress),
            "verdict": _verdict(run),
            "repository": pull.repository,
            "number": pull.number,
            "head": pull.head,
            "created_at": now,
            "publish_at": now,
            "is_dry": self.is_dry,
        }
        with self.engine.begin() as connection:
            connection.execute(self._cancellation(pull, superseded))
            connection.execute(runs.insert().values(row))

    def add_ruling(self, run: Run, ruling: Ruling, carried: Sequence[Ruling]) -> None:
        """A retest may be under way, which will take this run's place. It gets those `carried`."""
        later = [each for each in self.of_pull(run.pull) if each.created_at > run.created_at]
        with self.engine.begin() as connection:
            for each in (run, *later):
                rulings = carried if each is not run and each.is_retest else (*run.rulings, ruling)
                values: dict[str, object] = {"rulings": list(map(asdict, rulings))}
                connection.execute(self._change(values, runs.c.id == each.id))
                _note_verdict(connection, each.id)
            if ruling.rule and all(other.subject != ruling.subject for other in run.rulings):
                key = {"repository": run.pull.repository, "rule": ruling.rule}
                count_once_more(connection, dismissals, key, run.id)

    def carry_rulings(self, entry: Run, rulings: Iterable[Ruling]) -> None:
        """Gives an entry of a merge queue those of its pull requests."""
        values = {"rulings": list(map(asdict, rulings))}
        self._write(runs.update().where(runs.c.id == entry.id).values(values))

    def cancel(self, pull: PullRequest, reason: str) -> None:
        self._write(self._cancellation(pull, reason))

    def cancel_dry_runs(self) -> None:
        values = {"stage": RunStatus.CANCELLED, "problem": "The dry run is over."}
        self._write(runs.update().where(runs.c.is_dry, ACTIVE).values(values))

    def advance(
        self, run: Run, stage: RunStatus, report: Report | None = None, **more: object
    ) -> None:
        """Has no effect if the run's status has changed since the caller read it."""
        values = {"stage": stage, **more} | ({"report": to_json(report)} if report else {})
        change = self._change(values, runs.c.id == run.id, runs.c.stage == run.stage)
        with self.engine.begin() as connection:
            if not connection.execute(change).rowcount or stage.is_active:
                return
            _note_verdict(connection, run.id)
            if report:
                count_intermittent(connection, run, report)
                count_steadiness(connection, run, report)
        result = report.verdict if report and stage is RunStatus.DONE else stage
        self._on_end(result, self._clock() - run.created_at)

    def note_progress(self, run: Run, progress: Mapping[Queue, ReviewProgress]) -> None:
        self._write(self._change({"standings": _as_json(progress)}, runs.c.id == run.id, ACTIVE))

    def remember_sent(self, run_id: str, key: str, value: str) -> None:
        sent = self._scalar(sa.select(runs.c.sent).where(runs.c.id == run_id))
        self._write(runs.update().where(runs.c.id == run_id).values(sent={**sent, key: value}))

    def note_settled(self, run_id: str, cells: Sequence[CellResult]) -> None:
        self._write(runs.update().where(runs.c.id == run_id).values(settled=[*map(asdict, cells)]))

    def settled(self, run_id: str) -> list[CellResult]:
        stored = self._scalar(sa.select(runs.c.settled).where(runs.c.id == run_id))
        return list(map(CellResult.from_json, stored or ()))

    def mark_published(self, run: Run) -> None:
        unchanged = (runs.c.id == run.id, runs.c.version == run.version)
        self._write(runs.update().where(*unchanged).values(publish_at=None, publish_attempts=0))

    def publish_again(self, run_id: str) -> None:
        self._write(self._change({}, runs.c.id == run_id))

    def retry_publishing(self, run: Run, seconds: float) -> None:
        """For a job that ended without a word. Has no effect if it has just had its say."""
        same = (runs.c.version == run.version, runs.c.publish_attempts == run.publish_attempts)
        self.postpone_publishing(run, seconds, *same, runs.c.publish_at.is_not(None))

    def postpone_publishing(
        self, run: Run, seconds: float, *conditions: sa.ColumnElement[bool]
    ) -> None:
        later = {
            "publish_at": self._clock() + seconds,
            "publish_attempts": run.publish_attempts + 1,
        }
        self._write(runs.update().where(runs.c.id == run.id, *conditions).values(later))

    def note_head(self, pull: PullRequest) -> None:
        if pull.head not in self.heads(pull):
            row = {"repository": pull.repository, "number": pull.number, "sha": pull.head}
            self._write(heads.insert().values(row))

    def heads(self, pull: PullRequest) -> dict[str, str | None]:
        """Each commit that has been the head, and the maintainer who approved it."""
        query = sa.select(heads.c.sha, heads.c.approved_by).where(_of_pull(heads, pull))
        return {row["sha"]: row["approved_by"] for row in self._rows(query)}

    def approve(self, pull: PullRequest, maintainer: str) -> None:
        self.note_head(pull)
        this_head = (_of_pull(heads, pull), heads.c.sha == pull.head)
        self._write(heads.update().where(*this_head).values(approved_by=maintainer))

    def _cancellation(self, pull: PullRequest, reason: str) -> sa.Update:
        values: dict[str, object] = {"stage": RunStatus.CANCELLED, "problem": reason}
        return self._change(values, _of_pull(runs, pull), ACTIVE, self._own)

    def _change(self, values: dict[str, object], *conditions: sa.ColumnElement[bool]) -> sa.Update:
        # A wait that GitHub asked for still holds.
        due = sa.func.coalesce(runs.c.publish_at, self._clock())
        values = {**values, "version": runs.c.version + 1, "publish_at": due}
        return runs.update().where(*conditions).values(values)

    def _newest(self, *conditions: sa.ColumnElement[bool]) -> Run | None:
        query = sa.select(runs).where(*conditions, self._own, _IS_SHOWN)
        return self._first(query.order_by(runs.c.sequence.desc()).limit(1))

    def _select_few(self, *conditions: sa.ColumnElement[bool]) -> list[Run]:
        # Sorted here: asked to sort, SQLite walks the whole history instead of using the index.
        found = self._select(_WITHOUT_REPORT.where(*conditions, self._own))
        return sorted(found, key=lambda run: run.created_at)

    def _select(self, query: sa.Executable) -> list[Run]:
        return [_run(row) for row in self._rows(query)]

    def _first(self, query: sa.Executable) -> Run | None:
        return next(iter(self._select(query)), None)


def _note_verdict(connection: sa.Connection, run_id: str) -> None:
    """From the row itself, which this transaction has locked by writing it."""
    row = connection.execute(sa.select(runs).where(runs.c.id == run_id)).mappings().one()
    verdict = _verdict(_run(dict(row)))
    connection.execute(runs.update().where(runs.c.id == run_id).values(verdict=verdict))


def _verdict(run: Run) -> Verdict | None:
    report = run.as_ruled.report
    return report.verdict if report and run.stage is RunStatus.DONE else None


def _as_json(progress: Mapping[Queue, ReviewProgress]) -> dict[str, object]:
    return {queue: asdict(so_far) for queue, so_far in progress.items()}


def _of_pull(table: sa.Table, pull: PullRequest) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.repository == pull.repository, table.c.number == pull.number)


def _run(row: dict[str, Any]) -> Run:
    # Both columns are null in the rows of earlier releases.
    later = {"rulings": row["rulings"] or (), "progress": row["standings"] or {}}
    return Run.from_json(row | later)
