"""The orders of a decide result: for each entity, by group in words, and as XML."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engagement import words
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.parts import Directive
from mcts_server.engine.decision import Option
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import write_orders
from mcts_server.simulators.environment import environment

_OPTIONS = 4000  # in all; a large force has fewer alternatives for each entity
_ALTERNATIVES = 3  # for each group
_CHECKS, _FEWEST_CHECKS = 50, 4  # runs

Options = Sequence[Sequence[Option]]
"""For each part of an action, those that the search weighed."""


def without_idle_orders(
    model: Engagement, action: Sequence[Directive], options: Options, seeds: np.ndarray
) -> tuple[Sequence[Directive], Options]:
    """The action and the options, with the default for each part that does as well with it.

    A part is left to the default if fresh runs show no difference at all, or if the search rated
    the default higher and they agree. Theirs is then the figure that is shown. They take the first
    few `seeds`, so as to be no more in all than the seeds.
    """
    parts = model.asked(model.blank)
    seeds = seeds[: min(_CHECKS, len(seeds) // (1 + sum(part.leaf for part in parts)))]
    if len(seeds) < _FEWEST_CHECKS:
        return action, options
    runs = environment(model).runs()

    def play(directives: Sequence[Directive]) -> np.ndarray:
        numbers = np.array([*map(model.number, directives)], np.int32)
        return runs.play(seeds, np.tile(numbers, (len(seeds), 1))).returns[:, 0]

    action, options, returns, in_force = list(action), list(options), play(action), {}
    for at, (part, directive) in enumerate(zip(parts, action, strict=True)):
        inherits = part.members[0] in in_force
        if directive.kind != "carry_on":
            in_force |= dict.fromkeys(part.members, directive)
        told = in_force.get(part.members[0])
        if not part.leaf or not told or told.kind == "route" or told.aim == "objective":
            continue
        default = Directive(part.name, "route" if inherits else "carry_on")
        without = play([*action[:at], default, *action[at + 1 :]])
        chosen, loss = options[at][0].mean or 0.0, float(np.mean(returns - without))
        rated = [o for o in options[at] if o.action == default and (o.mean or 0) > chosen]
        adopted = np.array_equal(without, returns) or (rated and loss <= 0)
        if adopted or rated:
            others = [o for o in options[at] if o.action != default]
            options[at] = [
                *others,
                Option(default, len(seeds), chosen - loss, options[at][0].stderr),
            ]
        if adopted:
            action[at], returns = default, without
    return tuple(action), options


def orders_in_words(
    model: Engagement, action: Sequence[Directive], options: Options
) -> dict[str, Any]:
    """The keys of a result that say who is to do what."""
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
            tried = sorted(tried, key=lambda o: (o.action != directive, -(o.mean or 0)))
            weighed |= dict.fromkeys(part.members, tried)
            rivals = {told: tried[0]}
            for option in tried[1:]:
                rival = (
                    inherited if inherited and option.action.kind == "carry_on" else option.action
                )
                if option.visits and len(rivals) <= _ALTERNATIVES:
                    rivals.setdefault(_alternative(model, rival, numbers[0]), option)
            alternatives = [{"words": w, **_figures(o)} for w, o in rivals.items() if w != told]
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


def _alternative(model: Engagement, rival: Directive, number: int) -> str:
    """What another directive would have had an entity do."""
    if rival.kind not in ("carry_on", "route"):
        return words.infinitive(rival, model.names)
    entity, order = (
        model.entities[number],
        model.order_book.order(model.forces, model.blank, number),
    )
    order = order if rival.kind == "carry_on" else Order(entity.id, kind="route")
    return words.continuing(order, bool(entity.route), model.names)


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
