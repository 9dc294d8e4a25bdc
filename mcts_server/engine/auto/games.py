"""The rules of `auto` for several players: average the returns, and solve what can be solved."""

import math

import numpy as np

from mcts_server.engine.auto.regret_matching import draw_position, is_matching, match_regrets
from mcts_server.engine.rows import NodeRow
from mcts_server.engine.rules import (
    Algorithm,
    average,
    common_numbers,
    highest_bound,
    on_second_visit,
)
from mcts_server.engine.tree import TreeState, new_row
from mcts_server.native import jit

_CONTESTED = 0.25  # exploration among several players, relative to Cp
_RETRY = 0.2  # a bonus that fades with 1 / visits, so that one bad run condemns no move
_FIRST, _STALE = 256, 8  # iterations before any explores: in all, and in a row that found nothing


@jit(allocates=False)
def explore_if_stale(tree: TreeState) -> int:
    """In a game without chance, every other iteration then heads for what is least known.

    Their visits would otherwise only confirm the leader, while the game could be solved.
    """
    done = tree.edges[0].visits
    stale = tree.stale >= _STALE and done > _FIRST and tree.deterministic
    tree.exploring = tree.adaptive = stale and done % 2 == 1
    return 0


@jit(inline=True)
def _least_visited(tree: TreeState, node: NodeRow) -> int:
    if node.tried < node.count:
        return node.tried
    position, fewest = node.choice, math.inf
    for other in range(node.count):
        edge = tree.edges[node.first + other]
        if edge.visits < fewest and not edge.exact:
            position, fewest = other, edge.visits
    return position


@jit(allocates=False)
def polynomial_bound(tree: TreeState, index: int, depth: int) -> int:
    """A bonus that grows with a power of the visits, so that a stale estimate is soon looked at."""
    node = tree.nodes[index]
    if tree.adaptive:
        return _least_visited(tree, node)
    urge = tree.exploration * np.sqrt(np.float32(2) * np.sqrt(np.float32(node.visits)))
    return highest_bound(tree, node, urge * _CONTESTED, urge * _RETRY, depth == 0)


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


ALGORITHM = Algorithm(
    polynomial_bound,
    average_and_solve,
    observes=True,
    auto=True,
    begin=explore_if_stale,
    seed=common_numbers,
    expands=on_second_visit,
)
WITH_SECRETS = ALGORITHM._replace(choose=bound_or_draw, back_up=average_and_match)
