"""Selection, expansion and back-up, written once for every algorithm and driver.

A driver takes one walk like this, with `tree.rng` for its simulator:

    begin(tree)                             then draw a world
    optionally retrace(tree) for as long as it gives actions, then resume(tree)
    while (action := arrive(tree, ...)) is not LEAF:
        if action is EXPAND: action = expand(tree, ...)
        step, and put the reward in tree.rewards[tree.depth]
    put the return from the last state in tree.returns
    back_up(tree)
"""

import math
from typing import Any

import numpy as np

from mcts_server.engine.rules import appraise, choose, draw, is_ripe
from mcts_server.engine.tree import AUTO, ISPO, KSPO, is_full, slot_of
from mcts_server.native import jit, mix, reseed

LEAF = -1  # the walk has left the tree: evaluate this state
EXPAND = -2  # the node needs its actions

_WORLD, _STEP, _SHUFFLE = range(3)  # purposes of random numbers
_MOST_OUTCOMES = 1024


@jit(nogil=False)
def begin(tree: Any) -> None:
    """Start a walk, and set the random numbers that draw its world."""
    tree.depth = tree.leaf = 0
    tree.grown = False
    tree.path[0].node = tree.path[0].edge = tree.path[0].link = 0
    for player in range(tree.players):
        tree.memory[player] = 0
    node = edge = 0
    if tree.algorithm == AUTO and not tree.certain:
        # Rival actions must meet the same worlds, so look ahead to the one that this walk takes.
        link = tree.edges[0].link
        while link and tree.links[link].visits == tree.edges[edge].visits:
            ahead = tree.nodes[tree.links[link].node]
            if not ahead.count or (node and not ahead.pending):
                break
            node, edge = tree.links[link].node, ahead.choice
            link = tree.edges[edge].link
    draw(tree, node, edge, _WORLD)


@jit(nogil=False)
def glimpse(tree: Any, player: int, sight: int) -> None:
    """Tell one of several players what it sees, before `arrive`."""
    tree.memory[player] = mix(tree.memory[player], sight)


@jit(inline=True)
def situation(menu: int, mover: int, pending: bool) -> int:
    """The part of a key that every algorithm has: who is to move, and among which actions."""
    return mix(menu, 2 * mover + pending)


@jit(inline=True)
def draw_key(menu: int, sample: int) -> int:
    """The key of a state that kspo or ispo has drawn, in a `situation`."""
    return mix(menu, sample)


@jit(inline=True)
def pool_key(menu: int, edge: int) -> int:
    """The key of the node that pools an edge's unrepeated outcomes, in a `situation`."""
    return mix(menu, edge)


@jit(inline=True)
def _key(tree: Any, sight: int, menu: int, mover: int) -> int:
    """What tells this state from others in the tree. Different legal actions always do."""
    if tree.algorithm in (KSPO, ISPO):
        return draw_key(menu, tree.sample)
    if not tree.sighted or tree.depth == 0:
        return menu
    return mix(menu + tree.depth, tree.memory[mover] if tree.private else sight)


@jit(inline=True)
def _find(tree: Any, edge: int, key: int) -> int:
    link = tree.edges[edge].link
    while link and tree.nodes[tree.links[link].node].key != key:
        link = tree.links[link].next
    return link


@jit
def _branch(tree: Any, edge: int, key: int, menu: int, mover: int, pending: bool) -> int:
    """The link for an outcome that `edge` has not had before, or 0 if the tree has no place."""
    outcomes = repeats = 0
    link = last = tree.edges[edge].link
    while link:
        outcomes += 1
        if tree.nodes[tree.links[link].node].key != pool_key(menu, edge):
            repeats += tree.links[link].visits - 1
        last, link = link, tree.links[link].next
    slot = slot_of(tree, key) if tree.shared else 0
    node = tree.table[slot] if tree.shared else 0
    if tree.sighted and edge:
        # Outcomes that do not repeat are pooled in one node, so that the search still looks ahead.
        crowded = outcomes - repeats > 8 + math.sqrt(tree.edges[edge].visits)
        if (crowded and not node) or outcomes >= _MOST_OUTCOMES:
            key, node = pool_key(menu, edge), 0
            slot = slot_of(tree, key) if tree.shared else 0
            pool = _find(tree, edge, key)
            if pool:
                return pool
    if edge and (
        is_full(tree) or (outcomes > _MOST_OUTCOMES and tree.algorithm not in (KSPO, ISPO))
    ):
        return 0
    if not node:
        node = tree.node_count
        tree.node_count += 1
        new = tree.nodes[node]
        new.key, new.mover, new.pending, new.advised = key, mover, pending, False
        new.value = new.visits = new.first = new.count = new.choice = 0
        if tree.shared:
            tree.table[slot] = node
    link = tree.link_count
    tree.link_count += 1
    tree.links[link].node = node
    tree.links[link].value = tree.links[link].visits = tree.links[link].next = 0
    if last:  # in order of first sight, which puts the likely outcomes first
        tree.links[last].next = link
    else:
        tree.edges[edge].link = link
    return link


@jit(inline=True)
def locate(tree: Any, sight: int, menu: int, mover: int, pending: bool) -> int:
    """Find or add the node that the last step led to, as `tree.leaf`; 0 if it has no place.

    `sight` stands for what the mover sees, and `menu` for its legal actions.
    """
    step = tree.path[tree.depth]
    menu = situation(menu, mover, pending)
    key = _key(tree, sight, menu, mover)
    link = 0
    if tree.depth < tree.most_depth:
        link = _find(tree, step.edge, key) or _branch(tree, step.edge, key, menu, mover, pending)
    tree.certain &= tree.rng.counter == tree.unspent and link == tree.edges[step.edge].link
    step.link = link
    tree.leaf = tree.links[link].node if link else 0
    return tree.leaf


@jit(inline=True)
def take(tree: Any, edge: int) -> int:
    """Leave the node just located by one of its edges. Returns the action."""
    node, action = tree.leaf, tree.edges[edge].action
    tree.depth += 1
    tree.leaf = 0
    step = tree.path[tree.depth]
    step.node, step.edge, step.link = node, edge, 0
    if tree.private:
        mover = tree.nodes[node].mover
        tree.memory[mover] = mix(tree.memory[mover] if tree.depth > 1 else 0, edge)
    draw(tree, node, edge, _STEP)
    return action


@jit(inline=True)
def retrace(tree: Any) -> int:
    """While `tree.certain`, the next action without a look at the state; else, or if new, LEAF."""
    step = tree.path[tree.depth]
    link = tree.edges[step.edge].link
    if not (tree.certain and link and tree.nodes[tree.links[link].node].count):
        return LEAF
    step.link, node = link, tree.links[link].node
    edge = tree.nodes[node].choice
    tree.depth += 1
    step = tree.path[tree.depth]
    step.node, step.edge, step.link = node, edge, 0
    return tree.edges[edge].action


@jit(inline=True)
def resume(tree: Any) -> None:
    """Set the random numbers for the action that `retrace` gave last."""
    draw(tree, tree.path[tree.depth].node, tree.path[tree.depth].edge, _STEP)


@jit(nogil=False)
def arrive(tree: Any, sight: int, menu: int, mover: int, pending: bool) -> int:
    """Come to a state that has legal actions. Returns one to take, or LEAF or EXPAND."""
    index = locate(tree, sight, menu, mover, pending)
    if not index:
        return LEAF
    node = tree.nodes[index]
    step = tree.path[tree.depth]
    if node.count:
        return take(tree, node.choice)
    if tree.depth == 0 or (
        not tree.grown and is_ripe(tree, index, step.edge) and not is_full(tree)
    ):
        return EXPAND
    return LEAF


@jit(nogil=False)
def furnish(tree: Any, actions: np.ndarray, priors: np.ndarray, default: int) -> None:
    """Give the node just located its edges, in the order that they are to be tried.

    That is the `default` action (-1 for none), then by prior, with ties in random order.
    `priors` is empty, or has one number for each action.
    """
    node, edges, count = tree.nodes[tree.leaf], tree.edges, len(actions)
    first = tree.edge_count
    low, high = math.inf, -math.inf
    for prior in priors:
        if math.isfinite(prior):
            low, high = min(low, prior), max(high, prior)
    reseed(tree.rng, mix(tree.seed + _SHUFFLE, tree.leaf))
    for i in range(count):
        edge, other = edges[first + i], edges[first + tree.rng.randrange(i + 1)]
        edge.mean = edge.squares = edge.visits = edge.link = 0
        edge.action, edge.prior = other.action, other.prior
        other.action, other.prior = actions[i], 0.0
        if len(priors):  # infinite priors fall just outside [0, 1]
            scaled = (priors[i] - low) / (high - low) if high > low else priors[i] - low
            other.prior = 1.01 if priors[i] == math.inf else scaled if scaled >= 0 else -0.01
    kept = min(count, tree.prune) if tree.prune and len(priors) else count
    for i in range(first, first + (min(kept, 64 + tree.prune) if len(priors) else 1)):
        best = i
        for e in range(i, first + count):
            if edges[e].action == default:
                best, node.advised = e, True
                break
            if edges[e].prior > edges[best].prior:
                best = e
        edges[i].action, edges[best].action = edges[best].action, edges[i].action
        edges[i].prior, edges[best].prior = edges[best].prior, edges[i].prior
    if node.advised and tree.scripted and node.visits:  # its rollouts so far began with the default
        above = edges[tree.path[tree.depth].edge]
        edges[first].mean, edges[first].visits = node.value, node.visits
        edges[first].squares = above.squares / max(above.visits, 1) * (node.visits - 1)
    node.first, node.count, node.choice = first, kept, first
    tree.edge_count += kept
    tree.widest = max(tree.widest, kept)


@jit(nogil=False)
def expand(tree: Any, actions: np.ndarray, priors: np.ndarray, default: int) -> int:
    """Answer EXPAND. Returns the action to take."""
    furnish(tree, actions, priors, default)
    tree.grown = tree.depth > 0
    return take(tree, tree.nodes[tree.leaf].choice)


@jit(inline=True)
def _worth(tree: Any, index: int) -> float:
    """A node's value as seen from the step before."""
    node = tree.nodes[index]
    return node.value if node.pending else tree.discount * node.value


@jit(inline=True)
def _revise(tree: Any, edge: int, taken: int) -> float:
    """Bring the outcomes of an edge up to date. Returns the change in the sum of its returns."""
    change = 0.0
    link = tree.edges[edge].link if tree.shared else taken  # no other can have changed in a tree
    while link:
        outcome = tree.links[link]
        worth = _worth(tree, outcome.node)
        change += outcome.visits * (worth - outcome.value)
        outcome.value = worth
        link = outcome.next if tree.shared else 0
    return change


@jit(nogil=False)
def back_up(tree: Any, pending: bool) -> float:
    """End the walk, whose last state may be `pending`. Returns the decider's return.

    An edge's mean is that of the returns through it. With `tree.bellman` it is instead the mean
    reward plus the present value of each outcome, so that early mistakes below it are forgotten.
    """
    returns, nodes = tree.returns, tree.nodes
    last = tree.path[tree.depth]
    if not last.link:  # the run ended with its last step, which `locate` has not seen
        tree.certain &= tree.rng.counter == tree.unspent and not tree.edges[last.edge].link
    if tree.leaf:
        leaf = nodes[tree.leaf]
        leaf.visits += 1
        leaf.value += (returns[leaf.mover] - leaf.value) / leaf.visits
    for depth in range(tree.depth, 0, -1):
        step = tree.path[depth]
        node, edge = nodes[step.node], tree.edges[step.edge]
        discount = 1.0 if pending else tree.discount
        for player in range(tree.players):
            returns[player] = tree.rewards[depth, player] + discount * returns[player]
        error = returns[node.mover] - edge.mean
        edge.visits += 1
        node.visits += 1
        share = 1.0 / edge.visits
        edge.squares += error * error * (1.0 - share) if edge.visits > 1 else 0.0
        if tree.bellman and step.link:
            error = _revise(tree, step.edge, step.link) - edge.mean
            error += tree.rewards[depth, 0] + tree.links[step.link].value
        edge.mean += error * share
        if step.link:
            tree.links[step.link].visits += 1
        if tree.bellman:
            node.value = appraise(tree, step.node)
        elif tree.players == 1 or tree.bias > 0:  # nothing else reads it
            node.value += (returns[node.mover] - node.value) / node.visits
        pending = node.pending
    tree.edges[0].visits += 1
    tree.links[tree.path[0].link].visits += 1
    for player in range(tree.players):
        tree.low[player] = min(tree.low[player], returns[player])
        tree.high[player] = max(tree.high[player], returns[player])
    for depth in range(1, tree.depth + 1):
        node = nodes[tree.path[depth].node]
        # One more visit hardly moves the bounds of a well-known node, so a game chooses in runs.
        settled = (
            tree.algorithm == AUTO and tree.players > 1 and node.visits > 256 and node.visits % 8
        )
        if node.count > 1 and not (settled and tree.edges[node.choice].visits > 32):
            node.choice = choose(tree, tree.path[depth].node, depth == 1)
    return returns[nodes[tree.path[1].node].mover]
