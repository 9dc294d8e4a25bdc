"""The checks that many inputs need. Each raises an error that names the cause."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

from mcts_server import limits
from mcts_server.errors import Error, InputError, LimitError, unknown


def check_range(name: str, value: float, low: float = 0, high: float = limits.MAGNITUDE) -> None:
    """Refuse a value outside its range, or one that is not a number."""
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


def check_point(x: float, y: float) -> None:
    """Refuse a point that is not on the map."""
    check_range("x", x, -limits.MAGNITUDE)
    check_range("y", y, -limits.MAGNITUDE)


def check_limit(things: str, count: int, limit: int) -> None:
    """Refuse more things than their limit."""
    if count > limit:
        raise LimitError(f"more than the limit of {limit:,} {things}")


def check_names(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first name that is not known."""
    for name in given:
        if name not in known:
            raise unknown(kind, name, known)


def check_patience(seconds: Any) -> None:
    """Refuse a time to wait that is neither None nor above 0."""
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InputError(f"patience must be a number of seconds above 0, not {seconds!r}")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """A value as an `int` from `low` to `high`. It may be written as a float, such as 1e4."""
    whole = isinstance(value, int | Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or isinstance(value, bool) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the name of a file, or of some other place, before any error raised inside."""
    try:
        yield
    except Error as error:
        separator = ", " if re.match(r"line \d+[,:]", str(error)) else ": "
        raise type(error)(f"{place}{separator}{error}") from None
