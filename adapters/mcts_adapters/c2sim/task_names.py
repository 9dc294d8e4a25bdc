"""The `Name` of a task that we write. It says exactly what the standard has no element for."""

import re
from typing import Any

from mcts_adapters.c2sim.locations import ON_ROUTE
from mcts_server.scenario import Order

# For each kind of order, its TaskActionCode, and the Name by which it is told from others with it.
TASKS = {
    "attack": ("ATTACK", "Attack"),
    "hold": ("HoldInPlace", "Hold"),
    "move": ("MoveToLocation", "Move"),
    "withdraw": ("WITHDR", "Withdraw"),
    "stand_off": ("DELAY", "Stand off"),
    "assault": ("ATTACK", "Assault"),
    "react": ("GUARD", "React to contact"),
    "fire_only": ("HoldInPlace", "Choose targets"),
    "hold_fire": ("HoldInPlace", "Hold fire"),
    "route": ("ReportPosition", "Carry on"),  # the standard has no code for it; this stops nothing
}
_KINDS = {task: kind for kind, task in TASKS.items()}
_KINDS |= {(code, TASKS[k][1]): k for k in ON_ROUTE for code in ("MoveToLocation", "HoldInPlace")}
_NUMBERS = {
    "open_at": ", opening fire at {} m",
    "speed": ", no faster than {} m/s",
    "at": ", at {} s",
    "until": ", until {} s",
    "duration": ", for {} s",
}
_NUMBER = r"(?P<{}>\d+(\.\d+)?(e[-+]?\d+)?)"
_NAME = re.compile(
    r"(?P<task>[^,]*?)( with (?P<weapon>.+?))?"
    + "".join(f"({words.format(_NUMBER.format(field))})?" for field, words in _NUMBERS.items())
    + r"(, named (?P<name>[^,]+))?(?P<after>(, after [^,]+)+)?(, when (?P<when>.+?))?"
    + r"(, only on (?P<types>.+))?"
)


def particulars(order: Order) -> str:
    """What follows the name of its kind."""
    text = f" with {order.weapon}" if order.weapon else ""
    for field, words in _NUMBERS.items():
        if (number := getattr(order, field)) is not None:
            text += words.format(str(number).removesuffix(".0"))
    text += f", named {order.name}" if order.name else ""
    text += "".join(f", after {name}" for name in order.awaited)
    text += f", when {order.when}" if order.when else ""
    return text + (f", only on {'; '.join(order.types)}" if order.types else "")


def as_written(code: str, name: str) -> dict[str, Any]:
    """The fields of the order in a task that we wrote; none for any other."""
    parts = _NAME.fullmatch(name[:1000])
    if not parts or (code, parts["task"]) not in _KINDS:
        return {}
    return {
        "kind": _KINDS[code, parts["task"]],
        "types": parts["types"] and tuple(parts["types"].split("; ")),
        "after": parts["after"] and parts["after"].split(", after ")[1:],
        **{field: parts[field] for field in ("weapon", "name", "when")},
        **{field: float(parts[field]) for field in _NUMBERS if parts[field]},
    }
