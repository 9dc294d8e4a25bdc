"""The report's algorithms. Each is a few small functions that the loop in `iteration.py` calls.

To add one, write its functions here and list it in `ALGORITHMS`, or pass its `Algorithm` to
`search`. Sections are those of *Mission Command Analysis Using Monte Carlo Tree Search*.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts_server.engine.rows import PRIOR_SCALE, NodeRow
from mcts_server.engine.tree import STEP, WORLD, TreeState, may_sample, next_position, wide
from mcts_server.native import jit, mix, stratify
from mcts_server.simulators.run_state import RunState

_CACHED = 1 << 14  # for each so many nodes, a leaf takes one more rollout, which is cheaper by then


class Algorithm(NamedTuple):
    """The parts in which algorithms differ. The functions are marked `@jit`."""

    choose: Callable[[TreeState, int, int], int]
    """`(tree, node, depth)`: the position of the next edge, or the node's `count` to widen."""
    back_up: Callable[[TreeState, int], int]
    """`(tree, depth)`: take in that step of the path, and say if its node must choose anew."""
    sample: Callable[[TreeState, int], int] | None = None
    """`(tree, visits)`: which of its drawn states a chance node goes to. Else, a fresh one."""
    observes: bool = False  # outcomes that the mover can tell apart are different nodes
    auto: bool = False  # equal states share a node, and a script's action is tried first
    begin: Callable[[TreeState], int] | None = None
    """`(tree)`: prepare an iteration, and say how many are left of its batch, if it has one."""
    seed: Callable[[TreeState, RunState, int, int], int] | None = None
    """`(tree, r, node, position)`: set the numbers for an edge, or for node 0 the world's. Else,
    they are independent."""
    expands: Callable[[TreeState, int], bool] | None = None
    """`(tree, node)`: whether to expand a leaf. Else one in each iteration, on its second visit."""
    by_policy: Callable[[TreeState, RunState], int] | None = None
    """`(tree, r)`: the action to take where `choose` gives BY_POLICY."""
    roll_out: Callable[[TreeState, RunState], bool] | None = None
    """`(tree, r)`: as `stepping.roll_out` does, into `tree.returns`."""


@jit(inline=True)
def highest_bound(
    tree: TreeState, node: NodeRow, slow: float, fast: float, skip_exact: bool
) -> int:
    """The edge with the highest mean plus `slow` ÷ √visits plus `fast` ÷ visits.

    Those are in units of the range of returns seen, so that the unit of rewards does not matter.
    """
    if node.tried < node.count and not tree.bias:
        return node.tried
    sampled = node.count**2 < node.visits and may_sample(tree, node)
    if not node.complete and (sampled or not tree.sampling):
        return node.count
    spread = tree.high[node.player] - tree.low[node.player]
    spread = spread if spread > 0 else 1.0
    best, highest = 0, -math.inf
    for position in range(min(node.count, node.tried + 1)):
        edge = tree.edges[node.first + position]
        mean, visits, boost = edge.mean, edge.visits, fast
        if tree.bias:  # §4.1.3: the prior fades, and an untried action has a finite bound
            mean, visits = mean if visits else node.value, visits + 1
            boost += tree.bias * edge.prior / PRIOR_SCALE
        elif visits == 0:
            return position
        scale = np.float32(1.0) / np.sqrt(np.float32(visits))  # twice as quick as in full
        bound = mean + spread * scale * (slow + boost * scale)
        if edge.exact:
            bound = mean - 1e3 * spread if skip_exact else mean
        best = position if bound > highest else best
        highest = bound if bound > highest else highest
    return best


@jit(allocates=False)
def ucb1(tree: TreeState, index: int, depth: int) -> int:
    """The report's upper confidence bound (§2.1)."""
    node = tree.nodes[index]
    bonus = tree.exploration * math.sqrt(2 * math.log(max(node.visits, 1)))
    return highest_bound(tree, node, bonus, 0.0, False)


@jit(inline=True, allocates=False)
def average(tree: TreeState, depth: int) -> int:
    """An edge is worth the mean of the returns through it."""
    step = tree.path[depth]
    node, edge = tree.nodes[step.node], tree.edges[step.edge]
    error, share = step.value - edge.mean, 1.0 / edge.visits
    edge.squares += error * error * (1.0 - share) if edge.visits > 1 else 0.0
    edge.mean += error * share
    if tree.bias or tree.recorded:  # nothing else reads it
        node.value += (step.value - node.value) / node.visits
    return 1


@jit(allocates=False)
def in_turn(tree: TreeState, visits: int) -> int:
    """Each of k drawn states in turn (§3.1.1)."""
    return visits % tree.k


@jit(allocates=False)
def widening(tree: TreeState, visits: int) -> int:
    """After n² visits, each of n drawn states has had n (§3.1.2)."""
    children = int(math.sqrt(visits))
    extra = visits - children * children
    return children if extra < children else extra - children


@jit(allocates=False)
def common_numbers(tree: TreeState, r: RunState, index: int, position: int) -> int:
    """The nth visit of each action at a node has the same numbers, and meets the same world.

    Successive visits cover the outcomes evenly, as §3.2.5 of the report asks.
    """
    node, root = tree.nodes[index], tree.edges[0]
    visits = tree.edges[node.first + position].visits if index else root.visits
    if not index and root.link and not tree.links[root.link].next:
        first = wide(tree.links[root.link].node)
        node, position = tree.nodes[first], next_position(tree, first, 0)
        if position >= 0:
            visits = tree.edges[node.first + position].visits if position < node.count else 0
    family = mix(tree.seed + (STEP if index else WORLD), index or 1)
    tree.sample, tree.run_seed = visits, family + visits
    stratify(r.rng, family, wide(visits))
    return 0


@jit(allocates=False)
def on_second_visit(tree: TreeState, index: int) -> bool:
    """Expand one leaf in each iteration, or all that may be solved by one that is exploring."""
    visits = tree.nodes[index].visits
    if tree.exploring and (visits > 0 or tree.edges[tree.path[tree.depth].edge].certain):
        return True
    return visits >= (not tree.recorded) + tree.node_count // _CACHED and not tree.expansions


ALGORITHMS: dict[str, Algorithm] = {
    "uct": Algorithm(ucb1, average),
    "kspo": Algorithm(ucb1, average, in_turn),
    "ispo": Algorithm(ucb1, average, widening),
    "isuct": Algorithm(ucb1, average, observes=True),
}
