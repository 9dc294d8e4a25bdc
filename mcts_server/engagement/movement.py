"""Where entities are, and when each next acts.

An entity moves in straight legs. A leg ends at a waypoint, a turn round no going, or the border of
an area, the objective or a cell of heights. So its speed, cover and view are the same all along.
"""

import math

import numpy as np

from mcts_server.engagement.ground import conditions, next_border, next_cell, way_round
from mcts_server.engagement.layout import CONTACTS, DUG_IN, LEG, LIVING, UNCLAIMED, VX, VY, Y
from mcts_server.native import Struct, jit

NUMBERS = 2**14 - 1  # the bits of a key in the queue that hold an entity's number
_ARRIVED = 1e-3  # m
_RESTLESS = 30.0  # seconds after its last leg for which a kind is still taken to be on the move


@jit(inline=True)
def log(f: Struct, event: int, time: float, actor: int, subject: int, slot: int, at: tuple) -> None:
    """Note an event at (x, y, distance), if such events are being recorded."""
    if f.logs & event:
        row = f.log[min(f.logged, len(f.log) - 1)]
        row.event, row.time, row.actor, row.subject, row.slot = event, time, actor, subject, slot
        row.x, row.y, row.distance = at
        f.logged += 1


@jit(inline=True)
def position(state: Struct, number: int) -> tuple[float, float]:
    """Where an entity is now."""
    entity = state.entities[number]
    seconds = state.time - entity.since
    return entity.x + entity.vx * seconds, entity.y + entity.vy * seconds


@jit(inline=True)
def distance_to(state: Struct, number: int, x: float, y: float) -> float:
    """How far an entity is from a point."""
    own_x, own_y = position(state, number)
    return math.sqrt((own_x - x) * (own_x - x) + (own_y - y) * (own_y - y))


@jit(inline=True)
def schedule(state: Struct, number: int) -> None:
    """Put an entity's next act in the queue: a tree in which each key is the least below it."""
    entity, queue = state.entities[number], state.queue
    key = (np.float64(min(entity.look, entity.until)).view(np.int64) & ~NUMBERS) | number
    node, one = np.uint64(len(state.entities) + number), np.uint64(1)
    while node:
        queue[node] = key
        key = min(key, queue[node ^ one])
        node >>= one


@jit(inline=True)
def rouse(state: Struct, number: int, time: float) -> None:
    """Have an entity look round no later than `time`."""
    entity = state.entities[number]
    if time < entity.look and entity.strength:
        entity.look = time
        schedule(state, number)


@jit(inline=True)
def prompt(state: Struct, number: int, time: float) -> None:
    """Have an entity think again about where to go, no later than `time`."""
    state.entities[number].steer = min(state.entities[number].steer, time)
    rouse(state, number, time)


@jit(inline=True)
def track(state: Struct, number: int) -> None:
    """Copy an entity's motion to the rows that are scanned for the nearest."""
    entity, tracks = state.entities[number], state.tracks
    x = entity.x - entity.vx * entity.since if entity.strength else math.inf
    tracks[LIVING, number] = x
    tracks[CONTACTS, number] = tracks[UNCLAIMED, number] = x if entity.seen else math.inf
    tracks[Y, number] = entity.y - entity.vy * entity.since
    tracks[VX, number], tracks[VY, number] = entity.vx, entity.vy


@jit(inline=True)
def crossing(x: float, y: float, dx: float, dy: float, radius: float, least: float) -> float:
    """The first multiple above `least` of a step from x, y that ends `radius` from the origin."""
    square, inward = dx * dx + dy * dy, -(x * dx + y * dy)
    room = inward * inward - square * (x * x + y * y - radius * radius)
    if room > 0:
        half = math.sqrt(room)
        if inward - half > least * square:
            return (inward - half) / square
        if inward + half > least * square:
            return (inward + half) / square
    return math.inf


@jit
def start_leg(f: Struct, state: Struct, number: int, now: float) -> None:
    """End an entity's leg at `now`, and start the next: along its route, or to its goal."""
    entity, traits, ground = state.entities[number], f.traits[number], f.ground
    if entity.until < math.inf and now > entity.since:
        entity.x += entity.vx * (now - entity.since)
        entity.y += entity.vy * (now - entity.since)
        entity.dug_in = False
    entity.vx, entity.vy, entity.since, entity.until = 0.0, 0.0, now, math.inf
    rough = len(ground.areas) > 0 and traits.altitude == 0
    while True:
        if entity.on_route:
            entity.pace = 0.0
            if entity.waypoint < traits.last_waypoint:
                point = f.waypoints[entity.waypoint]
                entity.goal_x, entity.goal_y, entity.pace = point.x, point.y, point.pace
        x, y, dx, dy, share = entity.goal_x, entity.goal_y, 0.0, 0.0, 1.0
        if entity.pace > 0 and entity.strength:
            if rough:
                x, y = way_round(ground, entity.x, entity.y, x, y)
            dx, dy = x - entity.x, y - entity.y
        length = math.sqrt(dx * dx + dy * dy)
        if rough:
            share = next_border(ground, entity.x, entity.y, dx, dy, False)
        if ground.block > 0:
            share = min(share, next_cell(ground, entity.x, entity.y, dx, dy))
        if f.area_radius > 0:
            x, y = entity.x - f.area_x, entity.y - f.area_y
            share = min(share, crossing(x, y, dx, dy, f.area_radius, _ARRIVED / length))
        x, y = entity.x + dx * share / 2, entity.y + dy * share / 2
        entity.exposure, entity.visibility, going = (
            conditions(ground, x, y) if rough else (1.0, 1.0, 1.0)
        )
        if length > _ARRIVED and going > 0:
            speed = entity.pace * going
            entity.vx, entity.vy = dx * (speed / length), dy * (speed / length)
            entity.until = now + max(share * length / speed, now * 1e-15)
            break
        if entity.pace == 0 or not entity.strength:
            break
        entity.pace = 0.0  # it has arrived, or come as near as it can
        entity.waypoint += entity.on_route
    if entity.until < math.inf:
        if state.moving[traits.kind] <= now:  # the enemy has been counting on its standing still
            for enemy in range(f.first[1 - traits.side], f.first[2 - traits.side]):
                state.entities[enemy].unseen = 0.0
                prompt(state, enemy, state.time)
        state.moving[traits.kind] = max(state.moving[traits.kind], entity.until + _RESTLESS)
    elif entity.dug_in:
        entity.exposure *= DUG_IN
        entity.visibility *= DUG_IN
    inside = entity.strength > 0 and (x - f.area_x) ** 2 + (y - f.area_y) ** 2 < f.area_radius**2
    state.inside[traits.side] += inside - entity.inside
    entity.inside = inside
    track(state, number)
    schedule(state, number)
    log(f, LEG, now, number, -1, -1, (entity.x, entity.y, 0.0))


@jit(inline=True)
def place(state: Struct, number: int, x: float, y: float, time: float) -> None:
    """Put an entity at a point at a time, back on its route. `deploy` then sets it going."""
    entity = state.entities[number]
    entity.x, entity.y, entity.since, entity.until = x, y, time, math.inf
    entity.vx, entity.vy, entity.on_route = 0.0, 0.0, True
