"""Fire allocation inside the model (report §3.3): a policy, a way to prune, and a leaf value.

The duel is between the side and its contacts. A pair that is out of range has the rate of one kill
in the time that it would take to close and then to kill.
"""

import math
from typing import Any

import numpy as np

from mcts_server.allocation import (
    BLUE,
    RED,
    approximate,
    clear,
    enlist,
    fire_fields,
    hit,
    offer,
    solve_small,
)
from mcts_server.engagement.combat import blast, chance, effect_of, enemies_of, score, splash
from mcts_server.engagement.orders import approach, decode
from mcts_server.engagement.policies import best_order, digest, payoff
from mcts_server.native import Struct, jit

_EXACT = 7  # living units, up to which the duel is solved exactly
_RATES = 2**17  # the most that a duel may need; a larger engagement goes without


def room(f: Struct) -> dict[str, Any]:
    """The fields that a duel needs in a simulator's scratch. `tag` is empty if it is too large."""
    targets = np.where(f.slots["owner"] < f.own, len(f.traits) - f.own, f.own)
    choices, rates = targets.sum(), (targets ** (1 + (f.slots["radius"] > 0))).sum()
    choices, rates = (choices + 1, rates) if rates <= _RATES else (0, 0)
    return {"solved_for": 0, **fire_fields(len(f.traits), choices, rates, _EXACT)}


@jit
def solve_duel(f: Struct, state: Struct, fires: Struct, everyone: bool) -> float:
    """The side's chance of winning a duel with its contacts, or with `everyone`.

    Each choice in `fires` is tagged with its slot.
    """
    clear(fires)
    living = fires.solved_for = 0
    for unit in range(len(f.traits)):
        if state.entities[unit].alive and (unit < f.own or everyone or state.entities[unit].seen):
            living += 1
            enlist(fires, unit, BLUE if unit < f.own else RED)
            first, last = enemies_of(f, unit)
            for slot in range(f.traits[unit].first_slot, f.traits[unit].last_slot):
                for target in range(first, last):
                    distance, delay = approach(f, state, slot, target)
                    if delay < math.inf and (
                        unit >= f.own or everyone or state.entities[target].seen
                    ):
                        offer(fires, slot)
                        kill = chance(effect_of(f, slot, target), distance)
                        period = f.slots[slot].period + kill * delay
                        low, high = blast(f, slot, target)
                        for victim in range(low, high):
                            kill = splash(f, state, slot, target, distance, victim)
                            if kill > 0:
                                hit(fires, victim, kill / period)
    return solve_small(fires) if living <= _EXACT else approximate(fires)


@jit
def _worths(sim: Any, state: Struct) -> np.ndarray:
    """What killing each contact is worth, by the duel if there is room for one."""
    fires = sim.scratch
    if not len(fires.tag):
        return state.worth
    key = digest(sim.forces, state)
    if key != fires.solved_for:
        solve_duel(sim.forces, state, fires, False)
        fires.solved_for = key
    return fires.worth


@jit
def allocation(sim: Any, state: Struct, rng: Any) -> int:
    """Fire as the duel says. A unit with nothing in range is left alone."""
    return best_order(sim, state, _worths(sim, state), 0.0)


@jit
def merit(sim: Any, state: Struct, action: int) -> float:
    """How fast an attack raises the chance of winning the duel.

    A duel cannot say whether to move, so a unit with nothing in range keeps its other orders.
    """
    f, worths = sim.forces, _worths(sim, state)
    slot, target = decode(f, action)
    if target >= 0:
        return payoff(f, state, slot, target, worths)[0]
    return math.inf if decode(f, best_order(sim, state, worths, 0.0))[1] < 0 else 0.0


@jit
def leaf_value(sim: Any, state: Struct) -> float:
    """The reward to expect if the fight goes on to its end, from the chance of winning it."""
    f = sim.forces
    win = solve_duel(f, state, sim.scratch, True)
    friends = enemies = 0.0
    for unit in range(len(f.traits)):
        if state.entities[unit].alive and unit < f.own:
            friends += f.own_weight * f.traits[unit].value
        elif state.entities[unit].alive:
            enemies += f.enemy_weight * f.traits[unit].value
    return score(f, state) + win * enemies - (1 - win) * friends
