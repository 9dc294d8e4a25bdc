"""When a node gets edges, and in which order they are to be tried."""

import math

from mcts_server.engine.rows import PRIOR_SCALE, EdgeRow, NodeRow
from mcts_server.engine.tree import BLOCK, EXPANSIONS, TreeState, is_full, wide
from mcts_server.native import StructArray, call, jit, mix, reseed
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState

_MASK = 1000.0  # times the size of the highest two priors, below 0
_SORTED = 64  # edges, beyond any that `prune` keeps, that are put in order of prior


@jit(inline=True)
def should_expand(tree: TreeState, r: RunState, index: int) -> bool:
    """Whether to expand a leaf: as a rule, one in each iteration, on its second visit."""
    if tree.depth == 0:
        return True
    if is_full(tree) or tree.expansions == EXPANSIONS:
        return False
    if tree.expands_rule:
        call(tree.expands_rule, r.flag, (tree, index))
        return r.flag[0]
    return tree.nodes[index].visits >= (not tree.recorded) and not tree.expansions


@jit(inline=True)
def _stride(width: int) -> int:
    """A step that goes once through so many actions, and covers them evenly on the way."""
    stride = int(0.618 * width)
    while math.gcd(stride, width) != 1:
        stride += 1
    return stride


@jit(inline=True)
def index_of(r: RunState, action: int) -> int:
    """An action's place among the legal ones, or -1."""
    if r.python:
        return action if action < r.count else -1
    found = -1
    for index in range(r.count):
        found = index if r.actions[index] == action else found
    return found


@jit(inline=True)
def _append(tree: TreeState, node: NodeRow, action: int) -> None:
    edge = tree.edges[node.first + node.count]
    edge.mean = edge.squares = edge.visits = edge.link = edge.prior = 0
    edge.certain = edge.exact = False
    edge.action = action
    if tree.mixing:
        strategy = tree.strategies[node.first + node.count]
        strategy.regret = strategy.share = strategy.worth = strategy.weight = 0.0
    node.count += 1


@jit(inline=True)
def _unmasked_range(edges: StructArray[EdgeRow]) -> tuple[float, float]:
    """Of the finite priors in `mean`, less any so low that it stands for minus infinity."""
    high = second = -math.inf
    for edge in edges:
        if math.isfinite(edge.mean) and edge.mean != high:
            high, second = max(high, edge.mean), max(second, min(high, edge.mean))
    low, floor = high, -_MASK * max(abs(high), abs(second))
    for edge in edges:
        if floor < edge.mean < low:
            low = edge.mean
    return low, high


@jit
def _rank_by_prior(tree: TreeState, r: RunState, node: NodeRow) -> None:
    """Scale the priors among the node's edges, put the highest first, and prune the rest."""
    edges = tree.edges[node.first : node.first + node.count]
    for edge in edges:
        edge.mean = stepping.prior(r, edge.action)
    low, high = _unmasked_range(edges)
    node.count = min(node.count, tree.prune or node.count)
    for i in range(node.advised, min(node.count, tree.prune + _SORTED)):
        best = edges[i]
        for other in edges[i + 1 :]:
            best = other if other.mean > best.mean else best
        edges[i].action, best.action = best.action, edges[i].action
        edges[i].mean, best.mean = best.mean, edges[i].mean
    for edge in edges:
        scaled = (edge.mean - low) / (high - low) if high > low else edge.mean - low
        edge.prior = int(PRIOR_SCALE * min(scaled, 1.0)) if scaled > 0 else 0
        edge.mean = 0.0


@jit
def _sample_edges(tree: TreeState, r: RunState, node: NodeRow, draws: int) -> None:
    """Add what the simulator proposes. Repeats are left out while they are cheap to find."""
    for _ in range(draws):
        action, new = stepping.sample_action(r), True
        for edge in tree.edges[node.first : node.first + node.count * (node.count < 1024)]:
            new &= edge.action != action
        if new:
            _append(tree, node, action)


@jit
def add_edges(tree: TreeState, r: RunState, index: int) -> bool:
    """Expand or widen the node of the runner's state. False if `edges` must first be enlarged.

    The first edge is the script's action, or a random one. The others follow by prior, or
    spread evenly over the list. A block that grows moves to the end of `edges`.
    """
    node, had = tree.nodes[index], tree.nodes[index].count
    openings = len(tree.openings) if tree.depth == 0 else 0
    at_once = r.merit or tree.sampling or tree.recorded
    listed = openings or (r.count if at_once else min(r.count, max(BLOCK, 2 * had)))
    draws = 4 + had // 4 if had and tree.sampling else 0
    room = had + draws if draws else listed + 1
    if tree.edge_count + room > len(tree.edges):
        tree.edges_wanted = room
        return False
    for position in range(had):
        tree.edges[tree.edge_count + position] = tree.edges[node.first + position]
        if tree.mixing:
            tree.strategies[tree.edge_count + position] = tree.strategies[node.first + position]
    node.first = tree.edge_count
    # A lent run's first action is planned before its world is known, so all must prune alike.
    place = 0 if tree.recorded and not tree.depth else index
    reseed(r.policy_rng, mix(tree.seed + wide(node.visits if had else 0), place))
    if draws:
        _sample_edges(tree, r, node, draws)
        node.drained = int(math.log2(node.visits)) + 1 if node.count == had else 0
        node.choice = min(node.choice, node.count - 1)
    elif openings:
        for opening in range(openings):
            _append(tree, node, opening)
        node.advised, node.complete = tree.scripted, True
    else:
        if had:
            first = tree.edges[node.first].action
        elif tree.scripted:
            first = stepping.default_action(r)
            node.advised = first >= 0
        else:
            first = -1
        offset = index_of(r, first) if first >= 0 else r.policy_rng.randrange(r.count)
        if offset < 0:  # the script's action is one of those not listed
            _append(tree, node, first)
            offset = 0
        stride = _stride(r.count)
        for position in range(had, listed):
            _append(tree, node, stepping.legal_action(r, (offset + position * stride) % r.count))
        node.complete = listed == r.count and not tree.sampling
        if r.merit:
            _rank_by_prior(tree, r, node)
    if not had:
        stepping.save(r, index, node.single)
    tree.edge_count += node.count
    tree.widest = max(tree.widest, node.count)
    return True
