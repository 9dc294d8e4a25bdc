"""Orders to single entities, from and to the rows of `layout.ORDER` that a state keeps."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mcts_server.engagement import layout
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.errors import InputError, unknown
from mcts_server.native import Struct
from mcts_server.scenario.orders import Order
from mcts_server.scenario.types import Entity, Scenario, Waypoint

NAMED_TYPES = 4  # of each side, on which a search may have the other fire and on no other
_KINDS = {
    "route": layout.ROUTE,
    "hold": layout.HOLD,
    "attack": layout.ATTACK,
    "fire_only": layout.CONCENTRATE,
    "move": layout.MOVE,
    "assault": layout.ASSAULT,
    "react": layout.REACT,
    "stand_off": layout.STAND_OFF,
    "withdraw": layout.WITHDRAW,
}
_NAMES = {number: name for name, number in _KINDS.items()}


class OrderBook:
    """Translates the orders of one battle, and numbers the sets of target types that they name."""

    def __init__(self, roster: Roster, known: Iterable[Entity]) -> None:
        self._roster = roster
        self._known = {e.id for e in known}
        self.named = [_most_valuable(roster.side(1 - side)) for side in (0, 1)]  # by who fires
        self.sets: list[tuple[str, ...] | None] = [None]
        self.sets += [(name,) for name in dict.fromkeys(self.named[0] + self.named[1])]

    def type_sets(self) -> np.ndarray:
        """`f.type_sets`, for the orders that have been translated so far."""
        return np.array(
            [[s is None or name in s for name in self._roster.types] for s in self.sets]
        )

    def named_sets(self) -> np.ndarray:
        """`[side, place in named]`: the number of the set with that one type."""
        rows = [[self.sets.index((name,)) for name in names] for names in self.named]
        return np.array([row + [0] * (NAMED_TYPES - len(row)) for row in rows])

    def in_the_file(self) -> np.ndarray:
        """Each entity keeps to its route, but for a standing attack between two that are known."""
        rows = []
        for e in self._roster.entities:
            attacks = e.id in self._known and e.target in self._known
            rows.append(self._row(Order(e.id, e.target) if attacks else None, e))
        return np.array(rows, layout.ORDER)

    def amended(self, rows: np.ndarray, orders: Iterable[Order]) -> np.ndarray:
        """A copy of `rows` with these orders. Any to the dead or to bystanders are left out."""
        rows = rows.copy()
        for order in orders:
            if (number := self._roster.numbers.get(order.unit)) is not None:
                rows[number] = self._row(order, self._roster.entities[number])
        return rows

    def _row(self, order: Order | None, entity: Entity) -> tuple[float, ...]:
        silent = not may_fire(entity)
        if order is None:
            return 0, 0, layout.ROUTE, -1, 0, 0, silent, 0
        kind, target, slot = _KINDS.get(order.kind, layout.ROUTE), -1, 0
        if order.via:  # `with_routes` has made its way the route
            kind = layout.CONCENTRATE
        elif order.x is not None and order.kind in ("withdraw", "hold_fire"):
            kind = layout.MOVE
        elif kind == layout.ATTACK:
            target, slot = self._aim(order, entity)
            kind = layout.ROUTE if target < 0 or silent else kind
        if order.types not in self.sets:
            self.sets.append(order.types)
        silent |= order.kind == "hold_fire"
        types, target = self.sets.index(order.types), target if kind == layout.ATTACK else -1
        x, y = (0, 0) if order.x is None or order.y is None else (order.x, order.y)
        return x, y, kind, target, slot, types, silent, 0

    def _aim(self, order: Order, shooter: Entity) -> tuple[int, int]:
        """The target and slot of an attack, or -1. With no weapon named, it is the one that needs
        the shortest approach, and then kills fastest."""
        roster, ranked = self._roster, []
        number, target = roster.numbers[shooter.id], roster.numbers.get(order.target or "", -1)
        if target < 0 or (target < roster.first[1]) == (number < roster.first[1]):
            return -1, 0
        enemy = roster.entities[target]
        distance = (
            math.hypot(enemy.x - shooter.x, enemy.y - shooter.y) if enemy.id in self._known else 0
        )
        for slot, weapon in enumerate(shooter.weapons, roster.first_slot[number]):
            found = weapon.against(enemy.type)
            if found and weapon.rounds != 0 and order.weapon in (None, weapon.name):
                opening = min(max(distance, found.min_range), found.max_range)
                ranked.append((abs(distance - opening), -found.at(opening) / weapon.period, slot))
        return (target, min(ranked)[2]) if ranked else (-1, 0)

    def order(self, state: Struct, number: int) -> Order:
        """The order that an entity has in a state."""
        x, y, kind, target, slot, types, silent, _ = state.orders[number].item()
        roster, entity = self._roster, self._roster.entities[number]
        if kind == layout.ATTACK:
            weapon = entity.weapons[slot - roster.first_slot[number]].name
            return Order(entity.id, roster.entities[target].id, weapon)
        going = kind in (layout.MOVE, layout.WITHDRAW)
        x, y = (round(x, 2) + 0.0, round(y, 2) + 0.0) if going else (None, None)
        name = "hold_fire" if silent and may_fire(entity) else _NAMES[kind]
        return Order(entity.id, None, None, name, x, y, self.sets[types])


def places(state: Struct) -> np.ndarray:
    """Where each entity is, as x + iy."""
    e = state.entities
    return e["x"] + 1j * e["y"] + (e["vx"] + 1j * e["vy"]) * (state.time - e["since"])


def to_entities(scenario: Scenario, orders: Iterable[Order]) -> list[Order]:
    """The orders, with one to a group made one to each of its entities."""
    found = []
    for order in orders:
        if order.unit in scenario.by_id:
            found.append(order)
        elif members := [e for e in scenario.entities if e.group == order.unit]:
            found += [replace(order, unit=e.id) for e in members]
        else:
            raise unknown("unit", order.unit, scenario.by_id)
        if order.target is not None and order.target not in scenario.by_id:
            raise InputError(f"the target of {order.unit!r}, {order.target!r}, does not exist")
    return found


def with_routes(scenario: Scenario, orders: Sequence[Order]) -> Scenario:
    """The scenario in which an order to go by way of other points has become a route."""
    ways = {o.unit: [*o.via, (o.x, o.y)] for o in orders if o.via}
    if not ways:
        return scenario
    entities = [
        replace(e, route=[Waypoint(*point) for point in ways[e.id]]) if e.id in ways else e  # type: ignore[arg-type]
        for e in scenario.entities
    ]
    return replace(scenario, entities=entities)


def _most_valuable(entities: Sequence[Entity]) -> list[str]:
    """A few of the entities' types, if there is more than one."""
    values = {e.type: e.value for e in entities}
    names = sorted(filter(None, values), key=lambda name: (-values[name], name))
    return names[:NAMED_TYPES] if len(values) > 1 else []
