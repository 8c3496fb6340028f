"""Reads and writes runs and approvals."""

import time
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any

import sqlalchemy as sa

from bot.commands import Rerun
from bot.runs import PullRequest, Run, Stage
from bot.store.database import open_database
from bot.store.schema import heads, runs
from checks.model import Report

_ACTIVE = runs.c.stage.in_([stage for stage in Stage if stage.is_active])


class History:
    def __init__(self, url: str, clock: Callable[[], float] = time.time) -> None:
        self._engine = open_database(url)
        self._clock = clock

    def get(self, run_id: str) -> Run | None:
        return self._newest(runs.c.id == run_id)

    def of_delivery(self, delivery: str) -> Run | None:
        return self._newest(runs.c.delivery == delivery)

    def of_commit(self, repository: str, sha: str) -> Run | None:
        return self._newest(runs.c.repository == repository, runs.c.head == sha)

    def latest(self, pull: PullRequest) -> Run | None:
        return self._newest(_of_pull(runs, pull))

    def latest_on_head(self, pull: PullRequest) -> Run:
        run = self._newest(_of_pull(runs, pull), runs.c.head == pull.head)
        assert run
        return run

    def latest_done(self, pull: PullRequest) -> Run | None:
        """The last finished run on the pull request's present head."""
        same_head = runs.c.head == pull.head
        return self._newest(_of_pull(runs, pull), same_head, runs.c.stage == Stage.DONE)

    def stage(self, run_id: str) -> Stage:
        with self._engine.connect() as connection:
            query = sa.select(runs.c.stage).where(runs.c.id == run_id)
            return Stage(connection.execute(query).scalar_one())

    def active(self) -> list[Run]:
        return self._select(sa.select(runs).where(_ACTIVE).order_by(runs.c.sequence))

    def due_for_publishing(self) -> list[Run]:
        due = runs.c.publish_at <= self._clock()
        return self._select(sa.select(runs).where(due).order_by(runs.c.sequence))

    def start(self, run: Run, delivery: str, superseded: str) -> None:
        """Save a new run, and cancel the pull request's active one with the given reason."""
        pull, now = run.pull, self._clock()
        row = {field.name: getattr(run, field.name) for field in fields(run)} | {
            "pull": asdict(pull),
            "rerun": run.rerun and asdict(run.rerun),
            "report": run.report and run.report.to_json(),
            "repository": pull.repository,
            "number": pull.number,
            "head": pull.head,
            "delivery": delivery,
            "created_at": now,
            "publish_at": now,
        }
        with self._engine.begin() as connection:
            connection.execute(self._cancellation(pull, superseded))
            connection.execute(runs.insert().values(row))

    def cancel(self, pull: PullRequest, reason: str) -> None:
        self._write(self._cancellation(pull, reason))

    def advance(self, run: Run, stage: Stage, report: Report | None = None, **more: object) -> None:
        """Has no effect once the run has left the stage that the caller saw, as by cancellation."""
        values = {"stage": stage, **more} | ({"report": report.to_json()} if report else {})
        self._write(self._change(values, runs.c.id == run.id, runs.c.stage == run.stage))

    def remember_sent(self, run_id: str, key: str, value: str) -> None:
        run = self.get(run_id)
        assert run
        self._write(runs.update().where(runs.c.id == run_id).values(sent={**run.sent, key: value}))

    def mark_published(self, run: Run) -> None:
        unchanged = (runs.c.id == run.id, runs.c.version == run.version)
        self._write(runs.update().where(*unchanged).values(publish_at=None))

    def postpone_publishing(self, run: Run, seconds: float) -> None:
        later = {
            "publish_at": self._clock() + seconds,
            "publish_attempts": run.publish_attempts + 1,
        }
        self._write(runs.update().where(runs.c.id == run.id).values(later))

    def note_head(self, pull: PullRequest) -> None:
        if pull.head not in self.heads(pull):
            row = {"repository": pull.repository, "number": pull.number, "sha": pull.head}
            self._write(heads.insert().values(row))

    def heads(self, pull: PullRequest) -> dict[str, str | None]:
        """Each commit that has been the head, and the maintainer who approved it."""
        query = sa.select(heads.c.sha, heads.c.approved_by).where(_of_pull(heads, pull))
        with self._engine.connect() as connection:
            return {row.sha: row.approved_by for row in connection.execute(query)}

    def approve(self, pull: PullRequest, maintainer: str) -> None:
        self.note_head(pull)
        this_head = (_of_pull(heads, pull), heads.c.sha == pull.head)
        self._write(heads.update().where(*this_head).values(approved_by=maintainer))

    def _cancellation(self, pull: PullRequest, reason: str) -> sa.Update:
        values: dict[str, object] = {"stage": Stage.CANCELLED, "problem": reason}
        return self._change(values, _of_pull(runs, pull), _ACTIVE)

    def _change(self, values: dict[str, object], *conditions: sa.ColumnElement[bool]) -> sa.Update:
        # A wait that GitHub asked for still holds.
        due = sa.func.coalesce(runs.c.publish_at, self._clock())
        values = {**values, "version": runs.c.version + 1, "publish_at": due}
        return runs.update().where(*conditions).values(values)

    def _write(self, statement: sa.Executable) -> None:
        with self._engine.begin() as connection:
            connection.execute(statement)

    def _newest(self, *conditions: sa.ColumnElement[bool]) -> Run | None:
        query = sa.select(runs).where(*conditions).order_by(runs.c.sequence.desc()).limit(1)
        return next(iter(self._select(query)), None)

    def _select(self, query: sa.Executable) -> list[Run]:
        with self._engine.connect() as connection:
            return [_run(dict(row)) for row in connection.execute(query).mappings()]


def _of_pull(table: sa.Table, pull: PullRequest) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.repository == pull.repository, table.c.number == pull.number)


def _run(row: dict[str, Any]) -> Run:
    row |= {
        "pull": PullRequest(**row["pull"]),
        "rerun": row["rerun"] and Rerun.from_json(row["rerun"]),
        "stage": Stage(row["stage"]),
        "report": row["report"] and Report.from_json(row["report"]),
    }
    return Run(**{field.name: row[field.name] for field in fields(Run)})
