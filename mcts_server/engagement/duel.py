"""A scenario as a duel at its present ranges (report §3.3)."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mcts_server import limits
from mcts_server.allocation import Choice, Duel, Unit
from mcts_server.engagement.battle.geometry import overlap
from mcts_server.engagement.ground import Ground, exposure, watched_points
from mcts_server.engagement.hostility import Hostility
from mcts_server.engagement.picture import picture, positions
from mcts_server.errors import InputError, LimitError
from mcts_server.scenario.fields import listed
from mcts_server.scenario.types import Entity, Scenario


def scenario_duel(scenario: Scenario, side: str | None = None) -> Duel:
    """`side` as blue, against the enemies that it knows, with the weapons that have ammunition.

    Direct fire needs a line of sight, and cover counts as it does in a battle. An area weapon
    attacks every element within its radius, and the same share of an entity that is spread.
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
        "Taken to suppress nobody": [
            e.name for e in engaged if any(w.suppression for w in e.weapons)
        ],
        "Rules that are ignored": list(scenario.rules),
        "Taken to fight to the last, whatever their breakpoint": [
            s.name for s in scenario.sides if s.breakpoint and s.name in (side, *foes)
        ],
    }
    return [
        "The scenario is taken as a duel with the known enemies at their present ranges: "
        "movement and ammunition use are ignored, as are values, objectives, standing orders, "
        f"changes in smoke and the stop time. The enemy is taken to have detected all of {side}.",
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

    def __init__(self, scenario: Scenario, entities: Sequence[Entity], ground: Ground) -> None:
        self.entities, self.ground, self.hostility = entities, ground, Hostility(scenario)
        self.exposure = [exposure(ground, e) for e in entities]
        self.points = np.array([(e.x, e.y, e.altitude, 1.0) for e in entities])
        self.x, self.y = positions(entities).T.copy()
        self.spreads = np.array([e.radius for e in entities], float)
        self.under_shell = cache(self._under_shell)

    def _distances(self, centre: Entity) -> np.ndarray:
        return np.asarray(np.hypot(self.x - centre.x, self.y - centre.y))

    def _under_shell(self, aim: int, radius: float) -> list[tuple[int, float]]:
        """Each entity that a shot at one reaches, and the share of its elements."""
        if not radius:
            return [(aim, 1.0)]
        distances = self._distances(self.entities[aim])
        return [
            (
                at,
                overlap(distances[at], float(radius), spread)
                if (spread := self.spreads[at])
                else 1.0,
            )
            for at in np.flatnonzero(distances <= radius + self.spreads).tolist()
        ]

    def choices(self, shooter: Entity) -> Iterator[Choice]:
        eye = np.array([(shooter.x, shooter.y, shooter.altitude, math.inf)])
        seen, distances = watched_points(self.ground, eye, self.points), self._distances(shooter)
        stance = self.hostility.stance(shooter)
        for weapon in () if shooter.hold_fire else shooter.weapons:
            against = cache(weapon.against)
            reached = (distances <= weapon.max_range) & (seen | weapon.indirect)
            for at in np.flatnonzero(reached).tolist() if weapon.rounds != 0 else ():
                target, distance, rates = self.entities[at], distances.item(at), {}
                for near, share in self.under_shell(at, weapon.lethal_radius):
                    victim = self.entities[near]
                    lethality = self.hostility.fights(stance, victim) and against(victim.type)
                    if lethality and (
                        chance := lethality.at(distance) * self.exposure[near] * share
                    ):
                        rates[victim.id] = chance / weapon.period
                if target.id in rates:
                    name, area = f"{weapon.name} at {target.id}", weapon.lethal_radius > 0
                    yield Choice(name, rates, target.id, weapon.name, area)
