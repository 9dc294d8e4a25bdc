"""The neutral scenario that every adapter reads into.

Distances are in metres, with x east and y north, and times in seconds. Each type checks itself
when it is made, so compiled code can trust it.
"""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.options import ALGORITHMS
from mcts_server.scenario.ground import GroundArea, Terrain
from mcts_server.scenario.orders import ORDER_KINDS, Order, kind_named
from mcts_server.scenario.projection import Projection
from mcts_server.validation import check_limit, check_point, check_range

ANY = "*"
"""In `Weapon.kills`, every type of target that has no entry of its own."""
KINDS_OF_ENEMY = "scripted", "reactive"
"""An opponent that is neither of these, nor an algorithm, is a course of his."""
CONTROLS = "central", "delegated"
"""Who decides for a group: the side's commander, or its own leader."""


def _folded(name: str) -> str:
    """A name without its letter case, and with its accents encoded in one way."""
    return unicodedata.normalize("NFC", name).casefold()


@dataclass(frozen=True, slots=True)
class Lethality:
    """The chance that a shot kills: `near` at `min_range`, `far` at `max_range`, linear between
    them, and nothing outside."""

    near: float
    far: float
    min_range: float
    max_range: float

    def __post_init__(self) -> None:
        check_range("a kill probability", self.near, 0, 1)
        check_range("a kill probability", self.far, 0, 1)
        check_range("the maximum range", self.max_range)
        check_range("the minimum range", self.min_range, 0, self.max_range)

    def at(self, distance: float) -> float:
        """The kill probability at this distance."""
        if not self.min_range <= distance <= self.max_range:
            return 0.0
        share = (distance - self.min_range) / (self.max_range - self.min_range or 1)
        return min(1.0, max(0.0, self.near + share * (self.far - self.near)))


@dataclass(frozen=True, slots=True)
class Weapon:
    """A weapon and the ammunition that one element has for it.

    `kills` gives, for each type of target or `ANY`, a kill probability, a pair of them for the two
    ends of the range band, or a `Lethality` with a band of its own. Other types come to no harm.
    """

    name: str
    max_range: float
    period: float  # between shots
    kills: Mapping[str, float | tuple[float, float] | Lethality]
    min_range: float = 0.0
    rounds: int | None = None  # None for no limit
    lethal_radius: float = 0.0  # a shot also attacks every enemy this near its target
    indirect: bool = False  # it needs no line of sight, only that its side has the contact
    suppression: float = 0.0  # seconds for which a shot slows those near where it falls
    load: float | None = field(default=None, compare=False)  # when full, if that is not `rounds`

    def __post_init__(self) -> None:
        check_range("the maximum range", self.max_range)
        check_range("the minimum range", self.min_range, 0, self.max_range)
        check_range("the period", self.period, limits.SHORTEST_PERIOD)
        check_range("the number of rounds", self.rounds or 0)
        check_range("the lethal radius", self.lethal_radius)
        check_range("the suppression", self.suppression)
        for target_type, entry in self.kills.items():
            if not isinstance(entry, Lethality):
                self.against(target_type)

    def loaded(self, rounds: int | None) -> Weapon:
        """The same weapon with this much ammunition left."""
        if rounds == self.rounds:
            return self
        full = self.full_load
        return replace(self, rounds=rounds, load=math.inf if full is None else full)

    @property
    def full_load(self) -> int | None:
        """The rounds that it has when full; None for no limit."""
        if self.load is None:
            return self.rounds
        return None if self.load == math.inf else int(self.load)

    def against(self, target_type: str) -> Lethality | None:
        """What it does to this type of target, within its range band; None if it does no harm."""
        entry = self.kills.get(target_type, self.kills.get(ANY, 0.0))
        if not isinstance(entry, Lethality):
            near, far = entry if isinstance(entry, Sequence) else (entry, entry)
            entry = Lethality(near, far, self.min_range, self.max_range)
        low, high = max(entry.min_range, self.min_range), min(entry.max_range, self.max_range)
        if (low, high) != (entry.min_range, entry.max_range):
            if low > high:
                return None
            entry = Lethality(entry.at(low), entry.at(high), low, high)
        return entry if entry.near or entry.far else None

    def kill_probability(self, target_type: str, distance: float) -> float:
        """The chance that one shot kills such a target at this distance."""
        lethality = self.against(target_type)
        return lethality.at(distance) if lethality else 0.0


@dataclass(frozen=True, slots=True)
class Waypoint:
    """A point of a route."""

    x: float
    y: float
    speed: float | None = None  # on the way here; None for the entity's own

    def __post_init__(self) -> None:
        check_point(self.x, self.y)
        check_range("the speed", self.speed or 0)


@dataclass(frozen=True, slots=True)
class Box:
    """The rectangle in which an entity is known to be."""

    min_x: float
    min_y: float
    max_x: float
    max_y: float

    def __post_init__(self) -> None:
        check_point(self.max_x, self.max_y)
        check_range("the box's least x", self.min_x, -limits.MAGNITUDE, self.max_x)
        check_range("the box's least y", self.min_y, -limits.MAGNITUDE, self.max_y)


@dataclass(frozen=True, slots=True)
class Entity:
    """A unit, vehicle or soldier: whatever moves as one.

    It is made of `strength` like elements. Each has the `value` and the `weapons`, and a kill
    removes one.
    """

    id: str  # the caller's own, unique in the scenario
    side: str
    x: float
    y: float
    type: str = ""  # as named in `Weapon.kills`
    name: str = ""  # for people; the id by default
    value: float = 1.0
    speed: float = 0.0  # its fastest
    sensor_range: float = 0.0  # of its longest-reaching sensor
    weapons: Sequence[Weapon] = ()
    route: Sequence[Waypoint] = ()  # still to be followed
    box: Box | None = None  # all that its enemies know of its position, until they detect it
    detected: bool | None = None  # by its enemies; None leaves that to their sensors
    position_error: float = 0.0  # standard deviation of the true x and y about those given
    alive: bool = True
    target: str | None = None  # id of the entity that it is now attacking
    takes_orders: bool = True  # false for a friend that the decision-maker does not command
    strength: int = 1  # elements left; of a dead entity, those that it had
    superior: str | None = None  # id of the unit above it, which need not be an entity
    group: str | None = None  # shared by the entities of a side that can be ordered together
    hold_fire: bool = False  # it never fires
    dug_in: bool = False  # harder to see and to kill, until it moves
    altitude: float = 0.0  # above the ground; whatever has any flies, and ignores going
    symbol: str = ""  # its MIL-STD-2525 or APP-6 code, or a pattern of its type's, for drawing
    spares: Collection[str] = ()  # ids of entities that it does not fight, whatever their side
    fights: Collection[str] = ()  # ids of entities that it does fight, whatever their side
    located: bool = True  # false if only its box is known, at whose centre `x` and `y` then are
    radius: float = 0.0  # of the circle over which its elements are spread

    def __post_init__(self) -> None:
        if not self.id or not isinstance(self.id, str):
            raise InputError(f"an entity's id must be text that is not empty, not {self.id!r}")
        if not self.name:
            object.__setattr__(self, "name", self.id)
        check_point(self.x, self.y)
        check_range("the value", self.value)
        check_range("the speed", self.speed)
        check_range("the sensor range", self.sensor_range)
        check_range("the position error", self.position_error)
        check_range("the altitude", self.altitude)
        check_range("the radius", self.radius)
        check_range("the strength", self.strength, 1, limits.ELEMENTS)
        if self.strength % 1:
            raise InputError(f"the strength must be a whole number, not {self.strength:g}")
        check_limit("weapons on one entity", len(self.weapons), limits.WEAPONS)
        if len(self.weapons) > 1 and len({w.name for w in self.weapons}) < len(self.weapons):
            raise InputError(f"{self.id!r} has two weapons of one name: rename one")

    @property
    def armed(self) -> bool:
        """Whether it is alive and has a weapon with ammunition."""
        return self.alive and any(weapon.rounds != 0 for weapon in self.weapons)


@dataclass(frozen=True, slots=True)
class Side:
    """A party to the scenario. Two sides fight if either counts the other as an enemy."""

    name: str
    enemies: Collection[str] | None = None  # None for every other side that also gives None
    breakpoint: float | None = None  # the share of its elements lost at which it withdraws
    report_delay: float = 0.0  # seconds for a report to leave its group
    report_loss: float = 0.0  # the share of reports that never arrive
    order_delay: float = 0.0  # seconds for the commander's order to reach a group
    review_period: float = 0.0  # the least time between two decisions of one commander
    control: str = "central"

    def __post_init__(self) -> None:
        check_range("the breakpoint", self.breakpoint or 0, 0, 1)
        check_range("the report delay", self.report_delay)
        check_range("the report loss", self.report_loss, 0, 1)
        check_range("the order delay", self.order_delay)
        check_range("the review period", self.review_period)
        if self.control not in CONTROLS:
            raise unknown("control", str(self.control)[:60], CONTROLS)

    @property
    def shares_at_once(self) -> bool:
        """Whether all that any of it sees is known to the rest without delay or loss."""
        return not (self.report_delay or self.report_loss)


@dataclass(frozen=True, slots=True)
class Course:
    """One thing that a side may do, of which its enemies are told. A run draws one of them."""

    name: str
    side: str
    probability: float  # or a weight: those of a side are scaled to add up to 1
    orders: Sequence[Order] = ()  # as in `Scenario.plan`

    def __post_init__(self) -> None:
        check_range("the probability", self.probability)
        if not self.name or "," in self.name:
            raise InputError(f"a course needs a name without a comma, not {self.name!r:.60}")
        if self.name.casefold() in (*KINDS_OF_ENEMY, *ALGORITHMS):
            raise InputError(f"{self.name!r} already names a kind of opponent: rename the course")


def check_courses(courses: Sequence[Course]) -> None:
    """Refuse two courses of one name, and too many of one side."""
    if len({_folded(course.name) for course in courses}) < len(courses):
        raise InputError("two courses have the same name: rename one")
    most = max(Counter(course.side for course in courses).values(), default=0)
    check_limit("courses of one side", most, limits.SIDE_COURSES)


@dataclass(frozen=True, slots=True)
class Objective:
    """A circle that a side is to hold at the end."""

    side: str
    x: float
    y: float
    radius: float
    weight: float = 1.0  # at 1, holding it is worth as much as all the forces together

    def __post_init__(self) -> None:
        check_point(self.x, self.y)
        check_range("the radius", self.radius)
        check_range("the weight", self.weight)


@dataclass(frozen=True, slots=True)
class Smoke:
    """A dome that blocks sight for a time."""

    x: float
    y: float
    radius: float
    at: float  # when it begins, on the scenario's clock
    duration: float

    def __post_init__(self) -> None:
        check_point(self.x, self.y)
        check_range("the radius", self.radius)
        check_range("the time", self.at)
        check_range("the duration", self.duration)


@dataclass(frozen=True)
class Scenario:
    """The state of an engagement at one moment."""

    entities: Sequence[Entity]
    sides: Sequence[Side] = ()  # by default those of the entities, all hostile to each other
    time: float = 0.0
    stop_time: float | None = None  # on the clock of `time`; None for the default horizon
    notes: Sequence[str] = ()  # whatever was assumed or left out
    adapter: str = ""  # set by `read_scenario`
    weapons_table: str | None = None  # the name of the one used, if any
    context: Any = field(default=None, compare=False, repr=False)  # the adapter's, for `write`
    areas: Sequence[GroundArea] = ()
    terrain: Terrain | None = None  # None for flat ground
    order_kinds: Sequence[str] = ORDER_KINDS  # those that its format carries
    objective: Objective | None = None
    projection: Projection | None = None  # places x and y on the Earth
    superiors: Mapping[str, str | None] = field(default_factory=dict)  # of units that are no entity
    smoke: Sequence[Smoke] = ()
    rules: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # parameters, by rule
    believed: bool = False  # it is one side's belief, so nothing in it is a secret from that side
    plan: Sequence[Order] = ()  # orders to single entities; those of each are in their sequence
    courses: Sequence[Course] = ()
    by_id: Mapping[str, Entity] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        check_limit("entities", len(self.entities), limits.ENTITIES)
        check_limit("waypoints", sum(len(e.route) for e in self.entities), limits.WAYPOINTS)
        check_limit("areas", len(self.areas), limits.GROUND_AREAS)
        check_limit("clouds of smoke", len(self.smoke), limits.GROUND_AREAS)
        corners = sum(len(area.corners) for area in self.areas)
        check_limit("corners of areas", corners, limits.GROUND_CORNERS)
        used = dict.fromkeys(entity.side for entity in self.entities)
        if not self.sides:
            object.__setattr__(self, "sides", tuple(Side(name) for name in used))
        check_limit("sides", len(self.sides), limits.SIDES)
        names = {side.name for side in self.sides}
        if len(names) < len(self.sides):
            raise InputError("two sides have the same name: rename one")
        named = [*used, *(enemy for side in self.sides for enemy in side.enemies or ())]
        named += [course.side for course in self.courses]
        check_courses(self.courses)
        for name in [*named, self.objective.side] if self.objective else named:
            if name not in names:
                raise unknown("side", name, names)
        by_id = {entity.id: entity for entity in self.entities}
        object.__setattr__(self, "by_id", by_id)
        if len(by_id) < len(self.entities):
            [(id, _)] = Counter(entity.id for entity in self.entities).most_common(1)
            raise InputError(f"two entities have the id {id!r}: rename one")
        for entity in self.entities:
            if entity.target is not None and entity.target not in by_id:
                raise InputError(f"the target of {entity.id!r}, {entity.target!r}, does not exist")
        check_range("the time", self.time)
        check_range("the stop time", self.stop_time or 0)

    def hostile(self, one: Entity, other: Entity) -> bool:
        """Whether two entities fight. What either says of the other counts before their sides."""
        if other.id in one.fights or one.id in other.fights:
            return one.side != other.side
        if other.id in one.spares or one.id in other.spares:
            return False
        return other.side in self.enemies(one.side)

    def side(self, name: str) -> Side:
        """The side of this name."""
        return next(side for side in self.sides if side.name == name)

    def enemies(self, side: str) -> list[str]:
        """The names of the sides that this one fights. A neutral side has none."""
        own = self.side(side)
        return [
            other.name
            for other in self.sides
            if other is not own
            and (
                (own.enemies is None and other.enemies is None)
                or other.name in (own.enemies or ())
                or side in (other.enemies or ())
            )
        ]

    def allowed_kinds(self, asked: str | Sequence[str] | None = None) -> tuple[str, ...]:
        """The kinds of order in a list such as "attack,hold"; by default, all of its format's."""
        if asked is None:
            return tuple(self.order_kinds)
        words = asked.split(",") if isinstance(asked, str) else asked
        kinds = {kind_named(word) for word in words if word.strip()}
        if not kinds:
            raise InputError("name at least one kind of order, such as attack,hold")
        if beyond := sorted(kinds.difference(self.order_kinds)):
            raise InputError(
                f"the format {self.adapter} cannot carry the order {beyond[0]}, only "
                f"{', '.join(self.order_kinds)}"
            )
        return tuple(kind for kind in ORDER_KINDS if kind in kinds)

    def deciding_side(self, name: str | None = None) -> str:
        """The side called `name`, in any letter case; by default the first with an armed entity.

        A side with no enemy is passed over while there is another.
        """
        names = [side.name for side in self.sides]
        if name is None:
            armed = {entity.side for entity in self.entities if entity.armed}
            found = sorted((n for n in names if n in armed), key=lambda n: not self.enemies(n))
            if not found:
                raise InputError("no side has an armed entity, so there is nothing to decide")
        else:
            found = [n for n in names if n == name]
            found = found or [n for n in names if _folded(n) == _folded(name)]
            if len(found) != 1:
                raise unknown("side", name, names)
        return found[0]
