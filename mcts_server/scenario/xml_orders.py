"""Orders as XML attributes, and the plain `Orders` document that holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from mcts_server.scenario.fields import Fields
from mcts_server.scenario.orders import BASIC_KINDS, Order, Orders
from mcts_server.scenario.types import Scenario
from mcts_server.scenario.xml import local_name

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


def plain_orders(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """`<Orders><Order unit="..." target="..." weapon="..."/></Orders>`: an adapter's `write`."""
    from lxml import etree

    root = etree.Element("Orders")
    for order in orders:
        element = etree.SubElement(root, "Order", unit=order.unit)
        if order.kind not in BASIC_KINDS:  # which the target tells apart
            element.set("kind", order.kind)
        write_order(element, order, scenario)
    return root


def read_plain_orders(root: Element, scenario: Scenario) -> Orders | None:
    """The orders of a plain `Orders` document; None for any other."""
    if local_name(root).lower() != "orders":
        return None
    document = Fields(root)
    orders = orders_in(document, scenario)
    document.refuse_unread("an order")
    return orders


def orders_in(
    parent: Fields,
    scenario: Scenario,
    tags: Mapping[str, str] | None = None,
    time_unit: float = 1.0,
) -> Orders:
    """The `Order` rows of an element, and those with the `tags` of a kind, in the file's order."""
    kinds = {"": "Order", **(tags or {})}
    rows = {row.element: (row, kind) for kind, tag in kinds.items() for row in parent.rows(tag)}
    orders = Orders()
    for row, kind in (rows[child] for child in parent.element if child in rows) if rows else ():
        unit = row.text("entity" if "unit" not in row and "entity" in row else "unit")
        orders.append(order_from(row, unit, kind or row.text("kind", ""), scenario, time_unit))
        row.refuse_unread("an order")
    return orders


def write_order(element: Element, order: Order, scenario: Scenario) -> None:
    """Put all of an order but its unit and kind into an element."""
    values = {
        "name": order.name,
        "target": order.target,
        "weapon": order.weapon,
        "openAt": order.open_at,
        "speed": order.speed,
        "at": order.at,
        "after": order.after,
        "when": order.when,
        "until": order.until,
        "duration": order.duration,
    }
    for name, value in values.items():
        if value is not None:
            element.set(name, str(value))
    if order.x is not None and order.y is not None:
        element.attrib.update(_place(order.x, order.y, scenario))
    for x, y in order.via:
        element.append(element.makeelement("Via", _place(x, y, scenario)))
    for name in order.types or ():
        element.append(element.makeelement("Only", type=name))


def order_from(
    row: Fields, unit: str, kind: str, scenario: Scenario, time_unit: float = 1.0
) -> Order:
    """The order in an element that `write_order` could have filled. Times are in `time_unit`s."""
    with row:
        placed = any(name in row for name in ("x", "y", "latitude", "longitude"))
        x, y = _point(row, scenario) if placed else (None, None)
        target = row.text("target", None)
        times = (row.number(name, None, 0) for name in ("at", "until", "duration"))
        at, until, duration = (time and time * time_unit for time in times)
        speed = row.number("speed", None, 0)
        return Order(
            unit,
            target,
            row.text("weapon", None),
            kind or ("move" if placed and target is None else ""),
            x,
            y,
            tuple(only.text("type") for only in row.rows("Only")),
            tuple(_point(via, scenario) for via in row.rows("Via")),
            row.number("openAt", None, 0),
            until=until,
            duration=duration,
            name=row.text("name", None),
            at=at,
            after=row.text("after", None),
            when=row.text("when", None),
            speed=speed and speed / time_unit,
            line=row.line,
        )


def _place(x: float, y: float, scenario: Scenario) -> dict[str, str]:
    place = {"x": str(x), "y": str(y)}
    if scenario.projection:
        latitude, longitude = scenario.projection.to_degrees(x, y)
        place |= {"latitude": f"{latitude:.8f}", "longitude": f"{longitude:.8f}"}
    return place


def _point(row: Fields, scenario: Scenario) -> tuple[float, float]:
    """Degrees count first, since the origin of x and y moves with the forces in the file."""
    degrees = row.number("latitude", None, -90, 90), row.number("longitude", None, -180, 360)
    if degrees == (None, None) or not scenario.projection:
        return row.number("x"), row.number("y")
    row.number("x", None), row.number("y", None)
    return scenario.projection.to_metres([(row.number("latitude"), row.number("longitude"))])[0]
