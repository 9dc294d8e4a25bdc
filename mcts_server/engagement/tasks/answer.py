"""The orders of a decide result: for each entity, by group in words, and as XML."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcts_server.engagement.command import words
from mcts_server.engagement.command.parts import Directive, Part
from mcts_server.engagement.model import Engagement
from mcts_server.engine.decision import Decision, Option
from mcts_server.idle_parts import Fallback, without_idle_parts
from mcts_server.native import Rng
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import shows_routes, write_orders
from mcts_server.simulators.environment import environment
from mcts_server.statistics import seeds

_OPTIONS = 4000  # in all; a large force has fewer alternatives for each entity
_ALTERNATIVES = 3  # for each group
_CHECKS, _FEWEST_CHECKS = 50, 4  # runs

Options = Sequence[Sequence[Option]]
"""For each part of an action, those that the search weighed."""


def without_idle_orders(
    model: Engagement, decision: Decision, most_runs: int
) -> tuple[Sequence[Directive], Options]:
    """A decision's action and options, with the default for each part that does as well with it.

    A part is left to the default if fresh runs show no difference at all, or if the search rated
    the default higher and they agree. Theirs is then the figure that is shown.
    """
    options = list(decision.parts)
    count = min(_CHECKS, most_runs // (1 + sum(part.leaf for part in model.parts)))
    if count < _FEWEST_CHECKS:
        return decision.action, options
    runs, fresh = environment(model).runs(), seeds(decision.seed, 1, 0, count)

    def play(directives: Sequence[Directive]) -> np.ndarray:
        numbers = np.array([*map(model.number, directives)], np.int32)
        return runs.play(fresh, np.tile(numbers, (count, 1))).returns[:, 0]

    fallbacks = list(_defaults(model, decision))
    action, losses = without_idle_parts(decision.action, fallbacks, play)
    for at, default, rated in fallbacks:
        if rated or action[at] == default:
            chosen = options[at][0]
            measured = Option(default, count, (chosen.mean or 0.0) - losses[at], chosen.stderr)
            options[at] = (*(o for o in options[at] if o.action != default), measured)
    return action, options


def _defaults(model: Engagement, decision: Decision) -> Iterator[Fallback]:
    """The default of each part that has other orders; suspect, if the search rated it higher."""
    for at, (part, own, inherited) in enumerate(_by_part(model, decision.action)):
        told = inherited if own.kind == "carry_on" else own
        if part.leaf and told and told.kind != "route" and told.aim != "objective":
            default = Directive(part.name, "route" if inherited else "carry_on")
            chosen, *others = decision.parts[at]
            rated = any(o.action == default and (o.mean or 0) > (chosen.mean or 0) for o in others)
            yield Fallback(at, default, rated)


def _by_part(
    model: Engagement, action: Sequence[Directive]
) -> Iterator[tuple[Part, Directive, Directive | None]]:
    """Each part, with its own directive, and the last before it that gave its entities orders."""
    in_force: dict[str, Directive] = {}
    for part, directive in zip(model.asked(model.blank), action, strict=True):
        yield part, directive, in_force.get(part.members[0])
        if directive.kind != "carry_on":
            in_force |= dict.fromkeys(part.members, directive)


def orders_in_words(
    model: Engagement, action: Sequence[Directive], options: Options
) -> dict[str, Any]:
    """The keys of a result that say who is to do what."""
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
    weighed: dict[str, list[Option]] = {}
    for (part, own, inherited), tried in zip(_by_part(model, action), options, strict=True):
        if part.leaf:
            moved = [id for id in part.members if changed[numbers[id]]]
            directive = (inherited if own.kind == "carry_on" else own) if moved else None
            told = _told(model, given[(moved or part.members)[0]], directive)
            tried = sorted(tried, key=lambda o: (o.action != own, -(o.mean or 0)))
            weighed |= dict.fromkeys(part.members, tried)
            group = {"name": model.names.get(part.name, part.name), "units": list(part.members)}
            others = _alternatives(model, part, inherited, tried[1:], told)
            verdict = {"words": told, "changed": bool(moved), **_figures(tried[0])}
            groups.append({**group, **verdict, "alternatives": others})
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
        "options": [row for o in in_file for row in _options(o, weighed.get(o.unit, ())[:most])],
        "names": {
            e.id: e.name for e in (*model.picture.own, *model.picture.contacts) if e.name != e.id
        },
        "orders_xml": write_orders(model.scenario, orders).decode(),
    }


def _told(model: Engagement, order: Order, directive: Directive | None) -> str:
    """What a part is to do, from the order of one of its entities and the directive behind it."""
    if not directive or directive.kind != order.kind:
        return words.continuing(order, bool(model.scenario.by_id[order.unit].route), model.names)
    if order.kind == "attack" and directive.unit == order.unit:
        directive = Directive(order.unit, "attack", order.target, order.weapon)
    return words.infinitive(directive, model.names) + words.particulars(order)


def _alternatives(
    model: Engagement, part: Part, inherited: Directive | None, tried: Sequence[Option], told: str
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
    return [{"words": text, **_figures(option)} for text, option in found.items()]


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
