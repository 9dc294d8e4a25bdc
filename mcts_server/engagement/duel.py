"""A scenario as a duel at its present ranges (report §3.3)."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mcts_server import limits
from mcts_server.allocation import Choice, Duel, Unit
from mcts_server.engagement.ground import conditions, watched_points
from mcts_server.engagement.layout import DUG_IN
from mcts_server.engagement.picture import picture, positions
from mcts_server.errors import InputError, LimitError
from mcts_server.native import Struct
from mcts_server.scenario.types import Entity, Scenario


def scenario_duel(scenario: Scenario, side: str | None = None) -> Duel:
    """`side` as blue, against the enemies that it knows, with the weapons that have ammunition.

    An entity of several elements has their fire together, and is as many times harder to kill.
    Direct fire needs a line of sight, and cover counts as it does in a battle.
    """
    known = picture(scenario, side)
    if not known.own:
        raise InputError(f"{known.side} has no living entity, so there is no fire to allocate")
    if not known.contacts:
        raise InputError(f"{known.side} has detected no living enemy, so has nothing to fire at")
    if (count := len(known.own) + len(known.contacts)) > limits.DUEL_UNITS:
        raise LimitError(f"the duel has {count:,} units; the limit is {limits.DUEL_UNITS:,}")
    sides = (known.own, known.contacts), (known.contacts, known.own)
    return Duel(*(_units(shooters, _Targets(targets, known.ground)) for shooters, targets in sides))


def _units(shooters: Sequence[Entity], targets: "_Targets") -> list[Unit]:
    units, rates = [], 0
    for shooter in shooters:
        choices = []
        for choice in targets.choices(shooter):
            choices.append(choice)
            if (rates := rates + len(choice.rates)) > limits.DUEL_RATES:
                raise LimitError(f"the duel has more than {limits.DUEL_RATES:,} kill rates")
        units.append(Unit(shooter.id, choices))
    return units


class _Targets:
    """One side's entities, as the other fires at them."""

    def __init__(self, entities: Sequence[Entity], ground: Struct) -> None:
        self.entities, self.ground = entities, ground
        self.exposure = [
            (conditions(ground, e.x, e.y)[0] if len(ground.areas) and not e.altitude else 1.0)
            * (DUG_IN if e.dug_in else 1.0)
            for e in entities
        ]
        self.x, self.y = positions(entities).T.copy()
        self.around = cache(lambda at, radius: self._within(entities[at], radius))

    def _within(self, centre: Entity, radius: float) -> list[int]:
        squares = (self.x - centre.x) ** 2 + (self.y - centre.y) ** 2
        return np.flatnonzero(squares <= radius**2).tolist()

    def _seen_by(self, shooter: Entity) -> np.ndarray:
        """Whether the ground leaves a line of sight to each."""
        seen = np.full(len(self.entities), not len(self.ground.heights))
        if not seen.all():
            eye = np.array([(shooter.x, shooter.y, shooter.altitude, math.inf)])
            points = np.array([(e.x, e.y, e.altitude, 1.0) for e in self.entities])
            watched_points(self.ground, eye, points, seen)
        return seen

    def choices(self, shooter: Entity) -> Iterator[Choice]:
        seen = self._seen_by(shooter)
        for weapon in () if shooter.hold_fire else shooter.weapons:
            against = cache(weapon.against)
            for at in self._within(shooter, weapon.max_range) if weapon.rounds != 0 else ():
                if not (weapon.indirect or seen[at]):
                    continue
                target = self.entities[at]
                distance = math.hypot(target.x - shooter.x, target.y - shooter.y)
                rates = {}
                for near in self.around(at, weapon.lethal_radius) if weapon.lethal_radius else [at]:
                    victim = self.entities[near]
                    if (lethality := against(victim.type)) and (chance := lethality.at(distance)):
                        chance *= self.exposure[near] * shooter.strength / victim.strength
                        rates[victim.id] = chance / weapon.period
                if rates.get(target.id):
                    yield Choice(f"{weapon.name} at {target.id}", rates, target.id, weapon.name)
