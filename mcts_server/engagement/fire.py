"""Choosing a target, firing on it, and counting the losses.

No shot is rolled for. Each element draws a `toughness`, the inverse of a uniform variate; each shot
at it multiplies that by the chance of a miss; and it dies when that falls below 1. This is the same
law as a roll for each shot (Sellke, "On the Asymptotic Distribution of the Size of a Stochastic
Epidemic"), and rival orders meet the same enemy, who is as hard to kill, whenever they fire.
"""

import math
from typing import Any

from mcts_server.engagement.layout import ATTACK, CONTACTS, DEATH, LIVING, SHOT, SPENT, UNCLAIMED
from mcts_server.engagement.movement import distance_to, log, position
from mcts_server.engagement.sensing import (
    alert,
    at_peace,
    enemy_kinds,
    lowest_bit,
    nearest,
    nearest_within,
    sees,
    time_to_range,
    within,
)
from mcts_server.native import Struct, jit, mix

_ENOUGH = 0.15  # kills to expect of one volley, for each element, before others aim elsewhere
_KEPT = 2  # the last rounds of an attack's weapon, which are for its target alone
_BURST = 0.01  # its most chance of a kill, and its largest share of the rounds fired before it


@jit(inline=True)
def uniform(f: Struct, state: Struct, number: int, draw: int) -> float:
    """An entity's own random number in (0, 1], which depends on its id and on no other entity."""
    return ((mix(state.key + f.traits[number].key, draw) & (2**53 - 1)) + 1) * 2.0**-53


@jit(inline=True)
def effect_of(f: Struct, slot: int, target: int) -> Any:
    """What a weapon does to an entity. Its `high` is negative if it does no harm."""
    return f.effects[f.slots[slot].weapon, f.traits[target].type]


@jit(inline=True)
def chance(effect: Any, distance: float) -> float:
    """The probability that one shot kills, in the open."""
    if effect.low <= distance <= effect.high:
        return effect.near + effect.slope * (distance - effect.low)
    return 0.0


@jit(inline=True)
def blast(f: Struct, slot: int, aim: int) -> range:
    """The entities that a shot at `aim` might hit."""
    side, wide = f.traits[aim].side, f.slots[slot].radius > 0
    return range(f.first[side] if wide else aim, f.first[side + 1] if wide else aim + 1)


@jit(inline=True)
def splash(f: Struct, state: Struct, slot: int, aim: int, distance: float, victim: int) -> float:
    """The probability that a shot at `aim`, from this distance, kills an element of `victim`."""
    if victim != aim:
        (x, y), (at_x, at_y) = position(state, victim), position(state, aim)
        missed = (x - at_x) ** 2 + (y - at_y) ** 2 > f.slots[slot].radius ** 2
        if missed or at_peace(f, f.slots[slot].owner, f.traits[victim].kind):
            return 0.0
    other = state.entities[victim]
    return chance(effect_of(f, slot, victim), distance) * other.exposure * (other.strength > 0)


@jit
def choose_target(f: Struct, state: Struct, number: int, by_worth: bool) -> tuple:
    """After `look_round`: the target, or -1; the slot; the range; and the seconds that this holds.

    It is the target of an attack if that can be hit, and else the nearest, or the most worthwhile.
    """
    order, traits = state.orders[number], f.traits[number]
    x, y = position(state, number)
    best, aim, weapon, aim_range, seconds = -math.inf, -1, -1, 0.0, math.inf
    for index in enemy_kinds(f, number):
        kind, closest = f.kinds[index], state.near[index]
        if closest < 0 or not f.type_sets[order.types, kind.type]:
            continue
        masked = -1.0  # the range within which none of them is in sight
        for slot in range(traits.first_slot, traits.last_slot):
            effect = f.effects[f.slots[slot].weapon, kind.type]
            if effect.high < 0 or state.rounds[slot] == 0:
                continue
            target, distance = closest, state.ranges[index]
            seconds = min(seconds, time_to_range(f, state, number, target, distance, effect.high))
            direct = not f.slots[slot].indirect
            kept = order.kind == ATTACK and slot == order.slot and state.rounds[slot] <= _KEPT
            if (
                distance > effect.high
                or (direct and effect.high <= masked)
                or (kept and not by_worth)
            ):
                continue
            if by_worth and state.tracks[UNCLAIMED, target] == math.inf:
                other = nearest(state, UNCLAIMED, kind, x, y)
                if other >= 0 and distance_to(state, other, x, y) <= effect.high:
                    target, distance = other, distance_to(state, other, x, y)
            if distance < effect.low or (direct and not sees(f, state, number, target)):
                band = effect.low, effect.high
                target = nearest_within(f, state, number, CONTACTS, kind, band, direct)
                if target < 0:
                    masked = effect.high if effect.low == 0 else masked
                    continue
                distance = distance_to(state, target, x, y)
            enemy = state.entities[target]
            rate = chance(effect, distance) * enemy.exposure / f.slots[slot].period
            merit = 1e-6 * rate - distance
            if by_worth:
                merit = rate = rate * kind.worth / (1 + 2 * enemy.claimed / enemy.strength)
            if merit > best and rate > 0:
                best, aim, weapon, aim_range = merit, target, slot, distance
    if order.kind == ATTACK and not by_worth and state.entities[order.target].seen:
        distance = distance_to(state, order.target, x, y)
        if chance(effect_of(f, order.slot, order.target), distance) > 0 and (
            f.slots[order.slot].indirect or sees(f, state, number, order.target)
        ):
            aim, weapon, aim_range = order.target, order.slot, distance
    return aim, weapon, aim_range, seconds


@jit(inline=True)
def claim(state: Struct, victim: int, kills: float) -> None:
    """Note that an entity is under fire at this instant, from which these kills are expected."""
    entity = state.entities[victim]
    if entity.claimed == 0:
        state.struck[state.struck_count] = victim
        state.struck_count += 1
    entity.claimed += kills
    if entity.claimed >= _ENOUGH * entity.strength:
        state.tracks[UNCLAIMED, victim] = math.inf


@jit
def shoot(f: Struct, state: Struct, slot: int, aim: int, distance: float, seconds: float) -> None:
    """Have each element of a slot's owner fire once, or a burst that takes at most `seconds`.

    A burst fires rounds before they are due, so it must be too small to matter if the shooter dies.
    """
    weapon = f.slots[slot]
    shooter, rounds = state.entities[weapon.owner], 1.0
    kill = chance(effect_of(f, slot, aim), distance) * shooter.strength
    if kill < _BURST / 2 and weapon.radius == 0:
        due = min(seconds, f.duration - state.time) / weapon.period
        most = _BURST * min(1 / kill, shooter.fired)
        rounds = max(1.0, float(math.floor(min(most, due, state.rounds[slot]))))
    if not shooter.fired:
        alert(f, state, f.traits[aim].side)
    shooter.ready = state.time + rounds * weapon.period
    shooter.fired += rounds
    state.last_shot = state.time
    state.tally[weapon.tally] += rounds * shooter.strength
    state.rounds[slot] -= rounds
    if state.rounds[slot] == 0 and f.traits[weapon.owner].side == state.commander:
        state.events |= SPENT
    x, y = position(state, aim)
    log(f, SHOT, state.time, weapon.owner, aim, slot, (x, y, distance))
    victims = blast(f, slot, aim)
    for first in range(victims.start, victims.stop, 32):
        bits = (
            within(state, LIVING, first, victims.stop, x, y, weapon.radius) if weapon.radius else 1
        )
        while bits:
            victim, bits = first + lowest_bit(bits), bits & (bits - 1)
            kill, shots = splash(f, state, slot, aim, distance, victim), rounds * shooter.strength
            if weapon.radius:  # each element has one chance to live through the whole volley
                entity = state.entities[victim]
                kill, shots = 1 - (1 - kill) ** shots, float(entity.strength - entity.hits)
            if kill * shots > 0:
                _strike(f, state, slot, victim, kill, shots, distance)


@jit(inline=True)
def _strike(
    f: Struct, state: Struct, slot: int, victim: int, kill: float, shots: float, distance: float
) -> None:
    """Let some shots, each with this chance of a kill, fall on an entity's elements in turn."""
    entity, shooter, miss = state.entities[victim], f.slots[slot].owner, max(1 - kill, 0.0)
    claim(state, victim, kill * shots)
    while shots > 0 and entity.hits < entity.strength:
        left = entity.toughness * (miss if shots == 1 else miss**shots)
        if left >= 1:
            entity.toughness = left
            return
        shots -= 1 if shots == 1 else 1 + math.floor(-math.log(entity.toughness) / math.log(miss))
        entity.hits += 1
        entity.toughness = 1 / uniform(f, state, victim, entity.strength - entity.hits)
        state.tally[f.traits[shooter].killer + f.traits[victim].victim] += 1
        log(f, DEATH, state.time, shooter, victim, slot, (*position(state, victim), distance))
