"""All that is fixed for a run.

Side 0 is the deciding side. Entities are numbered by side, and then by kind. A slot is one weapon
on one entity.

Picture s has all that any of side s sees. If that side's reports are late or lost, nobody acts on
it. The side then has a picture of the reports that have arrived, and one for each group.
"""

import numpy as np

from mcts_server.engagement.battle.areas import Areas
from mcts_server.engagement.battle.paths import Obstacles
from mcts_server.engagement.battle.plan_tables import Plans
from mcts_server.engagement.battle.relief import Relief
from mcts_server.engagement.battle.state import Order
from mcts_server.native import StructArray, StructRow, TypedStruct

OWN, ENEMY, OTHER = range(3)  # parties: side 0, all who fight it, and the rest


class Side(StructRow):
    """How a side passes on what it sees, and what it decides."""

    picture: int  # of the reports that have arrived
    net: int  # its row of `State.reports`, or -1 if it has only one picture
    report_delay: float
    report_loss: float
    order_delay: float
    posts: int  # its orders are sent, and do not take effect as they are given
    review_period: float


class Picture(StructRow):
    """Whose it is."""

    side: int
    next: int  # of that side, or -1
    first_member: int  # the range of `members` who act on it
    last_member: int
    first_sensor: int  # and that of the `sensors` that feed it
    last_sensor: int
    measured: int  # a commander of side 0 decides on it
    planned: int  # a member has a step that waits for the enemy, or for his death


class Commander(StructRow):
    """Commander s is side s's own. The rest lead groups, where control is delegated."""

    side: int
    picture: int


class Traits(StructRow):
    """An entity."""

    side: int
    party: int
    kind: int
    type: int
    group: int
    picture: int  # that it acts on
    commander: int
    key: int  # picks its random numbers
    value: float
    strength: int  # at the start, or before it died unseen
    speed: float
    altitude: float
    spread: float  # the radius of the circle that its elements are in
    first_slot: int
    last_slot: int
    first_waypoint: int
    last_waypoint: int
    min_x: float  # its box
    min_y: float
    max_x: float
    max_y: float
    world: int  # its column in `worlds`, or -1
    losses: int  # the place of its losses among the measures
    killer: int  # these two add up to a place in the tally
    victim: int
    boxed: int  # the box is the scenario's, and no guess
    located: int  # a true run starts it where the scenario says
    detected: int  # by all its enemies, at the start
    may_fire: int


class Kind(StructRow):
    """Entities of one side with the same type, value, sensor, altitude, weapons and enemies."""

    number: int  # its row of `kinds`
    first: int
    last: int
    index_mask: int  # has room for the place of any of them
    side: int
    type: int
    stance: int  # its row of `hostile`
    first_foe: int  # the kinds that it fights are among these
    last_foe: int
    foe_sides: int  # a bit for each side that has one
    strength: int  # of all together, at the start
    armed: int  # as far as side 0 knows, it starts able to fire
    lobs: int  # it has indirect fire
    speed: float  # the greatest
    altitude: float
    horizon: float  # over level ground; infinite among heights, which are looked at instead
    sensor_range: float
    reach: float  # of its direct fire
    concern: float  # the longest of those two, for it or any enemy
    worth: float  # of killing one element


class Slot(StructRow):
    """A weapon."""

    owner: int
    weapon: int  # its row of `effects`
    period: float
    radius: float  # within which it is lethal
    indirect: int
    tally: int  # the place of its rounds


class Effect(StructRow):
    """Of a weapon on a type: between two ranges, a kill has the chance near + slope × the metres
    beyond `low`. If it does no harm, `high` is negative."""

    low: float
    high: float
    near: float
    slope: float


class Waypoint(StructRow):
    """A point of a route."""

    x: float
    y: float
    pace: float  # on the way there


class Event(StructRow):
    """One that has been logged."""

    event: int
    time: float
    actor: int
    subject: int
    slot: int
    x: float
    y: float
    distance: float  # of a shot. Of a leg it is the visibility, and of a status when he was seen


class Forces(TypedStruct, view=True, forward=True):
    """`f`, in compiled code."""

    duration: float
    stride: float  # the time step: the share by which a range may change between two looks
    spread: float  # the greatest of any entity

    first: np.ndarray  # [side] the number of its first entity; and then the end
    sides: StructArray[Side]
    pictures: StructArray[Picture]
    members: np.ndarray  # entities, by picture
    sensors: StructArray[Kind]  # kinds, or their parts, by picture
    commanders: StructArray[Commander]
    reporting: bool  # a side has several pictures
    hostile: np.ndarray  # [stance, kind] who fights whom
    traits: StructArray[Traits]
    kinds: StructArray[Kind]
    slots: StructArray[Slot]
    effects: StructArray[Effect]  # [weapon, type]
    waypoints: StructArray[Waypoint]
    orders: StructArray[Order]  # [entity] the scenario's own
    plans: Plans
    type_sets: np.ndarray  # [set, type] whether an order with this set allows fire on it
    worlds: np.ndarray  # [world, hidden enemy, (x, y)] from a sampler

    relief: Relief
    areas: Areas
    obstacles: Obstacles
    masked: bool  # heights or a rule may block a line of sight

    handlers: np.ndarray  # [hook, rule] the address of a rule's function, or 0
    hooked: int  # a bit for each hook that has any
    rule_starts: np.ndarray  # [rule] its first word in `State.rules`
    rule_words: np.ndarray  # as they are at the start
    rule_secrets: np.ndarray  # [word] the entity whose secret it is, or -1

    base: float  # the reward if nobody in the battle is lost
    own_weight: float  # on each unit of value that is
    enemy_weight: float
    area_weight: float
    area_x: float  # what side 0 is to hold
    area_y: float
    area_radius: float
    objective_x: float  # what an enemy may make for, which may be his own objective
    objective_y: float
    objective_radius: float

    logs: int = 0  # the events that are recorded
    log: StructArray[Event]
    logged: int = 0
