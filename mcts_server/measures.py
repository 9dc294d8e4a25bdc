"""Measures of effectiveness: what a simulator counts in each run, besides its return."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mcts_server import limits
from mcts_server.errors import LimitError
from mcts_server.statistics import Chance, Estimate, Support, Tally, ratio

Measures = Mapping[str, np.ndarray]
"""A value for each run, by name. It is NaN in a run that has none, such as the time of something
that never happened."""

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

    def estimates(self, chance: Chance) -> dict[str, Estimate]:
        """Each mean, and the ratio of the enemy's mean losses to one's own, if there were any."""
        tallies = {name: tally for name, tally in self._tallies.items() if tally.count}
        found = {name: t.estimate(support_of([t], chance).values) for name, t in tallies.items()}
        if self._losses.count and found["own_losses"].mean > 0:
            enemy, own = (found[name] for name in _LOSSES)
            found[EXCHANGE_RATIO] = ratio(enemy, own, self._losses.estimate())
        return found


def support_of(tallies: Sequence[Tally], chance: Chance) -> Support:
    """That of a measure. One that never varied is taken for a count, which may yet be 0 or 1."""
    if chance is Chance.NONE or any(tally.varies for tally in tallies):
        return Support.of(tallies, chance)
    seen = [0.0, 1.0, *(tally.mean for tally in tallies)]
    return Support((min(seen), max(seen)))


def differences(measures: Measures, baseline: Measures, chance: Chance) -> dict[str, Estimate]:
    """The mean of each measure less the baseline's, over the runs in which both have it."""
    found = {}
    for name, values in measures.items():
        if name in baseline and (both := ~np.isnan(values - baseline[name])).any():
            own, other = values[both], baseline[name][both]
            support = support_of([Tally([own]), Tally([other])], chance)
            found[name] = Tally([own - other]).estimate(support.differences)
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
