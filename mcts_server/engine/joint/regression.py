"""Bayesian linear regression of returns on sparse features, within blocks of runs on one seed."""

from collections import deque
from typing import NamedTuple

import numpy as np

from mcts_server.native import jit

_MEMORY = 24  # batches
_STEPS = 10  # of conjugate gradients in one fit, which starts from the last
_PSEUDO = 8.0  # the weight, in observations, of the first guess at a variance
_ALIKE = 4.0  # and that of all the groups' variance, in one group's
_GUESS = 0.2  # how much of the mean square of a gain is at first put down to one feature


class Rows(NamedTuple):
    """The entries of a sparse matrix, with a row for each run."""

    runs: np.ndarray
    features: np.ndarray
    values: np.ndarray


class Regression:
    """The coefficients of one group of features have one normal prior.

    Those variances and the noise's are fitted by MacKay's rule ("Bayesian Interpolation").
    Nothing here depends on the units of the returns.
    """

    def __init__(self) -> None:
        self._batches: deque[tuple[np.ndarray, ...]] = deque(maxlen=_MEMORY)
        self._runs, self._usual = 0, 1.0  # a prior variance
        self._noise = 0.0  # the variance of a run of weight 1, given the true coefficients
        self.error = 0.0  # the same, given the fitted ones
        self.scale = 0.0  # the mean square of a gain; 0 until a change has made any difference
        self.mean = self.variance = self._spread = self._expected = np.zeros(0)  # [feature]
        self.groups = np.zeros(0, np.int64)

    def extend(self, expected: np.ndarray) -> None:
        """Add features to group 0, with these prior means in usual standard deviations."""
        usual = np.full(len(expected), self._usual)
        self._expected = np.append(self._expected, expected)
        self.mean = np.append(self.mean, expected * usual**0.5)
        self.variance, self._spread = np.append([self.variance, self._spread], [usual, usual], 1)
        self.groups = np.pad(self.groups, (0, len(expected)))

    def predict(self, rows: Rows, runs: int) -> np.ndarray:
        """The expected gain of each run."""
        return _product(*rows, self.mean * bool(self.scale), np.zeros(runs))

    def learn(self, rows: Rows, blocks: np.ndarray, gains: np.ndarray, weights: np.ndarray) -> None:
        """Fit again with more runs. `blocks` has the first of each one's block, which gains 0."""
        count, start = len(gains) - len(np.unique(blocks)), self._runs
        errors = (gains - self.predict(rows, len(gains))) ** 2 @ weights / count
        self.error += (count / (count + 16) if self.scale else 1.0) * (errors - self.error)
        self._batches.append((rows.runs + start, *rows[1:], blocks + start, gains, weights))
        self._runs += len(gains)
        runs, *entries, blocks, gains, weights = map(np.hstack, zip(*self._batches, strict=True))
        if not (scale := gains**2 @ weights / len(gains)):
            return
        if scale > 100 * self.scale:  # the first difference, or the first that is not rounding
            self._usual, self._noise = scale * _GUESS, scale / 2
            self.variance = self._spread = np.full(len(self.mean), self._usual)
            self.mean = self._expected * self._usual**0.5
        self.scale = scale
        self._fit(Rows(runs - blocks[0], *entries), blocks - blocks[0], gains, weights)

    def _fit(self, rows: Rows, blocks: np.ndarray, gains: np.ndarray, weights: np.ndarray) -> None:
        size, totals = len(self.mean), np.bincount(blocks, weights)

        def errors(coefficients: np.ndarray, wanted: np.ndarray | float) -> np.ndarray:
            left = wanted - _product(*rows, coefficients, np.zeros(len(gains)))
            return left - np.bincount(blocks, weights * left)[blocks] / totals[blocks]

        def pull(left: np.ndarray) -> np.ndarray:
            return _product(rows.features, rows.runs, rows.values, weights * left, np.zeros(size))

        prior, ridge = self._expected * self._usual**0.5, self._noise / self._spread
        diagonal = ridge + np.bincount(rows.features, rows.values**2 * weights[rows.runs], size)
        residual = pull(errors(self.mean, gains)) + ridge * (prior - self.mean)
        direction, before = np.zeros(size), np.inf
        for _ in range(_STEPS):
            if (left := residual**2 @ (1 / diagonal)) <= 1e-3 * self._noise:
                break
            direction, before = residual / diagonal + left / before * direction, left
            curved = ridge * direction - pull(errors(direction, 0.0))
            step = left / (direction @ curved)
            self.mean, residual = self.mean + step * direction, residual - step * curved

        # To each coefficient, the doubt about the others in a run is noise too.
        doubts = rows.values**2 * self.variance[rows.features]
        noises = (self._noise / weights + np.bincount(rows.runs, doubts, len(gains)))[rows.runs]
        precision = np.bincount(rows.features, rows.values**2 / (noises - doubts), size)
        settled = np.bincount(self.groups, precision / (precision + 1 / self._spread))
        squares = np.bincount(self.groups, (self.mean - prior) ** 2)
        guess = _GUESS * min(self.scale, self.error)
        usual = (squares.sum() + _PSEUDO * guess) / (settled.sum() + _PSEUDO)
        self._usual = max(usual, 1e-6 * self.scale)
        self._spread = ((squares + _ALIKE * self._usual) / (settled + _ALIKE))[self.groups]
        self.variance = 1 / (1 / self._spread + precision)
        freedom = max(len(gains) - np.count_nonzero(totals) - settled.sum(), 0)
        misfit = errors(self.mean, gains) ** 2 @ weights + _PSEUDO * self.error / 2
        self._noise = max(misfit / (freedom + _PSEUDO), 1e-4 * self.scale)


@jit
def _product(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, vector: np.ndarray, out: np.ndarray
) -> np.ndarray:
    for entry in range(len(values)):
        out[rows[entry]] += values[entry] * vector[columns[entry]]
    return out
