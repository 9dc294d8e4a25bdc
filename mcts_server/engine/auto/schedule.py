"""What each run of one player's search is for. They are planned in batches, as a lender needs."""

import math

from mcts_server.engine.auto import model, softmax
from mcts_server.engine.auto.judge import review
from mcts_server.engine.auto.values import meet_new_nodes, refresh
from mcts_server.engine.rows import BY_POLICY
from mcts_server.engine.tree import ROOT, TreeState, may_sample
from mcts_server.native import jit

TRIAL, LEARNING, PRACTICE, MODELLING = range(4)
"""A run is for the judge, or it improves the tree, the softmax policy or the model."""

MOST_BATCH = 512  # runs, beyond which no round is begun
_SOLVABLE = 1024  # runs without chance, after which a tree that is still growing gets few
_FOR_A_MODEL = 3.0  # runs to learn from, for each trial
_DELAY = 8, 64  # rounds by which a trial brings half a run to learn from; without and with a script


@jit(inline=True)
def widens(tree: TreeState, index: int, tried: int) -> bool:
    """Whether a node that has tried so many actions is to try another. Solved ones take no room."""
    node = tree.nodes[index]
    if tried == node.count and node.complete:
        return False
    if tried == node.count and tree.sampling:
        room = math.sqrt(node.visits) * may_sample(tree, node)
    else:
        room = max(8 if node.advised and tree.stochastic else 64, node.visits / 4)
    return tried - tree.estimates[index].solved + 1 <= room


@jit(inline=True)
def lesson(tree: TreeState, number: int) -> tuple[int, bool]:
    """What the run with this number learns, of those that are no trials, and whether it explores.

    One that explores heads for what is least known, whatever the rewards.
    """
    if tree.stochastic and number % 8 and model.takes_a_run(tree.model):
        return MODELLING, number % 4 == 1
    if tree.stale and number % (4 if tree.softmax.usable else 2) == 1:
        return LEARNING, True
    vast = number > _SOLVABLE and not (tree.stale or tree.stochastic)
    return PRACTICE if tree.softmax.usable and number % (8 if vast else 2) else LEARNING, False


@jit(inline=True)
def _add(tree: TreeState, purpose: int, position: int, exploring: bool) -> None:
    judge = tree.judge
    run = judge.batch[judge.batch_end - judge.batch_start]
    run.purpose, run.position, run.round, run.exploring = purpose, position, judge.round, exploring
    judge.batch_end += 1


@jit(inline=True)
def _add_trial(tree: TreeState, position: int) -> None:
    """With it comes a run to learn from, if anything after that action is open to choice."""
    judge = tree.judge
    if judge.round or position or tree.recorded:  # or the first run of all was that one
        _add(tree, TRIAL, position, False)
    if not (judge.entrants[position].open and judge.later_choice):
        return
    share = judge.round / (judge.round + _DELAY[int(tree.scripted)])
    judge.lessons += _FOR_A_MODEL if tree.model.recurs else share
    while judge.lessons >= judge.lessons_given + 1:
        purpose, exploring = lesson(tree, judge.lessons_given)
        judge.lessons_given += 1
        if exploring:  # any action may hide a prize, so they take turns
            judge.explored = (judge.explored + 1) % judge.entrant_count
            position = judge.explored if judge.entrants[judge.explored].open else position
        _add(tree, purpose, BY_POLICY if purpose == PRACTICE else position, exploring)


@jit(inline=True)
def _admit(tree: TreeState) -> None:
    """Let more first actions take part, and have more listed if all do."""
    judge, root = tree.judge, tree.nodes[ROOT]
    while judge.entrant_count < len(judge.entrants) and widens(tree, ROOT, judge.entrant_count):
        if judge.entrant_count == root.count:
            _add(tree, LEARNING, root.count, False)
            return
        entrant = judge.entrants[judge.entrant_count]
        entrant.rate, entrant.credit, entrant.open = 0.0, 1.0, False
        judge.entrant_count += 1


@jit(inline=True)
def _take_stock(tree: TreeState) -> None:
    judge, root = tree.judge, tree.nodes[ROOT]
    for position in range(judge.entrant_count):
        edge = tree.edges[root.first + position]
        judge.entrants[position].open = not edge.exact and refresh(tree, edge)[0] > 0
    review(tree)
    softmax.review(tree, judge.entrants[judge.leader])
    judge.due = tree.trial_count + tree.trial_count // 8 + 1


@jit
def plan_batch(tree: TreeState) -> None:
    """Plan some rounds. The leader has a trial in each, and a rival as often as its rate says."""
    judge, root = tree.judge, tree.nodes[ROOT]
    judge.batch_start = judge.batch_end = done = tree.edges[0].visits
    meet_new_nodes(tree)
    if tree.model.recurs:
        model.induct_if_due(tree)
    _admit(tree)
    if judge.round and tree.trial_count >= judge.due:
        _take_stock(tree)
    while judge.batch_end - done < min(max(judge.least_batch, done // 16), MOST_BATCH):
        _add_trial(tree, judge.leader)
        for position in range(judge.entrant_count):
            entrant = judge.entrants[position]
            entrant.credit += entrant.rate if judge.due else judge.round > 0
            if entrant.credit >= 1:
                entrant.credit -= 1
                if position != judge.leader and not tree.edges[root.first + position].exact:
                    _add_trial(tree, position)
        judge.round += 1
