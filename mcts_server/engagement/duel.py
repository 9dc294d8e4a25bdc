"""A scenario as a duel at its present ranges (report §3.3)."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mcts_server import limits
from mcts_server.allocation import Choice, Duel, Unit
from mcts_server.engagement.ground import conditions, watched_points
from mcts_server.engagement.layout import DUG_IN
from mcts_server.engagement.picture import exceptions, picture, positions
from mcts_server.errors import InputError, LimitError
from mcts_server.native import Struct
from mcts_server.scenario.fields import listed
from mcts_server.scenario.types import Entity, Scenario


def scenario_duel(scenario: Scenario, side: str | None = None) -> Duel:
    """`side` as blue, against the enemies that it knows, with the weapons that have ammunition.

    Direct fire needs a line of sight, and cover counts as it does in a battle. An area weapon
    attacks every element within its radius.
    """
    known = picture(scenario, side)
    if not known.own:
        raise InputError(f"{known.side} has no living entity, so there is no fire to allocate")
    if not known.contacts:
        raise InputError(f"{known.side} has detected no living enemy, so has nothing to fire at")
    if (count := len(known.own) + len(known.contacts)) > limits.DUEL_UNITS:
        raise LimitError(f"the duel has {count:,} units; the limit is {limits.DUEL_UNITS:,}")
    blue = _units(known.own, _Targets(scenario, known.contacts, known.ground))
    red = _units(known.contacts, _Targets(scenario, known.own, known.ground))
    return Duel(blue, red)


def assumptions(scenario: Scenario, side: str, duel: Duel) -> list[str]:
    """Notes on all of a scenario that its duel assumes or leaves out."""
    known = picture(scenario, side)
    engaged = [*known.own, *known.contacts]
    considered = {e.id for e in (*engaged, *known.hidden)}
    foes = {e.side for e in known.contacts}
    harmed = {target for unit in duel.units for choice in unit.choices for target in choice.rates}
    names = {
        "Left out, as undetected": [e.name for e in known.hidden],
        f"Left out, as no enemy of {side}": [
            e.name for e in scenario.entities if e.alive and e.id not in considered
        ],
        "Taken as one force, though they fight each other": [
            name for name in sorted(foes) if foes.intersection(scenario.enemies(name))
        ],
        "Nothing can harm these, so at worst their side has a stalemate": [
            e.name for e in engaged if harmed and e.id not in harmed
        ],
        "Unarmed, but their side has not lost while they live": [
            e.name for e in engaged if not e.armed
        ],
        "On weapons hold, so they never fire": [e.name for e in engaged if e.hold_fire],
        "Given no orders, as they take none, but expected to fire at their best": [
            e.name for e in known.own if not e.takes_orders
        ],
        "Taken to be exactly where reported, or at the centre of their box": [
            e.name for e in engaged if e.position_error or not e.located
        ],
        "Taken to fight to the last, whatever their breakpoint": [
            s.name for s in scenario.sides if s.breakpoint and s.name in (side, *foes)
        ],
    }
    return [
        "The scenario is taken as a duel with the known enemies at their present ranges: "
        "movement and ammunition use are ignored, as are values, objectives, standing orders and "
        f"the stop time. The enemy is taken to have detected all of {side}.",
        *(f"{words}: {listed(found)}." for words, found in names.items() if found),
    ]


def _units(shooters: Sequence[Entity], targets: "_Targets") -> list[Unit]:
    units, rates = [], 0
    for shooter in shooters:
        choices = []
        for choice in targets.choices(shooter):
            choices.append(choice)
            if (rates := rates + len(choice.rates)) > limits.DUEL_RATES:
                raise LimitError(f"the duel has more than {limits.DUEL_RATES:,} kill rates")
        units.append(Unit(shooter.id, choices, int(shooter.strength)))
    return units


class _Targets:
    """One side's entities, as the other fires at them."""

    def __init__(self, scenario: Scenario, entities: Sequence[Entity], ground: Struct) -> None:
        self.entities, self.ground = entities, ground
        self.hostile, self.unusual = scenario.hostile, exceptions(scenario)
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

    def _fights(self, shooter: Entity, victim: Entity) -> bool:
        usual = shooter.id not in self.unusual and victim.id not in self.unusual
        return usual or self.hostile(shooter, victim)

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
                    lethality = against(victim.type) if self._fights(shooter, victim) else None
                    if lethality and (chance := lethality.at(distance) * self.exposure[near]):
                        rates[victim.id] = chance / weapon.period
                if target.id in rates:
                    name, area = f"{weapon.name} at {target.id}", weapon.lethal_radius > 0
                    yield Choice(name, rates, target.id, weapon.name, area)
