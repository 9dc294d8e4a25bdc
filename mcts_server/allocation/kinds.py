"""Finds the units of a duel that are alike, so that the exact solver can count them.

Two units are alike if swapping them changes nothing: they have the same choices, and whatever an
enemy can do to one it can do to the other.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mcts_server.allocation.duel import Duel, Unit

_Rates = frozenset[tuple[str, float]]
_MOST_COMPARED = 512  # choices of one kind; the search for dominated ones is quadratic


class Column(NamedTuple):
    """Up to `depth` living units of one kind: 1 for aimed fire, more for an area weapon."""

    kind: int
    depth: int


Volley = dict[Column, float]
"""A choice in terms of kinds: the rate on each unit that a column reaches."""


def count_states(kinds: Iterable[list[Unit]]) -> int:
    """How many sets of survivors differ by more than a swap of alike units."""
    return math.prod(len(kind) + 1 for kind in kinds)


def find_kinds(duel: Duel, most_states: int, pulse: Callable[[], None]) -> list[list[Unit]] | None:
    """The units by kind, the largest kind first; None once they have too many states."""
    kinds: list[list[Unit]] = []
    known: dict[str, frozenset[_Rates]] = {}

    def choices(unit: Unit) -> frozenset[_Rates]:
        if unit.id not in known:
            known[unit.id] = _distinct_choices(unit)
            pulse()
        return known[unit.id]

    for side, enemies in (duel.blue, duel.red), (duel.red, duel.blue):
        start = len(kinds)
        exposed: dict[str, list[tuple[dict[str, float], frozenset[_Rates]]]] | None = None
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
    return sorted(kinds, key=len, reverse=True)


def _distinct_choices(unit: Unit) -> frozenset[_Rates]:
    harmful = (frozenset(item for item in c.rates.items() if item[1]) for c in unit.choices)
    return frozenset(filter(None, harmful))


def _by_target(
    armouries: Iterable[frozenset[_Rates]], pulse: Callable[[], None]
) -> dict[str, list[tuple[dict[str, float], frozenset[_Rates]]]]:
    """For each unit, the choices that harm it, each beside all the choices of its owner."""
    exposed = defaultdict(list)
    for armoury in armouries:
        for choice in armoury:
            entry = dict(choice), armoury
            for target, _ in choice:
                exposed[target].append(entry)
        pulse()
    return exposed


def _equally_exposed(
    one: str, other: str, exposed: dict[str, list[tuple[dict[str, float], frozenset[_Rates]]]]
) -> bool:
    swap = {one: other, other: one}
    return all(
        rates.get(one) == rates.get(other)
        or frozenset((swap.get(target, target), rate) for target, rate in rates.items()) in armoury
        for rates, armoury in exposed[one] + exposed[other]
    )


def volleys(unit: Unit, kind_of: dict[str, int]) -> list[Volley]:
    """A unit's choices in terms of kinds, less any that another always matches or beats.

    A choice comes with all its rearrangements among alike units, so its k highest rates on a kind
    can always be laid on the k that live. A death never hurts the other side, so more fire on
    every kind is never worse.
    """
    distinct = set()
    for choice in _distinct_choices(unit):
        by_kind = defaultdict(list)
        for target, rate in choice:
            by_kind[kind_of[target]].append(float(rate))
        steps = []
        for kind, rates in sorted(by_kind.items()):
            rates.sort(reverse=True)
            for depth, (rate, lower) in enumerate(zip(rates, [*rates[1:], 0.0], strict=True), 1):
                if rate > lower:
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
