"""Small battles drawn from a seed, for comparisons and property tests."""

import cmath
from dataclasses import replace
from random import Random

import numpy as np

from mcts_server.scenario import (
    ANY,
    CONTROLS,
    Course,
    Entity,
    Order,
    Scenario,
    Side,
    Waypoint,
    Weapon,
)
from mcts_server.scenario.ground import GroundArea, Terrain
from mcts_server.scenario.types import Box, Objective, Smoke

USUAL = (
    *("chance", "third_side", "routes", "strength", "radius", "groups", "reports", "short_sight"),
    *("indirect", "area_fire", "ammunition", "minimum_ranges", "several_weapons"),
    *("cover", "concealment", "slow_going", "dug_in", "suppression", "smoke", "objective"),
)
ON_REQUEST = ("heights", "no_going", "breakpoints", "drones", "unarmed", "hidden", "errors")
CERTAIN = dict.fromkeys(("chance", "radius", "cover", "dug_in"), False)
"""The features to leave out so that no shot depends on a die."""

TYPES = "infantry", "carrier", "tank"


def scenario(seed, **features):
    """A battle of Blue, Red and perhaps Green, who start about 1 km apart.

    It draws on the `USUAL` features. A keyword turns any feature on or off, as in `heights=True`.
    Without `chance`, every kill probability is 1.
    """
    if unknown := features.keys() - {*USUAL, *ON_REQUEST}:
        raise TypeError(f"no such features: {sorted(unknown)}")
    return Generator(seed, dict.fromkeys(USUAL, True) | features).scenario()


def plan(battle, seed):
    """Orders for about half of Blue: to hold, to hold fire, to open fire late, or to go slowly."""
    random = Random(f"plan {seed}")
    orders = []
    for entity in battle.entities:
        until, open_at = random.randrange(10, 90), random.uniform(200, 700)
        choices = [
            Order(entity.id, kind="hold"),
            Order(entity.id, kind="hold", until=until),
            Order(entity.id, kind="hold", open_at=open_at),
            Order(entity.id, kind="route", open_at=open_at),
            Order(entity.id, kind="hold_fire"),
            Order(entity.id, kind="route", speed=entity.speed / 2),
            Order(entity.id, kind="hold", until=until, speed=entity.speed / 4),
        ]
        if entity.side == "Blue" and random.random() < 0.5:
            orders.append(random.choice(choices))
    return orders


def with_command(battle, seed):
    """The battle with slow nets, either control, a phased plan for Blue, and courses for Red."""
    random = Random(f"command {seed}")

    def phases(side):
        orders, names = [], []
        foes = [e.id for e in battle.entities if e.side == ("Red" if side == "Blue" else "Blue")]
        conditions = ["contact", "losses 1/4", f"losses 1/2 of {random.choice(foes)}"]
        conditions += [f"enemy in {area.name}" for area in battle.areas if area.name]
        for entity in battle.entities:
            for _ in range(random.randrange(4) * (entity.side == side)):
                starts = [{"at": random.uniform(0, 150)}, {"when": random.choice(conditions)}]
                starts += [{"after": name} for name in names[-2:]]
                x, y = random.uniform(-500, 500), random.uniform(-500, 500)
                tasks = [{"kind": kind} for kind in ("hold", "assault", "withdraw", "hold_fire")]
                tasks += [{"kind": "move", "x": x, "y": y}] * 3 + [{"target": random.choice(foes)}]
                names.append(f"phase {len(names)}")
                ending = {"name": names[-1], "duration": random.uniform(5, 90)}
                orders.append(
                    Order(entity.id, **random.choice(tasks), **random.choice(starts), **ending)
                )
        return orders

    sides = [
        replace(
            side,
            report_delay=random.choice([0, 1e-6, 5, 60]),
            report_loss=random.choice([0, 0, 0.5, 1]),
            order_delay=random.choice([0, 20]),
            review_period=random.choice([0, 30]),
            control=random.choice(CONTROLS),
        )
        for side in battle.sides
    ]
    courses = [Course(name, "Red", random.random(), phases("Red")) for name in "ABC"]
    plan = phases("Blue") + phases("Red")
    return replace(battle, sides=sides, plan=plan, courses=courses[: random.choice([0, 2, 3])])


class Generator(Random):
    def __init__(self, seed, features):
        super().__init__(seed)
        self.features = features

    def uses(self, feature, share=1.0):
        """True this share of the time, if the feature is on."""
        return self.random() < share and self.features.get(feature, False)

    def near(self, centre, radius):
        place = complex(*centre) + cmath.rect(self.uniform(0, radius), self.uniform(0, cmath.tau))
        return place.real, place.imag

    def scenario(self):
        names = ["Blue", "Red", "Green"][: 2 + self.uses("third_side", 0.3)]
        arsenal = {kind: self.weapons() for kind in TYPES}
        entities = []
        for index, side in enumerate(names):
            home = cmath.rect(self.uniform(300, 600), cmath.tau * index / len(names))
            for number in range(1, self.randint(2, 5) + 1):
                entities.append(self.entity(side, number, (home.real, home.imag), arsenal))
        objective = Objective("Blue", *self.near((0, 0), 150), 250, self.uniform(0.2, 1))
        return Scenario(
            entities,
            self.sides(names),
            stop_time=self.randrange(120, 241, 30),
            areas=self.areas(entities),
            terrain=self.terrain() if self.uses("heights") else None,
            objective=objective if self.uses("objective", 0.5) else None,
            smoke=[self.smoke() for _ in range(2) if self.uses("smoke", 0.3)],
        )

    def sides(self, names):
        """All fight all, or else one of three sides fights two that leave each other alone."""
        common_enemy = self.choice(names) if self.random() < 0.5 else None
        enemies = {name: [] if name == common_enemy else [common_enemy] for name in names}
        return [
            Side(
                name,
                enemies[name] if common_enemy else None,
                self.uniform(0.2, 0.7) if self.uses("breakpoints", 0.7) else None,
            )
            for name in names
        ]

    def entity(self, side, number, home, arsenal):
        kind = self.choice(TYPES)
        x, y = self.near(home, 250)
        strength = self.randint(2, 4) if self.uses("strength", 0.4) else 1
        hidden = side != "Blue" and self.uses("hidden", 0.5)
        west, south = x - self.uniform(0, 300), y - self.uniform(0, 300)
        weapons = arsenal[kind] if self.random() < 0.7 else self.weapons()
        return Entity(
            f"{side[0]}{number}",
            side,
            x,
            y,
            type=kind,
            value=self.randint(1, 5),
            speed=self.uniform(2, 9),
            sensor_range=self.sensor_range(),
            weapons=() if number > 1 and self.uses("unarmed", 0.3) else weapons,
            route=self.route() if self.uses("routes", 0.6) else (),
            box=Box(west, south, west + 300, south + 300) if hidden else None,
            detected=False if hidden else self.uses("reports", 0.4) or None,
            position_error=self.uniform(10, 80) if self.uses("errors", 0.4) else 0.0,
            strength=strength,
            radius=self.uniform(20, 100) if strength > 1 and self.uses("radius", 0.6) else 0.0,
            group=f"{side} {self.randint(1, 2)}" if self.uses("groups", 0.5) else None,
            dug_in=self.uses("dug_in", 0.25),
            altitude=self.uniform(30, 200) if self.uses("drones", 0.25) else 0.0,
        )

    def sensor_range(self):
        if self.uses("short_sight", 0.1):
            return 0.0
        return self.uniform(200, 900) if self.uses("short_sight", 0.8) else 5000.0

    def route(self):
        return [
            Waypoint(*self.near((0, 0), 400), self.choice([None, None, self.uniform(1, 6)]))
            for _ in range(self.randint(1, 3))
        ]

    def weapons(self):
        return [self.weapon(name) for name in ("main", "spare")][
            : 1 + self.uses("several_weapons", 0.4)
        ]

    def weapon(self, name):
        indirect = self.uses("indirect", 0.25)
        reach = self.uniform(900, 1600) if indirect else self.uniform(300, 1000)
        has_radius = self.uses("area_fire", 0.7 if indirect else 0.15)
        spared = {self.choice(TYPES): self.choice([0.0, self.chances(0.1), self.chances(1)])}
        return Weapon(
            name,
            reach,
            period=self.randint(4, 15),
            kills={ANY: self.chances(1)} | spared,
            min_range=reach * self.uniform(0.1, 0.4) if self.uses("minimum_ranges", 0.3) else 0.0,
            rounds=self.randint(1, 8) if self.uses("ammunition", 0.4) else None,
            lethal_radius=self.uniform(20, 120) if has_radius else 0.0,
            indirect=indirect,
            suppression=self.randint(3, 20) if self.uses("suppression", 0.3) else 0.0,
        )

    def chances(self, scale):
        near = scale * self.uniform(0.05, 0.5)
        far = near * self.uniform(0.2, 1)
        return (near, far) if self.uses("chance") else 1.0

    def areas(self, entities):
        areas = []
        for entity in self.sample(entities, 3):
            effects = {
                "cover": self.uniform(0.2, 0.8) if self.uses("cover", 0.4) else 0.0,
                "concealment": self.uniform(0.2, 0.8) if self.uses("concealment", 0.4) else 0.0,
                "going": self.uniform(0.3, 0.8) if self.uses("slow_going", 0.4) else 1.0,
            }
            corners = self.outline(self.near((entity.x, entity.y), 200))
            if tuple(effects.values()) != (0, 0, 1):
                areas.append(GroundArea(f"near {entity.id}", corners, **effects))
        marsh = GroundArea("marsh", self.outline(self.near((0, 0), 300)), going=0)
        return [*areas, marsh] if self.uses("no_going") else areas

    def outline(self, centre):
        """The corners of a rectangle, or of a polygon that stands for a circle."""
        radius, slant = self.uniform(80, 250), self.uniform(0.4, 1.1)
        rectangle = [slant, cmath.pi - slant, cmath.pi + slant, -slant]
        circle = [cmath.tau * corner / 16 for corner in range(16)]
        corners = [
            complex(*centre) + cmath.rect(radius, a) for a in self.choice([rectangle, circle])
        ]
        return [(corner.real, corner.imag) for corner in corners]

    def smoke(self):
        at, duration = self.choice([0, self.randrange(90)]), self.randrange(20, 120)
        return Smoke(*self.near((0, 0), 400), self.uniform(50, 200), at, duration)

    def terrain(self):
        """A few hills, on a grid that reaches 1.5 km from the centre."""
        x, y = np.meshgrid(*[np.arange(-1500, 1501, 50)] * 2)
        heights = np.zeros(x.shape)
        for _ in range(4):
            east, north = self.near((0, 0), 800)
            distance = np.hypot(x - east, y - north) / self.uniform(80, 250)
            heights += self.uniform(5, 30) * np.exp(-(distance**2))
        return Terrain(heights, -1500, -1500, 50)
