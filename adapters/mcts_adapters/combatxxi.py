"""COMBATXXI-style views: what one entity or commander knows in mid-run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lxml import etree
from lxml.etree import _Element as Element

from mcts_adapters.shared_elements import (
    centre,
    read_box,
    read_command,
    read_ground,
    read_posture,
    read_route,
    read_rules,
)
from mcts_server.scenario import (
    ORDER_KINDS,
    Entity,
    Fields,
    Order,
    Orders,
    Scenario,
    Side,
    WeaponsTable,
    left_out,
    listed,
    local_name,
    orders_in,
    read_symbol,
    with_plans,
    write_order,
)

_NEUTRAL = "Neutral"
_TAGS = {kind: kind.title().replace("_", "") for kind in ORDER_KINDS} | {"attack": "Engage"}

order_kinds = ORDER_KINDS


def recognises(root: Element) -> bool:
    return local_name(root).lower() == "combatxxiview"


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    view = Fields(root)
    friends, contacts = view.rows("Entity"), view.rows("Contact")
    tables = view.rows("WeaponsTable")
    view.refuse_misspelt()
    if not friends:
        raise view.error("there is no Entity directly inside it, so it is not a scenario")
    if len(tables) > 1:
        raise tables[1].error("there is already a WeaponsTable: merge the two")
    table = WeaponsTable(tables[0], "the document's own") if tables else weapons
    own = view.text("side", "Blue")
    enemy = view.text("enemySide", "Blue" if own.casefold() == "red" else "Red")
    affiliations = {"hostile": enemy, "neutral": _NEUTRAL, "unknown": _NEUTRAL}

    ids: dict[str, str] = {}
    for row in (*friends, *contacts):
        if row.text("id").casefold() in ids:
            raise row.error("this id is already in use: rename one")
        ids[row.text("id").casefold()] = row.text("id")
    observer = view.choice("observer", {r.text("id").casefold(): r for r in friends}, None)

    superiors = {row.text("superior", "").casefold() for row in (*friends, *contacts)}
    entities = []
    for row in friends:
        commanded = row.flag("commanded", observer in (None, row))
        entities.append(_entity(row, own, table, ids, superiors, commanded))
    for row in contacts:
        side = row.choice("affiliation", affiliations, enemy)
        entities.append(_entity(row, side, table, ids, superiors))
    sides = _sides(view, own, enemy)
    if any(entity.side == _NEUTRAL for entity in entities):
        sides.append(Side(_NEUTRAL, ()))

    notes = _assumptions(friends, contacts)
    time, stop_time = view.number("time", 0.0, 0), view.number("stopTime", None, 0)
    ground = read_ground(view, {name.casefold(): name for name in (own, enemy)})
    rules = read_rules(view)
    with view:
        used = None if tables else table.name
        scenario = Scenario(
            entities,
            sides,
            time,
            stop_time,
            notes,
            weapons_table=used,
            rules=rules,
            believed=True,
            **ground,
        )
    scenario = with_plans(scenario, view, tags=_TAGS)
    if foreign := left_out(view.foreign()):
        return replace(scenario, notes=[*scenario.notes, *foreign])
    return scenario


def _sides(view: Fields, own: str, enemy: str) -> list[Side]:
    """The two that fight, as the root and any `Side` rows describe them."""
    breakpoint = view.number("enemyBreakpoint", None, 0, 1)
    theirs: dict[str, Any] = {} if breakpoint is None else {"breakpoint": breakpoint}
    ours = read_command(view)
    for row in view.rows("Side"):
        known = row.choice("name", {own.casefold(): ours, enemy.casefold(): theirs})
        for name, value in read_command(row).items():
            if known.setdefault(name, value) != value:
                raise row.error(f"it already has a different {name.replace('_', ' ')}: keep one")
    return [Side(own, **ours), Side(enemy, **theirs)]


def _assumptions(friends: list[Fields], contacts: list[Fields]) -> list[str]:
    subjects = {
        "Of unknown affiliation, so never attacked": [
            row for row in contacts if row.text("affiliation", "").lower() == "unknown"
        ],
        "Of no stated type, so taken as the weapons table's default": [
            row for row in friends + contacts if "type" not in row and "symbol" not in row
        ],
        "Taken to carry the full load of its type": [
            row for row in friends + contacts if not row.rows("Weapon")
        ],
    }
    return [
        f"{note}: {listed(row.text('id') for row in rows)}."
        for note, rows in subjects.items()
        if rows
    ]


def _entity(
    row: Fields,
    side: str,
    table: WeaponsTable,
    ids: dict[str, str],
    superiors: set[str],
    commanded: bool | None = None,
) -> Entity:
    """A friend, which is `commanded` or not, or else a contact."""
    with row:
        name, code = row.text("type", ""), row.text("symbol", "")
        kind, symbol = table.find(name, symbol=code, default=not name), read_symbol(code)
        commands = symbol.headquarters or row.text("id").casefold() in superiors
        strength = row.count("strength", 1 if commands else table.elements(symbol.echelon))
        radius = 0.0 if "strength" in row else table.radius(strength)
        contact, box = commanded is None, read_box(row.rows("Box"))
        suspected = contact and "x" not in row and "y" not in row
        x, y = centre(box) if suspected and box else (row.number("x"), row.number("y"))
        return kind.entity(
            row.text("id"),
            side,
            x,
            y,
            name=row.text("name", ""),
            value=row.number("value", kind.value, 0),
            speed=row.number("maxSpeed", kind.speed, 0),
            weapons=table.carried(row, kind.weapons) or (() if symbol.dummy else kind.weapons),
            route=read_route(row.rows("Waypoint")),
            box=box,
            detected=not suspected if contact else row.flag("detected", None),
            position_error=row.number("error", 0.0, 0) if contact else 0.0,
            alive=row.flag("alive", not symbol.destroyed) and strength > 0,
            target=row.choice("target", ids, None),
            takes_orders=commanded is not False,
            strength=max(strength, 1),
            symbol=code or kind.symbol,
            located=not suspected,
            **read_posture(row, radius),
        )


def write(scenario: Scenario, orders: Sequence[Order]) -> Element:
    root = etree.Element("CombatXXIOrders", time=repr(scenario.time))
    for order in orders:
        write_order(etree.SubElement(root, _TAGS[order.kind], entity=order.unit), order, scenario)
    return root


def read_orders(root: Element, scenario: Scenario) -> Orders | None:
    if local_name(root).lower() != "combatxxiorders":
        return None
    document = Fields(root)
    document.text("time", "")
    orders = orders_in(document, scenario, _TAGS)
    document.refuse_unread("an order")
    return orders
