"""The rules of `auto` for one player: learn a policy, and judge the first actions under it."""

from mcts_server.engine.auto import softmax
from mcts_server.engine.auto.rollout import by_policy, roll_out, seed_by_time, uses_softmax
from mcts_server.engine.auto.schedule import lesson, note_form, plan_batch, widens
from mcts_server.engine.auto.values import (
    appraise,
    include,
    meet_new_nodes,
    nearer_median,
    refresh,
    variance_of_mean,
)
from mcts_server.engine.rows import BY_POLICY, ROLL_OUT, SOFTMAX, STRETCHES, TABLE, TREE, TRIAL
from mcts_server.engine.rules import Algorithm, common_numbers, on_second_visit
from mcts_server.engine.tree import ROOT, TreeState, new_row, wide
from mcts_server.native import jit, mix
from mcts_server.simulators.run_state import RunState


@jit(inline=True)
def _is_judged(tree: TreeState) -> bool:
    """Whether first actions are compared on trials: there is chance, and a single root."""
    return tree.stochastic and not tree.links[tree.edges[0].link].next


@jit(allocates=False)
def begin(tree: TreeState) -> int:
    """Say what the next run is for. Returns how many have been planned, from this one on."""
    judge, done, planned = tree.judge, tree.edges[0].visits, 1
    judge.purpose, judge.position, tree.exploring = TREE, ROLL_OUT, False
    if not (done or (tree.recorded and tree.edges[0].link)):
        judge.purpose, judge.position, tree.round = TRIAL, 0, 0
    elif _is_judged(tree):
        if done >= judge.batch_end:
            plan_batch(tree)
        run, planned = judge.batch[done - judge.batch_start], judge.batch_end - done
        judge.purpose, judge.position, tree.round = run.purpose, run.position, run.round
        tree.exploring = run.exploring
    elif tree.stochastic:  # each root chooses for itself, as any other node does
        tree.exploring, planned = tree.stale > 0 and done % 2 == 1, 0
    elif not widens(tree, ROOT, tree.nodes[ROOT].tried):
        judge.purpose, tree.exploring = lesson(tree, done)
        judge.position = BY_POLICY if judge.purpose == SOFTMAX else ROLL_OUT
    tree.adaptive, tree.on_trial = True, judge.purpose == TRIAL
    tree.run_seed = mix(tree.seed, tree.round if tree.on_trial else -1 - done)
    judge.policy = judge.purpose
    if tree.on_trial:  # where no choice is left open, the tree's policy is the best
        judge.policy = judge.adopted if judge.entrants[judge.position].open else TREE
    for stretch in range(STRETCHES):
        tree.stretches[tree.trial_count, stretch] = 0.0
    softmax.begin_run(tree)
    return planned


@jit(allocates=False)
def choose(tree: TreeState, index: int, depth: int) -> int:
    """A trial follows the policy, and so at half its nodes does a run that learns.

    At the others it takes the most hopeful action.
    """
    meet_new_nodes(tree)
    node, estimate = tree.nodes[index], tree.estimates[index]
    tree.judge.later_choice |= index != ROOT and node.count > 1
    if index == ROOT and tree.judge.position != ROLL_OUT:
        return tree.judge.position
    if depth and tree.judge.policy != TREE:
        return ROLL_OUT
    if depth and tree.on_trial:
        return estimate.choice
    if widens(tree, index, node.tried) or not node.tried:
        return node.tried
    if tree.exploring and depth and estimate.novel != BY_POLICY:
        return estimate.novel
    has_line = tree.stochastic and (estimate.choice != BY_POLICY or node.advised)
    if has_line and mix(tree.run_seed, depth) & 1:
        return max(estimate.choice, 0)
    turn = node.visits % node.tried
    if tree.exploring and not tree.edges[node.first + turn].exact:
        return turn
    return turn if estimate.hopeful == BY_POLICY else estimate.hopeful


@jit(allocates=False)
def expands(tree: TreeState, index: int) -> bool:
    """Only in a run that is for the tree."""
    return tree.judge.purpose == TREE and on_second_visit(tree, index)


@jit(allocates=False)
def seed(tree: TreeState, r: RunState, index: int, position: int) -> int:
    """By edge to grow the tree, by round for a trial, and else afresh."""
    if index and uses_softmax(tree):
        softmax.note_action(tree, r, wide(tree.edges[tree.path[tree.depth].edge].action))
    if tree.judge.purpose == TREE:
        return common_numbers(tree, r, index, position)
    seed_by_time(tree, r, r.time if index else -1, r.part if index else 0)
    return 0


@jit(inline=True)
def _record_trial(tree: TreeState) -> None:
    """Turn what was earned from the start of each stretch into what was earned within it."""
    judge, trial, step = tree.judge, tree.trials[tree.trial_count], tree.path[1]
    trial.position, trial.round = step.edge - tree.nodes[ROOT].first, tree.round
    tails, time, stretch = tree.stretches[tree.trial_count], 0, 1
    trial.earned = tails[0] = step.value
    for step in tree.path[2 : tree.depth + 1]:
        time += not tree.nodes[step.node].pending
        if stretch < STRETCHES and time == 1 << stretch - 1 and not (tree.valued or tree.recorded):
            tails[stretch] = tree.discount**time * step.value
            stretch += 1
    for stretch in range(1, STRETCHES):
        if tails[stretch]:
            judge.stretch_count = max(judge.stretch_count, stretch + 1)
        tails[stretch - 1] -= tails[stretch]
    tree.trial_count += 1


@jit(inline=True)
def _take_in_rollout(tree: TreeState, index: int) -> None:
    """With no chance, the best rollout could be repeated, so it is what the node is worth."""
    rollouts, earned = tree.rollouts[index], tree.leaf_return
    if not tree.stochastic:
        rollouts.mean, rollouts.count = max(rollouts.mean, earned) if rollouts.count else earned, 1
    elif tree.judge.policy == TREE or not rollouts.count:
        include(rollouts, earned)
        tree.noise = nearer_median(tree.noise, rollouts.squares / rollouts.count)
        tree.rollout_noise = nearer_median(tree.rollout_noise, rollouts.squares / rollouts.count)
    if tree.nodes[index].tried:
        if not tree.stochastic and earned == rollouts.mean:
            appraise(tree, index)
    else:
        estimate = tree.estimates[index]
        estimate.value = rollouts.mean
        estimate.variance = variance_of_mean(rollouts, tree.rollout_noise) * tree.stochastic


@jit(allocates=False)
def back_up(tree: TreeState, depth: int) -> int:
    """Take in one step of the path. A wide node is worked out only now and then."""
    step, outcome = tree.path[depth], tree.links[tree.path[depth].link]
    index, edge, child = wide(step.node), tree.edges[step.edge], tree.nodes[outcome.node]
    if depth == tree.depth:
        meet_new_nodes(tree)
        if not child.proof:
            _take_in_rollout(tree, wide(outcome.node))
    if not outcome.rewards:
        outcome.rewards, tree.reward_squares[step.link] = new_row(tree, tree.rows[0]), 0.0
    elif outcome.visits == 1:
        tree.reward_squares[step.link] = 0.0
    error = tree.rewards[depth, 0] - tree.rows[outcome.rewards, 0]
    tree.rows[outcome.rewards, 0] += error / outcome.visits
    tree.reward_squares[step.link] += error * error * (1.0 - 1.0 / outcome.visits)

    node, estimate = tree.nodes[index], tree.estimates[index]
    solved = edge.certain and child.proof != 0 and not edge.exact
    if solved or edge.visits == 1:
        refresh(tree, edge)
        edge.exact |= solved
        estimate.solved += solved
    if node.visits > estimate.due or estimate.solved == node.count:
        estimate.due = node.visits + min(appraise(tree, index), node.visits >> 4) // 2
    if depth == 1:
        _finish(tree)
    return 0


@jit(inline=True)
def _finish(tree: TreeState) -> None:
    if tree.on_trial:
        _record_trial(tree)
    elif tree.judge.purpose in (SOFTMAX, TABLE):  # a run of the table has no choices to reinforce
        softmax.reinforce(tree, note_form(tree, tree.path[1].value))


ALGORITHM = Algorithm(
    choose,
    back_up,
    observes=True,
    auto=True,
    begin=begin,
    seed=seed,
    expands=expands,
    by_policy=by_policy,
    roll_out=roll_out,
)
