"""The state of a raid, the geometry of a shot, and when one is legal. All figures are notional."""

from functools import cache
from typing import Any, Protocol

import numpy as np

from mcts_server import TypedStruct, jit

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


class Raid(TypedStruct):
    """The state. Of the threats from `seen` on, `appears` and `track` are hidden."""

    time: int = -1
    seen: int = 0  # threats that have appeared
    turn: int = 0  # the threat to decide on, or `seen` when only "wait" is left
    left: int  # threats not yet destroyed
    shot_seed: int = 0  # in a redrawn world, the seed of every shot's draw
    shots: np.ndarray  # [threat] that have been resolved
    ordering: bool = False  # some of this second's orders have been given
    over: bool = False
    stock: np.ndarray  # [ship] interceptors
    busy: np.ndarray  # [ship] bit j bars an intercept j seconds from now
    appears: np.ndarray  # [threat] its first second
    track: np.ndarray  # [threat] its target ship and its bearing, as one number
    alive: np.ndarray  # [threat]
    due: np.ndarray  # [threat] the second at which the shot in flight meets it, or 0 for none
    shooter: np.ndarray  # [threat] the ship that fired that shot
    kill: np.ndarray  # [threat] that shot's kill probability


class Tables(TypedStruct):
    """What depends on geometry alone."""

    flight: np.ndarray  # [track, age, ship] seconds to the intercept, or 0 if it is not in reach
    kill: np.ndarray  # [track, age, ship] the shot's kill probability
    distance: np.ndarray  # [track, age, ship] from the ship to the threat
    later: np.ndarray  # [track, age] the number of (ship, later second) pairs in reach


class Rules(Protocol):
    """What functions outside its file read of an `AirDefence`."""

    threats: int
    wait: int  # the action that ends a second's orders
    tables: Tables
    scratch: Any


@cache
def tables() -> Tables:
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
    return Tables(flight=flight, kill=kill * (flight > 0), distance=distance, later=later)


@jit(inline=True)
def flight_time(self: Rules, state: Raid, threat: int, ship: int) -> int:
    """The seconds that a shot at an unengaged threat would fly, or 0 if it is not legal."""
    flight = self.tables.flight[state.track[threat], state.time - state.appears[threat], ship]
    return flight if state.stock[ship] > 0 and not state.busy[ship] >> flight & 1 else 0


@jit(inline=True)
def kill_probability(self: Rules, state: Raid, threat: int, ship: int) -> float:
    return self.tables.kill[state.track[threat], state.time - state.appears[threat], ship]
