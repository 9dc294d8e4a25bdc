"""Turns the tree into plans for a replayed simulator, and its trajectories back into the tree."""

from typing import Any

import numpy as np

from mcts_server.engine import walk
from mcts_server.engine.rules import choose, is_ripe, sample_of
from mcts_server.engine.tree import AUTO, ISPO, KSPO, is_full
from mcts_server.native import jit, mix

MOST_ENTRIES = 96
_UNLIKELY = 0.02  # a plan leaves out turns that are less likely than this
MARK = np.dtype([("menu", "i8"), ("sight", "i8")])
"""The turn that a node stands for, as the lender knows it."""
TRAIL = np.dtype([("node", "i8"), ("edge", "i8"), ("chance", "f8")])
"""Where in the tree an entry of a plan comes from, and how likely it is to be reached."""


@jit(inline=True)
def _seed(family: int, sample: int) -> int:
    """A seed that suits any language's generator."""
    return 1 + (mix(family, sample) & (2**62 - 1)) % (2**31 - 2)


@jit
def _plan(
    tree: Any, marks: np.ndarray, job: np.ndarray, plan: np.ndarray, trail: Any, reseeds: bool
) -> int:
    """Write one job's seed, dice and plan, breadth first. Returns the number of entries.

    Each planned edge is given a visit on credit, so that the next plan tries something else.
    """
    nodes, edges, links = tree.nodes, tree.edges, tree.links
    fixed = tree.algorithm in (KSPO, ISPO)
    size, at, edge, chance = 0, -1, 0, 1.0
    while True:
        sample = sample_of(tree, edges[edge].visits)
        first = size
        for pooled in range(2):  # a pool matches any observation, so it comes last
            link = edges[edge].link
            while link and size < MOST_ENTRIES:
                node = links[link].node
                likely = (
                    chance if fixed else chance * links[link].visits / max(edges[edge].visits, 1)
                )
                situation = walk.situation(marks[node].menu, 0, False)
                drawn = nodes[node].key == walk.draw_key(situation, sample)
                wanted = drawn if fixed else likely >= _UNLIKELY or edge == 0
                if wanted and nodes[node].count and (marks[node].sight == 0) == pooled:
                    trail[size].node, trail[size].chance = node, likely if edge else 1.0
                    plan[size, 0], plan[size, 1] = marks[node].menu, marks[node].sight
                    size += 1
                link = links[link].next
        if at < 0:
            job[0] = _seed(tree.seed, sample)
            job[1] = _seed(~tree.seed, edges[0].visits)
        else:
            plan[at, 3] = _seed(tree.seed + edge, sample) if fixed and reseeds else 0
            plan[at, 4], plan[at, 5] = first, size - first
        if at == 0 and tree.algorithm == AUTO:  # rival actions meet the same futures
            job[0], job[1] = _seed(tree.seed, sample), _seed(~tree.seed, sample)
        edges[edge].visits += 1
        at += 1
        if at == size:
            return size
        node, chance = trail[at].node, trail[at].chance
        edge = trail[at].edge = choose(tree, node, at == 0)
        if edges[edge].visits == 0:
            edges[edge].mean = nodes[node].value
        nodes[node].visits += 1
        plan[at, 2] = edges[edge].action


@jit
def plan_batch(
    tree: Any, marks: np.ndarray, jobs: np.ndarray, plans: np.ndarray, trails: Any, reseeds: bool
) -> None:
    """Fill each row of `jobs` (seed, dice, entries) and of `plans`, leaving the tree as it was."""
    for j in range(len(jobs)):
        jobs[j, 2] = _plan(tree, marks, jobs[j], plans[j], trails[j], reseeds)
    for j in range(len(jobs)):
        tree.edges[0].visits -= 1
        for at in range(jobs[j, 2]):
            tree.nodes[trails[j, at].node].visits -= 1
            tree.edges[trails[j, at].edge].visits -= 1


@jit(inline=True)
def _edge_for(tree: Any, node: int, action: int) -> int:
    for edge in range(tree.nodes[node].first, tree.nodes[node].first + tree.nodes[node].count):
        if tree.edges[edge].action == action:
            return edge
    return 0


@jit
def absorb(
    tree: Any, marks: np.ndarray, numbers: np.ndarray, turns: np.ndarray, rewards: np.ndarray
) -> None:
    """Walk the tree along one trajectory. `rewards` has those of its steps, and then its tail."""
    walk.begin(tree)
    last, grown = len(turns) - 1, False
    at = 0
    while turns[at, 2]:
        menu, sight, count, default, action = turns[at]
        node = walk.locate(tree, sight, menu, 0, False)
        ripe = node and (not tree.scripted or is_ripe(tree, node, tree.path[at].edge))
        if (
            node
            and not tree.nodes[node].count
            and (at == 0 or (ripe and not (grown or is_full(tree))))
        ):
            pool = walk.pool_key(walk.situation(menu, 0, False), tree.path[at].edge)
            exact = tree.sighted and at and tree.nodes[node].key != pool
            marks[node].menu, marks[node].sight = menu, sight if exact else 0
            walk.furnish(
                tree, numbers[:count], rewards[:0], default if tree.algorithm == AUTO else -1
            )
            grown = at > 0
        edge = _edge_for(tree, node, action) if node and at < last else 0
        if not edge:
            # If its plan ended early, the run is no news of the node itself.
            if node and tree.nodes[node].count and tree.nodes[node].visits:
                tree.leaf = tree.path[at].link = 0
            break
        walk.take(tree, edge)
        at += 1
        tree.rewards[at, 0] = rewards[at - 1]
    tail = rewards[last]
    for step in range(last - 1, at - 1, -1):
        tail = rewards[step] + tree.discount * tail
    tree.returns[0] = tail
    walk.back_up(tree, False)
