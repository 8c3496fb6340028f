"""Reads and writes what is remembered of each pull request."""

from dataclasses import asdict

import sqlalchemy as sa

from bot.model.pulls import PullRecord
from bot.model.runs import PullRequest
from bot.store.schema import pulls
from bot.store.tables import Tables


class Pulls(Tables):
    """The database's table of pull requests. A dry run keeps records of its own.

    Only a pull request's deliveries write its record, and they take turns.
    """

    def __init__(self, engine: sa.Engine, is_dry: bool) -> None:
        super().__init__(engine)
        self._is_dry = is_dry

    def get(self, pull: PullRequest) -> PullRecord | None:
        rows = self._rows(sa.select(pulls).filter_by(**self._key(pull)))
        return PullRecord.from_json(rows[0]) if rows else None

    def note(self, pull: PullRequest) -> PullRecord:
        key, state = self._key(pull), asdict(pull)
        if not self._write(pulls.update().filter_by(**key).values(pull=state)):
            self._write(pulls.insert().values(**key, pull=state, since=self._now, answered=[]))
        record = self.get(pull)
        assert record
        return record

    def note_answer(self, pull: PullRequest, command: str) -> None:
        record = self.get(pull)
        assert record
        answered = [*record.answered, command]
        self._write(pulls.update().filter_by(**self._key(pull)).values(answered=answered))

    def _key(self, pull: PullRequest) -> dict[str, object]:
        return {"repository": pull.repository, "number": pull.number, "is_dry": self._is_dry}
