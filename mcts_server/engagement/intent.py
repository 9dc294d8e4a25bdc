"""The commander's intent: what a run is scored on, and how far ahead."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from numbers import Real
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.validation import check_names


@dataclass(frozen=True)
class Area:
    """A circle to be held when the horizon is reached."""

    x: float
    y: float
    radius: float
    weight: float = 1.0  # at 1, holding it is worth as much as all the forces together

    def __post_init__(self) -> None:
        _check("the area's x", self.x, -limits.MAGNITUDE)
        _check("the area's y", self.y, -limits.MAGNITUDE)
        _check("the area's radius", self.radius)
        _check("the area's weight", self.weight)


@dataclass(frozen=True)
class Intent:
    """Weights on what can be won and lost. The defaults give the reward (R + x − y) / (B + R)."""

    own_losses: float = 1.0
    enemy_losses: float = 1.0
    area: Area | None = None
    horizon: float | None = None  # seconds from now; by default, until the scenario's stop time

    def __post_init__(self) -> None:
        _check("own_losses", self.own_losses)
        _check("enemy_losses", self.enemy_losses)
        if self.horizon is not None:
            _check("the horizon", self.horizon, limits.SHORTEST_PERIOD)
        if not (self.own_losses or self.enemy_losses or (self.area and self.area.weight)):
            raise InputError("the intent weighs nothing: give one of its weights a value above 0")


def read_intent(given: Mapping[str, Any]) -> Intent:
    """The intent that a JSON object states."""
    area = given.get("area")
    return _build(Intent, {**given, "area": None if area is None else _build(Area, area)})


def _build(kind: Any, given: Any) -> Any:
    known, what = {field.name: field for field in fields(kind)}, kind.__name__.lower()
    if not isinstance(given, Mapping):
        raise InputError(f"the {what} must be an object with {', '.join(known)}")
    check_names(f"{what} key", given, known)
    for name, field in known.items():
        if field.default is MISSING and name not in given:
            raise InputError(f"the {what} has no {name}")
    return kind(**given)


def _check(name: str, value: Any, low: float = 0) -> None:
    number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else None
    if number is None or not low <= number <= limits.MAGNITUDE:
        raise InputError(
            f"{name} must be a number from {low:g} to {limits.MAGNITUDE:g}, not {value!r:.60}"
        )
