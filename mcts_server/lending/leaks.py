"""Finds hidden values and scheduled events that outlive `reseed`.

Two runs that have looked the same, and are then given the same reseed, must go on alike. Where
turns hold real numbers, such as a clock, no two runs look quite the same. There the nearest pairs
stand in: if what was seen explains the future, they differ less than other pairs do.
Once too few runs look alike, one run is forked by reseeding it, to make some that do.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, count, islice
from json import loads
from random import Random
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from mcts_server.errors import SimulatorError
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import SEEDS, Entry, Lender
from mcts_server.lending.values import to_json

REDRAW = (
    "In reseed(seed), replace every random stream, and draw again all that is still unseen, such "
    "as hidden enemies and the times of events already scheduled."
)
_UNSEEDED = "Or set its reseed to None, to search on other seeds that match the history"
RUNS = 40  # that are compared before a search is trusted
_WIDER = 4  # times as many, if too few of them begin alike
_STEPS = 100  # the most at which runs are reseeded
_EARLY = 5  # steps. After them, only runs with the very same turns are alike
_AHEAD = 10  # decisions
_TRIALS = 3  # first actions from each point
_FORKS = 6  # of one run, for each of those actions
_FEWEST = 8  # runs with a like past that can clear a step, or convict it without an exact twin
_NEAR = 0.35  # of the mean distance between pasts
_UNEXPLAINED = 0.6  # of the mean difference between futures
_SLIGHT = 0.1  # of what another reseed changes


class Leaks(NamedTuple):
    """What the test showed."""

    found: int | None  # the first step at which something outlived reseed
    exact: bool  # it was found between runs with the very same turns
    cleared: list[int]  # the steps at which nothing did
    untested: list[int]  # those at which too few runs were alike to tell

    @property
    def cause(self) -> str:
        """The leak, in words."""
        alike = "the same" if self.exact else "nearly the same"
        return (
            f"runs with {alike} turns up to step {self.found}, and the same reseed there, went on "
            "differently, so a search can exploit what the first seed fixed"
        )


def refusal(cause: str, otherwise: str = _UNSEEDED) -> SimulatorError:
    """The error for a search that would have hindsight."""
    return SimulatorError(
        f"a search of this simulator would know its future: {cause}. {REDRAW} {otherwise}"
    )


class _Sample(NamedTuple):
    """One run at one step."""

    reals: list[float]  # in its turns so far
    returns: list[float]  # under one reseed, after each of a few actions
    chance: float  # how much another reseed changed the first of those


_Run = Iterator[tuple[str, _Sample]]
"""A sample at each step, with the outline of the turns so far: all but their `reals`."""


def find_leaks(lender: Lender, runs: int, seed: int = 0, steps: int = _STEPS) -> Leaks:
    """Test runs from this many seeds, at each of their first `steps`."""
    alike = [_samples(lender, start, seed) for start in Random(seed).sample(range(SEEDS), runs)]
    cleared: list[int] = []
    untested: list[int] = []
    for step in range(steps):
        groups: dict[str, dict[_Run, _Sample]] = defaultdict(dict)
        for run in alike:
            for outline, sample in islice(run, 1):
                groups[outline][run] = sample
        if not groups:
            break
        shared = [group for group in groups.values() if len(group) > 1]
        verdict = _judge([list(group.values()) for group in shared])
        if verdict in ("exact", "near"):
            return Leaks(step, verdict == "exact", cleared, untested)
        if verdict == "untested" and step == 0 and steps > 1:
            wider = find_leaks(lender, _WIDER * runs, seed, steps=1)
            if wider.found is not None:
                return wider
        (cleared if verdict == "clear" else untested).append(step)
        kept = runs if step < _EARLY else _FEWEST
        alike = [run for group in shared for run in islice(group, kept)]
    found = _first_leak_in_forks(lender, seed, steps, cleared)
    return Leaks(found, found is not None, cleared, untested)


def _first_leak_in_forks(
    lender: Lender, seed: int, steps: int, cleared: Collection[int]
) -> int | None:
    choices = Random(seed)
    start = choices.randrange(SEEDS)
    history: list[Any] = []
    for step in range(1, steps):
        present = Present(lender, start, history)
        turn = present.turn
        # A batch job has one reseed, and a trajectory does not show whether clocks agree.
        if not len(turn.actions) or present.opening.batch or turn.time is not None:
            break
        action = choices.randrange(len(turn.actions))
        if step not in cleared and _forks_part(present, action, choices):
            return step
        history.append(turn.actions[action])
    return None


def _forks_part(present: Present, action: int, choices: Random) -> bool:
    """Whether runs that were reseeded apart, yet next saw the same, differ after a like reseed."""
    reseed, *forks = choices.sample(range(1, SEEDS - 1), 1 + _FORKS)
    ahead = None if present.opening.fixed_horizon else _AHEAD
    (run,) = present.run([present.job(forks[0], Entry(0, 0, action), reseed, False, ahead)])
    after, first = run.visits[1], Entry(0, 0, action, first=1, children=1)
    seconds = choices.sample(range(after.width), min(after.width, _TRIALS))
    plans = [[*first, *Entry(after.actions_hash, 0, second, reseed)] for second in seconds]
    jobs = [present.job(fork, plan, reseed, False, ahead) for plan in plans for fork in forks]
    returns: dict[str, float] = {}  # after each turn and action
    for run in present.run(jobs) if jobs else ():
        for last in run.visits[2:]:
            earned = last.rewards[0] + run.tail[0]
            if not math.isclose(earned, returns.setdefault(to_json(run.visits[1]), earned)):
                return True
    return False


def _samples(lender: Lender, start: int, seed: int) -> _Run:
    choices, seen = Random(seed), []
    history: list[Any] = []
    for step in count():
        present = Present(lender, start, history)
        if not (width := len(present.turn.actions)):
            return
        seen.append(loads(to_json(present.turn)))
        draws = [choices.randrange(1, SEEDS - 1) for _ in range(_TRIALS)]
        ahead = None if present.opening.fixed_horizon else _AHEAD
        trials = [(draws[0], n) for n in range(_TRIALS)] + [(draws[1], 0)]
        scripted = present.opening.batch  # or each step would take a launch
        jobs = [
            present.job(reseed, Entry(0, 0, (draws[0] + n) % width), draws[n], scripted, ahead)
            for reseed, n in trials
        ]
        tried = present.run(jobs)
        *returns, other = (t.visits[1].rewards[0] + t.tail[0] for t in tried)
        reals: list[float] = []
        outline = to_json(_without_reals(seen, reals) if step < _EARLY else seen)
        yield outline, _Sample(reals, returns, abs(other - returns[0]))
        onward = max(tried, key=lambda run: run.visits[1].width > 0).visits[0].taken
        history.append(present.turn.actions[onward])  # if it can, the run goes on
        seen.append(onward)


def _without_reals(value: Any, reals: list[float]) -> Any:
    """A JSON value with its fractional numbers moved to `reals`."""
    if isinstance(value, float) and math.isfinite(value) and not value.is_integer():
        reals.append(value)
        return 0.5
    if isinstance(value, dict):
        return {key: _without_reals(item, reals) for key, item in value.items()}
    return [_without_reals(item, reals) for item in value] if isinstance(value, list) else value


class _Pair(NamedTuple):
    distance: float  # between their pasts
    difference: float  # between their futures


def _judge(groups: Sequence[Sequence[_Sample]]) -> str:
    """A leak that is "exact" or "near", or "clear" of any, or "untested"."""
    nearest: list[_Pair] = []
    others: list[_Pair] = []
    for group in groups:
        pairs = _pairs(group)
        others += pairs.values()
        for one in range(len(group)):
            own = (pairs[min(one, n), max(one, n)] for n in range(len(group)) if n != one)
            nearest.append(min(own, key=lambda pair: pair.distance))
    if any(pair.difference and not pair.distance for pair in others):
        return "exact"
    if len(nearest) < _FEWEST:
        return "untested"
    near, usual = (_Pair(*map(fmean, zip(*pairs, strict=True))) for pairs in (nearest, others))
    if near.difference <= _SLIGHT * fmean(s.chance for group in groups for s in group):
        return "clear"
    close = near.distance <= _NEAR * usual.distance
    return "near" if close and near.difference >= _UNEXPLAINED * usual.difference else "untested"


def _pairs(group: Sequence[_Sample]) -> dict[tuple[int, int], _Pair]:
    spreads = [pstdev(column) or 1.0 for column in zip(*(s.reals for s in group), strict=True)]
    points = [[x / spread for x, spread in zip(s.reals, spreads, strict=True)] for s in group]
    return {
        (a, b): _Pair(math.dist(points[a], points[b]), _difference(group[a], group[b]))
        for a, b in combinations(range(len(group)), 2)
    }


def _difference(one: _Sample, other: _Sample) -> float:
    pairs = zip(one.returns, other.returns, strict=True)
    return fmean(0.0 if math.isclose(a, b, rel_tol=1e-9) else abs(a - b) for a, b in pairs)
