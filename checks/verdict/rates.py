"""Compares how often something fails at the head and at the base, one run after another.

The evidence is a ratio of likelihoods: that of a mixture of ways to get worse, over that of the one
rate for both commits which fits best. If the commits do share a rate, the chance that it ever
reaches 100 is at most 1 in 100. That holds for any rate, any order of runs and any time to stop.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_ODDS_TO_BLAME = 100
_ODDS_TO_RULE_OUT = 50


class Worsening(NamedTuple):
    """One way to get worse: the rates of failure at the two commits, and its share of the odds."""

    base: float
    head: float
    weight: float


BREAKS = (Worsening(0, 1, 0.6), Worsening(0.5, 1, 0.2))
NEW_RACES = (Worsening(0, 0.7, 0.1), Worsening(0, 0.3, 0.1))
# After this many failures in a row, a test is taken never to pass.
STEADY_RUNS = math.ceil(math.log(_ODDS_TO_RULE_OUT, 1 / max(way.base for way in BREAKS)))


@dataclass(frozen=True)
class Rates:
    """Whether it failed, in each run at each commit."""

    head: Sequence[bool]
    base: Sequence[bool]

    @property
    def is_worse(self) -> bool:
        return sum(w.weight * self._odds(w) for w in (*BREAKS, *NEW_RACES)) >= _ODDS_TO_BLAME

    def rules_out(self, ways: Iterable[Worsening]) -> bool:
        return all(self._odds(way) <= 1 / _ODDS_TO_RULE_OUT for way in ways)

    def _odds(self, way: Worsening) -> float:
        runs = (*self.head, *self.base)
        if_worse = _likelihood(self.head, way.head) * _likelihood(self.base, way.base)
        return if_worse / _likelihood(runs, sum(runs) / len(runs))


def _likelihood(runs: Sequence[bool], rate: float) -> float:
    return math.prod(rate if has_failed else 1 - rate for has_failed in runs)
