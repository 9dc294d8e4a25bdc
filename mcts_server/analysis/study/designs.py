"""The points of a study: a grid, or a Latin hypercube."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.study.file import Range, validated
from mcts_server.errors import InputError, LimitError
from mcts_server.statistics import seeds

Point = dict[str, Any]
_DESIGN = 1  # the purpose of its random numbers
_MOST_LEVELS = 12  # of a factor whose levels each get an effect of their own


@dataclass(frozen=True)
class Factor:
    """A parameter that varies: over `levels`, or if `continuous` between the two of them."""

    name: str
    levels: Sequence[Any]
    unit: str = ""
    continuous: bool = False

    @property
    def label(self) -> str:
        """Its name and unit, for an axis."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def numeric(self) -> bool:
        """Whether its values can be placed on an axis."""
        return all(type(level) in (int, float) for level in self.levels)


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `a.b = 1` as a table within a table. This gives it back as one name."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        # The parts of a scenario parameter are tables; any other table is a value.
        inner = isinstance(value, dict) and (prefix or key in ("entity", "side", "type", "weapon"))
        if inner and value and not (prefix.count(".") >= 2 and value.keys() & {"from", "to"}):
            found |= flattened(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found


def factor(name: str, given: Any, unit: str, *, whole: bool, grid: bool) -> Factor:
    """A factor from a list of values, or a range. `whole` says that it takes whole numbers."""
    if isinstance(given, dict):
        span = validated(Range, given, f"vary.{name}: ")
        if span.start == span.to:
            raise InputError(f"vary.{name}: from and to must differ")
        if grid and not span.steps:
            raise InputError(f"vary.{name}: on a grid, a range needs steps")
        values = np.linspace(span.start, span.to, span.steps or 2).tolist()
        levels = list(dict.fromkeys(round(v) if whole else _rounded(v, 12) for v in values))
        return Factor(name, levels, unit, continuous=not span.steps)
    if not isinstance(given, list) or not given:
        raise InputError(
            f"vary.{name} must be a list of values, or a range such as "
            "{from = 1, to = 9, steps = 5}. A single value belongs under [set]"
        )
    if len(set(map(repr, given))) < len(given):
        raise InputError(f"vary.{name} lists a value twice")
    return Factor(name, given, unit)


def grid(factors: Sequence[Factor]) -> list[Point]:
    """Every combination of levels. The last factor changes fastest."""
    if math.prod(len(f.levels) for f in factors) > limits.STUDY_POINTS:
        raise LimitError(
            f"the grid has more than the limit of {limits.STUDY_POINTS:,} points: "
            'take fewer steps, or use design = "latin hypercube"'
        )
    names = [f.name for f in factors]
    combinations = itertools.product(*(f.levels for f in factors))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def latin_hypercube(factors: Sequence[Factor], count: int, seed: int) -> list[Point]:
    """`count` points, one in the middle of each of `count` equal slices of every factor."""
    points: list[Point] = [{} for _ in range(count)]
    for number, f in enumerate(factors):
        draws = seeds(seed, _DESIGN, number * count, (number + 1) * count)
        order = np.argsort(draws) if number else np.arange(count)  # listed by the first factor
        for point, place in zip(points, order.tolist(), strict=True):
            point[f.name] = _value(f, (place + 0.5) / count)
    return list({repr(point): point for point in points}.values())


def _value(f: Factor, share: float) -> Any:
    if not f.continuous:
        return f.levels[int(share * len(f.levels))]
    low, high = min(f.levels), max(f.levels)
    if isinstance(low, int):
        return low + int(share * (high - low + 1))
    return _rounded(low + share * (high - low), 9)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def contrasts(factors: Sequence[Factor], points: Sequence[Point]) -> list[tuple[Factor, Any, Any]]:
    """For each factor and later level, the weights on the points that give its main effect.

    That is the change from the first level, by least squares. On a grid it is the difference of
    two plain averages. Of a continuous factor, it is the rise of a straight line over the range.
    """
    columns, effects = [np.ones(len(points))], []
    for f in factors:
        values = [point[f.name] for point in points]
        first, last = f.levels[0], f.levels[-1]
        if len(f.levels) < 2:
            continue
        if f.continuous or (f.numeric and len(f.levels) > _MOST_LEVELS):
            columns.append((np.array(values) - first) / (last - first))
            effects.append((f, last))
        elif len(f.levels) <= _MOST_LEVELS:
            columns += [np.array([v == level for v in values], float) for level in f.levels[1:]]
            effects += [(f, level) for level in f.levels[1:]]
    design = np.column_stack(columns)
    if np.linalg.matrix_rank(design) < len(columns):  # too few points to tell the factors apart
        return []
    weights = np.linalg.pinv(design)[1:].round(12)
    return [(f, level, row) for (f, level), row in zip(effects, weights, strict=True)]
