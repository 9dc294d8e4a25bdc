"""Plays a duel out, to estimate the value of one that is too large to solve."""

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


def estimate(
    fires: Fires, formula: float, plays: int | None, should_stop: Callable[[int, int], bool]
) -> tuple[float, float, float | None, int]:
    """The value, its error, the probability of stalemate, and the plays behind them.

    `formula` is what `approximate(fires)` has just given. The plays always have the same seed. The
    allowances for the formula and for imperfect play are fitted: `benchmarks.allocation_quality`
    checks them.
    """
    sides, strengths, rng = fires.side.copy(), fires.strength.copy(), Rng(0)
    picked = np.diff(fires.hits)[fires.pick[fires.pick >= 0]].sum()
    kills = int(strengths.sum()) * (len(sides) + int(picked))
    size = len(fires.victim) + fires.offered // 4 + kills // 40
    if plays is None:
        plays = min(_USUAL_PLAYS, _USUAL_WORK // size)
        plays *= plays >= _FEWEST_PLAYS
    elif plays > (most := limits.DUEL_PLAY_WORK // size):
        raise LimitError(f"plays is above the limit for a duel of this size, {most:,}")
    wins = stalemates = played = 0
    while played < plays and not should_stop(played, plays):
        batch = min(plays - played, max(1, _BATCH // size))
        won, stalled = _play(fires, sides, strengths, rng, batch)
        wins, stalemates, played = wins + won, stalemates + stalled, played + batch
    # The larger the duel, the more a slight edge to one side moves its value.
    blues, reds = (int(strengths[sides == side].sum()) for side in (BLUE, RED))
    living = blues + reds
    size_factor = math.sqrt(living)
    if not played:
        error = 0.04 + (0.2 + 0.035 * size_factor) * math.sqrt(formula * (1 - formula))
        # The formula barely sees stalemates, which come when units have few targets.
        gaps = 1 - fires.pairs / (2 * blues * reds)
        error += gaps / (1 + fires.pairs / living)
        # In a large duel the formula is all but 0 or 1, even where its lead is within its error.
        half, lead = fires.steepness / 2, abs(fires.lead)
        error = max(error, (math.tanh(half * lead) - math.tanh(half * (lead - _LEAD_ERROR))) / 2)
        return formula, min(error, max(formula, 1 - formula)), None, 0
    value = (wins + stalemates / 2) / played
    from mcts_server.statistics import proportion  # scipy is slow to load, and seldom needed here

    found = proportion(value * played, played)
    centre = (found.low + found.high) / 2
    error = 0.01 + found.margin + 0.008 * size_factor * math.sqrt(centre * (1 - centre))
    return value, error, stalemates / played, played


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


@jit
def _play(
    fires: Fires, sides: np.ndarray, strengths: np.ndarray, rng: Random, count: int
) -> tuple[int, int]:
    """Blue's wins and the stalemates in `count` plays from `sides`, both sides approximating."""
    wins = stalemates = 0
    for _ in range(count):
        for unit in range(len(sides)):
            fires.side[unit], fires.strength[unit] = sides[unit], strengths[unit]
        value, going = approximate(fires), True
        while going:
            going = advance(fires, rng)
            value = approximate(fires)
        wins += value == 1
        stalemates += value == 0.5
    return wins, stalemates
