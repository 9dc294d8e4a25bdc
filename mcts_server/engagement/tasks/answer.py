"""The orders of a decide result: for each entity, by group in words, and as XML."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mcts_server.engagement.command import words
from mcts_server.engagement.command.parts import Directive, Part
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.tasks.firmness import Weighed, Worth, by_part, changed_places
from mcts_server.engine.decision import Decision, Option
from mcts_server.native import Rng
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import shows_routes, write_orders

_OPTIONS = 4000  # in all; a large force has fewer alternatives for each entity
_ALTERNATIVES = 3  # for each group


def orders_in_words(model: Engagement, decision: Decision, weighed: Weighed) -> dict[str, Any]:
    """The keys of a result that say who is to do what, when only some of a decision is taken."""
    action, proposed = weighed.action, changed_places(model, decision.action)
    start = model.initial_state(Rng(0))
    after = model.ordered(start, action)
    changed, numbers = (after.orders != start.orders).tolist(), model.roster.numbers
    commanded = [e for e in model.picture.own if e.takes_orders]
    given = {e.id: model.order_book.order(after, numbers[e.id]) for e in commanded}
    for order in [order for order in given.values() if order.kind == "withdraw"]:
        given[order.unit] = replace(order, x=None, y=None)  # its refuge moves as the enemy does
    # One with no route is told to hold, unless it may have a route that the document does not show.
    for e in commanded if shows_routes(model.scenario) else ():
        if given[e.id].kind == "route" and not (e.route or e.hold_fire) and "hold" in model.kinds:
            given[e.id] = Order(e.id)
    groups: list[dict[str, Any]] = []
    options: dict[str, list[Option]] = {}
    for place, (part, own, inherited) in enumerate(by_part(model, decision.action)):
        if not part.leaf:
            continue
        moved = [id for id in part.members if changed[numbers[id]]]
        directive = (inherited if own.kind == "carry_on" else own) if moved else None
        if place in proposed and not moved:
            own = Directive(part.name, "route" if inherited else "carry_on")
        told = _told(model, given[(moved or part.members)[0]], directive)
        tried, worth = _ranked(decision.parts[place], own), weighed.worth.get(place)
        options |= dict.fromkeys(part.members, tried)
        groups.append(
            {"name": model.names.get(part.name, part.name), "units": list(part.members)}
            | {"words": told, "changed": bool(moved), **_figures(tried[0])}
            | {"firm": worth and worth.firm, "matters": worth and worth.matters.json()}
            | {"alternatives": _alternatives(model, part, inherited, tried[1:], told, worth)}
        )
    in_file = list(given.values())
    told_to = {id for id in given if changed[numbers[id]] and "route" in model.kinds}
    orders = [order for order in in_file if order.kind != "route" or order.unit in told_to]
    most = max(2, _OPTIONS // len(in_file))
    return {
        "orders": [order.json() for order in orders],
        "carry_on": [
            order.unit for order in in_file if order.kind == "route" and order.unit not in told_to
        ],
        "groups": sorted(groups, key=lambda group: not group["changed"]),
        "directives": [directive._asdict() for directive in action],
        "options": [row for o in in_file for row in _options(o, options.get(o.unit, ())[:most])],
        "names": {
            e.id: e.name for e in (*model.picture.own, *model.picture.contacts) if e.name != e.id
        },
        "orders_xml": write_orders(model.scenario, orders).decode(),
    }


def _ranked(options: Sequence[Option], own: Directive) -> list[Option]:
    """A part's own option, tried or not, and then the others from the best down."""
    first = next((o for o in options if o.action == own), Option(own, 0, None, None))
    return [first, *sorted((o for o in options if o is not first), key=lambda o: -(o.mean or 0))]


def _told(model: Engagement, order: Order, directive: Directive | None) -> str:
    """What a part is to do, from the order of one of its entities and the directive behind it."""
    if not directive or directive.kind != order.kind:
        return words.continuing(order, bool(model.scenario.by_id[order.unit].route), model.names)
    if order.kind == "attack" and directive.unit == order.unit:
        directive = Directive(order.unit, "attack", order.target, order.weapon)
    return words.infinitive(directive, model.names) + words.particulars(order)


def _alternatives(
    model: Engagement,
    part: Part,
    inherited: Directive | None,
    tried: Sequence[Option],
    told: str,
    worth: Worth | None,
) -> list[dict[str, Any]]:
    """The first few options that would have had a part do something else than it is `told`."""
    found: dict[str, Option] = {}
    for option in tried:
        rival = inherited if inherited and option.action.kind == "carry_on" else option.action
        if inherited and rival is inherited and not model.offers(part, inherited):
            continue
        text = words.infinitive(rival, model.names)
        if rival.kind in ("carry_on", "route"):
            order = model.order_book.order(model.blank, model.roster.numbers[part.members[0]])
            text = _told(
                model, order if rival.kind == "carry_on" else Order(order.unit, kind="route"), None
            )
        if option.visits and text != told and len(found) < _ALTERNATIVES:
            found.setdefault(text, option)
    measured = {}
    if worth and worth.rival and worth.rival_loses:
        figures = {"loses": worth.rival_loses.json(), "as_good": worth.rival_is_as_good}
        measured[words.infinitive(worth.rival, model.names)] = figures
    return [{"words": text, **_figures(o), **measured.get(text, {})} for text, o in found.items()]


def _figures(option: Option) -> dict[str, Any]:
    return {"visits": option.visits, "mean": option.mean, "stderr": option.stderr}


def _options(order: Order, tried: Sequence[Option]) -> list[dict[str, Any]]:
    """An entity's own order, and then the other directives that its part might have had."""
    rows: list[dict[str, Any]] = []
    for option in tried:
        _, kind, aim, weapon = option.action
        target = aim if weapon else None
        if not rows:
            kind, target, weapon = order.kind, order.target, order.weapon
        row = {"unit": order.unit, "kind": kind, "target": target, "weapon": weapon}
        rows.append(row | _figures(option) | {"carry_on": kind in ("carry_on", "route")})
    return rows
