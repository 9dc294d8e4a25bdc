"""Writes orders as a C2SIM `OrderBody`."""

import re
import uuid
from collections import defaultdict
from collections.abc import Sequence

from lxml.builder import ElementMaker
from lxml.etree import _Element as Element

from mcts_adapters.c2sim.locations import ON_ROUTE, Locator, Point
from mcts_adapters.c2sim.task_names import TASKS, particulars
from mcts_adapters.c2sim.times import iso_duration
from mcts_server import check_limit, limits
from mcts_server.scenario import Order, Scenario

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_NO_TIME = "0000-00-00T00:00:00"  # as C2SIM systems write it
NOBODY = str(uuid.UUID(int=0))


def write(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """One `OrderBody`, with a task for each order. Its UUIDs depend on the content alone."""
    namespace, stated, sides, _ = scenario.context
    make = ElementMaker(namespace=namespace, nsmap={None: namespace} if namespace else None)
    time = (found[0] if (found := _TIME.match(stated)) else _NO_TIME) + "Z"
    order_id = uuid.uuid5(uuid.NAMESPACE_OID, repr((time, list(orders))))
    side = sides.get(scenario.by_id[orders[0].unit].side, NOBODY) if orders else NOBODY
    writer = _Writer(make, scenario, orders, order_id)
    body = make.OrderBody(
        make.FromSender(side),
        make.ToReceiver(side),
        make.IssuedTime(make.IsoDateTime(time)),
        make.OrderID(str(order_id)),
        *(make.Task(writer.task(order, place)) for place, order in enumerate(orders)),
    )
    return make.MessageBody(make.DomainMessageBody(body))


class _Writer:
    """Makes the tasks of one order, in turn."""

    def __init__(
        self, make: ElementMaker, scenario: Scenario, orders: Sequence[Order], order_id: uuid.UUID
    ) -> None:
        self.make, self.scenario, self.order_id = make, scenario, order_id
        self.locator = Locator(scenario)
        self.named: defaultdict[str | None, list[str]] = defaultdict(list)  # the UUIDs of each
        for place, order in enumerate(orders):
            if order.name:
                self.named[order.name].append(self._handle(place))
        links = sum(len(self.named[name]) for order in orders for name in order.awaited)
        check_limit("links between tasks", links, limits.PLAN_ORDERS)
        self.last: dict[str, str] = {}  # the UUID of each unit's latest task
        self.places: dict[str, Point] = {}  # where that leaves it

    def task(self, order: Order, place: int) -> Element:
        make, unit = self.make, self.scenario.by_id[order.unit]
        code, name = TASKS[order.kind]
        if order.kind == "hold_fire" and order.x is not None:
            code, name = TASKS["move"]
        elif order.kind in ON_ROUTE and unit.route:
            code = "MoveToLocation"
        rule = "ROETight" if order.types else "ROEFree"
        rule = "ROEHold" if order.kind == "hold_fire" or unit.hold_fire else rule
        target = self.locator.enemy(order) if order.target or order.kind == "assault" else None
        before = None if order.waits else self.last.get(unit.id)
        handle = self.last[unit.id] = self._handle(place)
        duration = iso_duration(order.duration)
        return make.ManeuverWarfareTask(
            *map(self._link, [before] if before else self._awaited(order)),
            *self._locations(order),
            make.Name(name + particulars(order)),
            make.UUID(handle),
            make.AffectedEntity((target or unit).id),
            make.DesiredEffectCode("DSTRYK" if code == "ATTACK" and target else "TaskSuccess"),
            *([make.Duration(make.IsoTimeDuration(duration))] if duration else []),
            *self._instant("EndTime", order.until),
            make.PerformingEntity(order.unit),
            *([self._start_after(before)] if before else self._instant("StartTime", order.at)),
            make.TaskActionCode(code),
            make.RuleOfEngagement(
                make.MipWeaponUseROE(make.WeaponROECode(make.WeaponRuleOfEngagementCode(rule)))
            ),
        )

    def _handle(self, key: object) -> str:
        return str(uuid.uuid5(self.order_id, repr(key)))

    def _awaited(self, order: Order) -> list[str]:
        """A condition, or an order of another file, stands as an action that this one lacks."""
        handles = [h for name in order.awaited for h in self.named[name] or [self._handle(name)]]
        return [*handles, self._handle(order.when)] if order.when else handles

    def _link(self, handle: str) -> Element:
        return self.make.ActionTemporalRelationship(
            self.make.ActionTemporalAssociationCode("STREND"),
            self.make.TemporalAssociationWithAction(handle),
        )

    def _start_after(self, handle: str) -> Element:
        make = self.make
        delay = make.DelayTimeAmount(make.IsoTimeDuration(iso_duration(0)))
        end = make.EventReference(handle), make.TimeReferenceCode("IntervalEndTime")
        return make.StartTime(make.RelativeTime(delay, *end))

    def _instant(self, tag: str, time: float | None) -> list[Element]:
        if not (text := iso_duration(time)):
            return []
        make = self.make
        return [make(tag, make.SimulationTime(make.DelayTimeAmount(make.IsoTimeDuration(text))))]

    def _locations(self, order: Order) -> list[Element]:
        make, projection = self.make, self.scenario.projection
        assert projection
        if points := order.points or self.locator.points(order, self.places.get(order.unit)):
            self.places[order.unit] = points[-1]
        return [
            make.Location(
                make.GeodeticCoordinate(make.Latitude(f"{n:.8f}"), make.Longitude(f"{e:.8f}"))
            )
            for n, e in (projection.to_degrees(*point) for point in points)
        ]
