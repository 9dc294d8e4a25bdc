"""Writes orders as a C2SIM `OrderBody`."""

import math
import re
import uuid
from collections.abc import Sequence
from typing import Any

from lxml.builder import ElementMaker
from lxml.etree import _Element as Element

from mcts_server.scenario import Entity, Order, Scenario

Point = tuple[float, float]

# For each kind of order, its TaskActionCode, and the Name by which it is told from others with it.
TASKS = {
    "attack": ("ATTACK", "Attack"),
    "hold": ("HoldInPlace", "Hold"),
    "move": ("MoveToLocation", "Move"),
    "withdraw": ("WITHDR", "Withdraw"),
    "stand_off": ("DELAY", "Stand off"),
    "assault": ("ATTACK", "Assault"),
    "react": ("GUARD", "React to contact"),
    "fire_only": ("HoldInPlace", "Choose targets"),
    "hold_fire": ("HoldInPlace", "Hold fire"),
    "route": ("HoldInPlace", "Carry on"),  # an initialization gives no route
}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_NO_TIME = "0000-00-00T00:00:00"  # as C2SIM systems write it
NOBODY = str(uuid.UUID(int=0))


class _Enemies:
    """Finds a unit's nearest living enemy."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._by_side: dict[str, tuple[list[Entity], Any]] = {}

    def nearest(self, unit: Entity) -> Entity | None:
        import numpy as np

        if unit.side not in self._by_side:
            sides = set(self._scenario.enemies(unit.side))
            enemies = [e for e in self._scenario.entities if e.side in sides and e.alive]
            self._by_side[unit.side] = enemies, np.array([complex(e.x, e.y) for e in enemies])
        enemies, places = self._by_side[unit.side]
        return enemies[abs(places - complex(unit.x, unit.y)).argmin()] if enemies else None


def write(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """One `OrderBody`, with a task for each unit. Its UUIDs depend on the content alone."""
    namespace, stated, sides = scenario.context
    make = ElementMaker(namespace=namespace, nsmap={None: namespace} if namespace else None)
    time = (found[0] if (found := _TIME.match(stated)) else _NO_TIME) + "Z"
    order_id = uuid.uuid5(uuid.NAMESPACE_OID, repr((time, list(orders))))
    side = sides.get(scenario.by_id[orders[0].unit].side, NOBODY) if orders else NOBODY
    enemies = _Enemies(scenario)
    body = make.OrderBody(
        make.FromSender(side),
        make.ToReceiver(side),
        make.IssuedTime(make.IsoDateTime(time)),
        make.OrderID(str(order_id)),
        *(make.Task(_task(make, order, scenario, order_id, enemies)) for order in orders),
    )
    return make.MessageBody(make.DomainMessageBody(body))


def _task(
    make: ElementMaker, order: Order, scenario: Scenario, order_id: uuid.UUID, enemies: _Enemies
) -> Element:
    assert scenario.projection
    unit, (code, name) = scenario.by_id[order.unit], TASKS[order.kind]
    if order.kind == "hold_fire" and order.x is not None:
        code, name = TASKS["move"]
    name += f" with {order.weapon}" if order.weapon else ""
    name += f", only on {'; '.join(order.types)}" if order.types else ""
    rule = "ROETight" if order.types else "ROEFree"
    rule = "ROEHold" if order.kind == "hold_fire" or unit.hold_fire else rule
    points = order.points or [_goal(order, scenario, enemies)]
    places = [scenario.projection.to_degrees(*point) for point in points]
    return make.ManeuverWarfareTask(
        *(
            make.Location(
                make.GeodeticCoordinate(make.Latitude(f"{n:.8f}"), make.Longitude(f"{e:.8f}"))
            )
            for n, e in places
        ),
        make.Name(name),
        make.UUID(str(uuid.uuid5(order_id, order.unit))),
        make.AffectedEntity(order.target or order.unit),
        make.DesiredEffectCode("DSTRYK" if code == "ATTACK" else "TaskSuccess"),
        make.PerformingEntity(order.unit),
        make.TaskActionCode(code),
        make.RuleOfEngagement(
            make.MipWeaponUseROE(make.WeaponROECode(make.WeaponRuleOfEngagementCode(rule)))
        ),
    )


def _goal(order: Order, scenario: Scenario, enemies: _Enemies) -> Point:
    """The `Location` of an order that has no point. Simulations refuse a task without one."""
    unit = scenario.by_id[order.unit]
    if order.kind == "attack" and order.target:
        return scenario.by_id[order.target].x, scenario.by_id[order.target].y
    enemy = enemies.nearest(unit) if order.kind in ("assault", "stand_off", "withdraw") else None
    if enemy is None:
        return unit.x, unit.y
    apart = math.hypot(unit.x - enemy.x, unit.y - enemy.y)
    distance = {
        "assault": 0.0,
        "stand_off": 0.9 * _reach(unit, enemy) or apart,
        "withdraw": max(1.1 * _reach(enemy, unit), apart),
    }[order.kind]
    away = math.atan2(unit.y - enemy.y, unit.x - enemy.x)
    return enemy.x + distance * math.cos(away), enemy.y + distance * math.sin(away)


def _reach(shooter: Entity, target: Entity) -> float:
    """The longest range at which one can harm the other."""
    effects = (weapon.against(target.type) for weapon in shooter.weapons)
    return max((effect.max_range for effect in effects if effect), default=0.0)
