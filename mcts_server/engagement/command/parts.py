"""A decision has a directive for each part of a side: the whole, its groups, and single entities.

A later directive overrides an earlier one, so a search can start coarse and refine where that pays.
Part p's option o is the action p × width + o. Past `ATTACKS`, an option is an attack on one enemy.
All those actions then come again for each slower pace.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby
from typing import Any, NamedTuple, overload

from mcts_server import limits
from mcts_server.engagement.battle.plan_tables import Span
from mcts_server.engagement.command.options import ATTACKS, FIRE_ONLY, KEYS, PACES
from mcts_server.engagement.nets import Nets
from mcts_server.engagement.order_book import OrderBook
from mcts_server.engagement.roster import Roster, may_fire, speed_of
from mcts_server.errors import LimitError, SimulatorError
from mcts_server.native import StructArray
from mcts_server.scenario.types import Entity

_SINGLES = 8  # entities of a side, up to which each is a part
_GROUPS = 16


class Directive(NamedTuple):
    """What a part is told. `aim` is an attack's target, a type to fire on, or a place by name.

    The `pace` of a whole command is also that of its parts' new orders, unless they are to `route`.
    """

    unit: str
    kind: str = "carry_on"
    aim: str | None = None
    weapon: str | None = None
    pace: float = 1.0  # one of `PACES`


class Part(NamedTuple):
    """Entities that are ordered together."""

    name: str  # a single entity's id
    members: tuple[str, ...]
    side: int
    top: bool  # no earlier part has its members
    leaf: bool  # no later one has them
    commander: int


def parts_of(roster: Roster, nets: Nets, side: int, grouped: bool) -> list[Part]:
    """Those of each of a side's commanders in turn, from his whole command down.

    None is for what can neither move nor fire.
    """
    commanded = [e for e in roster.side(side) if e.alive and (e.takes_orders or side)]
    active = [e for e in commanded if speed_of(e) or may_fire(e)] or commanded[:1]
    commands: dict[int, list[Entity]] = {}
    for entity in active:
        commands.setdefault(int(nets.commander_of[roster.numbers[entity.id]]), []).append(entity)
    parts, taken, few = [], set(roster.numbers), len(active) <= _SINGLES
    for commander, entities in sorted(commands.items()):
        if not grouped or len(entities) == 1:
            parts += [Part(e.id, (e.id,), side, True, True, commander) for e in entities]
            continue
        whole, groups = entities[0].group or "", {}
        if commander == side:
            whole = roster.sides[side]
            groups = _split(entities, lambda e: e.group) if few else _groups(entities)
        smallest = 2 if few else 1
        groups = {key: g for key, g in groups.items() if key and smallest <= len(g) < len(entities)}
        named = [(whole, entities), *groups.items(), *((e.id, [e]) for e in entities if few)]
        for place, (title, members) in enumerate(named):
            while len(members) > 1 and title in taken:
                title += " (group)"
            taken.add(title)
            leaf = len(members) == 1 or not (few or (place == 0 and groups))
            ids = tuple(e.id for e in members)
            name = title if len(ids) > 1 else ids[0]
            parts.append(Part(name, ids, side, place == 0, leaf, commander))
    return parts


def spans_of(parts: Sequence[Part], commanders: int) -> StructArray[Span]:
    """The range of each commander's parts."""
    spans = Span.zeros(commanders)
    for commander, own in groupby(range(len(parts)), lambda place: parts[place].commander):
        places = list(own)
        spans[commander] = places[0], places[-1] + 1
    return spans


def _groups(entities: Sequence[Entity]) -> dict[Any, list[Entity]]:
    """The scenario's groups, and the rest by type; but coarser, if that would make too many."""
    groups = _split(entities, lambda e: e.group or e.type or "Others")
    if len(groups) > _GROUPS:
        groups = _split(entities, lambda e: e.type or "Others")
    if len(groups) > _GROUPS:
        largest = set(sorted(groups, key=lambda name: -len(groups[name]))[: _GROUPS - 1])
        groups = _split(entities, lambda e: e.type if e.type in largest else "Others")
    return groups


def _split(
    entities: Sequence[Entity], key: Callable[[Entity], Hashable]
) -> dict[Any, list[Entity]]:
    groups: dict[Any, list[Entity]] = {}
    for entity in entities:
        groups.setdefault(key(entity), []).append(entity)
    return dict(sorted(groups.items(), key=lambda item: item[0] or ""))


class Labels(Sequence[Directive]):
    """The directive that each action number stands for."""

    def __init__(self, roster: Roster, book: OrderBook, parts: Sequence[Part]) -> None:
        self._roster, self._types, self._parts = roster, book.named, parts
        self._places = {part.name: place for place, part in enumerate(parts)}
        weapons = max(len(e.weapons) for e in roster.entities)
        self.width = ATTACKS + weapons * len(roster.entities)
        self._each = len(parts) * self.width  # the actions at one pace
        if len(parts) > len(roster.sides) * (_GROUPS + 1) and self._each > limits.ENGAGED_ORDERS:
            raise LimitError(
                f"orders to each entity, as cvo and allocation give, number over the limit of "
                f"{limits.ENGAGED_ORDERS:,}: choose a policy that orders groups"
            )

    def __len__(self) -> int:
        return len(PACES) * self._each

    @overload
    def __getitem__(self, number: int) -> Directive: ...
    @overload
    def __getitem__(self, number: slice) -> Sequence[Directive]: ...
    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[n] for n in range(len(self))[number]]
        slowing, number = divmod(int(number), self._each)
        if slowing:
            return self[number]._replace(pace=PACES[slowing])
        place, option = divmod(number, self.width)
        part, roster = self._parts[place], self._roster
        if option < FIRE_ONLY:
            return Directive(part.name, *KEYS[option])
        if option < ATTACKS:
            return Directive(part.name, "fire_only", self._types[part.side][option - FIRE_ONLY])
        weapon, enemy = divmod(option - ATTACKS, len(roster.entities))
        target = roster.entities[enemy]
        shooter = roster.entities[roster.numbers[part.name]]
        return Directive(part.name, "attack", target.id, shooter.weapons[weapon].name)

    def number(self, directive: Any) -> int:
        """The action number of a directive."""
        roster = self._roster
        try:
            unit, kind, aim, weapon, pace = Directive(*directive)
            first = PACES.index(pace) * self._each
            side = self._parts[place := self._places[unit]].side
            if weapon is not None:
                weapons = [w.name for w in roster.entities[roster.numbers[unit]].weapons]
                target = roster.numbers[aim or ""]
                option = ATTACKS + weapons.index(weapon) * len(roster.entities) + target
            elif kind == "fire_only" and (kind, aim) not in KEYS:
                option = FIRE_ONLY + self._types[side].index(aim or "")
            else:
                option = KEYS.index((kind, aim))
        except (KeyError, TypeError, ValueError):
            raise SimulatorError(f"{directive!r} is not a directive in this engagement") from None
        return first + place * self.width + option
