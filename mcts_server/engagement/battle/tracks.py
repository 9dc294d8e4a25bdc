"""Where entities are in a picture, in rows that can be scanned quickly."""

import math

import numpy as np

from mcts_server.engagement.battle.state import VX, VY, State, X, Y
from mcts_server.engagement.battle.tables import Kind
from mcts_server.native import jit

_FAR = 0x7F800000  # the bits of an infinite float32
_RESTLESS = 30.0  # seconds after the last of a kind halts, for which it still counts as moving


@jit(inline=True)
def truth(state: State) -> int:
    """The number of the picture that has every living entity where it really is."""
    return len(state.contacts)


@jit(inline=True)
def plot(state: State, picture: int, number: int, kind: int, motion: tuple) -> bool:
    """Enter (x, y, vx, vy, time), where an infinite x takes the entity out.

    Returns True if its kind had been counted on to stand still, and no longer does.
    """
    tracks, (x, y, vx, vy, time) = state.tracks, motion
    was_moving = tracks[picture, VX, number] != 0 or tracks[picture, VY, number] != 0
    tracks[picture, X, number], tracks[picture, Y, number] = x - vx * time, y - vy * time
    tracks[picture, VX, number], tracks[picture, VY, number] = vx, vy
    moving = tracks[picture, VX, number] != 0 or tracks[picture, VY, number] != 0
    if moving == was_moving:
        return False
    surprising = moving and state.moving[picture, kind] <= state.time
    state.movers[picture, kind] += 1 if moving else -1
    state.moving[picture, kind] = math.inf if state.movers[picture, kind] else time + _RESTLESS
    return surprising


@jit(inline=True)
def nearest(state: State, picture: int, kind: Kind, x: float, y: float) -> int:
    """The entity of a kind that is nearest a point in a picture, or -1.

    A square's last bits make way for an index, so the loop is a plain minimum, which is vectorised.
    """
    tracks, time, at = state.tracks, np.float32(state.time), np.uint64(picture)
    from_x, from_y = np.float32(x), np.float32(y)
    mask, least = np.int32(kind.index_mask), np.int32(_FAR)
    for index in range(kind.last - kind.first):
        number = np.uint64(kind.first + index)
        dx = tracks[at, X, number] + tracks[at, VX, number] * time - from_x
        dy = tracks[at, Y, number] + tracks[at, VY, number] * time - from_y
        least = min(least, np.int32((np.float32(dx * dx + dy * dy).view(np.int32) & ~mask) | index))
    return kind.first + int(least & mask) if least < _FAR else -1


@jit(inline=True)
def within(
    state: State, picture: int, first: int, last: int, x: float, y: float, radius: float
) -> int:
    """A bit for each of up to 32 entities from `first` that a picture has inside a circle, or
    nearly so. This loop is vectorised too."""
    tracks, time, at = state.tracks, np.float32(state.time), np.uint64(picture)
    from_x, from_y, bits = np.float32(x), np.float32(y), np.uint32(0)
    square = np.float32(min(radius + 1, 1e18) ** 2)
    for bit in range(min(32, last - first)):
        number = np.uint64(first + bit)
        dx = tracks[at, X, number] + tracks[at, VX, number] * time - from_x
        dy = tracks[at, Y, number] + tracks[at, VY, number] * time - from_y
        bits = np.uint32(bits | np.uint32(dx * dx + dy * dy <= square) << np.uint32(bit))
    return np.int64(bits)  # type: ignore[return-value]
