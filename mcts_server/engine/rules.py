"""The selection rules: which action a player node tries next, and which state a chance node draws.

Sections are those of *Mission Command Analysis Using Monte Carlo Tree Search*.
"""

import math
from typing import Any

from mcts_server.engine.native import jit
from mcts_server.engine.rng import mix, reseed, stratify
from mcts_server.engine.tree import AUTO, ISPO, KSPO


@jit
def choose(tree: Any, index: int) -> int:
    """The edge of a node with the highest upper bound (§2.1), on returns scaled by their range."""
    node, edges = tree.nodes[index], tree.edges
    spread = tree.high[node.mover] - tree.low[node.mover]
    if not spread > 0:
        spread = 1.0
    reach = tree.exploration * math.sqrt(2 * math.log(max(node.visits, 1)))
    auto = tree.algorithm == AUTO
    if auto:
        reach *= tree.knobs[0] if node.visits < tree.edges[0].visits else tree.knobs[1]
    best, highest = node.first, -math.inf
    for e in range(node.first, node.first + node.count):
        edge = edges[e]
        if tree.bias > 0:  # §4.1.3: the prior fades, and an untried action has a finite bound
            tries = edge.visits + 1.0
            mean = edge.mean if edge.visits else node.value
            bound = mean + spread * (reach / math.sqrt(tries) + tree.bias * edge.prior / tries)
        elif edge.visits == 0:
            return e
        elif auto and tree.knobs[2] > 0:
            share = 1.0 / edge.visits
            variance = (edge.squares + tree.knobs[2] * spread * spread) * share
            bound = edge.mean + reach * math.sqrt(variance * share)
        else:
            bound = edge.mean + spread * reach / math.sqrt(edge.visits)
        if bound > highest:
            best, highest = e, bound
    return best


@jit(inline=True)
def appraise(tree: Any, index: int) -> float:
    """The value of a node for `auto`: a mean of its actions' values that leans to the best."""
    node, edges = tree.nodes[index], tree.edges
    total = weights = 0.0
    if tree.knobs[4] > 0:
        spread = tree.high[0] - tree.low[0]
        top, value = -math.inf, 0.0
        for e in range(node.first, node.first + node.count):
            if edges[e].visits:
                low = edges[e].mean - tree.knobs[4] * spread / math.sqrt(edges[e].visits)
                if low > top:
                    top, value = low, edges[e].mean
        w = node.visits / (node.visits + tree.knobs[3] * node.count)
        for e in range(node.first, node.first + node.count):
            total += edges[e].visits * edges[e].mean
            weights += edges[e].visits
        return w * value + (1 - w) * total / weights
    for e in range(node.first, node.first + node.count):
        weight = float(edges[e].visits) ** tree.knobs[3]
        total += weight * edges[e].mean
        weights += weight
    return total / weights


@jit(inline=True)
def sample_of(tree: Any, visits: int) -> int:
    """Which of its draws a chance node takes after `visits` visits: a least-visited or a new one."""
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
