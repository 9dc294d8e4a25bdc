"""Lets a search act on observations that never repeat, such as readings with real-valued noise.

Such outcomes of an edge share one pooled node. Where their numbers turn out to predict the return
of some action there, the pool is split in two at a threshold, and so on for each half. See
McCallum's U-Tree, in *Reinforcement Learning with Selective Perception and Hidden State*.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from mcts_server.engine.rows import RETIRED
from mcts_server.native import mix
from mcts_server.simulators.content import leaves

_FIRST_TEST = 64  # visits of a whole pool; four times as many for each split above a cell
_KEPT = 4096  # the most visits that a test looks at
_NUMBERS = 32  # of an observation


Bounds = tuple[tuple[int, float, bool], ...]
"""Each split that leads to a cell: which number, its threshold, and whether the cell is above."""


@dataclass(slots=True)
class _Cell:
    name: int
    due: int  # visits at which it is next tested
    bounds: Bounds = ()
    visits: int = 0
    rows: list[tuple[int, float, list[float]]] = field(default_factory=list)  # action, return, seen
    split: tuple[int, float, "_Cell", "_Cell"] | None = None  # which number, threshold, halves


class Cells:
    """The cells of one tree's pools. `find` and `learn` are called back by the search."""

    def __init__(self, observation: Callable[[], Any]) -> None:
        self._observation = observation
        self.tree: Any = None  # the struct, which is replaced as it grows
        self._pools: dict[int, _Cell] = {}
        self.bounds: dict[int, Bounds] = {}  # of the halves met so far, by their nodes' keys
        self._names = count()
        self._met: dict[int, tuple[_Cell, list[float]]] = {}  # in this iteration, by depth

    def find(self, pool: int) -> int:
        """The name of the cell of a pool that the present observation falls in."""
        seen = [leaf for leaf in leaves(self._observation()) if type(leaf) in (int, float)]
        del seen[_NUMBERS:]
        if (cell := self._pools.get(pool)) is None:
            cell = self._pools[pool] = _Cell(next(self._names), _FIRST_TEST)
        while cell.split:
            which, threshold, lower, upper = cell.split
            cell = upper if which < len(seen) and seen[which] > threshold else lower
        if cell.bounds:
            self.bounds[mix(pool, cell.name)] = cell.bounds
        self._met[self.tree.depth] = cell, seen
        return cell.name

    def learn(self, depth: int) -> int:
        """Take in the returns of an iteration whose path was this deep."""
        if not self._met:
            return 0
        tree = self.tree
        path = tree.path[: depth + 1].tolist()
        for at, (cell, seen) in self._met.items():
            if at >= depth or not seen:
                continue
            node, edge, _, _, value = path[at + 1]
            cell.visits += 1
            if cell.due - cell.visits < _KEPT:
                cell.rows.append((int(tree.edges["action"][edge]), value, seen))
            if cell.visits == cell.due and self._test(cell):
                tree.nodes["pooled"][node] = RETIRED
        self._met.clear()
        return 0

    def _test(self, cell: _Cell) -> bool:
        """Split a cell if its visits justify that."""
        actions, returns, seen = zip(*cell.rows, strict=True)
        numbers = np.array([row[: min(map(len, seen))] for row in seen])
        cell.due *= 2
        if found := _best_split(np.array(actions), np.array(returns), numbers):
            lower, upper = (
                _Cell(next(self._names), 2 * cell.due, (*cell.bounds, (*found, above)))
                for above in (False, True)
            )
            cell.split = (*found, lower, upper)
        cell.rows = [] if found or cell.due > _KEPT else cell.rows
        return found is not None


def _best_split(
    actions: np.ndarray, returns: np.ndarray, numbers: np.ndarray
) -> tuple[int, float] | None:
    """The number and threshold that best explain each action's returns, if chance would not."""
    groups = (actions[:, None] == np.unique(actions)[:32]).astype(float)  # [visit, action]
    sizes = groups.sum(0)
    errors = groups * (returns[:, None] - returns @ groups / sizes)
    variances = (errors**2).sum(0) / sizes
    noisy = variances > 1e-20 * (returns**2 @ groups) / sizes
    groups, errors, sizes = groups[:, noisy], errors[:, noisy], sizes[noisy]
    best, highest = None, sizes.size + 4 * math.sqrt(sizes.size) + 2 * math.log(numbers.size)
    for which, column in enumerate(numbers.T):
        order = np.argsort(column, kind="stable")
        below, sums = groups[order].cumsum(0)[:-1], errors[order].cumsum(0)[:-1]
        spread = below * (sizes - below) / sizes * variances[noisy]
        chi_squared = np.divide(sums**2, spread, np.zeros_like(sums), where=spread > 0).sum(1)
        gaps = np.nan_to_num(np.diff(column[order]), posinf=0.0)
        edge = len(gaps) // 16  # a half so small would hardly be visited
        chi_squared[:edge] = chi_squared[len(gaps) - edge :] = chi_squared[gaps <= 0] = 0.0
        if (top := chi_squared.max()) > highest:
            at = int(np.argmax(gaps * (chi_squared >= 0.95 * top)))
            best, highest = (which, float(column[order[at]] + gaps[at] / 2)), top
    return best
