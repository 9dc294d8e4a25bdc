"""Firing on a target, and what the shots really hit.

The elements of an entity fire in turn, each on a target that is still standing, so it does not
matter whether they were written as one entity or as many.

No shot is rolled for. Each element draws a `toughness`, the inverse of a uniform variate; each shot
at it multiplies that by the chance of a miss; and it dies when that falls below 1. This is the same
law as a roll for each shot (Sellke, "On the Asymptotic Distribution of the Size of a Stochastic
Epidemic"), and rival orders meet the same enemy, who is as hard to kill, whenever they fire.
"""

import math

from mcts_server.engagement.battle.geometry import lowest_bit, overlap
from mcts_server.engagement.battle.hooks import ON_SHOT, log, tell_all
from mcts_server.engagement.battle.movement import distance_to, position
from mcts_server.engagement.battle.pictures import (
    alert,
    believed_position,
    fights,
    foe_numbers,
    look_round,
    report,
)
from mcts_server.engagement.battle.queue import schedule
from mcts_server.engagement.battle.sensing import show_firer, watch
from mcts_server.engagement.battle.state import DEATH, HELD, LOST, SHOT, SPENT, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import (
    PRESUMED_DEAD,
    believed_splash,
    chance,
    choose_target,
    effect_of,
    picks_by_worth,
    time_to_new_target,
)
from mcts_server.engagement.battle.tracks import truth, within
from mcts_server.native import jit, mix

_BURST = 0.01  # its most chance of a kill, and its largest share of the rounds fired before it
_SAME_PLACE = 1.0  # m


@jit(inline=True)
def uniform(f: Forces, state: State, number: int, draw: int) -> float:
    """An entity's own random number in (0, 1], which depends on its id and on no other entity."""
    return ((mix(state.key + f.traits[number].key, draw) & (2**53 - 1)) + 1) * 2.0**-53


@jit
def _strike(
    f: Forces, state: State, slot: int, victim: int, kill: float, shots: float, distance: float
) -> float:
    """Let shots, each with this chance of a kill, fall on an entity's elements in turn.

    Returns how many were left when none was standing.
    """
    entity, shooter, miss = state.entities[victim], f.slots[slot].owner, max(1 - kill, 0.0)
    before = entity.hits
    while shots > 0 and entity.hits < entity.strength:
        left = entity.toughness * (miss if shots == 1 else miss**shots)
        if left >= 1:
            entity.toughness, shots = left, 0.0
            break
        shots -= 1 if shots == 1 else 1 + math.floor(-math.log(entity.toughness) / math.log(miss))
        entity.hits += 1
        entity.toughness = 1 / uniform(f, state, victim, entity.strength - entity.hits)
        state.tally[f.traits[shooter].killer + f.traits[victim].victim] += 1
        log(f, DEATH, state.time, shooter, victim, slot, (*position(state, victim), distance))
    if entity.hits > before:
        if not before:
            state.struck[state.struck_count] = victim
            state.struck_count += 1
        watch(f, state, victim)
        schedule(state, victim)
    return max(shots, 0.0)


@jit
def _burst_shell(f: Forces, state: State, slot: int, aim: int, distance: float, at: tuple) -> None:
    """Give each enemy element that is really near a point its own chance of being killed."""
    owner, radius, (x, y) = f.slots[slot].owner, f.slots[slot].radius, at
    side, numbers = f.traits[owner].side, foe_numbers(f, owner)
    for first in range(numbers.start, numbers.stop, 32):
        bits = within(state, side, first, numbers.stop, x, y, radius + f.spread)
        bits |= within(state, truth(state), first, numbers.stop, x, y, radius + f.spread)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            entity, contact = state.entities[other], state.contacts[side, other]
            if not fights(f, owner, f.traits[other].kind):
                continue
            if contact.status == LOST:
                contact.survival *= 1 - believed_splash(f, state, slot, aim, distance, other)
            share = overlap(distance_to(state, other, x, y), radius, f.traits[other].spread)
            kill = share * chance(effect_of(f, slot, other), distance) * entity.exposure
            if kill > 0:
                _strike(f, state, slot, other, kill, float(entity.strength - entity.hits), distance)


@jit(inline=True)
def _rounds_ready(f: Forces, state: State, slot: int, kill: float) -> float:
    """One for each loaded element. A very weak weapon fires a burst of rounds before they are due,
    while its target stands. That is too small to matter if the shooter dies."""
    weapon = f.slots[slot]
    shooter = state.entities[weapon.owner]
    shots = float(shooter.strength - shooter.reloading)
    if kill * shots < _BURST / 2:
        seconds = time_to_new_target(f, state, weapon.owner)
        due = min(seconds, f.duration - state.time) / weapon.period
        shots *= max(1.0, math.floor(min(_BURST / (kill * shots), _BURST * shooter.fired, due)))
    return min(shots, state.rounds[slot])


@jit(inline=True)
def _fire_rounds(f: Forces, state: State, slot: int, aim: int, distance: float) -> float:
    """Fire a weapon that has no lethal radius, until its target is seen to fall or presumed dead.

    Returns the shots.
    """
    weapon, kill = f.slots[slot], chance(effect_of(f, slot, aim), distance)
    contact = state.contacts[f.traits[weapon.owner].side, aim]
    shots = _rounds_ready(f, state, slot, kill)
    if contact.status == HELD or not weapon.indirect:
        kill *= state.entities[aim].exposure
        return shots - _strike(f, state, slot, aim, kill, shots, distance)
    miss = 1 - kill * contact.exposure / contact.strength
    shots = min(shots, 1 + math.log(PRESUMED_DEAD / contact.survival) // math.log(miss))
    contact.survival *= miss**shots
    kind, left = f.kinds[f.traits[aim].kind], shots
    for victim in range(kind.first, kind.last):  # whoever is really there
        if left and distance_to(state, victim, contact.x, contact.y) < _SAME_PLACE:
            exposure = state.entities[victim].exposure
            left = _strike(f, state, slot, victim, kill * exposure, left, distance)
    return shots


@jit(inline=True)
def _spend(f: Forces, state: State, slot: int, shots: float) -> None:
    """Count some shots, and have those who fired them reload.

    Elements that fired at different times are ready at the mean, which keeps their rate.
    """
    weapon = f.slots[slot]
    shooter = state.entities[weapon.owner]
    firers = int(min(shots, shooter.strength - shooter.reloading))
    ready = state.time + shots / firers * weapon.period / shooter.rate_of_fire
    shooter.reloading += firers
    earlier = (shooter.reloading - firers) / shooter.reloading
    shooter.ready = ready + earlier * (shooter.ready - ready) if earlier else ready
    shooter.fired += shots / shooter.strength
    state.last_shot = state.time
    state.tally[weapon.tally] += shots
    state.rounds[slot] -= shots
    if state.rounds[slot] == 0 and f.traits[weapon.owner].side == state.commander:
        state.events |= SPENT


@jit(inline=True)
def _be_seen_firing(f: Forces, state: State, slot: int, shots: float) -> None:
    owner = f.slots[slot].owner
    sides = state.entities[owner].held
    if sides:
        left = state.expected_rounds[slot] - shots / state.entities[owner].strength
        state.expected_rounds[slot] = left if left > 1e-9 else 0.0
    while sides:
        side, sides = lowest_bit(sides), sides & (sides - 1)
        if not state.contacts[side, owner].fired:
            state.contacts[side, owner].fired = True
            alert(f, state, side)


@jit(inline=True)
def _shoot(f: Forces, state: State, slot: int, aim: int, distance: float) -> None:
    """Fire one shell at a target, or as many rounds as it takes."""
    weapon = f.slots[slot]
    side = f.traits[weapon.owner].side
    contact = state.contacts[side, aim]
    unheld = contact.status == LOST and not weapon.indirect  # so the firer sees for himself
    if unheld:
        mistaken = contact.error > 0 or state.entities[aim].strength == state.entities[aim].hits
        report(f, state, side, aim, LOST)
        if mistaken:
            return
    state.entities[aim].noticed = True
    if not weapon.indirect:
        state.entities[weapon.owner].noticed = True
        show_firer(f, state, weapon.owner, aim)
    (x, y), shots = believed_position(state, side, aim), 1.0
    log(f, SHOT, state.time, weapon.owner, aim, slot, (x, y, distance))
    if weapon.radius > 0:
        _burst_shell(f, state, slot, aim, distance, (x, y))
    else:
        shots = _fire_rounds(f, state, slot, aim, distance)
    if contact.status == LOST and not weapon.indirect:
        report(f, state, side, aim, LOST)
    _spend(f, state, slot, shots)
    _be_seen_firing(f, state, slot, shots)
    tell_all(f, state, ON_SHOT, (slot, x, y, shots))


@jit
def volley(f: Forces, state: State, number: int) -> tuple[bool, float]:
    """Have each loaded element of an entity fire, if it has a target.

    Returns whether any did, and the time at which to look again.
    """
    entity, fired = state.entities[number], False
    while entity.reloading < entity.strength:
        look_round(f, state, number)
        aim, slot, distance = choose_target(f, state, number, picks_by_worth(state, number))
        if aim < 0:
            time = state.time + time_to_new_target(f, state, number)
            return fired, min(time, entity.ready) if entity.reloading else time
        _shoot(f, state, slot, aim, distance)
        fired = True
        state.work += 100
    return fired, entity.ready
