"""Resolves the names in a file's orders: a sequence for each entity, in the scenario's own ids."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.scenario.conditions import condition_of
from mcts_server.scenario.fields import MAX_CANDIDATES, listed
from mcts_server.scenario.orders import POINT_KINDS, Order, Orders
from mcts_server.scenario.plans import (
    check_plan,
    forces,
    in_time_order,
    not_replaced,
    not_waited_for,
    not_waiting_for,
    subject,
)
from mcts_server.scenario.types import Entity, Scenario
from mcts_server.validation import check_limit, naming


class _Found(NamedTuple):
    entities: list[Entity]
    breadth: int  # 0 for one entity, and more for a superior than for any of its subordinates


class _Index:
    """Finds the entities that a name stands for, in any letter case."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._ids = {id.casefold(): id for id in (*scenario.superiors, *scenario.by_id)}
        self._subordinates: defaultdict[str, list[str]] = defaultdict(list)
        self._names: defaultdict[str, list[Entity]] = defaultdict(list)
        self._groups: defaultdict[str, list[Entity]] = defaultdict(list)
        for id, superior in scenario.superiors.items():
            self._subordinates[(superior or "").casefold()].append(id)
        for entity in scenario.entities:
            self._subordinates[(entity.superior or "").casefold()].append(entity.id)
            self._names[entity.name.casefold()].append(entity)
            self._groups[(entity.group or "").casefold()].append(entity)
        self._found = 0

    def find(self, role: str, name: str, whole: bool = False) -> _Found:
        """The entity with this id; else all under a superior, a group, or the one so named.

        If `whole`, an entity comes with all under it.
        """
        by_id, key = self._scenario.by_id, name.casefold()
        entity = by_id.get(name) or by_id.get(self._ids.get(key, ""))
        if entity and not (whole and key in self._subordinates):
            return _Found([entity], 0)
        named, group = self._names.get(key, []), self._groups.get(key, [])
        if ids := self.under([key]):
            ids = [entity.id, *ids] if entity else ids
            found = _Found([by_id[id] for id in ids if id in by_id], len(ids) + (not entity))
        elif group:  # with its superior, if that is an entity too, and all under that
            above = {entity.superior for entity in group}
            heads = [e.id for e in named if e.id in above]
            ids = list(dict.fromkeys([*heads, *(e.id for e in group), *self.under(heads)]))
            found = _Found([by_id[id] for id in ids if id in by_id], len(ids))
        elif len(named) > 1:
            raise InputError(f"several entities are named {name[:100]!r}: give the id")
        else:
            found = _Found(named, 0)
        self._found += found.breadth
        check_limit("entities in the orders", self._found, limits.ORDERED)
        if not found.entities and key in self._ids:
            raise InputError(f"the {role} {name[:100]!r} has no position in the scenario")
        if not found.entities:
            raise unknown(role, name[:100], list(by_id)[:MAX_CANDIDATES])
        if len({entity.side for entity in found.entities}) > 1:
            raise InputError(f"two sides have a group named {name[:100]!r}: rename one")
        return found

    def force(self, name: str) -> str:
        """The exact name of a side or a group, or the id of an entity."""
        key = name.casefold()
        sides = [side.name for side in self._scenario.sides if side.name.casefold() == key]
        if sides:
            return name if name in sides else sides[0]
        if group := self._groups.get(key):
            if len({entity.side for entity in group}) > 1:
                raise InputError(f"two sides have a group named {name[:100]!r}: rename one")
            return group[0].group or name
        if self._ids.get(key) in self._scenario.by_id:
            return name if name in self._scenario.by_id else self._ids[key]
        if len(named := self._names.get(key, [])) > 1:
            raise InputError(f"several entities are named {name[:100]!r}: give the id")
        if not named:
            raise unknown("force", name[:100], sorted(forces(self._scenario))[:MAX_CANDIDATES])
        return named[0].id

    def under(self, tops: Collection[str]) -> list[str]:
        """The ids of all the other units below these."""
        ids, seen = list(tops), set(tops)
        for id in ids:
            fresh = [i for i in self._subordinates.get(id.casefold(), ()) if i not in seen]
            seen.update(fresh)
            ids += fresh
        return ids[len(tops) :]


class _Phase(NamedTuple):
    """A unit's first order, or one that names its start, with those that follow it."""

    unit: _Found
    orders: list[Order]


class Resolver:
    """Turns the orders of one document into plans."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._index = _Index(scenario)
        self._types = {entity.type.casefold(): entity.type for entity in scenario.entities}
        self._size = 0

    @cached_property
    def _areas(self) -> dict[str, str]:
        return {area.name.casefold(): area.name for area in self.scenario.areas if area.name}

    def side_of(self, order: Order) -> str:
        """The side of the unit that an order names."""
        with naming(subject(order, order.unit)):
            return self._index.find("unit", order.unit).entities[0].side

    def condition(self, text: str) -> str:
        """A `when` with the exact name of its force or its area."""
        _, force, area = condition_of(text := text.strip())
        if force:
            return text.removesuffix(force) + self._index.force(force)
        return text.removesuffix(area) + _named("area", area, self._areas) if area else text

    def resolve(self, orders: Orders, others: Sequence[Order] = ()) -> Orders:
        """A checked sequence for each living entity. It may wait for `others`, too."""
        names = {o.name.casefold(): o.name for o in reversed([*others, *orders]) if o.name}
        given = self._phases(orders, names)
        ways = sum(len(o.via) for phases in given.values() for p in phases for o in p.orders)
        check_limit("waypoints", ways, limits.WAYPOINTS)
        plan: list[Order] = []
        for id, phases in given.items():
            if (entity := self.scenario.by_id[id]).alive:
                kept = _narrowest(phases, entity)
                plan += in_time_order([self._to(entity, o, p) for p in kept for o in p.orders])
        standing = {o.name for o in (*plan, *not_replaced(others, plan, self.scenario.time))}
        notes = [*orders.notes, *self._notes(orders, plan, given)]
        if gone := {name for order in plan for name in order.awaited} - standing:
            notes.append(not_waited_for(gone))
            plan = [not_waiting_for(order, gone, self.scenario.time) for order in plan]
        return Orders(plan, notes + check_plan(plan, self.scenario, others))

    def _phases(self, orders: Orders, names: dict[str, str]) -> dict[str, list[_Phase]]:
        """Those that reach each entity, in the order of the file."""
        given: defaultdict[str, list[_Phase]] = defaultdict(list)
        latest: dict[frozenset[str], _Phase] = {}  # of each unit, by whichever name
        for order in orders:
            with naming(subject(order, order.unit)):
                unit = self._index.find("unit", order.unit, order.unit in orders.whole)
                order = self._spelt(order, names)
            self._size += len(unit.entities) * max(len(order.awaited), 1)
            check_limit("orders in a plan", self._size, limits.PLAN_ORDERS)
            members = frozenset([e.id for e in unit.entities] + [""] * bool(unit.breadth))
            phase = latest.get(members)
            if phase and order == phase.orders[-1] and order.duration is None:
                continue  # a repeated row
            if phase and not order.waits:
                phase.orders.append(order)
            else:
                latest[members] = phase = _Phase(unit, [order])
                for entity in unit.entities:
                    given[entity.id].append(phase)
        return given

    def _spelt(self, order: Order, names: dict[str, str]) -> Order:
        """The order with the exact spelling of its name, and of all that it waits for."""
        if not (order.name or order.after or order.when):
            return order
        after = ", ".join(dict.fromkeys(_named("order", name, names) for name in order.awaited))
        when = order.when and self.condition(order.when)
        name = order.name and names[order.name.casefold()]
        return replace(order, name=name, after=after or None, when=when)

    def _to(self, entity: Entity, order: Order, phase: _Phase) -> Order:
        with naming(subject(order, entity.name)):
            return replace(
                order,
                unit=entity.id,
                target=order.target and _target(entity, order.target, self._index, self.scenario),
                weapon=order.weapon and _weapon(entity, order.weapon, not phase.unit.breadth),
                types=tuple(_named("type", name, self._types) for name in order.types or ()),
            )

    def _notes(self, orders: Orders, plan: list[Order], reached: Collection[str]) -> list[str]:
        by_id, moved = self.scenario.by_id, dict.fromkeys(o.unit for o in plan if o.points)
        below = map(by_id.get, self._index.under(moved))
        subjects = {
            "Left out, a target or a point that its kind of order has no use for": [
                order.unit for order in orders if _has_unused_fields(order)
            ],
            "Left behind, since only a superior was ordered to move": [
                e.name for e in below if e and e.alive and e.id not in reached
            ],
            "Left out, the orders to the dead": [
                by_id[id].name for id in reached if not by_id[id].alive
            ],
        }
        return [f"{note}: {listed(names)}." for note, names in subjects.items() if names]


def _narrowest(phases: list[_Phase], entity: Entity) -> list[_Phase]:
    """An entity's phases, the opening first. Of two with the same start, the narrower counts."""
    if len(phases) == 1:
        return phases
    kept: dict[object, _Phase] = {}
    for phase in sorted(phases, key=lambda phase: phase.unit.breadth):
        first = phase.orders[0]
        start = first.at, frozenset(first.awaited), first.when and condition_of(first.when)
        rival = kept.setdefault(start, phase)
        if rival is not phase and rival.unit.breadth == phase.unit.breadth:
            raise InputError(
                f"{subject(first, entity.name)}: it has two orders with the same start: keep one"
            )
    chosen = set(map(id, kept.values()))
    return sorted((p for p in phases if id(p) in chosen), key=lambda p: p.orders[0].waits)


def _has_unused_fields(order: Order) -> bool:
    goes = order.kind in POINT_KINDS
    return bool((order.target and order.kind != "attack") or (order.points and not goes))


def _target(entity: Entity, name: str, index: _Index, scenario: Scenario) -> str:
    """Of a group, the nearest that is alive."""
    target = min(
        index.find("target", name).entities,
        key=lambda e: (not e.alive, math.hypot(e.x - entity.x, e.y - entity.y)),
    )
    if not scenario.hostile(entity, target):
        raise InputError(f"its target, {target.name[:100]!r}, is no enemy of it")
    return target.id


def _weapon(entity: Entity, name: str, alone: bool) -> str | None:
    """A member of a group that lacks the weapon chooses another."""
    carried = {weapon.name.casefold(): weapon.name for weapon in entity.weapons}
    return _named("weapon", name, carried) if alone else carried.get(name.casefold())


def _named(kind: str, name: str, known: dict[str, str]) -> str:
    if name.casefold() not in known:
        raise unknown(kind, name[:100], known.values())
    return known[name.casefold()]
