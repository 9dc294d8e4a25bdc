"""Whose sensors hold an entity. This is where the truth reaches the pictures."""

import math

from mcts_server.engagement.battle.geometry import length, lowest_bit
from mcts_server.engagement.battle.movement import motion, position
from mcts_server.engagement.battle.pictures import (
    alert,
    fights,
    foe_numbers,
    lose,
    motion_of,
    revised,
    see,
    set_status,
)
from mcts_server.engagement.battle.queue import (
    aim_by,
    schedule,
    unsettle,
    unsettle_holders,
    watch_by,
)
from mcts_server.engagement.battle.sight import (
    closing_speed,
    eye_of,
    is_clear,
    relative_to,
    time_in_range,
    time_to_range,
)
from mcts_server.engagement.battle.state import (
    DEAD,
    GONE,
    HELD,
    INSTANT,
    LOST,
    REPORTED,
    Contact,
    State,
)
from mcts_server.engagement.battle.tables import Forces, Kind
from mcts_server.engagement.battle.tracks import nearest, truth, within
from mcts_server.native import jit

_SHOWN = 30.0  # seconds for which a direct shot gives its firer away


@jit(inline=True)
def sensor_range(f: Forces, kind: Kind, number: int, visibility: float) -> float:
    """That of a kind against an entity."""
    horizon = kind.horizon + f.kinds[f.traits[number].kind].horizon
    return min(kind.sensor_range * visibility, horizon)


@jit(inline=True)
def has_moved(state: State, enemy: int, contact: Contact) -> bool:
    """Whether an entity has left the place where it was last seen."""
    entity = state.entities[enemy]
    return entity.moved > contact.time or (entity.until < math.inf and entity.since < state.time)


@jit
def _one_in_sight(f: Forces, state: State, kind: Kind, eye: tuple, radius: float) -> int:
    """Any of a kind that is within `radius` of a point, and has a line of sight to it; or -1."""
    state.work += 10 * (kind.last - kind.first)
    for first in range(kind.first, kind.last, 32):
        bits = within(state, truth(state), first, kind.last, eye[0], eye[1], radius)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            x, y = position(state, other)
            near = length(x - eye[0], y - eye[1]) <= radius
            if near and is_clear(f, state, eye, (x, y, kind.altitude)):
                return other
    return -1


@jit
def observer(
    f: Forces, state: State, picture: int, number: int, at: tuple, visibility: float
) -> tuple[int, float]:
    """Who of a picture's would see an entity at (x, y, vx, vy); or -1, and for how long."""
    (x, y, vx, vy), seconds = at, math.inf
    for row in range(f.pictures[picture].first_sensor, f.pictures[picture].last_sensor):
        kind, index = f.sensors[row], f.sensors[row].number
        radius = sensor_range(f, kind, number, visibility)
        if radius == 0 or not fights(f, number, index):
            continue
        watcher = nearest(state, truth(state), kind, x, y)
        if watcher < 0:
            continue
        him, (his_x, his_y) = state.entities[watcher], position(state, watcher)
        distance = length(his_x - x, his_y - y)
        if distance <= radius:
            eye = x, y, f.traits[number].altitude
            found = _one_in_sight(f, state, kind, eye, radius) if f.masked else watcher
            if found >= 0:
                return found, 0.0
        steady = min(state.entities[number].until, him.until) - state.time
        relative = his_x - x, his_y - y, him.vx - vx, him.vy - vy, steady
        speed = closing_speed(f, state, number, truth(state), index)
        seconds = min(seconds, time_to_range(f, relative, distance, radius, speed))
    return -1, seconds


@jit
def _fired_on(f: Forces, state: State, side: int, firer: int) -> int:
    """Any of the group that an entity last fired on who has a sensor in sight of him; or -1."""
    target, eye = state.contacts[side, firer].shown_to, eye_of(f, state, firer)
    first, count = f.first[side], f.first[side + 1] - f.first[side]
    for turn in range(count):
        number = first + (target - first + turn) % count
        traits = f.traits[number]
        able = state.entities[number].strength and f.kinds[traits.kind].sensor_range > 0
        fired_on = able and traits.group == f.traits[target].group
        if fired_on and is_clear(f, state, eye, eye_of(f, state, number)):
            return number
    return -1


@jit(inline=True)
def _time_held(f: Forces, state: State, side: int, number: int, watcher: int) -> float:
    """For how long a watcher is sure to hold an entity; negative if he does not now."""
    if watcher < 0 or not state.entities[watcher].strength:
        return -1.0
    if f.masked and not is_clear(f, state, eye_of(f, state, number), eye_of(f, state, watcher)):
        return -1.0
    index, relative = (
        f.traits[watcher].kind,
        relative_to(state, number, watcher, motion(state, watcher)),
    )
    radius = sensor_range(f, f.kinds[index], number, state.entities[number].visibility)
    distance = length(relative[0], relative[1])
    if distance > radius:
        contact = state.contacts[side, number]
        fired_on = f.traits[watcher].group == f.traits[contact.shown_to].group
        return contact.shown - state.time - INSTANT if fired_on else -1.0
    speed = closing_speed(f, state, number, truth(state), index)
    return time_in_range(f, relative, distance, radius, speed)


@jit(inline=True)
def _look_for(f: Forces, state: State, picture: int, number: int) -> float:
    """Bring a picture of an entity up to date. Returns the seconds for which that holds."""
    entity, contact = state.entities[number], state.contacts[picture, number]
    watcher, side = state.watchers[picture, number], f.pictures[picture].side
    seconds = _time_held(f, state, side, number, watcher)
    if seconds < 0:
        watcher, seconds = observer(
            f, state, picture, number, motion(state, number), entity.visibility
        )
        shot = state.contacts[side, number]
        too_soon = contact.status != HELD and shot.shown > state.time + _SHOWN - INSTANT
        shown = shot.shown > state.time + INSTANT and not too_soon
        if watcher < 0 and shown and picture in (side, f.traits[shot.shown_to].picture):
            watcher = _fired_on(f, state, side, number)
        if watcher >= 0:
            seconds = _time_held(f, state, side, number, watcher)
        elif f.masked:  # whoever comes into view says so
            seconds = math.inf
    if watcher >= 0:
        state.watchers[picture, number] = watcher
        see(f, state, picture, number, HELD)
        return seconds if contact.status == HELD else math.inf
    if contact.status == HELD:
        lose(f, state, picture, number)
        if entity.held >> side & 1:
            state.outboxes[f.sides[side].net, number].owed = True
    if contact.status == LOST and (entity.moved > contact.time or entity.until < math.inf):
        last = motion_of(state, contact)
        watcher, more = observer(f, state, picture, number, last, contact.visibility)
        if watcher < 0:
            return min(seconds, more)
        revised(f, state, picture, number)
        set_status(f, state, picture, number, GONE)
        alert(f, state, picture)
    return seconds


@jit(inline=True)
def _may_change(state: State, side: int, picture: int, number: int) -> bool:
    """Whether a look could change a contact. No group finds one whom its whole side does not."""
    own, anyones = state.contacts[picture, number].status, state.contacts[side, number].status
    if picture == side or own == DEAD:
        return own != DEAD
    return own in (HELD, LOST) or anyones in (HELD, DEAD)


@jit(inline=True)
def _unsettle_groups(f: Forces, state: State, side: int, number: int) -> None:
    picture = f.pictures[side].next
    while picture >= 0:
        state.looks[number, picture], picture = 0.0, f.pictures[picture].next


@jit(inline=True)
def _watch_by_side(f: Forces, state: State, side: int, number: int) -> float:
    """Have each of a side's pictures that is due look. Returns the seconds until one is again."""
    entity, contact = state.entities[number], state.contacts[side, number]
    picture, status, seconds = side, contact.status, math.inf
    turned = status == HELD and entity.since >= contact.time
    if f.sides[side].net < 0 or status != HELD:  # so that no group holds one whom it does not
        state.looks[number, side] = 0.0
    if f.sides[side].net >= 0 and (turned or entity.hits):
        unsettle_holders(state, number)
    while picture >= 0:
        wait = state.looks[number, picture] - state.time
        if wait <= INSTANT:
            may_change = _may_change(state, side, picture, number)
            wait = _look_for(f, state, picture, number) if may_change else math.inf
            if picture == side and contact.status != status:
                _unsettle_groups(f, state, side, number)
            state.looks[number, picture] = state.time + wait
        picture, seconds = f.pictures[picture].next, min(seconds, wait)
    return seconds


@jit
def watch(f: Forces, state: State, number: int) -> None:
    """Have each picture of an entity's enemies gain it, or lose it, as its sensors allow."""
    entity, seconds = state.entities[number], math.inf
    sides = f.kinds[f.traits[number].kind].foe_sides
    while sides:
        side, sides = lowest_bit(sides), sides & (sides - 1)
        seconds = min(seconds, _watch_by_side(f, state, side, number))
    entity.watch = state.time + max(seconds, 2 * INSTANT, state.time * 1e-15)
    if f.reporting:
        entity.news = state.time


@jit
def close_eyes(f: Forces, state: State, dead: int) -> None:
    """Those whom a dead entity held need another watcher."""
    side, picture = f.traits[dead].side, f.traits[dead].picture
    for number in foe_numbers(f, dead):
        if dead in (state.watchers[side, number], state.watchers[picture, number]):
            watch_by(f, state, number, picture, state.time)


@jit(inline=True)
def show_firer(f: Forces, state: State, firer: int, target: int) -> None:
    """A direct shot shows its firer to the group fired on, if that has a sensor in sight of him."""
    contact, picture = state.contacts[f.traits[target].side, firer], f.traits[target].picture
    contact.shown, contact.shown_to = state.time + _SHOWN, target
    if state.contacts[picture, firer].status != HELD:
        # After this instant, so that those whom he kills cannot reply.
        watch_by(f, state, firer, picture, state.time + 2 * INSTANT)


@jit
def sight_target(f: Forces, state: State, firer: int, target: int) -> None:
    """One who fires directly sees his target for himself, though none of his sensors holds him."""
    side, picture = f.traits[firer].side, f.traits[firer].picture
    held = state.entities[target].held >> side & 1
    see(f, state, picture, target, REPORTED if held else LOST)
    if picture != side and not held:
        see(f, state, side, target, LOST)
        watch_by(f, state, target, picture, state.time)


@jit
def look_again(f: Forces, state: State) -> None:
    """Have everybody do so, because lines of sight have changed."""
    for number in range(len(state.entities)):
        unsettle(state, number)
        watch(f, state, number)
        aim_by(state, number, state.time)
        schedule(state, number)
