"""The rules of docs/battle.md, stepped by a clock: an oracle for the compiled battle.

It plays routes, holds, `hold_fire`, `open_at` and `speed` on level ground that is all passable.
Nobody flies or breaks. Points are complex numbers.
"""

import cmath
import math
from collections import Counter, namedtuple
from dataclasses import dataclass, field, replace
from itertools import pairwise
from random import Random

from mcts_server.scenario import Order

UNKNOWN, HELD, LOST, GONE, DEAD = "unknown", "held", "lost", "gone", "dead"
EPSILON = 1e-9
Shot = namedtuple("Shot", "target weapon distance rate")


def point(place):
    return complex(place.x, place.y)


def contains(area, place):
    x, y, inside = place.real, place.imag, False
    for (x0, y0), (x1, y1) in pairwise([area.corners[-1], *area.corners]):
        if (y0 > y) != (y1 > y) and x < x0 + (y - y0) / (y1 - y0) * (x1 - x0):
            inside = not inside
    return inside


def crosses(start, end, cloud):
    share = ((point(cloud) - start) / (end - start or 1)).real
    nearest = start + min(max(share, 0), 1) * (end - start)
    return abs(nearest - point(cloud)) < cloud.radius


def overlap(distance, radius, spread):
    """The share of a circle of radius `spread` that is within `radius` of a point this far off."""
    if not abs(radius - spread) < distance < radius + spread:
        return (distance <= max(radius, spread)) * min(1, radius / (spread or EPSILON)) ** 2
    lens = 0.0
    for one, other in (radius, spread), (spread, radius):
        angle = 2 * math.acos((distance**2 + one**2 - other**2) / (2 * distance * one))
        lens += one**2 * (angle - math.sin(angle)) / 2
    return lens / (math.pi * spread**2)


@dataclass(eq=False)
class Element:
    rounds: dict  # by weapon
    reload: float = 0.0  # seconds left
    hit: bool = False


@dataclass(eq=False)
class Contact:
    status: str = UNKNOWN
    place: complex = 0j
    exposure: float = 1.0
    visibility: float = 1.0
    strength: int = 0
    moving: bool = False
    time: float = 0.0  # when he was last held
    survival: float = 1.0
    shown_until: dict = field(default_factory=dict)  # by the group that he fired at


class Unit:
    """An entity as it really is."""

    def __init__(self, entity, order, areas):
        self.entity, self.order, self.areas = entity, order, areas
        self.side, self.place, self.route = entity.side, point(entity), list(entity.route)
        load = {w.name: math.inf if w.rounds is None else w.rounds for w in entity.weapons}
        self.elements = [Element(dict(load)) for _ in range(entity.strength)]
        self.moving = bool(self.route) and order.kind != "hold"
        self.dug_in, self.suppressed_until = entity.dug_in and not self.moving, 0.0
        self.kind = repr(
            (self.side, entity.type, entity.value, entity.sensor_range, entity.weapons)
        )
        self.group = entity.group or entity.id
        self.read_ground()

    def standing(self):
        return [element for element in self.elements if not element.hit]

    def read_ground(self):
        areas = [area for area in self.areas if contains(area, self.place)]
        share = 0.5 if self.dug_in else 1.0
        self.exposure = share * (1 - max((area.cover for area in areas), default=0))
        self.visibility = share * (1 - max((area.concealment for area in areas), default=0))
        self.going = min((area.going for area in areas), default=1)

    def move(self, seconds, share):
        """It has this share of its speed left."""
        start = self.place
        while self.route and self.entity.speed and seconds > EPSILON:
            speed = min(self.entity.speed, self.route[0].speed or math.inf) * self.going * share
            speed = min(speed, self.order.speed or math.inf)
            leg = point(self.route[0]) - self.place
            if abs(leg) > speed * seconds:
                self.place += leg / abs(leg) * speed * seconds
                break
            self.place, seconds = point(self.route.pop(0)), seconds - abs(leg) / speed
        self.moving = self.place != start
        if self.moving:
            self.dug_in = False
            self.read_ground()


class Clockwork:
    """One run of a scenario, with a plan for Blue."""

    def __init__(self, scenario, plan=(), seed=0, tick=0.25):
        self.scenario, self.random, self.tick = scenario, Random(seed), tick
        orders = {e.id: Order(e.id, kind="route") for e in scenario.entities}
        orders |= {order.unit: order for order in plan}
        units = [Unit(e, orders[e.id], scenario.areas) for e in scenario.entities]
        # The turns go by kind, to Blue, then its enemies by name, and then the rest.
        sides = ["Blue", *sorted(scenario.enemies("Blue")), *(s.name for s in scenario.sides)]
        kinds = [unit.kind for unit in units]
        self.units = sorted(units, key=lambda u: (sides.index(u.side), kinds.index(u.kind)))
        self.time, self.kills, self.rounds = scenario.time, [], Counter()
        self.showing = []  # each firer of this instant, and the group that he fired at
        self.suppression = {"slowing": 0.5, "radius": 25} | scenario.rules.get("suppression", {})
        self.pictures = {
            side.name: {u: Contact() for u in self.units if u.side in scenario.enemies(side.name)}
            for side in scenario.sides
        }
        for picture in self.pictures.values():
            for unit, contact in picture.items():
                if unit.entity.detected:
                    self.report(contact, unit, HELD)

    def play(self):
        while self.time < self.scenario.stop_time - EPSILON and self.is_open():
            while self.instant():
                pass
            for unit in self.units:
                if unit.elements:
                    self.advance(unit)
            self.time += self.tick
        return self

    def instant(self):
        """Have all fire who can. Then the hit fall, and firers are shown. True if any fired."""
        self.sense()
        fired = False
        while any(self.fire(unit) for unit in self.units):
            self.sense()
            fired = True
        for unit in self.units:
            unit.elements = unit.standing()
        for contact, group in self.showing:
            contact.shown_until[group] = self.time + 30
        self.showing.clear()
        return fired

    def is_open(self):
        """A run ends once the reward cannot change."""
        living = {unit.side for unit in self.units if unit.elements}
        fighting = any(enemy.elements for side in living for enemy in self.pictures[side])
        return fighting or ("Blue" in living and self.scenario.objective)

    def advance(self, unit):
        suppressed = self.time < unit.suppressed_until - EPSILON
        share = 1 - self.suppression["slowing"] * suppressed
        seconds = self.tick * share
        for element in unit.elements:
            element.reload = element.reload - seconds if element.reload > EPSILON else 0.0
        if unit.order.until is not None and self.time > unit.order.until - EPSILON:
            unit.order = replace(unit.order, kind="route", until=None)
        if unit.order.kind != "hold":
            unit.move(self.tick, share)

    def in_sight(self, start, end):
        clouds = (c for c in self.scenario.smoke if 0 <= self.time + EPSILON - c.at < c.duration)
        return not any(crosses(start, end, cloud) for cloud in clouds)

    def sensors(self, side):
        return [u for u in self.units if u.side == side and u.elements and u.entity.sensor_range]

    def sees(self, sensors, target):
        """Whether any sensor reaches a unit, or would reach a contact."""
        return any(
            abs(u.place - target.place) <= u.entity.sensor_range * target.visibility
            and self.in_sight(u.place, target.place)
            for u in sensors
        )

    def is_shown(self, sensors, unit, contact):
        """A firer stays held only while that group has a line of sight to him."""
        shown = (u for u in sensors if self.time < contact.shown_until.get(u.group, 0))
        return any(self.in_sight(u.place, unit.place) for u in shown)

    def report(self, contact, unit, status):
        contact.strength, contact.survival, contact.time = len(unit.standing()), 1.0, self.time
        contact.status = status if contact.strength else DEAD
        contact.place, contact.moving = unit.place, unit.moving
        contact.exposure, contact.visibility = unit.exposure, unit.visibility

    def sense(self):
        for side, picture in self.pictures.items():
            sensors = self.sensors(side)
            for unit, contact in picture.items():
                if contact.status == DEAD:
                    continue
                if self.sees(sensors, unit) or self.is_shown(sensors, unit, contact):
                    self.report(contact, unit, HELD)
                elif contact.status == HELD:
                    contact.status, contact.place = LOST, unit.place
                elif contact.status == LOST and contact.place != unit.place:
                    contact.status = GONE if self.sees(sensors, contact) else LOST

    def is_there(self, unit, contact):
        """Whether he really is where a picture has him."""
        return contact.time == self.time or (contact.place == unit.place and not unit.moving)

    def can_aim(self, unit, weapon, target, contact):
        if not weapon.indirect:
            return self.is_there(target, contact) and self.in_sight(unit.place, target.place)
        stale = contact.moving and self.time > contact.time + 60
        return contact.status == HELD or (contact.survival >= 0.05 and not stale)

    def expected_kills(self, unit, weapon, target):
        """For each contact, the elements that the side expects a shot to kill."""
        picture = self.pictures[unit.side]
        aim, kills = picture[target].place, {}
        for enemy, contact in picture.items():
            if contact.status in (HELD, LOST) and (weapon.lethal_radius or enemy is target):
                chance = weapon.kill_probability(enemy.entity.type, abs(aim - unit.place))
                share = overlap(abs(contact.place - aim), weapon.lethal_radius, enemy.entity.radius)
                exposed = contact.strength * share if weapon.lethal_radius else 1
                kills[contact] = exposed * chance * contact.exposure
        return kills

    def shots(self, unit, element):
        """Every shot that an element could take."""
        for target, contact in self.pictures[unit.side].items():
            distance = abs(contact.place - unit.place)
            if contact.status not in (HELD, LOST) or distance > (unit.order.open_at or distance):
                continue
            for weapon in unit.entity.weapons:
                usable = element.rounds[weapon.name] and distance <= weapon.max_range
                if usable and self.can_aim(unit, weapon, target, contact):
                    kills = self.expected_kills(unit, weapon, target)
                    under_shell = sum(k * c.survival for c, k in kills.items())
                    rate = (under_shell if weapon.lethal_radius else kills[contact]) / weapon.period
                    if kills[contact]:
                        yield Shot(target, weapon, distance, rate)

    def choose(self, unit, element):
        """The best shot at the nearest target that is worth one."""
        kinds = {}
        for shot in sorted(self.shots(unit, element), key=lambda s: (s.distance, -s.rate)):
            nearer = kinds.setdefault(shot.target.kind, shot)
            if shot.target.exposure > nearer.target.exposure and nearer.rate < shot.rate / 10:
                kinds[shot.target.kind] = shot
        least = max((shot.rate for shot in kinds.values()), default=0) / 10
        worthwhile = (shot for shot in kinds.values() if shot.rate >= least)
        return min(worthwhile, key=lambda shot: not shot.target.entity.weapons, default=None)

    def fire(self, unit):
        """Have one loaded element take a shot. Returns whether any did."""
        if unit.entity.hold_fire or unit.order.kind == "hold_fire":
            return False
        for element in unit.elements:
            if element.reload <= EPSILON and (shot := self.choose(unit, element)):
                self.shoot(unit, element, shot)
                return True
        return False

    def shoot(self, unit, element, shot):
        target, weapon, picture = shot.target, shot.weapon, self.pictures[unit.side]
        aim = picture[target].place
        if weapon.indirect or target.standing():  # no direct shot is spent on a wreck
            element.reload += weapon.period
            element.rounds[weapon.name] -= 1
            self.rounds[unit.side] += 1
            for contact, kills in self.expected_kills(unit, weapon, target).items():
                contact.survival *= 1 - kills / contact.strength
            for enemy, contact in picture.items():
                self.strike(enemy, contact, shot, aim)
            if not weapon.indirect:
                self.showing.append((self.pictures[target.side][unit], target.group))
        if not weapon.indirect:
            self.report(picture[target], target, picture[target].status)

    def strike(self, enemy, contact, shot, aim):
        """Roll for each element that a shot reaches, and suppress him if it falls near."""
        weapon, reached = shot.weapon, []
        if weapon.lethal_radius:
            reach = weapon.lethal_radius
            reached = [e for e in enemy.standing() if abs(self.scatter(enemy) - aim) <= reach]
        elif enemy is shot.target and self.is_there(enemy, contact):
            reached = enemy.standing()[-1:]
        chance = weapon.kill_probability(enemy.entity.type, shot.distance) * enemy.exposure
        for element in reached:
            if self.random.random() < chance:
                element.hit = True
                self.kills.append((self.time, enemy.entity.id))
        near = self.suppression["radius"] + weapon.lethal_radius
        share = overlap(abs(enemy.place - aim), near, enemy.entity.radius)
        if share >= 0.5 and weapon.against(enemy.entity.type):
            enemy.suppressed_until = max(enemy.suppressed_until, self.time + weapon.suppression)

    def scatter(self, unit):
        radius = unit.entity.radius * self.random.random() ** 0.5
        return unit.place + cmath.rect(radius, self.random.uniform(0, cmath.tau))

    def measures(self):
        """Blue's reward with the default weights, and its measures of losses and rounds."""
        enemies = self.scenario.enemies("Blue")
        own, enemy = [u for u in self.units if u.side == "Blue"], list(self.pictures["Blue"])
        total = sum(u.entity.value * u.entity.strength for u in own + enemy)
        reward = (value(own) + sum(u.entity.value * losses([u]) for u in enemy)) / total
        if (area := self.scenario.objective) and area.side == "Blue":
            inside = [u for u in own + enemy if abs(u.place - point(area)) <= area.radius]
            armed = [u for u in inside if u.entity.weapons]
            share = value(u for u in armed if u in own) / (value(armed) or 1)
            reward = (reward + area.weight * share) / (1 + area.weight)
        return {
            "reward": reward,
            "own_losses": losses(own),
            "enemy_losses": losses(enemy),
            "own_rounds": self.rounds["Blue"],
            "enemy_rounds": sum(self.rounds[side] for side in enemies),
        }


def value(units):
    return sum(unit.entity.value * len(unit.elements) for unit in units)


def losses(units):
    return sum(unit.entity.strength - len(unit.elements) for unit in units)
