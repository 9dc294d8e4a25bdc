"""Finds the node that a step has led to, and adds it if it is new."""

import math

from mcts_server.engine.auto.regret_matching import note_merge
from mcts_server.engine.rows import LIVE, EdgeRow
from mcts_server.engine.tree import DEPTH, END, TreeState, is_full, slot_of, wide
from mcts_server.native import call_python, jit, mix
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState

_MOST_OUTCOMES = 256  # of one edge, before all further ones are pooled


@jit(inline=True)
def extend(digest: int, item: int) -> int:
    """A hash with one more integer in it. It is quicker than `mix`, and less even."""
    digest = (digest ^ 0x5851F42D4C957F2D) * 0x2545F4914F6CDD1D
    return (digest ^ (digest >> 29) & 0x7FFFFFFFF) * 0x14057B7EF767814F + item


@jit(inline=True)
def situation_key(actions_hash: int, player: int, pending: bool) -> int:
    """The part of a node's key that every algorithm has: who is to move, among which actions."""
    return extend(actions_hash, 2 * player + pending)


@jit(inline=True)
def _find(tree: TreeState, edge: EdgeRow, key: int) -> int:
    link = edge.link
    while link and tree.nodes[tree.links[link].node].key != key:
        link = tree.links[link].next
    return link


@jit
def _link_to(tree: TreeState, edge: EdgeRow, node: int) -> int:
    """The edge's link to a node. New links go last, which puts the likely outcomes first."""
    link = last = edge.link
    while link and tree.links[link].node != node:
        last, link = link, tree.links[link].next
    if link:
        return link
    link = tree.link_count
    tree.link_count += 1
    new = tree.links[link]
    new.node, new.visits, new.next, new.rewards = node, 0, 0, 0
    if last:
        tree.links[last].next = link
    else:
        edge.link = link
    return link


@jit(inline=True)
def _add_node(tree: TreeState, key: int, player: int, pending: bool) -> int:
    index = tree.node_count
    tree.node_count += 1
    node = tree.nodes[index]
    node.key, node.player, node.pending = key, player, pending
    node.value = node.visits = node.first = node.count = node.tried = node.choice = 0
    node.proof = node.drained = node.pooled = 0
    node.advised = node.complete = node.single = False
    return index


@jit(inline=True)
def _is_crowded(tree: TreeState, edge: EdgeRow, known: bool) -> bool:
    """Whether an edge's outcomes repeat too rarely to deserve a node each. A known one does."""
    outcomes = repeats = 0
    link = edge.link
    while link:
        outcome = tree.links[link]
        outcomes += 1
        if outcome.node != END and not tree.nodes[outcome.node].pooled:
            repeats += outcome.visits - 1
        link = outcome.next
    rare = outcomes - repeats > 8 + (0 if tree.on_trial else math.sqrt(edge.visits))
    return (rare and not known) or outcomes >= _MOST_OUTCOMES


@jit(inline=True)
def is_repetition(tree: TreeState, index: int) -> bool:
    """Whether the path has come back to a state by certain steps that earned nobody anything."""
    state, since = tree.nodes[index].key - tree.depth, 0
    for depth in range(1, tree.depth + 1):
        before = tree.nodes[tree.path[depth].node].key - (depth - 1) if depth > 1 else tree.root_key
        since = depth if before == state else since
    if not since:
        return False
    idle = True
    for depth in range(since, tree.depth + 1):
        idle &= tree.edges[tree.path[depth].edge].certain
        for player in range(tree.players):
            idle &= tree.rewards[depth, player] == 0
    return idle


@jit
def locate(tree: TreeState, r: RunState) -> int:
    """The link from the last edge of the path to the runner's state.

    It leads to END if the run is over, or the tree has no place for the state.
    """
    step = tree.path[tree.depth]
    edge = tree.edges[step.edge]
    if stepping.is_over(r) or tree.depth >= DEPTH or r.time >= tree.decisions:
        return _link_to(tree, edge, END)
    observed = tree.observes and tree.depth > 0  # one choice must serve all the root's worlds
    observers = (
        stepping.EVERYBODY if tree.private else stepping.MOVER if observed else stepping.NOBODY
    )
    player = stepping.identify(r, observers)
    whole_actions = len(tree.openings) > 0 and tree.depth == 0
    situation = key = situation_key(0 if whole_actions else r.hashes[0], player, r.pending)
    seen = r.hashes[1 + player]
    if tree.private:
        for observer in range(tree.players):
            tree.history[observer] = extend(tree.history[observer], r.hashes[1 + observer])
        seen = tree.history[player]
    if tree.sample_rule:
        key = mix(situation, tree.sample)
    elif observed:
        key = mix(situation, seen) + tree.depth + (r.time * tree.timed << 32)
    link = _find(tree, edge, key)
    if link:
        return link

    slot = slot_of(tree, key) if tree.shared else 0
    index = tree.table[slot] if tree.shared else 0
    pooled = observed and edge.link != 0 and _is_crowded(tree, edge, index != 0)
    if pooled:  # so that the search still looks ahead
        key = mix(situation, wide(step.node + (step.edge - tree.nodes[step.node].first << 32)))
        if tree.cell:
            key = mix(key, call_python(tree.cell, key))
        link = _find(tree, edge, key)
        if link:
            return link
        slot = slot_of(tree, key) if tree.shared else 0
        index = 0
    if not index and tree.depth and is_full(tree):
        return _link_to(tree, edge, END)
    if index and tree.mixing and not tree.unseen:
        note_merge(tree, wide(index))
    if not index:
        index = _add_node(tree, key, player, r.pending)
        node = tree.nodes[index]
        node.pooled = LIVE if pooled else 0
        node.single = edge.certain and not (tree.shared and tree.hidden and observed)
        node.single |= observed and not (tree.hidden or pooled)
        tree.pooling |= pooled
        if tree.mixing:
            tree.parents[index] = step.node + (wide(step.edge - tree.nodes[step.node].first) << 32)
        if tree.endless and not tree.depth:
            stepping.identify(r, stepping.MOVER)
            tree.root_key = mix(situation, r.hashes[1 + player])
        if tree.shared:
            tree.table[slot] = index
    return _link_to(tree, edge, index)
