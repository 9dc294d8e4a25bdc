"""What is known of enemies. Aiming, steering and commanders read nothing else of them."""

import math

import numpy as np

from mcts_server.engagement.battle.geometry import containing, first_border, length
from mcts_server.engagement.battle.hooks import ON_DETECTION, log, tell_all
from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.order_kinds import ORDER_KINDS
from mcts_server.engagement.battle.queue import aim_by, orders_by, steer_by, wake
from mcts_server.engagement.battle.sight import (
    Relative,
    closing_speed,
    eye_of,
    is_clear,
    relative_to,
    time_to_range,
)
from mcts_server.engagement.battle.state import (
    CONTACT,
    DEAD,
    DEATH,
    HELD,
    INSTANT,
    LOST,
    REPORTED,
    STATUS,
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
    """Whether a picture has a living enemy on its map."""
    return HELD <= contact.status <= LOST


@jit(inline=True)
def is_tracked(contact: Contact) -> bool:
    """Whether it has him as held, by its own sensors or by those that report to it."""
    return HELD <= contact.status <= REPORTED


@jit(inline=True)
def motion_of(state: State, contact: Contact) -> tuple[float, float, float, float]:
    """The x, y, vx and vy that a picture has. One who is not tracked stays where he was."""
    if not is_tracked(contact):
        return contact.x, contact.y, 0.0, 0.0
    seconds = state.time - contact.lag - contact.time
    return (
        contact.x + contact.vx * seconds,
        contact.y + contact.vy * seconds,
        contact.vx,
        contact.vy,
    )


@jit(inline=True)
def time_seen(state: State, contact: Contact) -> float:
    """When he was there."""
    return state.time - contact.lag if is_tracked(contact) else contact.time


@jit(inline=True)
def believed_position(state: State, picture: int, enemy: int) -> tuple[float, float]:
    """Where a picture has an enemy."""
    return motion_of(state, state.contacts[picture, enemy])[:2]


@jit(inline=True)
def relative_motion(f: Forces, state: State, number: int, enemy: int) -> Relative:
    """That of an enemy to an entity, as the entity believes."""
    believed = motion_of(state, state.contacts[f.traits[number].picture, enemy])
    return relative_to(state, number, enemy, believed)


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
    picture, (x, y) = f.traits[number].picture, position(state, number)
    for kind in foes(f, number):
        nearby = state.nearby[kind]
        hostile = fights(f, number, kind)
        nearby.number = nearest(state, picture, f.kinds[kind], x, y) if hostile else -1
        if nearby.number >= 0:
            to_x, to_y = believed_position(state, picture, nearby.number)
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


@jit(inline=True)
def members_of(f: Forces, picture: int) -> np.ndarray:
    """The entities that act on a picture."""
    return f.members[f.pictures[picture].first_member : f.pictures[picture].last_member]


@jit
def alert(f: Forces, state: State, picture: int) -> None:
    """Have those who steer by the enemy think again soon, for their picture has news of him."""
    if state.alerted[picture] <= state.time:
        state.alerted[picture] = state.time + _REACTION
        for number in members_of(f, picture):
            if ORDER_KINDS[state.orders[number].kind].steers:
                steer_by(state, number, state.alerted[picture])


@jit(inline=True)
def tell_commander(state: State, picture: int, event: int, fact: int, elements: int) -> None:
    """A picture has news of a contact or a loss, which may call for new orders."""
    if picture == state.picture or state.contested:
        state.history = mix(state.history, fact)
        state.events |= event
        state.news += elements
        state.heard[picture] += elements


@jit(inline=True)
def ageing(state: State, contact: Contact) -> tuple[float, float]:
    """The seconds for which a contact has been on the map since they were last counted, and the
    same weighted by his age."""
    seconds = (state.time - contact.aged) * is_placed(contact)
    age = contact.lag if is_tracked(contact) else state.time - seconds / 2 - contact.time
    return seconds, seconds * age


@jit(inline=True)
def revised(f: Forces, state: State, picture: int, enemy: int) -> Contact:
    """A contact that is about to be changed."""
    contact = state.contacts[picture, enemy]
    if f.pictures[picture].measured:
        seconds, weighted = ageing(state, contact)
        state.contact_seconds += seconds
        state.age_seconds += weighted
    contact.aged = contact.dated = state.time
    return contact


@jit
def cue_entry(f: Forces, state: State, contact: Contact) -> None:
    """Have plans looked at when a contact next crosses the border of an area that they name."""
    (x, y, vx, vy), left = motion_of(state, contact), f.duration - state.time
    if is_placed(contact) and (vx != 0 or vy != 0):
        share = first_border(f.plans.areas, x, y, vx * left, vy * left, 0.0)[0]
        orders_by(state, state.time + share * left + 2 * INSTANT)


@jit
def set_status(f: Forces, state: State, picture: int, enemy: int, status: int) -> None:
    """Give a contact a status, and put him on the map or take him off it."""
    contact, entity = state.contacts[picture, enemy], state.entities[enemy]
    changed, contact.status = contact.status != status, status
    if picture < len(f.sides):
        entity.held = entity.held & ~(1 << picture) | (status == HELD) << picture
    if status != HELD:
        state.watchers[picture, enemy] = -1
    x, y, vx, vy = motion_of(state, contact)
    motion = x if is_placed(contact) else math.inf, y, vx, vy, state.time
    if plot(state, picture, enemy, f.traits[enemy].kind, motion):
        for number in members_of(f, picture):
            wake(state, number)
    if changed or status == LOST:
        log(f, STATUS, state.time, enemy, picture, status, (x, y, contact.time))
    if f.pictures[picture].planned:
        if changed or (state.watching and containing(f.plans.areas, x, y) >= 0):
            orders_by(state, state.time)
        elif state.watching:
            cue_entry(f, state, contact)


@jit(inline=True)
def copy_truth(f: Forces, state: State, picture: int, enemy: int, status: int) -> None:
    """Make a contact what the entity really is."""
    contact, entity = revised(f, state, picture, enemy), state.entities[enemy]
    contact.x, contact.y = position(state, enemy)
    contact.vx, contact.vy, contact.time, contact.lag = entity.vx, entity.vy, state.time, 0.0
    contact.moved, contact.error, contact.waypoint = entity.moved, entity.error, entity.waypoint
    contact.exposure, contact.visibility = entity.exposure, entity.visibility
    contact.strength, contact.survival = entity.strength - entity.hits, 1.0
    set_status(f, state, picture, enemy, status if contact.strength else DEAD)


@jit
def see(f: Forces, state: State, picture: int, enemy: int, status: int) -> None:
    """Somebody sees an enemy: and goes on doing so, if `status` is HELD."""
    contact = state.contacts[picture, enemy]
    before, strength = contact.status, contact.strength
    copy_truth(f, state, picture, enemy, status)
    if contact.status != before or contact.strength < strength:
        spread_news(f, state, picture, enemy, before, strength)


@jit(inline=True)
def is_idle(state: State, number: int) -> bool:
    """Whether an entity might fire before it is next due to look for a target."""
    entity = state.entities[number]
    loaded = state.time if entity.reloading < entity.strength else max(entity.ready, state.time)
    return entity.strength > 0 and entity.aim > loaded


@jit(inline=True)
def sees_place(f: Forces, state: State, number: int, enemy: int) -> bool:
    """Whether an entity has a line of sight to where its picture has an enemy."""
    x, y = believed_position(state, f.traits[number].picture, enemy)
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
    speed = closing_speed(f, state, number, traits.picture, f.traits[enemy].kind)
    return time_to_range(f, relative, distance, radius, speed)


@jit
def spread_news(
    f: Forces, state: State, picture: int, enemy: int, before: int, strength: int
) -> None:
    """A contact had this status and strength until now. Wake those whom the change concerns."""
    contact = state.contacts[picture, enemy]
    if contact.strength < strength:
        lost = strength - contact.strength
        tell_commander(state, picture, DEATH, enemy + (contact.strength << 16), lost)
        if f.pictures[picture].planned:
            orders_by(state, state.time)
    if contact.status == before:
        return
    alert(f, state, picture)
    if not is_placed(contact):
        return
    if before == UNKNOWN:
        tell_commander(state, picture, CONTACT, ~enemy, contact.strength)
        state.first_contact = min(state.first_contact, math.inf if picture else state.time)
    for number in members_of(f, picture):
        if is_idle(state, number):
            aim_by(state, number, state.time + _time_to_fire(f, state, number, enemy))
    state.work += 10 * len(members_of(f, picture))
    if picture < len(f.sides):
        tell_all(f, state, ON_DETECTION, (picture, enemy))


@jit
def lose(f: Forces, state: State, picture: int, enemy: int) -> None:
    """A contact is no longer tracked, so he stays where the picture has him now."""
    contact = revised(f, state, picture, enemy)
    contact.x, contact.y = believed_position(state, picture, enemy)
    contact.time = time_seen(state, contact)
    set_status(f, state, picture, enemy, LOST)
