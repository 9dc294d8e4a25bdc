"""The one queue, which says what is due next: a cue, an entity, or the timer of a rule."""

import numpy as np

from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit

ORDERS, COURSES, ENTITIES = range(3)  # the places of the two cues, and then of the first entity
_PLACES = 2**14 - 1  # the bits of a key that hold a place in the queue


@jit(inline=True)
def put(state: State, place: int, time: float) -> None:
    """The queue is a tree in which each key is the least below it."""
    queue, key = state.queue, (np.float64(time).view(np.int64) & ~_PLACES) | place
    node, one = np.uint64(len(queue) // 2 + place), np.uint64(1)
    while node:
        queue[node] = key
        key = min(key, queue[node ^ one])
        node >>= one


@jit(inline=True)
def due_time(state: State, number: int) -> float:
    """When an entity next has anything to do."""
    entity = state.entities[number]
    return min(entity.until, entity.look, entity.watch, entity.aim, entity.steer, entity.news)


@jit(inline=True)
def next_due(f: Forces, state: State) -> tuple[int, float]:
    """The first place in the queue, and its time."""
    place, count = state.queue[1] & _PLACES, len(state.entities)
    if place < ENTITIES:
        return place, state.cues[place]
    if place < ENTITIES + count:
        return place, due_time(state, place - ENTITIES)
    return place, state.rules[f.rule_starts[place - ENTITIES - count]]


@jit
def schedule(state: State, number: int) -> None:
    """Put an entity in the queue anew."""
    put(state, ENTITIES + number, due_time(state, number))


@jit(inline=True)
def schedule_rule(f: Forces, state: State, rule: int) -> None:
    """Likewise, a rule's timer, which is its first word."""
    put(state, ENTITIES + len(state.entities) + rule, state.rules[f.rule_starts[rule]])


@jit
def set_cue(state: State, cue: int, time: float) -> None:
    """Say when ORDERS or COURSES are next looked at."""
    state.cues[cue] = time
    put(state, cue, time)


@jit(inline=True)
def orders_by(state: State, time: float) -> None:
    """Have plans, and the orders on their way, looked at no later than `time`."""
    if time < state.cues[ORDERS]:
        set_cue(state, ORDERS, time)


@jit(inline=True)
def unsettle(state: State, number: int) -> None:
    """Have every picture look for an entity, when it is next asked who sees it."""
    for picture in range(state.looks.shape[1]):
        state.looks[number, picture] = 0.0


@jit(inline=True)
def unsettle_holders(state: State, number: int) -> None:
    """Likewise, those whose sensors hold it."""
    for picture in range(state.looks.shape[1]):
        if state.watchers[picture, number] >= 0:
            state.looks[number, picture] = 0.0


@jit(inline=True)
def watch_by(f: Forces, state: State, number: int, picture: int, time: float) -> None:
    """Ask whether a picture's sensors see an entity no later than `time`."""
    entity = state.entities[number]
    for own in picture, f.pictures[picture].side:
        state.looks[number, own] = min(state.looks[number, own], time)
    if time < entity.watch:
        entity.watch = time
        schedule(state, number)


@jit(inline=True)
def aim_by(state: State, number: int, time: float) -> None:
    """Have an entity look for a target no later than `time`, or as soon after as it can fire."""
    entity = state.entities[number]
    time = max(time, entity.ready) if entity.reloading >= entity.strength else time
    if time < entity.aim and entity.strength:
        entity.aim = time
        schedule(state, number)


@jit(inline=True)
def steer_by(state: State, number: int, time: float) -> None:
    """Have an entity think where to go no later than `time`."""
    entity = state.entities[number]
    if time < entity.steer and entity.strength:
        entity.steer = time
        schedule(state, number)


@jit
def wake(state: State, number: int) -> None:
    """Have an entity aim and steer afresh, as it must when its order has changed."""
    aim_by(state, number, state.time)
    steer_by(state, number, state.time)
