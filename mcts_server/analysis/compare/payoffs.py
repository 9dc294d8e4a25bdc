"""Our courses against the enemy's, as a matrix game whose payoffs are known only from runs.

The best of several noisy means is too high. So an interval that rests on such a choice divides its
tail among the candidates (Bonferroni).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcts_server.measures import RETURN, support_of, widest
from mcts_server.samples import Sample
from mcts_server.statistics import TAIL, Estimate, Tally


@dataclass(frozen=True, eq=False)
class Payoffs:
    """A row for each course of ours, and a column for each of his. Run n is paired in all."""

    rows: Sequence[Sequence[Sample]]
    chances: np.ndarray  # of each column

    @cached_property
    def means(self) -> np.ndarray:
        """By row and column."""
        return np.array([[cell.value.mean for cell in row] for row in self.rows])

    @cached_property
    def averages(self) -> list[Sample]:
        """The runs of each row, weighted by the chances."""
        return [_weighted(row, self.chances) for row in self.rows]

    @cached_property
    def worst_cases(self) -> list[Estimate]:
        """The least mean in each row."""
        return [_least(row, TAIL) for row in self.rows]

    @property
    def expected(self) -> int:
        """The row with the best average; of equals, the first."""
        return int(np.argmax([average.value.mean for average in self.averages]))

    @property
    def safest(self) -> int:
        """The row with the best worst case; of equals, that with the best average."""
        merits = [(round(row.min(), 12), row @ self.chances) for row in self.means]
        return merits.index(max(merits))

    @cached_property
    def expected_is_clear(self) -> bool:
        """Whether its average clearly beats every other."""
        best, tail = self.averages[self.expected], 2 * TAIL / len(self.rows)
        return all(best.gain(other, tail).low > 0 for other in self.averages if other is not best)

    @cached_property
    def safest_is_clear(self) -> bool:
        """Whether its worst case clearly beats every other."""
        best, others = self.rows[self.safest], {*range(len(self.rows))} - {self.safest}
        return all(self._is_safer(best, other) for other in others)

    @cached_property
    def mix(self) -> np.ndarray:
        """The probability of each row, in the mixture with the best worst case."""
        from scipy.optimize import linprog  # slow to import

        rows, columns = self.means.shape
        if self.means[self.safest].min() >= self.means.max(axis=0).min():  # a saddle point
            return np.eye(rows)[self.safest]
        # With payoffs from 1 to 2, the least weights that earn 1 in every column are in proportion.
        payoffs = 1 + (self.means - self.means.min()) / np.ptp(self.means)
        weights = linprog(np.ones(rows), -payoffs.T, -np.ones(columns)).x.clip(0)
        return weights / weights.sum()

    @cached_property
    def mix_worth(self) -> Estimate:
        """The worst case of that mixture."""
        return _least(self._mixed, TAIL / self.means.size)

    @cached_property
    def mix_is_safer(self) -> bool:
        """Whether that clearly beats the worst case of every single row."""
        return all(self._is_safer(self._mixed, row) for row in range(len(self.rows)))

    @cached_property
    def value_of_knowing(self) -> Estimate:
        """What the best row for each column adds to the best average: the least expected regret."""
        rows, columns = self.means.shape
        count = len(self.rows[0][0])
        if self.chances.max() == 1:
            return Estimate(0.0, 0.0, 0.0, 0.0, count)
        tail = TAIL / ((rows - 1) * columns)
        best = [self.rows[row][column] for column, row in enumerate(self.means.argmax(axis=0))]
        least = [
            [max(leader.gain(cell, tail).low, 0.0) for leader, cell in zip(best, row, strict=True)]
            for row in self.rows
        ]
        most = [
            max(row[column].gain(cell, tail).high for row in self.rows)
            for column, cell in enumerate(self.rows[self.expected])
        ]
        regrets = self.means.max(axis=0) - self.means
        mean, low = (float(np.dot(each, self.chances).min()) for each in (regrets, least))
        return Estimate(mean, low, float(np.dot(most, self.chances)), np.nan, count)

    @cached_property
    def _mixed(self) -> list[Sample]:
        """The mixture, as one more row."""
        return [_weighted(column, self.mix) for column in zip(*self.rows, strict=True)]

    def _is_safer(self, cells: Sequence[Sample], row: int) -> bool:
        """Whether each of these clearly beats the worst of a row."""
        worst = self.rows[row][self.means[row].argmin()]
        return all(cell.gain(worst, 2 * TAIL / self.means.size).low > 0 for cell in cells)


def _weighted(samples: Sequence[Sample], weights: np.ndarray) -> Sample:
    """Their weighted mean return, run by run."""
    returns = weights @ np.array([sample.returns for sample in samples])
    chance, ranges = max(s.chance for s in samples), widest(s.ranges for s in samples)
    return Sample(returns, samples[0].steps, {}, chance, ranges)


def _least(samples: Sequence[Sample], tail: float) -> Estimate:
    """The least of some means, whose lower end leaves out `tail`."""
    low = min(_value(sample, tail).low for sample in samples)
    high = min(_value(sample, TAIL / len(samples)).high for sample in samples)
    return replace(min((s.value for s in samples), key=lambda e: e.mean), low=low, high=high)


def _value(sample: Sample, tail: float) -> Estimate:
    tally = Tally([sample.returns])
    return tally.estimate(support_of(RETURN, [tally], sample.chance, sample.ranges), tail)
