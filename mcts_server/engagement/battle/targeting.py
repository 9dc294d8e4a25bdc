"""Whom an entity fires on, and with what, given its picture."""

import math

from mcts_server.engagement.battle.geometry import length, lowest_bit, overlap
from mcts_server.engagement.battle.order_kinds import ATTACK, ORDER_KINDS
from mcts_server.engagement.battle.pictures import (
    believed_position,
    believed_range,
    fights,
    foe_numbers,
    foes,
    is_placed,
    relative_motion,
    sees_place,
)
from mcts_server.engagement.battle.sensing import has_moved
from mcts_server.engagement.battle.sight import closing_speed, eye_of, is_clear, time_to_range
from mcts_server.engagement.battle.state import HELD, LOST, REPORTED, Contact, State
from mcts_server.engagement.battle.tables import Effect, Forces, Kind
from mcts_server.engagement.battle.tracks import within
from mcts_server.native import jit

_KEPT = 2  # the last rounds of an attack's weapon, for each element, which are for its target alone
_HARDLY = 0.1  # of the best kill rate to be had: a target that gives less is not worth a shot
PRESUMED_DEAD = 0.05  # the chance of having survived, below which unobserved fire stops
_LEVEL = 1e-3  # m: ranges that differ by less are the same
_STALE = 60.0  # seconds for which indirect fire goes on at one who was last seen on the move


@jit(inline=True)
def effect_of(f: Forces, slot: int, target: int) -> Effect:
    """What a weapon does to an entity."""
    return f.effects[f.slots[slot].weapon, f.traits[target].type]


@jit(inline=True)
def chance(effect: Effect, distance: float) -> float:
    """The probability that one shot kills, in the open."""
    if effect.low <= distance <= effect.high:
        return effect.near + effect.slope * (distance - effect.low)
    return 0.0


@jit(inline=True)
def is_worth_shelling(state: State, contact: Contact) -> bool:
    """Whether a contact is tracked; or lost, but neither too stale nor presumed dead."""
    stale = (contact.vx != 0 or contact.vy != 0) and state.time > contact.time + _STALE
    hopeless = contact.status == LOST and (stale or contact.survival < PRESUMED_DEAD)
    return is_placed(contact) and not hopeless


@jit(inline=True)
def can_aim(f: Forces, state: State, slot: int, enemy: int) -> bool:
    """Whether a weapon can be laid on an enemy, range aside.

    Direct fire needs him in sight, and held by the side or still where he was. Indirect fire
    needs only a contact that is not too stale.
    """
    owner = f.slots[slot].owner
    contact = state.contacts[f.traits[owner].picture, enemy]
    if not is_placed(contact):
        return False
    if not f.slots[slot].indirect:
        there = contact.status == HELD or not has_moved(state, enemy, contact)
        if not there and contact.status == REPORTED:
            held = state.entities[enemy].held >> f.traits[owner].side & 1 == 1
            there = held and is_clear(f, state, eye_of(f, state, owner), eye_of(f, state, enemy))
        return there and sees_place(f, state, owner, enemy)
    return is_worth_shelling(state, contact)


@jit(inline=True)
def believed_splash(
    f: Forces, state: State, slot: int, aim: int, distance: float, other: int
) -> float:
    """The chance that a firer gives his shot at `aim`, from this far, of killing one of `other`."""
    weapon, picture = f.slots[slot], f.traits[f.slots[slot].owner].picture
    contact, share = state.contacts[picture, other], 1.0 if other == aim else 0.0
    if weapon.radius > 0:
        (x, y), (at_x, at_y) = (
            believed_position(state, picture, other),
            believed_position(state, picture, aim),
        )
        share = overlap(length(x - at_x, y - at_y), weapon.radius, f.traits[other].spread)
    return share * chance(effect_of(f, slot, other), distance) * contact.exposure


@jit
def _shell_kills(f: Forces, state: State, slot: int, aim: int, distance: float) -> float:
    """The elements that a firer expects a shell at `aim` to kill."""
    owner, total = f.slots[slot].owner, 0.0
    picture, numbers = f.traits[owner].picture, foe_numbers(f, owner)
    x, y = believed_position(state, picture, aim)
    for first in range(numbers.start, numbers.stop, 32):
        bits = within(state, picture, first, numbers.stop, x, y, f.slots[slot].radius + f.spread)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            if fights(f, owner, f.traits[other].kind):
                contact = state.contacts[picture, other]
                kill = believed_splash(f, state, slot, aim, distance, other)
                total += kill * contact.strength * contact.survival
    return total


@jit(inline=True)
def _kill_rate(f: Forces, state: State, slot: int, target: int, distance: float) -> float:
    weapon = f.slots[slot]
    if weapon.radius > 0:
        return _shell_kills(f, state, slot, target, distance) / weapon.period
    contact = state.contacts[f.traits[weapon.owner].picture, target]
    return chance(effect_of(f, slot, target), distance) * contact.exposure / weapon.period


@jit(inline=True)
def _openness(f: Forces, state: State, slot: int, enemy: int) -> float:
    """The share of a shot's effect that an enemy's cover leaves, and under a shell his spread."""
    weapon, spread = f.slots[slot], f.traits[enemy].spread
    share = (weapon.radius / spread) ** 2 if 0 < weapon.radius < spread else 1.0
    return share * state.contacts[f.traits[weapon.owner].picture, enemy].exposure


@jit
def _nearest_target(
    f: Forces, state: State, slot: int, kind: Kind, high: float, openness: float
) -> tuple[int, float]:
    """The nearest of a kind within a range that a weapon can be laid on, of those who are more open
    than this; or -1. And how far he is."""
    low = f.effects[f.slots[slot].weapon, kind.type].low
    owner, found = f.slots[slot].owner, -1
    picture, (x, y, _) = f.traits[owner].picture, eye_of(f, state, owner)
    for first in range(kind.first, kind.last, 32):
        bits = within(state, picture, first, kind.last, x, y, high)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            to_x, to_y = believed_position(state, picture, other)
            distance = length(to_x - x, to_y - y)
            near = low <= distance <= high and _openness(f, state, slot, other) > openness
            if near and can_aim(f, state, slot, other):
                found, high = other, distance
    state.work += 10 * (kind.last - kind.first)
    return found, high


@jit(inline=True)
def _opening_range(f: Forces, state: State, slot: int, kind: Kind) -> float:
    """That within which a weapon may fire on a kind; negative if it never does."""
    owner = f.slots[slot].owner
    order, high = state.orders[owner], f.effects[f.slots[slot].weapon, kind.type].high
    if state.rounds[slot] == 0 or not f.type_sets[order.types, kind.type]:
        return -1.0
    if not f.slots[slot].indirect:
        high = min(high, kind.horizon + f.kinds[f.traits[owner].kind].horizon)
    return min(high, order.open_at)


@jit
def is_needed(f: Forces, state: State, slot: int, kind: Kind) -> bool:
    """Whether a weapon keeps its rounds from an unarmed kind. It keeps one for each armed element,
    of no less value, that it could fire on and that its side has not seen dead."""
    owner, value = f.slots[slot].owner, f.traits[kind.first].value
    spare = state.rounds[slot] / state.entities[owner].strength
    for index in foes(f, owner):
        other = f.kinds[index]
        graver = other.armed and f.traits[other.first].value >= value and fights(f, owner, index)
        if spare < math.inf and graver and _opening_range(f, state, slot, other) >= 0:
            for enemy in range(other.first, other.last):
                spare -= state.contacts[f.traits[owner].picture, enemy].strength
    return spare <= 0


@jit
def keeps_rounds(f: Forces, state: State, number: int) -> bool:
    """Whether any of an entity's weapons keeps its rounds from a kind that it could fire on."""
    for slot in range(f.traits[number].first_slot, f.traits[number].last_slot):
        for index in foes(f, number):
            kind = f.kinds[index]
            able = fights(f, number, index) and _opening_range(f, state, slot, kind) >= 0
            if able and not kind.armed and is_needed(f, state, slot, kind):
                return True
    return False


@jit
def time_to_new_target(f: Forces, state: State, number: int) -> float:
    """After `look_round`: the seconds before an entity may have another choice of targets."""
    traits, seconds = f.traits[number], math.inf
    for index in foes(f, number):
        nearby, speed = state.nearby[index], closing_speed(f, state, number, traits.picture, index)
        if nearby.number < 0:
            continue
        kind, relative = f.kinds[index], relative_motion(f, state, number, nearby.number)
        for slot in range(traits.first_slot, traits.last_slot):
            high = _opening_range(f, state, slot, kind)
            if high >= 0 and speed > 0:
                seconds = min(seconds, time_to_range(f, relative, nearby.distance, high, speed))
            if nearby.distance <= high and not kind.armed and is_needed(f, state, slot, kind):
                seconds = min(seconds, f.slots[slot].period)  # it may have some to spare by then
    return seconds


@jit
def _past_shelter(
    f: Forces, state: State, slot: int, high: float, by_worth: bool, shot: tuple
) -> tuple[int, float, float]:
    """A shot (target, range, rate) at one who is sheltered; or one at another of his kind, who is
    so much more open that he is the best, or the nearest that is worth a shot."""
    other, distance, rate = shot
    kind = f.kinds[f.traits[other].kind]
    while _openness(f, state, slot, other) < 1:
        other, far = _nearest_target(f, state, slot, kind, high, _openness(f, state, slot, other))
        if other < 0:
            break
        better = _kill_rate(f, state, slot, other, far)
        if rate < better * (1.0 if by_worth or far < distance + _LEVEL else _HARDLY):
            shot, distance, rate = (other, far, better), far, better
    return shot


@jit(inline=True)
def _weigh_kind(f: Forces, state: State, number: int, index: int, by_worth: bool) -> None:
    """Fill in the shot of a row of `state.nearby`."""
    order, traits, kind = state.orders[number], f.traits[number], f.kinds[index]
    nearby, best = state.nearby[index], -math.inf
    for slot in range(traits.first_slot, traits.last_slot):
        target, distance = nearby.number, nearby.distance
        high = _opening_range(f, state, slot, kind)
        if distance > high or (not kind.armed and is_needed(f, state, slot, kind)):
            continue
        kept = order.kind == ATTACK and slot == order.slot and not by_worth
        if kept and state.rounds[slot] <= _KEPT * state.entities[number].strength:
            continue
        low = f.effects[f.slots[slot].weapon, kind.type].low
        if distance < low or not can_aim(f, state, slot, target):
            target, distance = _nearest_target(f, state, slot, kind, high, -1.0)
        if target < 0:
            continue
        rate = _kill_rate(f, state, slot, target, distance)
        if _openness(f, state, slot, target) < 1:
            sheltered = target, distance, rate
            target, distance, rate = _past_shelter(f, state, slot, high, by_worth, sheltered)
        merit = rate if by_worth else 1e-6 * rate - distance
        if rate > 0 and merit > best:
            nearby.target, nearby.slot, nearby.range, nearby.rate = target, slot, distance, rate
            best = merit


@jit(inline=True)
def _best_kind(f: Forces, state: State, number: int, by_worth: bool, fastest: float) -> int:
    """That whose shot destroys worth fastest. Or else the nearest that is worth a shot, and of
    those an armed one before an unarmed one."""
    found, best = -1, (-1, 0, 0.0)
    for index in foes(f, number):
        kind, nearby = f.kinds[index], state.nearby[index]
        if nearby.rate > 0 and (by_worth or nearby.rate >= _HARDLY * fastest):
            armed, nearness = (
                (0, 0) if by_worth else (kind.armed, -int(nearby.range / _LEVEL + 0.5))
            )
            if (armed, nearness, nearby.rate * kind.worth) > best:
                found, best = index, (armed, nearness, nearby.rate * kind.worth)
    return found


@jit
def choose_target(f: Forces, state: State, number: int, by_worth: bool) -> tuple[int, int, float]:
    """After `look_round`: the target, or -1; the slot; and the range.

    The target of an attack comes first if it can be hit, unless the choice is `by_worth`.
    """
    order, fastest = state.orders[number], 0.0
    for index in foes(f, number):
        nearby = state.nearby[index]
        nearby.rate = 0.0
        if nearby.number >= 0:
            _weigh_kind(f, state, number, index, by_worth)
            fastest = max(fastest, nearby.rate)
    if order.kind == ATTACK and not by_worth and state.rounds[order.slot]:
        distance = believed_range(f, state, number, order.target)
        harms = chance(effect_of(f, order.slot, order.target), distance) > 0
        if harms and distance <= order.open_at and can_aim(f, state, order.slot, order.target):
            return order.target, order.slot, distance
    if fastest == 0:
        return -1, -1, 0.0
    nearby = state.nearby[_best_kind(f, state, number, by_worth, fastest)]
    return nearby.target, nearby.slot, nearby.range


@jit(inline=True)
def picks_by_worth(state: State, number: int) -> bool:
    """Whether an entity's order has it fire on the best target."""
    return ORDER_KINDS[state.orders[number].kind].by_worth
