"""The constants of the reward, and what each kind of entity is worth as a target."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engagement.battle.tables import ENEMY
from mcts_server.engagement.hostility import Hostility
from mcts_server.engagement.intent import Intent
from mcts_server.engagement.picture import Picture, picture, positions
from mcts_server.engagement.roster import Roster, may_fire, speed_of
from mcts_server.scenario.types import Entity, Scenario

_HORIZON, _LONGEST = 600.0, 7200.0  # seconds


class Scale(NamedTuple):
    """What rewards that are compared must share."""

    own: float  # the two sides' starting value, B and R, by which a reward is divided
    enemy: float
    horizon: float  # for a scenario with no stop time


def reward_scale(scenarios: Iterable[Scenario], side: str | None = None) -> Scale:
    """One scale for all these scenarios, on which rewards differ only by what is won and lost."""
    rows = []
    for scenario in scenarios:
        friends, enemies = Hostility(scenario).opposed(scenario.deciding_side(side))
        endless = scenario.stop_time is None
        horizon = _time_to_fight(picture(scenario, side)) if endless else _HORIZON
        rows.append((value_of(friends), value_of(enemies), horizon))
    return Scale(*map(max, zip(*rows, strict=True)))


def _time_to_fight(known: Picture) -> float:
    """The usual horizon; or longer, so that the side can reach each armed contact, and fight."""
    armed = positions([e for e in known.contacts if e.armed]) @ (1, 1j)
    fighters = sorted(filter(may_fire, known.own), key=lambda e: e.id)
    seconds = np.full(len(armed), math.inf)
    for e in fighters[:: 1 + len(fighters) // 100]:
        gaps = abs(armed - complex(e.x, e.y)) - max(w.max_range for w in e.weapons)
        seconds = np.minimum(seconds, gaps / (speed_of(e) or 1e-9))
    march = seconds[seconds <= _LONGEST - _HORIZON].max(initial=0)
    return _HORIZON * (1 + math.ceil(march / _HORIZON)) if march > _HORIZON / 2 else _HORIZON


def value_of(entities: Iterable[Entity]) -> float:
    """The value of all their elements."""
    return float(sum(e.value * e.strength for e in entities))


def losses_before(scenario: Scenario, roster: Roster) -> tuple[float, float]:
    """The value that the deciding side knows itself, and its enemies, to have lost already."""
    friends, enemies = Hostility(scenario).opposed(roster.sides[0])
    own = value_of(e for e in friends if e.id not in roster.numbers)
    return own, value_of(e for e in enemies if e.id not in roster.numbers)


def weights(intent: Intent, scale: Scale) -> tuple[float, float, float]:
    """The reward for each unit of own value kept and of enemy value destroyed, and for the area."""
    area = intent.area.weight * (scale.own + scale.enemy or 1) if intent.area else 0.0
    whole = intent.own_losses * scale.own + intent.enemy_losses * scale.enemy + area or 1
    return intent.own_losses / whole, intent.enemy_losses / whole, area / whole


def worths(roster: Roster, own: float, enemy: float, area: float) -> list[float]:
    """For each kind, what killing one element is worth to its enemies, given those weights:
    its own value, and its share of its side's threat to their fighting entities."""
    found, effects = [], list(roster.effects)
    for side in range(len(roster.sides)):
        exposed: defaultdict[int, float] = defaultdict(float)
        for e in filter(roster.is_armed, roster.foes(side)):
            exposed[roster.types[e.type]] += e.value * e.strength
        kinds = roster.kinds[roster.first_kind[side] : roster.first_kind[side + 1]]
        threats = [
            max(
                sum(_typical(effects[roster.design(w)][t]) * value for t, value in exposed.items())
                / w.period
                for w in kind[0].weapons
            )
            if roster.is_armed(kind[0])
            else 0.0
            for kind in kinds
        ]
        total = sum(t * e.strength for t, kind in zip(threats, kinds, strict=True) for e in kind)
        hostile = ENEMY in roster.parties[roster.first[side] : roster.first[side + 1]]
        stake, prize = (own, enemy) if hostile else (enemy, own)
        each = (stake * sum(exposed.values()) + area) / (total or 1)
        found += [prize * k[0].value + each * t for t, k in zip(threats, kinds, strict=True)]
    return found


def _typical(effect: Any) -> float:
    low, high, near, slope = effect
    return near + slope * (high - low) / 2
