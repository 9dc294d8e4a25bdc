"""Reads the tasks of a C2SIM `OrderBody`, whoever wrote it, as orders."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from typing import NamedTuple

from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import INITIALIZATIONS, position_in, texts
from mcts_adapters.c2sim.locations import ON_ROUTE, Locator, Point
from mcts_adapters.c2sim.omissions import beside_tasks, unmodelled
from mcts_adapters.c2sim.writing import NOBODY, TASKS, iso_duration
from mcts_adapters.geodesy import Position
from mcts_server import check_limit, limits
from mcts_server.scenario import (
    POINT_KINDS,
    Entity,
    Fields,
    Order,
    Orders,
    Scenario,
    left_out,
    listed,
)

_KINDS = {task: kind for kind, task in TASKS.items()}
_KINDS |= {(code, TASKS[k][1]): k for k in ON_ROUTE for code in ("MoveToLocation", "HoldInPlace")}
_NUMBER = r"\d+(\.\d+)?(e[-+]?\d+)?"
_NAME = re.compile(
    rf"(?P<task>[^,]*?)( with (?P<weapon>.+?))?(, opening fire at (?P<open_at>{_NUMBER}) m)?"
    rf"(, until (?P<until>{_NUMBER}) s)?(, only on (?P<types>.+))?"
)
_ATTACKS = {"ATTACK", "ATTMN", "CTRATK", "DEFEAT", "DESTRY", "DLBATK", "HASTY"}
_FIRES = {"ATTDVR", "ATTRIT", "ATTSPT", "CTRBYF", "CTRFIR", "DISRPT", "ENGAGE", "FIX", "HARASS"}
_FIRES |= {"SUPPRS"}  # attacks on a target; but without one, no reason to seek the enemy out
_WITHDRAWALS = {"DISENG", "RETIRE", "WDRPRS", "WITHDR"}
_AIMED = "attack", "stand_off"  # the kinds whose place `write` works out from their target
_PLAIN = {"HoldInPlace", "MoveToLocation", "MOVE", "ADVANC", "DEFEND", "HLDDEF", "OCCUPY", "RETAIN"}


def read_orders(root: Element, scenario: Scenario) -> Orders | None:
    """An order for each performer. Its tasks, in their sequence, are the legs of one route."""
    body = next(root.iter("{*}OrderBody"), None)
    if body is None or next(root.iter(*INITIALIZATIONS), None) is not None:
        return None
    orders = _Tasks(body, scenario).orders()
    orders.notes += left_out(beside_tasks(body))
    return orders


class _Tasks:
    """The tasks of one order, with the map graphics that they may name."""

    def __init__(self, body: Element, scenario: Scenario) -> None:
        self.scenario = scenario
        self.body = body
        self.locator = Locator(scenario)
        self.entities = {entity.id.casefold(): entity for entity in scenario.entities}
        self.graphics = {
            handle.casefold(): graphic
            for graphic in body.iter("{*}PhysicalEntity")
            for handle in texts(graphic, "UUID")
        }
        self.points_read = 0
        self.whole: set[str] = set()  # a task is for a whole unit; only `write` means one entity
        self.notes: defaultdict[str, list[str]] = defaultdict(list)  # note -> its tasks

    def orders(self) -> Orders:
        found: dict[str, list[tuple[Order, str]]] = {}
        for row in self._in_sequence():
            with row:
                order, name = self._order(row), _name(row)
            found.setdefault(order.unit.casefold(), []).append((order, name))
        orders = [self._joined(steps) for steps in found.values()]
        notes = [f"{note}: {listed(names)}." for note, names in self.notes.items()]
        return Orders(orders, notes, self.whole)

    def _in_sequence(self) -> list[Fields]:
        """The tasks in the order of the file, but each after any whose end it waits for."""
        tasks = [
            task if task.find("{*}PerformingEntity") is not None or not len(task) else task[0]
            for task in self.body.iterchildren("{*}Task")
        ]
        rows = [Fields(task, deep=True) for task in tasks]
        numbers = {row.text("UUID", "").casefold(): number for number, row in enumerate(rows)}
        earlier = {
            number: {numbers.get(h.casefold(), number) for h in _awaited(row.element)} - {number}
            for number, row in enumerate(rows)
        }
        depth = dict.fromkeys(earlier, 0)
        try:
            for number in TopologicalSorter(earlier).static_order():
                depth[number] = max((depth[other] + 1 for other in earlier[number]), default=0)
        except CycleError as error:
            first = rows[error.args[1][0]]
            raise first.error("this task waits for one that waits for it") from None
        for number, row in enumerate(rows):
            others = {rows[other].text("PerformingEntity") for other in earlier[number]}
            absent = any(handle.casefold() not in numbers for handle in _awaited(row.element))
            if absent or others - {row.text("PerformingEntity")}:
                self.notes["Started without waiting for others"].append(_name(row))
        return [rows[number] for number in sorted(depth, key=depth.__getitem__)]

    def _order(self, row: Fields) -> Order:
        unit, name = row.text("PerformingEntity"), _name(row)
        code = row.text("TaskActionCode", "") or row.text("TaskNameCode")
        entity = self.entities.get(unit.casefold())
        kind, weapon, types, open_at, until = _as_written(code, name)
        if not kind:
            self.whole.add(unit)
        weapon = weapon if entity and weapon in [w.name for w in entity.weapons] else None
        target, route = self._target(row, entity), self._route(row)
        if (
            entity
            and kind != "move"
            and self._is_filler(route, entity, kind, target, weapon, open_at)
        ):
            route = []
        if not kind or (kind == "attack" and not target) or (kind == "move" and not route):
            kind = self._nearest_kind(row, code, bool(target), bool(route))
        ordered = kind
        kind = self._under_rule(row, entity, kind, route, types)
        if route and kind not in POINT_KINDS:
            self.notes["Left out, the route of"].append(name)
            route = []
        if until is not None and kind != "hold":
            self.notes["Left out, the end of"].append(name)
            until = None
        self._note_unmodelled(row, entity, ordered, target, until)
        x, y = route[-1] if route else (None, None)
        return Order(
            unit,
            target if kind in _AIMED else None,
            weapon if kind != "hold_fire" else None,
            kind,
            x,
            y,
            types=types,
            via=tuple(route[:-1]),
            open_at=open_at,
            until=until,
        )

    def _note_unmodelled(
        self, row: Fields, unit: Entity | None, kind: str, target: str | None, until: float | None
    ) -> None:
        """Note each part of a task that an order of this kind cannot hold."""
        used = [row.text("PerformingEntity"), NOBODY]
        if target and kind in _AIMED:
            used.append(target)
        if unit and kind == "assault" and (prey := self.locator.enemy(Order(unit.id, kind=kind))):
            used.append(prey.id)
        affected, duration = {id.casefold() for id in used}, iso_duration(until, self.scenario)
        for part in dict.fromkeys(unmodelled(row.element, affected, duration)):
            self.notes[f"Left out, the {part} of"].append(_name(row))

    def _is_filler(
        self,
        route: list[Point],
        unit: Entity,
        kind: str,
        target: str | None,
        weapon: str | None,
        open_at: float | None,
    ) -> bool:
        """Whether a route is only the unit's own position, or what `write` gives such an order."""
        if all(math.dist(point, (unit.x, unit.y)) < 1 for point in route):
            return True
        if not kind or not (target in self.scenario.by_id if target else kind != "attack"):
            return False
        filler = self.locator.points(Order(unit.id, target, weapon, kind, open_at=open_at))
        return len(route) == len(filler) and max(map(math.dist, route, filler)) < 1

    def _under_rule(
        self, row: Fields, unit: Entity | None, kind: str, route: list[Point], types: object
    ) -> str:
        """The kind of order that is left under the task's rule of engagement."""
        rule = row.text("WeaponRuleOfEngagementCode", "")
        if unit and unit.hold_fire:
            if rule not in ("", "ROEHold"):
                self.notes["Never fires, since the scenario has it on hold"].append(_name(row))
        elif rule == "ROEHold":
            if kind not in ("hold", "move", "hold_fire") and not (kind == "withdraw" and route):
                self.notes["Taken only as an order to hold fire, under ROEHold"].append(_name(row))
            return "hold_fire"
        elif rule not in ("", "ROEFree") and not types:
            self.notes[f"Fires at will, in spite of {rule[:60]}"].append(_name(row))
        return kind

    def _nearest_kind(self, row: Fields, code: str, target: bool, route: bool) -> str:
        """The nearest thing that the model has to a task that another system wrote."""
        if code in _WITHDRAWALS:
            return "withdraw"
        if code in _ATTACKS and (target or not route):
            if not target:
                self.notes["Taken as an assault, since it names no enemy"].append(_name(row))
            return "attack" if target else "assault"
        if code in _FIRES and target:
            self.notes["Taken as an attack"].append(f"{_name(row)} ({code})")
            return "attack"
        if code not in _PLAIN:
            self.notes["Taken as a move or a hold"].append(f"{_name(row)} ({code})")
        return "move" if route else "hold"

    def _target(self, row: Fields, performer: Entity | None) -> str | None:
        """The first affected entity, but for the performer itself and its friends."""
        for handle in texts(row.element, "AffectedEntity"):
            other = self.entities.get(handle.casefold())
            if performer and other:
                if self.scenario.hostile(performer, other):
                    return other.id
            elif handle.casefold() not in (row.text("PerformingEntity").casefold(), NOBODY):
                return handle
        return None

    def _route(self, row: Fields) -> list[Point]:
        """The task's own points; or else those of its graphics, with an area's centre for it."""
        route = self._points(row.element)
        for handle in texts(row.element, "MapGraphicID") if not route else ():
            if (graphic := self.graphics.get(handle.casefold())) is None:
                raise row.error(f"its map graphic {handle[:60]!r} is not in this order")
            points = self._points(graphic)
            if points and graphic.find(".//{*}TacticalArea") is not None:
                xs, ys = zip(*dict.fromkeys(points), strict=True)
                points = [(sum(xs) / len(xs), sum(ys) / len(ys))]
                self.notes["Sent to the centre of its area"].append(_name(row))
            route += points
        return route

    def _points(self, element: Element) -> list[Point]:
        points = []
        for location in element.iter("{*}Location", "{*}RouteLocation"):
            self.points_read += 1
            check_limit("waypoints", self.points_read, limits.WAYPOINTS)
            with Fields(location, deep=True) as row:
                place = position_in(row)
            if isinstance(place, Position):
                if not self.scenario.projection:
                    raise row.error("it is in degrees, and the scenario has no place on the Earth")
                points += self.scenario.projection.to_metres([place])
            elif place:
                if not (anchor := self.entities.get(place.handle.casefold())):
                    raise row.error(f"{place.handle[:60]!r} is no entity of the scenario")
                points.append((anchor.x + place.east, anchor.y + place.north))
            else:
                self.notes["Left out, a Location without a position"].append(f"line {row.line}")
        return points

    def _joined(self, steps: list[tuple[Order, str]]) -> Order:
        """One order for a unit's tasks: all their legs, or else the first that is not a hold."""
        silent = steps[0][0].kind == "hold_fire"
        alike = list(takewhile(lambda step: (step[0].kind == "hold_fire") == silent, steps))
        for _, name in steps[len(alike) :]:  # one order cannot both fire and hold fire
            self.notes["Left out, since it follows a change to or from ROEHold"].append(name)
        steps = alike
        kept = [step for step in steps if step[0].points]
        if not kept:
            kept = [next((s for s in steps if s[0].kind != "hold"), steps[0])]
        for order, name in steps:
            if not order.points and order != kept[0][0]:
                self.notes["Left out, since its unit has another task"].append(name)
        if len(kept) == 1:
            return kept[0][0]
        self.notes["Joined into one route"] += [name for _, name in kept]
        legs = [point for order, _ in kept for point in order.points]
        kind = "hold_fire" if silent else "move"
        return replace(kept[-1][0], kind=kind, target=None, via=tuple(legs[:-1]))


class _Particulars(NamedTuple):
    kind: str = ""
    weapon: str | None = None
    types: tuple[str, ...] | None = None
    open_at: float | None = None
    until: float | None = None


def _as_written(code: str, name: str) -> _Particulars:
    """What the name says of a task that `write` made. Any other has no kind."""
    parts = _NAME.fullmatch(name[:1000])
    if not parts or (code, parts["task"]) not in _KINDS:
        return _Particulars()
    types = tuple(parts["types"].split("; ")) if parts["types"] else None
    open_at, until = (float(text) if text else None for text in parts.group("open_at", "until"))
    return _Particulars(_KINDS[code, parts["task"]], parts["weapon"], types, open_at, until)


def _name(row: Fields) -> str:
    """A task's own name. Its start time may have one too."""
    return " ".join(row.element.findtext("{*}Name", "").split()) or row.text("UUID", "")


def _awaited(task: Element) -> list[str]:
    """The tasks after which this one starts."""
    return texts(task, "EventReference") + [
        handle
        for relation in task.iter("{*}ActionTemporalRelationship")
        if relation.findtext("{*}ActionTemporalAssociationCode", "").strip().startswith("STR")
        for handle in texts(relation, "TemporalAssociationWithAction")
    ]
