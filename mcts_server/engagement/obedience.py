"""Why an order cannot be obeyed, or not in full."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mcts_server.engagement.battle.movement import place, travel
from mcts_server.engagement.battle.order_kinds import NAMES, ORDER_KINDS
from mcts_server.engagement.battle.paths import plan_way
from mcts_server.engagement.battle.relief import is_open
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import keeps_rounds
from mcts_server.engagement.order_book import OrderBook
from mcts_server.engagement.picture import Picture
from mcts_server.engagement.roster import Roster, may_fire, speed_of
from mcts_server.scenario.fields import listed
from mcts_server.scenario.orders import Order
from mcts_server.scenario.plans import sequences
from mcts_server.scenario.types import Entity, Scenario, Weapon

_NEAR = 2.0  # m from a point, which counts as reaching it


class Trial(NamedTuple):
    """A battle, with a state in which to try out moves."""

    scenario: Scenario
    picture: Picture
    roster: Roster
    order_book: OrderBook
    forces: Forces
    state: State


def objections(battle: Trial, plan: Iterable[Order], theirs: Sequence[Order]) -> list[str]:
    """A note for each cause, with the entities whose orders or routes it concerns.

    `theirs` are the orders to other sides that came in a file of the side's own.
    """
    scenario, roster, f = battle.scenario, battle.roster, battle.forces
    names: defaultdict[str, list[str]] = defaultdict(list)
    for order in theirs:
        names[f"Given orders, though not {roster.sides[0]}'s"].append(
            scenario.by_id[order.unit].name
        )
    ordered, foreign = sequences(plan), {order.unit for order in theirs}
    for id, sequence in ordered.items():
        entity, time = scenario.by_id[id], 0.0
        for order in sequence if entity.side == roster.sides[0] or id in foreign else ():
            if id in roster.numbers:
                battle.state.orders["speed"][roster.numbers[id]] = order.speed or math.inf
            time = max(0.0 if order.waits else time, (order.at or 0) - scenario.time)
            for cause in _causes(battle, order, entity, time):
                names[cause].append(entity.name)
            if order.points and id in roster.numbers:  # the next starts from there
                time = _arrival(battle, entity, order.points, time)
                entity = replace(entity, x=order.points[-1][0], y=order.points[-1][1])
    for entity in roster.side(0):
        if entity.route and entity.id not in ordered:
            points = [(point.x, point.y) for point in entity.route]
            if not speed_of(entity):
                names["Given a route but no speed, so it stays"].append(entity.name)
            elif _falls_short(f, entity, points):
                names["Its route leads into no going, so it stops short"].append(entity.name)
    for number, entity in enumerate(roster.side(0) if not f.kinds["armed"].all() else ()):
        if may_fire(entity) and keeps_rounds(f, battle.state, number):
            names["Keeps its few rounds for armed enemies, and spares the unarmed"].append(
                entity.name
            )
    for weapon in (w for e in roster.entities for w in e.weapons if w.suppression):
        if not any(map(weapon.against, roster.types)):
            names["Can kill nobody here, so it never fires, even to suppress"].append(weapon.name)
    return [f"{cause}: {listed(dict.fromkeys(found))}." for cause, found in names.items()]


def _causes(battle: Trial, order: Order, entity: Entity, time: float) -> Iterator[str]:
    """Those of an order that starts where the entity is, and no sooner than this time."""
    scenario, roster, f = battle.scenario, battle.roster, battle.forces
    if not entity.alive or entity.id not in roster.numbers:
        yield "Dead or outside this battle, so its order is ignored"
        return
    if order.at is not None and time >= f.duration:
        yield "Given an order that starts after the horizon"
        return
    kind = NAMES.index(order.kind) if order.kind in NAMES else NAMES.index("route")
    if (order.points or ORDER_KINDS["needs_speed"][kind]) and not speed_of(entity):
        yield "Ordered to move, but it has no speed"
    elif order.points and _falls_short(f, entity, order.points):
        yield "Ordered to a point that no going bars, so it stops short"
    elif order.points and _arrival(battle, entity, order.points, time) > f.duration:
        yield "Ordered to a point that it cannot reach before the horizon"
    if ORDER_KINDS["needs_weapon"][kind] and not may_fire(entity):
        yield "Ordered to fire, but it is unarmed, out of ammunition or on weapons hold"
    elif order.kind == "attack":
        yield from _against_attack(battle, order, entity, time)
    if order.until is not None and order.until <= scenario.time:
        yield "Given an order until a time that has passed"
    nearest = min([weapon.min_range for weapon in entity.weapons], default=0)
    if order.open_at is not None and order.open_at < nearest:
        yield "Ordered to open fire inside its least range, so it never does"
    if order.kind == "assault" and _is_too_near(battle, entity):
        yield "Ordered to assault, but its nearest enemy is inside its least range"
    if order.types and not any(
        w.against(t) for t in order.types if t in roster.types for w in entity.weapons
    ):
        yield "Ordered to fire only on types that are absent, or that it cannot harm"


def _against_attack(battle: Trial, order: Order, entity: Entity, time: float) -> Iterator[str]:
    scenario, roster = battle.scenario, battle.roster
    target = scenario.by_id[order.target or ""]
    if not scenario.hostile(entity, target):
        yield "Ordered to attack one who is no enemy of it, so it keeps to its route"
    elif target.id not in roster.numbers:
        yield "Ordered to attack one who is dead, so it keeps to its route"
    elif (slot := battle.order_book.aim(order, entity))[0] < 0:
        yield "Ordered to attack with no weapon that can harm the target, so it keeps to its route"
    elif target.id in roster.hidden:
        yield "Ordered to attack one who is undetected, so at most it goes to look for him"
    else:
        weapon = entity.weapons[slot[1] - roster.first_slot[roster.numbers[entity.id]]]
        yield from _against_approach(battle, entity, weapon, target, time)


def _against_approach(
    battle: Trial, entity: Entity, weapon: Weapon, target: Entity, time: float
) -> Iterator[str]:
    here, there = complex(entity.x, entity.y), complex(target.x, target.y)
    distance = abs(there - here)
    at = here + (there - here) * max(1 - weapon.max_range / (distance or 1), 0)  # to open fire
    ends = (
        (at.real, at.imag, float(entity.altitude)),
        (there.real, there.imag, float(target.altitude)),
    )
    if distance < weapon.min_range:
        yield "Ordered to attack one who is inside its least range"
    elif at != here and _arrival(battle, entity, [ends[0][:2]], time) > battle.forces.duration:
        yield "Ordered to attack one whom it cannot reach before the horizon, unless he closes"
    elif not (weapon.indirect or is_open(battle.forces.relief, *ends)):
        yield "Ordered to attack one who is out of sight, so it must first close until it sees him"


def _is_too_near(battle: Trial, entity: Entity) -> bool:
    least = min([weapon.min_range for weapon in entity.weapons], default=0)
    contacts = battle.picture.contacts if least and entity.side == battle.picture.side else ()
    return any(math.dist((e.x, e.y), (entity.x, entity.y)) < least for e in contacts)


def _arrival(
    battle: Trial, entity: Entity, points: Iterable[tuple[float, float]], time: float
) -> float:
    """When an entity that leaves at a time has gone by these points, over the ground as it is."""
    if not speed_of(entity):
        return math.inf
    state, number = battle.state, battle.roster.numbers[entity.id]
    place(state, number, float(entity.x), float(entity.y), time)
    for x, y in points:
        time = travel(battle.forces, state, number, float(x), float(y), time)
    return time


def _falls_short(f: Forces, entity: Entity, points: Iterable[tuple[float, float]]) -> bool:
    if entity.altitude or not len(f.obstacles.turns):
        return False
    at = float(entity.x), float(entity.y)
    at = plan_way(f.obstacles, *at, *at)[2:]  # it first leaves any no going that it starts in
    for x, y in points:
        at = plan_way(f.obstacles, *at, float(x), float(y))[2:]
        if math.dist(at, (x, y)) > _NEAR:
            return True
    return False
