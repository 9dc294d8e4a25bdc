"""What one side knows of a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mcts_server.engagement.ground import DUG_IN, Ground, ground_of, watched_points
from mcts_server.engagement.hostility import Hostility
from mcts_server.scenario.fields import listed
from mcts_server.scenario.types import Box, Entity, Scenario

_LEAST_MARGIN = 1000.0  # m


@dataclass(frozen=True)
class Picture:
    """A side's own entities, the enemies that it has detected, and those that it has not.

    Each hidden enemy has a `box`, and stands at its centre. All three lists are of those whom the
    side believes to be alive.
    """

    side: str
    own: Sequence[Entity]
    contacts: Sequence[Entity]
    hidden: Sequence[Entity]
    notes: Sequence[str]
    ground: Ground = field(repr=False)
    sensors: Sequence[Entity] = field(repr=False)  # those of its own whose sightings are in it

    def watched(self, points: np.ndarray) -> np.ndarray:
        """Whether a friendly sensor reaches each point of an array `[..., (x, y)]`."""
        rows = np.tile((0.0, 0.0, 0.0, 1.0), (points.size // 2, 1))
        rows[:, :2] = points.reshape(-1, 2)
        return _watched(self.ground, self.sensors, rows).reshape(points.shape[:-1])


def picture(scenario: Scenario, side: str | None = None, waits: bool = False) -> Picture:
    """The scenario as `side` knows it; by default, the first side with an armed entity.

    If it `waits` for reports, and those are late or lost, it has only what was known beforehand.
    """
    side, ground = scenario.deciding_side(side), ground_of(scenario)
    friends, enemies = Hostility(scenario).opposed(side)
    own = [e for e in friends if e.alive]
    known = reported(own, enemies)
    sensors = own if scenario.side(side).shares_at_once or not waits else []
    if unsure := [e for e in enemies if e.detected is None and e.located]:
        points = [(e.x, e.y, e.altitude, DUG_IN if e.dug_in else 1) for e in unsure]
        reached = _watched(ground, sensors, np.array(points, float))
        known.update(e.id for e, seen in zip(unsure, reached.tolist(), strict=True) if seen)
    hidden = [e for e in enemies if e.id not in known and (e.alive or not scenario.believed)]
    notes, anywhere = [], None
    if unboxed := [e for e in hidden if e.box is None]:
        anywhere, margin = surroundings(scenario, own, unboxed)
        notes.append(
            f"Undetected and without a box, so {side} takes it to be anywhere out of sight within "
            f"{margin:,.0f} m of its own positions, routes and objective: "
            f"{listed(e.name for e in unboxed)}."
        )
    if dead := [e.name for e in hidden if not e.alive]:
        notes.append(f"Dead but undetected, so {side} takes it to be alive: {listed(dead)}.")
    contacts = [e for e in enemies if e.id in known and e.alive]
    guesses = [_as_expected(e, e.box or anywhere, scenario.believed) for e in hidden]
    return Picture(side, own, contacts, guesses, notes, ground, sensors)


def reported(own: Sequence[Entity], enemies: Sequence[Entity]) -> set[str]:
    """The ids of those whom a side knows of without looking: the detected, and its targets."""
    targets = {e.target for e in own}
    return {e.id for e in enemies if e.detected or (e.detected is None and e.id in targets)}


def positions(entities: Sequence[Entity]) -> np.ndarray:
    """An array `[entity, (x, y)]`."""
    return np.array([(e.x, e.y) for e in entities], float).reshape(-1, 2)


def surroundings(
    scenario: Scenario, own: Sequence[Entity], enemies: Sequence[Entity]
) -> tuple[Box, float]:
    """The ground from which enemies might matter to a side, and its margin about the side.

    That is twice as far as they can see or fire, so nothing that the side carries moves it.
    """
    ranges = [e.sensor_range for e in enemies] + [w.max_range for e in enemies for w in e.weapons]
    margin = max(2 * max(ranges, default=0.0), _LEAST_MARGIN)
    points = [(e.x, e.y) for e in own] + [(point.x, point.y) for e in own for point in e.route]
    points += [(scenario.objective.x, scenario.objective.y)] if scenario.objective else []
    xs, ys = zip(*points or [(0.0, 0.0)], strict=True)
    return Box(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin), margin


def _watched(ground: Ground, own: Sequence[Entity], points: np.ndarray) -> np.ndarray:
    sensors = np.array([(e.x, e.y, e.altitude, e.sensor_range) for e in own], float)
    return watched_points(ground, sensors.reshape(-1, 4), points)


def _as_expected(entity: Entity, box: Box | None, believed: bool) -> Entity:
    """A hidden enemy without his secrets. A scenario that is a belief has none but his place."""
    assert box is not None
    x, y = (box.min_x + box.max_x) / 2, (box.min_y + box.max_y) / 2
    entity = replace(entity, x=x, y=y, box=box, detected=False, target=None, position_error=0.0)
    if believed:
        return entity
    weapons = [weapon.loaded(weapon.full_load) for weapon in entity.weapons]
    return replace(entity, alive=True, route=(), hold_fire=False, weapons=weapons)
