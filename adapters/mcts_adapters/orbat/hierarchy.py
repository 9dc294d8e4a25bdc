"""The chain of command, and what follows from it: strengths, groups and standing rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mcts_adapters.orbat.members import Member
from mcts_server import LimitError, limits
from mcts_server.scenario import EntityType, WeaponsTable, read_symbol

# A higher echelon on the symbol of one vehicle is a default that its writer never changed.
_PLATFORM_ECHELONS = ("section", "platoon", "company", "battalion")


@dataclass(slots=True, eq=False)
class OrbatUnit:
    """A member in its place in the chain of command."""

    member: Member
    side: str
    type: EntityType
    point: tuple[float, float] | None
    echelon: str  # none for an item or a headquarters
    full: int  # elements at full strength, subordinates included
    hold_fire: bool = False
    superior: OrbatUnit | None = None
    subordinates: list[OrbatUnit] = field(default_factory=list)
    elements: int = 0  # at full strength, that stand at its own point

    def with_subordinates(self) -> Iterator[OrbatUnit]:
        """Itself and all under it, each after its superior."""
        units = [self]
        for unit in units:
            yield unit
            units += unit.subordinates


def make_unit(
    member: Member, side: str, point: tuple[float, float] | None, table: WeaponsTable
) -> OrbatUnit:
    """The unit of a member, with no superior yet."""
    symbol = read_symbol(member.symbol)
    echelon = symbol.echelon or member.echelon
    if (
        member.quantity is not None
        or symbol.headquarters
        or (symbol.platform and echelon not in _PLATFORM_ECHELONS)
    ):
        echelon = ""
    kind = table.find(member.type_name, symbol=member.symbol, dis=member.dis)
    return OrbatUnit(member, side, kind, point, echelon, member.quantity or table.elements(echelon))


def organise(units: dict[str, OrbatUnit]) -> None:
    """Give each unit its superior, its elements and its weapons control status."""
    _link(units)
    tops = [unit for unit in units.values() if unit.superior is None]
    downwards = [unit for top in tops for unit in top.with_subordinates()]
    for unit in downwards:
        inherited = bool(unit.superior and unit.superior.hold_fire)
        unit.hold_fire = inherited if unit.member.hold_fire is None else unit.member.hold_fire
    _count_once(downwards)


def _link(units: dict[str, OrbatUnit]) -> None:
    """Follow the most telling links first, and none that crosses sides or closes a circle."""
    links = [
        (choice, unit, superior)
        for unit in units.values()
        for choice, handle in enumerate(unit.member.links)
        if handle and (superior := units.get(handle.casefold())) and superior.side == unit.side
    ]
    above: dict[OrbatUnit, OrbatUnit] = {}  # a short cut towards the top of each tree
    for _, unit, superior in sorted(links, key=lambda link: link[0]):
        path = [superior]
        while path[-1] in above:
            path.append(above[path[-1]])
        top = path.pop()
        above.update(dict.fromkeys(path, top))
        if unit.superior is None and top is not unit:
            unit.superior, above[unit] = superior, top
            superior.subordinates.append(unit)


@dataclass(slots=True)
class _Tally:
    """The elements of a unit's subordinates, however far down."""

    units: int = 0  # those that are located, and have an echelon
    items: Counter[tuple[str, float]] = field(default_factory=Counter)  # by class and value
    unlocated: int = 0
    located: bool = False


def _count_once(downwards: Sequence[OrbatUnit]) -> None:
    """A located unit keeps only the elements that are not located further down."""
    tallies: defaultdict[OrbatUnit, _Tally] = defaultdict(_Tally)
    for unit in reversed(downwards):
        below = tallies.pop(unit, None)
        if unit.point:
            unit.elements = _remainder(unit, below) if below else unit.full
        if not unit.superior:
            continue
        tally = tallies[unit.superior]
        if unit.echelon:
            tally.units += unit.elements
        elif unit.elements:
            tally.items[unit.type.target_class, unit.type.value] += unit.elements
        if below and below.located:
            tally.units += below.units
            tally.items.update(below.items)
            tally.unlocated += 0 if unit.point else below.unlocated
        elif not unit.point:
            tally.unlocated += unit.full
        tally.located |= bool(unit.point or (below and below.located))


def _remainder(unit: OrbatUnit, below: _Tally) -> int:
    own = 0 if read_symbol(unit.member.symbol).headquarters else below.units
    attached = 0
    for (target_class, value), elements in below.items.items():
        if target_class == unit.type.target_class:
            own += elements
        elif value >= unit.type.value:  # lorries do not stand in for the troops that own them
            attached += elements
    left = max(0, unit.full - own - attached)
    # Once a third is located, the file's list of subordinates counts before the table's figure.
    return min(left, below.unlocated) if 3 * own >= unit.full else left


def group_names(units: Sequence[OrbatUnit]) -> dict[OrbatUnit, str]:
    """For each superior, a name that no other of its side has."""
    superiors = [unit for unit in units if unit.subordinates]
    uses = Counter((unit.side, unit.member.name.casefold()) for unit in superiors)
    return {
        unit: unit.member.name
        + (f" ({unit.member.handle})" if uses[unit.side, unit.member.name.casefold()] > 1 else "")
        for unit in superiors
    }


def attitudes(
    units: dict[str, OrbatUnit], side_of: dict[str, str]
) -> dict[OrbatUnit, dict[str, bool]]:
    """For each unit that has any exceptions, whether it is hostile to each id that they name.

    An attitude holds from all under its holder, towards a side or all under another unit.
    """
    holders = [unit for unit in units.values() if unit.member.attitudes]
    sides: defaultdict[str | None, list[OrbatUnit]] = defaultdict(list)
    for unit in units.values() if holders else ():
        sides[unit.side].append(unit)
    found: defaultdict[OrbatUnit, dict[str, bool]] = defaultdict(dict)
    pairs = 0
    for holder in holders:
        for handle, hostile in holder.member.attitudes:
            other = units.get(key := handle.casefold())
            others = list(other.with_subordinates()) if other else sides[side_of.get(key)]
            for unit in holder.with_subordinates():
                if (pairs := pairs + 1 + len(others)) > limits.EXCEPTIONS:
                    raise LimitError(
                        f"more than the limit of {limits.EXCEPTIONS:,} pairs of entities with an "
                        "allegiance of their own: put them on a side of their own"
                    )
                for id in (o.member.handle for o in others if o.elements):
                    if unit is holder or id not in found[unit]:
                        found[unit][id] = hostile
    return found
