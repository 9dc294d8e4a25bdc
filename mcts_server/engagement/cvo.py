"""The baseline `cvo`: the assignment whose next volley destroys the most value, in expectation.

It stands for the constrained value optimiser of JDAFS. Every assignment is tried where they are
few. Otherwise units change their shots, one at a time, until none can do better.
"""

from typing import Any

import numpy as np

from mcts_server.engagement import parts
from mcts_server.engagement.directives import approach, attack, attacked
from mcts_server.engagement.fire import blast, splash
from mcts_server.engagement.policies import digest, directive
from mcts_server.engagement.sensing import sees
from mcts_server.native import Struct, jit

_FEW = 4096
_PASSES = 50


def room(sim: Any) -> dict[str, Any]:
    """The fields that `cvo` needs in a simulator's scratch."""
    return {
        "assigned_for": 0,  # the digest of a state
        "assigned": np.zeros(len(sim.parts), np.int64),  # actions, or -1 for no shot
        "trial": np.zeros(len(sim.parts), np.int64),
        "left": np.zeros(len(sim.entities)),  # the value of each contact that a volley would leave
    }


@jit
def _next_shot(sim: Any, state: Struct, part: int, after: int) -> int:
    """A part's first attack after the action `after` that can fire at once, or -1."""
    f, row = sim.forces, sim.table[part]
    unit = sim.members[row.first]
    if row.aims and row.side == state.commander and state.entities[unit].strength:
        first_slot, first_target = (
            attacked(sim, after) if after >= 0 else (f.traits[unit].first_slot, -1)
        )
        for slot in range(first_slot, f.traits[unit].last_slot):
            start = max(f.first[1 - row.side], (first_target + 1) * (slot == first_slot))
            for target in range(start, f.first[2 - row.side]):
                near = state.entities[target].seen and approach(f, state, slot, target)[1] == 0
                if near and (f.slots[slot].indirect or sees(f, state, unit, target)):
                    return attack(sim, part, slot, target)
    return -1


@jit
def _shoot(sim: Any, state: Struct, action: int, keep: bool) -> float:
    """The value that one more shot destroys. With `keep`, it is taken from what is left."""
    f, left, (slot, target) = sim.forces, sim.scratch.left, attacked(sim, action)
    distance, total = approach(f, state, slot, target)[0], 0.0
    shots = state.entities[f.slots[slot].owner].strength
    for victim in blast(f, slot, target):
        if left[victim] > 0:
            kill = (
                splash(f, state, slot, target, distance, victim) / state.entities[victim].strength
            )
            destroyed = left[victim] * (1 - (1 - kill) ** shots)
            left[victim] -= destroyed * keep
            total += destroyed
    return total


@jit
def _volley(sim: Any, state: Struct, shots: np.ndarray) -> float:
    """The value that these shots destroy."""
    for number in range(len(state.entities)):
        entity, value = state.entities[number], sim.forces.traits[number].value + 1e-9
        sim.scratch.left[number] = value * entity.strength * entity.seen
    total = 0.0
    for action in shots:
        if action >= 0:
            total += _shoot(sim, state, action, True)
    return total


@jit(inline=True)
def _try_all(sim: Any, state: Struct, assignments: int) -> None:
    work, best = sim.scratch, 0.0
    for _ in range(assignments):
        value = _volley(sim, state, work.trial)
        for part in range(len(work.trial) if value > best else 0):
            work.assigned[part] = work.trial[part]
        best = max(best, value)
        for part in range(len(work.trial)):  # count on, like an odometer
            work.trial[part] = _next_shot(sim, state, part, work.trial[part])
            if work.trial[part] >= 0:
                break
            work.trial[part] = _next_shot(sim, state, part, work.trial[part])


@jit(inline=True)
def _improve(sim: Any, state: Struct) -> None:
    assigned = sim.scratch.assigned
    for _ in range(_PASSES):
        changed = False
        for part in range(len(assigned)):
            before, assigned[part] = assigned[part], -1
            _volley(sim, state, assigned)
            best, action = -1.0, _next_shot(sim, state, part, assigned[part])
            while action >= 0:
                gain = _shoot(sim, state, action, False)
                if gain > best:
                    best, assigned[part] = gain, action
                action = _next_shot(sim, state, part, action)
            changed |= assigned[part] != before
        if not changed:
            return


@jit
def cvo_policy(sim: Any, state: Struct, rng: Any) -> int:
    """The next entity's part of the assignment. One with nothing in range keeps to its route."""
    if state.part < 0 or not sim.table[state.part].aims:
        return directive(sim, state, parts.CARRY_ON)
    work, key = sim.scratch, digest(sim.forces, state)
    if key != work.assigned_for:
        work.assigned_for, assignments = key, 1.0
        for part in range(len(work.trial)):
            work.assigned[part] = -1
            work.trial[part] = action = _next_shot(sim, state, part, work.assigned[part])
            shots = 0
            while action >= 0:
                shots, action = shots + 1, _next_shot(sim, state, part, action)
            assignments *= max(shots, 1)
        if assignments <= _FEW:
            _try_all(sim, state, int(assignments))
        else:
            _improve(sim, state)
    action = work.assigned[state.part]
    return action if action >= 0 else directive(sim, state, parts.ROUTE)
