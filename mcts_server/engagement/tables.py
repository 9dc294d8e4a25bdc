"""A side's picture as the arrays that compiled code reads.

Entities are numbered: those that take orders, other friends, contacts, and then hidden enemies.
A slot is one weapon on one entity.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.picture import Picture
from mcts_server.errors import LimitError
from mcts_server.native import Struct
from mcts_server.scenario.types import Entity, Weapon


def _record(floats: str, integers: str = "", flags: str = "") -> np.dtype:
    kinds = (floats, "f8"), (integers, "i4"), (flags, "?")
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


# What never changes in a run.
TRAITS = _record("value speed sight reach error", "kind first_slot last_slot last_waypoint")
SLOT = _record("period radius", "owner weapon")
EFFECT = _record("low high near slope")  # of a weapon on a kind: near + slope × (distance − low)
WAYPOINT = _record("x y pace")

ENTITY = _record(
    # It heads for its goal if its pace is above 0, and may fire again at the time `ready`.
    "x y goal_x goal_y pace ready",
    "waypoint target slot",  # the one after its goal; whom it attacks (-1 for none), and with what
    "holding alive seen spare",  # seen by the other side. The last leaves no byte undefined
)

# What an entity does during one leg of a run; see `combat`.
PLAN = _record("vx vy speed stop distance hazard luck", "aim slot", "doomed")


def roster(picture: Picture) -> list[Entity]:
    """The entities in the order of their numbers."""
    entities = [*picture.own, *picture.contacts, *picture.hidden]
    if len(entities) > limits.ENGAGED_ENTITIES:
        raise LimitError(
            f"{picture.side} and its enemies have {len(entities):,} living entities, and the limit "
            f"for a search is {limits.ENGAGED_ENTITIES:,}: send one sector of the fight, group "
            "entities into units, or use allocate"
        )
    slots = sum(len(entity.weapons) for entity in entities)
    if slots * max(len(picture.own), len(entities) - len(picture.own)) > limits.ENGAGED_ORDERS:
        raise LimitError(f"more than the limit of {limits.ENGAGED_ORDERS:,} weapon-target pairs")
    return entities


def forces(picture: Picture, intent: Intent, duration: float, worlds: np.ndarray) -> Struct:
    """All that is fixed for a run."""
    entities, own = roster(picture), len(picture.own)
    kinds = {name: k for k, name in enumerate(dict.fromkeys(e.type for e in entities))}
    carried = [(i, weapon) for i, entity in enumerate(entities) for weapon in entity.weapons]
    weapons = {_design(weapon): weapon for _, weapon in carried}
    numbers = {design: number for number, design in enumerate(weapons)}
    slot_ends = list(accumulate(len(e.weapons) for e in entities))
    route_ends = list(accumulate(len(e.route) for e in entities))
    traits = [
        (
            *(e.value, e.speed, e.sensor_range, max([w.max_range for w in e.weapons], default=0)),
            *(e.position_error, kinds[e.type], slots - len(e.weapons), slots, waypoints),
        )
        for e, slots, waypoints in zip(entities, slot_ends, route_ends, strict=True)
    ]
    effects = [_effect(weapon, kind) for weapon in weapons.values() for kind in kinds]
    own_value = picture.own_lost + sum(e.value for e in entities[:own])
    enemy_value = picture.enemy_lost + sum(e.value for e in entities[own:])
    area = intent.area or Area(0, 0, 0, 0)
    area_weight = area.weight * (own_value + enemy_value or 1)
    whole = intent.own_losses * own_value + intent.enemy_losses * enemy_value + area_weight or 1
    shortest = min([weapon.period for weapon in weapons.values()], default=1.0)
    return Struct(
        commanded=sum(e.takes_orders for e in picture.own),
        own=own,
        first_hidden=own + len(picture.contacts),
        duration=float(duration),
        grain=shortest * min(0.5, len(entities) / 1000),  # shots this close are simultaneous
        own_weight=intent.own_losses / whole,
        enemy_weight=intent.enemy_losses / whole,
        enemy_value=float(enemy_value),
        area_weight=area_weight / whole,
        area=np.array([area.x, area.y, area.radius], float),
        traits=np.array(traits, TRAITS),
        slots=np.array(
            [(w.period, w.lethal_radius, i, numbers[_design(w)]) for i, w in carried], SLOT
        ),
        effects=np.array(effects, EFFECT).reshape(len(weapons), len(kinds)),
        waypoints=np.array([point for e in entities for point in _route(e)], WAYPOINT),
        opening=_opening(picture, entities, route_ends),
        loads=np.array([math.inf if w.rounds is None else w.rounds for _, w in carried], float),
        worlds=worlds,
    )


def blank_state(f: Struct) -> Struct:
    """The state before hidden enemies are placed."""
    return Struct(
        time=0.0,  # since the scenario's own
        legs=0,
        story=0,  # stands for the deaths and contacts so far, in their order
        unit=0,  # whose order comes next; -1 when the run is over
        given=0,  # orders of this joint order so far
        friends=f.own,  # still alive
        enemies=len(f.opening) - f.own,
        entities=f.opening,
        rounds=f.loads,  # by slot
        worth=np.zeros(len(f.opening)),  # of killing each contact, to the rollout policy
    )


def _design(weapon: Weapon) -> tuple[Any, ...]:
    """What copies of a weapon with other loads have in common."""
    return id(weapon.kills), weapon.min_range, weapon.max_range, weapon.period


def _effect(weapon: Weapon, kind: str) -> tuple[float, ...]:
    if (found := weapon.against(kind)) is None:
        return 0, -1, 0, 0
    slope = (found.far - found.near) / (found.max_range - found.min_range or math.inf)
    return found.min_range, found.max_range, found.near, slope


def _route(entity: Entity) -> list[tuple[float, ...]]:
    """The lower of a waypoint's speed and the entity's, where 0 is taken as not given."""
    paces = [min(filter(None, (p.speed, entity.speed)), default=0) for p in entity.route]
    return [(p.x, p.y, pace) for p, pace in zip(entity.route, paces, strict=True)]


def _opening(picture: Picture, entities: Sequence[Entity], route_ends: list[int]) -> np.ndarray:
    own, hidden = len(picture.own), len(entities) - len(picture.hidden)
    numbers = {entity.id: i for i, entity in enumerate(entities[:hidden])}
    rows, attacked, first_slot = [], [], 0
    for i, (e, route_end) in enumerate(zip(entities, route_ends, strict=True)):
        target, slot = numbers.get(e.target or "", -1), 0
        if target >= 0 and (target < own) != (i < own):
            slot = _best_weapon(e, entities[target])
        if target < 0 or (target < own) == (i < own) or slot < 0:
            target = -1
        else:
            attacked.append(target)
        goal = _route(e)[0] if e.route else (0, 0, 0)
        waypoint = route_end - max(len(e.route) - 1, 0)
        seen = bool(e.detected) if i < own else i < hidden
        rows.append((e.x, e.y, *goal, 0, waypoint, target, first_slot + slot, 0, 1, seen, 0))
        first_slot += len(e.weapons)
    opening = np.array(rows, ENTITY)
    opening["seen"][attacked] = True
    return opening


def _best_weapon(shooter: Entity, target: Entity) -> int:
    """The place of the weapon that needs the shortest approach, and then kills fastest; or -1."""
    distance = math.hypot(target.x - shooter.x, target.y - shooter.y)
    ranked = []
    for place, weapon in enumerate(shooter.weapons):
        if weapon.rounds != 0 and (found := weapon.against(target.type)):
            nearest = min(max(distance, found.min_range), found.max_range)
            ranked.append((abs(distance - nearest), -found.at(nearest) / weapon.period, place))
    return min(ranked)[2] if ranked else -1
