"""Random scenarios of any size, with weapons that differ from one seed to the next."""

import random
from dataclasses import replace
from typing import Any

from mcts_server.scenario import (
    Box,
    Entity,
    GroundArea,
    Objective,
    Scenario,
    Side,
    Waypoint,
    Weapon,
)

_TYPES = ("infantry", "armour", "mortar")
_SEEING = {"detected": True, "sensor_range": 10_000}


def battle(units: int, seed: int) -> Scenario:
    """Two forces of `units` each, with the same mix of types, and every enemy in view.

    They start 300 to 1,500 m apart. In half of the battles red advances; in the rest it waits.
    """
    rng = random.Random(seed)

    def weapon(name: str, reach: float, period: float, chances: tuple, **more: float) -> Weapon:
        scale = rng.uniform(0.6, 1.4)
        kills = {t: (p * scale, p * scale / 3) for t, p in zip(_TYPES, chances, strict=True) if p}
        return Weapon(name, reach * rng.uniform(0.8, 1.2), period, kills, **more)

    rifle = weapon("rifle", 600, 6, (0.1, 0, 0.1))
    rocket = weapon("rocket", 500, 15, (0.05, 0.4, 0.05), rounds=4)
    gun = weapon("gun", 1500, 15, (0.1, 0.35, 0.2), rounds=20)
    bombs = weapon("bombs", 3000, 20, (0.1, 0.02, 0.1), min_range=200, rounds=15, lethal_radius=80)
    traits = {
        "infantry": {"value": 2, "speed": 1.5, "weapons": [rifle, rocket]},
        "armour": {"value": 5, "speed": 6.0, "weapons": [gun]},
        "mortar": {"value": 3, "speed": 0.0, "weapons": [bombs]},
    }
    gap, width, advancing = rng.uniform(300, 1500), 200 * units**0.5, seed % 2
    entities = []
    for number, kind in enumerate(rng.choices(_TYPES, (6, 3, 1), k=units)):
        for side, sign in ("Blue", 1), ("Red", -1):
            x, y = rng.uniform(0, width), sign * (gap / 2 + rng.uniform(0, 400))
            route = [Waypoint(x, gap / 2 + 200)] if advancing and side == "Red" else []
            name = f"{side[0]}{number + 1}"
            entities.append(Entity(name, side, x, y, kind, route=route, **_SEEING, **traits[kind]))
    return Scenario(entities, stop_time=900)


def in_groups(scenario: Scenario, size: int, sides: str, **command: Any) -> Scenario:
    """Such a battle with sensors of 1,500 m, and neighbours grouped. `sides` get the `command`."""
    ranked = sorted(scenario.entities, key=lambda e: (e.side, e.x))
    entities = [
        replace(e, group=f"{e.side} {place // size}", sensor_range=1500, detected=None)
        for place, e in enumerate(ranked)
    ]
    commanded = [Side(name, **command if name in sides else {}) for name in ("Blue", "Red")]
    return replace(scenario, entities=entities, sides=commanded)


def battalion(seed: int) -> Scenario:
    """53 entities attack an objective that 43 hold, 5 km off. All of those start hidden."""
    rng, entities = random.Random(seed), list[Entity]()
    for side, count, front in ("Blue", 53, 0), ("Red", 43, 5000):
        for e in (e for e in battle(count, seed).entities if e.side == side):
            x, y = rng.uniform(0, 2000), front + rng.uniform(0, 1000)
            box = Box(x - 500, y - 500, x + 500, y + 500) if side == "Red" else None
            seeing = {"sensor_range": 2500, "detected": False, "box": box}
            entities.append(replace(e, x=x, y=y, route=(), speed=e.speed and 5, **seeing))
    return Scenario(entities, stop_time=2400, objective=Objective("Blue", 1000, 5500, 400, 1))


def town(seed: int) -> Scenario:
    """A battle of 12 a side, among 100 houses that nobody can go through."""
    corners = (0, 0), (20, 0), (20, 20), (0, 20)
    houses = [
        GroundArea("house", [(70 * east + x, 50 * north + y) for x, y in corners], going=0)
        for east in range(10)
        for north in range(-5, 5)
    ]
    return replace(battle(12, seed), areas=houses)


def at_rest(units: int, seed: int) -> Scenario:
    """Such a battle at a quarter of the distances, in which nobody moves."""
    entities = battle(units, seed).entities
    return Scenario(
        [replace(e, x=e.x / 4, y=e.y / 4, speed=0, route=()) for e in entities], stop_time=900
    )


def misjudged(scenario: Scenario, factor: float) -> Scenario:
    """Such a battle with Blue's kill probabilities times `factor`, and Red's off the other way."""

    def scaled(weapon: Weapon, by: float) -> Weapon:
        return replace(weapon, kills={t: (a * by, b * by) for t, (a, b) in weapon.kills.items()})

    factors = {"Blue": factor, "Red": 2 - factor}
    entities = [
        replace(e, weapons=[scaled(w, factors[e.side]) for w in e.weapons])
        for e in scenario.entities
    ]
    return replace(scenario, entities=entities)
