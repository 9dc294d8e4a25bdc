"""The search tree: flat arrays, and the state of the iteration that is under way.

A *node* is a point where a player chooses. It owns a block of *edges*, one for each action so far
considered; an edge is the report's chance node. Each outcome of an edge is a *link* to a node, and
several links may lead to one node. Edge 0 is the root: its outcomes are the worlds that the search
starts from. Node 0 is the end of every run, and link 0 means none.
"""

import math
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engine.rows import (
    STRETCHES,
    TREE,
    EdgeRow,
    Entrant,
    Estimate,
    LinkRow,
    LoggedChoice,
    ModelAction,
    ModelEntry,
    ModelOutcome,
    ModelState,
    Moments,
    NodeRow,
    PathStep,
    PlannedRun,
    StrategyRow,
    TraceRow,
    Trial,
)
from mcts_server.native import StructArray, TypedStruct, call, jit

END, ROOT = 0, 1  # nodes. Worlds with other legal actions have other roots.
WORLD, STEP = 1, 2  # purposes of random numbers
DEPTH = 2048  # of the tree; a rollout takes over below it
EXPANSIONS = 256  # the most in one iteration
BLOCK = 32  # edges that a node begins with, if it has more actions

wide: Any = np.int64
"""A field as a 64-bit integer. Each other type of argument would compile a function again."""

# Memory that is not yet written to costs nothing. The room for edges must not depend on the budget,
# since an iteration that runs out of it begins again.
_FIRST_NODES, _FIRST_EDGES = 60_000, 120_000
_PADDING = 8  # words, so that no two threads write to one cache line
_WITH = {
    "node": ("nodes", "estimates", "rollouts", "parents"),
    "trial": ("trials", "stretches"),
    "edge": ("edges", "strategies"),
    "link": ("links", "reward_squares"),
    "row": ("rows",),
}


class Baselines(TypedStruct, view=True):
    """What regret matching remembers, and room for its work on one path."""

    keys: np.ndarray  # [slot]
    values: np.ndarray  # [slot, player]
    traces: StructArray[TraceRow]  # [depth]
    reaches: np.ndarray  # [player] the reach so far
    expected: np.ndarray  # [player] the return of the present strategies, from a step on
    worths: np.ndarray  # [player] that of the step's own action


class Judge(TypedStruct, view=True):
    """The comparison of one player's first actions, and the batch of runs that is under way."""

    entrants: StructArray[Entrant]  # [position]
    entrant_count: int = 0
    leader: int = 0  # the position that the others are compared with
    tallies: np.ndarray  # [position, stretch] `Moments` of its differences from the leader
    weights: np.ndarray  # [stretch] how much it counts for
    noise: float = 0.0  # the usual variance of a difference from the leader
    stretch_count: int = 1  # in which anything has been earned
    due: int = 0  # the count of trials at which they are next reviewed
    round: int = 0  # the next to be planned
    lessons: float = 0.0  # runs to learn from, that the trials have earned
    lessons_given: int = 0
    width: float  # of the range of returns, or 0 if the simulator states none
    later_choice: bool  # a run has met one after the first, or may have
    adopted: int = TREE  # the policy that trials follow
    forms: StructArray[Moments]  # [policy] of its latest returns in practice; `squares` is a mean
    explored: int = 0  # the position that the last exploring run took
    batch: StructArray[PlannedRun]
    least_batch: int
    batch_start: int = 0  # in iterations
    batch_end: int = 0
    purpose: int = 0  # of the run under way
    policy: int = TREE  # that it follows after its first step
    position: int = 0  # that it takes at the root, or ROLL_OUT for the tree's own choice


class Model(TypedStruct, view=True):
    """States, actions and outcomes, whatever the time."""

    active: bool  # it has not been given up
    recurs: bool = False  # nor has each state come at one time only
    rough: bool = False  # its states leave out their real numbers
    runs: int = 0  # that it has been given
    states: StructArray[ModelState]
    actions: StructArray[ModelAction]
    outcomes: StructArray[ModelOutcome]
    state_table: np.ndarray  # in open addressing by key
    state_count: int = 2
    action_count: int = 0
    outcome_count: int = 1
    steps: int = 0  # learned from
    due: int = 1  # the steps at which it is next worked out
    times: int  # the decisions that its plan covers
    start: int  # those before them, if the horizon is longer
    plan: StructArray[ModelEntry]  # [time × known state]
    noise: float = 0.0  # a typical variance of what an action is worth
    known: int = 0  # states that the plan has
    beyond: StructArray[Moments]  # [0] of the rollouts after its last time, if there is no horizon


class Softmax(TypedStruct, view=True):
    """A learned rollout policy."""

    usable: bool  # rollouts are played here
    weights: np.ndarray  # [the last action or the step, action]
    last: int = 0  # the code of the last action
    log: StructArray[LoggedChoice]  # of the run under way
    logged: int = 0


class TreeState(TypedStruct, view=True):
    """`tree`, in compiled code. An array that the algorithm does not use has one row."""

    # The algorithm.
    choose_rule: int = 0  # the addresses of its functions
    back_up_rule: int = 0
    sample_rule: int = 0
    begin_rule: int = 0
    seed_rule: int = 0
    expands_rule: int = 0
    by_policy_rule: int = 0
    roll_out_rule: int = 0
    observes: bool  # outcomes that the mover can tell apart are different nodes
    auto: bool
    mixing: bool  # it is `auto`, for players who may have secrets
    shared: bool  # several edges may lead to one node, which `table` finds
    exploration: float
    k: int
    prune: int
    bias: float
    seed: int

    # The budget.
    until: int = 0  # the root's visits at which to return
    max_nodes: int
    bounded: bool  # the search ends at `max_nodes`
    stop_early: bool
    clear: bool = False  # the best first action stands out from all its rivals
    decisions: int  # that the tree covers; the script takes the rest

    # The simulator.
    players: int
    discount: float
    max_return: float
    hidden: bool
    timed: bool  # there is a horizon, so the time left is part of a state
    endless: bool  # it is a game in which play may go round for ever
    private: bool  # a node is one player's history, however the others came to it
    scripted: bool
    sampling: bool  # it draws more actions than it lists
    valued: bool  # its estimate replaces the rollout
    recorded: bool  # runs are played elsewhere, and followed here
    openings: np.ndarray  # [opening, part] whole joint actions that replace the root's
    trusting: bool  # that a step which draws no random number repeats
    stochastic: bool  # some step has drawn one, or may have
    noisy: bool  # a step or a policy has

    # The tree.
    nodes: StructArray[NodeRow]
    edges: StructArray[EdgeRow]
    links: StructArray[LinkRow]
    rows: np.ndarray  # [row, player] rewards and exact returns; the first two are zeros
    table: np.ndarray  # nodes, in open addressing by key; half full at most
    node_count: int = 1
    edge_count: int = 1
    link_count: int = 1
    row_count: int = 2
    edges_wanted: int = 0  # by an expansion that found no room
    widest: int = 1  # the most edges added at once
    root_key: int = 0  # that the root's state would have, were it observed
    pooling: bool = False  # some node is pooled
    cell: int  # the id of `Cells.find`, or 0
    learn: int  # and of `Cells.learn`
    stale: int = 0  # iterations in a row that have found nothing new
    deterministic: bool = True  # every step in the tree is certain
    low: np.ndarray  # [player] the range of returns seen
    high: np.ndarray

    # What `auto` learns beside it, for one player.
    alone: bool  # it does
    estimates: StructArray[Estimate]  # [node]
    estimate_count: int = 0
    rollouts: StructArray[Moments]  # [node]
    reward_squares: np.ndarray  # [link] the sum of squared deviations
    noise: float = 0.0  # a typical variance of one return
    rollout_noise: float = 0.0  # and of one rollout's
    gap: float = 0.0  # a typical squared difference between an action's worth and its node's
    trials: StructArray[Trial]
    stretches: np.ndarray  # [trial, stretch] what it earned then
    trial_count: int = 0
    revised: int = 0  # the count of trials when the policy last changed
    judge: Judge
    model: Model
    softmax: Softmax

    # And for several.
    secrets: bool = False  # some player has not seen another's move, so regrets are matched
    unseen: bool = False  # that is so of the first decision
    parents: np.ndarray  # [node] the first edge to it, as its node + (its position << 32)
    strategies: StructArray[StrategyRow]  # [edge]
    baselines: Baselines

    # The iteration under way.
    depth: int = 0
    path: StructArray[PathStep]  # [depth]
    rewards: np.ndarray  # [depth, player]
    returns: np.ndarray  # [player] from the leaf, and then from each step above
    history: np.ndarray  # [player] a hash of all seen and done
    sample: int = 0  # which of its edge's draws the last step was
    skipped: int = 0  # first steps that were recalled, and not simulated
    adaptive: bool = False  # it asks the algorithm at each node, and not for the node's `choice`
    on_trial: bool = False  # its random numbers are those of a round
    round: int = 0
    exploring: bool = False  # it heads for what is least known
    repetition: bool = False  # it has ended at a state that was already on its path
    run_seed: int = 0  # of a rollout from here
    leaf_return: float = 0.0  # of that rollout
    expansions: int = 0
    number: np.ndarray  # what a rule returned

    # The best whole run.
    best_return: float = -math.inf
    best_steps: int = 0
    best_skipped: int = 0
    best_end: int = 0  # the solved node, if any, whose best line is the rest of it
    best_trail: np.ndarray  # [step] its actions
    best_nodes: np.ndarray  # [step] where each skipped one was taken


def new_tree(
    iterations: int, players: int, shared: bool, alone: bool, mixing: bool, **settings: Any
) -> TreeState:
    """An empty tree, with room for about so many iterations."""
    room = 1 << (min(iterations, _FIRST_NODES) + 2 * EXPANSIONS).bit_length()
    links = 2 * DEPTH + room
    nodes, edges = NodeRow.empty(room), EdgeRow.empty(_FIRST_EDGES)
    kept = room if alone else 1
    rows = np.empty((2 * DEPTH + links, players))
    nodes[END], edges[0], rows[:2] = _END, 0, 0.0
    return TreeState(
        **settings,
        players=players,
        shared=shared,
        alone=alone,
        mixing=mixing,
        nodes=nodes,
        edges=edges,
        links=LinkRow.empty(links),
        rows=rows,
        table=np.zeros(2 * room * shared, np.uint32),
        low=np.array([np.inf] * players),
        high=np.array([-np.inf] * players),
        estimates=Estimate.empty(kept),
        rollouts=Moments.empty(kept),
        trials=Trial.empty(kept),
        stretches=np.empty((kept, STRETCHES)),
        reward_squares=np.empty(links if alone else 1),
        parents=np.empty(room if mixing else 1, np.int64),
        strategies=StrategyRow.empty(_FIRST_EDGES if mixing else 1),
        path=PathStep.empty(DEPTH + 2),
        rewards=np.empty((DEPTH + 2, players)),
        returns=np.zeros(players + _PADDING),
        history=np.zeros(players + _PADDING, np.int64),
        number=np.zeros(_PADDING, np.int64),
        best_trail=np.empty(limits.STEPS, np.int32),
        best_nodes=np.empty(DEPTH, np.uint32),
    )


_END = np.zeros((), NodeRow.dtype)
_END["proof"] = 1


@jit(inline=True)
def new_row(tree: TreeState, values: np.ndarray) -> int:
    """Keep one number for each player in a new row of `rows`."""
    row = tree.row_count
    tree.row_count += 1
    for player in range(tree.players):
        tree.rows[row, player] = values[player]
    return row


@jit(inline=True)
def is_full(tree: TreeState) -> bool:
    """Whether one more expansion could take the tree past its budget of nodes and edges."""
    return tree.node_count + tree.edge_count + tree.widest >= tree.max_nodes


@jit(inline=True)
def may_sample(tree: TreeState, node: NodeRow) -> bool:
    """Whether to draw more actions for a node. After repeats alone, wait until visits double."""
    return node.visits >> node.drained > 0 and not is_full(tree)


@jit(inline=True)
def next_position(tree: TreeState, index: int, depth: int) -> int:
    """The position that the iteration under way takes at a node."""
    if not tree.adaptive:
        return tree.nodes[index].choice
    call(tree.choose_rule, tree.number, (tree, index, depth))
    return tree.number[0]


@jit(inline=True)
def is_cramped(tree: TreeState) -> bool:
    """Whether the arrays must grow before another iteration."""
    return (
        tree.node_count + EXPANSIONS + 2 > len(tree.nodes)
        or tree.edge_count + EXPANSIONS * BLOCK > len(tree.edges)
        or tree.link_count + DEPTH + 2 > len(tree.links)
        or tree.row_count + 2 * (DEPTH + 2) > len(tree.rows)
        or tree.trial_count >= len(tree.trials)
    )


@jit(inline=True)
def slot_of(tree: TreeState, key: int) -> int:
    """The slot of `table` that holds the node with this key, or would."""
    mask = len(tree.table) - 1
    slot = key & mask
    while tree.table[slot] and tree.nodes[tree.table[slot]].key != key:
        slot = (slot + 1) & mask
    return slot


@jit
def _rehash(tree: TreeState) -> None:
    table, mask = tree.table, len(tree.table) - 1
    for node in range(1, tree.node_count):
        slot = tree.nodes[node].key & mask
        while table[slot]:
            slot = (slot + 1) & mask
        table[slot] = node


def enlarged(tree: TreeState) -> TreeState:
    """The same tree, no longer cramped."""
    fields: dict[str, Any] = tree.fields() | {"edges_wanted": 0}
    edges = EXPANSIONS * BLOCK + tree.edges_wanted
    needs = {"node": EXPANSIONS + 2, "edge": edges, "link": DEPTH + 2, "row": 2 * (DEPTH + 2)}
    for kind, need in (needs | {"trial": 1}).items():
        used = fields[f"{kind}_count"]
        for name in _WITH[kind]:
            if 1 < len(old := fields[name]) < used + need:
                size = 1 << (2 * (used + need) - 1).bit_length()
                fields[name] = new = np.empty((size, *old.shape[1:]), old.dtype)
                new[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # bytes copy fastest
    if not tree.shared or fields["nodes"] is tree.nodes:
        return TreeState(**fields)
    fields["table"] = np.zeros(2 * len(fields["nodes"]), np.uint32)
    tree = TreeState(**fields)
    _rehash(tree)
    return tree
