"""Finds effects that a design cannot tell apart.

No check of a fit on the design's own points can find them, since those all have the same tie.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from mcts_server.analysis.study.surrogate import Basis

_OWN = 0.2  # of a term's variance: with less than this to itself, it is aliased


def aliased_term(
    bases: Sequence[Basis], points: np.ndarray, listed: Iterable[Sequence[int]]
) -> Sequence[int]:
    """A factor or pair that passes for other main effects, or a `listed` pair for another pair."""
    mains = [basis.values[points][:, basis.degrees == 1] for basis in bases]
    for number, basis in enumerate(bases):
        others = _span(points, *mains[:number], *mains[number + 1 :])
        if _is_within(others, basis.values[points, :2]):
            return [number]
    every, pairs = _span(points, *mains), list(combinations(range(len(bases)), 2))
    for a, b in pairs:
        if _is_within(every, mains[a][:, :1] * mains[b]):
            return [a, b]
    for a, b in listed:
        own = _span(points, mains[a][:, :1] * mains[b])
        if any(_is_within(own, mains[c][:, :1] * mains[d]) for c, d in {*pairs} - {(a, b)}):
            return [a, b]
    return []


def _span(points: np.ndarray, *terms: np.ndarray) -> np.ndarray:
    return np.linalg.qr(np.column_stack([np.ones(len(points)), *terms])).Q


def _is_within(span: np.ndarray, terms: np.ndarray) -> bool:
    """Whether any of these terms is. Among independent factors, each has a variance of 1."""
    return bool((terms - span @ (span.T @ terms)).var(axis=0).min() < _OWN)
