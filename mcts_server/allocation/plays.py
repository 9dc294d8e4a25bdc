"""Plays a duel out, to estimate the value of one that is too large to solve.

Both sides play by the formula. If it misjudges a formation, it does so for every element, and the
plays agree on a wrong value. So in every other play one side fires first at one formation, each in
its turn. What a side clearly gains by that moves the value, and is added to the error.
"""

import math
from collections.abc import Callable
from random import Random

import numpy as np
from numba import int64

from mcts_server import limits
from mcts_server.allocation.endurance import approximate
from mcts_server.allocation.fires import BLUE, RED, Fires, aim, rate_of, total_rate
from mcts_server.errors import LimitError
from mcts_server.native import Rng, jit

# Work is plays × the size of the duel; a million take about 40 ms.
_USUAL_WORK, _BATCH = 5_000_000, 100_000
_FEWEST_PLAYS, _USUAL_PLAYS = 8, 4000  # fewer than the fewest say less than the formula
_LEAD_ERROR = 0.3  # the formula can misjudge the ratio of the sides' endurance by this logarithm
_USUAL = -1  # the turn of no formation
_FIRST = 1e3  # times its worth, for a formation that is to be fired at first


def estimate(
    fires: Fires, formula: float, plays: int | None, should_stop: Callable[[int, int], bool]
) -> tuple[float, float, float | None, int]:
    """The value, its error, the probability of stalemate, and the plays behind them.

    `formula` is what `approximate(fires)` has just given. The plays always have the same seed. The
    allowances for the formula and for imperfect play are fitted: `benchmarks.allocation_quality`
    checks them.
    """
    start, rng = fires.copy(), Rng(0)
    picked = np.diff(fires.hits)[fires.pick[fires.pick >= 0]].sum()
    kills = int(fires.strength.sum()) * (len(fires.side) + int(picked))
    size = len(fires.victim) + fires.offered // 4 + kills // 40
    if plays is None:
        plays = min(_USUAL_PLAYS, _USUAL_WORK // size)
        plays *= plays >= _FEWEST_PLAYS
    elif plays > (most := limits.DUEL_PLAY_WORK // size):
        raise LimitError(f"plays is above the limit for a duel of this size, {most:,}")
    shares = _formation_shares(fires)
    targets = np.flatnonzero((shares > 0) & (shares < 1))
    turns = np.array([turn for target in targets for turn in (_USUAL, target)] or [_USUAL])
    ends, played = np.zeros((len(turns), 3), np.int64), 0
    while played < plays and not should_stop(played, plays):
        stop = min(plays, played + max(1, _BATCH // size))
        _play(fires, start, rng, turns, ends, played, stop)
        played = stop
    if not played:
        return formula, min(_formula_error(fires, formula), max(formula, 1 - formula)), None, 0
    return *_from_plays(start, turns, ends), played


def _formation_shares(fires: Fires) -> np.ndarray:
    """[unit]: the share of its side in the formation that it stands for, if that is of several."""
    living = fires.strength * (fires.side != 0)
    elements = np.bincount(np.maximum(fires.formation, 0), living, len(living))
    sides = np.where(fires.side == BLUE, *(living[fires.side == s].sum() for s in (BLUE, RED)))
    return (elements > 1) * elements / sides


def _formula_error(fires: Fires, formula: float) -> float:
    blues, reds = (int(fires.strength[fires.side == side].sum()) for side in (BLUE, RED))
    living = blues + reds
    # The larger the duel, the more a slight edge to one side moves its value.
    error = 0.04 + (0.2 + 0.035 * math.sqrt(living)) * math.sqrt(formula * (1 - formula))
    # The formula barely sees stalemates, which come when units have few targets.
    gaps = 1 - fires.pairs / (2 * blues * reds)
    error += gaps / (1 + fires.pairs / living)
    # In a large duel the formula is all but 0 or 1, even where its lead is within its error.
    half, lead = fires.steepness / 2, abs(fires.lead)
    error = max(error, (math.tanh(half * lead) - math.tanh(half * (lead - _LEAD_ERROR))) / 2)
    # What it misses of gaps and area fire averages out over units, but not within a formation.
    if gaps or fires.area.any() or np.diff(fires.hits).max() > 1:
        error += float(_formation_shares(fires).max())
    return error


def _from_plays(start: Fires, turns: np.ndarray, ends: np.ndarray) -> tuple[float, float, float]:
    """The value, its error, and the probability of stalemate."""
    from mcts_server.statistics import proportion  # scipy is slow to load, and seldom needed here

    losses, stalemates, wins = ends[turns == _USUAL].sum(axis=0).tolist()
    usual = proportion(wins + stalemates / 2, losses + stalemates + wins)
    gains = {BLUE: 0.0, RED: 0.0}  # the most that each side clearly gains by another target
    for target, (lost, stalled, won) in zip(turns, ends.tolist(), strict=True):
        if target != _USUAL and lost + stalled + won:
            found, side = proportion(won + stalled / 2, lost + stalled + won), -start.side[target]
            gain = found.low - usual.mean if side == BLUE else usual.mean - found.high
            gains[side] = max(gains[side], gain)
    value = usual.mean + gains[BLUE] - gains[RED]
    living, centre = start.strength[start.side != 0].sum(), (usual.low + usual.high) / 2
    error = 0.01 + usual.margin + 0.008 * math.sqrt(living * centre * (1 - centre))
    stalemate = min(stalemates / usual.count, 2 * value, 2 * (1 - value))
    return value, min(error + max(gains.values()), max(value, 1 - value)), stalemate


@jit(inline=True)
def _fire(fires: Fires, unit: int) -> float:
    """The rate at which all of a unit's elements kill, with its pick."""
    return fires.strength[unit] * total_rate(fires, fires.pick[unit]) if fires.side[unit] else 0.0


@jit
def advance(fires: Fires, rng: Random) -> bool:
    """Play until about a fifth of the elements have died, by present worth; False at the end."""
    units, living = len(fires.side), 0
    rate = fires.threat  # of each unit's pick
    for unit in range(units):
        rate[unit] = _fire(fires, unit)
        living += fires.strength[unit] * (fires.side[unit] != 0)
    for _ in range(max(living // 5, 1)):
        total = 0.0
        for unit in range(units):
            total += rate[unit]
        if total == 0:
            return False
        draw, shooter = rng.random() * total, 0
        for unit in range(units):
            if rate[unit] > 0:
                shooter = unit
                if draw < rate[unit]:
                    break
                draw -= rate[unit]
        dead, pick = 0, fires.pick[shooter]
        for at in range(fires.hits[pick], fires.hits[pick + 1]):
            if draw >= 0 and fires.side[fires.victim[at]] and fires.kill_rate[at] > 0:
                dead = int64(fires.victim[at])
                draw -= fires.strength[shooter] * rate_of(fires, pick, at)
        if fires.strength[dead] > 1:
            fires.strength[dead] -= 1
        else:
            fires.side[dead], fires.worth[dead] = 0, 0.0
        rate[dead] = _fire(fires, dead)
        for unit in range(units):  # only a pick that harmed the dead unit can have been overtaken
            if fires.side[unit] == fires.side[shooter] and _fire(fires, unit) < rate[unit]:
                aim(fires, unit)
                rate[unit] = _fire(fires, unit)
    return True


@jit(inline=True)
def _concentrate(fires: Fires, start: Fires, target: int) -> None:
    """Have its enemies fire first at the formation that `target` stood for at the start."""
    for unit in range(len(fires.side)):
        if start.formation[unit] == target:
            fires.worth[unit] *= _FIRST
    for unit in range(len(fires.side)):
        if fires.side[unit] == -start.side[target]:
            aim(fires, unit)


@jit
def _play(
    fires: Fires,
    start: Fires,
    rng: Random,
    turns: np.ndarray,
    ends: np.ndarray,
    first: int,
    stop: int,
) -> None:
    """Add the plays `first` to `stop` to `ends[turn]`: blue's losses, stalemates and wins."""
    for number in range(first, stop):
        turn = number % len(turns)
        for unit in range(len(fires.side)):
            fires.side[unit], fires.strength[unit] = start.side[unit], start.strength[unit]
        value, going = approximate(fires), True
        while going:
            if turns[turn] != _USUAL:
                _concentrate(fires, start, turns[turn])
            going = advance(fires, rng)
            value = approximate(fires)
        ends[turn, int(2 * value)] += 1
