"""Turns the tree into plans for a lent simulator, which runs them elsewhere and many at a time.

A plan is the tree's present policy, as far down as its turns are likely to be met.
"""

from typing import Any

from mcts_server.engine.iteration import sample_of
from mcts_server.engine.outcomes import situation_key
from mcts_server.engine.rows import BY_POLICY, RETIRED, ROLL_OUT
from mcts_server.engine.tree import TreeState, wide
from mcts_server.lending.protocol import SEEDS
from mcts_server.native import StructArray, StructRow, call, jit, mix

MOST_ENTRIES = 96
_UNLIKELY = 0.02  # a plan leaves out turns that are less likely than this


class PlanEntry(StructRow):
    """An `Entry`, in the order of its fields."""

    actions_hash: int
    observation_hash: int
    action: int
    reseed: int
    first: int
    children: int


class JobHeader(StructRow):
    """What a job has besides its plan."""

    seed: int
    rollout_seed: int
    entries: int  # in its plan


class TurnHashes(StructRow):
    """The turn that a node stands for, as the lender knows it."""

    actions_hash: int
    observation_hash: int


class Source(StructRow):
    """Where in the tree an entry of a plan comes from."""

    node: int
    edge: int
    depth: int
    tried: int  # the node's count of edges tried, before it was planned
    chance: float  # that the entry is reached


Turns = StructArray[TurnHashes]
Plan = StructArray[PlanEntry]
Sources = StructArray[Source]


@jit(inline=True)
def _seed(family: int, sample: int) -> int:
    return 1 + (mix(family, sample) & (2**62 - 1)) % (SEEDS - 2)


@jit(inline=True)
def _add_children(
    tree: TreeState, turns: Turns, plan: Plan, sources: Sources, size: int, at: int
) -> int:
    """Add an entry for each likely outcome of entry `at`, or of the root for -1. Returns `size`."""
    edge = tree.edges[sources[at].edge if at >= 0 else 0]
    chance, depth = (sources[at].chance, sources[at].depth + 1) if at >= 0 else (1.0, 0)
    sample = sample_of(tree, edge.visits)
    for wildcard in range(2):  # a pool matches any observation, so it comes last
        link = edge.link
        while link and size < MOST_ENTRIES:
            outcome = tree.links[link]
            node, turn = tree.nodes[outcome.node], turns[outcome.node]
            exact = tree.observes and depth > 0 and not node.pooled
            likely = (
                chance
                if tree.sample_rule or at < 0
                else chance * outcome.visits / max(edge.visits, 1)
            )
            wanted = node.count > 0 and likely >= _UNLIKELY and exact != wildcard
            wanted &= node.pooled != RETIRED
            if wanted and tree.sample_rule:
                situation = situation_key(turn.actions_hash, node.player, node.pending)
                wanted = node.key == mix(situation, sample)
            if wanted and node.pooled:  # where the script may be followed, by having no entry
                call(tree.choose_rule, tree.number, (tree, wide(outcome.node), depth))
                wanted = tree.number[0] != ROLL_OUT
            if wanted:
                source = sources[size]
                source.node, source.depth, source.chance = outcome.node, depth, likely
                plan[size].actions_hash = turn.actions_hash
                plan[size].observation_hash = turn.observation_hash if exact else 0
                size += 1
            link = outcome.next
    return size


@jit
def _plan(
    tree: TreeState, turns: Turns, head: JobHeader, plan: Plan, sources: Sources, reseeds: bool
) -> None:
    """Write one job, breadth first.

    Each planned edge is given a visit on credit, so that the next plan tries something else.
    """
    root = tree.edges[0]
    head.seed = _seed(tree.seed, sample_of(tree, root.visits))
    head.rollout_seed = _seed(~tree.seed, root.visits)
    size, at = _add_children(tree, turns, plan, sources, 0, -1), 0
    root.visits += 1
    while at < size:
        source, entry = sources[at], plan[at]
        node = tree.nodes[source.node]
        call(tree.choose_rule, tree.number, (tree, source.node, source.depth))
        position = tree.number[0]
        if position == BY_POLICY:
            drawn = _seed(head.rollout_seed, source.depth) % node.count
            position = 0 if node.advised else drawn
        elif position == node.count:  # more actions are sampled as this run is taken in
            position = node.visits % node.count
        source.edge, source.tried = node.first + position, node.tried
        edge = tree.edges[source.edge]
        if at == 0 and tree.auto:  # rival actions meet the same futures
            future = ~tree.round if tree.on_trial else edge.visits
            head.seed, head.rollout_seed = _seed(tree.seed, future), _seed(~tree.seed, future)
        fixed = reseeds and tree.sample_rule != 0
        entry.reseed = _seed(tree.seed + source.edge, sample_of(tree, edge.visits)) if fixed else 0
        entry.action, entry.first = edge.action, size
        size = _add_children(tree, turns, plan, sources, size, at)
        entry.children = size - entry.first
        edge.mean = edge.mean if edge.visits else node.value
        edge.visits += 1
        node.visits += 1
        node.tried = max(node.tried, position + 1)
        at += 1
    head.entries = size


@jit(allocates=False)
def plan_batch(
    tree: TreeState,
    turns: Turns,
    heads: StructArray[JobHeader],
    plans: Any,
    sources: Any,
    reseeds: bool,
) -> int:
    """Fill `heads` and the rows of `plans`, leaving the tree as it was. Returns how many.

    It stops with the algorithm's own batch, whose results the next one depends on.
    """
    jobs, left = 0, 0
    while jobs < len(heads) and left != 1:
        if tree.begin_rule:
            call(tree.begin_rule, tree.number, (tree,))
            left = tree.number[0]
        _plan(tree, turns, heads[jobs], plans[jobs], sources[jobs], reseeds)
        jobs += 1
    for job in range(jobs - 1, -1, -1):
        tree.edges[0].visits -= 1
        for at in range(heads[job].entries - 1, -1, -1):
            source = sources[job, at]
            tree.nodes[source.node].visits -= 1
            tree.nodes[source.node].tried = source.tried
            tree.edges[source.edge].visits -= 1
    return jobs
