"""A scenario's plan and courses as the steps that compiled code follows."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, product

import numpy as np

from mcts_server.engagement.battle.geometry import anticlockwise, polygons_of
from mcts_server.engagement.battle.plan_tables import (
    ARRIVAL,
    KILL,
    NEVER,
    Condition,
    Leg,
    Plans,
    Span,
    Step,
)
from mcts_server.engagement.battle.state import Order as OrderRow
from mcts_server.engagement.battle.tables import Waypoint
from mcts_server.engagement.nets import Nets
from mcts_server.engagement.order_book import OrderBook
from mcts_server.engagement.roster import Roster, group_of, speed_of
from mcts_server.errors import InputError
from mcts_server.scenario.conditions import condition_of
from mcts_server.scenario.fields import listed
from mcts_server.scenario.orders import POINT_KINDS, Order
from mcts_server.scenario.plans import sequences
from mcts_server.scenario.types import Entity, Scenario

_PARTIES = 16  # in which those whom courses name are judged


def standing(plan: Iterable[Order]) -> list[Order]:
    """The orders that are all of their entity's plan, and simply stand from the start."""
    alone = [first for first, *later in sequences(plan).values() if not later]
    return [o for o in alone if not (o.waits or o.name or o.via or _is_timed(o))]


def _is_timed(order: Order) -> bool:
    return order.duration is not None or (order.until is not None and order.x is not None)


def _by_the_clock(sequence: Iterable[Order]) -> Iterator[Order]:
    """With an end in place of each duration whose start is known, since that may be past."""
    start = None
    for order in sequence:
        if order.waits:
            start = None if order.awaited or order.when else order.at
        if start is not None and order.duration is not None:
            until = math.inf if order.until is None else order.until
            order = replace(order, until=min(until, start + order.duration), duration=None)
        start = None if start is None or order.until is None else max(start, order.until)
        yield order


class PlanBook:
    """The steps of all but the `standing` orders of a plan, and of the enemy's courses.

    Each of the plan's `late` orders cancels those before it when it starts.
    """

    def __init__(
        self,
        scenario: Scenario,
        roster: Roster,
        nets: Nets,
        book: OrderBook,
        plan: Sequence[Order],
        late: Collection[Order],
    ) -> None:
        self._late = late
        self._scenario, self._roster, self._nets, self._book = scenario, roster, nets, book
        foes = {e.side for e in roster.foes(0)}
        self.courses = courses = [course for course in scenario.courses if course.side in foes]
        if len(sides := dict.fromkeys(course.side for course in courses)) > 1:
            raise InputError(
                f"only one enemy of {roster.sides[0]} may have courses, and {listed(sides)} do. "
                "Make them one side, or give all but one a plan"
            )
        if courses and not any(course.probability for course in courses):
            raise InputError(f"none of {courses[0].side}'s courses has any probability")
        self.orders: list[Order] = []  # [step]
        self.waypoints: list[Waypoint] = []  # which follow those of the entities' routes
        self._first_waypoint = sum(len(e.route) for e in roster.entities)
        self._names: dict[tuple[int, str, str], int] = {}
        self._sides = {entity.side: entity for entity in roster.entities}  # one of each
        self._awaited: list[int] = []
        self._conditions: dict[Condition, int] = {}
        self._forces: dict[tuple[str, str | None], tuple[int, int, list[Entity]]] = {}
        self._members: list[int] = []
        self._areas: dict[str, int] = {}
        self._steps: list[Step] = []
        self._rows: list[OrderRow] = []
        self._sequences = Span.zeros((1 + len(courses), len(roster.entities)))
        plain = {order.unit for order in standing(plan)}
        self._add(0, (order for order in plan if order.unit not in plain))
        for number, course in enumerate(self.courses, 1):
            self._add(number, course.orders)

    @property
    def planned(self) -> list[int]:
        """The entities that have a step in any course."""
        return np.flatnonzero(self._sequences["last"].any(axis=0)).tolist()

    @property
    def chances(self) -> dict[str, float]:
        """The probability of each course."""
        total = sum(course.probability for course in self.courses)
        return {course.name: course.probability / total for course in self.courses}

    def tables(self) -> Plans:
        """`f.plans`, with nothing rehearsed."""
        count, parties = len(self._roster.entities), self._parties()
        party = np.full(count, -1)
        first = [*accumulate(map(len, parties), initial=len(self._members))]
        for number, members in enumerate(parties):
            party[members] = number
        areas = {area.name: area.corners for area in self._scenario.areas}
        return Plans(
            steps=Step.array(self._steps),
            orders=OrderRow.array(self._rows),
            sequences=self._sequences,
            awaited=np.array(self._awaited, np.int64),
            conditions=Condition.array(self._conditions),
            members=np.array(self._members + [n for members in parties for n in members], np.int64),
            areas=polygons_of([anticlockwise(areas[name]) for name in self._areas]),
            side=self._roster.sides.index(self.courses[0].side) if self.courses else -1,
            probabilities=np.array([0.0, *self.chances.values()]),
            party=party,
            parties=Span.array(Span(first=a, last=b) for a, b in pairwise(first)),
            rehearsed=Span.zeros((len(self._sequences), 1, count)),
            legs=Leg.zeros(0),
        )

    def _parties(self) -> list[list[int]]:
        """Those whom any course names, by group; or several groups together, if they are many."""
        groups = defaultdict(list)
        for number in np.flatnonzero(self._sequences["last"][1:].any(axis=0)).tolist():
            groups[group_of(self._roster.entities[number])].append(number)
        parties: defaultdict[int, list[int]] = defaultdict(list)
        for place, members in enumerate(groups.values()):
            parties[place % _PARTIES] += members
        return list(parties.values())

    def _add(self, course: int, orders: Iterable[Order]) -> None:
        for id, sequence in sequences(orders).items():
            if (number := self._roster.numbers.get(id)) is not None:
                first = len(self._steps)
                for order in _by_the_clock(sequence):
                    self._add_step(course, order, number)
                self._sequences[course, number] = first, len(self._steps)

    def _add_step(self, course: int, order: Order, number: int) -> None:
        """An order to go anywhere gives its entity a new route."""
        entity, first_awaited = self._roster.entities[number], len(self._awaited)
        points = order.points if order.kind in POINT_KINDS else ()
        first_waypoint = self._first_waypoint + len(self.waypoints)
        self.waypoints += [Waypoint(x=x, y=y, pace=speed_of(entity)) for x, y in points]
        for name, (side, other) in product(order.awaited, self._sides.items()):
            if not self._scenario.hostile(entity, other):
                self._awaited.append(self._name(course, side, name))
        travels = points or order.kind == "route"
        step = Step(
            waits=order.waits,
            at=(order.at or 0) - self._scenario.time,
            first_awaited=first_awaited,
            last_awaited=len(self._awaited),
            condition=self._condition(order.when, number) if order.when else -1,
            cancels=order in self._late,
            name=self._name(course, entity.side, order.name) if order.name else -1,
            duration=math.inf if order.duration is None else order.duration,
            done_by=ARRIVAL if travels else KILL if order.kind == "attack" else NEVER,
            first_waypoint=first_waypoint if points else -1,
            last_waypoint=first_waypoint + len(points),
        )
        self.orders.append(order)
        self._steps.append(step)
        expected = self._roster.hidden.get(entity.id, entity) if course else entity
        self._rows.append(self._book.row(replace(order, via=points), expected))

    def _name(self, course: int, side: str, name: str) -> int:
        return self._names.setdefault((course, side, name), len(self._names))

    def _condition(self, text: str, number: int) -> int:
        (share, force, area), picture = condition_of(text), int(self._nets.picture_of[number])
        row = Condition(picture=picture)
        if area is not None:
            row = Condition(picture=picture, area=self._areas.setdefault(area, len(self._areas)))
        elif share is not None:
            first, last, entities = self._force(self._roster.entities[number].side, force)
            dead = sum(e.strength for e in entities if e.id not in self._roster.numbers)
            losses = math.ceil(share * sum(e.strength for e in entities) - 1e-9) - dead
            row = Condition(picture=picture, first=first, last=last, losses=losses)
        return self._conditions.setdefault(row, len(self._conditions))

    def _force(self, side: str, name: str | None) -> tuple[int, int, list[Entity]]:
        """A range of the members, and the entities, dead or alive, that a side means by a name."""
        if (side, name) not in self._forces:
            named = [
                e for e in self._scenario.entities if (name or side) in (e.side, e.group, e.id)
            ]
            named, first = [e for e in named if e.side == side] or named, len(self._members)
            self._members += [
                self._roster.numbers[e.id] for e in named if e.id in self._roster.numbers
            ]
            self._forces[side, name] = first, len(self._members), named
        return self._forces[side, name]
