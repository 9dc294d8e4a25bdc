"""Compares each first action with the script's on common random numbers.

The nth run after every first action meets the same random numbers. So long as both then follow the
script, the difference between two such runs is far less noisy than either.
"""

import math

import numpy as np

from mcts_server.engine.rows import NodeRow, PairedRow
from mcts_server.engine.tree import TreeState
from mcts_server.native import jit

_ACTIONS, _RUNS = 64, 2048  # the most that are paired
_ROOT = 1  # the first node made; other roots have other legal actions


def pair_fields(scripted: bool) -> dict[str, np.ndarray]:
    """The fields of a tree that this module keeps."""
    actions = _ACTIONS * scripted
    return {
        "scripted_returns": np.empty((actions, _RUNS)),
        "differences": PairedRow.zeros(actions),
    }


@jit
def record_pair(tree: TreeState) -> None:
    """Take in the run just made from the root."""
    step, table = tree.path[1], tree.scripted_returns
    root = tree.nodes[step.node]
    position, run = step.edge - root.first, tree.edges[step.edge].visits - 1
    if step.node != _ROOT or position >= len(table) or run >= _RUNS:
        return
    table[position, run] = step.value
    for below in tree.path[2 : tree.depth + 1]:
        if below.edge != tree.nodes[below.node].first:
            table[position, run] = math.nan
    for other in range(1, min(root.tried, len(table))):
        visits = min(tree.edges[root.first].visits, tree.edges[root.first + other].visits)
        if position in (0, other) and visits > run:
            sums = tree.differences[other]
            error = table[other, run] - table[0, run] - sums.mean
            if not math.isnan(error):
                sums.count += 1
                sums.mean += error / sums.count
                sums.squares += error * error * (1 - 1 / sums.count)


@jit(allocates=False)
def lead(tree: TreeState, root: NodeRow, position: int) -> tuple[float, float]:
    """How much more a first action is worth than the script's, and the variance of that.

    The pairs say, unless the tree is surer, or has clearly found more than the script makes of it.
    """
    edge, script = tree.edges[root.first + position], tree.edges[root.first]
    if not position:
        return 0.0, 0.0
    gap = edge.mean - script.mean
    variance = edge.squares / edge.visits**2 + script.squares / max(script.visits, 1) ** 2
    if position >= len(tree.differences) or root.first != tree.nodes[_ROOT].first:
        return gap, variance
    sums = tree.differences[position]
    if sums.count < 2:
        return gap, variance
    unseen = sums.mean**2 + tree.noise / sums.count  # a few equal differences prove little
    paired = (sums.squares + unseen) / (sums.count * (sums.count - 1))
    # A difference varies at least as much as its two ends differ in spread. If the pairs' does not,
    # they have missed a rare outcome that the tree has met.
    spreads = math.sqrt(edge.squares / edge.visits), math.sqrt(script.squares / script.visits)
    paired = max(paired, (spreads[0] - spreads[1]) ** 2 / sums.count)
    if variance < paired or (gap - sums.mean) ** 2 > 9 * variance:
        return gap, variance
    return sums.mean, paired
