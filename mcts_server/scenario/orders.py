"""The orders that go back to a simulation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mcts_server.errors import InputError, unknown
from mcts_server.scenario.conditions import condition_of
from mcts_server.validation import check_point, check_range

ORDER_KINDS = (
    "attack",  # close to range of `target`, and fire on it with `weapon`, or else the best one
    "hold",  # stay, and fire at will
    "move",  # go to `x, y`, by way of `via`
    "withdraw",  # get out of the enemy's reach, at `x, y` if they are given
    "stand_off",  # stay inside one's own range and outside the enemy's
    "assault",  # close with a target of one's own choosing
    "react",  # keep to the route, but answer the enemy and help friends
    "fire_only",  # keep to the route, and fire only on these `types`, or else on the best targets
    "hold_fire",  # do not fire; go to `x, y`, or else keep to the route
    "route",  # go back to the route
)
BASIC_KINDS = ORDER_KINDS[:2]
"""The kinds that `(unit, target, weapon)` can say, and so that every format carries."""
POINT_KINDS = "move", "withdraw", "hold_fire"
"""The kinds that go to an order's points, if it has any."""


def kind_named(text: str) -> str:
    """The kind of order that a text names, in any letter case and spacing."""
    key = re.sub(r"[\s_-]", "", text).casefold()
    for kind in ORDER_KINDS:
        if kind.replace("_", "") == key:
            return kind
    raise unknown("kind of order", text[:60], ORDER_KINDS)


@dataclass(frozen=True, slots=True)
class Order:
    """What one entity is to do: one of `ORDER_KINDS`. It unpacks as `(unit, target, weapon)`.

    In a plan it starts once all of `at`, `after` and `when` have come. With none of them, it starts
    when the entity's order before it is done, or at once if it is the first.
    """

    unit: str
    target: str | None = None
    weapon: str | None = None
    kind: str = ""  # by default, attack if there is a target, and else hold
    x: float | None = None
    y: float | None = None
    types: tuple[str, ...] | None = None
    via: tuple[tuple[float, float], ...] = ()  # only in orders that were read from a file
    open_at: float | None = None  # it fires on nobody who is further away
    until: float | None = None  # when it ends, on the scenario's clock; then to the route
    duration: float | None = None  # or the seconds after its start at which it does
    name: str | None = None  # by which others wait for it. Orders may share one
    at: float | None = None  # on the scenario's clock
    after: str | None = None  # the name of the orders that must be done; or several, with commas
    when: str | None = None  # see `condition_of`
    speed: float | None = None  # in m/s: it moves no faster, until its next order
    line: int = field(default=0, compare=False, repr=False)  # in its file, for messages

    def __post_init__(self) -> None:
        if not self.kind:
            object.__setattr__(self, "kind", "hold" if self.target is None else "attack")
        if self.types is not None:
            object.__setattr__(self, "types", tuple(self.types) or None)
        if self.via != ():
            object.__setattr__(self, "via", tuple((x, y) for x, y in self.via))
        if self.kind not in ORDER_KINDS:
            object.__setattr__(self, "kind", kind_named(self.kind))
        for point in self.points:
            check_point(*point)
        if not self.points and (self.kind == "move" or self.via or self.x != self.y):
            raise InputError(f"the order to {self.kind} needs both x and y")
        if self.kind == "attack" and self.target is None:
            raise InputError("an order to attack needs a target")
        check_range("the range to open fire at", self.open_at or 0)
        check_range("the speed", self.speed or 0)
        if self.speed == 0:
            raise InputError("an order's speed must be above 0. To stay, hold")
        check_range("the time at which it ends", self.until or 0)
        check_range("the duration", self.duration or 0)
        check_range("the time at which it starts", self.at or 0)
        if self.until is not None and self.until < (self.at or 0):
            raise InputError(f"it would end at {self.until:g} s, and start at {self.at:g} s")
        if "," in (self.name or ""):
            raise InputError(f"an order's name cannot have a comma, as {self.name!r:.60} does")
        if self.when is not None:
            condition_of(self.when)

    @property
    def awaited(self) -> list[str]:
        """The names in `after`."""
        if not self.after:
            return []
        return [name for part in self.after.split(",") if (name := part.strip())]

    @property
    def waits(self) -> bool:
        """Whether it says when it starts."""
        return self.at is not None or bool(self.awaited) or self.when is not None

    @property
    def ends(self) -> bool:
        """Whether it can be done without being replaced."""
        arrives = self.kind == "route" or (self.kind in POINT_KINDS and self.x is not None)
        return arrives or self.kind == "attack" or (self.until, self.duration) != (None, None)

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        """The points to go to, in turn."""
        return () if self.x is None or self.y is None else (*self.via, (self.x, self.y))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.unit, self.target, self.weapon))

    def json(self) -> dict[str, Any]:
        """The order as a JSON object, from which `Order(**...)` makes it again."""
        rare = {
            "via": [list(point) for point in self.via] or None,
            "open_at": self.open_at,
            "speed": self.speed,
            "until": self.until,
            "duration": self.duration,
            "name": self.name,
            "at": self.at,
            "after": self.after,
            "when": self.when,
        }
        return {
            "unit": self.unit,
            "kind": self.kind,
            "target": self.target,
            "weapon": self.weapon,
            "x": self.x,
            "y": self.y,
            "types": self.types and list(self.types),
        } | {key: value for key, value in rare.items() if value is not None}


class Orders(list[Order]):
    """The orders in a file, with notes on whatever in it was assumed or left out.

    An entity's id stands for it alone, unless it is in `whole`: then for all under it too.
    """

    def __init__(
        self, orders: Iterable[Order] = (), notes: Iterable[str] = (), whole: Iterable[str] = ()
    ) -> None:
        super().__init__(orders)
        self.whole = set(whole)
        self.notes = list(notes)
