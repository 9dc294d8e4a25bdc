"""Fire allocation inside the model (report §3.3): a policy, a way to prune, and a leaf value.

The duel is between the side and its contacts. A pair that is out of range has the rate of one kill
in the time that it would take to close and then to kill.
"""

import math
from functools import lru_cache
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
from mcts_server.engagement.battle.pictures import foe_numbers
from mcts_server.engagement.battle.run import score
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import ENEMY, OTHER, OWN, Forces
from mcts_server.engagement.battle.targeting import chance, effect_of
from mcts_server.engagement.command import options
from mcts_server.engagement.command.attacks import (
    TRUTH,
    approach,
    attack,
    attacked,
    blast,
    can_lay,
    known_strength,
    splash,
)
from mcts_server.engagement.command.policies import digest, directive
from mcts_server.native import Struct, jit

_EXACT = 7  # a duel is solved exactly if it has no more states than this many single elements
_RATES = 2**17  # the most that a duel may need; a larger engagement goes without


def duel_room(f: Forces, wanted: bool = True) -> dict[str, Any]:
    """The fields that a duel needs in a simulator's scratch. `tag` is empty if it is too large."""
    own, count, choices, rates = int(f.first[1]), len(f.traits), 0, 0
    for owner, radius in np.asarray(f.slots)[["owner", "radius"]].tolist() if wanted else ():
        targets = count - own if owner < own else own
        choices, rates = choices + targets, rates + targets ** (1 + (radius > 0))
    fits = wanted and rates <= _RATES
    return _fields(count, choices + 1, rates) if fits else _fields(0, 0, 0)


@lru_cache(maxsize=4)
def _fields(units: int, choices: int, rates: int) -> dict[str, Any]:
    return {"solved_for": 0, **fire_fields(units, choices, rates, _EXACT)}


@jit(inline=True)
def _period(f: Forces, state: State, viewer: int, slot: int, target: int) -> tuple[float, float]:
    """The range of an attack, and the seconds that each of its shots costs, with the approach."""
    distance, delay = approach(f, state, viewer, slot, target)
    if delay == 0 and not can_lay(f, state, viewer, slot, target):
        delay = distance / 2 / f.traits[f.slots[slot].owner].speed
    if not delay < math.inf:
        return distance, math.inf
    return distance, f.slots[slot].period + chance(effect_of(f, slot, target), distance) * delay


@jit(inline=True)
def _opposes(f: Forces, one: int, other: int) -> bool:
    return f.traits[one].party + f.traits[other].party == OWN + ENEMY


@jit
def solve_duel(f: Forces, state: State, fires: Struct, everyone: bool) -> float:
    """Side 0's chance of winning a duel among those that the commander knows, or `everyone`.

    Each choice in `fires` is tagged with its slot.
    """
    clear(fires)
    states, fires.solved_for, viewer = 1.0, 0, TRUTH if everyone else state.picture
    for unit in range(len(f.traits)):
        traits, strength = f.traits[unit], known_strength(f, state, viewer, unit)
        if strength == 0 or traits.party == OTHER:
            continue
        states *= strength + 1
        enlist(fires, unit, BLUE if traits.party == OWN else RED, strength)
        for slot in range(traits.first_slot, traits.last_slot):
            for target in foe_numbers(f, unit):
                distance, period = _period(f, state, viewer, slot, target)
                if period < math.inf and _opposes(f, unit, target):
                    offer(fires, slot, f.slots[slot].radius > 0)
                    for victim in blast(f, slot, target):
                        kill = splash(f, state, viewer, slot, target, distance, victim)
                        if kill > 0 and _opposes(f, unit, victim):
                            hit(fires, victim, kill / period)
    return solve_small(fires) if states <= 2**_EXACT else approximate(fires)


@jit
def _payoff(sim: Any, state: State, slot: int, target: int) -> float:
    """How fast an attack raises the chance of winning the duel."""
    f, fires, picture, total = sim.forces, sim.scratch, state.picture, 0.0
    distance, period = _period(f, state, picture, slot, target)
    if period < math.inf:
        for victim in blast(f, slot, target):
            kill = splash(f, state, picture, slot, target, distance, victim)
            if kill > 0 and _opposes(f, f.slots[slot].owner, victim):
                worth = f.kinds[f.traits[victim].kind].worth
                struck = (
                    known_strength(f, state, picture, victim) if f.slots[slot].radius > 0 else 1
                )
                total += (fires.worth[victim] if len(fires.tag) else worth) * struck * kill
    return total * state.entities[f.slots[slot].owner].strength / period


@jit
def _best_attack(sim: Any, state: State) -> int:
    """The next part's best attack in range, or -1. The duel is solved first, if need be."""
    f, fires, part = sim.forces, sim.scratch, sim.table[state.part]
    key, own = digest(f, state), sim.members[part.first]
    if len(fires.tag) and key != fires.solved_for:
        solve_duel(f, state, fires, False)
        fires.solved_for = key
    best, action = 0.0, -1
    for target in foe_numbers(f, own):
        for slot in range(f.traits[own].first_slot, f.traits[own].last_slot):
            if approach(f, state, state.picture, slot, target)[1] == 0:
                gain = _payoff(sim, state, slot, target)
                if gain > best:
                    best, action = gain, attack(sim, state.part, slot, target)
    return action


@jit
def allocation(sim: Any, state: State, rng: Any) -> int:
    """Fire as the duel says. An entity with nothing in range keeps to its route."""
    if state.part < 0 or not sim.table[state.part].aims:
        return directive(sim, state, options.CARRY_ON)
    action = _best_attack(sim, state)
    return action if action >= 0 else directive(sim, state, options.ROUTE)


@jit
def merit(sim: Any, state: State, action: int) -> float:
    """An entity's attacks rank by the duel, and above its other options if one is in range.

    A duel cannot say whether to move, so next comes the rollout policy's option for a whole side,
    and then the rest in the order of their numbers.
    """
    slot, target = attacked(sim, action)
    if state.part < 0 or target < 0:
        part, option = sim.table[max(state.part, 0)], action % sim.width
        return 0.0 if part.top and state.reviews == 0 and option == part.opening else -0.5 - option
    idle = _best_attack(sim, state) < 0
    return _payoff(sim, state, slot, target) - options.ATTACKS * idle


@jit
def leaf_value(sim: Any, state: State) -> float:
    """The reward to expect if the fight goes on to its end, from the chance of winning it."""
    f = sim.forces
    win = solve_duel(f, state, sim.scratch, True)
    friends = enemies = 0.0
    for unit in range(len(f.traits)):
        value = f.traits[unit].value * state.entities[unit].strength
        if f.traits[unit].party == OWN:
            friends += f.own_weight * value
        elif f.traits[unit].party == ENEMY:
            enemies += f.enemy_weight * value
    return score(f, state) + win * enemies - (1 - win) * friends


@jit
def leaf_values(sim: Any, state: State) -> tuple[float, float]:
    """The leaf value for each of two players."""
    value = leaf_value(sim, state)
    return value, 1 - value
