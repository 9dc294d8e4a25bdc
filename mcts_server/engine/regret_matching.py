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

_EXPLORING = 0.3  # the share of a node's visits that take any action
_RECENCY = 0.3  # the weight of the latest return in a baseline
_TREMBLE = (
    0.003  # the least weight of a move, so that replies to one that is not played are learned
)
_REACH_RECENCY = 0.02  # the weight of the latest reach in a node's usual one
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
def _slot(key: int) -> int:
    return key & (_REMEMBERED - 1)


@jit
def _total_regret(tree: TreeState, node: NodeRow) -> float:
    total = 0.0
    for strategy in tree.strategies[node.first : node.first + node.count]:
        total += strategy.regret
    return total


@jit(inline=True)
def _chances(tree: TreeState, node: NodeRow, edge: int, total: float) -> tuple[float, float]:
    """That the node's present strategy takes an edge, and that the search does."""
    chance = tree.strategies[edge].regret / total if total else 1 / node.count
    return chance, _EXPLORING / node.count + (1 - _EXPLORING) * chance


@jit(allocates=False)
def draw_position(tree: TreeState, index: int) -> int:
    """The position of an edge, drawn by the node's present strategy, or now and then by lot."""
    node = tree.nodes[index]
    total = _total_regret(tree, node)
    left = (mix(tree.seed + index, wide(node.visits)) & (2**53 - 1)) / 2**53
    for position in range(node.count - 1):
        left -= _chances(tree, node, wide(node.first + position), total)[1]
        if left < 0:
            return position
    return node.count - 1


@jit
def _relative(memory: Baselines, index: int, reach: float) -> float:
    """A reach over the node's usual one, so that it learns as fast where the others seldom go."""
    key = mix(index, -4)
    usual = memory.values[_slot(key), 0] if memory.keys[_slot(key)] == key else reach
    usual += _REACH_RECENCY * (reach - usual)
    memory.keys[_slot(key)], memory.values[_slot(key), 0] = key, usual
    return reach / usual if usual else 1.0


@jit
def _trace(tree: TreeState) -> None:
    """Fill in `traces`."""
    memory = tree.baselines
    history = 0
    for player in range(tree.players):
        memory.reaches[player] = 1.0
    for depth in range(1, tree.depth + 1):
        step, trace = tree.path[depth], memory.traces[depth]
        index, node = wide(step.node), tree.nodes[step.node]
        trace.history, trace.reach = history, _relative(memory, index, memory.reaches[node.player])
        history = mix(history, index + (wide(step.edge - node.first) << 32))
        chance, sampled = _chances(tree, node, wide(step.edge), _total_regret(tree, node))
        for player in range(tree.players):
            memory.reaches[player] *= (
                max(chance / sampled, _TREMBLE) if player != node.player else 1.0
            )


@jit(inline=True)
def _keys(tree: TreeState, depth: int, position: int) -> tuple[int, int]:
    """Of an action's baseline after this very history, and after any that its mover may be in."""
    action = wide(tree.path[depth].node) + (position << 32)
    return mix(tree.baselines.traces[depth].history, action), mix(action, -3)


@jit
def _baseline(tree: TreeState, depth: int, position: int) -> int:
    """The slot of the nearest baseline that is remembered, or -1."""
    for key in _keys(tree, depth, position):
        if tree.baselines.keys[_slot(key)] == key:
            return _slot(key)
    return -1


@jit
def _estimate(tree: TreeState, depth: int, position: int, player: int, sampled: float) -> float:
    """What an action would have earned a player at this step. `sampled` is 0 unless it was taken.

    Its baseline's error is scaled up to stand for the runs in which it is not taken.
    """
    memory = tree.baselines
    slot, worth = _baseline(tree, depth, position), memory.worths[player]
    if slot < 0:
        return worth
    baseline = memory.values[slot, player]
    if not sampled:
        return baseline
    repeated = memory.keys[slot] == _keys(tree, depth, position)[0]
    return baseline + (worth - baseline) / sampled if repeated else worth


@jit
def _learn_baselines(tree: TreeState, depth: int, position: int) -> None:
    memory = tree.baselines
    for key in _keys(tree, depth, position):
        slot = _slot(key)
        known, memory.keys[slot] = memory.keys[slot] == key, key
        for player in range(tree.players):
            error = memory.values[slot, player] - memory.worths[player] if known else 0.0
            memory.values[slot, player] = memory.worths[player] + (1 - _RECENCY) * error


@jit(allocates=False)
def match_regrets(tree: TreeState, depth: int) -> None:
    """Take in one step of the path, after those below it."""
    if depth == tree.depth:
        _trace(tree)
    memory = tree.baselines
    step = tree.path[depth]
    node, taken = tree.nodes[step.node], wide(step.edge - tree.nodes[step.node].first)
    discount = 1.0 if tree.nodes[tree.links[step.link].node].pending else tree.discount
    for player in range(tree.players):
        later = tree.rewards[depth, player] + discount * memory.expected[player]
        memory.worths[player] = tree.returns[player] if depth == tree.depth else later
        memory.expected[player] = 0.0

    total, reach = _total_regret(tree, node), memory.traces[depth].reach
    weight = reach * float(node.visits) ** 2  # so that early strategies are soon forgotten
    for position in range(node.count):
        strategy = tree.strategies[node.first + position]
        chance, sampled = _chances(tree, node, wide(node.first + position), total)
        for player in range(tree.players):
            worth = _estimate(tree, depth, position, wide(player), sampled * (position == taken))
            memory.expected[player] += chance * worth
            if player == node.player:
                strategy.regret += reach * worth
                strategy.worth += weight * worth
        strategy.share += weight * chance
        strategy.weight += weight
    for strategy in tree.strategies[node.first : node.first + node.count]:
        strategy.regret = max(strategy.regret - reach * memory.expected[node.player], 0.0)
    _learn_baselines(tree, depth, taken)
