"""A second-order model of the response over a design: main effects, curvature and interactions.

On a grid, a main effect is the difference of two plain averages, and an interaction the difference
of two such effects. Of a factor with many values, the effect is a trend: a straight line's rise.

Any other design is a sample of the factors' space, so whatever the model leaves out can pass for an
effect, however many episodes are played. That error is judged from the residuals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.study.designs import Factor, Point, is_grid
from mcts_server.statistics import TAIL, Estimate

_MOST_NUMBERS, _MOST_NAMES = 12, 32  # of a factor whose levels each get an effect of their own
_MOST_PRODUCTS = 20
_BEND = 0.1  # the variance of a curve about its trend, over the trend's, up to which it is straight


class Change(NamedTuple):
    """A factor going from its first level to `level`."""

    factor: Factor
    level: Any
    trend: bool = False  # along the best straight line, whose ends the response need not meet

    def __str__(self) -> str:
        factor = self.factor
        first, last = map(factor.show, (factor.levels[0], self.level))
        words = f"{factor.words} from {first} to {last} {factor.unit}".rstrip()
        return f"the trend over {words}" if self.trend else words


@dataclass(frozen=True)
class Term:
    """One change, for its main effect; two, for their interaction; or one twice, for curvature."""

    changes: tuple[Change, ...]
    weights: np.ndarray  # on the points, which give its coefficient
    misfit: Estimate  # the error that comes of what the model leaves out, about 0
    rivals: int  # the number of like terms, any of which might have stood out by chance
    bent: bool  # it is a trend, and the response is far from straight


def fit(factors: Sequence[Factor], points: Sequence[Point], responses: np.ndarray) -> list[Term]:
    """Least squares, with no terms if there are too few points to tell the factors apart."""
    columns = [column for factor in factors for column in _columns(factor, points)]
    count, width = len(points), len(columns)
    sampled = not is_grid(factors, points)
    if not 0 < width < count - sampled:
        return []
    mains = np.array([values for _, values in columns], float).T
    mains, responses = mains - mains.mean(axis=0), responses - responses.mean()
    if np.linalg.matrix_rank(mains) < width:
        return []
    pairs = _select_pairs(mains, responses, sampled)
    design = np.column_stack([mains, *(_product(mains, *pair) for pair in pairs)])
    weights = np.linalg.pinv(design)
    fitted = design.T * (weights @ responses)[:, None]  # [term, point]
    leverages = (design.T * weights).sum(axis=0) + 1 / count
    residuals = (responses - fitted.sum(axis=0)) / np.maximum(1 - leverages, 1e-9)
    errors = np.sqrt(weights**2 @ residuals**2) * sampled  # MacKinnon and White's HC3
    curves = [width + at for at, (first, second) in enumerate(pairs) if first == second]
    bends = responses - np.delete(fitted, curves, axis=0).sum(axis=0)
    terms: list[Term] = []
    for at, numbers in enumerate([*((number,) for number in range(width)), *pairs]):
        changes = tuple(columns[number][0] for number in numbers)
        misfit = Estimate.of(0.0, float(errors[at]), max(count - len(weights), 2))
        rivals = width if at < width else math.comb(width + 1, 2)
        bent = at < width and changes[0].trend and _is_bent(mains[:, at], fitted[at], bends)
        terms.append(Term(changes, weights[at].round(12), misfit, rivals, bent))
    return terms


def _is_bent(places: np.ndarray, line: np.ndarray, rest: np.ndarray) -> bool:
    """Whether a quartic finds much in the `rest` that a factor's `line` has left."""
    powers = np.vander(places, 5)
    return bool((powers @ np.linalg.lstsq(powers, rest)[0]).var() > _BEND * line.var())


def _columns(factor: Factor, points: Sequence[Point]) -> list[tuple[Change, Sequence[float]]]:
    """How far each of a factor's changes has been made at each point, from 0 to 1."""
    values, (first, *later) = [point[factor.name] for point in points], factor.levels
    if later and (factor.continuous or (factor.numeric and len(later) >= _MOST_NUMBERS)):
        start, end = factor.scaled([first, later[-1]])
        places = (factor.scaled(values) - start) / (end - start)
        return [(Change(factor, later[-1], trend=True), list(places))]
    levels = later if len(later) < _MOST_NAMES else ()
    return [(Change(factor, level), [value == level for value in values]) for level in levels]


def _product(mains: np.ndarray, first: int, second: int) -> np.ndarray:
    column = mains[:, first]
    product = column * mains[:, second]
    if first == second:  # curvature is whatever the straight line leaves
        product -= column * (product @ column) / (column @ column)
    return product - product.mean()


def _select_pairs(mains: np.ndarray, responses: np.ndarray, sampled: bool) -> list[tuple[int, int]]:
    """Forward selection: the product that explains most of what is left, while that is anything.

    On a sample it must be more than the best of so many candidates would explain by chance.
    """
    count, width = mains.shape
    spreads = np.maximum((mains**2).T @ mains**2 - (mains.T @ mains) ** 2 / count, 1e-9)
    basis, tail = np.linalg.qr(mains).Q, TAIL / math.comb(width + 1, 2)
    pairs: list[tuple[int, int]] = []
    for _ in range(min(_MOST_PRODUCTS, count - width - 1 - 2 * sampled)):
        residuals = responses - basis @ (basis.T @ responses)
        scores = (mains.T @ (mains * residuals[:, None])) ** 2 / spreads
        first, second = sorted(divmod(int(scores.argmax()), width))
        column = _product(mains, first, second)
        column -= basis @ (basis.T @ column)
        explained = (column @ residuals) ** 2 / max(column @ column, 1e-9)
        if explained <= 1e-12 * (responses @ responses):
            break
        if sampled:
            freedom = count - 2 - basis.shape[1]
            stderr = math.sqrt(max(residuals @ residuals - explained, 0.0) / freedom)
            if not Estimate.of(math.sqrt(explained), stderr, freedom + 1, tail).clear:
                break
        pairs.append((first, second))
        basis = np.column_stack([basis, column / np.linalg.norm(column)])
    return pairs
