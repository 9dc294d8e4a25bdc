"""Writes orders as a C2SIM `OrderBody`."""

import math
import re
import uuid
from collections.abc import Sequence

from lxml.builder import ElementMaker
from lxml.etree import _Element as Element

from mcts_adapters.c2sim.locations import ON_ROUTE, Locator
from mcts_server.scenario import Order, Scenario

# For each kind of order, its TaskActionCode, and the Name by which it is told from others with it.
TASKS = {
    "attack": ("ATTACK", "Attack"),
    "hold": ("HoldInPlace", "Hold"),
    "move": ("MoveToLocation", "Move"),
    "withdraw": ("WITHDR", "Withdraw"),
    "stand_off": ("DELAY", "Stand off"),
    "assault": ("ATTACK", "Assault"),
    "react": ("GUARD", "React to contact"),
    "fire_only": ("HoldInPlace", "Choose targets"),
    "hold_fire": ("HoldInPlace", "Hold fire"),
    "route": ("ReportPosition", "Carry on"),  # the standard has no code for it; this stops nothing
}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_NO_TIME = "0000-00-00T00:00:00"  # as C2SIM systems write it
NOBODY = str(uuid.UUID(int=0))


def write(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """One `OrderBody`, with a task for each unit. Its UUIDs depend on the content alone."""
    namespace, stated, sides = scenario.context
    make = ElementMaker(namespace=namespace, nsmap={None: namespace} if namespace else None)
    time = (found[0] if (found := _TIME.match(stated)) else _NO_TIME) + "Z"
    order_id = uuid.uuid5(uuid.NAMESPACE_OID, repr((time, list(orders))))
    side = sides.get(scenario.by_id[orders[0].unit].side, NOBODY) if orders else NOBODY
    locator = Locator(scenario)
    body = make.OrderBody(
        make.FromSender(side),
        make.ToReceiver(side),
        make.IssuedTime(make.IsoDateTime(time)),
        make.OrderID(str(order_id)),
        *(make.Task(_task(make, order, scenario, order_id, locator)) for order in orders),
    )
    return make.MessageBody(make.DomainMessageBody(body))


def _task(
    make: ElementMaker, order: Order, scenario: Scenario, order_id: uuid.UUID, locator: Locator
) -> Element:
    assert scenario.projection
    unit, (code, name) = scenario.by_id[order.unit], TASKS[order.kind]
    if order.kind == "hold_fire" and order.x is not None:
        code, name = TASKS["move"]
    elif order.kind in ON_ROUTE and unit.route:
        code = "MoveToLocation"
    name += f" with {order.weapon}" if order.weapon else ""
    name += f", opening fire at {_exact(order.open_at)} m" if order.open_at is not None else ""
    name += f", until {_exact(order.until)} s" if order.until is not None else ""
    name += f", only on {'; '.join(order.types)}" if order.types else ""
    rule = "ROETight" if order.types else "ROEFree"
    rule = "ROEHold" if order.kind == "hold_fire" or unit.hold_fire else rule
    places = [scenario.projection.to_degrees(*p) for p in order.points or locator.points(order)]
    target = locator.enemy(order) if order.target or order.kind == "assault" else None
    duration = iso_duration(order.until, scenario)
    return make.ManeuverWarfareTask(
        *(
            make.Location(
                make.GeodeticCoordinate(make.Latitude(f"{n:.8f}"), make.Longitude(f"{e:.8f}"))
            )
            for n, e in places
        ),
        make.Name(name),
        make.UUID(str(uuid.uuid5(order_id, order.unit))),
        make.AffectedEntity((target or unit).id),
        make.DesiredEffectCode("DSTRYK" if code == "ATTACK" and target else "TaskSuccess"),
        *([make.Duration(make.IsoTimeDuration(duration))] if duration else []),
        make.PerformingEntity(order.unit),
        make.TaskActionCode(code),
        make.RuleOfEngagement(
            make.MipWeaponUseROE(make.WeaponROECode(make.WeaponRuleOfEngagementCode(rule)))
        ),
    )


def iso_duration(until: float | None, scenario: Scenario) -> str | None:
    """The time left to hold, if the schema can say it: in whole seconds, and under 100 days."""
    if until is None:
        return None
    minutes, seconds = divmod(math.ceil(max(until - scenario.time, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"P00Y00M{days:02}DT{hours:02}H{minutes:02}M{seconds:02}S" if days < 100 else None


def _exact(number: float) -> str:
    return str(number).removesuffix(".0")
