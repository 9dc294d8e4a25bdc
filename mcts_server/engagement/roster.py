"""The entities of a battle in the order of their numbers, sorted into sides, kinds and types."""

import math
from collections.abc import Hashable, Sequence
from itertools import accumulate

import numpy as np

from mcts_server import limits
from mcts_server.engagement.battle.tables import ENEMY, OTHER, OWN, Effect
from mcts_server.engagement.hostility import Hostility
from mcts_server.engagement.picture import Picture
from mcts_server.errors import LimitError
from mcts_server.scenario.types import Entity, Scenario, Weapon

_HARMLESS = Effect(low=0.0, high=-1.0, near=0.0, slope=0.0)


class Roster:
    """All who are in a battle, as they truly are. Their order does not depend on the file's.

    They are the living of every side that is drawn in, and any whom the deciding side does not
    know to be dead.
    """

    def __init__(self, scenario: Scenario, picture: Picture) -> None:
        hostility = Hostility(scenario)
        self.sides = hostility.engaged(picture.side)
        self.hidden = {e.id: e for e in picture.hidden}  # as the deciding side expects them
        sides: dict[str, list[Entity]] = {name: [] for name in self.sides}
        for entity in sorted(scenario.entities, key=lambda e: e.id):
            if entity.side in sides and (entity.alive or entity.id in self.hidden):
                sides[entity.side].append(entity)
        self.first = [0, *accumulate(map(len, sides.values()))]
        _check_size(picture.side, len(sides), self.first[-1])
        names = sorted({e.type for side in sides.values() for e in side})
        self.types = {name: number for number, name in enumerate(names)}
        self.effects: dict[tuple[Effect, ...], int] = {}  # [type], numbered for each weapon
        self._designs: dict[Hashable, int] = {}

        self.kinds: list[list[Entity]] = []
        self.first_kind = [0]
        for name, side in sides.items():
            kinds: dict[Hashable, list[Entity]] = {}
            if not scenario.side(name).shares_at_once:  # so that a group's sensors are in a row
                side.sort(key=group_of)
            for entity in side:
                kinds.setdefault((hostility.stance(entity), self._make(entity)), []).append(entity)
            self.kinds += kinds.values()
            self.first_kind.append(len(self.kinds))
        self.entities = [e for kind in self.kinds for e in kind]
        self.numbers = {e.id: number for number, e in enumerate(self.entities)}
        self.first_slot = [0, *accumulate(len(e.weapons) for e in self.entities)]

        rows = {s: at for at, s in enumerate(dict.fromkeys(map(hostility.stance, self.entities)))}
        self.stances = [rows[hostility.stance(kind[0])] for kind in self.kinds]
        hostile = [[hostility.fights(stance, kind[0]) for kind in self.kinds] for stance in rows]
        self.hostile = np.array(hostile, bool).reshape(len(rows), len(self.kinds))
        enemies = {e.id for e in picture.contacts}.union(self.hidden)
        self.parties = [
            OWN if e.side == picture.side else ENEMY if e.id in enemies else OTHER
            for e in self.entities
        ]

    def _make(self, entity: Entity) -> Hashable:
        """What the entities of a kind share. It has nothing that may be a secret."""
        weapons = [(self.design(w), w.period, w.indirect, w.lethal_radius) for w in entity.weapons]
        senses = entity.sensor_range, entity.altitude
        return entity.type, entity.value, senses, self.is_armed(entity), *weapons

    def is_armed(self, entity: Entity) -> bool:
        """Whether an entity starts able to fire, as far as the deciding side knows."""
        return may_fire(self.hidden.get(entity.id, entity))

    def side(self, number: int) -> Sequence[Entity]:
        """The entities of a side."""
        return self.entities[self.first[number] : self.first[number + 1]]

    def party(self, party: int) -> list[Entity]:
        """The entities that are OWN, ENEMY or OTHER."""
        return [e for e, own in zip(self.entities, self.parties, strict=True) if own == party]

    def foes(self, side: int) -> list[Entity]:
        """The entities that any of a side fights."""
        stances = self.stances[self.first_kind[side] : self.first_kind[side + 1]]
        fought = self.hostile[sorted(set(stances))].any(axis=0)
        return [
            e for kind, foe in zip(self.kinds, np.ravel(fought), strict=True) if foe for e in kind
        ]

    def design(self, weapon: Weapon) -> int:
        """The number of a weapon's row of `effects`."""
        key = id(weapon.kills), weapon.min_range, weapon.max_range
        if key not in self._designs:
            if len(self._designs) * len(self.types) > limits.ENGAGED_EFFECTS:
                raise LimitError(
                    f"more than the limit of {limits.ENGAGED_EFFECTS:,} pairs of a kind of weapon "
                    "and a type of target"
                )
            row = tuple(_effect(weapon, name) for name in self.types)
            self._designs[key] = self.effects.setdefault(row, len(self.effects))
        return self._designs[key]


def _check_size(side: str, sides: int, entities: int) -> None:
    if entities > limits.ENGAGED_ENTITIES:
        raise LimitError(
            f"{side} and its enemies have {entities:,} living entities, and the limit for a battle "
            f"is {limits.ENGAGED_ENTITIES:,}: send one sector of the fight, group entities into "
            "units, or use allocate"
        )
    if sides > limits.ENGAGED_SIDES:
        raise LimitError(
            f"{sides} sides are drawn into {side}'s battle, and the limit is "
            f"{limits.ENGAGED_SIDES}: merge those that fight together"
        )


def _effect(weapon: Weapon, target_type: str) -> Effect:
    if (found := weapon.against(target_type)) is None:
        return _HARMLESS
    slope = (found.far - found.near) / (found.max_range - found.min_range or math.inf)
    return Effect(low=found.min_range, high=found.max_range, near=found.near, slope=slope)


def group_of(entity: Entity) -> tuple[str, str]:
    """What those of a side who are in one group share. One with none is alone in one."""
    return (entity.group, "") if entity.group else ("", entity.id)


def may_fire(entity: Entity) -> bool:
    """Whether an entity has ammunition, and leave to use it."""
    return not entity.hold_fire and any(weapon.rounds != 0 for weapon in entity.weapons)


def speed_of(entity: Entity) -> float:
    """An entity's fastest. If it has none of its own, that is the fastest of its route."""
    return entity.speed or max([point.speed or 0.0 for point in entity.route], default=0.0)
