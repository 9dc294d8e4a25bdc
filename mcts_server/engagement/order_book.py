"""Orders to single entities, from and to the rows that a state keeps."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from mcts_server.engagement.battle import order_kinds
from mcts_server.engagement.battle.order_kinds import ATTACK, FIRE_ONLY, MOVE, ROUTE, WITHDRAW
from mcts_server.engagement.battle.state import Order as Row
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.errors import InputError, unknown
from mcts_server.native import StructArray
from mcts_server.scenario.orders import Order
from mcts_server.scenario.types import Entity, Scenario

NAMED_TYPES = 4  # of its enemies', on which a search may have a side fire and on no other


class OrderBook:
    """Translates the orders of one battle, and numbers the sets of target types that they name."""

    def __init__(self, scenario: Scenario, roster: Roster) -> None:
        self._scenario, self._roster = scenario, roster
        self.named = [_most_valuable(roster.foes(side)) for side in range(len(roster.sides))]
        self.sets: list[tuple[str, ...] | None] = [None]
        self.sets += dict.fromkeys((name,) for names in self.named for name in names)

    def type_sets(self) -> np.ndarray:
        """`f.type_sets`, for the orders that have been translated so far."""
        return np.array(
            [[s is None or name in s for name in self._roster.types] for s in self.sets], bool
        )

    def named_sets(self) -> np.ndarray:
        """`[side, place in named]`: the number of the set with that one type."""
        rows = [[self.sets.index((name,)) for name in names] for names in self.named]
        return np.array([row + [0] * (NAMED_TYPES - len(row)) for row in rows])

    def in_the_file(self, secret: Collection[str] = ()) -> StructArray[Row]:
        """Each entity keeps to its route, or to its standing attack unless that is `secret`."""
        return Row.array(
            self.row(Order(e.id, e.target), e)
            if e.target and e.id not in secret
            else Row(kind=ROUTE, silent=e.hold_fire)
            for e in self._roster.entities
        )

    def amended(self, rows: StructArray[Row], orders: Iterable[Order]) -> StructArray[Row]:
        """A copy of `rows` with these orders. Any to the dead or to bystanders are left out."""
        rows = rows.copy()
        for order in orders:
            if (number := self._roster.numbers.get(order.unit)) is not None:
                rows[number] = self.row(order, self._roster.entities[number])
        return rows

    def row(self, order: Order, entity: Entity) -> Row:
        """An order as a state keeps it."""
        kind, target, slot = ROUTE, -1, 0
        if order.via:  # its way has been made the route
            kind = FIRE_ONLY
        elif order.points and order.kind in ("withdraw", "hold_fire"):
            kind = MOVE
        elif order.kind == "attack":
            target, slot = self.aim(order, entity)
            kind = ROUTE if target < 0 else ATTACK
        elif order.kind != "hold_fire":
            kind = order_kinds.NAMES.index(order.kind)
        if order.types not in self.sets:
            self.sets.append(order.types)
        x, y = order.points[-1] if order.points else (0.0, 0.0)
        return Row(
            kind=kind,
            x=x,
            y=y,
            target=target,
            slot=slot,
            types=self.sets.index(order.types),
            open_at=math.inf if order.open_at is None else order.open_at,
            speed=order.speed or math.inf,
            until=math.inf if order.until is None else max(order.until - self._scenario.time, 0),
            silent=entity.hold_fire or order.kind == "hold_fire",
        )

    def aim(self, order: Order, shooter: Entity) -> tuple[int, int]:
        """The target and slot of an attack, or -1 if it cannot be made. With no weapon named, it is
        the one that needs the shortest approach, and then kills fastest."""
        roster, ranked = self._roster, []
        number, target = roster.numbers[shooter.id], roster.numbers.get(order.target or "", -1)
        if (
            target < 0
            or shooter.hold_fire
            or not self._scenario.hostile(shooter, roster.entities[target])
        ):
            return -1, 0
        enemy = roster.entities[target]
        enemy = roster.hidden.get(enemy.id, enemy)
        distance = math.hypot(enemy.x - shooter.x, enemy.y - shooter.y)
        for slot, weapon in enumerate(shooter.weapons, roster.first_slot[number]):
            found = weapon.against(enemy.type)
            if found and weapon.rounds != 0 and order.weapon in (None, weapon.name):
                opening = min(max(distance, found.min_range), found.max_range)
                ranked.append((abs(distance - opening), -found.at(opening) / weapon.period, slot))
        return (target, min(ranked)[2]) if ranked else (-1, 0)

    def order(self, state: State, number: int) -> Order:
        """The order that an entity has in a state."""
        row = dict(zip(Row.dtype.names or (), state.orders[number:][:1].item(), strict=True))
        roster, entity = self._roster, self._roster.entities[number]
        open_at = round(row["open_at"], 2) if row["open_at"] < math.inf else None
        speed = float(f"{row['speed']:.4g}") if row["speed"] < math.inf else None
        order = Order(entity.id, open_at=open_at, speed=speed)
        if row["kind"] == ATTACK:
            weapon = entity.weapons[row["slot"] - roster.first_slot[number]].name
            target = roster.entities[row["target"]].id
            return replace(order, kind="attack", target=target, weapon=weapon)
        going = row["kind"] in (MOVE, WITHDRAW)
        x, y = (round(row["x"], 2) + 0.0, round(row["y"], 2) + 0.0) if going else (None, None)
        kind = "hold_fire" if row["silent"] and may_fire(entity) else order_kinds.NAMES[row["kind"]]
        until = round(self._scenario.time + row["until"], 2) if row["until"] < math.inf else None
        return replace(order, kind=kind, x=x, y=y, types=self.sets[row["types"]], until=until)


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


def _most_valuable(entities: Sequence[Entity]) -> list[str]:
    """A few of the entities' types, if there is more than one."""
    values = {e.type: e.value for e in entities}
    names = sorted(filter(None, values), key=lambda name: (-values[name], name))
    return names[:NAMED_TYPES] if len(values) > 1 else []
