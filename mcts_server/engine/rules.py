"""The selection rules: which action a player node tries next, and which state a chance node draws.

Sections are those of *Mission Command Analysis Using Monte Carlo Tree Search*.
"""

import math
from typing import Any

import numpy as np

from mcts_server.engine.tree import AUTO, ISPO, KSPO
from mcts_server.native import jit, mix, reseed, stratify

# The constants of `auto`, set by measurement. Its exploration is relative to the default Cp.
_CONTESTED = 0.25  # exploration among several players
_FOCUSED = 0.1  # with a default policy to improve on, or many parts still to choose
_OPEN = 0.2  # otherwise
_RETRY = 0.2  # bonus that fades with 1 / visits, so that one bad draw condemns no action
_WIDENING = 0.3  # rivals of a default action whose return is noisy, for each √visits
_PATIENCE = 3.0  # noisy rollouts of a default policy before a leaf is expanded, for each √walks
_CACHED = 1 << 17  # for each so many nodes, a leaf takes one more rollout, which is cheaper by then
_SCEPTICISM = 10.0  # the squared z-score at which half of an action's lead is believed


@jit(inline=True)
def _spread(tree: Any, player: int) -> float:
    """The range of returns seen. Scaling by it makes the unit of rewards irrelevant."""
    spread = tree.high[player] - tree.low[player]
    return spread if spread > 0 else 1.0


@jit(inline=True)
def _novelty(tree: Any) -> float:
    """The share of walks that have found a new state."""
    return min(1.0, tree.node_count / (tree.edges[0].visits + 1))


@jit(inline=True)
def _bonuses(tree: Any, node: Any, root: bool) -> tuple[float, float]:
    """An action's exploration bonus is the first over √visits, plus the second over visits."""
    if tree.algorithm != AUTO:
        return tree.exploration * math.sqrt(2 * math.log(max(node.visits, 1))), 0.0  # §2.1
    # A power of the visits, not their logarithm, so that a stale estimate is soon looked at again.
    urge = tree.exploration * np.sqrt(np.float32(2) * np.sqrt(np.float32(node.visits)))
    if tree.players > 1:
        weight = _CONTESTED
    elif tree.scripted:
        weight = _FOCUSED * (1 + root)
    elif node.pending:
        weight = _FOCUSED / 2
    else:  # exploring costs these back-ups nothing, so do more as walks stop finding new states
        weight = _OPEN * (3 + root - 2 * _novelty(tree))
    return urge * weight, urge * _RETRY


@jit(inline=True)
def choose(tree: Any, index: int, root: bool) -> int:
    """The edge of a node with the highest upper bound."""
    node, edges = tree.nodes[index], tree.edges
    spread = _spread(tree, node.mover)
    slow, fast = _bonuses(tree, node, root)
    count = node.count
    if node.advised and tree.scripted and not root and edges[node.first].squares > 0:
        count = min(count, 1 + int(_WIDENING * math.sqrt(node.visits)))
    best, highest = node.first, -math.inf
    for e in range(node.first, node.first + count):
        edge = edges[e]
        mean, visits, boost = edge.mean, edge.visits, fast
        if tree.bias > 0:  # §4.1.3: the prior fades, and an untried action has a finite bound
            mean, visits = mean if visits else node.value, visits + 1
            boost += tree.bias * edge.prior
        elif visits == 0:
            return e
        scale = np.float32(1.0) / np.sqrt(np.float32(visits))  # twice as quick as in full
        bound = mean + spread * scale * (slow + boost * scale)
        best = e if bound > highest else best
        highest = bound if bound > highest else highest
    return best


@jit(inline=True)
def is_ripe(tree: Any, index: int, edge: int) -> bool:
    """Whether to expand a leaf, reached by `edge`.

    Rollouts of a default policy share their luck with those of rival actions, and splitting them
    among further choices would lose that. So the noisier they are, the longer a leaf stays one.
    """
    node = tree.nodes[index]
    if not tree.scripted:
        return node.visits > (tree.node_count // _CACHED if tree.algorithm == AUTO else 0)
    deviation = math.sqrt(tree.edges[edge].squares / max(tree.edges[edge].visits, 1))
    noise = min(1.0, 8 * deviation / _spread(tree, node.mover))
    return node.visits >= 2 + _PATIENCE * noise * math.sqrt(tree.edges[0].visits)


@jit(inline=True)
def appraise(tree: Any, index: int) -> float:
    """The value of a node for `auto`.

    The best action's mean would be too hopeful, and the mean of all too gloomy. So start from the
    default action's, or from that of all, and add as much of a lead as stands out of the noise.
    """
    node, edges = tree.nodes[index], tree.edges
    total, squares = 0.0, 0.05 * max(0.0, tree.high[0] - tree.low[0]) ** 2
    visits = tried = 0
    for e in range(node.first, node.first + node.count):
        total += edges[e].visits * edges[e].mean
        squares += edges[e].squares
        visits += edges[e].visits
        tried += edges[e].visits > 0
    base = edges[node.first].mean if node.advised and edges[node.first].visits else total / visits
    noise = _SCEPTICISM * squares / (visits - tried + 1)
    if tree.shared and not tree.scripted:  # known states have better values than their returns
        noise *= 4 * _novelty(tree)
    gain = 0.0
    for e in range(node.first, node.first + node.count):
        lead = edges[e].mean - base
        signal = lead * lead * edges[e].visits
        if lead > gain and signal > 0:
            gain = max(gain, lead * (signal / (signal + noise)))
    return base + gain


@jit(inline=True)
def sample_of(tree: Any, visits: int) -> int:
    """Which draw a chance node takes after `visits` visits: a least-visited or a new one."""
    if tree.algorithm == KSPO:  # §3.1.1
        return visits % tree.k
    if tree.algorithm == ISPO:  # §3.1.2: after n² visits, each of n children has had n
        children = int(math.sqrt(visits))
        extra = visits - children * children
        return children if extra < children else extra - children
    return visits


@jit(inline=True)
def draw(tree: Any, node: int, edge: int, purpose: int) -> None:
    """Set the random numbers for taking `edge`. The same draw always gives the same state.

    For `auto`, the nth visit of each action at a node has the same luck, and successive visits
    cover the outcomes evenly, as §3.2.5 asks. The few worlds of kspo and ispo do so too.
    """
    tree.sample = sample_of(tree, tree.edges[edge].visits)
    family = mix(tree.seed + purpose, node if tree.algorithm == AUTO else edge)
    tree.luck = mix(family, -1 - tree.edges[edge].visits)
    if tree.algorithm == AUTO or (edge == 0 and tree.algorithm in (KSPO, ISPO)):
        stratify(tree.rng, family, tree.sample)
    else:
        reseed(tree.rng, mix(family, tree.sample))
    tree.unspent = tree.rng.counter
