"""The rules of `auto` where a player knows what another does not, so that a habit can be exploited.

Each node plays its actions in proportion to how much it regrets not having always played them, and
the average of those strategies nears an equilibrium. A run tries one action of a node. The others
count as what they last earned after the same history, which takes out most of the noise. See Davis,
Schmid and Bowling, "Low-Variance and Zero-Variance Baselines for Extensive-Form Games".
"""

from typing import Any

import numpy as np

from mcts_server.engine.tree import DEPTH, STRATEGY, wide
from mcts_server.native import StructRow, jit, mix

_EXPLORING = 0.3  # the share of a node's visits that take any action
_RECENCY = 0.3  # the weight of the latest return in a baseline
_TREMBLE = (
    0.003  # the least weight of a move, so that replies to one that is not played are learned
)
_REACH_RECENCY = 0.02  # the weight of the latest reach in a node's usual one
_REMEMBERED = 1 << 16  # baselines and arrivals; a new one may take the place of an old one


class _Trace(StructRow):
    """A step of the path."""

    history: int  # a hash of every edge before it
    reach: (
        float  # how much likelier the others' strategies make it than the search does, relatively
    )


def _fields(players: int, edges: int, depth: int, remembered: int) -> dict[str, Any]:
    return {
        "secrets": False,  # two histories have led to one node
        "unseen": False,  # two first decisions have, so an opponent cannot tell them apart
        "strategies": np.empty(edges, STRATEGY),  # beside each edge
        "traces": _Trace.zeros(depth),  # [depth]
        "reaches": np.empty(players),  # [player] the `reach` so far
        "expected": np.empty(players),  # [player] the return of the present strategies, from a step
        "worths": np.empty(players),  # [player] of the step's own action
        "memory_keys": np.zeros(remembered, np.int64),
        "memory": np.empty((remembered, players)),  # [slot, player]
    }


_UNUSED = _fields(1, 1, 1, 1)


def regret_fields(players: int, edges: int, used: bool) -> dict[str, Any]:
    """The fields of a tree that this module keeps."""
    return _fields(players, edges, DEPTH + 2, _REMEMBERED) if used else _UNUSED


@jit(inline=True)
def _slot(key: int) -> int:
    return key & (_REMEMBERED - 1)


@jit
def _total_regret(tree: Any, node: Any) -> float:
    total = 0.0
    for strategy in tree.strategies[node.first : node.first + node.count]:
        total += strategy.regret
    return total


@jit(inline=True)
def _chances(tree: Any, node: Any, edge: int, total: float) -> tuple[float, float]:
    """That the node's present strategy takes an edge, and that the search does."""
    chance = tree.strategies[edge].regret / total if total else 1 / node.count
    return chance, _EXPLORING / node.count + (1 - _EXPLORING) * chance


@jit(allocates=False)
def draw_position(tree: Any, index: int) -> int:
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
def _differs(tree: Any, key: int, digest: int) -> bool:
    """Whether another hash than this was last noted under a key."""
    slot, noted = _slot(key), float(digest >> 12)
    differs = tree.memory_keys[slot] == key and tree.memory[slot, 0] != noted
    tree.memory_keys[slot], tree.memory[slot, 0] = key, noted
    return differs


@jit
def _relative(tree: Any, index: int, reach: float) -> float:
    """A reach over the node's usual one, so that it learns as fast where the others seldom go."""
    key = mix(index, -4)
    usual = tree.memory[_slot(key), 0] if tree.memory_keys[_slot(key)] == key else reach
    usual += _REACH_RECENCY * (reach - usual)
    tree.memory_keys[_slot(key)], tree.memory[_slot(key), 0] = key, usual
    return reach / usual if usual else 1.0


@jit
def _trace(tree: Any) -> None:
    """Fill in `traces`, and note any sign that a player has not seen all."""
    history = opening = 0
    whole = False  # the first decision is complete
    for player in range(tree.players):
        tree.reaches[player] = 1.0
    for depth in range(1, tree.depth + 1):
        step, trace = tree.path[depth], tree.traces[depth]
        index, node = wide(step.node), tree.nodes[step.node]
        whole |= depth > 1 and not node.pending
        tree.secrets = tree.secrets or _differs(tree, mix(index, -1), history)
        tree.unseen = tree.unseen or (whole and _differs(tree, mix(index, -2), opening))
        trace.history, trace.reach = history, _relative(tree, index, tree.reaches[node.player])
        history = mix(history, index + (wide(step.edge - node.first) << 32))
        opening = opening if whole else history
        chance, sampled = _chances(tree, node, wide(step.edge), _total_regret(tree, node))
        for player in range(tree.players):
            tree.reaches[player] *= (
                max(chance / sampled, _TREMBLE) if player != node.player else 1.0
            )


@jit(inline=True)
def _keys(tree: Any, depth: int, position: int) -> tuple[int, int]:
    """Of an action's baseline after this very history, and after any that its mover may be in."""
    action = wide(tree.path[depth].node) + (position << 32)
    return mix(tree.traces[depth].history, action), mix(action, -3)


@jit
def _baseline(tree: Any, depth: int, position: int) -> int:
    """The slot of the nearest baseline that is remembered, or -1."""
    for key in _keys(tree, depth, position):
        if tree.memory_keys[_slot(key)] == key:
            return _slot(key)
    return -1


@jit
def _estimate(tree: Any, depth: int, position: int, player: int, sampled: float) -> float:
    """What an action would have earned a player at this step. `sampled` is 0 unless it was taken.

    Its baseline's error is scaled up to stand for the runs in which it is not taken.
    """
    slot, worth = _baseline(tree, depth, position), tree.worths[player]
    if slot < 0:
        return worth
    baseline = tree.memory[slot, player]
    if not sampled:
        return baseline
    repeated = tree.memory_keys[slot] == _keys(tree, depth, position)[0]
    return baseline + (worth - baseline) / sampled if repeated else worth


@jit
def _learn_baselines(tree: Any, depth: int, position: int) -> None:
    for key in _keys(tree, depth, position):
        slot = _slot(key)
        known, tree.memory_keys[slot] = tree.memory_keys[slot] == key, key
        for player in range(tree.players):
            error = tree.memory[slot, player] - tree.worths[player] if known else 0.0
            tree.memory[slot, player] = tree.worths[player] + (1 - _RECENCY) * error


@jit(allocates=False)
def match_regrets(tree: Any, depth: int) -> None:
    """Take in one step of the path, after those below it."""
    if depth == tree.depth:
        _trace(tree)
    if not tree.secrets:
        return
    step = tree.path[depth]
    node, taken = tree.nodes[step.node], wide(step.edge - tree.nodes[step.node].first)
    discount = 1.0 if tree.nodes[tree.links[step.link].node].pending else tree.discount
    for player in range(tree.players):
        later = tree.rewards[depth, player] + discount * tree.expected[player]
        tree.worths[player] = tree.returns[player] if depth == tree.depth else later
        tree.expected[player] = 0.0

    total, reach = _total_regret(tree, node), tree.traces[depth].reach
    weight = reach * float(node.visits) ** 2  # so that early strategies are soon forgotten
    for position in range(node.count):
        strategy = tree.strategies[node.first + position]
        chance, sampled = _chances(tree, node, wide(node.first + position), total)
        for player in range(tree.players):
            worth = _estimate(tree, depth, position, wide(player), sampled * (position == taken))
            tree.expected[player] += chance * worth
            if player == node.player:
                strategy.regret += reach * worth
                strategy.worth += weight * worth
        strategy.share += weight * chance
        strategy.weight += weight
    for strategy in tree.strategies[node.first : node.first + node.count]:
        strategy.regret = max(strategy.regret - reach * tree.expected[node.player], 0.0)
    _learn_baselines(tree, depth, taken)
