from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from bot.store.database import open_database
from bot.store.inbox import Inbox


@pytest.fixture
def engine():
    return open_database("sqlite:///inbox.db")


def test_deliveries_that_arrive_together_are_each_kept_until_they_are_taken(engine):
    inbox, taken = Inbox(engine), []
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: inbox.add(str(n), {"number": n}, 30), range(200)))
    with pytest.raises(ZeroDivisionError):
        inbox.hand_over(lambda delivery, event: 1 / 0, 150)
    counts = [Inbox(engine).hand_over(lambda _, e: taken.append(e["number"]), 150) for _ in "123"]
    assert (counts, sorted(taken)) == ([150, 50, 0], list(range(200)))


def test_failed_commit_fails_every_delivery_in_it(engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP TABLE kvbot_inbox")
    inbox = Inbox(engine)
    with ThreadPoolExecutor(8) as pool:
        results = [pool.submit(inbox.add, str(n), {}, 30) for n in range(50)]
    assert {type(result.exception()) for result in results} == {sa.exc.OperationalError}
