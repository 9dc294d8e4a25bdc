"""Where entities truly are.

An entity moves in straight legs. A leg ends at a waypoint, a turn round no going, or the border of
an area or the objective. So its speed and cover are the same all along.
"""

import math

from mcts_server.engagement.battle.areas import conditions
from mcts_server.engagement.battle.geometry import crossing, first_border, length
from mcts_server.engagement.battle.hooks import ON_LEG, log, tell_all
from mcts_server.engagement.battle.paths import LEAVING, STRAIGHT, UNPLANNED, plan_way
from mcts_server.engagement.battle.queue import aim_by, schedule, unsettle, watch_by
from mcts_server.engagement.battle.state import LEG, Entity, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.tracks import plot, truth
from mcts_server.native import jit

_ARRIVED = 1e-3  # m
_SAME_WAY = 0.25  # of the distance to go: a goal that moves less is reached by the same turns


@jit(inline=True)
def position(state: State, number: int) -> tuple[float, float]:
    """Where an entity is now."""
    entity = state.entities[number]
    seconds = state.time - entity.since
    return entity.x + entity.vx * seconds, entity.y + entity.vy * seconds


@jit(inline=True)
def motion(state: State, number: int) -> tuple[float, float, float, float]:
    """Its x, y, vx and vy."""
    return (*position(state, number), state.entities[number].vx, state.entities[number].vy)


@jit(inline=True)
def distance_to(state: State, number: int, x: float, y: float) -> float:
    """How far an entity is from a point."""
    own_x, own_y = position(state, number)
    return length(own_x - x, own_y - y)


@jit(inline=True)
def top_speed(f: Forces, state: State, number: int) -> float:
    """The fastest that an entity can go, and that its order allows."""
    return min(f.traits[number].speed, state.orders[number].speed)


@jit(inline=True)
def place(state: State, number: int, x: float, y: float, time: float) -> None:
    """Put an entity at a point at a time, at rest. `deploy` then sets it going."""
    entity = state.entities[number]
    entity.x, entity.y, entity.since, entity.until = x, y, time, math.inf
    entity.vx, entity.vy, entity.turn = 0.0, 0.0, UNPLANNED
    entity.end_x, entity.end_y, entity.last_turn = x, y, UNPLANNED


@jit(inline=True)
def head_for(entity: Entity, x: float, y: float, pace: float) -> None:
    """Give an entity a goal for its next leg."""
    shift = length(x - entity.goal_x, y - entity.goal_y)
    if entity.turn < 0 or not shift < _SAME_WAY * length(x - entity.x, y - entity.y):
        entity.turn = UNPLANNED
    entity.goal_x, entity.goal_y, entity.pace = x, y, pace


@jit(inline=True)
def follow_route(entity: Entity) -> None:
    """Have its next leg go on along its route."""
    entity.on_route = True
    head_for(entity, entity.route_x, entity.route_y, entity.route_pace)


@jit(inline=True)
def resume_route(f: Forces, state: State, number: int, waypoint: int) -> None:
    """Likewise, from this row of `f.waypoints`."""
    entity = state.entities[number]
    entity.waypoint, entity.route_x, entity.route_y, entity.route_pace = waypoint, 0.0, 0.0, 0.0
    if waypoint < entity.last_waypoint:
        point = f.waypoints[waypoint]
        entity.route_x, entity.route_y, entity.route_pace = point.x, point.y, point.pace
    follow_route(entity)


@jit(inline=True)
def _step_ahead(f: Forces, state: State, number: int) -> tuple[float, float]:
    """From an entity to the next point of its way, past any that it has reached; or nothing."""
    entity, obstacles = state.entities[number], f.obstacles
    while entity.pace > 0 and entity.strength:
        if entity.turn == UNPLANNED:
            way = STRAIGHT, STRAIGHT, entity.goal_x, entity.goal_y
            if len(obstacles.turns) and f.traits[number].altitude == 0:
                way = plan_way(obstacles, entity.x, entity.y, entity.goal_x, entity.goal_y)
                state.work += 2000
            entity.turn, entity.last_turn, entity.end_x, entity.end_y = way
        x, y = entity.end_x, entity.end_y
        if entity.turn >= 0:
            x, y = obstacles.turns[entity.turn, 0], obstacles.turns[entity.turn, 1]
        if length(x - entity.x, y - entity.y) > _ARRIVED:
            return x - entity.x, y - entity.y
        if entity.turn == STRAIGHT:  # it has arrived, or come as near as it can
            entity.pace = 0.0
            if entity.on_route:
                resume_route(f, state, number, entity.waypoint + 1)
        elif entity.turn in (LEAVING, entity.last_turn):
            entity.x, entity.y, entity.turn = x, y, UNPLANNED
        else:
            entity.turn = obstacles.following[entity.turn, entity.last_turn]
    return 0.0, 0.0


@jit(inline=True)
def _share_of_leg(f: Forces, entity: Entity, dx: float, dy: float, rough: bool) -> float:
    """The share of a step before the first border that ends a leg."""
    share, least = 1.0, _ARRIVED / length(dx, dy)
    if f.area_radius > 0:
        x, y = entity.x - f.area_x, entity.y - f.area_y
        share = min(share, crossing(x, y, dx, dy, f.area_radius, least))
    if rough:
        dx, dy = dx * share, dy * share
        share *= first_border(f.areas.polygons, entity.x, entity.y, dx, dy, least / share)[0]
    return share


@jit
def start_leg(f: Forces, state: State, number: int, now: float) -> None:
    """End an entity's leg at `now`, and start the next."""
    entity, traits = state.entities[number], f.traits[number]
    resting, visibility = entity.until == math.inf, entity.visibility
    if not resting and now > entity.since:
        entity.x += entity.vx * (now - entity.since)
        entity.y += entity.vy * (now - entity.since)
        entity.moved = now
    dx, dy = _step_ahead(f, state, number)
    moves, rough = dx != 0 or dy != 0, len(f.areas.factors) > 0 and traits.altitude == 0
    share = _share_of_leg(f, entity, dx, dy, rough) if moves else 0.0
    x, y = entity.x + dx * share / 2, entity.y + dy * share / 2
    factors = conditions(f.areas, x, y) if rough else (1.0, 1.0, 1.0)
    entity.exposure, entity.visibility, entity.going = factors
    entity.rate_of_fire, entity.since, entity.until = 1.0, now, now if moves else math.inf
    tell_all(f, state, ON_LEG, (number,))
    entity.vx = entity.vy = 0.0
    entity.until, entity.limit = math.inf, state.orders[number].speed
    if moves and entity.going > 0:
        rate = min(entity.pace * entity.going, entity.limit) / length(dx, dy)
        entity.vx, entity.vy = dx * rate, dy * rate
        entity.until = now + max(share / rate, now * 1e-15)

    counts = entity.strength > 0 and traits.altitude == 0 and f.kinds[traits.kind].armed != 0
    inside = counts and (x - f.area_x) ** 2 + (y - f.area_y) ** 2 < f.area_radius**2
    state.inside[traits.party] += inside - entity.inside
    entity.inside = inside
    if entity.held or (resting and moves) or entity.visibility > visibility:
        entity.watch = min(entity.watch, state.time)
    if f.reporting and ((resting and moves) or entity.visibility != visibility):
        unsettle(state, number)
    if f.masked and resting == moves:  # it sets off, or halts
        entity.look = state.time
    track = entity.x if entity.strength else math.inf, entity.y, entity.vx, entity.vy, now
    if plot(state, truth(state), number, traits.kind, track):
        _watch_foes(f, state, traits.kind)
    schedule(state, number)
    at = entity.x, entity.y, entity.visibility
    log(f, LEG, now, number, state.progress[number].next, entity.waypoint, at)


@jit
def new_leg(f: Forces, state: State, number: int) -> None:
    """Have an entity take its factors anew, for what is left of its leg and of its reloading."""
    entity = state.entities[number]
    to_do = max(entity.ready - state.time, 0.0) * entity.rate_of_fire
    start_leg(f, state, number, state.time)
    entity.ready = state.time + to_do / entity.rate_of_fire
    aim_by(state, number, state.time)


@jit
def travel(f: Forces, state: State, number: int, x: float, y: float, time: float) -> float:
    """Take an entity to a point from this time, while nothing else happens. Returns the arrival."""
    entity = state.entities[number]
    head_for(entity, x, y, f.traits[number].speed)
    while True:
        start_leg(f, state, number, time)
        if entity.until == math.inf:
            return time
        time = entity.until


@jit
def _watch_foes(f: Forces, state: State, index: int) -> None:
    """The sensors of a kind have begun to move."""
    kind = f.kinds[index]
    for foe in range(kind.first_foe, kind.last_foe):
        if kind.sensor_range > 0 and f.hostile[kind.stance, foe]:
            for number in range(f.kinds[foe].first, f.kinds[foe].last):
                unsettle(state, number)
                watch_by(f, state, number, kind.side, state.time)
