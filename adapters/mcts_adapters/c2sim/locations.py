"""The `Location` of an order that has no point, for a simulation that drives to it regardless."""

import math
from dataclasses import replace
from typing import Any

from mcts_server.scenario import Entity, Order, Scenario

Point = tuple[float, float]

ON_ROUTE = ("route", "react", "fire_only", "hold_fire")
_INSIDE, _OUTSIDE = 0.9, 1.1  # shares of a range


class Locator:
    """Works out where the battle model would first take a unit, and against whom."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._enemies: dict[tuple[str, ...], tuple[list[Entity], Any]] = {}

    def points(self, order: Order, start: Point | None = None) -> list[Point]:
        """Where to go. With none, a simulation refuses the task, and so the unit carries on.

        `start` is where its earlier tasks have taken the unit.
        """
        unit = self._scenario.by_id[order.unit]
        unit = replace(unit, x=start[0], y=start[1]) if start else unit
        if order.kind == "route" or (order.kind in ON_ROUTE and unit.route):
            return [(point.x, point.y) for point in unit.route]
        enemy = None if order.kind in ("hold", *ON_ROUTE) else self.enemy(order)
        if enemy is None or not unit.speed:
            return [(unit.x, unit.y)]
        apart = math.hypot(unit.x - enemy.x, unit.y - enemy.y)
        if order.kind == "withdraw":
            distance = max(_OUTSIDE * _band(enemy, unit)[1], apart)
        else:
            near, far = _band(unit, enemy, order.weapon, order.open_at)
            distance = near + _INSIDE * (far - near) or apart
            if order.kind != "stand_off":  # one who attacks from within range stays there
                distance = min(distance, apart)
        away = math.atan2(unit.y - enemy.y, unit.x - enemy.x)
        return [(enemy.x + distance * math.cos(away), enemy.y + distance * math.sin(away))]

    def enemy(self, order: Order) -> Entity | None:
        """Its target, or else the nearest living enemy: in an assault, one that it can harm."""
        import numpy as np

        scenario, unit = self._scenario, self._scenario.by_id[order.unit]
        if order.target:
            return scenario.by_id[order.target]
        key = (order.kind, unit.side, *(weapon.name for weapon in unit.weapons))
        if key not in self._enemies:
            sides = set(scenario.enemies(unit.side))
            enemies = [e for e in scenario.entities if e.side in sides and e.alive]
            enemies = [e for e in enemies if order.kind != "assault" or _band(unit, e)[1]]
            self._enemies[key] = enemies, np.array([complex(e.x, e.y) for e in enemies])
        enemies, places = self._enemies[key]
        nearest = (enemies[n] for n in abs(places - complex(unit.x, unit.y)).argsort())
        return next((enemy for enemy in nearest if scenario.hostile(unit, enemy)), None)


def _band(
    shooter: Entity, target: Entity, name: str | None = None, open_at: float | None = None
) -> tuple[float, float]:
    """The ranges up to `open_at` at which the named weapon harms the target, or the longest one."""
    limit = math.inf if open_at is None else open_at
    effects = (w.against(target.type) for w in shooter.weapons if name in (None, w.name))
    bands = ((min(e.max_range, limit), e.min_range) for e in effects if e and e.min_range <= limit)
    far, near = max(bands, default=(0.0, 0.0))
    return near, far
