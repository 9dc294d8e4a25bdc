"""Fits the orders of a file to a scenario: one order an entity, in the scenario's own ids."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mcts_server import limits
from mcts_server.errors import InputError, LimitError, unknown
from mcts_server.scenario.fields import listed
from mcts_server.scenario.orders import Order, Orders
from mcts_server.scenario.types import Entity, Scenario

_SUGGESTED = 1000  # names among which to look for the one that was meant


class Directory:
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

    def find(self, role: str, name: str) -> list[Entity]:
        """The entity with this id; else a group, all under a superior, or the one so named."""
        by_id, key = self._scenario.by_id, name.casefold()
        if entity := by_id.get(name) or by_id.get(self._ids.get(key, "")):
            return [entity]
        found = self._groups.get(key) or self._under(key)
        if not found:
            found = self._names.get(key, [])
            if len(found) > 1:
                raise InputError(f"several entities are named {name[:100]!r}: give the id")
        if not found and key in self._ids:
            raise InputError(f"the {role} {name[:100]!r} has no position in the scenario")
        if not found:
            raise unknown(role, name[:100], list(by_id)[:_SUGGESTED])
        self._count(len(found))
        if any(entity.side != found[0].side for entity in found):
            raise InputError(f"two sides have a group named {name[:100]!r}: rename one")
        return found

    def _under(self, key: str) -> list[Entity]:
        ids, seen = [key], {key}
        for id in ids:
            fresh = [i for i in self._subordinates.get(id.casefold(), ()) if i not in seen]
            seen.update(fresh)
            ids += fresh
        self._count(len(ids))
        return [self._scenario.by_id[id] for id in ids[1:] if id in self._scenario.by_id]

    def _count(self, found: int) -> None:
        self._found += found
        if self._found > limits.ORDERED:
            raise LimitError(f"the orders name more than the limit of {limits.ORDERED:,} entities")


def addressed(orders: Orders, scenario: Scenario) -> Orders:
    """An order for each living entity. Of two that reach it, the one to fewer entities counts."""
    directory = Directory(scenario)
    given: dict[str, tuple[int, Order]] = {}
    for order in dict.fromkeys(orders):
        entities = directory.find("unit", order.unit)
        for entity in entities:
            size, _ = given.setdefault(entity.id, (len(entities), order))
            if len(entities) < size:
                given[entity.id] = len(entities), order
            elif len(entities) == size and given[entity.id][1] is not order:
                raise InputError(f"{entity.name[:100]!r} has two orders: keep one")
    if sum(len(order.via) for _, order in given.values()) > limits.WAYPOINTS:
        raise LimitError(f"more than the limit of {limits.WAYPOINTS:,} waypoints")
    types = {entity.type.casefold(): entity.type for entity in scenario.entities}
    fitted, dead = Orders(notes=orders.notes), []
    for id, (size, order) in given.items():
        entity = scenario.by_id[id]
        if not entity.alive:
            dead.append(entity.name)
            continue
        try:
            fitted.append(
                replace(
                    order,
                    unit=id,
                    target=order.target and _target(entity, order.target, directory, scenario),
                    weapon=order.weapon and _weapon(entity, order.weapon, alone=size == 1),
                    types=tuple(_named("type", name, types) for name in order.types or ()),
                )
            )
        except InputError as error:
            raise type(error)(f"the order to {entity.name[:100]!r}: {error}") from None
    if dead:
        fitted.notes.append(f"Left out, the orders to the dead: {listed(dead)}.")
    return fitted


def nearest(entity: Entity, others: Iterable[Entity]) -> Entity:
    """The nearest of some entities, the living first."""
    return min(others, key=lambda e: (not e.alive, math.hypot(e.x - entity.x, e.y - entity.y)))


def _target(entity: Entity, name: str, directory: Directory, scenario: Scenario) -> str:
    target = nearest(entity, directory.find("target", name))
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
