"""An order of battle, as MSDL and C2SIM give it: sides, and units linked to them by handles."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from lxml.etree import _Element as Element

from mcts_adapters.geodesy import Position, flatten
from mcts_server import LimitError, limits
from mcts_server.scenario import Fields, Scenario, Side, WeaponsTable, listed

_HOSTILE = ("HO", "AHO")  # hostile, and assumed hostile
_FAR = 500_000.0


@dataclass(slots=True)
class Force:
    """A side, or a force that owes allegiance to one."""

    handle: str
    name: str
    allegiance: str
    relations: list[tuple[str, str]]  # another force's handle, and a hostility code
    row: Fields = field(compare=False)


@dataclass(slots=True)
class Member:
    """A unit, or an item of equipment."""

    handle: str
    name: str
    links: list[str]  # handles that may lead to its side, the most telling first
    position: Position | None
    codes: tuple[str, str, str]  # its type's name, symbol code and DIS entity type
    alive: bool
    row: Fields = field(compare=False)


def record(element: Element, *kin: str) -> Fields:
    """All the values in an element. It may not be inside its like, whose values it would blur."""
    if next(element.iterancestors(*kin), None) is not None:
        raise Fields(element).error("it is inside another: list them side by side, linked by id")
    return Fields(element, deep=True)


def geodetic(row: Fields) -> Position | None:
    """The position in `Latitude` and `Longitude`, if they are there."""
    if "Latitude" not in row and "Longitude" not in row:
        return None
    return Position(
        row.number("Latitude", low=-90, high=90), row.number("Longitude", low=-180, high=360)
    )


def destroyed(symbol: str) -> bool:
    """Whether a symbol code, of letters or of digits, has the status "destroyed"."""
    return symbol[6:7] == "4" if symbol.isdigit() else symbol[3:4].upper() == "X"


def assemble(
    forces: Sequence[Force],
    members: Sequence[Member],
    weapons: WeaponsTable,
    notes: Iterable[str] = (),
    context: object = None,
) -> Scenario:
    """The scenario of the members that have both a side and a position."""
    if len(forces) > limits.SIDES:
        raise LimitError(f"more than the limit of {limits.SIDES:,} sides and forces")
    unique: dict[str, Force | Member] = {}
    things: list[Force | Member] = [*forces, *members]
    for thing in things:
        first = unique.setdefault(thing.handle.casefold(), thing)
        if first is not thing and first != thing:
            raise thing.row.error(
                f"{thing.handle[:60]!r} is already in use, at line {first.row.line}"
            )
    forces = [thing for thing in unique.values() if isinstance(thing, Force)]
    members = [thing for thing in unique.values() if isinstance(thing, Member)]

    notes = list(notes)
    side_of = _sides_of_forces(forces, notes)
    sides = _sides(forces, side_of, notes)
    _spread_sides(members, side_of)
    sideless = [member for member in members if member.handle.casefold() not in side_of]
    sided = [member for member in members if member.handle.casefold() in side_of]
    placed = [member for member in sided if member.position]
    _note(notes, "Left out, since no link leads to a side", sideless)
    _note(notes, "Left out, for want of a position", [m for m in sided if not m.position])
    if not placed:
        notes.append("No unit or equipment has both a side and a position.")
        return Scenario([], sides, notes=notes, weapons_table=weapons.name, context=context)

    origin, points = flatten([member.position for member in placed if member.position])
    find = cache(lambda name, symbol, dis: weapons.find(name, symbol=symbol, dis=dis))
    entities = []
    for member, (x, y) in zip(placed, points, strict=True):
        with member.row:
            side = side_of[member.handle.casefold()]
            entities.append(
                find(*member.codes).entity(
                    member.handle, side, x, y, name=member.name, detected=True, alive=member.alive
                )
            )
    far = [
        member for member, point in zip(placed, points, strict=True) if math.hypot(*point) > _FAR
    ]
    _note(notes, f"More than {_FAR / 1000:g} km from the median position", far)
    types = Counter(entity.type for entity in entities).most_common()
    notes += [
        f"x and y are metres east and north of latitude {origin.latitude:.6f}, longitude "
        f"{origin.longitude:.6f}, the median position. Height is ignored.",
        "Each located unit or item of equipment is one entity, whatever its echelon or quantity. "
        "It starts at rest, and its enemies know where it is.",
        f"Values, speeds, sensors and weapons come from the weapons table ({weapons.name}): "
        f"{listed(f'{name} ({count:,})' for name, count in types)}.",
    ]
    return Scenario(entities, sides, notes=notes, weapons_table=weapons.name, context=context)


def _note(notes: list[str], note: str, subjects: Sequence[Force | Member]) -> None:
    if subjects:
        notes.append(f"{note}: {listed(f'{s.name} ({s.handle})' for s in subjects)}.")


def _sides_of_forces(forces: Sequence[Force], notes: list[str]) -> dict[str, str]:
    """The name of the side of each force, by casefolded handle."""
    numbers = {force.handle.casefold(): number for number, force in enumerate(forces)}
    heads = []
    for number in range(len(forces)):
        chain: dict[int, int] = {}
        while number not in chain:
            chain[number] = len(chain)
            number = numbers.get(forces[number].allegiance.casefold(), number)
        heads.append(min(list(chain)[chain[number] :]))  # of a circle, the first in the file
    sides = [forces[head] for head in sorted(set(heads))]
    loose = [
        side for side in sides if side.allegiance.casefold() not in ("", side.handle.casefold())
    ]
    _note(notes, "Taken as a side, since its allegiance is dangling or circular", loose)
    uses = Counter(side.name for side in sides)
    names = [f.name if uses[f.name] == 1 else f"{f.name} ({f.handle})" for f in forces]
    return {handle: names[heads[number]] for handle, number in numbers.items()}


def _sides(forces: Sequence[Force], side_of: dict[str, str], notes: list[str]) -> list[Side]:
    enemies: dict[str, set[str]] = {name: set() for name in side_of.values()}
    if not any(force.relations for force in forces):
        if len(enemies) > 1:
            notes.append("No relations are given, so all sides fight but those named neutral.")
        return [Side(name, () if "neutral" in name.casefold() else None) for name in enemies]
    for force in forces:
        own = side_of[force.handle.casefold()]
        for handle, code in force.relations:
            if handle.casefold() in side_of and code.upper() in _HOSTILE:
                enemies[own].add(side_of[handle.casefold()])
    dangling = [f for f in forces if any(h.casefold() not in side_of for h, _ in f.relations)]
    _note(notes, "Left out, a relation to a side that does not exist, of", dangling)
    return [Side(name, frozenset(hostile - {name})) for name, hostile in enemies.items()]


def _spread_sides(members: Sequence[Member], side_of: dict[str, str]) -> None:
    """Hand each side down the links. A second choice is used only when no first choice is left."""
    below: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, member in enumerate(members):
        for choice, handle in enumerate(filter(None, member.links)):
            below[handle.casefold()].append((choice, number))
    waiting = sorted((*link, side) for handle, side in side_of.items() for link in below[handle])
    while waiting:
        _, number, side = heapq.heappop(waiting)
        if (handle := members[number].handle.casefold()) not in side_of:
            side_of[handle] = side
            for link in below.get(handle, ()):
                heapq.heappush(waiting, (*link, side))
