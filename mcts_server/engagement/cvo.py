"""The baseline `cvo`: the assignment whose next volley destroys the most value, in expectation.

It stands for the constrained value optimiser of JDAFS. Every assignment is tried where they are
few. Otherwise units change their shots, one at a time, until none can do better.
"""

from typing import Any

import numpy as np

from mcts_server.engagement.combat import blast, splash
from mcts_server.engagement.orders import approach, attack, decode
from mcts_server.engagement.policies import best_order, digest
from mcts_server.native import Struct, jit

_FEW = 4096
_PASSES = 50


def room(f: Struct) -> dict[str, Any]:
    """The fields that `cvo` needs in a simulator's scratch."""
    return {
        "assigned_for": 0,  # the digest of a state
        "assigned": np.zeros(f.commanded, np.int64),  # actions, or -1 for no shot
        "trial": np.zeros(f.commanded, np.int64),
        "left": np.zeros(len(f.traits)),  # the value of each contact that a volley would leave
    }


@jit
def _next_shot(f: Struct, state: Struct, unit: int, after: int) -> int:
    """A unit's first attack after the action `after` that can fire at once, or -1."""
    traits = f.traits[unit]
    if state.entities[unit].alive:
        first, last = attack(f, traits.first_slot, f.own), attack(f, traits.last_slot, f.own)
        for action in range(max(first, after + 1), last):
            slot, target = decode(f, action)
            if state.entities[target].seen and approach(f, state, slot, target)[1] == 0:
                return action
    return -1


@jit
def _shoot(f: Struct, state: Struct, action: int, left: np.ndarray, keep: bool) -> float:
    """The value that one more shot destroys. With `keep`, it is taken from `left`."""
    slot, target = decode(f, action)
    distance, total = approach(f, state, slot, target)[0], 0.0
    low, high = blast(f, slot, target)
    for victim in range(low, high):
        destroyed = left[victim] * splash(f, state, slot, target, distance, victim)
        left[victim] -= destroyed * keep
        total += destroyed
    return total


@jit
def _volley(f: Struct, state: Struct, shots: np.ndarray, left: np.ndarray) -> float:
    """The value that these shots destroy."""
    for enemy in range(f.own, len(f.traits)):
        left[enemy] = (f.traits[enemy].value + 1e-9) * state.entities[enemy].seen
    total = 0.0
    for action in shots:
        if action >= 0:
            total += _shoot(f, state, action, left, True)
    return total


@jit(inline=True)
def _try_all(f: Struct, state: Struct, work: Struct, assignments: int) -> None:
    best = 0.0
    for _ in range(assignments):
        value = _volley(f, state, work.trial, work.left)
        for unit in range(f.commanded if value > best else 0):
            work.assigned[unit] = work.trial[unit]
        best = max(best, value)
        for unit in range(f.commanded):  # count on, like an odometer
            work.trial[unit] = _next_shot(f, state, unit, work.trial[unit])
            if work.trial[unit] >= 0:
                break
            work.trial[unit] = _next_shot(f, state, unit, work.trial[unit])


@jit(inline=True)
def _improve(f: Struct, state: Struct, work: Struct) -> None:
    for _ in range(_PASSES):
        changed = False
        for unit in range(f.commanded):
            before, work.assigned[unit] = work.assigned[unit], -1
            _volley(f, state, work.assigned, work.left)
            best, action = -1.0, _next_shot(f, state, unit, work.assigned[unit])
            while action >= 0:
                gain = _shoot(f, state, action, work.left, False)
                if gain > best:
                    best, work.assigned[unit] = gain, action
                action = _next_shot(f, state, unit, action)
            changed |= work.assigned[unit] != before
        if not changed:
            return


@jit
def cvo_policy(sim: Any, state: Struct, rng: Any) -> int:
    """The next unit's part of the assignment. One with nothing in range is left alone."""
    f, work = sim.forces, sim.scratch
    key = digest(f, state)
    if key != work.assigned_for:
        work.assigned_for, assignments = key, 1.0
        for unit in range(f.commanded):
            work.assigned[unit] = -1
            work.trial[unit] = action = _next_shot(f, state, unit, work.assigned[unit])
            shots = 0
            while action >= 0:
                shots, action = shots + 1, _next_shot(f, state, unit, action)
            assignments *= max(shots, 1)
        if assignments <= _FEW:
            _try_all(f, state, work, int(assignments))
        else:
            _improve(f, state, work)
    action = work.assigned[state.unit]
    return action if action >= 0 else best_order(sim, state, state.worth, -1.0)
