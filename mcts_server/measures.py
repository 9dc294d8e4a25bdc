"""Measures of effectiveness: what a simulator counts in each run, besides its return."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mcts_server import limits
from mcts_server.errors import LimitError
from mcts_server.statistics import (
    TAIL,
    UNBOUNDED,
    Bounds,
    Chance,
    Estimate,
    Support,
    Tally,
    differ,
    ratio,
)

Measures = Mapping[str, np.ndarray]
"""A value for each run, by name. It is NaN in a run that has none, such as the time of something
that never happened."""

Ranges = Mapping[str, Bounds]
"""The least and the most that a run can come to, for the return and any measure, by name."""

RETURN, EXCHANGE_RATIO = "return", "exchange_ratio"
UNFINISHED = "unfinished"  # 1 in a run that the horizon cut short
_LOSSES = "enemy_losses", "own_losses"


def as_columns(runs: Sequence[Mapping[str, float]]) -> Measures:
    """The measures that each of some runs reported."""
    names = dict.fromkeys(name for run in runs for name in run)
    if len(names) > limits.MEASURES:
        raise LimitError(f"the simulator reports more than {limits.MEASURES:,} measures")
    return {name: np.array([run.get(name, np.nan) for run in runs], float) for name in names}


def joined(parts: Sequence[tuple[int, Measures]]) -> Measures:
    """The measures of several batches, each given with its number of runs, end to end."""
    names = dict.fromkeys(name for _, part in parts for name in part)
    return {
        name: np.concatenate([part.get(name, np.full(count, np.nan)) for count, part in parts])
        for name in names
    }


def totals(measures: Measures) -> Measures:
    """Those that are not part of another, as `own_losses.tank` is."""
    return {name: values for name, values in measures.items() if "." not in name}


class Summary:
    """The means of a stream of measures, each over the runs that have it."""

    def __init__(self, batches: Iterable[Measures] = ()) -> None:
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self._losses = Tally()  # of both sides together
        for measures in batches:
            self.add(measures)

    def add(self, measures: Measures) -> None:
        """Take in some more runs."""
        for name, values in measures.items():
            self._tallies[name].add(_known(values))
        if _has_ratio(measures):
            self._losses.add(_known(measures["enemy_losses"] + measures["own_losses"]))

    def estimates(self, chance: Chance, ranges: Ranges) -> dict[str, Estimate]:
        """Each mean, and the ratio of the enemy's mean losses to one's own, if there were any."""
        tallies = {name: tally for name, tally in self._tallies.items() if tally.count}
        found = {n: t.estimate(support_of(n, [t], chance, ranges)) for n, t in tallies.items()}
        if self._losses.count and found["own_losses"].mean > 0:
            enemy, own = (found[name] for name in _LOSSES)
            found[EXCHANGE_RATIO] = ratio(enemy, own, self._losses.estimate())
        return found


def support_of(
    name: str, tallies: Sequence[Tally], chance: Chance, ranges: Ranges
) -> Support | None:
    """Where an unseen value of the return or of a measure may lie; None if there can be none.

    Without a stated range, the samples must show what chance can do. A sure 0.8 beside a gamble
    that has so far always paid 1 shows nothing of what that can lose.
    """
    if chance is Chance.NONE:
        return None
    least, most = min(tally.least for tally in tallies), max(tally.most for tally in tallies)
    if name in ranges:
        return Support(min(least, ranges[name][0]), max(most, ranges[name][1]))
    if differ(least, most) if chance is Chance.AGENT else any(t.varies for t in tallies):
        return Support(least, most, stated=False)
    if name != RETURN and least.is_integer() and most.is_integer():  # a count may yet be 0, or 1
        return Support(min(least, 0), max(most, 1), stated=False)
    return Support(*UNBOUNDED)


def difference(
    name: str,
    values: np.ndarray,
    baseline: np.ndarray,
    chance: Chance,
    ranges: Ranges,
    tail: float = TAIL,
) -> Estimate:
    """The mean of one less the other, run by run."""
    support = support_of(name, [Tally([values]), Tally([baseline])], chance, ranges)
    return Tally([values - baseline]).estimate(support and support.differences, tail)


def widest(every: Iterable[Ranges]) -> Ranges:
    """The ranges that hold for each of several simulators."""
    found: dict[str, Bounds] = {}
    for ranges in every:
        for name, (least, most) in ranges.items():
            low, high = found.get(name, (least, most))
            found[name] = min(low, least), max(high, most)
    return found


def fraction(measures: Measures, name: str) -> tuple[np.ndarray, np.ndarray] | None:
    """Two values for each run, the ratio of whose means is the measure. None if it is unknown."""
    if name in measures:
        known = ~np.isnan(measures[name])
        return np.where(known, measures[name], 0.0), known.astype(float)
    if name == EXCHANGE_RATIO and _has_ratio(measures):
        return measures["enemy_losses"], measures["own_losses"]
    return None


def as_json(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    """Each estimate, with the number of runs behind it."""
    return {name: found.json() | {"runs": found.count} for name, found in estimates.items()}


def _has_ratio(measures: Measures) -> bool:
    return EXCHANGE_RATIO not in measures and all(name in measures for name in _LOSSES)


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
