"""Where each option to move sends a part, given its commander's picture.

`sim` is an `Engagement`, `state.part` the part whose turn it is, and x, y its middle.
"""

import math
from typing import Any

from mcts_server.engagement.battle.courses import legs_of, likeliest, rehearsed
from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.movement import distance_to, position
from mcts_server.engagement.battle.pictures import (
    believed_position,
    fights,
    foe_numbers,
    is_placed,
    is_tracked,
)
from mcts_server.engagement.battle.relief import is_open
from mcts_server.engagement.battle.state import DEAD, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.command import options
from mcts_server.engagement.command.expected_routes import (
    STEPS,
    WELL_WITHIN,
    interception,
    is_expected_to_move,
    out_of_the_way,
)
from mcts_server.native import jit

_FLANK = math.radians(70)
_BEARINGS = 24  # that are tried for ground that overlooks a point
_IN_VIEW = 0.6  # of a sensor's range: how far from a course to watch it
_PARTED = 200.0  # m between two courses that can be told apart
_SPREAD = 0.2  # of its weapons' range: how far from its destination a part may spread
_PLACED, _UNHELD, _MOBILE = range(3)  # which enemies to consider


@jit
def _nearest_enemy(sim: Any, state: State, wanted: int, x: float, y: float) -> int:
    """The nearest of those `wanted` that the commander does not know to be dead, or -1."""
    f: Forces = sim.forces
    own, least, found = sim.members[sim.table[state.part].first], math.inf, -1
    for enemy in foe_numbers(f, own):
        contact, traits = state.contacts[state.picture, enemy], f.traits[enemy]
        fits = is_placed(contact), not is_tracked(contact), traits.speed > 0
        if fits[wanted] and contact.status != DEAD and fights(f, own, traits.kind):
            to_x, to_y = believed_position(state, state.picture, enemy)
            nearer = length(to_x - x, to_y - y) < least
            if nearer and (wanted != _MOBILE or is_expected_to_move(sim, state, enemy)):
                least, found = length(to_x - x, to_y - y), enemy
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


@jit
def _lookout(sim: Any, state: State, x: float, y: float) -> tuple[float, float]:
    """The point from which the part would soonest see one of the enemy's two likeliest courses,
    once they have parted; or else that at which it is least late."""
    f: Forces = sim.forces
    part, soonest, found = sim.table[state.part], math.inf, (x, y)
    sight, eye = _IN_VIEW * part.sight, (x, y, part.altitude)
    first = likeliest(state, 0)
    second = likeliest(state, first)
    for party in f.plans.parties:
        enemy = f.plans.members[party.first]
        for step in range(1, STEPS):
            time = state.time + (f.duration - state.time) * step / STEPS
            one = rehearsed(f, legs_of(f, first, 0, enemy), time)
            other = rehearsed(f, legs_of(f, second, 0, enemy), time)
            if second == 0 or length(one[0] - other[0], one[1] - other[1]) < _PARTED:
                continue
            for at in one[:2], other[:2]:
                post = _overlooking(f, eye, at, min(sight, length(at[0] - x, at[1] - y)))
                arrival = state.time + length(post[0] - x, post[1] - y) / part.speed
                when = time if arrival <= time else f.duration + arrival - time
                if when < soonest:
                    soonest, found = when, post
    return found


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
    if option == options.TELL:
        return (*_lookout(sim, state, x, y), f.relief.cell / 4)
    enemy, spread = enemy_meant(sim, state, option, x, y), _SPREAD * part.reach
    if enemy < 0:
        return x, y, math.inf
    at, eye = believed_position(state, state.picture, enemy), (x, y, part.altitude)
    course = likeliest(state, 0)
    if option == options.BLOCK_OTHER:
        course = likeliest(state, course)
    if option == options.ASIDE:
        return (*out_of_the_way(sim, state, enemy, course, x, y), spread)
    if option >= options.BLOCK:
        return (*interception(sim, state, enemy, course, x, y), spread)
    if option == options.SEARCH:
        return (*at, spread)
    if option == options.FRIENDS:
        return (*_nearest_friend(f, state, part.side, *at), spread)
    if option in (options.LOOK, options.OVERWATCH):
        radius = WELL_WITHIN * (part.sight if option == options.LOOK else part.reach)
        return (*_overlooking(f, eye, at, radius), f.relief.cell / 4)
    angle = math.atan2(y - at[1], x - at[0]) + (_FLANK if option == options.RIGHT else -_FLANK)
    radius = WELL_WITHIN * part.reach
    return at[0] + radius * math.cos(angle), at[1] + radius * math.sin(angle), spread
