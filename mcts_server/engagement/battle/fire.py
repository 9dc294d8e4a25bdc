"""Firing on a target, and what the shots really hit.

The elements of an entity fire in turn, each on a target that is still standing, so it does not
matter whether they were written as one entity or as many.

No shot is rolled for. Each element draws a `toughness`, the inverse of a uniform variate; each shot
at it multiplies that by the chance of a miss; and it dies when that falls below 1. This is the same
law as a roll for each shot (Sellke, "On the Asymptotic Distribution of the Size of a Stochastic
Epidemic"), and rival orders meet the same enemy, who is as hard to kill, whenever they fire.
"""

import math

from mcts_server.engagement.battle.draws import uniform
from mcts_server.engagement.battle.geometry import lowest_bit, overlap
from mcts_server.engagement.battle.hooks import ON_SHOT, log, tell_all
from mcts_server.engagement.battle.movement import distance_to, position
from mcts_server.engagement.battle.pictures import (
    alert,
    believed_position,
    fights,
    foe_numbers,
    is_tracked,
    look_round,
)
from mcts_server.engagement.battle.queue import schedule
from mcts_server.engagement.battle.sensing import show_firer, sight_target, watch
from mcts_server.engagement.battle.state import DEATH, HELD, LOST, REPORTED, SHOT, SPENT, State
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
from mcts_server.native import jit

_BURST = 0.01  # its most chance of a kill, and its largest share of the rounds fired before it
_SAME_PLACE = 1.0  # m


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
    picture, numbers = f.traits[owner].picture, foe_numbers(f, owner)
    for first in range(numbers.start, numbers.stop, 32):
        bits = within(state, picture, first, numbers.stop, x, y, radius + f.spread)
        bits |= within(state, truth(state), first, numbers.stop, x, y, radius + f.spread)
        while bits:
            other, bits = first + lowest_bit(bits), bits & (bits - 1)
            entity, contact = state.entities[other], state.contacts[picture, other]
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
    picture = f.traits[weapon.owner].picture
    contact, (x, y) = state.contacts[picture, aim], believed_position(state, picture, aim)
    shots = _rounds_ready(f, state, slot, kill)
    if contact.status == HELD or not weapon.indirect:
        kill *= state.entities[aim].exposure
        return shots - _strike(f, state, slot, aim, kill, shots, distance)
    if contact.status == LOST:
        each = math.log1p(-kill * contact.exposure / contact.strength)  # the log of a miss
        shots = min(shots, 1 + math.log(PRESUMED_DEAD / contact.survival) // each)
        contact.survival *= math.exp(each * shots)
    kind, left = f.kinds[f.traits[aim].kind], shots
    for victim in range(kind.first, kind.last):  # whoever is really there
        if left and distance_to(state, victim, x, y) < _SAME_PLACE:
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
    if state.rounds[slot] == 0 and f.traits[weapon.owner].side == state.side:
        state.events |= SPENT


@jit(inline=True)
def _be_seen_firing(f: Forces, state: State, slot: int, shots: float) -> None:
    owner = f.slots[slot].owner
    sides, counted = state.entities[owner].held, False
    while sides:
        picture, sides = lowest_bit(sides), sides & (sides - 1)
        counted |= is_tracked(state.contacts[f.sides[picture].picture, owner])
        while picture >= 0:
            contact = state.contacts[picture, owner]
            if contact.status == HELD and not contact.fired:
                contact.fired = True
                alert(f, state, picture)
                state.entities[owner].news = state.time if f.reporting else math.inf
            picture = f.pictures[picture].next
    if counted:
        left = state.expected_rounds[slot] - shots / state.entities[owner].strength
        state.expected_rounds[slot] = left if left > 1e-9 else 0.0


@jit(inline=True)
def _shoot(f: Forces, state: State, slot: int, aim: int, distance: float) -> None:
    """Fire one shell at a target, or as many rounds as it takes."""
    weapon, target = f.slots[slot], state.entities[aim]
    picture = f.traits[weapon.owner].picture
    contact, (x, y) = state.contacts[picture, aim], believed_position(state, picture, aim)
    if contact.status != HELD and not weapon.indirect:
        elsewhere = distance_to(state, aim, x, y) > _SAME_PLACE
        mistaken = contact.error > 0 or elsewhere or target.strength == target.hits
        sight_target(f, state, weapon.owner, aim)
        if mistaken:
            return
    target.noticed, shots = True, 1.0
    if not weapon.indirect:
        state.entities[weapon.owner].noticed = True
        show_firer(f, state, weapon.owner, aim)
    log(f, SHOT, state.time, weapon.owner, aim, slot, (x, y, distance))
    if weapon.radius > 0:
        _burst_shell(f, state, slot, aim, distance, (x, y))
    else:
        shots = _fire_rounds(f, state, slot, aim, distance)
    if contact.status in (REPORTED, LOST) and not weapon.indirect:
        sight_target(f, state, weapon.owner, aim)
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
