"""Sobol' indices: the shares of the variance of a mean response that come of each factor.

The factors are taken as independent, each with the values that it has in the design. A full grid
gives the shares directly, and any other design through a surrogate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from mcts_server.analysis.study.designs import Factor, Point
from mcts_server.statistics import TAIL, Estimate, differ

DRAWS = 200  # of the error, behind each interval
_FOLDS = 5
_POINTS = 1000  # that a surrogate is given
_PAIRED = 6  # factors, those that interact most, whose pairs get a share
_LEAST_PAIR = 0.005  # the share that a pair must clearly have, to be listed
_CONFOUNDED = 0.5  # a correlation between two factors
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Share:
    """What comes of one factor alone, or of two together beyond their own shares."""

    factors: tuple[str, ...]
    share: Estimate
    total: Estimate | None  # of one factor, with all its interactions

    @property
    def clear(self) -> bool:
        """Whether the share is clearly above nothing."""
        return self.share.clear


@dataclass(frozen=True)
class Sensitivity:
    """The shares, the largest first."""

    shares: Sequence[Share] = ()
    explained: float | None = (
        None  # by the surrogate, of the variance at points that it did not see
    )


class _Grid:
    """A surrogate's variances, where every combination of levels has been played."""

    def __init__(self, levels: np.ndarray, means: np.ndarray, errors: np.ndarray) -> None:
        draws = np.column_stack([means, means[:, None] + errors])
        self._table = np.empty((*levels.max(axis=1) + 1, draws.shape[1]))
        self._table[*levels] = draws

    def within(self, *factors: int) -> np.ndarray:
        return self.without(*(f for f in range(self._table.ndim - 1) if f not in factors))

    def without(self, *factors: int) -> np.ndarray:
        return self._table.mean(axis=factors).reshape(-1, self._table.shape[-1]).var(axis=0)


def sensitivity(
    factors: Sequence[Factor], points: Sequence[Point], means: np.ndarray, errors: np.ndarray
) -> Sensitivity:
    """The shares of the points' `means`, of whose joint error `errors` has `DRAWS` columns."""
    varied = [(f, found) for f in factors if (found := _levels(f, points)).any()]
    if not varied or not differ(means.min(), means.max()):
        return Sensitivity()
    names, levels = [f.name for f, _ in varied], np.array([found for _, found in varied])
    means, errors = (means - means.mean()) / means.std(), (errors - errors.mean(0)) / means.std()
    if math.prod((levels.max(axis=1) + 1).tolist()) == len(points):
        return Sensitivity(_shares([_Grid(levels, means, errors)], names, 0.0))

    from mcts_server.analysis.study.surrogate import Basis, Surrogate, tune  # scipy is slow to load

    bases = [Basis.of(found, f.numeric) for f, found in varied]
    rng, noise = np.random.default_rng(0), errors.var(axis=1)
    order = rng.permutation(len(points))[:_POINTS]
    folds, models, misses = min(_FOLDS, len(order)), [], []
    # Each fold tunes a kernel of its own, so that the draws also show how unsure the tuning is.
    for fold in range(folds):
        unseen, seen = order[fold::folds], np.delete(order, slice(fold, None, folds))
        given = tune(bases, means, noise, seen), bases, means, noise, errors[:, fold::folds]
        misses += list(means[unseen] - Surrogate(*given, seen, rng).predict(unseen))
        models.append(Surrogate(*given, order, rng))
    missed, chance = min(float(np.mean(np.square(misses))), 1.0), float(noise.mean())
    unexplained = (missed - chance) / (1 - chance) if missed > chance else 0.0
    return Sensitivity(_shares(models, names, unexplained), 1 - missed)


def correlation_notes(factors: Sequence[Factor], points: Sequence[Point]) -> list[str]:
    """A note on the two factors that a design most confounds, if they are far from independent."""
    varied = {f.words: found for f in factors if (found := _levels(f, points)).any()}
    if len(varied) < 2:
        return []
    sizes = np.triu(abs(np.corrcoef(list(varied.values()))), 1)
    first, second = (list(varied)[at] for at in np.unravel_index(sizes.argmax(), sizes.shape))
    note = (
        f"The design ties {first} to {second} (a rank correlation of {sizes.max():.2f}), so their "
        "shares, which take them as independent, rest on combinations that were not played."
    )
    return [note] if sizes.max() > _CONFOUNDED else []


def _levels(factor: Factor, points: Sequence[Point]) -> np.ndarray:
    values = [p[factor.name] if factor.numeric else repr(p[factor.name]) for p in points]
    return np.unique(values, return_inverse=True)[1]


def _shares(models: Sequence[Any], names: Sequence[str], unexplained: float) -> list[Share]:
    """Any factor may have all of the share that is `unexplained` by the models, or none of it."""

    def pooled(method: str, *factors: int) -> np.ndarray:
        """A variance: its estimate, and then its draws."""
        each = [getattr(model, method)(*factors) for model in models]
        return np.concatenate([[np.mean([e[0] for e in each])], *(e[1:] for e in each)])

    def share(variance: np.ndarray) -> Estimate:
        shares = variance / whole
        found, margin = float(shares[0].clip(0, 1)), _margin(shares)
        is_real = variance[0] > _margin(variance) + _ROUNDING
        low = max(found - margin, 0.0) * (1 - unexplained) if is_real else 0.0
        high = 1 - max(1 - found - margin, 0.0) * (1 - unexplained)
        return Estimate(found, low, high, float(shares.std()), DRAWS)

    whole = pooled("without")
    numbers = range(len(names))
    alone = [pooled("within", number) for number in numbers]
    totals = [whole - pooled("without", number) for number in numbers]
    shares = [Share((names[n],), share(alone[n]), share(totals[n])) for n in numbers]
    joint = sorted(numbers, key=lambda n: alone[n][0] - totals[n][0])[:_PAIRED]
    for a, b in combinations(sorted(joint), 2):
        pair = share(pooled("within", a, b) - alone[a] - alone[b])
        shares += [Share((names[a], names[b]), pair, None)] if pair.low >= _LEAST_PAIR else []
    return sorted(shares, key=lambda each: -each.share.mean)


def _margin(draws: np.ndarray) -> float:
    """Error inflates a variance, so an interval reaches as far below as the draws do above."""
    return float(np.quantile(abs(draws[1:] - draws[0]), 1 - 2 * TAIL))
