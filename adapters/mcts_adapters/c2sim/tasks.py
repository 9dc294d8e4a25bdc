"""Reads the tasks of a C2SIM `OrderBody`, whoever wrote it, as orders."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from statistics import fmean

from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import INITIALIZATIONS, position_in, texts
from mcts_adapters.c2sim.writing import NOBODY, TASKS, Point
from mcts_adapters.geodesy import Position
from mcts_server import LimitError, limits
from mcts_server.scenario import Fields, Order, Orders, Scenario, listed

_KINDS = {task: kind for kind, task in TASKS.items()}
_NAME = re.compile(r"(?P<task>[^,]*?)( with (?P<weapon>.+?))?(, only on (?P<types>.+))?")
_ATTACKS = {"AMBUSH", "ATTACK", "ATTDVR", "ATTMN", "ATTRIT", "ATTSPT", "CTRATK", "CTRBYF", "CTRFIR"}
_ATTACKS |= {"DEFEAT", "DESTRY", "DISRPT", "DLBATK", "ENGAGE", "FIX", "HARASS", "HASTY", "SUPPRS"}
_WITHDRAWALS = {"DISENG", "RETIRE", "WDRPRS", "WITHDR"}
_PLAIN = {"HoldInPlace", "MoveToLocation", "MOVE", "ADVANC", "DEFEND", "HLDDEF", "OCCUPY", "RETAIN"}


def read_orders(root: Element, scenario: Scenario) -> Orders | None:
    """An order for each performer. Its tasks, in their sequence, are the legs of one route."""
    body = next(root.iter("{*}OrderBody"), None)
    if body is None or next(root.iter(*INITIALIZATIONS), None) is not None:
        return None
    return _Tasks(body, scenario).orders()


class _Tasks:
    """The tasks of one order, with the map graphics that they may name."""

    def __init__(self, body: Element, scenario: Scenario) -> None:
        self.scenario = scenario
        self.body = body
        self.entities = {entity.id.casefold(): entity for entity in scenario.entities}
        self.graphics = {
            handle.casefold(): graphic
            for graphic in body.iter("{*}PhysicalEntity")
            for handle in texts(graphic, "UUID")
        }
        self.points_read = 0
        self.notes: defaultdict[str, dict[str, None]] = defaultdict(dict)  # note -> its tasks

    def orders(self) -> Orders:
        found: dict[str, list[tuple[Order, str]]] = {}
        for row in self._in_sequence():
            with row:
                order, name = self._order(row), _name(row)
            found.setdefault(order.unit.casefold(), []).append((order, name))
        orders = [self._joined(steps) for steps in found.values()]
        return Orders(orders, [f"{note}: {listed(names)}." for note, names in self.notes.items()])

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
            raise rows[error.args[1][0]].error(
                "this task waits for one that waits for it"
            ) from None
        for number, row in enumerate(rows):
            others = {rows[other].text("PerformingEntity") for other in earlier[number]}
            if others - {row.text("PerformingEntity")} or _is_delayed(row):
                self.notes["Started without waiting for its time or another unit"][_name(row)] = (
                    None
                )
        return [rows[number] for number in sorted(depth, key=depth.__getitem__)]

    def _order(self, row: Fields) -> Order:
        unit = row.text("PerformingEntity")
        code = row.text("TaskActionCode", "") or row.text("TaskNameCode")
        named = _NAME.fullmatch(_name(row)[:1000])
        kind = _KINDS.get((code, named["task"])) if named else None
        weapon, types = (named["weapon"], named["types"]) if named and kind else (None, None)
        target, route = self._target(row, unit), self._route(row)
        here = self.entities.get(unit.casefold())
        if here and all(math.dist(point, (here.x, here.y)) < 1 for point in route):
            route = route[-1:] if kind == "move" else []
        if kind is None or not {"attack": target, "move": route}.get(kind, True):
            kind = self._kind(row, code, bool(target), bool(route))
        silent = row.text("WeaponRuleOfEngagementCode", "") == "ROEHold"
        if silent and kind in ("hold", "move") and not (here and here.hold_fire):
            kind = "hold_fire"
        if kind not in ("move", "withdraw", "stand_off", "hold_fire"):
            route = []
        x, y = route[-1] if route else (None, None)
        target = target if kind in ("attack", "stand_off") else None
        only = tuple(types.split("; ")) if types else None
        return Order(unit, target, weapon, kind, x, y, only, tuple(route[:-1]))

    def _kind(self, row: Fields, code: str, target: bool, route: bool) -> str:
        """The nearest thing that the model has to a task that another system wrote."""
        if code in _WITHDRAWALS:
            return "withdraw"
        if code in _ATTACKS and (target or not route):
            return "attack" if target else "assault"
        if code not in _PLAIN:
            self.notes["Taken as a move along its points, or a hold"][f"{_name(row)} ({code})"] = (
                None
            )
        return "move" if route else "hold"

    def _target(self, row: Fields, unit: str) -> str | None:
        """The first affected entity, but for the performer itself and its friends."""
        here = self.entities.get(unit.casefold())
        for handle in texts(row.element, "AffectedEntity"):
            other = self.entities.get(handle.casefold())
            if here and other and self.scenario.hostile(here, other):
                return other.id
            if handle.casefold() not in (unit.casefold(), NOBODY) and not (here and other):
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
                points = [(fmean(xs), fmean(ys))]
            route += points
        return route

    def _points(self, element: Element) -> list[Point]:
        points = []
        for location in element.iter("{*}Location", "{*}RouteLocation"):
            self.points_read += 1
            if self.points_read > limits.WAYPOINTS:
                raise LimitError(f"more than the limit of {limits.WAYPOINTS:,} waypoints")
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
        return points

    def _joined(self, steps: list[tuple[Order, str]]) -> Order:
        """One order for a unit's tasks: all their legs, or else the first that is not a hold."""
        going = [order for order, _ in steps if order.x is not None]
        if len(steps) == 1 or not going:
            return self._first(steps)
        legs = [point for order in going for point in order.points]
        silent = all(order.kind == "hold_fire" for order, _ in steps)
        self.notes["Joined into one route with the unit's other tasks"].update(
            dict.fromkeys(name for _, name in steps)
        )
        kind = "hold_fire" if silent else "move"
        return replace(going[-1], kind=kind, target=None, via=tuple(legs[:-1]))

    def _first(self, steps: list[tuple[Order, str]]) -> Order:
        order = next((o for o, _ in steps if o.kind not in ("hold", "hold_fire")), steps[0][0])
        for name in (name for other, name in steps if other != order):
            self.notes["Left out, since its unit has another task"][name] = None
        return order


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


def _is_delayed(row: Fields) -> bool:
    """Whether a task has a start time that is not zero."""
    times = (t.text or "" for t in row.element.iterfind("{*}StartTime//*") if "Iso" in t.tag)
    return any(re.search("[1-9]", time) for time in times)
