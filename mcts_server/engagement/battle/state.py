"""All that changes in a run: the truth, the pictures of it, and the queue."""

import math

import numpy as np

from mcts_server.native import StructArray, StructRow, TypedStruct

INSTANT = 1e-5  # seconds: what happens closer together than this is simultaneous

UNKNOWN, HELD, REPORTED, LOST, GONE, DEAD = range(6)
"""What a picture has of an enemy: nothing; one of its sensors holds him; reports say that another
group's does; he was last seen there; he has since been found not to be; he has been seen dead."""

DEATH, CONTACT, SPENT = 1, 2, 4  # events: an element dies, an enemy is detected, a weapon runs dry
LEG, SHOT, BREAK, STATUS, PHASE = 8, 16, 32, 64, 128  # and those that are only logged
X, Y, VX, VY = range(4)  # the rows of `tracks`


class Entity(StructRow):
    """One as it truly is."""

    x: float  # where it was at the time `since`
    y: float
    vx: float
    vy: float
    since: float
    moved: float  # the last time up to which it has moved; 0 if it never has
    error: float  # by which its position is still to be displaced

    until: float  # when this leg ends; infinite at rest
    watch: float  # when to ask again who sees it
    look: float  # when to ask again what it has a line of sight to, if that may be blocked
    aim: float  # when it next looks for a target
    steer: float  # when it next thinks where to go
    news: float  # when a report of it is next sent, or arrives

    route_x: float  # the next point of its route
    route_y: float
    route_pace: float  # 0 if there is none
    waypoint: int  # that point's row in `Forces.waypoints`
    last_waypoint: int  # and the row after its route's last
    goal_x: float  # where it is going now
    goal_y: float
    pace: float
    limit: float  # on that, which its order set when this leg began
    end_x: float  # as near to that as no going allows
    end_y: float
    turn: int  # the next of the way there
    last_turn: int

    exposure: float  # factors for this leg: on the chance of killing it,
    visibility: float  # on the range of seeing it,
    going: float  # on its speed,
    rate_of_fire: float  # and on how fast it reloads

    opening: int  # its elements at the start
    strength: int  # and now
    hits: int  # those that are killed at this instant, and still have their shot
    toughness: float  # of the next to die; see `fire`
    reloading: int  # elements that cannot fire before `ready`
    ready: float
    fired: float  # rounds, for each element
    held: int  # a bit for each side that holds it
    on_hold: bool  # it never fires
    on_route: bool
    engaged: bool  # it had a target when it last looked
    inside: bool  # it counts for the objective
    noticed: bool  # it has fired directly or been aimed at, so the enemy must know of it


class Contact(StructRow):
    """What one picture has of an enemy. One that is UNKNOWN is at the centre of his box."""

    status: int
    x: float  # where he was at `time`
    y: float
    vx: float
    vy: float
    time: float
    lag: float  # seconds by which the reports of him are behind
    dated: float  # the time of the latest news of him
    aged: float  # up to which his age has been counted
    moved: float  # these six are those of the `Entity`, as he was last seen
    error: float
    exposure: float
    visibility: float
    waypoint: int
    strength: int
    survival: float  # the chance that an element has lived through our unobserved fire since
    shown: float  # in a side's own picture: until when his own fire gives him away
    shown_to: int  # and to whose group
    fired: int  # whether he has been seen to


class Order(StructRow):
    """What an entity has been told."""

    kind: int  # a row of `ORDER_KINDS`
    x: float = 0.0
    y: float = 0.0
    target: int = -1
    slot: int = 0  # of an attack's weapon
    types: int = 0  # the row of `Forces.type_sets` that it may fire on
    open_at: float = math.inf  # it fires on nobody further away
    speed: float = math.inf  # it moves no faster, even once the order has lapsed
    until: float = math.inf  # when it ends
    silent: int = 0  # it holds its fire
    then: int = 0  # the option that the rollout policy gives once it is carried out


class Progress(StructRow):
    """How far an entity has got with its plan, in rows of `Plans.steps`."""

    step: int  # that it is carrying out, or -1
    next: int
    last: int
    ends: float  # the time at which that step does, if it has one


class Outbox(StructRow):
    """The reports that a side makes of one enemy."""

    first: int  # of those on their way, in their ring
    count: int
    status: int  # these five are those of the `Contact`, as he was last reported
    strength: int
    fired: int
    moved: float
    speed: float
    sent: float
    owed: int  # a group has lost him, and needs to be told that others have not
    tries: int  # reports so far, those that were lost included
    retry: float  # the time before which none is made


class Review(StructRow):
    """When a commander decides."""

    time: float  # at which he last did, or found nothing new
    heard: int  # his picture's news up to then
    due: int  # he has a part in the present round
    plausible: int  # a bit for each course of the enemy's that he had not ruled out


class Nearby(StructRow):
    """What the entity that last looked round made of one kind of enemy."""

    number: int  # the nearest in its picture, or -1
    distance: float
    target: int  # the one that it would fire on
    slot: int
    range: float
    rate: float  # of kills, or 0 if it cannot fire on any


class State(TypedStruct, forward=True):
    """Pictures are those of `Forces`, and one more is the truth. Parties are those of `Traits`."""

    time: float = 0.0  # since the scenario's own
    key: int = 0  # of the run's random numbers
    deployed: bool = False
    surveyed: bool = False  # every sensor has looked since it was last deployed
    work: int = 0  # about nanoseconds, since the caller last had control

    entities: StructArray[Entity]
    orders: StructArray[Order]  # [entity]
    rounds: np.ndarray  # [slot] for all of its elements
    queue: np.ndarray  # of the `cues`, the entities, and then the rules' timers
    cues: np.ndarray  # when orders, and the enemy's courses, are next looked at
    rules: np.ndarray  # the words of each rule's own struct
    broken: np.ndarray  # [side] it has withdrawn, and takes no more orders
    struck: np.ndarray  # the entities that are hit at this instant
    struck_count: int = 0

    contacts: StructArray[Contact]  # [picture, entity]
    watchers: np.ndarray  # [picture, entity] whose sensor holds him, or -1
    looks: np.ndarray  # [entity, picture] when one of a side that has several next looks for him
    expected_rounds: np.ndarray  # [slot] for each element, as its enemies believe
    tracks: np.ndarray  # [picture, row, entity] for quick scans; X is at time 0, or infinite
    movers: np.ndarray  # [picture, kind] how many are on the move
    moving: np.ndarray  # [picture, kind] the time until which some may be
    alerted: np.ndarray  # [picture] the time by which it will have heeded the latest news
    nearby: StructArray[Nearby]  # [kind]
    answer: np.ndarray  # what a rule's handler returned

    outboxes: StructArray[Outbox]  # [`Side.net`, entity]
    reports: StructArray[Contact]  # [`Side.net`, entity, place in a ring]
    sent: StructArray[Order]  # [entity × turn] orders on their way
    arrivals: np.ndarray  # [entity, turn] their times, or infinity

    progress: StructArray[Progress]  # [entity]
    undone: np.ndarray  # [name] the steps that have it and are not done
    met: np.ndarray  # [condition]
    watching: bool = False  # a step waits for an enemy to enter an area
    course: int = 0  # the one that the enemy has taken, or 0
    odds: np.ndarray  # [course] as the commander weighs them
    missed: np.ndarray  # [picture, party, course, rehearsal] when it was not where that had it

    commander: int = 0  # whose orders are asked for, and from whom secrets are kept
    side: int = 0  # his
    picture: int = 0
    contested: bool = False  # the other commanders' orders are asked for too
    reactive: bool = False  # the enemy reacts
    reacted: bool = False  # a contact has been seen to react, which settles what the enemy is
    history: int = 0  # a hash of the losses and contacts that the commander has learned of
    events: int = 0  # since the last decision
    news: int = 0  # elements lost and detected since then
    heard: np.ndarray  # [picture] the same, since the start
    commanders: StructArray[Review]
    part: int = 0  # whose directive comes next
    given: int = 0  # directives of this decision so far
    pace: float = 1.0  # which the first of them set
    reviews: int = 0  # rounds of decisions so far

    living: np.ndarray  # [party] entities
    inside: np.ndarray  # [party] those that count for the objective
    tally: np.ndarray  # of rounds and kills
    last_shot: float = 0.0
    first_contact: float
    decisions: int = 0  # these four are side 0's
    late_orders: int = 0
    contact_seconds: float = 0.0  # for which its commanders have had each contact on their maps
    age_seconds: float = 0.0  # the same, with each second weighted by the contact's age
    taken: float = math.inf  # the time since which side 0 has had the objective to itself
