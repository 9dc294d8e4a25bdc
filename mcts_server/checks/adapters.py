"""The checks of an adapter."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from mcts_server import limits
from mcts_server.checks.results import CheckResult, Fault, raised, require, short
from mcts_server.errors import Error
from mcts_server.registry import registry
from mcts_server.scenario.orders import BASIC_KINDS, ORDER_KINDS, Order
from mcts_server.scenario.types import Scenario
from mcts_server.scenario.weapons import notional_weapons
from mcts_server.scenario.xml import line_of, local_name, parse
from mcts_server.tasks import Document
from mcts_server.validation import naming


def check_adapter(adapter: Any, sample: Document) -> CheckResult:
    """Test an adapter, or the one of this name, on a document in its format."""
    adapter = registry().get("adapter", adapter) if isinstance(adapter, str) else adapter
    report = CheckResult("adapter")

    def root() -> Any:
        with naming(sample.name):
            return parse(sample.data, limits.SCENARIO_BYTES)

    source = _values(root())
    with report.checking("it has the three functions"):
        for call in ("recognises(root)", "read(root, weapons)", "write(scenario, orders)"):
            name = call.partition("(")[0]
            require(callable(getattr(adapter, name, None)), f"it has no {name}", f"Add {call}.")
    if not report.ok:
        return report
    with report.checking("it recognises its own format, and no other"):
        _recognition(adapter, root())
    scenario = None
    with report.checking("it reads the same scenario each time"):
        with naming(sample.name):
            first, second = (adapter.read(root(), notional_weapons()) for _ in "12")
        require(isinstance(first, Scenario), f"read returned {short(first)}", "Return a Scenario.")
        fix = "Take ids and values from the document, and keep nothing between calls."
        require(first == second, "two readings of the sample differ", fix)
        scenario = first
    if scenario is None:
        return report
    with report.checking("ids survive from document to orders"):
        _ids(adapter, scenario, source)
        _kinds(adapter, scenario)
    with report.checking("there is something to decide", certain=False):
        _hostilities(scenario)
    with report.checking("a damaged document gets an error, not a crash"):
        for damage, document in _damaged(root):
            try:
                adapter.read(document, notional_weapons())
            except Error:
                continue
            except Exception as error:
                fix = "Read values through Fields, which names the line and the cause."
                raise Fault(f"with {damage}: {raised(error)}", fix) from None
    return report


def _values(root: Any) -> set[str]:
    """Each attribute value and text of a document, and each word of them."""
    texts = {text.strip() for e in root.iter() for text in (e.text, *e.attrib.values()) if text}
    return texts.union(*(re.split(r"[\s,;]+", text) for text in texts))


def _recognition(adapter: Any, root: Any) -> None:
    fix = "Test the root's name, as in local_name(root) == 'Battle'."
    require(adapter.recognises(root), f"it does not recognise <{local_name(root)}>", fix)
    require(not adapter.recognises(parse(b"<Unrelated/>", 100)), "it accepts <Unrelated/>", fix)


def _ids(adapter: Any, scenario: Scenario, source: set[str]) -> None:
    from lxml import etree

    for entity in scenario.entities:
        shortest = max(1, len(entity.id.rstrip("0123456789")))
        stems = (entity.id[:end] for end in range(shortest, len(entity.id) + 1))
        require(
            any(stem in source for stem in stems),  # members of a group may be numbered
            f"the id {entity.id!r} is nowhere in the document",
            "Use the document's own ids unchanged, so that the caller can follow the orders.",
        )
    units = [entity for entity in scenario.entities if entity.weapons][:20]
    orders = [Order(entity.id) for entity in scenario.entities[:20]]
    for unit in units:
        targets = [e.id for e in scenario.entities if e.side != unit.side][:2]
        orders += [Order(unit.id, target, unit.weapons[0].name) for target in targets]
    for order in orders:
        written = adapter.write(scenario, [order])
        require(etree.iselement(written), f"write gave {short(written)}", "Return an lxml element.")
        for id in filter(None, (order.unit, order.target)):
            fix = "Write each order's unit and target as they are."
            require(id in _values(written), f"the orders for {order} do not hold {id!r}", fix)
    adapter.write(scenario, [])


def _kinds(adapter: Any, scenario: Scenario) -> None:
    """Each kind that it claims is written in a way of its own, and is read back if it can read."""
    from lxml import etree

    kinds = list(getattr(adapter, "order_kinds", BASIC_KINDS))
    fix = f"Choose order_kinds from {', '.join(ORDER_KINDS)}."
    require(set(kinds) <= set(ORDER_KINDS), f"its order_kinds are {short(kinds)}", fix)
    armed = [entity for entity in scenario.entities if entity.weapons][:20]
    pairs = ((a, b) for a in armed for b in scenario.entities if scenario.hostile(a, b))
    written: dict[bytes, str] = {}
    for unit, enemy in islice(pairs, 1):
        details: dict[str, dict[str, Any]] = {
            "attack": {"target": enemy.id, "weapon": unit.weapons[0].name},
            "move": {"x": unit.x + 100, "y": unit.y},
        }
        for kind in kinds:
            root = adapter.write(scenario, [Order(unit.id, kind=kind, **details.get(kind, {}))])
            other = written.setdefault(etree.tostring(root), kind)
            fix = "Write each order's kind, or leave that kind out of order_kinds."
            require(other == kind, f"the orders {other} and {kind} are written alike", fix)
            if hasattr(adapter, "read_orders"):
                back = [(o.unit, o.kind) for o in adapter.read_orders(root, scenario) or ()]
                fix = "Make read_orders the inverse of write."
                require(back == [(unit.id, kind)], f"{kind} reads back as {short(back)}", fix)


def _hostilities(scenario: Scenario) -> None:
    for side in scenario.sides:
        enemies = scenario.enemies(side.name)
        types = {e.type for e in scenario.entities if e.side in enemies}
        weapons = (w for e in scenario.entities if e.side == side.name for w in e.weapons)
        if any(weapon.against(target) for weapon in weapons for target in types):
            return
    fix = "Check the sides' enemies, and that each Weapon.kills names the targets' Entity.type."
    raise Fault("no entity of the sample has a weapon that can harm an enemy", fix)


def _damaged(root: Any) -> Iterator[tuple[str, Any]]:
    """Copies of the document, in which one value of each kind is missing or is nonsense."""
    places = {
        (element.tag, name): number
        for number, element in enumerate(root().iter())
        for name in (*element.attrib, *([""] if (element.text or "").strip() else []))
    }
    for (_, name), number in places.items():
        for junk in (None, "junk", "-1"):
            document = root()
            element = list(document.iter())[number]
            place = f"{name or local_name(element)} at line {line_of(element)}"
            if not name:
                element.text = junk
            elif junk is None:
                del element.attrib[name]
            else:
                element.set(name, junk)
            yield f"{place} {'missing' if junk is None else f'set to {junk!r}'}", document
