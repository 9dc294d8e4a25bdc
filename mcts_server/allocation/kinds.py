"""Finds the units of a duel that are alike, so that the exact solver can count them.

Two units are alike if swapping an element of each changes nothing: they have the same choices, and
whatever an enemy can do to one it can do to the other.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mcts_server.allocation.duel import Duel, Unit

_Rates = frozenset[tuple[str, float, int]]  # an enemy, a rate, and on how many of its elements
_Exposed = dict[str, list[tuple[dict[str, float], _Rates, frozenset[_Rates]]]]
_MOST_COMPARED = 512  # choices of one kind; the search for dominated ones is quadratic


class Column(NamedTuple):
    """Up to `depth` living elements of one kind: 1 for aimed fire, more for an area weapon."""

    kind: int
    depth: int


Volley = dict[Column, float]
"""A choice in terms of kinds: the rate on each element that a column reaches."""


def size(kind: list[Unit]) -> int:
    """How many elements these units have."""
    return sum(unit.strength for unit in kind)


def count_states(kinds: Iterable[list[Unit]]) -> int:
    """How many sets of survivors differ by more than a swap of alike elements."""
    return math.prod(size(kind) + 1 for kind in kinds)


def find_kinds(duel: Duel, most_states: int, pulse: Callable[[], None]) -> list[list[Unit]] | None:
    """The units by kind, the largest kind first; None once they have too many states."""
    kinds: list[list[Unit]] = []
    known: dict[str, frozenset[_Rates]] = {}
    strengths = {unit.id: unit.strength for unit in duel.units}

    def choices(unit: Unit) -> frozenset[_Rates]:
        if unit.id not in known:
            known[unit.id] = _distinct_choices(unit, strengths)
            pulse()
        return known[unit.id]

    for side, enemies in (duel.blue, duel.red), (duel.red, duel.blue):
        start = len(kinds)
        exposed: _Exposed | None = None
        for unit in side:
            for kind in kinds[start:]:
                if choices(kind[0]) == choices(unit):
                    if exposed is None:
                        exposed = _by_target({choices(enemy) for enemy in enemies}, pulse)
                    if _equally_exposed(kind[0].id, unit.id, exposed):
                        kind.append(unit)
                        break
            else:
                kinds.append([unit])
            if count_states(kinds) > most_states:
                return None
            pulse()
    return sorted(kinds, key=size, reverse=True)


def _distinct_choices(unit: Unit, strengths: Mapping[str, int]) -> frozenset[_Rates]:
    harmful = (
        frozenset((t, rate, strengths[t] if c.area else 1) for t, rate in c.rates.items() if rate)
        for c in unit.choices
    )
    return frozenset(filter(None, harmful))


def _by_target(armouries: Iterable[frozenset[_Rates]], pulse: Callable[[], None]) -> _Exposed:
    """For each unit, the choices that harm it, each beside all the choices of its owner."""
    exposed = defaultdict(list)
    for armoury in armouries:
        for choice in armoury:
            entry = {target: rate for target, rate, _ in choice}, choice, armoury
            for target, _, _ in choice:
                exposed[target].append(entry)
        pulse()
    return exposed


def _equally_exposed(one: str, other: str, exposed: _Exposed) -> bool:
    swap = {one: other, other: one}
    for rates, choice, armoury in exposed[one] + exposed[other]:
        if rates.get(one) != rates.get(other):
            if any(elements > 1 for target, _, elements in choice if target in swap):
                return False  # a swap would part elements that are hit together
            if frozenset((swap.get(t, t), rate, n) for t, rate, n in choice) not in armoury:
                return False
    return True


def volleys(unit: Unit, kind_of: dict[str, int], strengths: Mapping[str, int]) -> list[Volley]:
    """A unit's choices in terms of kinds, less any that another always matches or beats.

    A choice comes with all its rearrangements among alike units, so its k highest rates on a kind
    can always be laid on the k that live. A death never hurts the other side, so more fire on
    every kind is never worse.
    """
    distinct = set()
    for choice in _distinct_choices(unit, strengths):
        by_kind: dict[int, Counter[float]] = defaultdict(Counter)  # the elements at each rate
        for target, rate, elements in choice:
            by_kind[kind_of[target]][float(rate)] += elements
        steps = []
        for kind, counts in sorted(by_kind.items()):
            depth = 0
            for rate, lower in pairwise([*sorted(counts, reverse=True), 0.0]):
                depth += counts[rate]
                steps.append((Column(kind, depth), rate - lower))
        distinct.add(tuple(steps))
    found = [dict(steps) for steps in sorted(distinct)]
    if not 1 < len(found) <= _MOST_COMPARED:
        return found
    columns = sorted({column for volley in found for column in volley})
    reach = [[min(a.depth, b.depth) * (a.kind == b.kind) for b in columns] for a in columns]
    totals = np.array([[volley.get(c, 0.0) for c in columns] for volley in found]) @ reach
    kept: list[int] = []
    for number in np.argsort(-totals.sum(axis=1), kind="stable"):
        if not (totals[kept] >= totals[number]).all(axis=1).any():
            kept.append(number)
    return [found[number] for number in sorted(kept)]
