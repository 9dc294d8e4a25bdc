"""Resolves the names in a file of orders: one order an entity, in the scenario's own ids."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.scenario.fields import MAX_CANDIDATES, listed
from mcts_server.scenario.orders import POINT_KINDS, Order, Orders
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

    def under(self, tops: Collection[str]) -> list[str]:
        """The ids of all the other units below these."""
        ids, seen = list(tops), set(tops)
        for id in ids:
            fresh = [i for i in self._subordinates.get(id.casefold(), ()) if i not in seen]
            seen.update(fresh)
            ids += fresh
        return ids[len(tops) :]


def resolve_orders(orders: Orders, scenario: Scenario) -> Orders:
    """An order for each living entity. Of two that reach it, the narrower counts."""
    index = _Index(scenario)
    given: dict[str, tuple[int, Order]] = {}
    for order in dict.fromkeys(orders):
        entities, breadth = index.find("unit", order.unit, order.unit in orders.whole)
        for entity in entities:
            if entity.id not in given or breadth < given[entity.id][0]:
                given[entity.id] = breadth, order
            elif breadth == given[entity.id][0]:
                raise InputError(f"{entity.name[:100]!r} has two orders: keep one")
    check_limit("waypoints", sum(len(order.via) for _, order in given.values()), limits.WAYPOINTS)
    types = {entity.type.casefold(): entity.type for entity in scenario.entities}
    resolved, dead = Orders(notes=orders.notes), []
    for id, (breadth, order) in given.items():
        entity = scenario.by_id[id]
        if not entity.alive:
            dead.append(entity.name)
            continue
        with naming(f"the order to {entity.name[:100]!r}"):
            resolved.append(
                replace(
                    order,
                    unit=id,
                    target=order.target and _target(entity, order.target, index, scenario),
                    weapon=order.weapon and _weapon(entity, order.weapon, alone=not breadth),
                    types=tuple(_named("type", name, types) for name in order.types or ()),
                )
            )
    if unused := [order.unit for order in orders if _has_unused_fields(order)]:
        note = "Left out, a target or a point that its kind of order has no use for"
        resolved.notes.append(f"{note}: {listed(unused)}.")
    below = map(scenario.by_id.get, index.under([o.unit for o in resolved if o.points]))
    if left := [e.name for e in below if e and e.alive and e.id not in given]:
        resolved.notes.append(
            f"Left behind, since only a superior was ordered to move: {listed(left)}."
        )
    if dead:
        resolved.notes.append(f"Left out, the orders to the dead: {listed(dead)}.")
    return resolved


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
