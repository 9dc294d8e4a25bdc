"""Reads the forces of a C2SIM initialization message, of any version."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from mcts_adapters.geodesy import Datum, Position
from mcts_adapters.orbat import Anchor, Force, Member, assemble, flat_rows
from mcts_server.scenario import Fields, Scenario, WeaponsTable, local_name

_BODIES = ("C2SIMInitializationBody", "ObjectInitializationBody", "ObjectInitialization")
INITIALIZATIONS = tuple(f"{{*}}{name}" for name in _BODIES)
_OTHER_BODIES = {"OrderBody": "an order", "ReportBody": "a report", "PlanBody": "a plan"}
_DIS = [f"DIS{part}" for part in ("Kind", "Domain", "Country", "Category", "SubCategory")]
_DIS += ["DISSpecific", "DISExtra"]
_DIS_TEXT = re.compile(r"\d+([.: ]\d+){3,6}")
_ECHELON_CODES = {
    "": "NKN NOS",
    "team": "TEAM",
    "squad": "SQUAD",
    "section": "SECT TSKELN",
    "platoon": "PLT FLIGHT NTU",
    "company": "COY COYG SQDRNA SQDRNM NTG",
    "battalion": "BN BNG BATGRP WING NTF",
    "regiment": "RGT FLEET",
    "brigade": "BDE BDEGRP",
    "division": "DIV",
    "corps": "CORPS",
    "army": "ARMY",
    "army group": "AG",
    "region": "REGION",
}
_ECHELONS = {code: name for name, codes in _ECHELON_CODES.items() for code in codes.lower().split()}
# Shares of full strength, where no percentage is given. The standard names none for the middle two.
_STATUSES = {"notoperational": 0.0, "partlyoperational": 0.5, "mostlyoperational": 0.75}
_COMMANDS = ("OPCOMD", "OPCON", "TACCOM", "TACCNT", "ATTACH", "COMD", "ASGND", "ORGANC", "ADMCON")
_ATTITUDES = {"HOSTILETO": True, "FRIENDLYTO": False, "NEUTRALTO": False}
_WGS84 = Datum()


class Context(NamedTuple):
    """What an order repeats of the message that it answers."""

    namespace: str | None
    time: str
    sides: dict[str, str]  # name -> UUID
    graphics: dict[str, bytes]  # the XML of each, by casefolded UUID; read when a task names it


def recognises(root: Element) -> bool:
    if local_name(root) in ("Message", "MessageBody"):
        parts = root.iter("{*}C2SIMHeader", "{*}DomainMessageBody", *INITIALIZATIONS)
        return "c2sim" in root.tag.lower() or next(parts, None) is not None
    return local_name(root) in _BODIES


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    body = _body(root)
    time = body.findtext("{*}ScenarioSetting//{*}IsoDateTime", "").strip()
    etree.strip_elements(body, "{*}Resource", "{*}DateTime")  # they have types and names too
    forces = [_force(row) for row in flat_rows(body, "{*}ForceSide") if len(row.element)]
    members = [_member(row) for row in flat_rows(body, "{*}ActorEntity")]
    _add_lesser_links(members)
    things = list(body.iter("{*}PhysicalEntity"))
    notes = [f"Left out: {len(things):,} map graphics and other entities that do not act."]
    graphics = {key: etree.tostring(thing) for key, thing in graphics_in(body).items()}
    sides = {force.name: force.handle for force in forces}
    context = Context(etree.QName(body).namespace, time, sides, graphics)
    landmarks = _landmarks(things, members)
    return assemble(forces, members, weapons, notes if things else (), landmarks, context)


def graphics_in(body: Element) -> dict[str, Element]:
    """The map graphics and other entities that do not act, by casefolded UUID."""
    things = body.iter("{*}PhysicalEntity")
    return {thing.findtext(".//{*}UUID", "").strip().casefold(): thing for thing in things}


def position_in(row: Fields) -> Position | Anchor | None:
    """The first location in an element."""
    if position := _WGS84.position(row):
        return position
    if handle := row.text("EntityReference", "") or row.text("LocationReferenceEntity", ""):
        offset = row.element.find(".//{*}SpatialOffset/*") is not None
        return Anchor(handle, *(row.number(axis) if offset else 0.0 for axis in ("East", "North")))
    return None


def texts(element: Element, name: str) -> list[str]:
    """Every value of this name in an element."""
    return [text for child in element.iter(f"{{*}}{name}") if (text := (child.text or "").strip())]


def _body(root: Element) -> Element:
    body = next(root.iter(*INITIALIZATIONS), None)
    if body is None:
        other = next(root.iter(*(f"{{*}}{name}" for name in _OTHER_BODIES)), root)
        kind = _OTHER_BODIES.get(local_name(other), "a message")
        raise Fields(other).error(
            f"this is {kind}, not a scenario. Give the C2SIM initialization message, which has "
            "a C2SIMInitializationBody"
        )
    return body


def _force(row: Fields) -> Force:
    relations = list(_pairs(row.element, "ForceSideRelation", "OtherSide", "HostilityStatusCode"))
    handle, hostility = row.text("UUID"), row.text("SideHostilityCode", "")
    return Force(handle, row.text("Name", handle), row, relations, hostility=hostility)


def _member(row: Fields) -> Member:
    element = row.element
    with row:
        handle = row.text("UUID")
        type_name = row.text("EntityTypeString", "") or row.text("EntityTypeName", "")
        dis = ".".join([row.text(part, "0") for part in _DIS]) if "DISKind" in row else ""
        if _DIS_TEXT.fullmatch(type_name):
            type_name, dis = "", dis if dis.strip("0.") else type_name
        share = _STATUSES.get(row.text("OperationalStatusCode", "").casefold(), 1.0)
        if share and "StrengthPercentage" in row:
            share = row.number("StrengthPercentage", low=0, high=100) / 100
        return Member(
            handle,
            row.text("Name", "") or row.text("Marking", handle),
            row,
            [row.text("Side", ""), row.text("Superior", "")],
            position_in(row),
            type_name,
            row.text("SIDCString", "") or row.text("APP6C-SIDC", "") or row.text("APP6-SIDC", ""),
            dis,
            echelon=row.choice("EchelonCode", _ECHELONS, ""),
            quantity=1
            if len(element) and local_name(element[0]) in ("Platform", "Person")
            else None,
            share=share,
            attitudes=_attitudes(element) if "AllegianceRelationshipCode" in row else (),
        )


def _attitudes(element: Element) -> list[tuple[str, bool]]:
    pairs = _pairs(
        element, "AllegianceRelationship", "ActorReference", "AllegianceRelationshipCode"
    )
    return [(other, _ATTITUDES[code]) for other, code in pairs if code in _ATTITUDES]


def _add_lesser_links(members: Sequence[Member]) -> None:
    """After its own `Superior` come the unit that lists it, its commanders, and its allegiance."""
    listers = {
        handle.casefold(): member.handle
        for member in members
        if "Subordinate" in member.row
        for handle in texts(member.row.element, "Subordinate")
    }
    for member in members:
        member.links.append(listers.get(member.key, ""))
        element = member.row.element
        if "CommandRelationCode" in member.row:
            found = _pairs(element, "CommandRelation", "ActorReference", "CommandRelationCode")
            commanders = {code: handle for handle, code in found}
            member.links += [commanders[code] for code in _COMMANDS if code in commanders]
        member.links.append(member.row.text("AllegianceTo", ""))


def _landmarks(things: Sequence[Element], members: Sequence[Member]) -> dict[str, Position]:
    wanted = {m.position.handle.casefold() for m in members if isinstance(m.position, Anchor)}
    found = {}
    for thing in things if wanted else ():
        with Fields(thing, deep=True) as row:
            key = row.text("UUID", "").casefold()
            if key in wanted and (position := _WGS84.position(row)):
                found[key] = position
    return found


def _pairs(element: Element, name: str, handle: str, code: str) -> Iterator[tuple[str, str]]:
    """The handle and the code, in capitals, of each relation of this name."""
    for row in map(Fields, element.iter(f"{{*}}{name}")):
        yield row.text(handle, ""), row.text(code, "").upper()
