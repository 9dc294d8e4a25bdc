"""The `Order` and `Course` rows of a scenario."""

from collections.abc import Mapping
from dataclasses import replace

from mcts_server import limits
from mcts_server.scenario.fields import Fields
from mcts_server.scenario.name_resolution import Resolver
from mcts_server.scenario.orders import Orders
from mcts_server.scenario.types import Course, Scenario, check_courses
from mcts_server.scenario.xml_orders import orders_in
from mcts_server.validation import check_limit

_ROUNDING = 0.005  # of a probability that is given to two places


def with_plans(
    scenario: Scenario, root: Fields, time_unit: float = 1.0, tags: Mapping[str, str] | None = None
) -> Scenario:
    """The scenario with the plan and the courses in `root`, resolved and checked.

    A unit of its clock is `time_unit` seconds. `tags` are as for `orders_in`.
    """
    given, rows = orders_in(root, scenario, tags, time_unit), root.rows("Course")
    if not (given or rows):
        return scenario
    check_limit("courses", len(rows), limits.SCENARIO_COURSES)
    resolver = Resolver(scenario)
    plan = resolver.resolve(given)
    notes = [*scenario.notes, *plan.notes]
    courses: list[Course] = []
    for row in rows:
        given = orders_in(row, scenario, tags, time_unit)
        name, probability = row.text("name"), row.number("probability", 0.0, 0, 1)
        side = _side(row, given, resolver)
        row.refuse_unread("a course")
        orders = resolver.resolve(given)
        notes += [f"In the course {name[:100]}: {note}" for note in orders.notes]
        with row:
            courses.append(Course(name, side, probability, tuple(orders)))
            check_courses(courses)
    for side in dict.fromkeys(course.side for course in courses):
        places = [place for place, course in enumerate(courses) if course.side == side]
        for place, share in zip(places, _shares([rows[p] for p in places], side), strict=True):
            courses[place] = replace(courses[place], probability=share)
    return replace(scenario, plan=tuple(plan), courses=tuple(courses), notes=notes)


def _side(row: Fields, orders: Orders, resolver: Resolver) -> str:
    """The side that a course names, or else that of its orders."""
    side = row.choice("side", {s.name.casefold(): s.name for s in resolver.scenario.sides}, None)
    for order in orders:
        found = resolver.side_of(order)
        if found != (side := side or found):
            raise row.error(
                f"it is a course of {side}, but line {order.line} orders {order.unit[:100]!r}, "
                f"of {found}"
            )
    return side or row.text("side")


def _shares(rows: list[Fields], side: str) -> list[float]:
    """The probabilities of a side's courses. Those left out share what remains."""
    given = [row.number("probability", None, 0, 1) for row in rows]
    total, missing = round(sum(p or 0 for p in given), 9), given.count(None)
    if missing and total < 1:
        return [(1 - total) / missing if p is None else p for p in given]
    if missing or abs(total - 1) > _ROUNDING * len(rows) + 1e-9:
        row = rows[given.index(None) if missing else -1]
        fault = "which leaves nothing for this one" if missing else "not to 1"
        raise row.error(f"the probabilities of the courses of {side} add up to {total:g}, {fault}")
    return [(p or 0) / total for p in given]
