"""Plans and courses, as compiled code reads them.

Course 0 is the scenario's own plan. The rest are those that one enemy side may take.
"""

import math

import numpy as np

from mcts_server.engagement.battle.geometry import Polygons
from mcts_server.engagement.battle.state import Order
from mcts_server.native import StructArray, StructRow, TypedStruct

NEVER, ARRIVAL, KILL = range(3)  # what makes a step done, if no time does


class Step(StructRow):
    """When one order of an entity's plan starts, and when it is done."""

    waits: int  # it starts by the next four, and not when the step before is done
    at: float
    first_awaited: int  # its range of `awaited`
    last_awaited: int
    condition: int  # or -1
    cancels: int  # the entity's plan so far, as an order from its commander does
    name: int  # or -1
    duration: float
    done_by: int
    first_waypoint: int  # of a route of its own; or -1
    last_waypoint: int


class Condition(StructRow):
    """Losses; or else an enemy who is tracked, or in an area."""

    picture: int
    area: int = -1
    first: int = 0  # its range of `members`
    last: int = 0
    losses: float = math.inf  # of their elements


class Span(StructRow):
    """A range of rows."""

    first: int
    last: int


class Leg(StructRow):
    """One of an enemy's, in a rehearsal."""

    time: float  # at which it starts
    x: float
    y: float
    vx: float
    vy: float
    visibility: float
    next: int  # his `Progress.next`
    started: float  # when the step before that did
    waypoint: int


class Plans(TypedStruct, view=True, forward=True):
    """`f.plans`."""

    steps: StructArray[Step]
    orders: StructArray[Order]  # [step]
    sequences: StructArray[Span]  # [course, entity] of steps
    awaited: np.ndarray  # names
    conditions: StructArray[Condition]
    members: np.ndarray  # entities
    areas: Polygons

    side: int  # whose the courses are, or -1
    probabilities: np.ndarray  # [course]
    party: np.ndarray  # [entity] that he is in, of those whom a course names; or -1
    parties: StructArray[Span]  # of `members`
    rehearsed: StructArray[Span]  # [course, rehearsal, entity] of `legs`
    legs: StructArray[Leg]
