"""Which side each force and member is on, and which sides fight."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from mcts_adapters.orbat.members import Force, Member, note_on
from mcts_server.scenario import Side, read_symbol

_HOSTILE = ("HO", "AHO")  # hostile, and assumed hostile
_FRIENDLY = ("FR", "AFR")


def find_sides(
    forces: Sequence[Force], members: Sequence[Member], notes: list[str]
) -> tuple[list[Side], dict[str, str]]:
    """The sides, and by key the name of the side of each force and member that has one."""
    side_of = _sides_of_forces(forces, notes)
    _inherit_sides(members, side_of)
    if not any(member.key in side_of for member in members):
        identities = {member.key: read_symbol(member.symbol).identity for member in members}
        if any(identities.values()):
            notes.append("No link leads to a side, so the symbols' identities are the sides.")
            side_of = {key: name.title() for key, name in identities.items() if name}
            return _all_fight(members, side_of), side_of
    if any(force.relations or force.hostility for force in forces):
        return _related(forces, side_of, notes), side_of
    sides = _all_fight(members, side_of)
    if len(sides) > 1:
        notes.append("No relations are given, so all sides fight but those named or drawn neutral.")
    return sides, side_of


def _sides_of_forces(forces: Sequence[Force], notes: list[str]) -> dict[str, str]:
    numbers = {force.key: number for number, force in enumerate(forces)}
    heads = []
    for number in range(len(forces)):
        chain: dict[int, int] = {}
        while number not in chain:
            chain[number] = len(chain)
            number = numbers.get(forces[number].allegiance.casefold(), number)
        heads.append(min(list(chain)[chain[number] :]))  # of a circle, the first in the file
    sides = [forces[head] for head in sorted(set(heads))]
    loose = [side for side in sides if side.allegiance.casefold() not in ("", side.key)]
    notes += note_on(loose, "Taken as a side, since its allegiance is dangling or circular")
    uses = Counter(side.name for side in sides)
    names = [f.name if uses[f.name] == 1 else f"{f.name} ({f.handle})" for f in forces]
    return {key: names[heads[number]] for key, number in numbers.items()}


def _inherit_sides(members: Sequence[Member], side_of: dict[str, str]) -> None:
    """Hand each side down the links. A second choice is used only when no first choice is left."""
    below: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, member in enumerate(members):
        for choice, handle in enumerate(filter(None, member.links)):
            below[handle.casefold()].append((choice, number))
    waiting = sorted((*link, side) for key, side in side_of.items() for link in below[key])
    while waiting:
        _, number, side = heapq.heappop(waiting)
        if (key := members[number].key) not in side_of:
            side_of[key] = side
            for link in below.get(key, ()):
                heapq.heappush(waiting, (*link, side))


def _all_fight(members: Sequence[Member], side_of: dict[str, str]) -> list[Side]:
    identities: dict[str, set[str]] = {name: set() for name in side_of.values()}
    for member in members:
        if member.key in side_of:
            identities[side_of[member.key]].add(read_symbol(member.symbol).identity)
    return [
        Side(name, () if "neutral" in name.casefold() or drawn == {"neutral"} else None)
        for name, drawn in identities.items()
    ]


def _related(forces: Sequence[Force], side_of: dict[str, str], notes: list[str]) -> list[Side]:
    enemies: dict[str, set[str]] = {side_of[force.key]: set() for force in forces}
    opposing = {side_of[force.key] for force in forces if force.hostility.upper() in _HOSTILE}
    friendly = {side_of[force.key] for force in forces if force.hostility.upper() in _FRIENDLY}
    for force in forces:
        hostile = enemies[side_of[force.key]]
        if side_of[force.key] in (friendly or opposing):  # with no friend, the hostile fight
            hostile |= opposing
        for handle, code in force.relations:
            if handle.casefold() in side_of and code.upper() in _HOSTILE:
                hostile.add(side_of[handle.casefold()])
    dangling = [f for f in forces if any(h.casefold() not in side_of for h, _ in f.relations)]
    notes += note_on(dangling, "Left out, a relation to a side that does not exist, of")
    return [Side(name, frozenset(hostile - {name})) for name, hostile in enemies.items()]
