"""The baseline `cvo`: the assignment whose next volley destroys the most value, in expectation.

It stands for the constrained value optimiser of JDAFS. `allocation.volley` finds it.
"""

from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.allocation.volley import LEAST_MISS, Shots, best_volley
from mcts_server.engagement.battle.pictures import foe_numbers
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.command import options
from mcts_server.engagement.command.attacks import (
    approach,
    attack,
    blast,
    can_lay,
    known_strength,
    splash,
)
from mcts_server.engagement.command.policies import digest, directive
from mcts_server.errors import LimitError
from mcts_server.native import jit

_MOST_TARGETS = 32  # in one entity: each is an element or, in a larger entity, several
_MOST_HITS = limits.VOLLEY_HITS
_TOO_DENSE = (
    f"cvo's possible shots reach more than the limit of {_MOST_HITS:,} entities in all, as area "
    "weapons do on a dense enemy: choose a policy that orders groups"
)


def room(sim: Any) -> dict[str, Any]:
    """The fields that `cvo` needs in a simulator's scratch."""
    return {
        "assigned_for": 0,  # the digest of a state
        "assigned": np.zeros(len(sim.parts), np.int64),  # actions, or -1 for no shot
    }


@jit(inline=True)
def _can_fire(f: Forces, state: State, slot: int, target: int) -> bool:
    near = approach(f, state, state.picture, slot, target)[1] == 0
    return near and can_lay(f, state, state.picture, slot, target)


@jit(inline=True)
def _spread(shots: int, strength: int) -> tuple[int, int]:
    """The targets that an entity's elements make up, and how many of them so many shots cover."""
    targets = min(strength, _MOST_TARGETS)
    return targets, min(targets, max(1, shots * targets // strength))


@jit
def _shots(sim: Any, state: State, first_target: np.ndarray) -> tuple[Shots, list[int]]:
    """The attacks with which the commander's entities can fire at once, and each one's action.

    An attack on an entity is offered at each place among its elements, so that two may share them.
    """
    f, picture, first, hits = sim.forces, state.picture, [0], [0]
    actions, aims, victims, misses = [0] * 0, [0] * 0, [0] * 0, [0.0] * 0  # empty, with types
    for part in range(len(sim.table)):
        row = sim.table[part]
        unit = sim.members[row.first]
        shots = state.entities[unit].strength
        if not (row.aims and row.commander == state.commander and shots):
            continue
        for slot in range(f.traits[unit].first_slot, f.traits[unit].last_slot):
            for aim in foe_numbers(f, unit):
                if not _can_fire(f, state, slot, aim):
                    continue
                distance = approach(f, state, picture, slot, aim)[0]
                area = f.slots[slot].radius > 0  # so every shot falls on every element
                places, step = (
                    (1, 1) if area else _spread(shots, known_strength(f, state, picture, aim))
                )
                for place in range(0, places, step):
                    for victim in blast(f, slot, aim):
                        kill = splash(f, state, picture, slot, aim, distance, victim)
                        if kill > 0:
                            strength = known_strength(f, state, picture, victim)
                            targets, covered = _spread(strength if area else shots, strength)
                            miss = (1 - kill * targets / strength) ** (shots / covered)
                            miss = (1 - kill) ** shots if area else miss
                            for target in range(place, place + covered):
                                victims.append(first_target[victim] + target % targets)
                                misses.append(max(miss, LEAST_MISS))
                    actions.append(attack(sim, part, slot, aim))
                    aims.append(first_target[aim] + place)
                    hits.append(len(victims))
                if len(victims) > _MOST_HITS:
                    raise LimitError(_TOO_DENSE)
        if len(actions) > first[-1]:
            first.append(len(actions))
    found = Shots(
        np.array(first), np.array(aims), np.array(hits), np.array(victims), np.array(misses)
    )
    return found, actions


@jit
def _assign(sim: Any, state: State) -> None:
    first_target, values = np.empty(len(state.entities), np.int64), [0.0] * 0
    for number in range(len(state.entities)):
        strength = known_strength(sim.forces, state, state.picture, number)
        first_target[number], targets = len(values), min(strength, _MOST_TARGETS)
        for _ in range(targets):
            values.append((sim.forces.traits[number].value + 1e-9) * strength / targets)
    shots, actions = _shots(sim, state, first_target)
    sim.scratch.assigned[:] = -1
    for shot in best_volley(shots, np.array(values)):
        sim.scratch.assigned[actions[shot] // sim.width] = actions[shot]


@jit
def cvo_policy(sim: Any, state: State, rng: Any) -> int:
    """The next entity's part of the assignment. One with nothing in range keeps to its route."""
    if state.part < 0 or not sim.table[state.part].aims:
        return directive(sim, state, options.CARRY_ON)
    work, key = sim.scratch, digest(sim.forces, state)
    if key != work.assigned_for:
        _assign(sim, state)
        work.assigned_for = key
    action = work.assigned[state.part]
    return action if action >= 0 else directive(sim, state, options.ROUTE)
