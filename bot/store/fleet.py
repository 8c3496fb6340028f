"""Reads and writes runners and their assignments."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa

from bot.model.assignments import (
    Assignment,
    AssignmentState,
    Queue,
    RunnerRecord,
    WorkBrief,
    WorkProgress,
)
from bot.store.schema import ACTIVE, assignments, runners, runs
from bot.store.tables import Tables
from checks.model.stored import Stored
from checks.verdict.document import to_json
from checks.verdict.report import Report

_row = assignments.c
_IS_OPEN = _row.state != AssignmentState.ENDED
_RUN_IS_ACTIVE = sa.exists().where(runs.c.id == _row.run_id, ACTIVE)
_REJECTED = -1


@dataclass(frozen=True)
class Claim(Stored):
    """What a runner gets when it takes an assignment: its brief, and perhaps a token.

    `starts` counts how often a runner has begun this work.
    """

    brief: WorkBrief
    starts: int
    token: str | None = field(repr=False)


class Fleet(Tables):
    """The database's tables of runners and their assignments."""

    def beat(self, runner: RunnerRecord) -> None:
        row = asdict(runner) | {"seen_at": self._now}
        del row["silent_seconds"]
        if not self._write(runners.update().where(runners.c.id == runner.id).values(row)):
            self._write(runners.insert().values(row))

    def forget_runner(self, runner_id: str) -> None:
        self._write(runners.delete().where(runners.c.id == runner_id))

    def forget_runners_silent_for(self, seconds: float) -> None:
        self._write(runners.delete().where(runners.c.seen_at < self._now - seconds))

    def runners(self, release: str = "") -> list[RunnerRecord]:
        """All, or those of one release. No other can be trusted to read its work."""
        query = sa.select(runners, (self._now - runners.c.seen_at).label("silent_seconds"))
        query = query.where(runners.c.release == release if release else sa.true())
        rows = self._rows(query.order_by(runners.c.queue, runners.c.name))
        return [RunnerRecord.from_json(row) for row in rows]

    def assign(
        self,
        run_id: str,
        queues: Collection[Queue],
        brief: WorkBrief,
        lends: bool,
        gpus: int = 0,
        on_wheel: bool = False,
    ) -> None:
        """With `lends`, the work is held back until `lend_token` has given it one."""
        row = {"run_id": run_id, "attempt": 0, "starts": 0, "runner": "", "problem": ""}
        row |= {"brief": asdict(brief), "renew_token_at": 0 if lends else None}
        row |= {"gpus": gpus, "on_wheel": on_wheel}
        with self.engine.begin() as connection:
            for queue in queues:
                values = {**row, "queue": queue, **self._entering(AssignmentState.WAITING)}
                connection.execute(assignments.insert().values(values))

    def assignments(self, run_id: str | None = None) -> list[Assignment]:
        lacks_token = sa.and_(_row.token.is_(None), _row.renew_token_at.is_not(None))
        query = sa.select(
            *_row["run_id", "queue", "attempt", "state", "runner", "problem", "gpus", "on_wheel"],
            (self._now - _row.since).label("seconds"),
            lacks_token.label("lacks_token"),
            _row.report.is_not(None).label("has_report"),
        ).where(_row.run_id == run_id if run_id else sa.true())
        return [Assignment.from_json(row) for row in self._rows(query)]

    def drop_those_of_ended_runs(self) -> None:
        self._write(assignments.delete().where(~_RUN_IS_ACTIVE))

    def reassign(self, work: Assignment) -> bool:
        """Work that has given its verdict ends instead, without its timing."""
        self._change(
            work, self._entering(AssignmentState.ENDED) | {"token": None}, _row.report.is_not(None)
        )
        values = {"attempt": work.attempt + 1, "runner": "", "progress": sa.null()}
        return self._change(work, values | self._entering(AssignmentState.WAITING))

    def give_up(self, work: Assignment, problem: str) -> None:
        """Has no effect if a runner has taken the work after all."""
        values = {"problem": problem, **self._entering(AssignmentState.ENDED)}
        self._change(work, values, _row.state == AssignmentState.WAITING)

    def claim(self, work: Assignment, runner: str) -> Claim | None:
        """None when the work is no longer wanted, or is another attempt's."""
        values = {
            "runner": runner,
            "starts": _row.starts + 1,
            **self._entering(AssignmentState.RUNNING),
        }
        return self.held(work) if self._change(work, values, _RUN_IS_ACTIVE) else None

    def held(self, work: Assignment) -> Claim | None:
        query = sa.select(_row.brief, _row.starts, _row.token).where(_is(work), _RUN_IS_ACTIVE)
        return Claim.from_json(rows[0]) if (rows := self._rows(query)) else None

    def note_progress(self, work: Assignment, progress: WorkProgress) -> None:
        self._change(work, {"progress": asdict(progress)})

    def note_verdict(self, work: Assignment, report: Report) -> None:
        self._change(work, {"report": to_json(report)})

    def finish(self, work: Assignment, report: Report | None, problem: str) -> None:
        """Without a report, one that was noted earlier stands."""
        values = {"problem": problem, "token": None, **self._entering(AssignmentState.ENDED)}
        if report:
            values["report"] = to_json(report)
        self._change(work, values)

    def progress(self, work: Assignment) -> WorkProgress:
        return WorkProgress.from_json(self._read(work, _row.progress) or {})

    def report(self, work: Assignment) -> Report | None:
        stored = self._read(work, _row.report)
        return Report.from_json(stored) if stored else None

    def due_for_a_token(self) -> dict[str, bool]:
        """The runs that need one, and for each whether git refused its last."""
        query = sa.select(_row.run_id, sa.func.min(_row.renew_token_at).label("due"))
        query = query.where(_IS_OPEN, _row.renew_token_at <= self._now).group_by(_row.run_id)
        return {row["run_id"]: row["due"] == _REJECTED for row in self._rows(query)}

    def lend_token(self, run_id: str, token: str, renew_seconds: float) -> None:
        values = {"token": token, "renew_token_at": self._now + renew_seconds}
        self._write(assignments.update().where(_row.run_id == run_id, _IS_OPEN).values(values))

    def reject_token(self, work: Assignment) -> None:
        self._change(work, {"renew_token_at": _REJECTED}, _row.token.is_not(None))

    def _entering(self, state: AssignmentState) -> dict[str, object]:
        return {"state": state, "since": self._now}

    def _read(self, work: Assignment, column: sa.Column[Any]) -> Any:
        query = sa.select(column).where(_row.run_id == work.run_id, _row.queue == work.queue)
        return self._scalar(query)

    def _change(
        self, work: Assignment, values: dict[str, object], *conditions: sa.ColumnElement[bool]
    ) -> bool:
        return self._write(assignments.update().where(_is(work), *conditions).values(values)) > 0


def _is(work: Assignment) -> sa.ColumnElement[bool]:
    same = (_row.run_id == work.run_id, _row.queue == work.queue, _row.attempt == work.attempt)
    return sa.and_(*same, _IS_OPEN)
