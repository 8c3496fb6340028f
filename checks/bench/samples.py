"""Summaries of timings, and an interval for a ratio of them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Summary:
    """The median, mean and standard deviation of some timings, in milliseconds.

    `stdev` is None when there was only one round.
    """

    median: float
    mean: float
    stdev: float | None

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        times = [1000 * second for second in seconds]
        spread = statistics.stdev(times) if len(times) > 1 else None
        return cls(statistics.median(times), statistics.fmean(times), spread)


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """The sign test's interval, which assumes nothing about the noise. It needs six values."""
    ordered, size = sorted(values), len(values)
    dropped = 0
    while 2 * sum(math.comb(size, n) for n in range(dropped + 2)) / 2**size <= 1 - CONFIDENCE:
        dropped += 1
    return ordered[dropped], ordered[-1 - dropped]
