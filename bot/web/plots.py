"""Where the marks of a timing plot go. The template draws them, as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from checks.model.results import Comparison

_TICKS = (0.1, 0.25, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 4, 10)
_MARGIN = 6
_TICK_SPACING = 13


@dataclass(frozen=True)
class Interval:
    """One row of a timing plot: a comparison, and where its ratio and its two ends are drawn."""

    comparison: Comparison
    low: float
    middle: float
    high: float


@dataclass(frozen=True)
class Plot:
    """The layout of a timing plot: its rows and its ticks.

    Places are percentages of the width, so that the text stays its size on a phone.
    """

    rows: list[Interval]
    ticks: list[tuple[float, float]]
    level: float = 50


def interval_plot(comparisons: Sequence[Comparison]) -> Plot:
    """The scale is logarithmic about 1, so that twice and half as long are equally far."""

    def logarithm(ratio: float) -> float:
        return math.log(min(max(ratio, _TICKS[0]), _TICKS[-1]))

    ends = (abs(logarithm(end)) for c in comparisons for end in (c.low, c.high))
    reach = max(math.log(1.26), *ends)

    def place(ratio: float) -> float:
        return round(50 + (50 - _MARGIN) * logarithm(ratio) / reach, 1)

    ticks: list[tuple[float, float]] = []
    for ratio in sorted(_TICKS, key=lambda ratio: abs(math.log(ratio))):
        is_clear = all(abs(place(ratio) - taken) >= _TICK_SPACING for _, taken in ticks)
        if is_clear and abs(logarithm(ratio)) <= reach:
            ticks.append((ratio, place(ratio)))
    rows = [Interval(c, place(c.low), place(c.ratio), place(c.high)) for c in comparisons]
    return Plot(rows, ticks)
