"""Where a commander expects an enemy to go, and where to meet or avoid him.

`sim` is an `Engagement`, `state.part` the part whose turn it is, and x, y its middle.
"""

import math
from typing import Any

from mcts_server.engagement.battle.courses import (
    is_missed,
    leg_at,
    legs_of,
    likeliest,
    nearest_rehearsal,
)
from mcts_server.engagement.battle.geometry import length, nearest_share
from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.pictures import believed_position
from mcts_server.engagement.battle.state import UNKNOWN, State
from mcts_server.engagement.battle.steering import SAFE
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit

WELL_WITHIN = 0.8  # of a range, or of a speed, so that there is something in hand
STEPS = 32  # along each leg of an expected route

Leg = tuple[float, float, float, float]
"""The x and y of its end; its pace, which is 0 past the last; and the seconds spent at rest."""


@jit(inline=True)
def _rehearsed_leg(f: Forces, state: State, enemy: int, course: int, leg: int) -> Leg:
    """Of the rehearsal that fits him best, from where he was last seen."""
    contact, rehearsal = state.contacts[state.picture, enemy], 0
    if contact.status != UNKNOWN:
        rehearsal = nearest_rehearsal(f, state, course, enemy, contact)[0]
    else:
        last = f.plans.rehearsed.shape[1] - 1
        while rehearsal < last and is_missed(f, state, state.picture, enemy, course, rehearsal):
            rehearsal += 1
    legs = legs_of(f, course, rehearsal, enemy)
    at = leg_at(f, legs, contact.time) + leg
    if at >= legs.last:
        return 0.0, 0.0, 0.0, 0.0
    row, end = f.plans.legs[at], f.plans.legs[at + 1].time if at + 1 < legs.last else f.duration
    x, y = row.x + row.vx * (end - row.time), row.y + row.vy * (end - row.time)
    if row.vx != 0 or row.vy != 0:
        return x, y, length(row.vx, row.vy), 0.0
    return x, y, math.inf if at + 1 < legs.last else 0.0, end - max(row.time, contact.time)


@jit
def _leg(sim: Any, state: State, enemy: int, course: int, leg: int) -> Leg:
    """One of an enemy's expected route.

    That is his course or plan, or else his own route if the commander has been told it. Otherwise
    he keeps his heading, or makes for the objective unless he is there, or for the side's middle.
    """
    f: Forces = sim.forces
    contact, traits = state.contacts[state.picture, enemy], f.traits[enemy]
    if legs_of(f, course, 0, enemy).last:
        return _rehearsed_leg(f, state, enemy, course, leg)
    if sim.told and contact.waypoint + leg < traits.last_waypoint:
        point = f.waypoints[contact.waypoint + leg]
        return point.x, point.y, point.pace, 0.0
    if sim.told or leg > 0:
        return 0.0, 0.0, 0.0, 0.0
    if contact.vx != 0 or contact.vy != 0:
        x, y = contact.x + contact.vx * f.duration, contact.y + contact.vy * f.duration
        return x, y, length(contact.vx, contact.vy), 0.0
    if f.objective_radius > 0:
        there = length(contact.x - f.objective_x, contact.y - f.objective_y) <= f.objective_radius
        return f.objective_x, f.objective_y, 0.0 if there else traits.speed, 0.0
    x = y = count = 0.0
    for number in range(f.first[state.side], f.first[state.side + 1]):
        (own_x, own_y), strength = position(state, number), state.entities[number].strength
        x, y, count = x + own_x * strength, y + own_y * strength, count + strength
    return x / count, y / count, traits.speed, 0.0


@jit(inline=True)
def is_expected_to_move(sim: Any, state: State, enemy: int) -> bool:
    """Whether an enemy is, on his likeliest course."""
    return _leg(sim, state, enemy, likeliest(state, 0), 0)[2] > 0


@jit
def interception(
    sim: Any, state: State, enemy: int, course: int, x: float, y: float
) -> tuple[float, float]:
    """The first point of an enemy's expected route that the part can reach before him; or else
    that at which it is least late."""
    part = sim.table[state.part]
    contact, least, found, leg = state.contacts[state.picture, enemy], math.inf, (x, y), 0
    from_x, from_y, time = contact.x, contact.y, contact.time
    start = state.time + sim.forces.sides[part.side].order_delay
    to_x, to_y, pace, rest = _leg(sim, state, enemy, course, 0)
    while pace > 0:
        seconds = length(to_x - from_x, to_y - from_y) / pace + rest
        for step in range(1, STEPS + 1):
            share = step / STEPS
            at = from_x + share * (to_x - from_x), from_y + share * (to_y - from_y)
            arrival = start + length(at[0] - x, at[1] - y) / (WELL_WITHIN * part.speed)
            late = arrival - time - share * seconds
            if late <= 0:
                return at
            if late < least:
                least, found = late, at
        from_x, from_y, time, leg = to_x, to_y, time + seconds, leg + 1
        to_x, to_y, pace, rest = _leg(sim, state, enemy, course, leg)
    return found


@jit
def out_of_the_way(
    sim: Any, state: State, enemy: int, course: int, x: float, y: float
) -> tuple[float, float]:
    """A point beside the nearest leg of an enemy's expected route, well out of his reach."""
    f: Forces = sim.forces
    traits = f.traits[enemy]
    room = max(f.kinds[traits.kind].reach, f.kinds[traits.kind].sensor_range) * SAFE / WELL_WITHIN
    room += length(traits.max_x - traits.min_x, traits.max_y - traits.min_y) / 2 * traits.boxed
    least, found, leg = room, (x, y), 0
    from_x, from_y = believed_position(state, state.picture, enemy)
    to_x, to_y, pace, _ = _leg(sim, state, enemy, course, 0)
    while pace > 0:
        dx, dy = to_x - from_x, to_y - from_y
        share = nearest_share(x - from_x, y - from_y, dx, dy)
        near_x, near_y = from_x + share * dx, from_y + share * dy
        if length(x - near_x, y - near_y) < least and length(dx, dy) > 0:
            least = length(x - near_x, y - near_y)
            left = math.copysign(room / length(dx, dy), dx * (y - from_y) - dy * (x - from_x))
            found = near_x - left * dy, near_y + left * dx
        from_x, from_y, leg = to_x, to_y, leg + 1
        to_x, to_y, pace, _ = _leg(sim, state, enemy, course, leg)
    return found
