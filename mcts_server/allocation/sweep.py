"""The inner loop of the exact solver: the values of `LANES` states at a time.

For a trial value v, each unit takes the choice with the largest Σ rate × |V(without target) − v|.
Blue's sum of these less red's, the excess, falls as v rises and is 0 at the state's value (report
§3.3.2). The report's iteration is Newton's method on it. Here that stays within a bracket, so it
always ends. A death never hurts the other side, so the bracket starts as the best value after a
blue death and the worst after a red one, and its middle is a close first trial. Each later trial
lies a hair beyond Newton's root, and the search ends when that root repeats: with rates far apart,
a step can be tiny just short of a kink in the excess, and still be far from the value.
"""

from typing import Any

import numpy as np

from mcts_server.allocation.fires import BLUE, FAINT
from mcts_server.allocation.small import NEWTON_ROUNDS, ROUNDS, TOLERANCE
from mcts_server.native import LANES, TypedStruct, any_above, if_above, jit, load, spread, store


class TableLayout(TypedStruct, view=True):
    """An `exact.ValueTable` in compiled code."""

    inner: int  # so many kinds pick a slot, and the rest a row
    width: int  # slots in a row
    values: np.ndarray  # [row × width + slot]
    stalemates: np.ndarray  # their probabilities, likewise; empty if there can be none
    side: np.ndarray  # [kind] BLUE or RED
    size: np.ndarray  # [kind] its elements
    stride: np.ndarray  # [kind] what one of them counts, among the inner states or the rows
    volleys: np.ndarray  # kind k has the volleys volleys[k] to volleys[k + 1]
    count: np.ndarray  # [inner kind, slot] how many live
    fewer: np.ndarray  # [inner kind, slot] the slot with one fewer
    kind: np.ndarray  # [column] that it harms
    depth: np.ndarray  # [column] the most elements that it harms
    hits: np.ndarray  # volley v has the rates hits[v] to hits[v + 1]
    column: np.ndarray  # [rate] that it falls on
    rate: np.ndarray  # [rate]


class Workspace(TypedStruct, view=True):
    """What one thread writes to."""

    # For the row in hand.
    living: np.ndarray  # [kind] how many may live
    volleys: np.ndarray  # the table's, among those kinds
    hits: np.ndarray  # likewise
    column: np.ndarray  # likewise, times `LANES`
    rate: np.ndarray  # likewise

    # For the states in hand, each in its lane.
    count: np.ndarray  # [kind] living units
    after: np.ndarray  # [kind] the value after one of them dies
    reach: np.ndarray  # [column] units that it harms
    gain: np.ndarray  # [column] what that is worth, at a rate of 1


def workspace(table: TableLayout) -> Workspace:
    """Room for one thread to sweep this table."""
    kinds, columns = len(table.side), len(table.depth)

    def lanes(rows: int) -> np.ndarray:
        block = np.zeros((rows + 1) * LANES)
        return block[-block.ctypes.data % 64 // 8 :][: rows * LANES]  # starts on a cache line

    return Workspace(
        living=np.zeros(kinds),
        volleys=table.volleys.copy(),
        hits=table.hits.copy(),
        column=table.column.copy(),
        rate=table.rate.copy(),
        count=lanes(kinds),
        after=lanes(kinds),
        reach=lanes(columns),
        gain=lanes(columns),
    )


@jit
def sweep(table: TableLayout, work: Workspace, rows: np.ndarray, start: int, stop: int) -> None:
    """Solve slots `start` to `stop` of each row. All that a death leads to must be solved."""
    for row in rows:
        _enter_row(table, work, row)
        for slot in range(start, stop, LANES):
            _fetch(table, work, table.values, row, slot)
            low, high, fighting = _enter_slots(table, work, slot)
            value, slope = _settle(table, work, low, high)
            store(table.values, row * table.width + slot, value)
            if len(table.stalemates):  # the same picks, with each death weighed by what follows
                _fetch(table, work, table.stalemates, row, slot)
                for column in range(len(table.depth)):
                    after = load(work.after, table.kind[column] * LANES)
                    store(work.reach, column * LANES, after * load(work.reach, column * LANES))
                stalled = if_above(slope, spread(0.0), _fire(table, work)[1] / slope, fighting)
                store(table.stalemates, row * table.width + slot, stalled)


@jit(inline=True)
def _enter_row(table: TableLayout, work: Workspace, row: int) -> None:
    """Leave out the rates of kinds, and on kinds, that are dead throughout a row."""
    for kind in range(len(table.side)):
        outer = row // table.stride[kind] % (table.size[kind] + 1)
        work.living[kind] = table.size[kind] if kind < table.inner else outer
    volleys = hits = 0
    for kind in range(len(table.side)):
        if work.living[kind]:
            for volley in range(table.volleys[kind], table.volleys[kind + 1]):
                for at in range(table.hits[volley], table.hits[volley + 1]):
                    work.column[hits], work.rate[hits] = table.column[at] * LANES, table.rate[at]
                    hits += work.living[table.kind[table.column[at]]] > 0
                work.hits[volleys + 1] = hits
                volleys += hits > work.hits[volleys]
        work.volleys[kind + 1] = volleys


@jit(inline=True)
def _fetch(table: TableLayout, work: Workspace, source: np.ndarray, row: int, slot: int) -> None:
    """Fill `work.after` from `source`. It means nothing where a kind has no one left."""
    here = np.uint64(row * table.width)  # unsigned indices need no check for wrapping round
    for kind in range(len(table.side)):
        if kind < table.inner:
            for lane in range(LANES):
                fewer = table.fewer[kind, np.uint64(slot + lane)]
                work.after[kind * LANES + lane] = source[here + fewer]
        elif work.living[kind]:
            earlier = row - table.stride[kind]
            store(work.after, kind * LANES, load(source, earlier * table.width + slot))


@jit(inline=True)
def _enter_slots(table: TableLayout, work: Workspace, slot: int) -> tuple[Any, Any, Any]:
    """Count the living. Gives a bracket on the value, and 1 where both sides live, else 0."""
    zero, one = spread(0.0), spread(1.0)
    low, high, blue_lives, red_lives = zero, one, zero, zero
    for kind in range(len(table.side)):
        if kind < table.inner:
            count = load(table.count, kind * table.width + slot)
        else:
            count = spread(work.living[kind])
        store(work.count, kind * LANES, count)
        after = load(work.after, kind * LANES)
        if table.side[kind] == BLUE:
            low = if_above(if_above(count, zero, after, zero), low, after, low)
            blue_lives = if_above(count, zero, one, blue_lives)
        else:
            high = if_above(high, if_above(count, zero, after, one), after, high)
            red_lives = if_above(count, zero, one, red_lives)
    for column in range(len(table.depth)):
        count, depth = load(work.count, table.kind[column] * LANES), spread(table.depth[column])
        store(work.reach, column * LANES, if_above(count, depth, depth, count))
    fighting = blue_lives * red_lives
    low, high = (
        if_above(fighting, zero, low, blue_lives),
        if_above(fighting, zero, high, blue_lives),
    )
    return low, high, fighting


@jit(inline=True)
def _settle(table: TableLayout, work: Workspace, low: Any, high: Any) -> tuple[Any, Any]:
    """The value, and the total rate of the picks that give it."""
    zero, half, faint = spread(0.0), spread(0.5), spread(FAINT)
    trial, value, slope = (low + high) * half, spread(-1.0), zero
    for attempt in range(ROUNDS):
        for column in range(len(table.depth)):
            kind = table.kind[column]
            gain = (trial - load(work.after, kind * LANES)) * spread(table.side[kind])
            gain = if_above(gain, faint, gain, faint) * load(work.reach, column * LANES)
            store(work.gain, column * LANES, gain)
        excess, slope = _fire(table, work)
        low, high = if_above(excess, zero, trial, low), if_above(zero, excess, trial, high)
        root = _within(if_above(slope, zero, trial + excess / slope, half), low, high)
        move, close = (
            if_above(root, value, root - value, value - root),
            root * spread(TOLERANCE) + faint,
        )
        value, move = root, if_above(high - low, close * spread(4.0), move, zero)
        if not any_above(move, close):
            break
        trial = _within(root + if_above(excess, zero, close, zero - close) * spread(2.0), low, high)
        if attempt >= NEWTON_ROUNDS and attempt & 1:
            trial = if_above(move, close, (low + high) * half, trial)
    return value, slope


@jit(inline=True)
def _within(number: Any, low: Any, high: Any) -> Any:
    return if_above(low, number, low, if_above(number, high, high, number))


@jit(inline=True)
def _fire(table: TableLayout, work: Workspace) -> tuple[Any, Any]:
    """With each unit's best choice by `gain`: the excess, and Σ rate × `reach` over both sides."""
    zero = excess = slope = spread(0.0)
    for kind in range(len(table.side)):
        best = best_total = zero
        for volley in range(work.volleys[kind], work.volleys[kind + 1]):
            first = work.hits[volley]  # taken apart, since most volleys have no second
            rate, column = spread(work.rate[first]), work.column[first]
            score, total = rate * load(work.gain, column), rate * load(work.reach, column)
            for at in range(np.uint32(first + 1), work.hits[volley + 1]):
                rate, column = spread(work.rate[at]), work.column[at]
                score += rate * load(work.gain, column)
                total += rate * load(work.reach, column)
            best_total = if_above(score, best, total, best_total)
            best = if_above(score, best, score, best)
        count = load(work.count, kind * LANES)
        excess += best * count * spread(table.side[kind])
        slope += best_total * count
    return excess, slope
