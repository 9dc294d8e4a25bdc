"""Keeps a scenario's numbers finite and in range, so that compiled code can trust them."""

from mcts_server import limits
from mcts_server.errors import InputError, LimitError


def check(name: str, value: float, low: float = 0, high: float = limits.MAGNITUDE) -> None:
    """Refuse a value outside its range, or one that is not a number."""
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


def check_point(x: float, y: float) -> None:
    """Refuse a point that is not on the map."""
    check("x", x, -limits.MAGNITUDE)
    check("y", y, -limits.MAGNITUDE)


def check_limit(things: str, count: int, limit: int) -> None:
    """Refuse more things than their limit."""
    if count > limit:
        raise LimitError(f"more than the limit of {limit:,} {things}")
