"""The points of a study: a grid, a Latin hypercube, or the user's own."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcts_server import limits
from mcts_server.analysis.episodes.changes import KINDS
from mcts_server.analysis.study.file import Range, validated
from mcts_server.errors import InputError, LimitError
from mcts_server.statistics import seeds
from mcts_server.validation import naming

Point = dict[str, Any]
Slices = list[list[int]]
"""A Latin hypercube of n points: in which of n equal slices of each factor each point lies."""

_DESIGN = 1  # the purpose of its random numbers
_SWAPPED = 20_000  # the most points × factors


@dataclass(frozen=True)
class Factor:
    """A parameter that varies: over `levels`, or if `continuous` between the two of them."""

    name: str
    levels: Sequence[Any]
    unit: str = ""
    continuous: bool = False
    log: bool = False  # equal ratios are equal steps

    @property
    def words(self) -> str:
        """Its name for people, such as `Blue rifle max range`."""
        *parts, field = self.name.split(".")
        if not parts or parts[0] not in KINDS:
            return self.name
        return " ".join([*(part for part in parts if part not in KINDS), field.replace("_", " ")])

    @property
    def label(self) -> str:
        """Its name and unit, for an axis."""
        return f"{self.words} ({self.unit})" if self.unit else self.words

    def show(self, level: Any) -> str:
        """One of its values, for people. A course goes by its file's name, if that is enough."""
        paths = self.levels if self.name == "course" else ()
        by_name = len({PurePath(shown(path)).name for path in paths}) == len(self.levels)
        return PurePath(shown(level)).name if by_name else shown(level)

    @property
    def numeric(self) -> bool:
        """Whether its values can be placed on an axis."""
        return all(type(level) in (int, float) for level in self.levels)

    def within(self, values: Sequence[Any]) -> "Factor":
        """The same factor, with no more levels or range than these values have."""
        if self.continuous:
            return replace(self, levels=sorted({min(values), max(values)}) if values else [])
        left = set(map(repr, values))
        return replace(self, levels=[level for level in self.levels if repr(level) in left])

    def scaled(self, values: ArrayLike) -> np.ndarray:
        """Values on the scale along which they are evenly spread."""
        return (np.log if self.log else np.asarray)(np.asarray(values, float))

    def unscaled(self, place: float) -> float:
        """The value at a place on that scale."""
        return _rounded(math.exp(place) if self.log else place, 9)

    def middle(self, low: float, high: float) -> float:
        """The value halfway between two, which is whole if all the levels are."""
        value = self.unscaled(self.scaled([low, high]).mean())
        return round(value) if all(type(level) is int for level in self.levels) else value


def setting(point: Point, factors: Sequence[Factor]) -> str:
    """The values of some factors at a point, in words."""
    return ", ".join(f"{f.words} {f.show(point[f.name])} {f.unit}".rstrip() for f in factors)


def listed(settings: Mapping[str, Any]) -> str:
    """Such as `a = 1, b = 2`."""
    return ", ".join(f"{name} = {shown(value)}" for name, value in settings.items())


def shown(level: Any) -> str:
    """A parameter's value, for people."""
    if type(level) in (int, float):
        return f"{level:,.6g}" if abs(level) < 1e5 else f"{level:,.0f}"
    return level if isinstance(level, str) else json.dumps(level, default=str)


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `a.b = 1` as a table within a table. This gives it back as one name."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        # The parts of a scenario parameter are tables; a range or any other table is a value.
        inner = isinstance(value, dict) and (prefix or key in KINDS)
        if inner and value and all(isinstance(value.get(end, {}), dict) for end in ("from", "to")):
            found |= flattened(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found


def has_decimals(given: Any) -> bool:
    """Whether this is a range with an end that is written as `1.0` is, and not as `1`."""
    return isinstance(given, dict) and float in (type(given.get("from")), type(given.get("to")))


def factor(name: str, given: Any, unit: str, *, whole: bool, grid: bool) -> Factor:
    """A factor from a list of values, or a range. `whole` says that it takes whole numbers."""
    if isinstance(given, dict):
        with naming(f"vary.{name}"):
            span = validated(Range, given)
            if span.start == span.to:
                raise InputError("from and to must differ")
            if grid and not span.steps:
                raise InputError("on a grid, a range needs steps")
            if span.log and min(span.start, span.to) <= 0:
                raise InputError("on a log scale, from and to must be above 0")
        spaced: Any = np.geomspace if span.log else np.linspace
        values = spaced(span.start, span.to, span.steps or 2).tolist()
        levels = list(dict.fromkeys(round(v) if whole else _rounded(v, 12) for v in values))
        return Factor(name, levels, unit, continuous=not span.steps, log=span.log)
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


def is_grid(factors: Sequence[Factor], points: Sequence[Point]) -> bool:
    """Whether the points are every combination of the factors' levels."""
    full = math.prod(len(f.levels) for f in factors) == len(points)
    return full and not any(f.continuous for f in factors)


def own(
    columns: Mapping[str, Sequence[Any]], units: Mapping[str, str]
) -> tuple[list[Factor], list[Point]]:
    """The factors and points of a table. Unless it is a grid, its numbers sample their range."""
    rows = dict.fromkeys(zip(*columns.values(), strict=True))
    points = [dict(zip(columns, row, strict=True)) for row in rows]
    factors = [Factor(n, list(dict.fromkeys(v)), units.get(n, "")) for n, v in columns.items()]
    factors = [replace(f, levels=sorted(f.levels)) if f.numeric else f for f in factors]
    if not is_grid(factors, points):
        factors = [
            replace(f, levels=[f.levels[0], f.levels[-1]], continuous=True)
            if f.numeric and len(f.levels) > 2
            else f
            for f in factors
        ]
    return factors, points


def space_filling(count: int, factors: int, seed: int) -> Slices:
    """A Latin hypercube of `count` points, listed by the first factor.

    Slices are swapped while that spreads the points more evenly, unless the design is so large
    that a random one is even enough.
    """
    from scipy.stats import qmc

    swapping = "random-cd" if factors > 1 and count * factors <= _SWAPPED else None
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_DESIGN,)))
    shares = qmc.LatinHypercube(factors, scramble=False, optimization=swapping, rng=rng).random(
        count
    )
    return (count * shares[np.argsort(shares[:, 0])]).astype(int).tolist()


def first_format(count: int, factors: int, seed: int) -> Slices:
    """The hypercube of a study that is stored in format 1, which did not keep it."""
    slices = seeds(seed, _DESIGN, 0, count * factors).reshape(factors, count).argsort().T
    slices[:, 0] = np.arange(count)
    return slices.tolist()


def latin_hypercube(factors: Sequence[Factor], slices: Slices) -> list[Point]:
    """The points in the middle of these slices."""
    points = [
        {f.name: _value(f, share) for f, share in zip(factors, shares, strict=True)}
        for shares in ((np.array(slices) + 0.5) / len(slices)).tolist()
    ]
    return list({repr(point): point for point in points}.values())


def _value(f: Factor, share: float) -> Any:
    if not f.continuous:
        return f.levels[int(share * len(f.levels))]
    low, high = min(f.levels), max(f.levels)
    if f.log and isinstance(low, int):
        return int(low * ((high + 1) / low) ** share)
    if f.log:
        return _rounded(low * (high / low) ** share, 9)
    if isinstance(low, int):
        return low + int(share * (high - low + 1))
    return _rounded(low + share * (high - low), 9)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
