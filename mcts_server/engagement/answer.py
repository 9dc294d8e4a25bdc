"""The orders of a decide result: for each entity, by group in words, and as XML."""

from collections.abc import Sequence
from typing import Any

from mcts_server.engagement import words
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.parts import Directive
from mcts_server.engine.decision import Option
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import write_orders

_OPTIONS = 4000  # in all; a large force has fewer alternatives for each entity
_ALTERNATIVES = 3  # for each group


def orders_in_words(
    model: Engagement, action: Sequence[Directive], options: Sequence[Sequence[Option]]
) -> dict[str, Any]:
    """The keys of a result that say who is to do what. `options` are the search's, by part."""
    start, names = model.blank, model.names
    after = model.ordered(start, action)
    changed = (after.orders != start.orders).tolist()
    own = [(n, e) for n, e in enumerate(model.roster.side(0)) if e.takes_orders]
    given = {e.id: model.order_book.order(model.forces, after, n) for n, e in own}
    for _, e in own:  # callers that know only attack and hold expect an order for such an entity
        if given[e.id].kind == "route" and not (e.route or e.hold_fire) and "hold" in model.kinds:
            given[e.id] = Order(e.id)
    groups, weighed, in_force = [], {}, {}
    for part, directive, tried in zip(model.asked(start), action, options, strict=True):
        inherited = in_force.get(part.members[0])
        if directive.kind != "carry_on":
            in_force |= dict.fromkeys(part.members, directive)
        if part.leaf:
            numbers = [model.roster.numbers[id] for id in part.members]
            moved = [number for number in numbers if changed[number]]
            entity = model.entities[(moved or numbers)[0]]
            told = _told(model, given[entity.id], in_force.get(entity.id) if moved else None)
            tried = sorted(tried, key=lambda option: option.action != directive)
            weighed |= dict.fromkeys(part.members, tried)
            rivals = [
                o for o in tried[1:] if o.visits and not _repeats(o.action, inherited, directive)
            ]
            alternatives = [
                {"words": _alternative(o.action, inherited, names), **_figures(o)}
                for o in rivals[:_ALTERNATIVES]
            ]
            group = {"name": names.get(part.name, part.name), "units": list(part.members)}
            group |= {"words": told, "changed": bool(moved), **_figures(tried[0])}
            groups.append(group | {"alternatives": alternatives})
    in_file = [given[e.id] for e in model.picture.own if e.id in given]
    orders = [order for order in in_file if order.kind != "route"]
    most = max(2, _OPTIONS // len(in_file))
    return {
        "orders": [order._asdict() for order in orders],
        "carry_on": [order.unit for order in in_file if order.kind == "route"],
        "groups": sorted(groups, key=lambda group: not group["changed"]),
        "directives": [directive._asdict() for directive in action],
        "options": [row for o in in_file for row in _options(o, weighed.get(o.unit, ())[:most])],
        "names": {
            e.id: e.name for e in (*model.picture.own, *model.picture.contacts) if e.name != e.id
        },
        "orders_xml": write_orders(model.scenario, orders).decode(),
    }


def _told(model: Engagement, order: Order, directive: Directive | None) -> str:
    """What a group is to do, from the order of one of its entities and the directive behind it."""
    alone = directive and order.kind == "attack" and directive.unit == order.unit
    if directive and directive.kind == order.kind and not alone:
        return words.infinitive(directive, model.names)
    if alone:
        return words.infinitive(
            Directive(order.unit, "attack", order.target, order.weapon), model.names
        )
    return words.continuing(order, bool(model.scenario.by_id[order.unit].route), model.names)


def _repeats(rival: Directive, inherited: Directive | None, chosen: Directive) -> bool:
    """Whether an option comes to the same as the part's carrying on."""
    same = rival[1:] == inherited[1:] if inherited else rival.kind == "route"
    return same and (chosen.kind == "carry_on" or not inherited)


def _alternative(rival: Directive, inherited: Directive | None, names: dict[str, str]) -> str:
    return words.infinitive(inherited if inherited and rival.kind == "carry_on" else rival, names)


def _figures(option: Option) -> dict[str, Any]:
    return {"visits": option.visits, "mean": option.mean, "stderr": option.stderr}


def _options(order: Order, tried: Sequence[Option]) -> list[dict[str, Any]]:
    """An entity's own order, and then the other directives that its part might have had."""
    rows = []
    for option in tried:
        _, kind, aim, weapon = option.action
        target = aim if weapon else None
        if not rows:
            kind, target, weapon = order.kind, order.target, order.weapon
        row = {"unit": order.unit, "kind": kind, "target": target, "weapon": weapon}
        rows.append(row | _figures(option) | {"carry_on": kind in ("carry_on", "route")})
    return rows
