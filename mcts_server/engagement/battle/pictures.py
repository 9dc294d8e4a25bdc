"""Each side's picture of its enemies. Aiming, steering and commanders read nothing else of them."""

import math

import numpy as np

from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.hooks import ON_DETECTION, log, tell_all
from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.order_kinds import ORDER_KINDS
from mcts_server.engagement.battle.queue import aim_by, steer_by, wake
from mcts_server.engagement.battle.sight import (
    Relative,
    closing_speed,
    eye_of,
    is_clear,
    time_to_range,
)
from mcts_server.engagement.battle.state import (
    CONTACT,
    DEAD,
    DEATH,
    HELD,
    LOST,
    LOST_SIGHT,
    UNKNOWN,
    Contact,
    State,
)
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.tracks import nearest, plot
from mcts_server.native import jit, mix

_REACTION = 10.0  # seconds, at most, before an entity that steers by the enemy heeds news of him


@jit(inline=True)
def is_placed(contact: Contact) -> bool:
    """Whether a side has a living enemy on its map."""
    return contact.status == HELD or contact.status == LOST


@jit(inline=True)
def motion_of(state: State, contact: Contact) -> tuple[float, float, float, float]:
    """The x, y, vx and vy that a picture has. One that no sensor holds stays where he was."""
    if contact.status != HELD:
        return contact.x, contact.y, 0.0, 0.0
    seconds = state.time - contact.time
    return (
        contact.x + contact.vx * seconds,
        contact.y + contact.vy * seconds,
        contact.vx,
        contact.vy,
    )


@jit(inline=True)
def believed_position(state: State, side: int, enemy: int) -> tuple[float, float]:
    """Where a side believes an enemy to be."""
    return motion_of(state, state.contacts[side, enemy])[:2]


@jit(inline=True)
def relative_motion(f: Forces, state: State, number: int, enemy: int) -> Relative:
    """That of an enemy to an entity, as the entity's side believes."""
    entity, (own_x, own_y) = state.entities[number], position(state, number)
    x, y, vx, vy = motion_of(state, state.contacts[f.traits[number].side, enemy])
    steady = min(entity.until, state.entities[enemy].until) - state.time  # only for when to look
    return x - own_x, y - own_y, vx - entity.vx, vy - entity.vy, steady


@jit(inline=True)
def believed_range(f: Forces, state: State, number: int, enemy: int) -> float:
    """How far an entity believes an enemy to be."""
    relative = relative_motion(f, state, number, enemy)
    return length(relative[0], relative[1])


@jit(inline=True)
def foes(f: Forces, number: int) -> range:
    """The kinds among which an entity's enemies are."""
    kind = f.kinds[f.traits[number].kind]
    return range(kind.first_foe, kind.last_foe)


@jit(inline=True)
def foe_numbers(f: Forces, number: int) -> range:
    """The entities of those kinds."""
    kind = f.kinds[f.traits[number].kind]
    last = f.kinds[kind.last_foe - 1].last if kind.last_foe else 0
    return range(f.kinds[kind.first_foe].first, last)


@jit(inline=True)
def fights(f: Forces, number: int, kind: int) -> bool:
    """Whether an entity and a kind are enemies."""
    return f.hostile[f.kinds[f.traits[number].kind].stance, kind]


@jit
def look_round(f: Forces, state: State, number: int) -> None:
    """Fill in `state.nearby` with the contact of each kind that is nearest an entity."""
    side, (x, y) = f.traits[number].side, position(state, number)
    for kind in foes(f, number):
        nearby = state.nearby[kind]
        nearby.number = nearest(state, side, f.kinds[kind], x, y) if fights(f, number, kind) else -1
        if nearby.number >= 0:
            to_x, to_y = believed_position(state, side, nearby.number)
            nearby.distance = length(to_x - x, to_y - y)


@jit(inline=True)
def reach(f: Forces, rounds: np.ndarray, shooter: int, target: int) -> tuple[float, int]:
    """The longest range at which one entity can harm another, and with which slot; or -1, -1.

    `rounds` is a state's own for a friend, and its `expected_rounds` for an enemy.
    """
    longest, best = -1.0, -1
    for slot in range(f.traits[shooter].first_slot, f.traits[shooter].last_slot):
        high = f.effects[f.slots[slot].weapon, f.traits[target].type].high
        if high > longest and rounds[slot] > 0:
            longest, best = high, slot
    return longest, best


@jit
def alert(f: Forces, state: State, side: int) -> None:
    """Have those of a side who steer by the enemy think again soon, for there is news of him."""
    if state.alerted[side] <= state.time:
        state.alerted[side] = state.time + _REACTION
        for number in range(f.first[side], f.first[side + 1]):
            if ORDER_KINDS[state.orders[number].kind].steers:
                steer_by(state, number, state.alerted[side])


@jit(inline=True)
def tell_commander(state: State, side: int, event: int, fact: int, elements: int) -> None:
    """A side has learned of a contact or a loss, which may call for new orders."""
    if side == state.commander or state.contested:
        state.history = mix(state.history, fact)
        state.events |= event
        state.news += elements


@jit
def set_status(f: Forces, state: State, side: int, enemy: int, status: int) -> None:
    """Give a contact a status, and put him on the side's map or take him off it."""
    contact, entity = state.contacts[side, enemy], state.entities[enemy]
    contact.status = status
    entity.held = entity.held & ~(1 << side) | (status == HELD) << side
    if status != HELD:
        state.watchers[side, enemy] = -1
    x, y, vx, vy = motion_of(state, contact)
    motion = x if is_placed(contact) else math.inf, y, vx, vy, state.time
    if plot(state, side, enemy, f.traits[enemy].kind, motion):
        for number in range(f.first[side], f.first[side + 1]):
            wake(state, number)


@jit(inline=True)
def copy_truth(f: Forces, state: State, side: int, enemy: int, status: int) -> None:
    """Make a contact what the entity really is."""
    contact, entity = state.contacts[side, enemy], state.entities[enemy]
    contact.x, contact.y = position(state, enemy)
    contact.vx, contact.vy, contact.time = entity.vx, entity.vy, state.time
    contact.moved, contact.error, contact.waypoint = entity.moved, entity.error, entity.waypoint
    contact.exposure, contact.visibility = entity.exposure, entity.visibility
    contact.strength, contact.survival = entity.strength - entity.hits, 1.0
    set_status(f, state, side, enemy, status if contact.strength else DEAD)


@jit
def report(f: Forces, state: State, side: int, enemy: int, status: int) -> None:
    """Somebody of a side sees an enemy: and goes on doing so, if `status` is HELD."""
    contact = state.contacts[side, enemy]
    before, strength = contact.status, contact.strength
    copy_truth(f, state, side, enemy, status)
    if contact.strength < strength:
        lost = strength - contact.strength
        tell_commander(state, side, DEATH, enemy + (contact.strength << 16), lost)
    if contact.status == DEAD:
        alert(f, state, side)
    elif contact.status == HELD != before:
        _announce(f, state, side, enemy, before == UNKNOWN)


@jit(inline=True)
def is_idle(state: State, number: int) -> bool:
    """Whether an entity might fire before it is next due to look for a target."""
    entity = state.entities[number]
    loaded = state.time if entity.reloading < entity.strength else max(entity.ready, state.time)
    return entity.strength > 0 and entity.aim > loaded


@jit(inline=True)
def sees_place(f: Forces, state: State, number: int, enemy: int) -> bool:
    """Whether an entity has a line of sight to where its side has an enemy."""
    x, y = believed_position(state, f.traits[number].side, enemy)
    return is_clear(f, state, eye_of(f, state, number), (x, y, f.traits[enemy].altitude))


@jit(inline=True)
def _time_to_fire(f: Forces, state: State, number: int, enemy: int) -> float:
    """The seconds before an entity may be able to fire on a new contact."""
    traits, relative = f.traits[number], relative_motion(f, state, number, enemy)
    radius = min(reach(f, state.rounds, number, enemy)[0], state.orders[number].open_at)
    distance = length(relative[0], relative[1])
    if radius < 0:
        return math.inf
    if distance <= radius and (f.kinds[traits.kind].lobs or sees_place(f, state, number, enemy)):
        return 0.0
    speed = closing_speed(f, state, number, traits.side, f.traits[enemy].kind)
    return time_to_range(f, relative, distance, radius, speed)


@jit
def _announce(f: Forces, state: State, side: int, enemy: int, new: bool) -> None:
    """A side has come to hold an enemy. Wake those whom that concerns."""
    contact = state.contacts[side, enemy]
    log(f, CONTACT, state.time, enemy, side, -1, (contact.x, contact.y, 0.0))
    if new:
        tell_commander(state, side, CONTACT, ~enemy, contact.strength)
        state.first_contact = min(state.first_contact, math.inf if side else state.time)
    alert(f, state, side)
    for number in range(f.first[side], f.first[side + 1]):
        if is_idle(state, number):
            aim_by(state, number, state.time + _time_to_fire(f, state, number, enemy))
    state.work += 10 * (f.first[side + 1] - f.first[side])
    tell_all(f, state, ON_DETECTION, (side, enemy))


@jit
def lose(f: Forces, state: State, side: int, enemy: int) -> None:
    """No sensor of a side holds a contact any more, so he stays where it has him now."""
    contact = state.contacts[side, enemy]
    contact.x, contact.y = believed_position(state, side, enemy)
    contact.time = state.time
    set_status(f, state, side, enemy, LOST)
    log(f, LOST_SIGHT, state.time, enemy, side, -1, (contact.x, contact.y, 0.0))
