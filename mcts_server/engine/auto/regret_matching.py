"""The rules of `auto` where a player cannot see another's move, so that a habit can be exploited.

Each node plays its actions in proportion to how much it regrets not having always played them, and
the average of those strategies nears an equilibrium. A run tries one action of a node. The others
count as what they last earned after the same history, which takes out most of the noise. See Davis,
Schmid and Bowling, "Low-Variance and Zero-Variance Baselines for Extensive-Form Games".
"""

import numpy as np

from mcts_server.engine.rows import NodeRow, TraceRow
from mcts_server.engine.tree import DEPTH, Baselines, TreeState, wide
from mcts_server.native import jit, mix

_FIRST_VISITS = 16  # of a node, for each of its actions, before it matches regrets
_EXPLORING = 0.3  # the share of a node's visits that take any action
_RECENCY = 0.3  # the weight of the latest return in a baseline
_MOST_WEIGHT = 3.0  # of a baseline's error: more would be less biased, and too noisy
_TREMBLE = 0.003  # the least weight of a move, so that even an unplayed one has good replies
_REACH_RECENCY = 0.02  # the weight of the latest reach in a node's usual one
# Multiples of these cover the chances more evenly than draws do, and apart from each other.
_STRIDES = np.sqrt([2.0, 3.0, 7.0, 11.0, 13.0, 19.0, 23.0])
_REMEMBERED = 1 << 16  # baselines and usual reaches; a new one may take the place of an old one


def _baselines(players: int, slots: int) -> Baselines:
    return Baselines(
        keys=np.zeros(slots, np.int64),
        values=np.empty((slots, players)),
        traces=TraceRow.zeros(DEPTH + 2),
        reaches=np.empty(players),
        expected=np.empty(players),
        worths=np.empty(players),
    )


_UNUSED = _baselines(1, 1)


def new_baselines(players: int, used: bool) -> Baselines:
    """Those of one tree."""
    return _baselines(players, _REMEMBERED) if used else _UNUSED


@jit
def note_merge(tree: TreeState, index: int) -> None:
    """The path has come to a node by a new edge. If it parted from the node's first way there by a
    choice, and not by chance, then the node's player has not seen that choice."""
    for depth in range(tree.depth, 0, -1):
        step, parent = tree.path[depth], tree.parents[index]
        index = parent & 0xFFFFFFFF
        if index == step.node:
            first = hidden = parent >> 32 != step.edge - tree.nodes[index].first
            for earlier in tree.path[2 : depth + 1]:
                first &= tree.nodes[earlier.node].pending
            tree.secrets |= hidden
            tree.unseen |= first
            return


@jit(inline=True)
def is_matching(tree: TreeState, node: NodeRow) -> bool:
    """Whether a node draws its actions. At first a bound does better, and weeds out the worst."""
    return tree.secrets and node.visits > _FIRST_VISITS * node.count


@jit(inline=True)
def _slot(key: int) -> int:
    return key & (_REMEMBERED - 1)


@jit
def _total_regret(tree: TreeState, node: NodeRow) -> tuple[float, int]:
    """That, and the position with the best mean, which is played while there is no regret."""
    total, best = 0.0, 0
    for position in range(node.tried):
        total += tree.strategies[node.first + position].regret
        if tree.edges[node.first + position].mean > tree.edges[node.first + best].mean:
            best = position
    return total, best


@jit(inline=True)
def _chances(
    tree: TreeState, node: NodeRow, position: int, regrets: tuple[float, int]
) -> tuple[float, float]:
    """That the node's present strategy takes an edge, and that the search does."""
    total, best = regrets
    regret = tree.strategies[node.first + position].regret
    chance = regret / total if total else 1.0 * (position == best)
    return chance, _EXPLORING / node.tried + (1 - _EXPLORING) * chance


@jit(allocates=False)
def draw_position(tree: TreeState, index: int, depth: int) -> int:
    """The position of an edge, drawn by the node's present strategy, or now and then by lot."""
    node = tree.nodes[index]
    regrets = _total_regret(tree, node)
    start = (mix(tree.seed, index) & (2**53 - 1)) / 2**53
    left = (start + node.visits * _STRIDES[depth % len(_STRIDES)]) % 1.0
    for position in range(node.tried - 1):
        left -= _chances(tree, node, position, regrets)[1]
        if left < 0:
            return position
    return node.tried - 1


@jit
def _relative(memory: Baselines, index: int, reach: float) -> float:
    """A reach over the node's usual one, so that it learns as fast where the others seldom go."""
    key = mix(index, -1)
    usual = memory.values[_slot(key), 0] if memory.keys[_slot(key)] == key else reach
    usual += _REACH_RECENCY * (reach - usual)
    memory.keys[_slot(key)], memory.values[_slot(key), 0] = key, usual
    return reach / usual if usual else 1.0


@jit(inline=True)
def _extended(history: int, index: int, position: int) -> int:
    """The hash of a history after one more edge, which is also the key of its baseline."""
    return mix(history, index + (position << 32))


@jit
def _trace(tree: TreeState) -> None:
    """Fill in `traces`."""
    memory, history = tree.baselines, 0
    for player in range(tree.players):
        memory.reaches[player] = 1.0
    for depth in range(1, tree.depth + 1):
        step, trace = tree.path[depth], memory.traces[depth]
        index, node = wide(step.node), tree.nodes[step.node]
        position = wide(step.edge - node.first)
        trace.history, trace.reach = history, _relative(memory, index, memory.reaches[node.player])
        history = _extended(history, index, position)
        if is_matching(tree, node):
            chance, sampled = _chances(tree, node, position, _total_regret(tree, node))
            for player in range(tree.players):
                if player != node.player:
                    memory.reaches[player] *= max(chance / sampled, _TREMBLE)


@jit(inline=True)
def _baseline(memory: Baselines, key: int, player: int) -> float:
    """What a player has lately earned after a history. An unknown one counts as the run's own."""
    known = memory.keys[_slot(key)] == key
    return memory.values[_slot(key), player] if known else memory.worths[player]


@jit
def _update_strategy(tree: TreeState, depth: int) -> None:
    """Add a step to its node's regrets and average strategy, and fill in `expected`."""
    memory, step = tree.baselines, tree.path[depth]
    node, trace = tree.nodes[step.node], memory.traces[depth]
    regrets = _total_regret(tree, node)
    weight = trace.reach * float(node.visits) ** 2  # so that early strategies are soon forgotten
    for player in range(tree.players):
        memory.expected[player] = 0.0
    for position in range(node.tried):
        strategy = tree.strategies[node.first + position]
        chance, sampled = _chances(tree, node, position, regrets)
        key = _extended(trace.history, wide(step.node), position)
        for player in range(tree.players):
            worth = _baseline(memory, key, player)
            if node.first + position == step.edge:  # its error stands for the runs that lack it
                worth += (memory.worths[player] - worth) * min(1 / sampled, _MOST_WEIGHT)
            memory.expected[player] += chance * worth
            if player == node.player:
                strategy.regret += trace.reach * worth
                strategy.worth += weight * worth
        strategy.share += weight * chance
        strategy.weight += weight
    for strategy in tree.strategies[node.first : node.first + node.tried]:
        strategy.regret = max(strategy.regret - trace.reach * memory.expected[node.player], 0.0)


@jit(allocates=False)
def match_regrets(tree: TreeState, depth: int) -> None:
    """Take in one step of the path, after those below it."""
    if depth == tree.depth:
        _trace(tree)
    memory, step = tree.baselines, tree.path[depth]
    node = tree.nodes[step.node]
    discount = 1.0 if tree.nodes[tree.links[step.link].node].pending else tree.discount
    for player in range(tree.players):
        later = tree.rewards[depth, player] + discount * memory.expected[player]
        worth = tree.returns[player] if depth == tree.depth else later
        memory.worths[player] = memory.expected[player] = worth
    if is_matching(tree, node):
        _update_strategy(tree, depth)

    position = wide(step.edge - node.first)
    key = _extended(memory.traces[depth].history, wide(step.node), position)
    for player in range(tree.players):
        baseline = _baseline(memory, key, player)
        memory.values[_slot(key), player] = baseline + _RECENCY * (memory.worths[player] - baseline)
    memory.keys[_slot(key)] = key
