"""The geometry of a shot, and when one is legal. All figures are notional.

A threat's track is its target ship and its bearing, as one number. A threat with no shot in flight
has `due` 0. Bit j of a ship's `busy` bars an intercept j seconds from now.
"""

from functools import cache
from typing import Any

import numpy as np

from mcts_server import Struct, jit

SHIPS = 3
BEARINGS = 36
TRACKS = SHIPS * BEARINGS
IMPACT = 60  # the age at which a threat hits; it flies one unit a second
FIRST_SPAN, LAST_SPAN = 32, 40  # the range of the last second in which a raid's threats may appear
ILLUMINATION = 7  # seconds before each intercept
TOLERANCE = 1e-9
HOLD = SHIPS  # a threat's choices are a ship to fire at it, or this
CHOICES = SHIPS + 1
_SPACING, _SPEED, _REACH = 60.0, 2.5, 70.0


@cache
def tables() -> Struct:
    """What depends on geometry alone. Each array is indexed by track, then by the threat's age.

    flight[..., ship]    seconds to the intercept, or 0 if the shot is not in reach
    kill[..., ship]      its kill probability
    distance[..., ship]  from the ship to the threat
    later                the number of (ship, later second) pairs in reach
    """
    ships = _SPACING * (np.arange(SHIPS) - 1)
    inbound = np.exp(2j * np.pi * np.arange(BEARINGS) / BEARINGS)
    left = IMPACT - np.arange(IMPACT + 1)
    positions = (ships[:, None, None] + inbound[:, None] * left).reshape(TRACKS, -1)
    distance = abs(positions[:, :, None] - ships)
    flight, kill = np.zeros(distance.shape, np.int8), np.zeros(distance.shape)
    for k in range(IMPACT - 1, ILLUMINATION - 1, -1):  # downwards, so that the smallest stays
        ahead = distance[:, k:IMPACT]
        meets = ahead <= _SPEED * k + TOLERANCE
        flight[:, : IMPACT - k][meets] = np.where(ahead <= _REACH + TOLERANCE, k, 0)[meets]
        kill[:, : IMPACT - k][meets] = 0.65 - 0.005 * ahead[meets]
    in_reach = (flight > 0).sum(axis=2)
    later = in_reach.sum(axis=1, keepdims=True) - in_reach.cumsum(axis=1)
    return Struct(flight=flight, kill=kill * (flight > 0), distance=distance, later=later)


@jit(inline=True)
def flight_time(self: Any, state: Struct, threat: int, ship: int) -> int:
    """The seconds that a shot at an unengaged threat would fly, or 0 if it is not legal."""
    flight = self.tables.flight[state.track[threat], state.time - state.appears[threat], ship]
    return flight if state.stock[ship] > 0 and not state.busy[ship] >> flight & 1 else 0


@jit(inline=True)
def kill_probability(self: Any, state: Struct, threat: int, ship: int) -> float:
    return self.tables.kill[state.track[threat], state.time - state.appears[threat], ship]
