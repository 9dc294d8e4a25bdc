"""What each run of one player's search is for. They are planned in batches, as a lender needs."""

import math

from mcts_server.engine.auto import model
from mcts_server.engine.auto.judge import review
from mcts_server.engine.auto.values import meet_new_nodes, refresh
from mcts_server.engine.rows import BY_POLICY, MODELLING, ROUNDING, SOFTMAX, TABLE, TREE, TRIAL
from mcts_server.engine.tree import ROOT, TreeState, may_sample
from mcts_server.native import jit

MOST_BATCH = 512  # runs, beyond which no round is begun
_SOLVABLE = 1024  # runs without chance, after which a tree that is still growing gets few
_MEMORY = 20  # runs of practice, by which a policy is rated
_CLEAR = 2.0  # standard errors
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
        room = max(16 if node.advised and tree.stochastic else 64, node.visits / 4)
    return tried - tree.estimates[index].solved + 1 <= room


@jit(inline=True)
def lesson(tree: TreeState, number: int) -> tuple[int, bool]:
    """What the run with this number learns, of those that are no trials, and whether it explores.

    One that explores heads for what is least known, whatever the rewards.
    """
    turn = number % 8
    if tree.model.rough and tree.model.recurs and turn in (2, 3):
        return TABLE if turn == 3 else SOFTMAX, False
    if tree.stochastic and turn and model.takes_a_run(tree.model):
        return MODELLING, number % 4 == 1
    if tree.stale and number % (4 if tree.softmax.usable else 2) == 1:
        return TREE, True
    vast = number > _SOLVABLE and not (tree.stale or tree.stochastic)
    return SOFTMAX if tree.softmax.usable and number % (8 if vast else 2) else TREE, False


@jit(inline=True)
def note_form(tree: TreeState, earned: float) -> float:
    """Take in a run of practice. Returns its lead over the latest, in standard deviations."""
    form = tree.judge.forms[tree.judge.purpose]
    form.count += 1
    share, error = 1 / min(form.count, _MEMORY), earned - form.mean
    form.mean += share * error
    form.squares = (1 - share) * (form.squares + share * error**2)
    return error / math.sqrt(form.squares) if form.squares else 0.0


@jit(inline=True)
def _best_policy(tree: TreeState) -> int:
    """A table of whole states. Else the best in practice, with a margin for the one in use.

    A softmax draws its actions, and so needs a clear lead.
    """
    judge, table = tree.judge, tree.model
    if table.recurs and not table.rough:
        return TABLE
    best, highest = TREE, tree.estimates[ROOT].value
    if judge.adopted == TREE:
        highest = max(highest, judge.entrants[judge.leader].mean)
    for policy in range(SOFTMAX, TABLE + table.recurs):
        form = judge.forms[policy]
        margin = _CLEAR * math.sqrt(form.squares / (2 * _MEMORY)) + ROUNDING * abs(form.mean)
        rating = form.mean + margin * (1 if policy == judge.adopted else -(policy == SOFTMAX))
        if form.count >= _MEMORY and rating > highest:
            best, highest = policy, rating
    return best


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
    share = 1.0 if judge.adopted == TABLE else share
    judge.lessons += share * (_FOR_A_MODEL if tree.model.recurs else 1.0)
    while judge.lessons >= judge.lessons_given + 1:
        purpose, exploring = lesson(tree, judge.lessons_given)
        judge.lessons_given += 1
        if exploring:  # any action may hide a prize, so they take turns
            judge.explored = (judge.explored + 1) % judge.entrant_count
            position = judge.explored if judge.entrants[judge.explored].open else position
        first = BY_POLICY if purpose == SOFTMAX else judge.leader if purpose == TABLE else position
        _add(tree, purpose, first, exploring)


@jit(inline=True)
def _admit(tree: TreeState) -> None:
    """Let more first actions take part, and have more listed if all do."""
    judge, root = tree.judge, tree.nodes[ROOT]
    while judge.entrant_count < len(judge.entrants) and widens(tree, ROOT, judge.entrant_count):
        if judge.entrant_count == root.count:
            _add(tree, TREE, root.count, False)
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
    policy = _best_policy(tree)
    if policy != judge.adopted:
        judge.adopted, tree.revised = policy, tree.trial_count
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
