"""Orders that start later: the steps of plans, and a commander's orders on their way."""

import math

from mcts_server.engagement.battle.geometry import contains
from mcts_server.engagement.battle.hooks import log
from mcts_server.engagement.battle.movement import resume_route, start_leg
from mcts_server.engagement.battle.order_kinds import ATTACK, FIRE_ONLY, REACT, ROUTE
from mcts_server.engagement.battle.pictures import (
    believed_position,
    cue_entry,
    is_placed,
    is_tracked,
)
from mcts_server.engagement.battle.plan_tables import ARRIVAL, KILL, Condition, Step
from mcts_server.engagement.battle.queue import ORDERS, orders_by, set_cue, wake
from mcts_server.engagement.battle.state import DEAD, INSTANT, PHASE, UNKNOWN, Order, State
from mcts_server.engagement.battle.tables import ENEMY, Forces
from mcts_server.native import StructArray, jit

ON_THE_WAY = 4  # orders to one entity. A further one replaces the latest


@jit(inline=True)
def _drop_route(f: Forces, state: State, number: int) -> None:
    """An entity leaves any route that its plan gave it."""
    entity = state.entities[number]
    if entity.last_waypoint != f.traits[number].last_waypoint:
        entity.last_waypoint = entity.waypoint = f.traits[number].last_waypoint
        entity.route_pace, entity.on_route = 0.0, False


@jit(inline=True)
def drop_plan(f: Forces, state: State, number: int) -> None:
    """An entity leaves its plan. All of it then counts as done."""
    progress = state.progress[number]
    _drop_route(f, state, number)
    if progress.step >= 0 or progress.next < progress.last:
        progress.step, progress.next = -1, progress.last
        orders_by(state, state.time)


@jit(inline=True)
def order_slot(f: Forces, state: State, number: int) -> tuple[StructArray[Order], int]:
    """The array and row in which to write what an entity's commander now tells it."""
    side = f.sides[f.traits[number].side]
    if not side.posts:
        drop_plan(f, state, number)
        wake(state, number)
        return state.orders, number
    time, turn = state.time + side.order_delay, 0
    while turn < ON_THE_WAY - 1 and state.arrivals[number, turn] < time:
        turn += 1
    state.arrivals[number, turn] = time
    orders_by(state, time)
    return state.sent, number * ON_THE_WAY + turn


@jit
def new_order(f: Forces, state: State, number: int) -> Order:
    """That row itself."""
    orders, row = order_slot(f, state, number)
    return orders[row]


@jit(inline=True)
def has_orders_coming(state: State, number: int) -> bool:
    """Whether any is on its way to an entity."""
    return len(state.arrivals) > 0 and state.arrivals[number, 0] < math.inf


@jit(inline=True)
def _deliver(f: Forces, state: State, number: int) -> None:
    """Give an entity the first of the orders on their way to it."""
    first = number * ON_THE_WAY
    order, side = state.sent[first], f.traits[number].side
    alive = state.entities[number].strength > 0
    needless = order.kind == ATTACK and state.entities[order.target].strength == 0
    state.late_orders += side == 0 and f.sides[side].order_delay > 0 and (needless or not alive)
    if not state.broken[side]:
        state.orders[number] = order
        drop_plan(f, state, number)
        wake(state, number)
    for turn in range(ON_THE_WAY - 1):
        state.sent[first + turn] = state.sent[first + turn + 1]
        state.arrivals[number, turn] = state.arrivals[number, turn + 1]
    state.arrivals[number, ON_THE_WAY - 1] = math.inf


@jit(inline=True)
def is_done(f: Forces, state: State, number: int) -> bool:
    """Whether an entity has done the step that it is carrying out."""
    progress, order = state.progress[number], state.orders[number]
    done_by = f.plans.steps[progress.step].done_by
    if progress.ends < math.inf:
        return progress.ends <= state.time + INSTANT
    if done_by == KILL and order.kind == ATTACK:
        dead = state.contacts[f.traits[number].picture, order.target].status == DEAD
        return dead or state.rounds[order.slot] == 0
    return done_by == KILL or (done_by == ARRIVAL and state.entities[number].route_pace == 0)


@jit
def begin_step(f: Forces, state: State, number: int, at: int, time: float) -> None:
    """Give an entity the order of a step that started at this time."""
    step, progress, entity = f.plans.steps[at], state.progress[number], state.entities[number]
    state.orders[number] = f.plans.orders[at]
    order = state.orders[number]
    order.until = min(order.until, time + step.duration)
    order.silent |= entity.on_hold
    progress.step, progress.next, progress.ends = at, at + 1, order.until
    reacts = state.reactive and f.traits[number].party == ENEMY and not order.silent
    if reacts and (order.kind == ROUTE or (order.kind == FIRE_ONLY and step.first_waypoint >= 0)):
        order.kind = REACT
    if step.cancels:
        _drop_route(f, state, number)
    if step.first_waypoint >= 0:
        entity.last_waypoint = step.last_waypoint
        resume_route(f, state, number, step.first_waypoint)


@jit(inline=True)
def _end_step(f: Forces, state: State, number: int) -> None:
    """If its time is up, the entity stops short of the step's points."""
    progress, entity = state.progress[number], state.entities[number]
    if f.plans.steps[progress.step].first_waypoint >= 0 and entity.route_pace > 0:
        resume_route(f, state, number, entity.last_waypoint)
        start_leg(f, state, number, state.time)
        wake(state, number)
    progress.step = -1


@jit(inline=True)
def _is_met(f: Forces, state: State, condition: Condition) -> bool:
    if condition.losses < math.inf:
        lost = 0
        for number in f.plans.members[condition.first : condition.last]:
            traits, left = f.traits[number], state.contacts[condition.picture, number].strength
            if traits.side == f.pictures[condition.picture].side:
                left = state.entities[number].strength
            lost += traits.strength - left
        return lost >= condition.losses
    for enemy in range(len(f.traits) if state.surveyed else 0):
        contact = state.contacts[condition.picture, enemy]
        news = contact.status != UNKNOWN and contact.aged == state.time > 0  # however brief
        if condition.area < 0 and (news or is_tracked(contact)):
            return True
        if condition.area >= 0 and (news or is_placed(contact)):
            x, y = believed_position(state, condition.picture, enemy)
            if contains(f.plans.areas, condition.area, x, y):
                return True
    return False


@jit(inline=True)
def _time_of(f: Forces, state: State, step: Step) -> float:
    """When a step that waits will start, or infinity if that depends on what is yet to happen."""
    for name in f.plans.awaited[step.first_awaited : step.last_awaited]:
        if state.undone[name]:
            return math.inf
    if step.at > state.time + INSTANT or step.condition < 0:
        return step.at
    condition = f.plans.conditions[step.condition]
    if state.met[step.condition] < 0:
        state.met[step.condition] = _is_met(f, state, condition)
        if condition.area >= 0 and not state.met[step.condition]:
            state.watching = True
            for enemy in range(len(f.traits)):
                cue_entry(f, state, state.contacts[condition.picture, enemy])
    return state.time if state.met[step.condition] else math.inf


@jit(inline=True)
def _count_undone(f: Forces, state: State) -> None:
    state.undone[:] = 0
    for number in range(len(f.traits)):
        progress = state.progress[number]
        if not state.entities[number].strength or state.broken[f.traits[number].side]:
            progress.step, progress.next = -1, progress.last
        elif progress.step >= 0 and is_done(f, state, number):
            _end_step(f, state, number)
        for at in range(progress.next - (progress.step >= 0), progress.last):
            if f.plans.steps[at].name >= 0:
                state.undone[f.plans.steps[at].name] += 1
        state.work += 5 * (1 + progress.last - progress.next)


@jit(inline=True)
def _move_on(f: Forces, state: State, number: int) -> bool:
    """Start the first of an entity's later steps that is due, if any is."""
    progress = state.progress[number]
    for at in range(progress.next, progress.last):
        follows = at == progress.next and progress.step < 0
        time = state.time if follows else math.inf
        if f.plans.steps[at].waits:
            time = _time_of(f, state, f.plans.steps[at])
        if time <= state.time + INSTANT:
            begin_step(f, state, number, at, state.time)
            log(f, PHASE, state.time, number, at, -1, (0.0, 0.0, 0.0))
            start_leg(f, state, number, state.time)
            wake(state, number)
            return True
        orders_by(state, time)
    if progress.step >= 0:
        orders_by(state, progress.ends)
    return False


@jit
def follow_orders(f: Forces, state: State) -> None:
    """Deliver the orders that have arrived, and start the steps that are due."""
    state.met[:], state.watching, moved = -1, False, len(f.plans.steps) > 0
    for number in range(len(state.arrivals)):
        while state.arrivals[number, 0] <= state.time + INSTANT:
            _deliver(f, state, number)
    set_cue(state, ORDERS, math.inf)
    for number in range(len(state.arrivals)):
        orders_by(state, state.arrivals[number, 0])
    while moved:
        _count_undone(f, state)
        moved = False
        for number in range(len(f.traits)):
            moved |= _move_on(f, state, number)
