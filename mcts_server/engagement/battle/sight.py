"""What is in sight, and how soon a range may be reached.

An entity looks again when an enemy could have come into range, or once a range could have changed
by the share `f.stride`, which is the model's time step.
"""

import math

from mcts_server.engagement.battle.geometry import crossing, length
from mcts_server.engagement.battle.hooks import BLOCKS_SIGHT, is_blocked
from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.relief import is_open
from mcts_server.engagement.battle.state import INSTANT, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit

_MASKED = 5  # time steps between looks at what is in range, but behind hills

Relative = tuple[float, float, float, float, float]
"""The x, y, vx and vy of one entity from another, and the seconds until either ends its leg."""


@jit(inline=True)
def relative_to(state: State, number: int, other: int, motion: tuple) -> Relative:
    """Another entity's motion (x, y, vx, vy), from one. His true leg says only when to look."""
    entity, (own_x, own_y), (x, y, vx, vy) = state.entities[number], position(state, number), motion
    steady = min(entity.until, state.entities[other].until) - state.time
    return x - own_x, y - own_y, vx - entity.vx, vy - entity.vy, steady


@jit(inline=True)
def is_clear(f: Forces, state: State, one: tuple, other: tuple) -> bool:
    """Whether there is a line of sight between two points (x, y, altitude)."""
    if not is_open(f.relief, one, other):
        return False
    obscured = f.hooked >> BLOCKS_SIGHT & 1
    return not (obscured and is_blocked(f, state, (one, other)))


@jit(inline=True)
def eye_of(f: Forces, state: State, number: int) -> tuple[float, float, float]:
    """An entity's x, y and altitude."""
    x, y = position(state, number)
    return x, y, f.traits[number].altitude


@jit(inline=True)
def closing_speed(f: Forces, state: State, number: int, picture: int, kind: int) -> float:
    """The most at which an entity and any of a kind may be closing, by a picture."""
    own = f.traits[number].speed if state.entities[number].until < math.inf else 0.0
    return own + (f.kinds[kind].speed if state.moving[picture, kind] > state.time else 0.0)


@jit(inline=True)
def time_to_cross(relative: Relative, radius: float) -> float:
    """The seconds until a `Relative` has just crossed a circle about the origin, or has changed."""
    x, y, vx, vy, steady = relative
    return min(crossing(x, y, vx, vy, radius, 0.0), steady) + INSTANT


@jit(inline=True)
def time_to_enter(relative: Relative, radius: float) -> float:
    """The seconds until it is inside that circle."""
    return 0.0 if length(relative[0], relative[1]) <= radius else time_to_cross(relative, radius)


@jit(inline=True)
def time_to_range(
    f: Forces, relative: Relative, distance: float, radius: float, speed: float
) -> float:
    """The seconds before any of a kind may come within `radius`, given the nearest one's motion.

    If that one is inside already, and of no use, this is when to look again.
    """
    gap, stride = distance - radius, f.stride * max(radius, 1.0)
    if gap <= 0:  # among hills, whoever comes into view says so
        return (_MASKED if f.masked else 1) * stride / speed
    if gap >= stride:
        return gap / speed
    return min(stride / speed, time_to_cross(relative, radius))


@jit(inline=True)
def time_in_range(
    f: Forces, relative: Relative, distance: float, radius: float, speed: float
) -> float:
    """The seconds before one that is within `radius` may be out of it, or out of sight."""
    gap, stride = radius - distance, f.stride * max(radius, 1.0)
    if gap < stride:
        return min(stride / speed, time_to_cross(relative, radius))
    return (min(gap, _MASKED * stride) if f.masked else gap) / speed + INSTANT
