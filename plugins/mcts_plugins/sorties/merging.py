"""The best schedule that can be made from the tours of two others.

A tour takes a platform from home and back to it. Tours clash only with those of the other schedule,
so the best choice of them is a minimum cut.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from mcts_plugins.sorties.problem import LANDING, TAKEOFF, VISIT, Problem
from mcts_plugins.sorties.stops import Stops
from mcts_plugins.sorties.timing import retime


class _Uses(NamedTuple):
    """Who uses what, and when. What is the real part of each time, so that both sort together."""

    tour: np.ndarray
    begin: np.ndarray
    end: np.ndarray


def tour_ends(problem: Problem, stops: Stops) -> tuple[np.ndarray, np.ndarray]:
    """Whether each stop is the first of a tour, and whether it is the last."""
    at_home = problem.site[stops["place"]] == problem.home[stops["platform"]]
    return at_home & (stops["kind"] == TAKEOFF), at_home & (stops["kind"] == LANDING)


class _Tours:
    def __init__(self, problem: Problem, stops: Stops) -> None:
        platform, kind, place = stops["platform"], stops["kind"], stops["place"]
        begin, end, home = 1j * stops["begin"], 1j * stops["end"], problem.home[platform]
        (leaves, returns), visits = tour_ends(problem, stops), kind == VISIT
        self.of_stop = tour = np.cumsum(leaves) - 1
        self.start = stops["begin"][leaves]
        self.worth = problem.worth[platform[visits], place[visits]]
        self.value = np.bincount(
            tour[visits], self.worth * (end - begin)[visits].imag, leaves.sum()
        )
        ready = end + 1j * problem.reset[platform]
        limited = problem.is_limited[home]
        ups, downs = limited & (kind == TAKEOFF), limited & (kind == LANDING)
        self.missions = _Uses(tour[visits], (place + begin)[visits], (place + end)[visits])
        self.platforms = _Uses(
            tour[leaves], (platform + begin)[leaves], (platform + ready)[returns]
        )
        self.stations = _Uses(tour[ups], (home + begin)[ups], (home + end)[downs])


def _overlaps(ours: _Uses, theirs: _Uses, instant: float) -> tuple[np.ndarray, ...]:
    """Each pair of uses of one thing at one time: ours, theirs, and for how long."""
    order = np.argsort(ours.begin, kind="stable")
    low = np.searchsorted(np.maximum.accumulate(ours.end[order]), theirs.begin + 1j * instant)
    counts = np.maximum(np.searchsorted(ours.begin[order], theirs.end - 1j * instant) - low, 0)
    b = np.repeat(np.arange(len(counts)), counts)
    a = order[np.arange(len(b)) + (low + counts - np.cumsum(counts))[b]]
    time = (
        np.minimum(ours.end[a], theirs.end[b]) - np.maximum(ours.begin[a], theirs.begin[b])
    ).imag
    return a[time >= 0], b[time >= 0], time[time >= 0]


def merge(problem: Problem, *schedules: Stops) -> Stops:
    """A schedule that is at least as good as any of these."""
    if not (half := len(schedules) // 2):
        return schedules[0]
    old, new = merge(problem, *schedules[:half]), merge(problem, *schedules[half:])
    mixed = retime(problem, _best_tours(problem, old, new)) if len(old) and len(new) else old
    return max(old, mixed, new, key=problem.value)


def _best_tours(problem: Problem, old: Stops, new: Stops) -> Stops:
    """Tours of both schedules. Where two share a mission, that time counts for the better one."""
    ours, theirs = _Tours(problem, old), _Tours(problem, new)
    # The choices: to keep each old tour; to leave out each new one; and for each shared visit,
    # one that either of its two tours' choices brings with it.
    olds, tours = len(ours.value), len(ours.value) + len(theirs.value)
    a, b, time = _overlaps(ours.missions, theirs.missions, problem.instant)
    loss = time * np.minimum(ours.worth[a], theirs.worth[b])
    a, b, shared = ours.missions.tour[a], theirs.missions.tour[b], tours + np.arange(len(loss))
    saved = np.bincount(b, loss, len(theirs.value))
    gains = np.concatenate([ours.value, saved - theirs.value, -loss])
    rules = [(a, shared), (olds + b, shared)]
    for one, other in (ours.platforms, theirs.platforms), (ours.stations, theirs.stations):
        a, b, _ = _overlaps(one, other, problem.instant)
        rules.append((one.tour[a], olds + other.tour[b]))
    made = _best_closure(gains, *map(np.concatenate, zip(*rules, strict=True)))
    chosen = np.concatenate([made[ours.of_stop], ~made[olds + theirs.of_stop]])
    start = np.concatenate([ours.start[ours.of_stop], theirs.start[theirs.of_stop]])[chosen]
    stops = np.concatenate([old, new])[chosen]
    return stops[np.lexsort((start, stops["platform"]))]


def _best_closure(gains: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The choices that gain most, where each of `first` brings its `second`. Ties are chosen.

    This is Picard's reduction to a minimum cut, which takes whole numbers.
    """
    every, source, sink = np.arange(len(gains)), len(gains), len(gains) + 1
    whole = np.floor(gains * 2**29 / (np.abs(gains).sum() or 1)) + 1
    first, second = np.divmod(np.unique(first * sink + second), sink)
    tails = np.append(np.where(whole > 0, source, every), first).astype(np.int32)
    heads = np.append(np.where(whole > 0, every, sink), second).astype(np.int32)
    room = np.append(abs(whole), np.full(len(first), 2**30)).astype(np.int32)
    network = csr_array((room, (tails, heads)), shape=(sink + 1, sink + 1))
    left = network - maximum_flow(network, source, sink).flow
    return np.isin(every, breadth_first_order(left > 0, source, return_predecessors=False))
