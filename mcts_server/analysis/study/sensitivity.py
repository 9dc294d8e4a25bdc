"""Sobol' indices: the shares of the variance of a mean response that come of each factor.

The factors are taken as independent, each with the values that it has in the design. A full grid
gives the shares directly, and any other design through a surrogate.
"""

import math
from collections.abc import Collection, Sequence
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
_CORRELATED = 0.5  # two factors, from which a note says so
_MISSED = 3  # n points may miss a region of this many nths of the space (the rule of three)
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

    @property
    def interacts(self) -> bool:
        """Whether its interactions clearly add to a factor's share."""
        return self.total is not None and self.total.low > self.share.high


@dataclass(frozen=True)
class Sensitivity:
    """The shares, the largest first, and how far they can be trusted."""

    shares: Sequence[Share] = ()
    varies: bool = False  # the means differ by more than their noise
    explained: float | None = None  # by the surrogate, at points that it did not see
    aliased: Sequence[str] = ()  # a factor or pair whose effect the design confounds with another


class _Grid:
    """A surrogate's variances, where every combination of levels has been played."""

    def __init__(self, levels: np.ndarray, means: np.ndarray, errors: np.ndarray) -> None:
        self._table = np.empty((*levels.max(axis=1) + 1, 1 + errors.shape[1]))
        self._table[*levels] = np.column_stack([means, errors])

    def within(self, *factors: int) -> np.ndarray:
        return self.without(*(f for f in range(self._table.ndim - 1) if f not in factors))

    def without(self, *factors: int) -> np.ndarray:
        """Noise adds its own variance to that of the means, and a draw adds it again."""
        table = self._table.mean(axis=factors).reshape(-1, self._table.shape[-1])
        means, errors = table[:, :1], table[:, 1:]
        noise = errors.var(axis=0).mean()
        return np.append(means.var() - noise, (means + errors).var(axis=0) - 2 * noise)


def sensitivity(
    factors: Sequence[Factor], points: Sequence[Point], means: np.ndarray, errors: np.ndarray
) -> Sensitivity:
    """The shares of the points' `means`, of whose joint error `errors` has `DRAWS` columns."""
    varied = [(f, found) for f in factors if (found := _levels(f, points)).any()]
    if not varied or not differ(means.min(), means.max()):
        return Sensitivity()
    names, levels = [f.name for f, _ in varied], np.array([found for _, found in varied])
    means, errors = (means - means.mean()) / means.std(), (errors - errors.mean(0)) / means.std()
    varies = bool(np.quantile(errors.var(axis=0), 1 - TAIL) < means.var())
    if math.prod((levels.max(axis=1) + 1).tolist()) == len(points):
        return Sensitivity(_shares([_Grid(levels, means, errors)], names, 0.0), varies)

    # scipy is slow to load
    from mcts_server.analysis.study.aliasing import aliased_term
    from mcts_server.analysis.study.surrogate import Basis, Surrogate, tune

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
    shares = _shares(models, names, min(max(unexplained, _MISSED / len(order)), 1.0))
    pairs = [[names.index(name) for name in each.factors] for each in shares if not each.total]
    if aliased := [names[number] for number in aliased_term(bases, order, pairs)]:
        shares = _shares(models, names, 1.0)
    return Sensitivity(shares, varies, 1 - missed, aliased)


def coverage_notes(found: Collection[Sensitivity], points: int) -> list[str]:
    """A note on what a sample of the factors' space may have missed."""
    note = (
        f"{points:,} points can miss a region of up to {min(100 * _MISSED / points, 100):.3g}% of "
        "the parameters' space. The shares and effects cannot allow for a response that is far "
        "different there."
    )
    return [note] if any(each.explained is not None for each in found) else []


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
    return [note] if sizes.max() > _CORRELATED else []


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
        shares = variance / np.maximum(whole, _ROUNDING)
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
