"""A duel: two sides of units, each with choices that kill enemies at given rates (report §3.3)."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError, LimitError

_LOWEST_RATE, _HIGHEST_RATE = 1e-200, 1e100  # so that nothing underflows or overflows


class Choice(NamedTuple):
    """A weapon and an aim point."""

    id: str
    rates: Mapping[str, float]  # by enemy id: kill probability ÷ time between shots
    target: str | None = None  # with `weapon`, the order that this stands for in a scenario
    weapon: str | None = None
    area: bool = False  # a rate falls on every element of its enemy, and not on one


class Unit(NamedTuple):
    """`strength` like elements, each of which uses one of the choices at a time while it lives."""

    id: str
    choices: Sequence[Choice] = ()
    strength: int = 1


@dataclass(frozen=True)
class Duel:
    """Blue against red, until one side is dead or neither can do harm."""

    blue: Sequence[Unit]
    red: Sequence[Unit]
    notes: Sequence[str] = field(default=(), compare=False)  # on its file

    def __post_init__(self) -> None:
        choices = [choice for unit in self.units for choice in unit.choices]
        for what, count, limit in (
            ("units", len(self.units), limits.DUEL_UNITS),
            ("choices", len(choices), limits.DUEL_RATES),
            ("rates", sum(len(choice.rates) for choice in choices), limits.DUEL_RATES),
        ):
            if count > limit:
                raise LimitError(f"the duel has {count:,} {what}; the limit is {limit:,}")
        seen: set[str] = set()
        for unit in self.units:
            if unit.id in seen:
                raise InputError(f"two units have the id {unit.id!r}: give each its own")
            seen.add(unit.id)
            whole = isinstance(unit.strength, Integral) and not isinstance(unit.strength, bool)
            if not (whole and 1 <= unit.strength <= limits.ELEMENTS):
                raise InputError(
                    f"unit {unit.id!r} has the strength {unit.strength!r:.40}: "
                    f"give a whole number from 1 to {limits.ELEMENTS:,}"
                )
        for name, side in ("blue", self.blue), ("red", self.red):
            if not side:
                raise InputError(f"{name} has no units: a duel needs at least one on each side")
        several = {unit.id for unit in self.units if unit.strength != 1}
        for side in self.blue, self.red:
            friends = {unit.id for unit in side}
            enemies = seen - friends
            for unit in side:
                _check(unit, friends, enemies, several)

    @property
    def units(self) -> tuple[Unit, ...]:
        """Blue's units, then red's. Compiled code knows a unit by its place here."""
        return (*self.blue, *self.red)

    def among(self, survivors: Container[str]) -> "Duel":
        """The duel that is left when only the units with these ids live."""

        def trimmed(choice: Choice) -> Choice:
            return choice._replace(rates={t: r for t, r in choice.rates.items() if t in survivors})

        blue, red = (
            [u._replace(choices=list(map(trimmed, u.choices))) for u in side if u.id in survivors]
            for side in (self.blue, self.red)
        )
        return Duel(blue, red)


def _check(unit: Unit, friends: set[str], enemies: set[str], several: set[str]) -> None:
    seen = set()
    for choice in unit.choices:
        if choice.id in seen:
            raise InputError(f"unit {unit.id!r} has two choices with the id {choice.id!r}")
        seen.add(choice.id)
        if several and not choice.area and len(choice.rates) > 1 and several & choice.rates.keys():
            raise InputError(
                f"unit {unit.id!r}: choice {choice.id!r} harms several enemies, one of them of "
                "several elements: set its area to true"
            )
        for target, rate in choice.rates.items():
            if target not in enemies:
                fault = "is on its own side" if target in friends else "is not in the duel"
                fault = f"has a rate on {target!r}, which {fault}"
            elif type(rate) is not float and (isinstance(rate, bool) or not isinstance(rate, Real)):
                fault = f"has the rate {rate!r:.40} on {target!r}, which is not a number"
            elif rate and not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
                fault = f"has the rate {rate!s:.40} on {target!r}: give 0, or 1e-200 to 1e100"
            else:
                continue
            raise InputError(f"unit {unit.id!r}: choice {choice.id!r} {fault}")
