"""Attacks as a commander weighs them: on his picture, or on the TRUTH of a sampled state.

`sim` is an `Engagement`, and `viewer` a picture or TRUTH.
"""

import math
from typing import Any

from mcts_server.engagement.battle.geometry import length, overlap
from mcts_server.engagement.battle.movement import position
from mcts_server.engagement.battle.pictures import fights, foe_numbers, is_placed, motion_of
from mcts_server.engagement.battle.sight import is_clear
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.steering import OPENING
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import chance, effect_of, is_worth_shelling
from mcts_server.engagement.command.options import ATTACKS
from mcts_server.native import jit

TRUTH = -1


@jit(inline=True)
def attack(sim: Any, part: int, slot: int, target: int) -> int:
    """The action number of an attack by a part that is one entity."""
    f: Forces = sim.forces
    weapon = slot - f.traits[f.slots[slot].owner].first_slot
    return part * sim.width + ATTACKS + weapon * len(f.traits) + target


@jit(inline=True)
def attacked(sim: Any, action: int) -> tuple[int, int]:
    """The slot and target of an action. The target is -1 if it names none."""
    f: Forces = sim.forces
    option = action % sim.width - ATTACKS
    if option < 0:
        return 0, -1
    part = sim.table[action // sim.width % len(sim.table)]
    first = f.traits[sim.members[part.first]].first_slot
    return first + option // len(f.traits), option % len(f.traits)


@jit(inline=True)
def _is_own(f: Forces, viewer: int, number: int) -> bool:
    return viewer == TRUTH or f.traits[number].side == f.pictures[viewer].side


@jit(inline=True)
def known_strength(f: Forces, state: State, viewer: int, number: int) -> int:
    """The elements of an entity, or 0 if it is not on the viewer's map."""
    if _is_own(f, viewer, number):
        return state.entities[number].strength
    contact = state.contacts[viewer, number]
    return contact.strength * is_placed(contact)


@jit
def known_state(f: Forces, state: State, viewer: int, number: int) -> tuple:
    """An entity's x and y, whether it is on the move, and its exposure."""
    if _is_own(f, viewer, number):
        entity, (x, y) = state.entities[number], position(state, number)
        return x, y, entity.until < math.inf, entity.exposure
    x, y, vx, vy = motion_of(state, state.contacts[viewer, number])
    return x, y, vx != 0 or vy != 0, state.contacts[viewer, number].exposure


@jit(inline=True)
def is_loaded(f: Forces, state: State, viewer: int, slot: int) -> bool:
    """Whether a weapon has ammunition, and leave to use it."""
    owner = f.slots[slot].owner
    if _is_own(f, viewer, owner):
        return state.rounds[slot] > 0 and not state.entities[owner].on_hold
    return state.expected_rounds[slot] > 0


@jit
def approach(f: Forces, state: State, viewer: int, slot: int, target: int) -> tuple[float, float]:
    """The range at which a weapon would open fire, and the least seconds before it could.

    Those are infinite if it cannot do harm before the horizon.
    """
    owner, effect = f.slots[slot].owner, effect_of(f, slot, target)
    able = effect.high >= 0 and is_loaded(f, state, viewer, slot)
    if not (able and known_strength(f, state, viewer, target)):
        return 0.0, math.inf
    if not fights(f, owner, f.traits[target].kind):
        return 0.0, math.inf
    x, y, _, _ = known_state(f, state, viewer, owner)
    to_x, to_y, moving, _ = known_state(f, state, viewer, target)
    distance = length(to_x - x, to_y - y)
    if chance(effect, distance) > 0:
        return distance, 0.0
    far = distance > effect.low
    opening = effect.low + (OPENING if far else 1 - OPENING) * (effect.high - effect.low)
    speed = f.traits[owner].speed * far + f.traits[target].speed * moving
    delay = abs(distance - opening) / speed
    return opening, delay if delay < f.duration - state.time else math.inf


@jit
def can_lay(f: Forces, state: State, viewer: int, slot: int, target: int) -> bool:
    """Whether a weapon could be laid on an enemy now, range aside."""
    owner = f.slots[slot].owner
    if f.slots[slot].indirect:
        own = viewer != TRUTH and _is_own(f, viewer, owner)
        return not own or is_worth_shelling(state, state.contacts[viewer, target])
    x, y, _, _ = known_state(f, state, viewer, owner)
    to_x, to_y, _, _ = known_state(f, state, viewer, target)
    eye, other = (x, y, f.traits[owner].altitude), (to_x, to_y, f.traits[target].altitude)
    return is_clear(f, state, eye, other)


@jit(inline=True)
def blast(f: Forces, slot: int, target: int) -> range:
    """The entities that a shot at a target might harm."""
    if f.slots[slot].radius > 0:
        return foe_numbers(f, f.slots[slot].owner)
    return range(target, target + 1)


@jit(inline=True)
def splash(
    f: Forces, state: State, viewer: int, slot: int, aim: int, distance: float, victim: int
) -> float:
    """The chance that a shot at `aim`, from this far, kills one element of `victim`."""
    weapon, traits = f.slots[slot], f.traits[victim]
    if not (known_strength(f, state, viewer, victim) and fights(f, weapon.owner, traits.kind)):
        return 0.0
    x, y, _, exposure = known_state(f, state, viewer, victim)
    if weapon.radius > 0:
        at_x, at_y, _, _ = known_state(f, state, viewer, aim)
        exposure *= overlap(length(x - at_x, y - at_y), weapon.radius, traits.spread)
    return exposure * chance(effect_of(f, slot, victim), distance)
