"""Samples of runs, and the one way to compare two: run by run, on common random numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mcts_server.measures import (
    RETURN,
    UNFINISHED,
    Measures,
    Ranges,
    Summary,
    difference,
    joined,
    support_of,
    widest,
)
from mcts_server.statistics import TAIL, Chance, Estimate, Tally


@dataclass(frozen=True, eq=False)
class Sample:
    """The outcomes of one way of playing. Run n has the same random numbers in every sample."""

    returns: np.ndarray  # discounted, of player 0
    steps: np.ndarray
    measures: Measures
    chance: Chance = Chance.SIMULATOR
    ranges: Ranges = field(default_factory=dict)  # that the simulator states
    kills: Sequence[Sequence[Mapping[str, Any]]] = ()  # of each run, if they were asked for
    choices: Sequence[Sequence[Any]] = ()  # of player 0 in each run, where an agent plays

    @classmethod
    def join(cls, batches: Sequence["Sample"]) -> "Sample":
        """Several batches, end to end."""
        return cls(
            np.concatenate([batch.returns for batch in batches]),
            np.concatenate([batch.steps for batch in batches]),
            joined([(len(batch), batch.measures) for batch in batches]),
            max(batch.chance for batch in batches),
            batches[0].ranges,
            [log for batch in batches for log in batch.kills],
            [choices for batch in batches for choices in batch.choices],
        )

    def __len__(self) -> int:
        return len(self.returns)

    def __getitem__(self, runs: slice) -> "Sample":
        return replace(
            self,
            returns=self.returns[runs],
            steps=self.steps[runs],
            measures={name: values[runs] for name, values in self.measures.items()},
            kills=self.kills[runs],
            choices=self.choices[runs],
        )

    @cached_property
    def value(self) -> Estimate:
        """The mean return."""
        tally = Tally([self.returns])
        return tally.estimate(support_of(RETURN, [tally], self.chance, self.ranges))

    @cached_property
    def means(self) -> dict[str, Estimate]:
        """The mean of each measure, and the exchange ratio."""
        return Summary([self.measures]).estimates(self.chance, self.ranges)

    def gain(self, baseline: "Sample", tail: float = TAIL) -> Estimate:
        """The mean of its return less another's."""
        return difference(RETURN, self.returns, baseline.returns, *self._possible(baseline), tail)

    def differences(self, baseline: "Sample") -> dict[str, Estimate]:
        """The same for each measure, over the runs in which both have it."""
        found, possible = {}, self._possible(baseline)
        for name, values in self.measures.items():
            others = baseline.measures.get(name)
            if others is not None and (both := ~np.isnan(values - others)).any():
                found[name] = difference(name, values[both], others[both], *possible)
        return found

    def _possible(self, baseline: "Sample") -> tuple[Chance, Ranges]:
        """How far the two could differ in a run that has not been played."""
        chance = Chance.NONE if baseline is self else max(self.chance, baseline.chance)
        return chance, widest([self.ranges, baseline.ranges])


def run_notes(returns: Iterable[Estimate], means: Iterable[Mapping[str, Estimate]]) -> list[str]:
    """What some samples leave out, given their mean returns and measures."""
    notes = []
    shares = [each[UNFINISHED].mean if UNFINISHED in each else 0.0 for each in means]
    if any(shares):
        least, most = (f"{max(share, 0.01):.0%}" for share in (min(shares), max(shares)))
        notes.append(
            f"Time ran out in {'up to ' * (least != most)}{most} of the runs while units were "
            "still firing or closing. A longer horizon may change the result."
        )
    if guesses := [found for found in returns if found.guessed]:
        notes.append(_no_range(guesses))
    return notes


def _no_range(guesses: Sequence[Estimate]) -> str:
    count = min(found.count for found in guesses)
    note = (
        "With no stated range, intervals and verdicts assume that no outcome lies far beyond "
        f"those that were met. In {count:,} runs, one with a chance of up to "
        f"{100 * (1 - TAIL ** (1 / count)):.2g}% may have been missed. A simulator's return_range, "
        "or measure_ranges for a measure, would allow for it."
    )
    if any(found.low == -math.inf for found in guesses):
        note += " A result that was the same in every run has no interval."
    return note
