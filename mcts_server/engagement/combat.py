"""A run: entities act in turn, each when its leg ends or it is due to look round or to fire."""

import math
from typing import Any

from mcts_server.engagement.fire import choose_target, shoot, uniform
from mcts_server.engagement.layout import (
    ASSAULT,
    ATTACK,
    BREAK,
    CONCENTRATE,
    CONTACTS,
    DEATH,
    INSTANT,
    REACT,
    ROUTE,
    UNCLAIMED,
    WITHDRAW,
)
from mcts_server.engagement.movement import (
    NUMBERS,
    distance_to,
    log,
    place,
    position,
    prompt,
    schedule,
    start_leg,
    track,
)
from mcts_server.engagement.sensing import alert, come_into_view, look_round, reveal, time_unseen
from mcts_server.engagement.steering import steer
from mcts_server.native import Struct, jit, mix

PAUSE = 10_000_000  # about nanoseconds: `advance` then returns, so that a caller can be interrupted
_TRIES = 32  # at placing a hidden enemy out of sight
_WEST, _SOUTH, _OFF, _ANGLE = -1, -64, -128, -129  # draws; those from 0 up are of toughness


@jit(inline=True)
def shuffle(f: Struct, state: Struct, rng: Any) -> None:
    """Draw afresh the random numbers of the rest of the run."""
    state.key = int(rng.random() * 2**53)
    for number in range(len(f.traits)):
        entity = state.entities[number]
        entity.toughness = 1 / uniform(f, state, number, entity.strength)


@jit
def deploy(f: Struct, state: Struct, rng: Any, reactive: float, true: bool) -> None:
    """Draw all that is left to chance: the `true` start of a run, or else all that the commander
    cannot know. The enemy is `reactive` with this probability.

    An undetected enemy starts in its box, or where a sampled world has it, and has followed its
    route since. If the commander's sensors would then reach it, another place is tried.
    """
    own, reacts = state.commander, rng.random() < reactive or (state.shown and reactive > 0)
    shuffle(f, state, rng)
    world, secrets = rng.randrange(len(f.worlds)), False
    for kind in range(len(f.kinds)):
        state.moving[kind], state.near[kind], state.ranges[kind] = 0.0, -1, 0.0
    for number in range(len(f.traits)):
        entity = state.entities[number]
        entity.look = state.time if entity.strength else math.inf
        entity.steer = entity.unseen = 0.0
    for turn in range(len(f.traits)):  # the commander's side first, since its sensors are needed
        number = (f.first[own] + turn) % len(f.traits)
        entity, traits, order = state.entities[number], f.traits[number], state.orders[number]
        hidden = traits.side != own and not entity.seen and not true
        if traits.side != own and not state.broken[traits.side]:
            state.orders[number] = f.orders[number]
            if reacts and order.kind == ROUTE:
                order.kind = REACT
        for attempt in range(_TRIES):
            if hidden or (true and not traits.located):
                west = uniform(f, state, number, _WEST - attempt)
                south = uniform(f, state, number, _SOUTH - attempt)
                x = traits.max_x - (traits.max_x - traits.min_x) * west
                y = traits.max_y - (traits.max_y - traits.min_y) * south
                if hidden and traits.world >= 0:
                    row = (world + attempt) % len(f.worlds)
                    x, y = f.worlds[row, traits.world, 0], f.worlds[row, traits.world, 1]
                place(state, number, x, y, 0.0)
                entity.waypoint = traits.first_waypoint
                entity.dug_in, entity.ready = f.entities[number].dug_in, 0.0
                entity.fired = entity.engaged = False
                for slot in range(traits.first_slot, traits.last_slot):
                    state.rounds[slot] = f.rounds[slot]
            time = 0.0 if hidden else state.time
            while time <= state.time:
                start_leg(f, state, number, time)
                time = entity.until
            if not hidden or time_unseen(f, state, number) > 0:
                break
        secrets |= hidden
    for number in range(f.first[own], f.first[own + 1]):  # whom the enemy has seen is secret too
        entity = state.entities[number]
        if secrets:
            entity.seen = f.entities[number].seen
        if entity.strength and not entity.seen and time_unseen(f, state, number) == 0:
            entity.seen = True
        track(state, number)
    state.work, state.alerted[0], state.alerted[1] = 0, 0.0, 0.0


@jit(inline=True)
def _act(f: Struct, state: Struct, number: int) -> None:
    """Have an entity move on, look round, steer and fire, as far as each is due."""
    entity, order, due = state.entities[number], state.orders[number], state.time + INSTANT
    if order.kind == ATTACK and not (
        state.entities[order.target].strength and state.rounds[order.slot]
    ):
        order.kind, order.target, entity.steer = ROUTE, -1, 0.0
    manoeuvres = order.kind == ATTACK or order.kind >= ASSAULT
    if entity.until <= due:
        visibility = entity.visibility
        start_leg(f, state, number, entity.until)
        if f.ground.block > 0:
            come_into_view(f, state, number)
        if entity.visibility > visibility:
            entity.unseen = 0.0
        if min(entity.look, entity.steer) > due and (entity.seen or entity.unseen > due):
            return
    if entity.steer <= due and not manoeuvres:
        entity.steer = steer(f, state, number)
    loaded = entity.ready <= due and not order.silent
    aim, slot, distance, wait = -1, -1, 0.0, math.inf if order.silent else 0.0
    if loaded or entity.steer <= due:
        look_round(f, state, number)
    if loaded:
        aim, slot, distance, wait = choose_target(f, state, number, order.kind >= CONCENTRATE)
        if manoeuvres and entity.engaged != (aim >= 0):
            entity.steer = 0.0
        entity.engaged = aim >= 0
    if entity.steer <= due:
        resting = entity.until == math.inf
        entity.steer = steer(f, state, number)
        if resting and entity.until < math.inf and aim < 0 and loaded:
            wait = 0.0  # it was worked out for an entity at rest
    if aim >= 0:
        shoot(f, state, slot, aim, distance, wait)
        wait = 0.0
    seconds = min(entity.steer - state.time, max(wait, entity.ready - state.time))
    if not entity.seen and entity.unseen <= due:
        unseen = time_unseen(f, state, number)
        entity.unseen = state.time + unseen
        if unseen == 0:
            reveal(f, state, number)
    if not entity.seen:
        seconds = min(seconds, entity.unseen - state.time)
    entity.look = state.time + max(seconds, 2 * INSTANT, state.time * 1e-15)
    schedule(state, number)


@jit
def settle(f: Struct, state: Struct) -> None:
    """End an instant: remove those who were hit in it, who have had their own shots."""
    for at in range(state.struck_count):
        number = state.struck[at]
        entity, traits = state.entities[number], f.traits[number]
        state.struck[at], entity.claimed = 0, 0.0
        state.tracks[UNCLAIMED, number] = state.tracks[CONTACTS, number]
        if entity.hits == 0:
            continue
        side = traits.side
        entity.strength -= entity.hits
        state.tally[traits.losses] += entity.hits
        state.value_lost[side] += entity.hits * traits.value
        state.morale[side] -= entity.hits * traits.armed
        state.story = mix(state.story, number + (entity.strength << 16))
        state.events |= DEATH
        state.news += entity.hits
        entity.hits = 0
        if entity.strength == 0:
            state.living[side] -= 1
            alert(f, state, 1 - side)
            entity.look = math.inf
            start_leg(f, state, number, state.time)
    state.struck_count = 0
    for side in range(2):
        if state.morale[side] <= 0 and not state.broken[side]:
            state.broken[side] = True
            log(f, BREAK, state.time, side, -1, -1, (0.0, 0.0, 0.0))
            for number in range(f.first[side], f.first[side + 1]):
                state.orders[number].kind, state.orders[number].target = WITHDRAW, -1
                prompt(state, number, state.time)
    held = state.inside[0] > 0 and state.inside[1] == 0
    state.taken = min(state.taken, state.time) if held else math.inf


@jit(inline=True)
def is_over(f: Struct, state: Struct) -> bool:
    """Whether nothing that is still to come can change the reward."""
    beaten = state.living[0] == 0 or (state.living[1] == 0 and f.area_radius == 0)
    return beaten or state.time >= f.duration


@jit
def advance(f: Struct, state: Struct, until: float, events: int, news: int) -> bool:
    """Let time pass until `until`, the end of the run, or one of these `events` once there have
    been `news` losses and contacts. Returns False if it has only paused, and must be called again.
    """
    if not state.begun:  # the first orders were given on reported positions
        state.begun = True
        for number in range(len(f.traits)):
            if f.traits[number].error > 0:
                off = (
                    math.sqrt(-2 * math.log(uniform(f, state, number, _OFF)))
                    * f.traits[number].error
                )
                angle, (x, y) = (
                    math.tau * uniform(f, state, number, _ANGLE),
                    position(state, number),
                )
                place(state, number, x + off * math.cos(angle), y + off * math.sin(angle), 0.0)
                start_leg(f, state, number, 0.0)
    until, settled = min(until, f.duration), False
    while state.work < PAUSE:
        number = state.queue[1] & NUMBERS
        time = min(state.entities[number].look, state.entities[number].until)
        if time > state.time + INSTANT:
            if not settled:
                settle(f, state)
                settled = True
                if is_over(f, state) or (state.events & events and state.news >= news):
                    break
                continue
            state.time = min(time, until)
            if time > until - INSTANT:
                state.time = until
                break
        _act(f, state, number)
        state.work += 150 + len(f.traits) // 8
        settled = False
    if settled:
        state.events = state.news = 0
    state.work = 0
    return settled


@jit
def score(f: Struct, state: Struct) -> float:
    """The reward of a run that ends in this state, from 0 to 1."""
    reward = f.base + f.enemy_weight * state.value_lost[1] - f.own_weight * state.value_lost[0]
    friends = everyone = 0.0  # in the area
    for number in range(len(f.traits) if f.area_radius > 0 else 0):
        if distance_to(state, number, f.area_x, f.area_y) <= f.area_radius:
            value = f.traits[number].value * state.entities[number].strength
            friends, everyone = friends + value * (number < f.first[1]), everyone + value
    return reward + (f.area_weight * friends / everyone if friends else 0.0)
