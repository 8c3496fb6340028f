from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.errors import Paced
from bot.github.pace import Pace


class Clock:
    now = 0.0

    def sleep(self, seconds):
        self.now += seconds

    def pace(self, *limits):
        return Pace(*limits, clock=lambda: self.now, sleep=self.sleep)


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), max_size=80))
def test_no_window_holds_more_than_its_limit(writes):
    clock, sent = Clock(), []
    pace = clock.pace(4, 12)
    for pause, is_bulk in writes:
        clock.sleep(pause)
        with suppress(Paced):
            pace.admit(is_bulk)
            assert not (is_bulk and sent) or clock.now - sent[-1] >= 1
            sent.append(clock.now)
    for span, limit in ((60, 4), (3600, 12)):
        assert all(later - first > span for first, later in zip(sent, sent[limit:], strict=False))


def test_bulk_writes_leave_room_for_live_ones_and_go_on_after_their_wait():
    clock = Clock()
    pace = clock.pace(8, 500)
    for _ in range(6):
        pace.admit(is_bulk=True)
    with pytest.raises(Paced) as refusal:
        pace.admit(is_bulk=True)
    pace.admit(is_bulk=False)
    assert clock.now == 5
    clock.sleep(refusal.value.wait_seconds)
    pace.admit(is_bulk=True)


def test_limits_of_zero_never_wait():
    clock = Clock()
    pace = clock.pace(0, 0)
    for _ in range(1000):
        pace.admit(is_bulk=True)
    assert clock.now == 0
