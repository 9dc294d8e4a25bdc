"""The entities of a battle in the order of their numbers, sorted into sides, kinds and types."""

import math
from collections.abc import Hashable, Sequence
from itertools import accumulate

from mcts_server import limits
from mcts_server.engagement.picture import Picture, exceptions
from mcts_server.errors import LimitError
from mcts_server.scenario.types import Entity, Scenario, Weapon

Effect = tuple[float, float, float, float]
"""A row of `layout.EFFECT`."""
_HARMLESS: Effect = 0.0, -1.0, 0.0, 0.0


class Roster:
    """The living of two sides, as they truly are. Their order does not depend on the file's."""

    def __init__(self, scenario: Scenario, picture: Picture) -> None:
        sides = picture.own, [*picture.contacts, *(scenario.by_id[e.id] for e in picture.hidden)]
        if (count := len(sides[0]) + len(sides[1])) > limits.ENGAGED_ENTITIES:
            raise LimitError(
                f"{picture.side} and its enemies have {count:,} living entities, and the limit "
                f"for a battle is {limits.ENGAGED_ENTITIES:,}: send one sector of the fight, group "
                "entities into units, or use allocate"
            )
        names = sorted({e.type for side in sides for e in side})
        self.types = {name: number for number, name in enumerate(names)}
        self.effects: dict[tuple[Effect, ...], int] = {}  # [type], numbered for each weapon
        self._designs: dict[Hashable, int] = {}
        unusual = exceptions(scenario)
        self.kinds: list[list[Entity]] = []
        self.first_kind = [0]
        self.spared: list[frozenset[str]] = []  # for each kind, the enemies that it leaves alone
        for own, others in sides, sides[::-1]:
            kinds: dict[tuple[Hashable, ...], list[Entity]] = {}
            for e in sorted(own, key=lambda e: e.id):
                asked = (
                    others
                    if e.id in unusual
                    else [o for o in others if o.id in unusual]
                    if unusual
                    else ()
                )
                spared = frozenset(o.id for o in asked if not scenario.hostile(e, o))
                weapons = [(self.design(w), w.period, w.indirect) for w in e.weapons]
                key = spared, e.type, e.value, e.sensor_range, e.altitude, e.hold_fire, *weapons
                kinds.setdefault(key, []).append(e)
            self.kinds += kinds.values()
            self.spared += [key[0] for key in kinds]  # type: ignore[misc]
            self.first_kind.append(len(self.kinds))
        self.entities = [e for kind in self.kinds for e in kind]
        self.first = [0, len(sides[0]), count]
        self.numbers = {e.id: number for number, e in enumerate(self.entities)}
        self.first_slot = [0, *accumulate(len(e.weapons) for e in self.entities)]

    def side(self, number: int) -> Sequence[Entity]:
        """The entities of side 0 or 1."""
        return self.entities[self.first[number] : self.first[number + 1]]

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


def _effect(weapon: Weapon, target_type: str) -> Effect:
    if (found := weapon.against(target_type)) is None:
        return _HARMLESS
    slope = (found.far - found.near) / (found.max_range - found.min_range or math.inf)
    return found.min_range, found.max_range, found.near, slope


def may_fire(entity: Entity) -> bool:
    """Whether an entity has ammunition, and leave to use it."""
    return not entity.hold_fire and any(weapon.rounds != 0 for weapon in entity.weapons)
