"""The baseline `cvo`: the assignment whose next volley destroys the most value, in expectation.

It stands for the constrained value optimiser of JDAFS. `allocation.volley` finds it.
"""

from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.allocation.volley import LEAST_MISS, Shots, best_volley
from mcts_server.engagement import parts
from mcts_server.engagement.directives import approach, attack
from mcts_server.engagement.fire import blast, splash
from mcts_server.engagement.policies import digest, directive
from mcts_server.engagement.sensing import sees
from mcts_server.errors import LimitError
from mcts_server.native import Struct, jit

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
def _can_fire(f: Struct, state: Struct, slot: int, target: int) -> bool:
    near = state.entities[target].seen and approach(f, state, slot, target)[1] == 0
    return near and (f.slots[slot].indirect or sees(f, state, f.slots[slot].owner, target))


@jit
def _shots(sim: Any, state: Struct) -> tuple[Shots, list[int]]:
    """The attacks with which the commander's entities can fire at once, and each one's action."""
    f, first, hits = sim.forces, [0], [0]
    actions, aims, victims, misses = [0] * 0, [0] * 0, [0] * 0, [0.0] * 0  # empty, with types
    for part in range(len(sim.table)):
        row = sim.table[part]
        unit = sim.members[row.first]
        if not (row.aims and row.side == state.commander and state.entities[unit].strength):
            continue
        for slot in range(f.traits[unit].first_slot, f.traits[unit].last_slot):
            for target in range(f.first[1 - row.side], f.first[2 - row.side]):
                if not _can_fire(f, state, slot, target):
                    continue
                distance = approach(f, state, slot, target)[0]
                for victim in blast(f, slot, target):
                    kill = splash(f, state, slot, target, distance, victim)
                    if kill > 0:
                        miss = 1 - kill / state.entities[victim].strength
                        victims.append(victim)
                        misses.append(max(miss ** state.entities[unit].strength, LEAST_MISS))
                if len(victims) > _MOST_HITS:
                    raise LimitError(_TOO_DENSE)
                actions.append(attack(sim, part, slot, target))
                aims.append(target)
                hits.append(len(victims))
        if len(actions) > first[-1]:
            first.append(len(actions))
    shots = Shots(
        np.array(first), np.array(aims), np.array(hits), np.array(victims), np.array(misses)
    )
    return shots, actions


@jit
def _assign(sim: Any, state: Struct) -> None:
    values = np.empty(len(state.entities))
    for number in range(len(values)):
        entity, value = state.entities[number], sim.forces.traits[number].value + 1e-9
        values[number] = value * entity.strength * entity.seen
    shots, actions = _shots(sim, state)
    sim.scratch.assigned[:] = -1
    for shot in best_volley(shots, values):
        sim.scratch.assigned[actions[shot] // sim.width] = actions[shot]


@jit
def cvo_policy(sim: Any, state: Struct, rng: Any) -> int:
    """The next entity's part of the assignment. One with nothing in range keeps to its route."""
    if state.part < 0 or not sim.table[state.part].aims:
        return directive(sim, state, parts.CARRY_ON)
    work, key = sim.scratch, digest(sim.forces, state)
    if key != work.assigned_for:
        _assign(sim, state)
        work.assigned_for = key
    action = work.assigned[state.part]
    return action if action >= 0 else directive(sim, state, parts.ROUTE)
