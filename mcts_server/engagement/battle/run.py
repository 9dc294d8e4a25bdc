"""A run: whatever the queue has next is done, and the losses of each instant fall at its end."""

import math

from mcts_server.engagement.battle.courses import look_for_courses
from mcts_server.engagement.battle.draws import ANGLE, OFF, uniform
from mcts_server.engagement.battle.fire import volley
from mcts_server.engagement.battle.glimpses import come_into_view
from mcts_server.engagement.battle.hooks import ON_DETECTION, ON_LOSS, ON_TIMER, log, tell, tell_all
from mcts_server.engagement.battle.movement import distance_to, place, position, start_leg
from mcts_server.engagement.battle.order_kinds import ATTACK, ORDER_KINDS, ROUTE, WITHDRAW
from mcts_server.engagement.battle.pictures import tell_commander
from mcts_server.engagement.battle.plans import drop_plan, follow_orders, is_done
from mcts_server.engagement.battle.queue import (
    ENTITIES,
    ORDERS,
    aim_by,
    next_due,
    orders_by,
    schedule,
    schedule_rule,
    wake,
)
from mcts_server.engagement.battle.reports import pass_on
from mcts_server.engagement.battle.sensing import close_eyes, watch
from mcts_server.engagement.battle.state import BREAK, DEAD, DEATH, HELD, INSTANT, State
from mcts_server.engagement.battle.steering import steer
from mcts_server.engagement.battle.tables import ENEMY, OWN, Forces
from mcts_server.errors import SimulatorError
from mcts_server.native import jit

PAUSE = 10_000_000  # about nanoseconds: `advance` then returns, so that a caller can be interrupted


@jit(inline=True)
def _lapse(f: Forces, state: State, number: int) -> None:
    """Put an entity back on its route if its order has run its course."""
    order, traits = state.orders[number], f.traits[number]
    if order.until <= state.time + INSTANT:
        order.kind, order.target, order.until, order.open_at = ROUTE, -1, math.inf, math.inf
        order.types, order.silent = 0, state.entities[number].on_hold
        wake(state, number)
    elif order.kind == ATTACK:
        dead = state.contacts[traits.picture, order.target].status == DEAD
        if dead or state.rounds[order.slot] == 0:
            order.kind, order.target = ROUTE, -1
            state.entities[number].steer = state.time


@jit(inline=True)
def _fire(f: Forces, state: State, number: int) -> None:
    entity, order = state.entities[number], state.orders[number]
    if entity.ready <= state.time + INSTANT:
        entity.reloading = 0
    fired, time = (False, math.inf) if order.silent else volley(f, state, number)
    entity.aim = max(time, state.time + 2 * INSTANT, state.time * (1 + 1e-15))
    engaged = fired or (entity.engaged and entity.reloading >= entity.strength)
    if engaged != entity.engaged and ORDER_KINDS[order.kind].steers:
        entity.steer = state.time
    entity.engaged = engaged


@jit(inline=True)
def _act(f: Forces, state: State, number: int) -> None:
    """Have an entity move on, be seen, be reported, fire and steer, as far as each is due."""
    entity, due = state.entities[number], state.time + INSTANT
    if entity.until <= due:
        start_leg(f, state, number, entity.until)
    if entity.look <= due:
        come_into_view(f, state, number)
    if entity.watch <= due:
        watch(f, state, number)
    if entity.news <= due:
        pass_on(f, state, number)
    if min(entity.aim, entity.steer) <= due:
        _lapse(f, state, number)
    if entity.steer <= due and not ORDER_KINDS[state.orders[number].kind].steers:
        _steer(f, state, number)
    if entity.aim <= due:
        _fire(f, state, number)
    if entity.steer <= due:
        _steer(f, state, number)
    if state.progress[number].step >= 0 and is_done(f, state, number):
        orders_by(state, state.time)
    schedule(state, number)


@jit(inline=True)
def _steer(f: Forces, state: State, number: int) -> None:
    resting = state.entities[number].until == math.inf
    steer(f, state, number)
    if resting and state.entities[number].until < math.inf:
        aim_by(state, number, state.time)  # its next look was set for an entity at rest


@jit
def settle(f: Forces, state: State) -> None:
    """End an instant: remove those who were hit in it, who have had their own shots."""
    for at in range(state.struck_count):
        number = state.struck[at]
        entity, traits = state.entities[number], f.traits[number]
        lost, left = entity.hits, entity.strength - entity.hits
        for slot in range(traits.first_slot, traits.last_slot):  # the dead take theirs with them
            state.rounds[slot] = (
                round(state.rounds[slot] * left / entity.strength, 0) if left else 0.0
            )
        entity.reloading = round(entity.reloading * left / entity.strength)
        entity.strength, entity.hits, state.struck[at] = left, 0, 0
        picture = f.commanders[traits.commander].picture
        tell_commander(state, picture, DEATH, number + (left << 16), lost)
        if len(f.plans.steps):
            orders_by(state, state.time)
        if not left:
            state.living[traits.party] -= 1
            entity.aim = entity.steer = math.inf
            start_leg(f, state, number, state.time)
            close_eyes(f, state, number)
        tell_all(f, state, ON_LOSS, (number, lost))
    state.struck_count = 0
    held = state.inside[OWN] > 0 and state.inside[ENEMY] == 0
    state.taken = min(state.taken, state.time) if held else math.inf


@jit
def break_off(f: Forces, state: State, side: int) -> None:
    """Have a whole side withdraw, and take no more orders."""
    state.broken[side] = True
    log(f, BREAK, state.time, side, -1, -1, (0.0, 0.0, 0.0))
    for number in range(f.first[side], f.first[side + 1]):
        order = state.orders[number]
        order.kind, order.target, order.until = WITHDRAW, -1, math.inf
        drop_plan(f, state, number)
        wake(state, number)


@jit(inline=True)
def is_over(f: Forces, state: State) -> bool:
    """Whether nothing that is still to come can change the reward."""
    lost = state.living[OWN] == 0 and len(f.sides) == 2  # or others may go on fighting
    won = state.living[ENEMY] == 0 and (f.area_radius == 0 or state.living[OWN] == 0)
    return lost or won or state.time >= f.duration


@jit
def _survey(f: Forces, state: State) -> None:
    """Move each entity by its position error, since the first orders were given on reported
    positions. Then let every sensor look, before anybody fires."""
    for number in range(len(f.traits)):
        entity = state.entities[number]
        if entity.error > 0:
            off = entity.error * math.sqrt(-2 * math.log(uniform(f, state, number, OFF)))
            angle, (x, y) = math.tau * uniform(f, state, number, ANGLE), position(state, number)
            place(state, number, x + off * math.cos(angle), y + off * math.sin(angle), state.time)
            start_leg(f, state, number, state.time)
            entity.error = 0.0
    for number in range(len(f.traits)):
        for side in range(len(f.sides) if state.reviews == 0 else 0):
            if state.contacts[side, number].status == HELD:
                tell_all(f, state, ON_DETECTION, (side, number))
        watch(f, state, number)
        schedule(state, number)
    state.surveyed = True
    orders_by(state, state.time)


@jit(inline=True)
def _ring(f: Forces, state: State, rule: int) -> None:
    state.rules[f.rule_starts[rule]] = math.inf
    schedule_rule(f, state, rule)
    tell(f, state, ON_TIMER, rule, ())
    if not state.rules[f.rule_starts[rule]] > state.time + INSTANT:
        raise SimulatorError("a rule's on_timer must set its timer to a later time, or leave it")


@jit
def advance(f: Forces, state: State, until: float, events: int, news: int) -> bool:
    """Let time pass until `until`, the end of the run, or one of these `events` once there have
    been `news` losses and contacts. Returns False if it has only paused, and must be called again.
    """
    if not state.surveyed and state.work < PAUSE:
        _survey(f, state)
    until, settled = min(until, f.duration), False
    while state.work < PAUSE:
        place, time = next_due(f, state)
        if time > state.time + INSTANT:
            if not settled:
                settle(f, state)
                settled = True
                continue  # for the losses may have made something due
            if is_over(f, state) or (state.events & events and state.news >= news):
                break
            state.time = min(time, until)
            if time > until - INSTANT:
                state.time = until
                break
        if place == ORDERS:
            follow_orders(f, state)
        elif place < ENTITIES:
            look_for_courses(f, state)
        elif place < ENTITIES + len(f.traits):
            _act(f, state, place - ENTITIES)
        else:
            _ring(f, state, place - ENTITIES - len(f.traits))
        state.work += 150 + len(f.traits) // 8
        settled = False
    done = state.work < PAUSE
    if done:
        state.events = state.news = 0
    state.work = 0
    return done


@jit
def score(f: Forces, state: State) -> float:
    """The reward of a run that ends in this state, from 0 to 1."""
    reward, friends, everyone = f.base, 0.0, 0.0  # the last two are the value in the area
    for number in range(len(f.traits)):
        entity, traits = state.entities[number], f.traits[number]
        if traits.party not in (OWN, ENEMY):
            continue
        lost = (traits.strength - entity.strength) * traits.value
        reward += f.enemy_weight * lost if traits.party == ENEMY else -f.own_weight * lost
        holds = f.area_radius > 0 and traits.altitude == 0 and f.kinds[traits.kind].armed
        if holds and distance_to(state, number, f.area_x, f.area_y) <= f.area_radius:
            everyone += traits.value * entity.strength
            friends += traits.value * entity.strength * (traits.party == OWN)
    return reward + (f.area_weight * friends / everyone if friends else 0.0)
