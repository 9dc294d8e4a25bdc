"""A decision has a directive for each part of a side: the whole, its groups, and single entities.

A later directive overrides an earlier one, so a search can start coarse and refine where that pays.
Part p's option o is the action p × width + o. Past `ATTACKS`, an option is an attack on one enemy.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from mcts_server import limits
from mcts_server.engagement.layout import record
from mcts_server.engagement.orders import NAMED_TYPES, OrderBook
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.errors import LimitError, SimulatorError
from mcts_server.native import Struct
from mcts_server.scenario.types import Entity

OPTIONS = (
    *[(kind, None) for kind in ("carry_on", "route", "hold", "hold_fire", "fire_only")],
    *[(kind, None) for kind in ("assault", "react", "stand_off", "withdraw")],
    *[("move", aim) for aim in ("objective", "cover", "overwatch", "left", "right", "friends")],
    ("attack", None),
    ("attack", "in range"),
    ("proposed", None),
)
CARRY_ON, ROUTE, HOLD, HOLD_FIRE, FIRE_ON_BEST, ASSAULT, REACT, STAND_OFF, WITHDRAW = range(9)
OBJECTIVE, COVER, OVERWATCH, LEFT, RIGHT, FRIENDS, ATTACK_BEST, ATTACK_IN_RANGE = range(9, 17)
PROPOSED = 17
FIRE_ONLY = len(OPTIONS)  # the first of those that name a type
ATTACKS = FIRE_ONLY + NAMED_TYPES

# `offers` has a bit for each option below ATTACKS, and `rule` is the rollout policy's option.
PART = record("reach", "first last side offers rule top leaf aims")

_RULES = STAND_OFF, ASSAULT, FIRE_ON_BEST, ATTACK_BEST, ATTACK_IN_RANGE  # the first that is offered
_SINGLES = 8  # entities of a side, up to which each is a part
_TARGETS = 16  # enemies, up to which such a part may be told whom to attack
_GROUPS = 16


class Directive(NamedTuple):
    """What a part is told. `aim` is an attack's target, a type to fire on, or a place by name."""

    unit: str
    kind: str = "carry_on"
    aim: str | None = None
    weapon: str | None = None


class Part(NamedTuple):
    """Entities that are ordered together."""

    name: str  # a single entity's id
    members: tuple[str, ...]
    side: int
    top: bool  # no earlier part has its members
    leaf: bool  # no later one has them


def parts_of(roster: Roster, side: int, name: str, grouped: bool) -> list[Part]:
    """The parts of a side, from the whole down. None is for what can neither move nor fire."""
    commanded = [e for e in roster.side(side) if e.takes_orders or side]
    active = [e for e in commanded if e.speed or e.route or may_fire(e)] or commanded[:1]
    if not grouped or len(active) == 1:
        return [Part(e.id, (e.id,), side, True, True) for e in active]
    few = len(active) <= _SINGLES
    groups = _split(active, lambda e: e.group) if few else _groups(active)
    smallest = 2 if few else 1
    groups = {key: g for key, g in groups.items() if key and smallest <= len(g) < len(active)}
    named = [(name, active), *groups.items(), *((e.id, [e]) for e in active if few)]
    taken = set(roster.numbers)
    parts = []
    for place, (title, members) in enumerate(named):
        while len(members) > 1 and title in taken:
            title += " (group)"
        taken.add(title)
        leaf = len(members) == 1 or not (few or (place == 0 and groups))
        ids = tuple(e.id for e in members)
        parts.append(Part(title if len(ids) > 1 else ids[0], ids, side, place == 0, leaf))
    return parts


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


def part_table(
    f: Struct,
    roster: Roster,
    book: OrderBook,
    parts: Sequence[Part],
    kinds: Sequence[Collection[str]],
    grouped: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The parts as rows of `PART`, and the entity numbers of which those give ranges.

    `kinds` has the kinds of order that each side can obey.
    """
    targets = [{roster.types[e.type] for e in roster.side(1 - side)} for side in (0, 1)]
    harmful = [  # to each side's enemies: the numbers of weapons
        {n for row, n in roster.effects.items() if any(row[t][1] >= 0 for t in types)}
        for types in targets
    ]
    rows, members = [], list[int]()
    for part in parts:
        numbers = [roster.numbers[id] for id in part.members]
        entities, allowed = [roster.entities[n] for n in numbers], kinds[part.side]
        armed = [
            e
            for e in entities
            if may_fire(e) and harmful[part.side].intersection(map(roster.design, e.weapons))
        ]
        offers = _offers(f, part, entities, armed, allowed, book.named[part.side])
        stray = any(e.speed and not e.route for e in entities) and part.side == 0
        rule = next((o for o in (OBJECTIVE,) * stray + _RULES if o in offers), CARRY_ON)
        few = len(roster.side(1 - part.side)) <= _TARGETS
        aims = len(entities) == len(armed) == 1 and "attack" in allowed and (few or not grouped)
        reach = min([max(w.max_range for w in e.weapons) for e in armed], default=0)
        span, bits = (len(members), len(members) + len(numbers)), sum(1 << o for o in offers)
        rows.append((reach, *span, part.side, bits, rule, part.top, part.leaf, aims))
        members += numbers
    return np.array(rows, PART), np.array(members, np.int64)


def _offers(
    f: Struct,
    part: Part,
    entities: Sequence[Entity],
    armed: Sequence[Entity],
    kinds: Collection[str],
    types: Sequence[str],
) -> list[int]:
    """The options that could change what these entities do, among the kinds allowed."""
    mobile, fights = any(e.speed for e in entities), any(e.speed for e in armed)
    weapons = {id(w.kills): w for e in armed for w in e.weapons}.values()
    scarce = any(w.rounds is not None for w in weapons)
    useful = {
        HOLD: mobile or any(e.route for e in entities),
        HOLD_FIRE: scarce,
        FIRE_ON_BEST: armed,
        ASSAULT: fights,
        REACT: fights,
        STAND_OFF: fights,
        WITHDRAW: mobile,
        OBJECTIVE: mobile and f.area_radius > 0,
        COVER: mobile and len(f.ground.shelters),
        OVERWATCH: fights and len(f.ground.heights),
        LEFT: fights,
        RIGHT: fights,
        FRIENDS: mobile and not part.top,
        ATTACK_BEST: fights and "assault" not in kinds,
        ATTACK_IN_RANGE: armed and "fire_only" not in kinds,
    }
    offers = [CARRY_ON, ROUTE, *(o for o, use in useful.items() if use and OPTIONS[o][0] in kinds)]
    harmed = [at for at, name in enumerate(types) if any(w.against(name) for w in weapons)]
    if "fire_only" in kinds and len(harmed) > 1:
        offers += [FIRE_ONLY + at for at in harmed]
    return offers


class Labels(Sequence[Directive]):
    """The directive that each action number stands for."""

    def __init__(self, roster: Roster, book: OrderBook, parts: Sequence[Part]) -> None:
        self._roster, self._types, self._parts = roster, book.named, parts
        self._places = {part.name: place for place, part in enumerate(parts)}
        self.enemies = max(len(roster.side(0)), len(roster.side(1)))  # the most that a part has
        weapons = max(len(e.weapons) for e in roster.entities)
        self.width = ATTACKS + weapons * self.enemies
        if len(parts) > 2 * (_GROUPS + 1) and len(self) > limits.ENGAGED_ORDERS:
            raise LimitError(
                f"orders to each entity, as cvo and allocation give, number over the limit of "
                f"{limits.ENGAGED_ORDERS:,}: choose a policy that orders groups"
            )

    def __len__(self) -> int:
        return len(self._parts) * self.width

    @overload
    def __getitem__(self, number: int) -> Directive: ...
    @overload
    def __getitem__(self, number: slice) -> Sequence[Directive]: ...
    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[n] for n in range(len(self))[number]]
        place, option = divmod(int(number), self.width)
        part, roster = self._parts[place], self._roster
        if option < FIRE_ONLY:
            return Directive(part.name, *OPTIONS[option])
        if option < ATTACKS:
            return Directive(part.name, "fire_only", self._types[part.side][option - FIRE_ONLY])
        weapon, enemy = divmod(option - ATTACKS, self.enemies)
        target = roster.entities[roster.first[1 - part.side] + enemy]
        shooter = roster.entities[roster.numbers[part.name]]
        return Directive(part.name, "attack", target.id, shooter.weapons[weapon].name)

    def number(self, directive: Any) -> int:
        """The action number of a directive."""
        roster = self._roster
        try:
            unit, kind, aim, weapon = directive
            side = self._parts[place := self._places[unit]].side
            if weapon is not None:
                weapons = [w.name for w in roster.entities[roster.numbers[unit]].weapons]
                enemy = range(roster.first[1 - side], roster.first[2 - side]).index(
                    roster.numbers[aim]
                )
                option = ATTACKS + weapons.index(weapon) * self.enemies + enemy
            elif kind == "fire_only" and aim is not None:
                option = FIRE_ONLY + self._types[side].index(aim)
            else:
                option = OPTIONS.index((kind, aim))
        except (KeyError, TypeError, ValueError):
            raise SimulatorError(f"{directive!r} is not a directive in this engagement") from None
        return place * self.width + option
