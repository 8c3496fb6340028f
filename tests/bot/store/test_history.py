import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.model.commands import Rerun
from bot.model.runs import PullRequest, Run, RunStatus
from bot.store.database import open_database
from bot.store.history import History
from bot.store.schema import metadata
from checks.model.errors import InputError
from checks.verdict.report import Report

PULL = PullRequest("a/b", 1, "a" * 40, "main", "author")
FIRST = Run("first", PULL, 7, True, Rerun(globs=("unit/*",)))
URL = "sqlite:///history.db"


@pytest.mark.parametrize("on_postgresql", [False, True])
def test_migrations_build_the_schema_that_the_code_uses(on_postgresql, request):
    url = request.getfixturevalue("database_url") if on_postgresql else URL
    with open_database(url).connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "kvbot_schema"})
        assert compare_metadata(context, metadata) == []
        assert set(metadata.tables) < set(sa.inspect(connection).get_table_names())


def test_database_of_a_newer_release_is_refused():
    with open_database(URL).begin() as connection:
        connection.exec_driver_sql("UPDATE kvbot_schema SET version_num = '9999'")
    with pytest.raises(InputError, match="newer kvbot"):
        open_database(URL)


def test_cancelled_run_cannot_be_finished_by_its_late_result():
    history = History(URL)
    history.start(FIRST, "")
    assert History(URL).get("first") == FIRST
    history.start(Run("second", PULL, 7, True, delivery="another"), "Replaced.")
    history.advance(FIRST, RunStatus.DONE, Report("a", "b", True))
    first = history.get("first")
    assert (first.stage, first.problem, first.report) == (RunStatus.CANCELLED, "Replaced.", None)


def test_change_made_while_publishing_is_published_too_after_any_wait():
    now = [0.0]
    history = History(URL, clock=lambda: now[0])
    history.start(FIRST, "")
    history.postpone_publishing(FIRST, 60)
    history.advance(FIRST, RunStatus.TESTING)
    history.mark_published(FIRST)
    assert history.due_for_publishing() == []
    now[0] = 60
    [due] = history.due_for_publishing()
    history.mark_published(due)
    assert history.due_for_publishing() == []
