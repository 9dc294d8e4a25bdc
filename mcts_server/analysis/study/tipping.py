"""Tipping points: where the best policy or course changes along a factor.

The interval of one runs from the last value at which the old choice is clearly the better to the
first at which the new one is. Points are added by bisection, to find those two values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice, takewhile
from statistics import median_low
from typing import Any

import numpy as np

from mcts_server.analysis.reports.words import clipped
from mcts_server.analysis.study.definition import Study
from mcts_server.analysis.study.designs import Factor, Point, is_grid, setting
from mcts_server.analysis.study.responses import Responses
from mcts_server.measures import RETURN
from mcts_server.statistics import TAIL, Estimate

NARROWED = 4  # tipping points that get points added
_ROUNDS = 7  # of bisection, which leave under a hundredth of a factor's range
_SLACK = 0.2  # of an interval's width, within which each end is sought
_TIE = 0.2  # of a factor's range: to be too close to call over more than this is to tie


@dataclass(frozen=True)
class TippingPoint:
    """A change of the best choice along one factor, with the others `held`."""

    factor: Factor
    held: Point
    before: str
    after: str
    at: float | None  # None if they tie over a range
    low: float
    high: float
    leads: dict[float, Estimate]  # the response of `after` less that of `before`, by value

    def words(self, factors: Sequence[Factor]) -> str:
        """A sentence."""
        factor, held = self.factor, setting(self.held, [f for f in factors if f.name in self.held])
        start = f"with {clipped(held, 120)}, " * bool(held)
        start += f"the best changes from {self.before} to {self.after}"
        if self.at is None:
            ends = f"{factor.show(self.low)} and {factor.show(self.high)} {factor.unit}".rstrip()
            return f"{start} between {factor.words} {ends}, over much of which they tie"
        found = Estimate(self.at, self.low, self.high, 0.0, 2)
        return f"{start} at {factor.words} {found} {factor.unit}".rstrip()

    def json(self) -> dict[str, Any]:
        """As `mcts study --json` gives it."""
        keys = "held", "before", "after", "at", "low", "high"
        return {
            "parameter": self.factor.name,
            **{key: getattr(self, key) for key in keys},
            "differences": [{"value": x, **lead.json()} for x, lead in self.leads.items()],
        }


@dataclass(frozen=True)
class Tipping:
    """What was found along the factors."""

    points: Sequence[TippingPoint] = ()
    finding: Sequence[str] = ()


@dataclass
class _Line:
    """Points that differ in one factor, and perhaps in their course."""

    responses: Responses
    factor: Factor
    held: Point
    trials: dict[float, dict[str, str]] = field(default_factory=dict)  # by value, then by choice

    def take(self, point: Point, keys: Sequence[str]) -> None:
        study = self.responses.study
        course = [f.show(point[f.name]) for f in study.factors if f.name in _courses(study)[0]]
        names = (course + [named.name] * bool(study.policies[1:]) for named in study.policies)
        trials = self.trials.setdefault(point[self.factor.name], {})
        trials.update(zip(map(" under ".join, names), keys, strict=True))

    def values(self) -> list[float]:
        """Those at which every choice was played."""
        played = self.responses.tallies.keys()
        return sorted(x for x, trials in self.trials.items() if played >= {*trials.values()})

    def best(self, x: float) -> str:
        trials, responses = self.trials[x], self.responses
        first, sign = next(iter(trials.values())), responses.study.sign
        return max(trials, key=lambda name: sign * responses.difference(trials[name], first).mean)

    def lead(self, x: float, choice: str, rival: str, tail: float = TAIL) -> Estimate:
        return self.responses.difference(self.trials[x][choice], self.trials[x][rival], tail)

    def beats(self, x: float, choice: str, rival: str, tail: float = TAIL) -> bool:
        lead = self.lead(x, choice, rival, tail)
        return lead.clear and self.responses.study.sign * lead.mean > 0

    @cached_property
    def _tail(self) -> float:
        """It allows for every comparison at the first points, and stays as more are added."""
        return TAIL / sum(len(trials) - 1 for trials in self.trials.values())

    def tipping_points(self) -> Iterator[TippingPoint]:
        """Wherever each of two choices is best at some value, and clearly beats the other there."""
        values = self.values()
        wins: dict[tuple[str, str], int] = {}  # where the best last beat a rival
        for at, x in enumerate(values):
            best = self.best(x)
            beaten = [rival for rival in self.trials[x] if self.beats(x, best, rival, self._tail)]
            if former := [(wins[old, best], old) for old in beaten if (old, best) in wins]:
                since, old = max(former)
                yield self._between(values[since : at + 1], old, best)
                wins.clear()
            wins |= {(best, rival): at for rival in beaten}

    def _between(self, values: Sequence[float], old: str, new: str) -> TippingPoint:
        # Testing inwards from each end, up to the first failure, needs no allowance for the looks.
        *_, low = values[0], *takewhile(lambda x: self.beats(x, old, new), values)
        *_, high = values[-1], *takewhile(lambda x: self.beats(x, new, old), values[::-1])
        leads = {x: self.lead(x, new, old) for x in self.values()}
        near, scaled = [x for x in values if low <= x <= high], self.factor.scaled
        slope, height = np.polyfit(scaled(near) - scaled(low), [leads[x].mean for x in near], 1)
        root = np.clip(scaled(low) - height / slope, scaled(low), scaled(high))
        tied = near[2:] and np.ptp(scaled(near[1:-1])) > _TIE * np.ptp(scaled(list(leads)))
        at = None if tied else self.factor.unscaled(root)
        return TippingPoint(self.factor, self.held, old, new, at, low, high, leads)

    def next_values(self, found: TippingPoint) -> set[float]:
        """The middle of the gap inside each end of the interval, unless that is narrow enough."""
        near, factor = [x for x in found.leads if found.low <= x <= found.high], self.factor
        widest = _SLACK * np.ptp(factor.scaled(near))
        gaps = (gap for gap in (near[:2], near[-2:]) if np.ptp(factor.scaled(gap)) > widest)
        return {factor.middle(*gap) for gap in gaps} - self.trials.keys()

    def ties(self) -> list[float]:
        """The longest run of values at which no choice is clearly best."""

        def is_tied(x: float) -> bool:
            best = self.best(x)
            return not all(self.beats(x, best, other) for other in self.trials[x] if other != best)

        runs = (list(run) for tied, run in groupby(self.values(), is_tied) if tied)
        return max(runs, key=len, default=[])


def find_tipping(responses: Responses, play: Callable[[Study], None]) -> Tipping:
    """Seek tipping points along each numeric factor. `play` plays a study's points, if it may.

    A grid is searched along all its lines, and any other design along those through its middle.
    """
    study, file = responses.study, responses.study.file
    factors = [f for f in study.factors if f.numeric and len(f.levels) > 1]
    if not (file.tipping and factors and len(study.policies) * len(_courses(study)) > 1):
        return Tipping()
    if not file.better and file.response != RETURN:
        return Tipping()
    if whole := is_grid(study.factors, study.points) or len(study.factors) == 1:
        lines = [line for factor in factors for line in _lines(responses, factor)]
    else:
        middle = {f.name: _middle(f, study.points) for f in study.factors}
        lines = [_Line(responses, f, _held(study, f, middle)) for f in factors]
        ends = ({min(f.levels), middle[f.name], max(f.levels)} for f in factors)
        _add(study, play, [(n, x) for n, xs in zip(lines, ends, strict=True) for x in sorted(xs)])
    lines = [line for line in lines if len(line.values()) > 1]
    narrowed = list(islice((line for line in lines if any(line.tipping_points())), NARROWED))
    for _ in range(_ROUNDS):
        found = islice(((line, p) for line in narrowed for p in line.tipping_points()), NARROWED)
        if not (wanted := [(line, x) for line, p in found for x in sorted(line.next_values(p))]):
            break
        _add(study, play, wanted)
    if points := [point for line in lines for point in line.tipping_points()]:
        more = f"; the report has all {len(points):,} such changes" * bool(points[1:])
        return Tipping(points, [points[0].words(study.factors) + more])
    return Tipping((), [_no_tipping(lines, whole)] if lines else [])


def _courses(study: Study) -> list[Point]:
    """What sets each course apart, or one empty point if there is no choice of course."""
    levels = [level for f in study.factors if f.name == "course" for level in f.levels]
    return [{"course": level} for level in levels if level in list(study.bases)] or [{}]


def _held(study: Study, factor: Factor, point: Point) -> Point:
    return {n: v for n, v in point.items() if n != factor.name and n not in _courses(study)[0]}


def _middle(factor: Factor, points: Sequence[Point]) -> Any:
    return median_low(p[factor.name] for p in points) if factor.numeric else factor.levels[0]


def _lines(responses: Responses, factor: Factor) -> list[_Line]:
    study, lines = responses.study, dict[str, _Line]()
    for point, keys in zip(study.points, study.keys, strict=True):
        held = _held(study, factor, point)
        lines.setdefault(repr(held), _Line(responses, factor, held)).take(point, keys)
    return list(lines.values())


def _add(
    study: Study, play: Callable[[Study], None], wanted: Sequence[tuple[_Line, float]]
) -> None:
    cases = [(line, x, course) for line, x in wanted for course in _courses(study)]
    points = [line.held | {line.factor.name: x} | course for line, x, course in cases]
    play(added := study.at(points, checked=False))
    for (line, _, _), point, keys in zip(cases, points, added.keys, strict=True):
        line.take(point, keys)


def _no_tipping(lines: Sequence[_Line], whole: bool) -> str:
    names = list(dict.fromkeys(line.factor.words for line in lines))
    words = (
        f"no tipping point was found along {'any parameter' if names[2:] else ' or '.join(names)}"
    )
    if not whole:
        return f"{words}, with the others at their middle values"
    if len(lines) == 1 and len(ties := lines[0].ties()) > 1:
        first, last = map(lines[0].factor.show, (ties[0], ties[-1]))
        return f"{words}: from {first} to {last} the best are too close to call"
    return words
