"""What one side knows of a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mcts_server.engagement.ground import ground_of, watched_points
from mcts_server.engagement.layout import DUG_IN
from mcts_server.native import Struct
from mcts_server.scenario.fields import listed
from mcts_server.scenario.types import Box, Entity, Scenario


@dataclass(frozen=True)
class Picture:
    """A side's own entities, the enemies that it has detected, and those that it has not.

    Each hidden enemy has a `box`, and stands at its centre. All three lists are of the living.
    """

    side: str
    own: Sequence[Entity]
    contacts: Sequence[Entity]
    hidden: Sequence[Entity]
    notes: Sequence[str]
    ground: Struct = field(repr=False)

    def watched(self, points: np.ndarray) -> np.ndarray:
        """Whether a friendly sensor reaches each point of an array `[..., (x, y)]`."""
        rows = np.tile((0.0, 0.0, 0.0, 1.0), (points.size // 2, 1))
        rows[:, :2] = points.reshape(-1, 2)
        return _watched(self.ground, self.own, rows).reshape(points.shape[:-1])


def opposed(scenario: Scenario, side: str) -> tuple[list[Entity], list[Entity]]:
    """A side's entities, and those that fight any of them. The dead are included."""
    friends = [e for e in scenario.entities if e.side == side]
    sides, unusual = set(scenario.enemies(side)), exceptions(scenario)
    enemies = [
        e
        for e in scenario.entities
        if (any(scenario.hostile(e, f) for f in friends) if e.id in unusual else e.side in sides)
    ]
    return friends, enemies


def exceptions(scenario: Scenario) -> set[str]:
    """The ids of the entities whose enemies are not simply those of their side."""
    return {
        id for e in scenario.entities if e.spares or e.fights for id in (e.id, *e.spares, *e.fights)
    }


def picture(scenario: Scenario, side: str | None = None) -> Picture:
    """The scenario as `side` knows it; by default, the first side with an armed entity."""
    side, ground = scenario.deciding_side(side), ground_of(scenario)
    friends, enemies = opposed(scenario, side)
    own, living = [e for e in friends if e.alive], [e for e in enemies if e.alive]
    known = {e.id for e in living if e.detected}
    if unsure := [e for e in living if e.detected is None and e.located]:
        points = [(e.x, e.y, e.altitude, DUG_IN if e.dug_in else 1) for e in unsure]
        reached = _watched(ground, own, np.array(points, float))
        known.update(e.id for e, seen in zip(unsure, reached.tolist(), strict=True) if seen)
    hidden = [e for e in living if e.id not in known]
    notes, engaged = [], {side, *(e.side for e in enemies)}
    if bystanders := dict.fromkeys(e.side for e in scenario.entities if e.side not in engaged):
        notes.append(f"Left out, as no enemy of {side}: {listed(bystanders)}.")
    anywhere = None
    if unboxed := [e for e in hidden if e.box is None]:
        anywhere, margin = surroundings(own, unboxed)
        notes.append(
            f"Undetected and without a box, so {side} takes it to be anywhere out of sight within "
            f"{margin:,.0f} m: {listed(e.name for e in unboxed)}."
        )
    contacts = [e for e in living if e.id in known]
    guesses = [_without_secrets(e, e.box or anywhere) for e in hidden]
    return Picture(side, own, contacts, guesses, notes, ground)


def positions(entities: Sequence[Entity]) -> np.ndarray:
    """An array `[entity, (x, y)]`."""
    return np.array([(e.x, e.y) for e in entities], float).reshape(-1, 2)


def surroundings(own: Sequence[Entity], enemies: Sequence[Entity]) -> tuple[Box, float]:
    """The ground about a side, to twice the range of its sensors or of the enemies' weapons."""
    ranges = [e.sensor_range for e in own] + [w.max_range for e in enemies for w in e.weapons]
    margin = 2 * max(ranges, default=0.0)
    active = [e for e in own if e.sensor_range or e.weapons] or own
    xs, ys = [e.x for e in active] or [0.0], [e.y for e in active] or [0.0]
    return Box(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin), margin


def _watched(ground: Struct, own: Sequence[Entity], points: np.ndarray) -> np.ndarray:
    sensors = np.array([(e.x, e.y, e.altitude, e.sensor_range) for e in own], float)
    seen = np.zeros(len(points), bool)
    watched_points(ground, sensors.reshape(-1, 4), points, seen)
    return seen


def _without_secrets(entity: Entity, box: Box | None) -> Entity:
    assert box is not None
    x, y = (box.min_x + box.max_x) / 2, (box.min_y + box.max_y) / 2
    return replace(entity, x=x, y=y, box=box, detected=False, target=None, position_error=0.0)
