"""The Military Scenario Definition Language (SISO-STD-007). It has no orders of its own."""

from lxml.etree import _Element as Element

from mcts_adapters.geodesy import Datum, datum_named
from mcts_adapters.orbat import Force, Member, assemble, flat_rows
from mcts_server.scenario import (
    ECHELONS,
    ORDER_KINDS,
    Fields,
    Scenario,
    WeaponsTable,
    left_out,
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
_ECHELONS = {name.replace(" ", ""): name for name in ECHELONS} | {
    "none": "",
    "crew": "team",
    "detachment": "platoon",
    "battery": "company",
    "troop": "company",
    "squadron": "battalion",
    "group": "regiment",
    "front": "army group",
}
# Shares of full strength. Amber, red and black are at the middle of their bands in the schema.
_EFFECTIVENESS = {"green": 1.0, "amber": 0.77, "red": 0.6, "black": 0.25, "white": 1.0}
_HOLDS_FIRE = {"weapons_free": False, "weapons_tight": False, "weapons_hold": True}

order_kinds = ORDER_KINDS
write = plain_orders


def recognises(root: Element) -> bool:
    return local_name(root) == "MilitaryScenario"


def read(root: Element, weapons: WeaponsTable) -> Scenario:
    if not recognises(root):
        raise Fields(root).error("the root of an MSDL scenario is MilitaryScenario")
    datum = Datum()
    for options in root.iterchildren("{*}Options"):
        with Fields(options, deep=True) as row:
            datum = datum_named(row.text("CoordinateSystemDatum", "WGS84"))
    forces: list[Force] = []
    members: list[Member] = []
    unread = []
    for section in root:
        name = local_name(section)
        if name == "ForceSides":
            forces += map(_force, section.iterchildren("{*}ForceSide"))
        elif name == "Organizations":
            for deployment in list(section.iter("{*}Deployment")):
                deployment.clear()  # its units are only references
            members += (
                _member(r, datum) for r in flat_rows(section, "{*}Unit", "{*}EquipmentItem")
            )
        elif name in _UNMODELLED and len(section):
            unread.append(name)
    return assemble(forces, members, weapons, left_out(unread))


def _force(element: Element) -> Force:
    row = Fields(element, deep=True)
    handle = row.text("ObjectHandle")
    associations = [Fields(child) for child in element.iter("{*}Association")]
    relations = [(a.text("AffiliateHandle", ""), a.text("Relationship", "")) for a in associations]
    name = row.text("ForceSideName", handle)
    return Force(handle, name, row, relations, allegiance=row.text("AllegianceHandle", ""))


def _member(row: Fields, datum: Datum) -> Member:
    with row:
        handle = row.text("ObjectHandle")
        return Member(
            handle,
            row.text("Name", "") or row.text("UniqueDesignation", handle),
            row,
            [row.text(link, "") for link in _LINKS],
            datum.position(row),
            row.text("EquipmentType", ""),
            row.text("SymbolIdentifier", ""),
            echelon=row.choice("Echelon", _ECHELONS, ""),
            quantity=None if local_name(row.element) == "Unit" else row.count("Quantity", 1),
            share=row.choice("CombatEffectiveness", _EFFECTIVENESS, 1.0),
            hold_fire=row.choice("WeaponControlStatus", _HOLDS_FIRE, None),
        )
