"""Draws what is left to chance: the start of a true run, or all that a commander has not been told.

What he expects is made from his picture, the scenario's boxes and courses, and random numbers.
Nothing here reads the truth about an enemy that he does not hold.
"""

import math
from typing import Any

from mcts_server.engagement.battle.courses import (
    is_missed,
    leg_at,
    legs_of,
    nearest_rehearsal,
    rehearsed,
    weigh_courses,
)
from mcts_server.engagement.battle.draws import BEARING, SOUTH, SURVIVORS, WEST, uniform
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
from mcts_server.engagement.battle.pictures import (
    believed_position,
    copy_truth,
    is_tracked,
    set_status,
    time_seen,
)
from mcts_server.engagement.battle.plans import begin_step, follow_orders
from mcts_server.engagement.battle.queue import (
    COURSES,
    ORDERS,
    schedule,
    schedule_rule,
    set_cue,
    unsettle,
)
from mcts_server.engagement.battle.relief import on_the_map
from mcts_server.engagement.battle.reports import usual_delay
from mcts_server.engagement.battle.sensing import observer, sensor_range
from mcts_server.engagement.battle.state import DEAD, HELD, UNKNOWN, VX, VY, Contact, State
from mcts_server.engagement.battle.tables import ENEMY, Forces
from mcts_server.native import jit

STAYS, KEEPS_HEADING, MAKES_FOR_US, MAKES_FOR_OBJECTIVE, FOLLOWS_ROUTE = range(5)  # guesses

_TRIES = 32  # at placing an enemy where no sensor would have found him
_WIDENING = 1.2  # of a guessed box, with each of those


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
    east = scale * (0.5 - uniform(f, state, number, WEST - attempt))
    north = scale * (0.5 - uniform(f, state, number, SOUTH - attempt))
    x = (traits.min_x + traits.max_x) / 2 + east * (traits.max_x - traits.min_x)
    y = (traits.min_y + traits.max_y) / 2 + north * (traits.max_y - traits.min_y)
    return (x, y) if traits.boxed else on_the_map(f.relief, x, y)


@jit(inline=True)
def _is_foe(f: Forces, side: int, number: int) -> bool:
    return f.kinds[f.traits[number].kind].foe_sides >> side & 1 == 1


@jit(inline=True)
def _take_plan(f: Forces, state: State, number: int, secrets: bool) -> None:
    """Put an entity at the start of its side's course, or of its own plan if that may be used."""
    course, progress = state.course[f.traits[number].side], state.progress[number]
    if f.plans.sequences[course, number].first == f.plans.sequences[course, number].last:
        course = 0
    steps = f.plans.sequences[course, number]
    progress.step, progress.next, progress.ends = -1, steps.first, math.inf
    progress.last = steps.last if course or secrets else steps.first


@jit
def _open(f: Forces, state: State) -> None:
    """Set the scenario going as it is written, with each picture's first contacts."""
    for number in range(len(f.traits)):
        if not f.traits[number].located:
            x, y = _in_box(f, state, number, 0)
            place(state, number, x, y, 0.0)
        resume_route(f, state, number, f.traits[number].first_waypoint)
        start_leg(f, state, number, 0.0)
        _take_plan(f, state, number, True)
        for picture in range(len(f.pictures)):
            if state.contacts[picture, number].status == HELD:
                copy_truth(f, state, picture, number, HELD)
    for picture in range(len(f.pictures)):
        side = f.pictures[picture].side
        looks = state.contested if side else f.sides[side].net >= 0  # or its `Picture` has looked
        for number in range(len(f.traits) * looks):
            at, visibility = motion(state, number), state.entities[number].visibility
            placed = side > 0 or f.traits[number].located
            if placed and observer(f, state, picture, number, at, visibility)[0] >= 0:
                copy_truth(f, state, picture, number, HELD)
                state.first_contact = min(state.first_contact, math.inf if picture else 0.0)
    state.deployed = True


@jit(inline=True)
def _take_course(f: Forces, state: State, number: int, contact: Contact, course: tuple) -> None:
    """Give an enemy the route that a guess (which, x, y, radius) means for him."""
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
def _guess_place(f: Forces, state: State, number: int, course: tuple, world: int) -> None:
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
            x, y = _in_box(f, state, number, attempt)
        place(state, number, x, y, time)
        entity.moved = contact.moved if time == contact.time or not seen_moving else time
        _take_course(f, state, number, contact, course)
        if attempt and contact.status != UNKNOWN:
            angle, far = (
                math.tau * uniform(f, state, number, BEARING - attempt),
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
        order.open_at = order.until = math.inf
    _take_plan(f, state, number, told and f.traits[number].side > 0)


@jit
def _guess_from_rehearsal(f: Forces, state: State, number: int, first: int, told: bool) -> None:
    """An enemy is as far on with his course as in a rehearsal, and as far off it as when he was
    seen. One who was not is on the first rehearsal, from `first`, that he could be on."""
    entity, contact = state.entities[number], state.contacts[state.picture, number]
    course, count = state.course[f.traits[number].side], f.plans.rehearsed.shape[1]
    for turn in range(count if contact.status == UNKNOWN else 1):
        rehearsal, east, north = (first + turn) % count, 0.0, 0.0
        if contact.status != UNKNOWN:
            rehearsal = nearest_rehearsal(f, state, course, number, contact)[0]
            then = rehearsed(f, legs_of(f, course, rehearsal, number), time_seen(state, contact))
            x, y = believed_position(state, state.picture, number)
            east, north = x - then[0], y - then[1]
        _forget_orders(f, state, number, told)
        legs = legs_of(f, course, rehearsal, number)
        leg, (x, y, _, _) = (
            f.plans.legs[leg_at(f, legs, state.time)],
            rehearsed(f, legs, state.time),
        )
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
def _draw_guess(f: Forces, state: State, rng: Any, told: bool) -> tuple[int, float, float, float]:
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
def _draw_courses(f: Forces, state: State, rng: Any, fixed: int) -> None:
    """Give each side that has courses, but for the commander's own, one by its odds."""
    weigh_courses(f, state, state.picture)
    for number in range(len(f.sides)):
        side = f.sides[number]
        if side.first_course < side.last_course and number != state.side:
            course, pick = side.first_course, rng.random()
            while course < side.last_course - 1 and pick >= state.odds[course]:
                course, pick = course + 1, pick - state.odds[course]
            state.course[number] = (
                fixed if side.first_course <= fixed < side.last_course else course
            )


@jit(inline=True)
def _guess_picture(f: Forces, state: State, picture: int, number: int) -> None:
    """What other pictures have is a secret too. The commander's friends have the reports that he
    has. The rest know whoever has given himself away, and whatever their sensors will find."""
    entity, traits, contact = (
        state.entities[number],
        f.traits[number],
        state.contacts[picture, number],
    )
    state.watchers[picture, number] = -1
    if picture == state.side:
        state.contacts[picture, number] = state.contacts[state.picture, number]
        if is_tracked(contact):
            copy_truth(f, state, picture, number, HELD)
        else:
            set_status(f, state, picture, number, contact.status)
    elif f.pictures[picture].side == state.side:
        state.contacts[picture, number] = state.contacts[f.sides[state.side].picture, number]
        set_status(f, state, picture, number, contact.status)
    else:
        contact.shown, contact.shown_to = 0.0, 0
        contact.fired = entity.noticed and entity.fired > 0
        copy_truth(
            f, state, picture, number, HELD if traits.detected or entity.noticed else UNKNOWN
        )
        if contact.status == UNKNOWN:
            contact.x, contact.y = (
                (traits.min_x + traits.max_x) / 2,
                (traits.min_y + traits.max_y) / 2,
            )
            set_status(f, state, picture, number, UNKNOWN)


@jit
def _guess_others(f: Forces, state: State) -> None:
    """Replace the pictures, reports and orders of all but the commander.

    If he has all that his side sees, its groups have nothing to keep from him.
    """
    for picture in range(len(f.pictures)):
        side = f.pictures[picture].side
        known = state.picture in (picture, side) or picture == f.sides[state.side].picture
        for number in range(len(f.traits) * (not known)):
            if _is_foe(f, side, number):
                _guess_picture(f, state, picture, number)
        if picture == side and not known and side == 0:
            _guess_misses(f, state)
    _forget_reports(f, state)
    for number in range(len(state.arrivals)):
        if f.traits[number].commander != state.commander:
            state.arrivals[number] = math.inf


@jit(inline=True)
def _forget_reports(f: Forces, state: State) -> None:
    """Those that have not arrived. Each side will report whatever its own do not say."""
    for side in f.sides:
        for number in range(len(f.traits) * (side.net >= 0)):
            box, contact = state.outboxes[side.net, number], state.contacts[side.picture, number]
            box.count, box.tries, box.retry, box.owed = 0, 0, 0.0, False
            box.status, box.strength, box.fired = contact.status, contact.strength, contact.fired
            box.moved, box.speed, box.sent = contact.moved, length(contact.vx, contact.vy), 0.0


@jit(inline=True)
def _guess_misses(f: Forces, state: State) -> None:
    """Forget the missed rehearsals that the commander has not heard of."""
    for picture in range(len(state.missed)):
        missed, heard = state.missed[picture].ravel(), state.time - usual_delay(f.sides[0])
        for at in range(len(missed) * (picture != state.picture)):
            if picture > 0 or missed[at] > heard:
                missed[at] = math.inf


@jit
def _guess(f: Forces, state: State, guess: tuple, world: int) -> None:
    """Replace all that the commander has not been told."""
    side, told = state.side, guess[0] == FOLLOWS_ROUTE
    for word in range(len(state.rules)):
        number = f.rule_secrets[word]
        secret = number >= 0 and _is_foe(f, side, number)
        if secret and state.contacts[state.picture, number].status != HELD:
            state.rules[word] = f.rule_words[word]
    for number in range(len(f.traits)):
        if _is_foe(f, side, number):
            state.broken[f.traits[number].side] = False
            _forget_orders(f, state, number, told)
            _guess_condition(f, state, number)
            legs = legs_of(f, state.course[f.traits[number].side], 0, number)
            if legs.first < legs.last and state.time > 0:
                _guess_from_rehearsal(f, state, number, state.key + f.plans.party[number], told)
            elif f.plans.party[number] >= 0 and not told:
                _guess_place(f, state, number, (STAYS, 0.0, 0.0, 0.0), world)
            else:
                _guess_place(f, state, number, guess, world)
    _guess_others(f, state)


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
        unsettle(state, number)
        entity.watch, entity.news = state.time, math.inf
        entity.look = state.time if f.masked and entity.until < math.inf else math.inf
        entity.aim = entity.steer = state.time if entity.strength else math.inf
        schedule(state, number)
    for rule in range(len(f.rule_starts)):
        schedule_rule(f, state, rule)
    set_cue(state, ORDERS, state.time)
    set_cue(state, COURSES, state.time if len(f.plans.parties) else math.inf)
    plausible = weigh_courses(f, state, state.picture)
    for review in state.commanders:
        review.plausible = plausible
    _toughen(f, state)
    tell_all(f, state, ON_START, ())
    state.surveyed, state.work = False, 0
    follow_orders(f, state)


@jit
def deploy(
    f: Forces, state: State, rng: Any, reactive: float, true: bool, told: bool, course: int = 0
) -> None:
    """Draw the `true` start of a run, or else all that the commander cannot know.

    The enemy is `reactive` with this probability, and takes one of his courses: this one, unless
    it is 0. The commander may have been `told` his routes and orders. Otherwise all whom no course
    names do one of the things that the commander can foresee.
    """
    state.reactive = rng.random() < reactive or (state.reacted and reactive > 0)
    state.key, world = int(rng.random() * 2**53), rng.randrange(len(f.worlds))
    _draw_courses(f, state, rng, course)
    if not state.deployed:
        _open(f, state)
    if not true:
        _guess(f, state, _draw_guess(f, state, rng, told), world)
    for number in range(len(f.traits) if state.reactive else 0):
        foe = f.traits[number].party == ENEMY if true else _is_foe(f, state.side, number)
        if foe and state.orders[number].kind == ROUTE:
            state.orders[number].kind = REACT
    _restart(f, state)
