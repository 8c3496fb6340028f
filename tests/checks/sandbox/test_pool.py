"""Reviews that share a machine take turns."""

import threading
from dataclasses import replace

import pytest

from checks.launch.jobs import job_for
from checks.model.cells import Cell
from checks.model.errors import Cancelled
from checks.sandbox.pool import Pool, Tenant, expected_megabytes
from tests.support.bot import wait_for

CELL = Cell("unit/a", "a.py")


def waiting(pool, order, name, tenant, place=None):
    def run():
        with pool.lease_to(tenant, CELL, (), place):
            order.append(name)

    before = len(pool._waiting)
    threading.Thread(target=run, daemon=True).start()
    wait_for(lambda: len(pool._waiting) > before)


def test_newcomer_goes_before_the_cells_of_a_review_that_has_had_its_turn():
    pool, order, old, new = Pool(1, 9000, ()), [], Tenant(), Tenant()
    with pool.lease_to(old, CELL, ()):
        waiting(pool, order, "old, last", old, 9)
        waiting(pool, order, "old, first", old, 1)
        waiting(pool, order, "new", new)
    wait_for(lambda: len(order) == 3)
    assert order == ["new", "old, first", "old, last"]


def test_retry_waits_for_another_review_and_not_for_its_own():
    pool, order, old = Pool(1, 9000, ()), [], Tenant()
    with pool.lease_to(old, CELL, ()) as lease:
        pool.take_turn(lease)
        waiting(pool, order, "own", old)
        waiting(pool, order, "other", Tenant())
        pool.take_turn(lease)
        order.append("retry")
    wait_for(lambda: len(order) == 3)
    assert order == ["other", "retry", "own"]


def test_cancelled_review_stops_waiting_and_holds_nothing():
    pool = Pool(1, 9000, ())
    with pool.lease(CELL), pytest.raises(Cancelled), pool.lease_to(Tenant(lambda: True), CELL, ()):
        pass
    with pool.lease(CELL) as cards:
        assert cards == []


def test_each_worker_on_real_cards_gets_memory_for_its_context():
    real = Cell("gpu/a", "a.py", workers=2, servers=1, gpus=1)
    emulated = replace(real, emulated=True)
    assert expected_megabytes(real) - expected_megabytes(emulated) == 2 * 3072
    assert job_for(real, 1)["memory_bytes"] - job_for(emulated, 1)["memory_bytes"] == 6 * 2**30
