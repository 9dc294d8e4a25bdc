"""What one side knows of a scenario. Nothing past this module sees a hidden position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcts_server.scenario.fields import listed
from mcts_server.scenario.types import Box, Entity, Scenario


@dataclass(frozen=True)
class Picture:
    """A side's own entities, the enemies that it has detected, and those that it has not.

    Each hidden enemy has a `box`, and stands at its centre. All three lists are of the living.
    """

    side: str
    own: Sequence[Entity]  # those that take orders first
    contacts: Sequence[Entity]
    hidden: Sequence[Entity]
    own_lost: float  # the value of the dead
    enemy_lost: float
    notes: Sequence[str]

    def watched(self, points: np.ndarray) -> np.ndarray:
        """Whether a friendly sensor reaches each point of an array `[..., (x, y)]`."""
        return _watched(self.own, points)


def picture(scenario: Scenario, side: str | None = None) -> Picture:
    """The scenario as `side` knows it; by default, the first side with an armed entity."""
    side = scenario.deciding_side(side)
    hostile = set(scenario.enemies(side))
    friends = [e for e in scenario.entities if e.side == side]
    enemies = [e for e in scenario.entities if e.side in hostile]
    own = sorted((e for e in friends if e.alive), key=lambda e: not e.takes_orders)
    living = [e for e in enemies if e.alive]
    known = {e.id for e in living if e.detected}
    if unsure := [e for e in living if e.detected is None]:
        reached = _watched(own, positions(unsure))
        known.update(e.id for e, seen in zip(unsure, reached, strict=True) if seen)
    hidden = [e for e in living if e.id not in known]
    notes = []
    others = dict.fromkeys(e.side for e in scenario.entities if e.side not in hostile)
    if bystanders := [name for name in others if name != side]:
        notes.append(f"Left out, as no enemy of {side}: {listed(bystanders)}.")
    anywhere = None
    if unboxed := [e for e in hidden if e.box is None]:
        anywhere, margin = _surroundings(own, unboxed)
        notes.append(
            f"Undetected and without a box, so taken to be anywhere out of sight within "
            f"{margin:,.0f} m of {side}: {listed(e.name for e in unboxed)}."
        )
    return Picture(
        side,
        own,
        [e for e in living if e.id in known],
        [_without_secrets(e, e.box or anywhere) for e in hidden],
        sum(e.value for e in friends if not e.alive),
        sum(e.value for e in enemies if not e.alive),
        notes,
    )


def positions(entities: Sequence[Entity]) -> np.ndarray:
    """An array `[entity, (x, y)]`."""
    return np.array([(e.x, e.y) for e in entities], float).reshape(-1, 2)


def _watched(own: Sequence[Entity], points: np.ndarray) -> np.ndarray:
    seen = np.zeros(points.shape[:-1], bool)
    for x, y, reach in {(e.x, e.y, e.sensor_range) for e in own if e.sensor_range}:
        seen |= (points[..., 0] - x) ** 2 + (points[..., 1] - y) ** 2 <= reach**2
    return seen


def _surroundings(own: Sequence[Entity], enemies: Sequence[Entity]) -> tuple[Box, float]:
    """The ground about a side, to twice the range of its sensors or of the enemies' weapons."""
    ranges = [e.sensor_range for e in own] + [w.max_range for e in enemies for w in e.weapons]
    margin = 2 * max(ranges, default=0.0)
    xs, ys = [e.x for e in own] or [0.0], [e.y for e in own] or [0.0]
    return Box(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin), margin


def _without_secrets(entity: Entity, box: Box | None) -> Entity:
    assert box is not None
    x, y = (box.min_x + box.max_x) / 2, (box.min_y + box.max_y) / 2
    return replace(entity, x=x, y=y, box=box, detected=False, target=None, position_error=0.0)
