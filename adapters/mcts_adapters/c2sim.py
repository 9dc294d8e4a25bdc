"""C2SIM (SISO-STD-019): an initialization message in, an order out."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

from lxml import etree
from lxml.builder import ElementMaker
from lxml.etree import _Element as Element

from mcts_adapters.orbat import Force, Member, assemble, destroyed, geodetic, record
from mcts_server.scenario import Fields, Order, Scenario, WeaponsTable, local_name

_INITIALIZATIONS = ("{*}C2SIMInitializationBody", "{*}ObjectInitializationBody")
_OTHER_BODIES = {"OrderBody": "an order", "ReportBody": "a report", "PlanBody": "a plan"}
_DIS = [f"DIS{part}" for part in ("Kind", "Domain", "Country", "Category", "SubCategory")]
_DIS += ["DISSpecific", "DISExtra"]
_NO_TIME = "0000-00-00T00:00:00Z"  # as C2SIM systems write it
_NOBODY = str(uuid.UUID(int=0))


class _Context(NamedTuple):
    namespace: str | None
    time: str
    sides: dict[str, str]  # name -> UUID


def recognises(root: Element) -> bool:
    if local_name(root) in ("Message", "MessageBody"):
        parts = root.iter("{*}C2SIMHeader", "{*}DomainMessageBody", *_INITIALIZATIONS)
        return "c2sim" in root.tag.lower() or next(parts, None) is not None
    return local_name(root) == "C2SIMInitializationBody"


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    body = next(root.iter(*_INITIALIZATIONS), None)
    if body is None:
        other = next(root.iter(*(f"{{*}}{name}" for name in _OTHER_BODIES)), root)
        kind = _OTHER_BODIES.get(local_name(other), "a message")
        raise Fields(other).error(
            f"this is {kind}, not a scenario. Give the C2SIM initialization message, which has "
            "a C2SIMInitializationBody"
        )
    etree.strip_elements(body, "{*}Resource")  # supplies have entity types of their own
    forces = [_force(element) for element in body.iter("{*}ForceSide") if len(element)]
    members = [_member(element) for element in body.iter("{*}ActorEntity")]
    things = sum(1 for _ in body.iter("{*}PhysicalEntity"))
    notes = [f"Left out: {things:,} map graphics and other entities that do not act."]
    context = _Context(
        etree.QName(body).namespace,
        body.findtext("{*}ScenarioSetting//{*}IsoDateTime", "").strip() or _NO_TIME,
        {force.name: force.handle for force in forces},
    )
    return assemble(forces, members, weapons, notes if things else (), context)


def _force(element: Element) -> Force:
    row = record(element, "{*}ForceSide")
    others = [Fields(child) for child in element.iter("{*}ForceSideRelation")]
    relations = [(r.text("OtherSide", ""), r.text("HostilityStatusCode", "")) for r in others]
    return Force(row.text("UUID"), row.text("Name", row.text("UUID")), "", relations, row)


def _member(element: Element) -> Member:
    row = record(element, "{*}ActorEntity")
    handle, symbol = row.text("UUID"), row.text("APP6C-SIDC", "") or row.text("APP6-SIDC", "")
    dis = ".".join([row.text(part, "0") for part in _DIS]) if "DISKind" in row else ""
    working = row.text("OperationalStatusCode", "").casefold() != "notoperational"
    return Member(
        handle,
        row.text("Name", handle),
        [row.text("Side", ""), row.text("Superior", "")],
        geodetic(row),
        (row.text("EntityTypeName", ""), symbol, dis),
        working and not destroyed(symbol),
        row,
    )


def write(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """One `OrderBody`, with a task for each unit. Its UUIDs depend on the content alone."""
    namespace, time, sides = scenario.context
    make = ElementMaker(namespace=namespace, nsmap={None: namespace} if namespace else None)
    order_id = uuid.uuid5(uuid.NAMESPACE_OID, repr((time, list(orders))))
    tasks = [
        make.ManeuverWarfareTask(
            make.Name(f"Attack with {weapon}" if target else "Hold"),
            make.UUID(str(uuid.uuid5(order_id, unit))),
            make.AffectedEntity(target or unit),
            make.DesiredEffectCode("TaskSuccess"),
            make.PerformingEntity(unit),
            make.TaskActionCode("ATTACK" if target else "HoldInPlace"),
            make.RuleOfEngagement(
                make.MipWeaponUseROE(make.WeaponROECode(make.WeaponRuleOfEngagementCode("ROEFree")))
            ),
        )
        for unit, target, weapon in orders
    ]
    side = sides.get(scenario.by_id[orders[0].unit].side, _NOBODY) if orders else _NOBODY
    body = make.OrderBody(
        make.FromSender(side),
        make.ToReceiver(side),
        make.IssuedTime(make.IsoDateTime(time)),
        make.OrderID(str(order_id)),
        *map(make.Task, tasks),
    )
    return make.MessageBody(make.DomainMessageBody(body))
