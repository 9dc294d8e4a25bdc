"""Who is nearest, who is in sight, and how soon either may change.

An entity heeds the nearest enemy of each kind. It looks round again when one could have come into
range, or once a range could have changed by the share `f.stride`, which is the model's time step.
"""

import math
from typing import Any

import numpy as np

from mcts_server.engagement.ground import in_sight, place_of
from mcts_server.engagement.layout import ASSAULT, CONTACT, CONTACTS, INSTANT, LIVING, VX, VY, Y
from mcts_server.engagement.movement import (
    crossing,
    distance_to,
    log,
    position,
    prompt,
    rouse,
    track,
)
from mcts_server.native import Struct, jit, mix

_FAR = 0x7F800000  # the bits of an infinite float32
_BITS = np.zeros(37, np.int64)  # n, at 2ⁿ modulo 37, which differs for each n below 36
_BITS[2 ** np.arange(36) % 37] = np.arange(36)
_MASKED = 5  # time steps between the looks of one whose enemies are in range, but behind hills
_REACTION = 10.0  # seconds, at most, before an entity that steers by the enemy heeds news of him


@jit(inline=True)
def lowest_bit(bits: int) -> int:
    """The place of the lowest 1 among 32 bits."""
    return _BITS[np.uint32(bits & -bits) % np.uint32(37)]


@jit(inline=True)
def enemy_kinds(f: Struct, number: int) -> range:
    """The kinds of the other side."""
    side = f.traits[number].side
    return range(f.first_kind[1 - side], f.first_kind[2 - side])


@jit(inline=True)
def at_peace(f: Struct, number: int, kind: int) -> bool:
    """Whether an entity leaves this kind of the other side alone."""
    return len(f.peace) > 0 and f.peace[f.traits[number].kind, kind]


@jit(inline=True)
def nearest(state: Struct, row: int, kind: Any, x: float, y: float) -> int:
    """The entity of a kind that is nearest a point, among those in a row of `tracks`; or -1.

    A square's last bits make way for an index, so the loop is a plain minimum, which is vectorised.
    """
    tracks, time = state.tracks, np.float32(state.time)
    from_x, from_y, mask, least = (
        np.float32(x),
        np.float32(y),
        np.int32(kind.index_mask),
        np.int32(_FAR),
    )
    for index in range(kind.last - kind.first):
        number = np.uint64(kind.first + index)
        dx = tracks[row, number] + tracks[VX, number] * time - from_x
        dy = tracks[Y, number] + tracks[VY, number] * time - from_y
        least = min(least, np.int32((np.float32(dx * dx + dy * dy).view(np.int32) & ~mask) | index))
    return kind.first + (least & mask) if least < _FAR else -1


@jit(inline=True)
def within(
    state: Struct, row: int, first: int, last: int, x: float, y: float, radius: float
) -> int:
    """A bit for each of up to 32 entities from `first` that is in a row of `tracks`, and inside a
    circle or nearly so. This loop is vectorised too."""
    tracks, time, bits = state.tracks, np.float32(state.time), np.uint32(0)
    from_x, from_y, square = np.float32(x), np.float32(y), np.float32((radius + 1) ** 2)
    for bit in range(min(32, last - first)):
        number = np.uint64(first + bit)
        dx = tracks[row, number] + tracks[VX, number] * time - from_x
        dy = tracks[Y, number] + tracks[VY, number] * time - from_y
        bits = np.uint32(bits | np.uint32(dx * dx + dy * dy <= square) << np.uint32(bit))
    return np.int64(bits)  # type: ignore[return-value]


@jit(inline=True)
def sees(f: Struct, state: Struct, number: int, other: int) -> bool:
    """Whether the ground leaves a line of sight between two entities."""
    if len(f.ground.heights) == 0:
        return True
    (x, y), (to_x, to_y) = position(state, number), position(state, other)
    eye = place_of(f.ground, x, y, f.traits[number].altitude)
    return in_sight(f.ground, eye, place_of(f.ground, to_x, to_y, f.traits[other].altitude))


@jit
def nearest_within(
    f: Struct, state: Struct, number: int, row: int, kind: Any, band: tuple, direct: bool
) -> int:
    """The nearest of a kind in a band of ranges from an entity, and in its sight if `direct`."""
    (x, y), ground = position(state, number), f.ground
    eye, altitude = place_of(ground, x, y, f.traits[number].altitude), f.traits[kind.first].altitude
    direct, least, found = direct and len(ground.heights) > 0, band[1], -1
    for first in range(kind.first, kind.last, 32):
        bits = within(state, row, first, kind.last, x, y, least)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            to_x, to_y = position(state, other)
            if not direct or in_sight(ground, eye, place_of(ground, to_x, to_y, altitude)):
                distance = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
                if band[0] <= distance <= least:
                    found, least = other, distance
    state.work += 10 * (kind.last - kind.first)
    return found


@jit(inline=True)
def closing_speed(f: Struct, state: Struct, number: int, kind: int) -> float:
    """The most at which an entity and any of a kind may be closing."""
    own = f.traits[number].fastest if state.entities[number].until < math.inf else 0.0
    return own + (f.kinds[kind].speed if state.moving[kind] > state.time else 0.0)


@jit(inline=True)
def _time_to_close(state: Struct, number: int, other: int, radius: float) -> float:
    """The seconds until two entities are just inside `radius` of each other, as they now move."""
    (x, y), (to_x, to_y) = position(state, number), position(state, other)
    if (to_x - x) ** 2 + (to_y - y) ** 2 <= radius * radius:
        return 0.0
    vx = state.entities[other].vx - state.entities[number].vx
    vy = state.entities[other].vy - state.entities[number].vy
    return crossing(to_x - x, to_y - y, vx, vy, radius, 0.0) + INSTANT


@jit(inline=True)
def time_to_range(
    f: Struct, state: Struct, number: int, other: int, distance: float, radius: float
) -> float:
    """The seconds for which an entity need not ask again whether any like `other` is in range."""
    speed = closing_speed(f, state, number, f.traits[other].kind)
    gap, stride = distance - radius, f.stride * max(radius, 1.0)
    if gap <= 0 and f.ground.block > 0:  # whoever comes into view says so
        return _MASKED * stride / speed
    seconds = max(gap, stride) / speed
    if 0 < gap < stride and speed > 0:
        seconds = min(seconds, _time_to_close(state, number, other, radius))
    return seconds


@jit
def look_round(f: Struct, state: Struct, number: int) -> None:
    """Fill `state.near` and `state.ranges`, by kind, with the contact nearest an entity."""
    x, y = position(state, number)
    for kind in enemy_kinds(f, number):
        found = -1 if at_peace(f, number, kind) else nearest(state, CONTACTS, f.kinds[kind], x, y)
        state.near[kind] = found
        if found >= 0:
            state.ranges[kind] = distance_to(state, found, x, y)


@jit
def time_unseen(f: Struct, state: Struct, number: int) -> float:
    """The seconds for which no enemy sensor will reach an entity; 0 if one does now."""
    x, y = position(state, number)
    seconds = math.inf
    for index in enemy_kinds(f, number):
        kind = f.kinds[index]
        radius = kind.sensor_range * state.entities[number].visibility
        watcher = nearest(state, LIVING, kind, x, y) if radius > 0 else -1
        if watcher >= 0:
            distance = distance_to(state, watcher, x, y)
            if distance <= radius and (
                len(f.ground.heights) == 0
                or nearest_within(f, state, number, LIVING, kind, (0.0, radius), True) >= 0
            ):
                return 0.0
            seconds = min(seconds, time_to_range(f, state, number, watcher, distance, radius))
    return seconds


@jit(inline=True)
def reach(f: Struct, state: Struct, shooter: int, target: int) -> tuple[float, int]:
    """The longest range at which one entity can harm another, and with which slot; or -1, -1."""
    longest, best = -1.0, -1
    for slot in range(f.traits[shooter].first_slot, f.traits[shooter].last_slot):
        high = f.effects[f.slots[slot].weapon, f.traits[target].type].high
        if high > longest and state.rounds[slot]:
            longest, best = high, slot
    return longest, best


@jit
def alert(f: Struct, state: Struct, side: int) -> None:
    """Have those of a side who steer by the enemy think again soon, for there is news of him."""
    if state.alerted[side] <= state.time:
        state.alerted[side] = state.time + _REACTION
        for number in range(f.first[side], f.first[side + 1]):
            if state.orders[number].kind >= ASSAULT:
                prompt(state, number, state.alerted[side])


@jit
def reveal(f: Struct, state: Struct, number: int) -> None:
    """Make an entity a contact of the other side, and rouse those whom that concerns."""
    side, (x, y) = f.traits[number].side, position(state, number)
    state.entities[number].seen = True
    track(state, number)
    log(f, CONTACT, state.time, number, -1, -1, (x, y, 0.0))
    if side == 1:
        state.first_contact = min(state.first_contact, state.time)
    if side != state.commander or state.contested:
        state.story = mix(state.story, ~number)
        state.events |= CONTACT
        state.news += state.entities[number].strength
    alert(f, state, 1 - side)
    for enemy in range(f.first[1 - side], f.first[2 - side]):
        entity = state.entities[enemy]
        if entity.strength and entity.look > max(entity.ready, state.time):
            radius, slot = reach(f, state, enemy, number)
            if slot >= 0:
                distance, seconds = distance_to(state, enemy, x, y), 0.0
                blocked = not f.slots[slot].indirect and distance <= radius
                if distance > radius or (blocked and not sees(f, state, enemy, number)):
                    seconds = time_to_range(f, state, enemy, number, distance, radius)
                rouse(state, enemy, max(state.time + seconds, entity.ready))
    state.work += 10 * len(state.entities)


@jit(inline=True)
def _show(f: Struct, state: Struct, number: int, other: int) -> None:
    """An entity is in an enemy's line of sight: have it detected, or fired on, once in range."""
    entity, enemy = state.entities[number], state.entities[other]
    if not entity.seen:
        radius = f.kinds[f.traits[other].kind].sensor_range * entity.visibility
        entity.unseen = min(
            entity.unseen, state.time + _time_to_close(state, number, other, radius)
        )
        rouse(state, number, entity.unseen)
    elif enemy.look > max(enemy.ready, state.time) and not state.orders[other].silent:
        radius, slot = reach(f, state, other, number)
        if slot >= 0:
            rouse(
                state,
                other,
                max(state.time + _time_to_close(state, number, other, radius), enemy.ready),
            )


@jit
def come_into_view(f: Struct, state: Struct, number: int) -> None:
    """An entity has entered another cell of the heights. Rouse it, and the enemies that it now
    has a line of sight to, for when either can detect the other, or fire."""
    (x, y), ground, own = position(state, number), f.ground, f.kinds[f.traits[number].kind]
    eye = place_of(ground, x, y, f.traits[number].altitude)
    for index in enemy_kinds(f, number):
        kind = f.kinds[index]
        radius = max(own.reach, kind.reach, kind.sensor_range * (not state.entities[number].seen))
        furthest, altitude = max(radius, own.sensor_range), f.traits[kind.first].altitude
        for first in range(kind.first, kind.last, 32):
            bits = within(state, LIVING, first, kind.last, x, y, furthest + 2 * ground.block)
            if furthest > radius:  # beyond that, contacts are of no concern
                bits &= ~within(state, CONTACTS, first, kind.last, x, y, furthest)
                bits |= within(state, LIVING, first, kind.last, x, y, radius + 2 * ground.block)
            while bits:
                other, bits = first + lowest_bit(bits), bits & (bits - 1)
                to_x, to_y = position(state, other)
                if in_sight(ground, eye, place_of(ground, to_x, to_y, altitude)):
                    _show(f, state, number, other)
                    _show(f, state, other, number)
    state.work += 5 * len(state.entities)
