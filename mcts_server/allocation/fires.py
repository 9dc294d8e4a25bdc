"""A duel as compiled code holds it: the fields of a struct, called `fires` throughout.

A compiled simulator puts `fire_fields(...)` in its `scratch`, and describes a duel in its own unit
numbers whenever it likes. Nothing here takes memory.

    clear(fires)
    enlist(fires, unit, BLUE)       each living unit, in any order
    offer(fires, tag)               each choice of that unit, with any number to know it by
    hit(fires, target, rate)        each enemy that this choice harms

`enlist` also takes a `strength`, and `offer` takes `area`, as `Unit` and `Choice` do. Worths and
scores are those of one element.

`solve_small(fires)` or `approximate(fires)` then returns the probability that blue wins, and sets

    fires.pick[unit]        the choice to take, or -1 if none can do harm; see `fires.tag[choice]`
    fires.worth[unit]       how far the unit's death would move that probability
    fires.score[choice]     Σ rate × worth, by which a unit ranks its choices

A unit's choices are `range(fires.first[unit], fires.last[unit])`. To kill a unit without describing
the duel again, set `fires.side[unit] = 0`.
"""

from typing import Any

import numpy as np
from numba import int64

from mcts_server.allocation.duel import Duel
from mcts_server.native import Struct, jit

BLUE, RED = 1, -1
FAINT = 2.0**-60  # a worth that changes no value, but has a unit fire when nothing is at stake


def fire_fields(units: int, choices: int, rates: int, small: int = 8) -> dict[str, Any]:
    """Room for a duel of at most this size, and for `solve_small` with 2 ** `small` states."""
    return {
        "offered": 0,  # choices so far
        "enlisted": 0,  # the unit whose choices are being offered
        "side": np.zeros(units, np.int8),  # BLUE, RED, or 0 for the dead
        "strength": np.ones(units, np.int64),
        "first": np.zeros(units, np.uint32),
        "last": np.zeros(units, np.uint32),
        "tag": np.zeros(choices, np.int64),
        "area": np.zeros(choices, bool),
        "hits": np.zeros(choices + 1, np.uint32),  # choice c has rates hits[c] to hits[c + 1]
        "victim": np.zeros(rates, np.uint32),
        "kill_rate": np.zeros(rates),
        "pick": np.zeros(units, np.int64),
        "worth": np.zeros(units),
        "score": np.zeros(choices),
        "subsets": np.zeros(2**small),  # values by survivors; digit k counts the kth living unit's
        # Working space.
        "pairs": 0,  # of a living element and an enemy that it can harm, by `approximate`
        "lead": 0.0,  # by `approximate` too: the logarithm of blue's endurance over red's
        "steepness": 0.0,  # and the log-odds of blue's winning, for each unit of that
        "roster": np.zeros(units, np.int64),
        "full": np.zeros(units, np.int64),
        "stride": np.zeros(units, np.int64),
        "threat": np.zeros(units),
        "exposure": np.zeros(units),
        "hardness": np.zeros(units),
        "fastest": np.zeros(units),
    }


def pack(duel: Duel, small: int = 0) -> Struct:
    """A duel as `fires`. Units and choices are numbered in its order, blue's first."""
    units = duel.units
    numbers = {unit.id: number for number, unit in enumerate(units)}
    rates = [choice.rates for unit in units for choice in unit.choices]
    victims = [numbers[target] for choice in rates for target in choice]
    fires = Struct(**fire_fields(len(units), len(rates), len(victims), small))
    fires.offered = len(rates)
    fires.side = [BLUE] * len(duel.blue) + [RED] * len(duel.red)
    fires.strength = [unit.strength for unit in units]
    fires.area = [choice.area for unit in units for choice in unit.choices]
    fires.last = np.cumsum([len(unit.choices) for unit in units])
    fires.first[1:] = fires.last[:-1]
    fires.hits[1:] = np.cumsum([len(choice) for choice in rates])
    fires.victim = victims
    fires.kill_rate = [rate for choice in rates for rate in choice.values()]
    return fires


@jit(inline=True)
def clear(fires: Struct) -> None:
    """Start a new duel."""
    fires.offered = 0
    for unit in range(len(fires.side)):
        fires.side[unit] = 0


@jit(inline=True)
def enlist(fires: Struct, unit: int, side: int, strength: int = 1) -> None:
    """Add a unit, whose choices follow."""
    fires.enlisted = unit
    fires.side[unit], fires.strength[unit] = side, strength
    fires.first[unit] = fires.last[unit] = fires.offered


@jit(inline=True)
def offer(fires: Struct, tag: int, area: bool = False) -> None:
    """Add a choice, whose rates follow, to the last unit."""
    choice = fires.offered
    if choice == len(fires.tag):
        raise IndexError("more choices than fire_fields made room for")
    fires.tag[choice], fires.area[choice] = tag, area
    fires.hits[choice + 1] = fires.hits[choice]
    fires.offered = fires.last[fires.enlisted] = choice + 1


@jit(inline=True)
def hit(fires: Struct, target: int, rate: float) -> None:
    """Add a kill rate to the last choice. One on a unit that is not enlisted counts for nothing."""
    at = fires.hits[fires.offered]
    if at == len(fires.victim):
        raise IndexError("more rates than fire_fields made room for")
    fires.victim[at], fires.kill_rate[at] = target, rate
    fires.hits[fires.offered] = at + 1


@jit(inline=True)
def rate_of(fires: Struct, choice: int, at: int) -> float:
    """The rate at which a choice kills elements of the unit `fires.victim[at]`."""
    rate = fires.kill_rate[at]
    return rate * fires.strength[fires.victim[at]] if fires.area[choice] else rate


@jit(inline=True)
def aim(fires: Struct, unit: int) -> float:
    """Score a unit's choices by `worth`, which is 0 for the dead. Pick the best; give its score."""
    best, pick = 0.0, -1
    for choice in range(fires.first[unit], fires.last[unit]):
        score = 0.0
        for at in range(fires.hits[choice], fires.hits[choice + 1]):
            score += rate_of(fires, choice, at) * fires.worth[fires.victim[at]]
        fires.score[choice] = score
        if score > best:
            best, pick = score, int64(choice)
    fires.pick[unit] = pick
    return best


@jit(inline=True)
def total_rate(fires: Struct, choice: int) -> float:
    """The rate at which one element's choice kills the living; 0 for the choice -1."""
    total = 0.0
    if choice >= 0:
        for at in range(fires.hits[choice], fires.hits[choice + 1]):
            if fires.side[fires.victim[at]]:
                total += rate_of(fires, choice, at)
    return total
