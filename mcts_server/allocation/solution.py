"""Solves a duel, exactly where it can, and says what to do for any set of survivors."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64

from mcts_server import limits
from mcts_server.allocation.correction import correct
from mcts_server.allocation.duel import Choice, Duel
from mcts_server.allocation.endurance import approximate
from mcts_server.allocation.exact import MOST_ELEMENTS, ValueTable
from mcts_server.allocation.fires import BLUE, FAINT, RED, Fires, aim, pack, total_rate
from mcts_server.allocation.kinds import find_kinds
from mcts_server.allocation.plays import estimate
from mcts_server.errors import InputError, LimitError, unknown
from mcts_server.native import jit
from mcts_server.options import Progress, Watch

_MIB = 2**20
_ENDGAME = 16  # MiB in which an approximated duel's survivors are solved, as quickly as by plays
_TIE = 1e-14  # differences in value below this are rounding, so the approximation settles them


class Pick(NamedTuple):
    """What every element of one unit should do until the next kill."""

    choice: Choice | None  # None if it can do no harm
    next_best: Choice | None = None  # None if no other choice can
    cost: float | None = None  # of `next_best`, in its side's win probability, if no one else moves


@dataclass(frozen=True)
class Allocation:
    """The value of one state of a duel, and each living unit's pick, by id."""

    value: float  # the probability that blue wins, plus half that of a stalemate
    exact: bool
    error: float  # the true value is within this, about 19 times in 20; 0 if exact
    stalemate: float | None  # its probability; None if approximated without plays
    blue: Mapping[str, Pick]
    red: Mapping[str, Pick]
    plays: int = 0  # behind an approximate value


class _Stopped(Exception):
    """The caller's `watch` wants an answer now."""


class _Reporter:
    """Passes progress on to a `watch`, about every 20 ms."""

    def __init__(self, watch: Watch | None) -> None:
        self.watch, self.start = watch, time.perf_counter()
        self.last = self.start

    def should_stop(self, done: int, total: int) -> bool:
        now = time.perf_counter()
        if not self.watch or now - self.last < 0.02 or done == total:
            return False
        self.last = now
        return bool(self.watch(Progress(done, done / total, now - self.start)))

    def check(self, done: int = 0, total: int = 1) -> None:
        if self.should_stop(done, total):
            raise _Stopped


def solve(
    duel: Duel,
    *,
    memory: float = limits.DUEL_MEMORY,
    threads: int | None = None,
    watch: Watch | None = None,
) -> "Solution":
    """Both sides' best policy. It is exact if that fits in `memory` MiB, else an approximation.

    `threads` is all cores by default, and never changes the result. If `watch` stops the work, the
    solution is the approximation.
    """
    if not 0 <= memory < math.inf:
        raise InputError(f"memory must be a number of MiB, 0 or more, not {memory!r}")
    if threads is not None and not 1 <= threads <= limits.THREADS:
        raise InputError(f"threads must be from 1 to {limits.THREADS}, not {threads!r}")
    if sum(unit.strength for unit in duel.units) > MOST_ELEMENTS:
        return Solution(duel, None, memory)
    report = _Reporter(watch).check
    most_work = limits.DUEL_WORK * max(1, memory / limits.DUEL_MEMORY)
    try:
        kinds = find_kinds(duel, int(memory * _MIB) // 8, report)
        table = ValueTable(duel, kinds) if kinds else None
        if table is None or table.bytes > memory * _MIB or table.work > most_work:
            return Solution(duel, None, memory)
        table.fill(threads, report)
    except _Stopped:
        return Solution(duel, None, 0)
    except MemoryError:
        raise LimitError(
            f"there is too little free memory to solve the duel exactly in {memory:g} MiB: "
            "lower `memory`, and it will be approximated"
        ) from None
    return Solution(duel, table, memory)


class Solution:
    """A solved duel. Any number of threads may ask it for allocations."""

    def __init__(self, duel: Duel, table: ValueTable | None, memory: float) -> None:
        self.duel, self.memory, self.table, self._fires = duel, memory, table, pack(duel)
        self._numbers = {unit.id: number for number, unit in enumerate(duel.units)}
        self._choices = [choice for unit in duel.units for choice in unit.choices]

    @property
    def exact(self) -> bool:
        """Whether every state was solved exactly."""
        return self.table is not None

    @property
    def kinds(self) -> list[list[str]]:
        """The ids of the units, grouped as the exact solver counted them."""
        return [[unit.id for unit in kind] for kind in self.table.kinds] if self.table else []

    @property
    def bytes(self) -> int:
        """About the memory that this holds, with its duel."""
        objects = 100 * len(self._fires.victim) + 500 * (len(self._choices) + len(self._numbers))
        return objects + (self.table.bytes if self.table else 0)

    def allocation(
        self, dead: Iterable[str] = (), *, plays: int | None = None, watch: Watch | None = None
    ) -> Allocation:
        """What everyone should do once the units with these ids are wholly dead.

        An approximate value comes from `plays` simulated duels, or from a formula if that is 0. By
        default it gets a fraction of a second's worth.
        """
        if plays is not None and plays < 0:
            raise InputError(f"plays must be 0 or more, not {plays!r}")
        fires = self._fires.copy()
        sides = fires.side
        for name in [dead] if isinstance(dead, str) else dead:
            if name not in self._numbers:
                raise unknown("unit", name, self._numbers)
            sides[self._numbers[name]] = 0
        living = {name: number for name, number in self._numbers.items() if sides[number]}
        if not living:
            raise InputError("every unit is dead, which no duel can come to")

        value = approximate(fires)
        if BLUE not in sides or RED not in sides:
            return Allocation(value, True, 0.0, 0.0, *self._picks(fires, living))
        if self.table:
            value, stalemate = _look_up(self.table, fires, living)
            return Allocation(value, True, 0.0, stalemate, *self._picks(fires, living))
        if fires.strength[sides != 0].sum() <= MOST_ELEMENTS and not sides.all():
            memory = min(self.memory, _ENDGAME)
            endgame = solve(self.duel.among(living), memory=memory, threads=1, watch=watch)
            if endgame.exact:
                return endgame.allocation()
        correct(fires, value)
        picks = self._picks(fires, living)
        if not any(pick.choice for side in picks for pick in side.values()):
            return Allocation(value, True, 0.0, 1.0, *picks)
        value, error, stalled, plays = estimate(fires, value, plays, _Reporter(watch).should_stop)
        return Allocation(value, False, error, stalled, *picks, plays)

    def _picks(
        self, fires: Fires, living: dict[str, int]
    ) -> tuple[dict[str, Pick], dict[str, Pick]]:
        seconds, costs = np.zeros(len(self._numbers), np.int64), np.zeros(len(self._numbers))
        _rank_choices(fires, seconds, costs)
        sides, firsts = fires.side.tolist(), fires.pick.tolist()
        picks: dict[int, dict[str, Pick]] = {BLUE: {}, RED: {}}
        for name, unit in living.items():
            first, second = (
                self._choices[c] if c >= 0 else None for c in (firsts[unit], seconds[unit])
            )
            picks[sides[unit]][name] = Pick(first, second, float(costs[unit]) if second else None)
        return picks[BLUE], picks[RED]


def _look_up(table: ValueTable, fires: Fires, living: dict[str, int]) -> tuple[float, float]:
    """A state's value and stalemate probability. Replaces the approximate worth by the exact."""
    counts = [sum(unit.strength for unit in kind if unit.id in living) for kind in table.kinds]
    here = table.index(counts)
    value = table.values.item(here)
    worth = fires.worth
    worth *= _TIE / worth.max()
    for kind, units in enumerate(table.kinds):
        if counts[kind]:
            after = table.values.item(table.index([n - (k == kind) for k, n in enumerate(counts)]))
            for unit in units:
                if unit.id in living:
                    gain = table.sides[kind] * (value - after)
                    worth[living[unit.id]] += gain if gain > _TIE else FAINT
    return value, min(table.stalemates.item(here), 1.0) if table.can_stall else 0.0


@jit
def _rank_choices(fires: Fires, seconds: np.ndarray, costs: np.ndarray) -> None:
    """Pick by `worth`, and find each unit's next-best choice and its cost."""
    total = 0.0
    for unit in range(len(fires.side)):
        if fires.side[unit]:
            aim(fires, unit)
            total += fires.strength[unit] * total_rate(fires, fires.pick[unit])
    for unit in range(len(fires.side)):
        seconds[unit], pick, strength = -1, fires.pick[unit], fires.strength[unit]
        if fires.side[unit]:
            others = max(total - strength * total_rate(fires, pick), 0.0)
            for choice in range(fires.first[unit], fires.last[unit]):
                if choice != pick and fires.score[choice] > 0:
                    loss = strength * (fires.score[pick] - fires.score[choice])
                    cost = loss / (others + strength * total_rate(fires, int64(choice)))
                    if seconds[unit] < 0 or cost < costs[unit]:
                        seconds[unit], costs[unit] = choice, cost
