"""Puts the forces and members of a file together into a scenario."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mcts_adapters.geodesy import Position
from mcts_adapters.orbat.hierarchy import OrbatUnit, attitudes, group_names, make_unit, organise
from mcts_adapters.orbat.members import Anchor, Force, Member, note_on
from mcts_adapters.orbat.sides import find_sides
from mcts_server import check_limit, limits
from mcts_server.scenario import Entity, Projection, Scenario, WeaponsTable, listed, read_symbol

_FAR = 500_000.0


def assemble(
    forces: Sequence[Force],
    members: Sequence[Member],
    weapons: WeaponsTable,
    notes: Iterable[str] = (),
    landmarks: Mapping[str, Position] | None = None,
    context: object = None,
) -> Scenario:
    """The scenario of the members that have both a side and a position.

    `landmarks` are the other things, by casefolded handle, that a member may be placed from.
    """
    forces, members = _without_repeats(forces, members)
    notes = list(notes)
    sides, side_of = find_sides(forces, members, notes)
    positions = _positions(members, dict(landmarks or {}))
    sideless = [member for member in members if member.key not in side_of]
    notes += note_on(sideless, "Left out, since no link leads to a side")
    members = [member for member in members if member.key in side_of]
    placed = {member.key: positions[member.key] for member in members if member.key in positions}
    projection = Projection.around(list(placed.values())) if placed else None
    points = projection.to_metres(list(placed.values())) if projection else []
    point_of = dict(zip(placed, points, strict=True))
    units = {}
    for member in members:
        with member.row:
            side, point = side_of[member.key], point_of.get(member.key)
            units[member.key] = make_unit(member, side, point, weapons)
    organise(units)
    groups, exceptions = group_names(list(units.values())), attitudes(units, side_of)
    entities = [
        _entity(unit, unit.point, groups, exceptions.get(unit, {}), weapons)
        for unit in units.values()
        if unit.point and unit.elements
    ]
    notes += _counting_notes(list(units.values()))
    notes += _general_notes(entities, projection, weapons)
    for unit in units.values():
        unit.subordinates.clear()  # a cycle would keep the whole document in memory
    return Scenario(
        entities,
        sides,
        notes=notes,
        weapons_table=weapons.name,
        context=context,
        projection=projection,
        superiors={
            unit.member.handle: unit.superior.member.handle if unit.superior else None
            for unit in units.values()
            if not unit.elements
        },
    )


def _without_repeats(
    forces: Sequence[Force], members: Sequence[Member]
) -> tuple[list[Force], list[Member]]:
    check_limit("sides and forces", len(forces), limits.SIDES)
    unique: dict[str, Force | Member] = {}
    things: list[Force | Member] = [*forces, *members]
    for thing in things:
        first = unique.setdefault(thing.key, thing)
        if first is not thing and first != thing:
            raise thing.row.error(
                f"{thing.handle[:60]!r} is already in use, at line {first.row.line}"
            )
    return (
        [thing for thing in unique.values() if isinstance(thing, Force)],
        [thing for thing in unique.values() if isinstance(thing, Member)],
    )


def _positions(members: Sequence[Member], known: dict[str, Position]) -> dict[str, Position]:
    """By key, each position that is given, or that a chain of anchors leads to."""
    anchored: dict[str, list[tuple[str, Anchor]]] = {}
    for member in members:
        if isinstance(place := member.position, Anchor):
            anchored.setdefault(place.handle.casefold(), []).append((member.key, place))
        elif place:
            known[member.key] = place
    keys = [key for key in anchored if key in known]
    for key in keys:
        for other, anchor in anchored.pop(key, ()):
            known[other] = Position(*Projection(*known[key]).to_degrees(anchor.east, anchor.north))
            keys.append(other)
    return known


def _entity(
    unit: OrbatUnit,
    point: tuple[float, float],
    groups: Mapping[OrbatUnit, str],
    hostile: Mapping[str, bool],
    weapons: WeaponsTable,
) -> Entity:
    member, symbol = unit.member, read_symbol(unit.member.symbol)
    with member.row:
        return unit.type.entity(
            member.handle,
            unit.side,
            *point,
            name=member.name,
            weapons=() if symbol.dummy else unit.type.weapons,
            detected=True,
            alive=member.share > 0 and member.quantity != 0 and not symbol.destroyed,
            strength=max(1, round(unit.elements * (member.share or 1))),
            radius=weapons.radius(unit.elements) if unit.echelon else 0.0,
            superior=unit.superior and unit.superior.member.handle,
            group=unit.superior and groups[unit.superior],
            hold_fire=unit.hold_fire,
            symbol=member.symbol or unit.type.symbol,
            spares=frozenset(id for id in hostile if not hostile[id]) if hostile else (),
            fights=frozenset(id for id in hostile if hostile[id]) if hostile else (),
        )


def _counting_notes(units: Sequence[OrbatUnit]) -> list[str]:
    tops = (unit for unit in units if unit.superior is None)
    inside: set[OrbatUnit] = set()  # those whose elements stand with a superior
    for unit in (unit for top in tops if top.subordinates for unit in top.with_subordinates()):
        above = unit.superior
        if above and not unit.point and (above in inside or (above.elements and above.echelon)):
            inside.add(unit)
    subjects = {
        "Left out, for want of a position": [u for u in units if not u.point and u not in inside],
        "Counted with a superior, for want of a position": [u for u in units if u in inside],
        "Counted through its subordinates alone": [u for u in units if u.point and not u.elements],
        "Counted without its located subordinates": [u for u in units if 0 < u.elements < u.full],
        "Of no stated echelon, so taken as one element": [
            u for u in units if u.elements and _lacks_echelon(u)
        ],
        f"More than {_FAR / 1000:g} km from the median position": [
            u for u in units if u.point and math.hypot(*u.point) > _FAR
        ],
    }
    return [
        line for note, some in subjects.items() for line in note_on([u.member for u in some], note)
    ]


def _lacks_echelon(unit: OrbatUnit) -> bool:
    symbol = read_symbol(unit.member.symbol)
    return not (unit.echelon or unit.member.quantity or symbol.platform or symbol.headquarters)


def _general_notes(
    entities: Sequence[Entity], projection: Projection | None, weapons: WeaponsTable
) -> list[str]:
    if not projection:
        return ["No unit or equipment has both a side and a position."]
    types = Counter(entity.type for entity in entities).most_common()
    return [
        f"x and y are metres east and north of latitude {projection.latitude:.6f}, longitude "
        f"{projection.longitude:.6f}, the median position.",
        "Each entity starts at rest, and its enemies know where it is.",
        f"Elements, values, speeds, sensors and weapons come from the weapons table "
        f"({weapons.name}): {listed(f'{name} ({count:,})' for name, count in types)}.",
    ]
