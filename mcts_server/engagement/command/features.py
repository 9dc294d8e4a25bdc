"""What a commander knows of the next part and of the battle, as numbers for a rule to read."""

import math
from typing import Any

import numpy as np

from mcts_server.engagement.battle.state import DEAD, State
from mcts_server.engagement.battle.tables import ENEMY, OWN, Forces
from mcts_server.engagement.command.attacks import known_state, known_strength
from mcts_server.engagement.command.directives import leader
from mcts_server.native import jit

NAMES = (
    "time (s)",
    "earlier decisions",
    "the part's share of the side",
    "the part's strength",
    "the part's speed (m/s)",
    "the part's weapon range (m)",
    "own losses",
    "known enemy losses",
    "enemies on the map",
    "range to the nearest enemy (m)",
)
_TIME, _DECISIONS, _SHARE, _STRENGTH, _SPEED, _REACH, _LOST, _KILLED, _SEEN, _RANGE = range(10)


@jit
def encode(sim: Any, state: State, out: np.ndarray) -> None:
    """The range is from the part's first living entity, and infinite with no enemy on the map."""
    if state.part < 0:
        return
    f: Forces = sim.forces
    part, picture = sim.table[state.part], state.picture
    out[_TIME], out[_DECISIONS] = state.time, state.reviews
    out[_SPEED], out[_REACH], out[_RANGE] = part.speed, part.reach, math.inf
    for number in sim.members[part.first : part.last]:
        out[_STRENGTH] += known_strength(f, state, picture, number)
    x, y, _, _ = known_state(f, state, picture, max(leader(sim, state, state.part), 0))
    living = 0
    for number in range(len(f.traits)):
        traits, strength = f.traits[number], known_strength(f, state, picture, number)
        if traits.party == OWN:
            living += strength
            out[_LOST] += traits.strength - strength
        elif traits.party == ENEMY and strength:
            other_x, other_y, _, _ = known_state(f, state, picture, number)
            out[_SEEN] += strength
            out[_KILLED] += traits.strength - strength
            out[_RANGE] = min(out[_RANGE], math.hypot(other_x - x, other_y - y))
        elif traits.party == ENEMY and state.contacts[picture, number].status == DEAD:
            out[_KILLED] += traits.strength
    out[_SHARE] = out[_STRENGTH] / max(living, 1)
