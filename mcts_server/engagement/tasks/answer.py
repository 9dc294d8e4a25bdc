"""The orders of a decide result: for each entity, by group in words, and as XML."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from mcts_server.engagement.battle.state import State
from mcts_server.engagement.command import words
from mcts_server.engagement.command.options import AWAIT, KEYS, TELL
from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.tasks.firmness import Command, Worth, by_part, changed_places
from mcts_server.engine.decision import Option
from mcts_server.idle_parts import Action, with_part
from mcts_server.native import Rng
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import shows_routes, write_orders

_OPTIONS = 4000  # in all; a large force has fewer alternatives for each entity
_ALTERNATIVES = 3  # for each group


class _Told(NamedTuple):
    """What becomes of one entity."""

    order: Order
    is_given: bool  # or else it carries on
    options: Sequence[Option] = ()


def orders_in_words(model: Engagement, commands: Sequence[Command]) -> dict[str, Any]:
    """The keys of a result that say who is to do what."""
    start, numbers = model.initial_state(Rng(0)), model.roster.numbers
    own = (e for e in model.picture.own if e.takes_orders)
    told = {e.id: _unchanged(model, start, numbers[e.id]) for e in own}
    groups = [group for command in commands for group in _groups(command, told)]
    orders = [each.order for each in told.values() if each.is_given]
    most, targets = max(2, _OPTIONS // len(told)), {order.target for order in orders}
    named = (
        *model.picture.own,
        *model.picture.contacts,
        *(e for e in model.entities if e.id in targets),
    )
    return {
        "orders": [order.json() for order in orders],
        "carry_on": [id for id, each in told.items() if not each.is_given],
        "groups": sorted(groups, key=lambda group: not group["changed"]),
        "directives": [d._asdict() for command in commands for d in command.weighed.action],
        "options": [row for t in told.values() for row in _options(t.order, t.options[:most])],
        "names": {e.id: e.name for e in named if e.name != e.id},
        "orders_xml": write_orders(model.scenario, orders).decode(),
    }


def _order(model: Engagement, state: State, number: int) -> Order:
    """An entity's, as it is written. One with no route is told to hold, unless it may have a route
    that the document does not show."""
    order, entity = model.order_book.order(state, number), model.entities[number]
    if order.kind == "withdraw":
        return replace(order, x=None, y=None)  # its refuge moves as the enemy does
    stays = order.kind == "route" and not (entity.route or entity.hold_fire)
    return (
        Order(entity.id, speed=order.speed)
        if stays and "hold" in model.kinds and shows_routes(model.scenario)
        else order
    )


def _on_arrival(model: Engagement, order: Order) -> Order:
    """A new order starts once the side's order delay has passed."""
    if not model.order_delay:
        return order
    at = model.scenario.time + model.order_delay
    return replace(order, at=at if order.until is None else min(at, order.until))


def _unchanged(model: Engagement, start: State, number: int) -> _Told:
    """An order would take an entity off its plan, so one that has any is given none."""
    if (id := model.entities[number].id) in model.planned:
        return _Told(Order(id, kind="route"), False)
    order = _order(model, start, number)
    return _Told(order, order.kind != "route")


def _groups(command: Command, told: dict[str, _Told]) -> Iterator[dict[str, Any]]:
    """Those of one commander. What he tells their entities is put in `told`."""
    model, decision, weighed = command
    start, proposed = model.initial_state(Rng(0)), changed_places(model, decision.action)
    after = model.ordered(start, weighed.action)
    changed, numbers = model.changed(start, after).tolist(), model.roster.numbers
    for place, (part, own, inherited) in enumerate(by_part(model, decision.action)):
        if not part.leaf:
            continue
        moved = [id for id in part.members if changed[numbers[id]]]
        for id in moved:
            order = _on_arrival(model, _order(model, after, numbers[id]))
            told[id] = _Told(order, order.kind != "route" or "route" in model.kinds)
        directive = (inherited if own.kind == "carry_on" else own) if moved else None
        if place in proposed and not moved:
            own = Directive(part.name, "route" if inherited else "carry_on")
        orders = [told[id].order for id in moved or part.members]
        text = _told(model, orders[0], directive) + words.slowly(*orders)
        tried, worth = _ranked(decision.parts[place], own), weighed.worth.get(place)
        told |= {id: told[id]._replace(options=tried) for id in part.members}
        say = partial(_instead, model, decision.action, place)
        yield (
            {"name": model.names.get(part.name, part.name), "units": list(part.members)}
            | {"words": text, "changed": bool(moved), **_figures(tried[0])}
            | {"firm": worth and worth.firm, "matters": worth and worth.matters.json()}
            | {"alternatives": _alternatives(say, tried[1:], text, worth)}
        )


def _ranked(options: Sequence[Option], own: Directive) -> list[Option]:
    """A part's own option, tried or not, and then the others from the best down."""
    first = next((o for o in options if o.action == own), Option(own, 0, None, None))
    return [first, *sorted((o for o in options if o is not first), key=lambda o: -(o.mean or 0))]


def _told(model: Engagement, order: Order, directive: Directive | None) -> str:
    """What a part is to do, from the order of one of its entities and the directive behind it."""
    if not directive and order.unit in model.planned:
        return words.ON_PLAN
    if directive and directive[1:3] == KEYS[AWAIT] and order.kind == "move":  # it is the scout
        directive = Directive(order.unit, *KEYS[TELL])
    if not directive or directive.kind != order.kind:
        return words.continuing(order, bool(model.scenario.by_id[order.unit].route), model.names)
    if order.kind == "attack" and directive.unit == order.unit:
        directive = Directive(order.unit, "attack", order.target, order.weapon)
    return words.infinitive(directive._replace(pace=1), model.names) + words.particulars(order)


def _instead(model: Engagement, action: Action, place: int, other: Directive) -> str | None:
    """What a part would do, and how fast, with another directive in its place in an action. None
    if that leaves it with one that it could not be given itself."""
    action = with_part(action, place, other)
    part, _, inherited = list(by_part(model, action))[place]
    rival = inherited if inherited and other.kind == "carry_on" else other
    if rival is inherited and not model.offers(part, rival):
        return None
    numbers = [model.roster.numbers[id] for id in part.members]
    if rival.kind == "carry_on":
        return _told(model, model.order_book.order(model.blank, numbers[0]), None)
    if rival.kind == "route":
        routed = bool(model.scenario.by_id[part.members[0]].route)
        text = words.continuing(Order(part.members[0], kind="route"), routed, model.names)
    else:
        text = words.infinitive(rival._replace(pace=1), model.names)
    if all(directive.pace == 1 for directive in action):
        return text
    after = model.ordered(model.initial_state(Rng(0)), action)
    return text + words.slowly(*(_order(model, after, number) for number in numbers))


def _alternatives(
    say: Callable[[Directive], str | None], tried: Sequence[Option], told: str, worth: Worth | None
) -> list[dict[str, Any]]:
    """The first few options that would have had a part do something else than it is `told`."""
    found: dict[str, Option] = {}
    for option in tried:
        text = option.visits and len(found) < _ALTERNATIVES and say(option.action)
        if text and text != told:
            found.setdefault(text, option)
    measured = {}
    if worth and worth.rival and worth.rival_loses:
        figures = {"loses": worth.rival_loses.json(), "as_good": worth.rival_is_as_good}
        measured[say(worth.rival)] = figures
    return [{"words": text, **_figures(o), **measured.get(text, {})} for text, o in found.items()]


def _figures(option: Option) -> dict[str, Any]:
    return {"visits": option.visits, "mean": option.mean, "stderr": option.stderr}


def _options(order: Order, tried: Sequence[Option]) -> list[dict[str, Any]]:
    """An entity's own order, and then the other directives that its part might have had."""
    rows: list[dict[str, Any]] = []
    for option in tried:
        _, kind, aim, weapon, _ = option.action
        target = aim if weapon else None
        if not rows:
            kind, target, weapon = order.kind, order.target, order.weapon
        row = {"unit": order.unit, "kind": kind, "target": target, "weapon": weapon}
        rows.append(row | _figures(option) | {"carry_on": kind in ("carry_on", "route")})
    return rows
