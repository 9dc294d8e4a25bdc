"""Where an enemy may be and what he may be doing, as a commander expects.

That is made from his picture, the scenario's boxes and courses, and random numbers. Nothing here
reads the truth about an enemy whom he does not hold.
"""

import math
from typing import Any

from mcts_server.engagement.battle.courses import (
    is_missed,
    leg_at,
    legs_of,
    nearest_rehearsal,
    rehearsed,
)
from mcts_server.engagement.battle.draws import BEARING, SOUTH, SURVIVORS, WEST, uniform
from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.movement import (
    follow_route,
    motion,
    place,
    position,
    resume_route,
    start_leg,
)
from mcts_server.engagement.battle.order_kinds import ROUTE
from mcts_server.engagement.battle.pictures import believed_position, is_tracked, time_seen
from mcts_server.engagement.battle.plans import begin_step
from mcts_server.engagement.battle.relief import on_the_map
from mcts_server.engagement.battle.reports import usual_delay
from mcts_server.engagement.battle.sensing import observer, sensor_range
from mcts_server.engagement.battle.state import DEAD, HELD, UNKNOWN, Contact, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit

STAYS, KEEPS_HEADING, MAKES_FOR_US, MAKES_FOR_OBJECTIVE, FOLLOWS_ROUTE = range(5)  # guesses

_TRIES = 32  # at placing an enemy where no sensor would have found him
_WIDENING = 1.2  # of a guessed box, with each of those


@jit(inline=True)
def in_box(f: Forces, state: State, number: int, attempt: int) -> tuple[float, float]:
    """A place drawn from an entity's box. One that is only a guess widens with each attempt."""
    traits = f.traits[number]
    scale = 1.0 if traits.boxed else _WIDENING**attempt
    east = scale * (0.5 - uniform(f, state, number, WEST - attempt))
    north = scale * (0.5 - uniform(f, state, number, SOUTH - attempt))
    x = (traits.min_x + traits.max_x) / 2 + east * (traits.max_x - traits.min_x)
    y = (traits.min_y + traits.max_y) / 2 + north * (traits.max_y - traits.min_y)
    return (x, y) if traits.boxed else on_the_map(f.relief, x, y)


@jit(inline=True)
def take_plan(f: Forces, state: State, number: int, secrets: bool) -> None:
    """Put an entity at the start of its side's course, or of its own plan if that may be used."""
    course, progress = state.course, state.progress[number]
    if f.plans.sequences[course, number].first == f.plans.sequences[course, number].last:
        course = 0
    steps = f.plans.sequences[course, number]
    progress.step, progress.next, progress.ends = -1, steps.first, math.inf
    progress.last = steps.last if course or secrets else steps.first


@jit(inline=True)
def draw_guess(f: Forces, state: State, rng: Any, told: bool) -> tuple[int, float, float, float]:
    """What all whom no course names are taken to do: (which, x, y, radius)."""
    which, pick = rng.randrange(4 if f.objective_radius > 0 else 3), rng.random()
    if told or which != MAKES_FOR_US:
        return FOLLOWS_ROUTE if told else which, f.objective_x, f.objective_y, f.objective_radius
    first, last = f.first[state.side], f.first[state.side + 1]
    for turn in range(last - first):
        number = first + (int(pick * (last - first)) + turn) % (last - first)
        if state.entities[number].strength:
            break
    x, y = position(state, number)
    return which, x, y, 0.0


@jit(inline=True)
def _follow_guess(f: Forces, state: State, number: int, contact: Contact, guess: tuple) -> None:
    """Give an enemy the route that a guess (which, x, y, radius) means for him."""
    entity, traits, (which, x, y, radius) = state.entities[number], f.traits[number], guess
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
def _could_be(f: Forces, state: State, number: int) -> bool:
    """Whether an enemy could be where he is, for all that the commander has heard.

    Another group's silence counts as of the time when a report would have been made.
    """
    contact, entity = state.contacts[state.picture, number], state.entities[number]
    at, side = motion(state, number), f.sides[state.side]
    if is_tracked(contact) or contact.status == DEAD:
        return True
    if observer(f, state, state.picture, number, at, entity.visibility)[0] >= 0:
        return False
    watcher = (
        -1 if side.net < 0 else observer(f, state, state.side, number, at, entity.visibility)[0]
    )
    seconds = usual_delay(side)
    if watcher < 0 or max(entity.since, state.entities[watcher].since) > state.time - seconds:
        return True
    x, y, vx, vy = motion(state, watcher)
    distance = length(x - at[0] - (vx - at[2]) * seconds, y - at[1] - (vy - at[3]) * seconds)
    return distance > sensor_range(f, f.kinds[f.traits[watcher].kind], number, entity.visibility)


@jit
def _guess_place(f: Forces, state: State, number: int, guess: tuple, world: int) -> None:
    """An enemy was last known in his box, or where he was seen, and has followed a guess since.

    If he would then be known of, he started elsewhere in the box, or went another way.
    """
    entity, traits = state.entities[number], f.traits[number]
    contact = state.contacts[state.picture, number]
    seen_moving = contact.vx != 0 or contact.vy != 0
    for attempt in range(_TRIES):
        (x, y), time = believed_position(state, state.picture, number), time_seen(state, contact)
        if contact.status == UNKNOWN and traits.world >= 0:
            row = (world + attempt) % len(f.worlds)
            x, y = f.worlds[row, traits.world, 0], f.worlds[row, traits.world, 1]
        elif contact.status == UNKNOWN:
            x, y = in_box(f, state, number, attempt)
        place(state, number, x, y, time)
        entity.moved = contact.moved if time == contact.time or not seen_moving else time
        _follow_guess(f, state, number, contact, guess)
        if attempt and contact.status != UNKNOWN:
            angle = math.tau * uniform(f, state, number, BEARING - attempt)
            far = traits.speed * (state.time - time)
            entity.route_x, entity.route_y = on_the_map(
                f.relief, x + far * math.cos(angle), y + far * math.sin(angle)
            )
            entity.route_pace = traits.speed
            follow_route(entity)
        while time <= state.time:
            start_leg(f, state, number, time)
            time = entity.until
        if _could_be(f, state, number):
            return


@jit(inline=True)
def _forget_orders(f: Forces, state: State, number: int, told: bool) -> None:
    """Leave an enemy only the orders that the commander knows him to have started with."""
    state.orders[number] = f.orders[number]
    state.entities[number].last_waypoint = f.traits[number].last_waypoint
    if not told:
        order = state.orders[number]
        order.kind, order.target, order.types, order.silent = ROUTE, -1, 0, False
        order.open_at = order.speed = order.until = math.inf
        state.entities[number].on_hold = False
    take_plan(f, state, number, told and f.traits[number].side > 0)


@jit
def _guess_from_rehearsal(f: Forces, state: State, number: int, first: int) -> None:
    """An enemy is as far on with his course as in a rehearsal, and as far off it as when he was
    seen. One who was not is on the first rehearsal, from `first`, that he could be on."""
    entity, contact = state.entities[number], state.contacts[state.picture, number]
    course, count = state.course, f.plans.rehearsed.shape[1]
    for turn in range(count if contact.status == UNKNOWN else 1):
        rehearsal, east, north = (first + turn) % count, 0.0, 0.0
        if contact.status != UNKNOWN:
            rehearsal = nearest_rehearsal(f, state, course, number, contact)[0]
            then = rehearsed(f, legs_of(f, course, rehearsal, number), time_seen(state, contact))
            x, y = believed_position(state, state.picture, number)
            east, north = x - then[0], y - then[1]
        _forget_orders(f, state, number, True)
        legs = legs_of(f, course, rehearsal, number)
        leg = f.plans.legs[leg_at(f, legs, state.time)]
        x, y, _, _ = rehearsed(f, legs, state.time)
        place(state, number, x + east, y + north, state.time)
        stayed = (x, y) == rehearsed(f, legs, 0.0)[:2]
        entity.moved = contact.moved if stayed else state.time
        for at in range(state.progress[number].next, leg.next):
            begin_step(f, state, number, at, leg.started)
        on_own_route = entity.last_waypoint != f.traits[number].last_waypoint
        resume_route(f, state, number, min(leg.waypoint, entity.last_waypoint - on_own_route))
        start_leg(f, state, number, state.time)
        missed = is_missed(f, state, state.picture, number, course, rehearsal)
        if not missed and _could_be(f, state, number):
            return


@jit(inline=True)
def _guess_condition(f: Forces, state: State, number: int) -> None:
    """Give an enemy the strength and ammunition that the commander expects."""
    entity, traits = state.entities[number], f.traits[number]
    contact = state.contacts[state.picture, number]
    survivors = contact.strength * contact.survival + 1 - uniform(f, state, number, SURVIVORS)
    entity.opening, entity.strength = traits.strength, min(int(survivors), contact.strength)
    entity.error, entity.noticed = contact.error, False
    if contact.status != HELD or not contact.fired:
        entity.reloading, entity.ready, entity.fired, entity.engaged = 0, 0.0, 0.0, False
    for slot in range(traits.first_slot, traits.last_slot):
        left = state.expected_rounds[slot] * entity.strength if entity.strength else 0.0
        state.rounds[slot] = left if left == math.inf else round(left, 0)


@jit(inline=True)
def guess_enemy(f: Forces, state: State, number: int, guess: tuple, world: int) -> None:
    """Replace all of an enemy that the commander has not been told."""
    if f.plans.party[number] >= 0:  # his route and plan are part of the courses
        guess = FOLLOWS_ROUTE, 0.0, 0.0, 0.0
    told = guess[0] == FOLLOWS_ROUTE
    _forget_orders(f, state, number, told)
    _guess_condition(f, state, number)
    legs = legs_of(f, state.course, 0, number)
    if legs.first < legs.last and state.time > 0:
        _guess_from_rehearsal(f, state, number, state.key + f.plans.party[number])
    else:
        _guess_place(f, state, number, guess, world)
