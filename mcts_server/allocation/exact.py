"""The exact solver: lays out a table of every state of a duel, and fills it on all cores."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np

from mcts_server.allocation.duel import Duel, Unit
from mcts_server.allocation.fires import BLUE, RED
from mcts_server.allocation.kinds import count_states, size, volleys
from mcts_server.allocation.sweep import TableLayout, sweep, workspace
from mcts_server.native import LANES

MOST_ELEMENTS = 2**16 - 1  # that a table can count
_BATCH = 20_000_000  # states × rates in one call of `sweep`: a few milliseconds


def _levels(kinds: list[list[Unit]]) -> np.ndarray:
    """How many elements live in each state of these kinds, with the first kind counting fastest."""
    levels = np.zeros(1, np.uint16)
    for kind in kinds:
        levels = np.add.outer(np.arange(size(kind) + 1, dtype=np.uint16), levels).ravel()
    return levels


class ValueTable:
    """The value of every state, where a state is the number living of each kind.

    The first `inner` kinds pick a slot in a row, and the rest pick the row. Slots are sorted by
    how many units live, and each such level is padded to whole vectors: no state in a level
    depends on another, so they are solved together. A death leads either to the same row, which
    is in the nearest cache, or to the same slots of an earlier row, which are read in order.
    Rows of one level are shared among the threads.

    Making one takes next to no memory; `fill` does.
    """

    def __init__(self, duel: Duel, kinds: list[list[Unit]]) -> None:
        self.kinds = kinds
        self.kind_of = {unit.id: number for number, kind in enumerate(kinds) for unit in kind}
        blue = {unit.id for unit in duel.blue}
        self.sides = [BLUE if kind[0].id in blue else RED for kind in kinds]
        strengths = {unit.id: unit.strength for unit in duel.units}
        self.volleys = [volleys(kind[0], self.kind_of, strengths) for kind in kinds]
        self.rates = sum(len(volley) for choices in self.volleys for volley in choices)
        # Take inner kinds until padding wastes little.
        self.inner, widths = 0, np.ones(1, np.int64)
        while self.inner < len(kinds) and widths.sum() < 4 * LANES * len(widths):
            widths = np.convolve(widths, np.ones(size(kinds[self.inner]) + 1, np.int64))
            self.inner += 1
        self.widths, self.padded = widths, -(-widths // LANES) * LANES
        self.width, self.rows = int(self.padded.sum()), count_states(kinds[self.inner :])
        harms = [{c.kind for volley in choices for c in volley} for choices in self.volleys]
        self.can_stall = any(
            self.sides[a] != self.sides[b] and b not in harms[a] and a not in harms[b]
            for a in range(len(kinds))
            for b in range(a)
        )
        self.strides = [
            count_states(kinds[0 if kind < self.inner else self.inner : kind])
            for kind in range(len(kinds))
        ]

    @property
    def bytes(self) -> int:
        """The most memory that `fill` takes."""
        return self.width * (8 * self.rows * (1 + self.can_stall) + 6 * self.inner + 40)

    @property
    def work(self) -> int:
        """States × rates, to which the time of `fill` is proportional."""
        return self.width * self.rows * (self.rates + len(self.kinds))

    def fill(self, threads: int | None, report: Callable[[int, int], None]) -> None:
        """Solve every state. `report` is often told how many of how many, and may raise."""
        table = self._lay_out()
        self.values, self.stalemates = table.values, table.stalemates

        def run(rows: np.ndarray, start: int, stop: int) -> int:
            sweep(table, workspace(table), rows, start, stop)
            return len(rows) * (stop - start)

        done = 0
        pool = ThreadPoolExecutor(threads or os.cpu_count(), "allocation")
        try:
            for parts, start, stop in self._batches():
                each = pool.map if len(parts) > 1 and threads != 1 else map
                for states in each(run, parts, [start] * len(parts), [stop] * len(parts)):
                    done += states
                    report(done, len(self.values))
        finally:
            pool.shutdown(cancel_futures=True)

    def _batches(self) -> Iterator[tuple[list[np.ndarray], int, int]]:
        """In an order that is safe: groups of rows that may be solved at once, and their slots."""
        states = max(1, _BATCH * self.width * self.rows // self.work // LANES) * LANES
        levels = _levels(self.kinds[self.inner :])
        order = np.argsort(levels, kind="stable")
        for rows in np.split(order, np.cumsum(np.bincount(levels))[:-1]):
            parts = np.array_split(rows, min(len(rows), math.ceil(len(rows) * self.width / states)))
            for start in range(0, self.width, states):
                yield parts, start, min(start + states, self.width)

    def _lay_out(self) -> TableLayout:
        order = np.argsort(_levels(self.kinds[: self.inner]), kind="stable")
        padding = self.padded - self.widths
        self.slots = np.empty(len(order), np.uint32)
        self.slots[order] = np.arange(len(order)) + np.repeat(
            padding.cumsum() - padding, self.widths
        )
        states = np.zeros(self.width, np.int64)  # padding repeats the state with no one alive
        states[self.slots] = np.arange(len(order))
        count = np.empty((self.inner, self.width), np.uint16)
        fewer = np.empty((self.inner, self.width), np.uint32)
        for kind, stride in enumerate(self.strides[: self.inner]):
            count[kind] = states // stride % (size(self.kinds[kind]) + 1)
            fewer[kind] = self.slots[np.where(count[kind], states - stride, 0)]

        every = [volley for choices in self.volleys for volley in choices]
        columns = sorted({column for volley in every for column in volley})
        numbers = {column: number for number, column in enumerate(columns)}
        return TableLayout(
            inner=self.inner,
            width=self.width,
            values=np.zeros(self.rows * self.width),
            stalemates=np.zeros(self.rows * self.width * self.can_stall),
            side=np.array(self.sides, float),
            size=np.array([size(kind) for kind in self.kinds]),
            stride=np.array(self.strides),
            volleys=np.array([0, *accumulate(map(len, self.volleys))], np.uint32),
            count=count,
            fewer=fewer,
            kind=np.array([column.kind for column in columns], np.uint32),
            depth=np.array([column.depth for column in columns], float),
            hits=np.array([0, *accumulate(map(len, every))], np.uint32),
            column=np.array([numbers[column] for volley in every for column in volley], np.uint32),
            rate=np.array([rate for volley in every for rate in volley.values()], float),
        )

    def index(self, counts: Any) -> Any:
        """Where the state with these numbers of each kind is in `values`. They may be arrays."""
        places = [count * stride for count, stride in zip(counts, self.strides, strict=True)]
        return sum(places[self.inner :]) * self.width + self.slots[
            sum(places[: self.inner])
        ].astype(int)
