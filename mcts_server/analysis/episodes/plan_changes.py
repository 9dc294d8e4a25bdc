"""Changes to the plans of a scenario, and what becomes of them when units come and go."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.scenario.conditions import condition_of
from mcts_server.scenario.name_resolution import Resolver
from mcts_server.scenario.orders import Order, Orders
from mcts_server.scenario.plans import forces, in_time_order, not_waiting_for, sequences
from mcts_server.scenario.types import Scenario
from mcts_server.validation import check_range

COPY = " +"  # parts the id of a copy from its number
_NEVER = limits.MAGNITUDE


def order_names(scenario: Scenario, orders: Sequence[Order] = ()) -> set[str]:
    """Those in a scenario's plan and courses, and in a file of orders."""
    plans = scenario.plan, orders, *(course.orders for course in scenario.courses)
    return {order.name for plan in plans for order in plan if order.name}


def with_each_plan(scenario: Scenario, change: Callable[[Sequence[Order]], Orders]) -> Scenario:
    """The scenario with one change made to its plan and to each of its courses."""
    if not (scenario.plan or scenario.courses):
        return scenario
    plan, *others = plans = [change(scenario.plan), *(change(c.orders) for c in scenario.courses)]
    courses = [replace(c, orders=tuple(o)) for c, o in zip(scenario.courses, others, strict=True)]
    notes = dict.fromkeys([*scenario.notes, *(note for p in plans for note in p.notes)])
    return replace(scenario, plan=tuple(plan), courses=tuple(courses), notes=list(notes))


def edited(
    orders: Sequence[Order], scenario: Scenario, name: str, fields: Mapping[str, Any]
) -> Orders:
    """A plan with these fields set on the orders of this name, as if its file had them."""
    if "when" in fields:
        fields = {**fields, "when": Resolver(scenario).condition(fields["when"])}
    plan = Orders(notes=getattr(orders, "notes", ()))
    for sequence in sequences(orders).values():
        new = [replace(order, **fields) if order.name == name else order for order in sequence]
        plan += in_time_order(new) if "at" in fields and new != sequence else new
    return plan


def with_probabilities(scenario: Scenario, given: Mapping[str, float]) -> Scenario:
    """Courses with these probabilities. The others of each side share the rest, in proportion."""
    shares = dict(given)
    for side in dict.fromkeys(c.side for c in scenario.courses if c.name in given):
        own = {c.name: c.probability for c in scenario.courses if c.side == side}
        for name in own.keys() & given:
            check_range("a probability", given[name], 0, 1)
        rest = round(1 - sum(given.get(name, 0) for name in own), 9)
        others = {name: weight for name, weight in own.items() if name not in given}
        if rest < 0 or (rest and not others):
            raise InputError(f"the courses of {side} would add up to {1 - rest:g}, not to 1")
        total = sum(others.values())
        shares |= {n: rest * (w / total if total else 1 / len(others)) for n, w in others.items()}
    courses = (replace(c, probability=shares.get(c.name, c.probability)) for c in scenario.courses)
    return replace(scenario, courses=tuple(courses))


def carried_over(orders: Sequence[Order], scenario: Scenario, beside: bool = True) -> Orders:
    """A plan for the units that a scenario now has. A copy has the sequence of its original.

    If it is played `beside` the scenario's own plan, it may wait for the orders of that, too.
    """
    given, known = sequences(orders), forces(scenario)
    plan = [replace(o, unit=id) for id in scenario.by_id for o in _inherited(id, given)]
    ordered = {order.unit for order in plan}
    others = [order for order in scenario.plan if beside and order.unit not in ordered]
    gone = {name for o in plan for name in o.awaited} - {o.name for o in (*plan, *others)}
    kept = Orders(notes=getattr(orders, "notes", ()))
    if gone:
        kept.notes.append("The orders of a unit that has been removed are not waited for.")
    plan = [not_waiting_for(order, gone, scenario.time) for order in plan]
    kept += (_possible(order, known, kept.notes) for order in plan)
    return kept


def _inherited(id: str, given: Mapping[str, list[Order]]) -> list[Order]:
    while id and id not in given:
        id = id.rpartition(COPY)[0]
    return given.get(id, [])


def _possible(order: Order, known: Collection[str], notes: list[str]) -> Order:
    """An order that keeps its place in its sequence, though its target or its force has gone."""
    found = []
    if order.target is not None and order.target not in known:
        found.append("An order against a unit that has been removed is left out.")
        duration = 0.0 if order.until is None and order.duration is None else order.duration
        order = replace(order, kind="route", target=None, weapon=None, duration=duration)
    if order.when and (force := condition_of(order.when).force) and force not in known:
        found.append("An order that waits for the losses of a removed unit never starts.")
        order = replace(order, when=None, at=_NEVER, until=None if order.until is None else _NEVER)
    notes += [note for note in found if note not in notes]
    return order
