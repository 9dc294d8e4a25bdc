"""Draws what is left to chance: the start of a true run, or all that a commander has not been told.

What he expects is made from his side's picture, the scenario's boxes and random numbers. Nothing
here reads the truth about an enemy that the side does not hold.
"""

import math
from typing import Any

from mcts_server.engagement.battle.fire import uniform
from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.hooks import ON_START, tell_all
from mcts_server.engagement.battle.movement import (
    follow_route,
    motion,
    place,
    position,
    resume_route,
    start_leg,
)
from mcts_server.engagement.battle.order_kinds import REACT, ROUTE
from mcts_server.engagement.battle.pictures import believed_position, copy_truth, set_status
from mcts_server.engagement.battle.queue import put, schedule
from mcts_server.engagement.battle.relief import on_the_map
from mcts_server.engagement.battle.sensing import observer
from mcts_server.engagement.battle.state import DEAD, HELD, UNKNOWN, VX, VY, Contact, State
from mcts_server.engagement.battle.tables import ENEMY, Forces
from mcts_server.native import jit

STAYS, KEEPS_HEADING, MAKES_FOR_US, MAKES_FOR_OBJECTIVE, FOLLOWS_ROUTE = range(5)  # courses

_TRIES = 32  # at placing an enemy where no sensor would have found him
_WIDENING = 1.2  # of a guessed box, with each of those
_WEST, _SOUTH, _BEARING, _SURVIVORS = -1, -64, -128, -192  # draws; those from 0 up are of toughness


@jit(inline=True)
def shuffle(f: Forces, state: State, rng: Any) -> None:
    """Draw afresh the random numbers of the rest of the run."""
    state.key = int(rng.random() * 2**53)
    _toughen(f, state)


@jit(inline=True)
def _toughen(f: Forces, state: State) -> None:
    for number in range(len(f.traits)):
        entity = state.entities[number]
        entity.toughness = 1 / uniform(f, state, number, entity.strength)


@jit(inline=True)
def _in_box(f: Forces, state: State, number: int, attempt: int) -> tuple[float, float]:
    traits = f.traits[number]
    scale = 1.0 if traits.boxed else _WIDENING**attempt
    east = scale * (0.5 - uniform(f, state, number, _WEST - attempt))
    north = scale * (0.5 - uniform(f, state, number, _SOUTH - attempt))
    x = (traits.min_x + traits.max_x) / 2 + east * (traits.max_x - traits.min_x)
    y = (traits.min_y + traits.max_y) / 2 + north * (traits.max_y - traits.min_y)
    return (x, y) if traits.boxed else on_the_map(f.relief, x, y)


@jit(inline=True)
def _is_foe(f: Forces, side: int, number: int) -> bool:
    return f.kinds[f.traits[number].kind].foe_sides >> side & 1 == 1


@jit
def _open(f: Forces, state: State) -> None:
    """Set the scenario going as it is written, with each side's first contacts."""
    for number in range(len(f.traits)):
        if not f.traits[number].located:
            x, y = _in_box(f, state, number, 0)
            place(state, number, x, y, 0.0)
        resume_route(f, state, number, f.traits[number].first_waypoint)
        start_leg(f, state, number, 0.0)
        for side in range(len(state.contacts)):
            if state.contacts[side, number].status == HELD:
                copy_truth(f, state, side, number, HELD)
    for number in range(len(f.traits) * state.contested):  # side 0 has looked, in its `Picture`
        at, visibility = motion(state, number), state.entities[number].visibility
        for side in range(1, len(state.contacts)):
            if observer(f, state, side, number, at, visibility)[0] >= 0:
                copy_truth(f, state, side, number, HELD)
    state.deployed = True


@jit(inline=True)
def _take_course(f: Forces, state: State, number: int, contact: Contact, course: tuple) -> None:
    """Give an enemy the route that a course (which, x, y, radius) means for him."""
    entity, traits, (which, x, y, radius) = state.entities[number], f.traits[number], course
    resume_route(
        f, state, number, contact.waypoint if which == FOLLOWS_ROUTE else traits.last_waypoint
    )
    distance, seen = length(x - entity.x, y - entity.y), length(contact.vx, contact.vy)
    if which in (MAKES_FOR_US, MAKES_FOR_OBJECTIVE) and f.kinds[traits.kind].reach > 0:
        if distance > radius:
            short = 0.7 * radius / distance
            entity.route_x, entity.route_y = x + (entity.x - x) * short, y + (entity.y - y) * short
            entity.route_pace = traits.speed
    elif which not in (STAYS, FOLLOWS_ROUTE) and seen > 0:
        east, north = round(contact.vx, 6) * f.duration, round(contact.vy, 6) * f.duration
        entity.route_x, entity.route_y = on_the_map(f.relief, entity.x + east, entity.y + north)
        entity.route_pace = min(round(seen, 6), traits.speed)
    follow_route(entity)


@jit
def _guess_place(f: Forces, state: State, number: int, course: tuple, world: int) -> None:
    """An enemy was last known in his box, or where he was lost, and has followed a course since.

    If a sensor would then have him, he started elsewhere in the box, or went another way.
    """
    entity, traits, side = state.entities[number], f.traits[number], state.commander
    contact = state.contacts[side, number]
    seen_moving = contact.vx != 0 or contact.vy != 0
    for attempt in range(_TRIES):
        x, y, time = contact.x, contact.y, contact.time
        if contact.status == HELD:
            (x, y), time = believed_position(state, side, number), state.time
        elif contact.status == UNKNOWN and traits.world >= 0:
            row = (world + attempt) % len(f.worlds)
            x, y = f.worlds[row, traits.world, 0], f.worlds[row, traits.world, 1]
        elif contact.status == UNKNOWN:
            x, y = _in_box(f, state, number, attempt)
        place(state, number, x, y, time)
        entity.moved = contact.moved if time == contact.time or not seen_moving else time
        _take_course(f, state, number, contact, course)
        if attempt and contact.status != UNKNOWN:
            angle, far = (
                math.tau * uniform(f, state, number, _BEARING - attempt),
                traits.speed * (state.time - time),
            )
            entity.route_x, entity.route_y = on_the_map(
                f.relief, x + far * math.cos(angle), y + far * math.sin(angle)
            )
            entity.route_pace = traits.speed
            follow_route(entity)
        while time <= state.time:
            start_leg(f, state, number, time)
            time = entity.until
        at = motion(state, number)
        known = contact.status == HELD or contact.status == DEAD
        if known or observer(f, state, side, number, at, entity.visibility)[0] < 0:
            return


@jit(inline=True)
def _guess_condition(f: Forces, state: State, number: int) -> None:
    """Give an enemy the strength and ammunition that the commander expects."""
    entity, traits = state.entities[number], f.traits[number]
    contact = state.contacts[state.commander, number]
    survivors = contact.strength * contact.survival + 1 - uniform(f, state, number, _SURVIVORS)
    entity.opening, entity.strength = traits.strength, min(int(survivors), contact.strength)
    entity.error, entity.noticed = contact.error, False
    if contact.status != HELD or not contact.fired:
        entity.reloading, entity.ready, entity.fired, entity.engaged = 0, 0.0, 0.0, False
    for slot in range(traits.first_slot, traits.last_slot):
        left = state.expected_rounds[slot] * entity.strength if entity.strength else 0.0
        state.rounds[slot] = left if left == math.inf else round(left, 0)


@jit(inline=True)
def _draw_course(f: Forces, state: State, rng: Any, told: bool) -> tuple[int, float, float, float]:
    which, pick = rng.randrange(4 if f.objective_radius > 0 else 3), rng.random()
    if told or which != MAKES_FOR_US:
        return FOLLOWS_ROUTE if told else which, f.objective_x, f.objective_y, f.objective_radius
    first, last = f.first[state.commander], f.first[state.commander + 1]
    for turn in range(last - first):
        number = first + (int(pick * (last - first)) + turn) % (last - first)
        if state.entities[number].strength:
            break
    x, y = position(state, number)
    return which, x, y, 0.0


@jit
def _guess_pictures(f: Forces, state: State) -> None:
    """What the other sides know is a secret too. They are taken to know whoever has given himself
    away, and whatever their sensors will find."""
    for number in range(len(f.traits)):
        entity, traits = state.entities[number], f.traits[number]
        for side in range(len(state.contacts)):
            contact = state.contacts[side, number]
            if side != state.commander and _is_foe(f, side, number):
                state.watchers[side, number] = -1
                contact.shown, contact.shown_to = 0.0, 0
                contact.fired = entity.noticed and entity.fired > 0
                known = traits.detected or entity.noticed
                copy_truth(f, state, side, number, HELD if known else UNKNOWN)
                if contact.status == UNKNOWN:
                    contact.x, contact.y = (
                        (traits.min_x + traits.max_x) / 2,
                        (traits.min_y + traits.max_y) / 2,
                    )
                    set_status(f, state, side, number, UNKNOWN)


@jit
def _guess(f: Forces, state: State, course: tuple, world: int) -> None:
    """Replace all that the commander has not been told."""
    side, told = state.commander, course[0] == FOLLOWS_ROUTE
    for word in range(len(state.rules)):
        number = f.rule_secrets[word]
        if number >= 0 and _is_foe(f, side, number) and not state.entities[number].held >> side & 1:
            state.rules[word] = f.rule_words[word]
    for number in range(len(f.traits)):
        if _is_foe(f, side, number):
            state.broken[f.traits[number].side] = False
            state.orders[number] = f.orders[number]
            if not told:
                order = state.orders[number]
                order.kind, order.target, order.types, order.silent = ROUTE, -1, 0, False
                order.open_at = order.until = math.inf
            _guess_condition(f, state, number)
            _guess_place(f, state, number, course, world)
    _guess_pictures(f, state)


@jit
def _restart(f: Forces, state: State) -> None:
    """Work out all that follows from the entities, and have each of them think afresh."""
    state.living[:], state.movers[:], state.moving[:], state.alerted[:] = 0, 0, 0.0, 0.0
    for nearby in state.nearby:
        nearby.number = nearby.target = nearby.slot = 0
        nearby.distance = nearby.range = nearby.rate = 0.0
    for number in range(len(f.traits)):
        entity, traits = state.entities[number], f.traits[number]
        state.living[traits.party] += entity.strength > 0
        for picture in range(len(state.tracks)):
            if state.tracks[picture, VX, number] != 0 or state.tracks[picture, VY, number] != 0:
                state.movers[picture, traits.kind] += 1
                state.moving[picture, traits.kind] = math.inf
        entity.watch = state.time
        entity.look = state.time if f.masked and entity.until < math.inf else math.inf
        entity.aim = entity.steer = state.time if entity.strength else math.inf
        schedule(state, number)
    for rule in range(len(f.rule_starts)):
        put(state, len(f.traits) + rule, state.rules[f.rule_starts[rule]])
    _toughen(f, state)
    tell_all(f, state, ON_START, ())
    state.surveyed, state.work = False, 0


@jit
def deploy(f: Forces, state: State, rng: Any, reactive: float, true: bool, told: bool) -> None:
    """Draw the `true` start of a run, or else all that the commander cannot know.

    The enemy is `reactive` with this probability. The commander may have been `told` his routes
    and orders; otherwise the whole enemy takes one of the courses that the commander can foresee.
    """
    reacts = rng.random() < reactive or (state.reacted and reactive > 0)
    state.key, world = int(rng.random() * 2**53), rng.randrange(len(f.worlds))
    if not state.deployed:
        _open(f, state)
    if not true:
        _guess(f, state, _draw_course(f, state, rng, told), world)
    for number in range(len(f.traits) if reacts else 0):
        foe = f.traits[number].party == ENEMY if true else _is_foe(f, state.commander, number)
        if foe and state.orders[number].kind == ROUTE:
            state.orders[number].kind = REACT
    _restart(f, state)
