"""Reads the tasks of a C2SIM `OrderBody`, whoever wrote it, as orders."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import replace

from lxml import etree
from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import (
    INITIALIZATIONS,
    Context,
    graphics_in,
    position_in,
    texts,
)
from mcts_adapters.c2sim.locations import Locator, Point
from mcts_adapters.c2sim.omissions import beside_tasks, unmodelled
from mcts_adapters.c2sim.schedule import Notes, Task, scheduled
from mcts_adapters.c2sim.writing import NOBODY
from mcts_adapters.geodesy import Position
from mcts_server import InputError, check_limit, limits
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

_ATTACKS = {"ATTACK", "ATTMN", "CTRATK", "DEFEAT", "DESTRY", "DLBATK", "HASTY"}
_FIRES = {"ATTDVR", "ATTRIT", "ATTSPT", "CTRBYF", "CTRFIR", "DISRPT", "ENGAGE", "FIX", "HARASS"}
_FIRES |= {"SUPPRS"}  # attacks on a target; but without one, no reason to seek the enemy out
_WITHDRAWALS = {"DISENG", "RETIRE", "WDRPRS", "WITHDR"}
_AIMED = "attack", "stand_off"  # the kinds whose place `write` works out from their target
_PLAIN = {"HoldInPlace", "MoveToLocation", "MOVE", "ADVANC", "DEFEND", "HLDDEF", "OCCUPY", "RETAIN"}


def read_orders(root: Element, scenario: Scenario) -> Orders | None:
    """A sequence of orders for each performer."""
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
        self.locator = Locator(scenario)
        self.entities = {entity.id.casefold(): entity for entity in scenario.entities}
        self.graphics = graphics_in(body)
        self.points_read = 0
        self.whole: set[str] = set()  # a task is for a whole unit; only `write` means one entity
        self.places: dict[str, Point] = {}  # where its tasks so far leave each entity
        self.notes: Notes = defaultdict(list)
        self.tasks = scheduled(body, scenario, self.notes)
        self.names = _names(self.tasks)

    def orders(self) -> Orders:
        orders: list[Order] = []
        silent: dict[Task | None, bool] = {}
        for task in self.tasks:
            with task.row:
                order = self._order(task)
                silent[task] = order.kind == "hold_fire"
                orders += self._started(order, task, silent.get(task.before, silent[task]))
        notes = [f"{note}: {listed(dict.fromkeys(names))}." for note, names in self.notes.items()]
        return Orders(orders, notes, self.whole)

    def _started(self, order: Order, task: Task, silent: bool) -> list[Order]:
        """The order with its start. A delay after other tasks is an order to wait, before it."""
        names = [*(task.written.get("after") or ()), *(self.names[t] or "" for t in task.after)]
        after = None if _only_follows(task) else ", ".join(dict.fromkeys(names)) or None
        if not (delay := max(task.after.values(), default=0)):
            return [replace(order, at=task.at, after=after)]
        if min(task.after.values()) < delay:
            self.notes["Waits its longest delay after all that it waits for"].append(task.title)
        if task.before and task.before not in task.after:
            self.notes["Its unit stops, to wait out the delay of"].append(task.title)
        name = None if task.at is None else f"wait for {_plain(task.row.text('UUID'))}"
        kind = "hold_fire" if silent else "hold"
        wait = Order(order.unit, kind=kind, duration=delay, name=name, after=after, line=order.line)
        return [wait, replace(order, at=task.at, after=name)]

    def _order(self, task: Task) -> Order:
        """What a task is to do, and when it ends."""
        entity, said = self.entities.get(task.unit.casefold()), task.written
        kind, weapon, types = said.get("kind", ""), said.get("weapon"), said.get("types")
        if not kind:
            self.whole.add(task.unit)
        weapon = weapon if entity and weapon in [w.name for w in entity.weapons] else None
        target, route = self._target(task.row, entity), self._route(task)
        located = bool(route)
        if entity and route:
            start, self.places[entity.id] = self.places.get(entity.id), route[-1]
            if kind != "move" and self._is_filler(route, entity, start, task, target, weapon):
                route = []
        if not kind or (kind == "attack" and not target) or (kind == "move" and not route):
            kind = self._nearest_kind(task, bool(target), bool(route))
        ordered = kind
        kind = self._under_rule(task, entity, kind, route, types)
        if route and kind not in POINT_KINDS:
            self.notes["Left out, the route of"].append(task.title)
            route = []
        self._note_unmodelled(task, entity, ordered, target)
        x, y = route[-1] if route else (None, None)
        order = Order(
            task.unit,
            target if kind in _AIMED else None,
            weapon if kind != "hold_fire" else None,
            kind,
            x,
            y,
            types=types,
            via=tuple(route[:-1]),
            open_at=said.get("open_at"),
            speed=said.get("speed"),
            until=task.until and max(task.until, 0),
            duration=task.duration,
            name=self.names[task],
            when=said.get("when"),
            line=task.row.line,
        )
        arrived = located and ordered == "hold" and not said  # as a move there would have done
        return replace(order, duration=0) if arrived and task.awaited and not order.ends else order

    def _note_unmodelled(
        self, task: Task, unit: Entity | None, kind: str, target: str | None
    ) -> None:
        """Note each part of a task that an order of this kind cannot hold."""
        used = [task.unit, NOBODY]
        if target and kind in _AIMED:
            used.append(target)
        if unit and kind == "assault" and (prey := self.locator.enemy(Order(unit.id, kind=kind))):
            used.append(prey.id)
        for part in unmodelled(task.row.element, {id.casefold() for id in used}):
            self.notes[f"Left out, the {part} of"].append(task.title)

    def _is_filler(
        self,
        route: list[Point],
        unit: Entity,
        start: Point | None,
        task: Task,
        target: str | None,
        weapon: str | None,
    ) -> bool:
        """Whether a route is only where the unit then is, or what `write` gives such an order."""
        kind, open_at = task.written.get("kind"), task.written.get("open_at")
        if all(math.dist(point, start or (unit.x, unit.y)) < 1 for point in route):
            return not start or bool(kind)  # another system's earlier task may be cut short
        if not kind or not (target in self.scenario.by_id if target else kind != "attack"):
            return False
        filler = self.locator.points(Order(unit.id, target, weapon, kind, open_at=open_at), start)
        return len(route) == len(filler) and max(map(math.dist, route, filler)) < 1

    def _under_rule(
        self, task: Task, unit: Entity | None, kind: str, route: list[Point], types: object
    ) -> str:
        """The kind of order that is left under the task's rule of engagement."""
        rule = task.row.text("WeaponRuleOfEngagementCode", "")
        if unit and unit.hold_fire:
            if rule not in ("", "ROEHold"):
                self.notes["Never fires, since the scenario has it on hold"].append(task.title)
        elif rule == "ROEHold":
            if kind not in ("hold", "move", "hold_fire") and not (kind == "withdraw" and route):
                self.notes["Taken only as an order to hold fire, under ROEHold"].append(task.title)
            return "hold_fire"
        elif rule not in ("", "ROEFree") and not types:
            self.notes[f"Fires at will, in spite of {rule[:60]}"].append(task.title)
        return kind

    def _nearest_kind(self, task: Task, target: bool, route: bool) -> str:
        """The nearest thing that the model has to a task that another system wrote."""
        code = task.code
        if code in _WITHDRAWALS:
            return "withdraw"
        if code in _ATTACKS and (target or not route):
            if not target:
                self.notes["Taken as an assault, since it names no enemy"].append(task.title)
            return "attack" if target else "assault"
        if code in _FIRES and target:
            self.notes["Taken as an attack"].append(f"{task.title} ({code})")
            return "attack"
        if code not in _PLAIN:
            self.notes["Taken as a move or a hold"].append(f"{task.title} ({code})")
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

    def _route(self, task: Task) -> list[Point]:
        """The task's own points; or else those of its graphics, with an area's centre for it."""
        route = self._points(task.row.element)
        for handle in texts(task.row.element, "MapGraphicID") if not route else ():
            graphic, points = self._graphic(handle)
            if points and graphic.find(".//{*}TacticalArea") is not None:
                xs, ys = zip(*dict.fromkeys(points), strict=True)
                points = [(sum(xs) / len(xs), sum(ys) / len(ys))]
                self.notes["Sent to the centre of its area"].append(task.title)
            route += points
        return route

    def _graphic(self, handle: str) -> tuple[Element, list[Point]]:
        """A map graphic of the order, or else of the initialization, and its points."""
        key, context = handle.casefold(), self.scenario.context
        if key in self.graphics:
            return self.graphics[key], self._points(self.graphics[key])
        if not (isinstance(context, Context) and key in context.graphics):
            raise InputError(f"its map graphic {handle[:60]!r} is not in the order or the scenario")
        graphic = etree.fromstring(context.graphics[key])
        try:
            return graphic, self._points(graphic)
        except InputError as error:  # whose line is not one of this file
            cause = re.sub(r"^line \d+: ", "", str(error))
            raise type(error)(f"the scenario's map graphic {handle[:60]!r}: {cause}") from None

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


def _only_follows(task: Task) -> bool:
    """Whether it waits for nothing but the end of its performer's task before it."""
    said = task.written.get("after") or task.written.get("when")
    return task.at is None and not said and list(task.after) == [task.before]


def _plain(text: str) -> str:
    """Without the commas that would part the names in `after`."""
    return " ".join(text.replace(",", " ").split())


def _names(tasks: list[Task]) -> dict[Task, str | None]:
    """The name of each task's order: its title, or its UUID if it is waited for and needs one."""
    awaited = {other for task in tasks if not _only_follows(task) for other in task.after}
    titles = {task: _plain(task.title) for task in tasks}
    uses = Counter(title.casefold() for title in titles.values())
    names = {}
    for task, title in titles.items():
        handle = task.row.text("UUID", "")
        own = title if title != handle and uses[title.casefold()] == 1 else None
        name = task.written["name"] if task.written else own
        names[task] = name or (_plain(handle) or title if task in awaited else None)
    return names
