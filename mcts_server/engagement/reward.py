"""The constants of the reward, and what each kind of entity is worth as a target."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from mcts_server.engagement.intent import Intent
from mcts_server.engagement.picture import opposed
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.scenario.types import Entity, Scenario


class Scale(NamedTuple):
    """The two sides' starting value, B and R, by which a reward is divided."""

    own: float
    enemy: float


def reward_scale(scenarios: Iterable[Scenario], side: str | None = None) -> Scale:
    """One scale for all these scenarios, on which rewards differ only by what is won and lost."""
    values = [[*map(value_of, opposed(s, s.deciding_side(side)))] for s in scenarios]
    return Scale(*map(max, zip(*values, strict=True)))


def value_of(entities: Iterable[Entity]) -> float:
    """The value of all their elements."""
    return float(sum(e.value * e.strength for e in entities))


def weights(intent: Intent, scale: Scale) -> tuple[float, float, float]:
    """The reward for each unit of own value kept and of enemy value destroyed, and for the area."""
    area = intent.area.weight * (sum(scale) or 1) if intent.area else 0.0
    whole = intent.own_losses * scale.own + intent.enemy_losses * scale.enemy + area or 1
    return intent.own_losses / whole, intent.enemy_losses / whole, area / whole


def worths(roster: Roster, own: float, enemy: float, area: float) -> list[float]:
    """For each kind, what killing one element is worth to the other side, given those weights:
    its own value, and its share of the threat to that side's fighting entities."""
    found, effects = [], list(roster.effects)
    for side, (stake, prize) in enumerate([(enemy, own), (own, enemy)]):
        exposed: Counter[int] = Counter()
        for e in roster.side(1 - side):
            exposed[roster.types[e.type]] += e.value * e.strength * bool(e.weapons)
        kinds = roster.kinds[roster.first_kind[side] : roster.first_kind[side + 1]]
        threats = [
            max(
                sum(_typical(effects[roster.design(w)][t]) * value for t, value in exposed.items())
                / w.period
                for w in kind[0].weapons
            )
            if any(map(may_fire, kind))
            else 0.0
            for kind in kinds
        ]
        total = sum(t * e.strength for t, kind in zip(threats, kinds, strict=True) for e in kind)
        each = (stake * exposed.total() + area) / (total or 1)
        found += [prize * k[0].value + each * t for t, k in zip(threats, kinds, strict=True)]
    return found


def _typical(effect: tuple[float, ...]) -> float:
    low, high, near, slope = effect
    return near + slope * (high - low) / 2
