"""Where each option to move sends a part, given its side's picture.

`sim` is an `Engagement`, `state.part` the part whose turn it is, and x, y its middle.
"""

import math
from typing import Any

from mcts_server.engagement.battle.geometry import length, nearest_share
from mcts_server.engagement.battle.movement import distance_to, position
from mcts_server.engagement.battle.pictures import (
    believed_position,
    fights,
    foe_numbers,
    is_placed,
)
from mcts_server.engagement.battle.relief import is_open
from mcts_server.engagement.battle.state import DEAD, HELD, State
from mcts_server.engagement.battle.steering import SAFE
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.command import options
from mcts_server.native import jit

_FLANK = math.radians(70)
_BEARINGS = 24  # that are tried for ground that overlooks a point
_WELL_WITHIN = 0.8  # of a range, or of a speed, so that there is something in hand
_SPREAD = 0.2  # of its weapons' range: how far from its destination a part may spread
_STEPS = 32  # along each leg of an expected route
_PLACED, _UNHELD, _MOBILE = range(3)  # which enemies to consider


@jit
def _nearest_enemy(sim: Any, state: State, wanted: int, x: float, y: float) -> int:
    """The nearest of those `wanted` that the side does not know to be dead, or -1."""
    f: Forces = sim.forces
    own, least, found = sim.members[sim.table[state.part].first], math.inf, -1
    side = f.traits[own].side
    for enemy in foe_numbers(f, own):
        contact, traits = state.contacts[side, enemy], f.traits[enemy]
        fits = is_placed(contact), contact.status != HELD, traits.speed > 0
        if fits[wanted] and contact.status != DEAD and fights(f, own, traits.kind):
            to_x, to_y = believed_position(state, side, enemy)
            nearer = length(to_x - x, to_y - y) < least
            if nearer and (wanted != _MOBILE or _leg(sim, state, side, enemy, 0)[2] > 0):
                least, found = length(to_x - x, to_y - y), enemy
    return found


@jit
def _leg(sim: Any, state: State, side: int, enemy: int, leg: int) -> tuple[float, float, float]:
    """The end and the pace of a leg of an enemy's expected route; the pace is 0 past its last.

    That is his own route, if the side has been told it. Otherwise he keeps his heading, or makes
    for the objective unless he is there, or for the middle of the side.
    """
    f: Forces = sim.forces
    contact, traits = state.contacts[side, enemy], f.traits[enemy]
    if sim.told and contact.waypoint + leg < traits.last_waypoint:
        point = f.waypoints[contact.waypoint + leg]
        return point.x, point.y, point.pace
    if sim.told or leg > 0:
        return 0.0, 0.0, 0.0
    if contact.vx != 0 or contact.vy != 0:
        x, y = contact.x + contact.vx * f.duration, contact.y + contact.vy * f.duration
        return x, y, length(contact.vx, contact.vy)
    if f.objective_radius > 0:
        there = length(contact.x - f.objective_x, contact.y - f.objective_y) <= f.objective_radius
        return f.objective_x, f.objective_y, 0.0 if there else traits.speed
    x = y = count = 0.0
    for number in range(f.first[side], f.first[side + 1]):
        (own_x, own_y), strength = position(state, number), state.entities[number].strength
        x, y, count = x + own_x * strength, y + own_y * strength, count + strength
    return x / count, y / count, traits.speed


@jit
def _interception(sim: Any, state: State, enemy: int, x: float, y: float) -> tuple[float, float]:
    """The first point of an enemy's expected route that the part can reach before him; or else
    that at which it is least late."""
    part = sim.table[state.part]
    contact, least, found, leg = state.contacts[part.side, enemy], math.inf, (x, y), 0
    from_x, from_y, time = contact.x, contact.y, contact.time
    to_x, to_y, pace = _leg(sim, state, part.side, enemy, 0)
    while pace > 0:
        seconds = length(to_x - from_x, to_y - from_y) / pace
        for step in range(1, _STEPS + 1):
            share = step / _STEPS
            at = from_x + share * (to_x - from_x), from_y + share * (to_y - from_y)
            arrival = state.time + length(at[0] - x, at[1] - y) / (_WELL_WITHIN * part.speed)
            late = arrival - time - share * seconds
            if late <= 0:
                return at
            if late < least:
                least, found = late, at
        from_x, from_y, time, leg = to_x, to_y, time + seconds, leg + 1
        to_x, to_y, pace = _leg(sim, state, part.side, enemy, leg)
    return found


@jit
def _out_of_the_way(sim: Any, state: State, enemy: int, x: float, y: float) -> tuple[float, float]:
    """A point beside the nearest leg of an enemy's expected route, well out of his reach."""
    f: Forces = sim.forces
    side, traits = sim.table[state.part].side, f.traits[enemy]
    room = max(f.kinds[traits.kind].reach, f.kinds[traits.kind].sensor_range) * SAFE / _WELL_WITHIN
    room += length(traits.max_x - traits.min_x, traits.max_y - traits.min_y) / 2 * traits.boxed
    least, found, leg = room, (x, y), 0
    from_x, from_y = believed_position(state, side, enemy)
    to_x, to_y, pace = _leg(sim, state, side, enemy, 0)
    while pace > 0:
        dx, dy = to_x - from_x, to_y - from_y
        share = nearest_share(x - from_x, y - from_y, dx, dy)
        near_x, near_y = from_x + share * dx, from_y + share * dy
        if length(x - near_x, y - near_y) < least and length(dx, dy) > 0:
            least = length(x - near_x, y - near_y)
            left = math.copysign(room / length(dx, dy), dx * (y - from_y) - dy * (x - from_x))
            found = near_x - left * dy, near_y + left * dx
        from_x, from_y, leg = to_x, to_y, leg + 1
        to_x, to_y, pace = _leg(sim, state, side, enemy, leg)
    return found


@jit
def _overlooking(f: Forces, eye: tuple, at: tuple, radius: float) -> tuple[float, float]:
    """The point this far from `at`, and nearest `eye`, that has a line of sight to it; or `eye`."""
    bearing = math.atan2(eye[1] - at[1], eye[0] - at[0])
    for turn in range(_BEARINGS):  # ever further round, to the right and the left by turns
        angle = bearing + (turn + 1) // 2 * (turn % 2 * 2 - 1) * math.tau / _BEARINGS
        x, y = at[0] + radius * math.cos(angle), at[1] + radius * math.sin(angle)
        if is_open(f.relief, (x, y, eye[2]), (at[0], at[1], 0.0)):
            return x, y
    return eye[0], eye[1]


@jit(inline=True)
def _nearest_friend(f: Forces, state: State, side: int, x: float, y: float) -> tuple[float, float]:
    least, found = math.inf, (x, y)
    for number in range(f.first[side], f.first[side + 1]):
        if state.entities[number].strength and distance_to(state, number, x, y) < least:
            least, found = distance_to(state, number, x, y), position(state, number)
    return found


@jit(inline=True)
def _nearest_shelter(f: Forces, x: float, y: float) -> tuple[float, float, float]:
    least, found = math.inf, (x, y, 0.0)
    for shelter in f.areas.shelters:
        if length(shelter.x - x, shelter.y - y) < least:
            least = length(shelter.x - x, shelter.y - y)
            found = shelter.x, shelter.y, 0.9 * shelter.radius
    return found


@jit
def enemy_meant(sim: Any, state: State, option: int, x: float, y: float) -> int:
    """The enemy from whom an option from OVERWATCH on takes its point, or -1."""
    wanted = _MOBILE if option >= options.BLOCK else _UNHELD if option >= options.LOOK else _PLACED
    enemy = _nearest_enemy(sim, state, wanted, x, y)
    if enemy < 0 and wanted == _PLACED:
        return _nearest_enemy(sim, state, _UNHELD, x, y)
    return enemy


@jit
def destination(sim: Any, state: State, option: int, x: float, y: float) -> tuple:
    """Where an option sends the part, and how far from there it may spread."""
    f: Forces = sim.forces
    part = sim.table[state.part]
    if option == options.OBJECTIVE:
        return f.area_x, f.area_y, 0.7 * f.area_radius
    if option == options.COVER:
        return _nearest_shelter(f, x, y)
    enemy, spread = enemy_meant(sim, state, option, x, y), _SPREAD * part.reach
    if enemy < 0:
        return x, y, math.inf
    at, eye = believed_position(state, part.side, enemy), (x, y, part.altitude)
    if option == options.ASIDE:
        return (*_out_of_the_way(sim, state, enemy, x, y), spread)
    if option >= options.BLOCK:
        return (*_interception(sim, state, enemy, x, y), spread)
    if option == options.SEARCH:
        return (*at, spread)
    if option == options.FRIENDS:
        return (*_nearest_friend(f, state, part.side, *at), spread)
    if option in (options.LOOK, options.OVERWATCH):
        radius = _WELL_WITHIN * (part.sight if option == options.LOOK else part.reach)
        return (*_overlooking(f, eye, at, radius), f.relief.cell / 4)
    angle = math.atan2(y - at[1], x - at[0]) + (_FLANK if option == options.RIGHT else -_FLANK)
    radius = _WELL_WITHIN * part.reach
    return at[0] + radius * math.cos(angle), at[1] + radius * math.sin(angle), spread
