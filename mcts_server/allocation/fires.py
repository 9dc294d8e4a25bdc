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
from mcts_server.native import Struct, TypedStruct, jit

BLUE, RED = 1, -1
FAINT = 2.0**-60  # a worth that changes no value, but has a unit fire when nothing is at stake


class FireFields(TypedStruct):
    """A duel, its solution, and room to work."""

    offered: int = 0  # choices so far
    enlisted: int = 0  # the unit whose choices are being offered
    side: np.ndarray  # [unit] BLUE, RED, or 0 for the dead
    strength: np.ndarray  # [unit] its elements
    first: np.ndarray  # [unit] its first choice
    last: np.ndarray  # [unit] one past its last
    tag: np.ndarray  # [choice] the caller's number for it
    area: np.ndarray  # [choice] whether it falls on every element of a unit
    hits: np.ndarray  # choice c has rates hits[c] to hits[c + 1]
    victim: np.ndarray  # [rate] the unit that it falls on
    kill_rate: np.ndarray  # [rate]

    # The solution.
    pick: np.ndarray  # [unit]
    worth: np.ndarray  # [unit]
    score: np.ndarray  # [choice]
    subsets: np.ndarray  # values by survivors; digit k counts the kth living unit's

    # Working space.
    pairs: int = 0  # of a living element and an enemy that it can harm, by `approximate`
    lead: float = 0.0  # by `approximate` too: the logarithm of blue's endurance over red's
    steepness: float = 0.0  # and the log-odds of blue's winning, for each unit of that
    formation: np.ndarray  # [unit] by it too: one unit to stand for all that it ranks level
    roster: np.ndarray  # the units in hand
    full: np.ndarray  # [place in the roster] its strength when `solve_small` began
    stride: np.ndarray  # [place in the roster] what one of its elements counts in `subsets`
    threat: np.ndarray  # [unit] f in `endurance`; `solve_small` and `advance` borrow the room
    exposure: np.ndarray  # [unit] 1/h there
    hardness: np.ndarray  # [unit] h
    fastest: np.ndarray  # [unit] the highest rate on it of the shooter in hand


# A simulator's scratch may be any struct with those fields. mypy checks each use against both.
Fires = FireFields | Struct


def fire_fields(units: int, choices: int, rates: int, small: int = 8) -> dict[str, Any]:
    """Room for a duel of at most this size, and for `solve_small` with 2 ** `small` states."""
    return _room(units, choices, rates, small).fields()


def _room(units: int, choices: int, rates: int, small: int) -> FireFields:
    return FireFields(
        side=np.zeros(units, np.int8),
        strength=np.ones(units, np.int64),
        first=np.zeros(units, np.uint32),
        last=np.zeros(units, np.uint32),
        tag=np.zeros(choices, np.int64),
        area=np.zeros(choices, bool),
        hits=np.zeros(choices + 1, np.uint32),
        victim=np.zeros(rates, np.uint32),
        kill_rate=np.zeros(rates),
        pick=np.zeros(units, np.int64),
        worth=np.zeros(units),
        score=np.zeros(choices),
        subsets=np.zeros(2**small),
        formation=np.zeros(units, np.int64),
        roster=np.zeros(units, np.int64),
        full=np.zeros(units, np.int64),
        stride=np.zeros(units, np.int64),
        threat=np.zeros(units),
        exposure=np.zeros(units),
        hardness=np.zeros(units),
        fastest=np.zeros(units),
    )


def pack(duel: Duel, small: int = 0) -> FireFields:
    """A duel as `fires`. Units and choices are numbered in its order, blue's first."""
    units = duel.units
    numbers = {unit.id: number for number, unit in enumerate(units)}
    rates = [choice.rates for unit in units for choice in unit.choices]
    victims = [numbers[target] for choice in rates for target in choice]
    fires = _room(len(units), len(rates), len(victims), small)
    fires.offered = len(rates)
    fires.side[:] = [BLUE] * len(duel.blue) + [RED] * len(duel.red)
    fires.strength[:] = [unit.strength for unit in units]
    fires.area[:] = [choice.area for unit in units for choice in unit.choices]
    fires.last[:] = np.cumsum([len(unit.choices) for unit in units])
    fires.first[1:] = fires.last[:-1]
    fires.hits[1:] = np.cumsum([len(choice) for choice in rates])
    fires.victim[:] = victims
    fires.kill_rate[:] = [rate for choice in rates for rate in choice.values()]
    return fires


@jit(inline=True)
def clear(fires: Fires) -> None:
    """Start a new duel."""
    fires.offered = 0
    for unit in range(len(fires.side)):
        fires.side[unit] = 0


@jit(inline=True)
def enlist(fires: Fires, unit: int, side: int, strength: int = 1) -> None:
    """Add a unit, whose choices follow."""
    fires.enlisted = unit
    fires.side[unit], fires.strength[unit] = side, strength
    fires.first[unit] = fires.last[unit] = fires.offered


@jit(inline=True)
def offer(fires: Fires, tag: int, area: bool = False) -> None:
    """Add a choice, whose rates follow, to the last unit."""
    choice = fires.offered
    if choice == len(fires.tag):
        raise IndexError("more choices than fire_fields made room for")
    fires.tag[choice], fires.area[choice] = tag, area
    fires.hits[choice + 1] = fires.hits[choice]
    fires.offered = fires.last[fires.enlisted] = choice + 1


@jit(inline=True)
def hit(fires: Fires, target: int, rate: float) -> None:
    """Add a kill rate to the last choice. One on a unit that is not enlisted counts for nothing."""
    at = fires.hits[fires.offered]
    if at == len(fires.victim):
        raise IndexError("more rates than fire_fields made room for")
    fires.victim[at], fires.kill_rate[at] = target, rate
    fires.hits[fires.offered] = at + 1


@jit(inline=True)
def rate_of(fires: Fires, choice: int, at: int) -> float:
    """The rate at which a choice kills elements of the unit `fires.victim[at]`."""
    rate = fires.kill_rate[at]
    return rate * fires.strength[fires.victim[at]] if fires.area[choice] else rate


@jit(inline=True)
def aim(fires: Fires, unit: int) -> float:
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
def total_rate(fires: Fires, choice: int) -> float:
    """The rate at which one element's choice kills the living; 0 for the choice -1."""
    total = 0.0
    if choice >= 0:
        for at in range(fires.hits[choice], fires.hits[choice + 1]):
            if fires.side[fires.victim[at]]:
                total += rate_of(fires, choice, at)
    return total
