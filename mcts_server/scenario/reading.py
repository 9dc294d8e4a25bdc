"""Reads a document into a scenario through an adapter, and reads and writes its orders."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Protocol

from mcts_server import limits
from mcts_server.errors import Error, InputError
from mcts_server.files import without_collection
from mcts_server.registry import registry
from mcts_server.scenario.name_resolution import Resolver
from mcts_server.scenario.orders import BASIC_KINDS, Order, Orders
from mcts_server.scenario.types import Scenario
from mcts_server.scenario.weapons import WeaponsTable, notional_weapons, read_weapons
from mcts_server.scenario.xml import blank_controls, local_name, parse
from mcts_server.scenario.xml_orders import plain_orders, read_plain_orders
from mcts_server.tasks import Document
from mcts_server.validation import naming

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


class Adapter(Protocol):
    """Translates one XML format. Any object with these functions will do, a module included.

    It may also have `order_kinds`, those of `ORDER_KINDS` that `write` can say (by default, attack
    and hold), and `read_orders(root, scenario)`, which gives the `Orders` in a document that
    `write` could have made, and None for any other. It sets `shows_routes` to False if a unit may
    be on a route that the document leaves out.
    """

    def recognises(self, root: Element) -> bool:
        """Whether the document is in this format."""

    def read(self, root: Element, weapons: WeaponsTable) -> Scenario:
        """The scenario. `weapons` equips the entities of a format that has no performance data."""

    def write(self, scenario: Scenario, orders: Sequence[Order]) -> Element:
        """The orders, in the same format and ids."""


def read_scenario(
    document: Document,
    adapter: str | None = None,
    weapons: Document | None = None,
    terrain: Document | None = None,
) -> Scenario:
    """The scenario in an XML document.

    `adapter` overrides recognition, and `weapons` the bundled notional weapons table. `terrain` is
    a grid of heights.
    """
    if adapter is not None:
        registry().get("adapter", adapter)
    if weapons is None:
        table = notional_weapons()
    else:
        with naming(weapons.name):
            table = read_weapons(weapons.data, PurePath(weapons.name).name)
    with naming(document.name), without_collection():
        root = parse(document.data, limits.SCENARIO_BYTES)
        blanked = blank_controls(root, document.data)
        adapter = adapter or _recognise(root)
        reader = registry().get("adapter", adapter)
        scenario = reader.read(root, table)
    if not isinstance(scenario, Scenario):
        raise Error(f"the adapter {adapter} must return a Scenario, not {type(scenario).__name__}")
    notes = tuple(scenario.notes)
    if blanked:
        notes += ("Control characters in names and ids were read as spaces.",)
    if weapons is not None and scenario.weapons_table is None:
        notes += (f"{table.name} was not used: the document has its own performance data.",)
    kinds = getattr(reader, "order_kinds", BASIC_KINDS)
    scenario = replace(scenario, adapter=adapter, order_kinds=kinds, notes=notes)
    return on_ground(scenario, terrain=terrain)


def on_ground(
    scenario: Scenario,
    plan: Sequence[Order] = (),
    area: tuple[float, float] | None = None,
    terrain: Document | None = None,
) -> Scenario:
    """The scenario on heights that cover it as it now is, with a plan and an area to be held.

    They are those of `terrain`, or else of the file that it was read with, if there was one.
    """
    if not (terrain := terrain or (scenario.terrain.source if scenario.terrain else None)):
        return scenario

    from mcts_server.scenario.heights import with_terrain

    with naming(terrain.name):
        return with_terrain(scenario, terrain, plan, area)


def shows_routes(scenario: Scenario) -> bool:
    """Whether an entity with no route in a scenario's document really has none."""
    adapter = scenario.adapter and registry().get("adapter", scenario.adapter)
    return getattr(adapter, "shows_routes", True)


def write_orders(scenario: Scenario, orders: Iterable[Order]) -> bytes:
    """The orders as XML, in the format that the scenario was read from."""
    from lxml import etree

    orders = list(orders)
    if beyond := [order.kind for order in orders if order.kind not in scenario.order_kinds]:
        scenario.allowed_kinds(beyond)  # which says why not
    write = registry().get("adapter", scenario.adapter).write if scenario.adapter else plain_orders
    root = write(scenario, orders)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def read_orders(document: Document, scenario: Scenario) -> Orders:
    """The orders in a document of any adapter's: a sequence for each entity that they reach."""
    with naming(document.name), without_collection():
        root = parse(document.data, limits.SCENARIO_BYTES)
        blank_controls(root, document.data)
        if (orders := _orders_in(root, scenario)) is None:
            raise InputError(
                f"line {root.sourceline}: these are not orders: no adapter reads any in "
                f"<{local_name(root)[:100]}>"
            )
        return Resolver(scenario).resolve(orders, scenario.plan)


def holds_orders(document: Document) -> bool:
    """Whether a document is a file of orders, sound or not, and so no scenario."""
    with naming(document.name):
        root = parse(document.data, limits.SCENARIO_BYTES)
    try:
        return _orders_in(root, Scenario([])) is not None
    except InputError:
        return True


def _orders_in(root: Element, scenario: Scenario) -> Orders | None:
    for name in sorted(registry().names("adapter"), key=lambda name: name != scenario.adapter):
        try:
            read = getattr(registry().get("adapter", name), "read_orders", None)
        except Exception:  # one broken adapter must not stop the rest
            continue
        if read and (orders := read(root, scenario)) is not None:
            return orders if isinstance(orders, Orders) else Orders(orders)
    return read_plain_orders(root, scenario)


def _recognise(root: Element) -> str:
    names = registry().names("adapter")
    found, failures = [], ""
    for name in names:
        try:
            if registry().get("adapter", name).recognises(root):
                found.append(name)
        except Exception as error:  # one broken adapter must not stop the rest
            failures += f" The adapter {name} failed: {error}."
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} each recognise it: choose one with --adapter")
    if not found:
        raise InputError(
            f"line {root.sourceline}: unknown format: no adapter recognises the root "
            f"<{local_name(root)[:100]}>. Name one with --adapter ({', '.join(names)}), or load "
            f"your own with --plugin.{failures}"
        )
    return found[0]
