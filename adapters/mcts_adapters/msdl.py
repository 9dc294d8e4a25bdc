"""The Military Scenario Definition Language (SISO-STD-007). It has no orders of its own."""

from lxml.etree import _Element as Element

from mcts_adapters import geodesy
from mcts_adapters.orbat import Force, Member, assemble, destroyed, geodetic, record
from mcts_server.scenario import (
    ORDER_KINDS,
    Fields,
    Scenario,
    WeaponsTable,
    local_name,
    plain_orders,
)

# An item's owner counts before its organic superior, and so does a unit's commander.
_LINKS = (
    "ForceOwnerHandle",
    "UnitOwnerHandle",
    "ForceSideHandle",
    "CommandingSuperiorHandle",
    "OrganicSuperiorHandle",
    "OrganicForceSideHandle",
)
_UNMODELLED = ("Installations", "TacticalGraphics", "MOOTWGraphics")

order_kinds = ORDER_KINDS
write = plain_orders


def recognises(root: Element) -> bool:
    return local_name(root) == "MilitaryScenario"


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    if not recognises(root):
        raise Fields(root).error("the root of an MSDL scenario is MilitaryScenario")
    forces = [_force(element) for element in root.iterfind("{*}ForceSides/{*}ForceSide")]
    members = [
        _member(element)
        for organizations in root.iterfind("{*}Organizations")
        for element in organizations.iter("{*}Unit", "{*}EquipmentItem")
        if next(element.iterancestors("{*}Deployment"), None) is None  # those are references
    ]
    unread = [name for name in _UNMODELLED if root.find(f"{{*}}{name}/*") is not None]
    notes = [f"Left out, since the model has no use for them: {', '.join(unread)}."]
    return assemble(forces, members, weapons, notes if unread else ())


def _force(element: Element) -> Force:
    row = Fields(element, deep=True)
    handle = row.text("ObjectHandle")
    associations = [Fields(child) for child in element.iter("{*}Association")]
    relations = [(a.text("AffiliateHandle", ""), a.text("Relationship", "")) for a in associations]
    name, allegiance = row.text("ForceSideName", handle), row.text("AllegianceHandle", "")
    return Force(handle, name, allegiance, relations, row)


def _member(element: Element) -> Member:
    with record(element, "{*}Unit", "{*}EquipmentItem") as row:
        handle, symbol = row.text("ObjectHandle"), row.text("SymbolIdentifier", "")
        return Member(
            handle,
            row.text("Name", handle),
            [row.text(link, "") for link in _LINKS],
            _position(row),
            (row.text("EquipmentType", ""), symbol, ""),
            not destroyed(symbol),
            row,
        )


def _position(row: Fields) -> geodesy.Position | None:
    """The coordinates that are there, whatever `CoordinateChoice` says."""
    if position := geodetic(row):
        return position
    if "X" in row or "Y" in row:
        return geodesy.from_geocentric(row.number("X"), row.number("Y"), row.number("Z"))
    if "UTMEasting" in row or "UTMNorthing" in row:
        return geodesy.from_utm(
            row.text("UTMGridZone"),
            row.number("UTMEasting", low=0, high=1e6),
            row.number("UTMNorthing", low=0, high=1e7),
        )
    if "MGRSEasting" in row or "MGRSNorthing" in row:
        return geodesy.from_mgrs(
            row.text("MGRSGridZone"),
            row.text("MGRSGridSquare"),
            row.text("MGRSEasting"),
            row.text("MGRSNorthing"),
            row.count("MGRSPrecision", 0),
        )
    return None
