"""The algorithms. Each is a few small functions that the one loop in `iteration.py` calls.

To add one, write its functions here and list it in `ALGORITHMS`, or pass its `Algorithm` to
`search`. Sections are those of *Mission Command Analysis Using Monte Carlo Tree Search*.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts_server.engine import bellman
from mcts_server.engine.regret_matching import draw_position, is_matching, match_regrets
from mcts_server.engine.rows import PRIOR_SCALE, NodeRow
from mcts_server.engine.tree import TreeState, may_sample, new_row
from mcts_server.native import jit

_CONTESTED = 0.25  # exploration among several players, relative to Cp
_RETRY = 0.2  # a bonus that fades with 1 / visits, so that one bad run condemns no move


class Algorithm(NamedTuple):
    """The parts in which algorithms differ. The functions are marked `@jit`."""

    choose: Callable[[TreeState, int, int], int]
    """`(tree, node, depth)`: the position of the next edge, or the node's `count` to widen."""
    back_up: Callable[[TreeState, int], int]
    """`(tree, depth)`: take in that step of the path, and say if its node must choose anew."""
    sample: Callable[[TreeState, int], int] | None = None
    """`(tree, visits)`: which of its drawn states a chance node goes to. Else, a fresh one."""
    observes: bool = False  # outcomes that the mover can tell apart are different nodes
    auto: bool = False  # share nodes and random numbers, and trust a script


@jit(inline=True)
def _highest_bound(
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
    return _highest_bound(tree, node, bonus, 0.0, False)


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
def polynomial_bound(tree: TreeState, index: int, depth: int) -> int:
    """A bonus that grows with a power of the visits, so that a stale estimate is soon looked at."""
    node = tree.nodes[index]
    urge = tree.exploration * np.sqrt(np.float32(2) * np.sqrt(np.float32(node.visits)))
    return _highest_bound(tree, node, urge * _CONTESTED, urge * _RETRY, depth == 0)


@jit(allocates=False)
def average_and_solve(tree: TreeState, depth: int) -> int:
    """As `average`, but a node is solved by an exact move that no other can beat.

    See Winands, Björnsson and Saito, "Monte-Carlo Tree Search Solver".
    """
    step = tree.path[depth]
    node, edge = tree.nodes[step.node], tree.edges[step.edge]
    if not (edge.certain and tree.nodes[tree.links[step.link].node].proof):
        if not tree.exploring or edge.visits == 1:  # what explorers meet is no fair sample
            average(tree, depth)
        # One more visit hardly moves the bounds of a well-known node, so it chooses in runs.
        return edge.visits <= 16 or node.visits % (4 if node.visits < 512 else 16) == 0
    edge.exact, edge.mean, edge.squares = True, step.value, 0.0
    unbeaten = node.complete
    for other in tree.edges[node.first : node.first + node.count]:
        unbeaten &= other.exact and other.mean <= edge.mean
    if unbeaten or edge.mean >= tree.max_return:
        node.proof, node.value = new_row(tree, tree.returns), edge.mean
    return 1


@jit(allocates=False)
def bound_or_draw(tree: TreeState, index: int, depth: int) -> int:
    """As `polynomial_bound`, until secrets show. From then on, tried actions are drawn."""
    position = polynomial_bound(tree, index, depth)
    known = is_matching(tree, tree.nodes[index]) and position < tree.nodes[index].tried
    return draw_position(tree, index, depth) if known else position


@jit(allocates=False)
def average_and_match(tree: TreeState, depth: int) -> int:
    """As `average_and_solve`, with regret matching once secrets show."""
    reconsider = average_and_solve(tree, depth)
    if tree.secrets:
        match_regrets(tree, depth)
    return reconsider or tree.secrets


ALGORITHMS: dict[str, Algorithm] = {
    "uct": Algorithm(ucb1, average),
    "kspo": Algorithm(ucb1, average, in_turn),
    "ispo": Algorithm(ucb1, average, widening),
    "isuct": Algorithm(ucb1, average, observes=True),
    "auto": Algorithm(*bellman.RULES, observes=True, auto=True),
}
AUTO_IN_GAMES = Algorithm(polynomial_bound, average_and_solve, observes=True, auto=True)
AUTO_WITH_SECRETS = Algorithm(bound_or_draw, average_and_match, observes=True, auto=True)
