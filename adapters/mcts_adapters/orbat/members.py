"""What an adapter reads of each side and unit, before any link is followed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from lxml.etree import _Element as Element

from mcts_adapters.geodesy import Position
from mcts_server.scenario import Fields, listed


@dataclass(slots=True)
class Force:
    """A side, or a force that owes allegiance to one."""

    handle: str
    name: str
    row: Fields = field(compare=False)
    relations: Sequence[tuple[str, str]]  # another force's handle, and a hostility code
    allegiance: str = ""
    hostility: str = ""  # its own hostility code, where the format has one

    @property
    def key(self) -> str:
        """Handles match in any letter case."""
        return self.handle.casefold()


class Anchor(NamedTuple):
    """A position in metres from that of something else."""

    handle: str
    east: float
    north: float


@dataclass(slots=True)
class Member:
    """A unit, or an item of equipment."""

    handle: str
    name: str
    row: Fields = field(compare=False)
    links: list[str]  # handles of its side and its superiors, the most telling first
    position: Position | Anchor | None
    type_name: str
    symbol: str
    dis: str = ""
    echelon: str = ""  # counts only if the symbol has none
    quantity: int | None = None  # of an item; None for a unit
    share: float = 1.0  # of its full strength that is left
    hold_fire: bool | None = None  # None to do as its superior does
    attitudes: Sequence[tuple[str, bool]] = ()  # a handle, and whether it is hostile to that one
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = self.handle.casefold()


def flat_rows(parent: Element, *tags: str) -> list[Fields]:
    """All the values in each element of these kinds. None may be inside another, and blur it."""
    rows = [Fields(element, deep=True) for element in parent.iter(*tags)]
    for row, after in pairwise(rows):
        if row.element in after.element.iterancestors(row.element.tag):
            raise after.error("it is inside another: list them side by side, linked by id")
    return rows


def note_on(subjects: Sequence[Force | Member], note: str) -> list[str]:
    """The note, with its subjects, if there are any."""
    return [f"{note}: {listed(f'{s.name} ({s.handle})' for s in subjects)}."] if subjects else []
