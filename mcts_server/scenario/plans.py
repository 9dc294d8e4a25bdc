"""Plans: orders to single entities, of which those to each are its sequence."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.scenario.conditions import condition_of
from mcts_server.scenario.fields import MAX_CANDIDATES, listed
from mcts_server.scenario.orders import Order
from mcts_server.scenario.types import Entity, Scenario
from mcts_server.validation import check_limit, naming


def sequences(orders: Iterable[Order]) -> dict[str, list[Order]]:
    """The orders of each unit."""
    found: dict[str, list[Order]] = {}
    for order in orders:
        found.setdefault(order.unit, []).append(order)
    return found


def late_orders(orders: Iterable[Order], now: float) -> set[Order]:
    """Those on their way: an entity's only order, with no name, that waits only for a time."""
    alone = (first for first, *later in sequences(orders).values() if not later)
    return {o for o in alone if (o.at or 0) > now and not (o.name or o.awaited or o.when)}


def not_replaced(plan: Iterable[Order], orders: Sequence[Order], now: float) -> list[Order]:
    """The part of a plan that is still played. A late order ends it only when it starts."""
    replaced = {o.unit for o in orders} - {o.unit for o in late_orders(orders, now)}
    return [order for order in plan if order.unit not in replaced]


def in_time_order(sequence: Sequence[Order]) -> list[Order]:
    """An entity's orders, with each timed one, and the untimed that follow it, in its place."""
    if len(sequence) == 1:
        return list(sequence)
    times, time = [], -1.0
    named: dict[str | None, float] = {}
    for order in sequence:
        if order.at is not None:
            time = max([order.at, *(named.get(name, 0) for name in order.awaited)])
        named[order.name] = time
        times.append(time)
    return [sequence[place] for place in sorted(range(len(times)), key=times.__getitem__)]


def not_waiting_for(order: Order, gone: Collection[str], now: float) -> Order:
    """The order, now that those with these names count as done from the start."""
    if not any(name in gone for name in order.awaited):
        return order
    order = replace(order, after=", ".join(n for n in order.awaited if n not in gone) or None)
    return order if order.waits else replace(order, at=now)


def forces(scenario: Scenario) -> set[str]:
    """The names of all whose losses an order may wait for."""
    groups = (entity.group for entity in scenario.entities if entity.group)
    return {*scenario.by_id, *groups, *(side.name for side in scenario.sides)}


def subject(order: Order, name: str) -> str:
    """How a message about an order to the unit of this name begins."""
    return f"line {order.line}: " * bool(order.line) + f"the order to {name[:100]!r}"


def check_plan(
    orders: Sequence[Order], scenario: Scenario, others: Sequence[Order] = ()
) -> list[str]:
    """Refuse orders to single entities that cannot be played. Returns notes on doubtful ones.

    `others` are played beside them, unless they are replaced, and may be waited for. Names must be
    exact.
    """
    check_limit("orders in a plan", len(orders), limits.PLAN_ORDERS)
    played = sequences([*not_replaced(others, orders, scenario.time), *orders])
    plan = [order for sequence in played.values() for order in sequence]
    _check_names(orders, scenario, {order.name for order in plan if order.name})
    for before, order in pairwise(plan):
        if before.unit == order.unit and not (order.waits or before.ends):
            raise InputError(
                f"{_about(order, scenario)}: it would never start, since the order before it, to "
                f"{before.kind}, never ends. Give that one a duration or until, or this one at, "
                "after or when"
            )
    if not any(order.after for order in plan):
        return []
    _check_sides(plan, scenario)
    _check_loops(plan, scenario)
    notes = []
    if gone := {name for order in plan for name in order.awaited} - {o.name for o in plan}:
        notes.append(not_waited_for(gone))
    if stuck := [order for order in _stuck(plan) if order.after]:
        names = listed(dict.fromkeys(f"{order.unit} after {order.after}" for order in stuck))
        notes.append(f"Waits for an order that only a death can end: {names}.")
    return notes


def not_waited_for(names: Iterable[str]) -> str:
    """The note on names that are waited for, and that no order has any more."""
    return f"Not waited for, since nobody is left with it: {listed(sorted(names))}."


def _about(order: Order, scenario: Scenario) -> str:
    entity = scenario.by_id.get(order.unit)
    return subject(order, entity.name if entity else order.unit)


def _check_names(orders: Sequence[Order], scenario: Scenario, names: set[str]) -> None:
    waiting = {(o.after, o.when): o for o in reversed(orders) if o.after or o.when}
    if not waiting:
        return
    areas = {area.name for area in scenario.areas if area.name}
    known = {"order": names, "force": forces(scenario), "area": areas}
    for order in reversed(waiting.values()):
        _, force, area = condition_of(order.when or "contact")
        with naming(_about(order, scenario)):
            awaited = (("order", name) for name in order.awaited)
            for kind, name in (*awaited, ("force", force), ("area", area)):
                if name and name not in known[kind]:
                    raise unknown(kind, name[:100], sorted(known[kind])[:MAX_CANDIDATES])


def _check_sides(plan: Sequence[Order], scenario: Scenario) -> None:
    """Nobody knows when an enemy's order is done."""
    doers: defaultdict[str | None, dict[str, Entity]] = defaultdict(dict)
    placed = [(order, scenario.by_id[order.unit]) for order in plan if order.unit in scenario.by_id]
    for order, entity in placed:
        doers[order.name][entity.side] = entity
    for order, entity in placed:
        for name in order.awaited:
            if {scenario.hostile(entity, other) for other in doers[name].values()} == {True}:
                raise InputError(
                    f"{_about(order, scenario)}: it waits for {name!r:.100}, which is an order to "
                    "its enemy, and cannot know when that is done. Use at or when"
                )


def _check_loops(plan: Sequence[Order], scenario: Scenario) -> None:
    """An order comes after the one before it, and after each name that it waits for."""
    graph: TopologicalSorter[int | str] = TopologicalSorter()
    for place, order in enumerate(plan):
        graph.add(place, *order.awaited)
        if order.name:
            graph.add(order.name, place)
        if place and (before := plan[place - 1]).unit == order.unit:
            graph.add(place, place - 1)
            if before.name in order.awaited and not before.ends:
                raise InputError(
                    f"{_about(order, scenario)}: the plan loops: it waits for {before.name!r:.100}"
                    ", which ends only when it starts. Give that one a duration or until"
                )
    try:
        graph.prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        names = [node for node in cycle[1:] if isinstance(node, str)]
        first = next(plan[a] for a, b in pairwise(cycle) if b == names[0])
        raise InputError(
            f"{_about(first, scenario)}: the plan loops: it waits for {listed(names)}, which "
            "cannot be done before it starts"
        ) from None


def _stuck(plan: Sequence[Order]) -> list[Order]:
    """The orders that never start while everybody lives, even if all times and conditions come."""
    undone = Counter(order.name for order in plan)
    waiters: defaultdict[str | None, list[int]] = defaultdict(list)
    needs = []  # how many things each order still waits for
    for place, order in enumerate(plan):
        names = {name for name in order.awaited if name in undone}
        for name in names:
            waiters[name].append(place)
        follows = not order.waits and place > 0 and plan[place - 1].unit == order.unit
        needs.append(len(names) + follows)
    started, done = [place for place, count in enumerate(needs) if not count], set()
    for place in started:
        unit, last = plan[place].unit, place if plan[place].ends else place - 1
        while last >= 0 and plan[last].unit == unit and last not in done:  # or replaced
            done.add(last)
            undone[plan[last].name] -= 1
            freed = [] if undone[plan[last].name] else [*waiters[plan[last].name]]
            if last + 1 < len(plan) and plan[last + 1].unit == unit and not plan[last + 1].waits:
                freed.append(last + 1)
            for other in freed:
                needs[other] -= 1
                if not needs[other]:
                    started.append(other)
            last -= 1
    return [order for order, count in zip(plan, needs, strict=True) if count]
