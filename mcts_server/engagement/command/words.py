"""Entities and directives in a commander's words."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mcts_server.engagement.command.options import WORDS
from mcts_server.engagement.command.parts import Directive
from mcts_server.scenario.orders import Order
from mcts_server.scenario.types import Entity

ON_PLAN = "keep to the plan"


def people_names(entities: Sequence[Entity]) -> dict[str, str]:
    """What to call each entity. A name that repeats gets the start of the id, or all of it."""
    uses = Counter(e.name for e in entities) + Counter((e.name, e.id[:8]) for e in entities)
    return {
        e.id: e.name
        if uses[e.name] == 1
        else f"{e.name} ({e.id[:8] if uses[e.name, e.id[:8]] == 1 else e.id})"
        for e in entities
    }


def infinitive(directive: Directive, names: Mapping[str, str]) -> str:
    """What a directive tells its part to do, such as "attack Tank 2 with missiles"."""
    _, kind, aim, weapon, pace = directive
    if pace < 1:
        what = "move" if kind == "route" else infinitive(directive._replace(pace=1), names)
        return f"{what} at {100 * pace:.3g}% of full speed"
    if weapon is not None:
        return f"attack {names.get(aim or '', aim)} with {weapon}"
    return WORDS.get((kind, aim)) or (f"fire only on {aim}" if aim else kind)


def sentence(directive: Directive, names: Mapping[str, str], form: str = "present") -> str:
    """ "Scout withdraws" or, as a "gerund", "having Scout withdraw"."""
    who, words = names.get(directive.unit, directive.unit), infinitive(directive, names)
    if form == "gerund":
        return f"{'letting' if directive.kind == 'carry_on' else 'having'} {who} {words}"
    verb, _, rest = words.partition(" ")
    verb = {"carry": "carries", "go": "goes", "ambush": "ambushes"}.get(verb, verb + "s")
    return f"{who} {verb} {rest}".rstrip()


def particulars(order: Order) -> str:
    """The range at which an order opens fire, or the time at which it ends, to follow its words."""
    if order.open_at is not None:
        return f" ({order.open_at:,.0f} m)"
    return "" if order.until is None else f" (until {order.until:,.0f} s)"


def slowly(*orders: Order) -> str:
    """The highest limit that a part's orders put on its speed, to follow their words."""
    order = max(orders, key=lambda order: order.speed or 0)
    if order.speed is None:
        return ""
    stays = order.kind == "hold" and order.until is None
    return f", and {'make any withdrawal' if stays else 'go'} no faster than {order.speed:.2g} m/s"


def continuing(order: Order, moving: bool, names: Mapping[str, str]) -> str:
    """What it means for an entity with this order to carry on."""
    if order.kind == "route" and not moving:
        return "hold"
    if order.kind == "attack":
        return f"go on attacking {names[order.target or '']}"
    if order.kind == "move":
        return "go on to its destination"
    aim = " and ".join(order.types) if order.kind == "fire_only" and order.types else None
    return infinitive(Directive(order.unit, order.kind, aim), names)
