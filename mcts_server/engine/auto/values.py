"""What one player's nodes are worth, and what to do at each, from the outcomes seen so far.

An edge is worth its mean reward plus the values of its outcomes. A node keeps to the rollout policy
unless an edge beats that, and a script by a standard error. So a bad action tried costs it nothing.
"""

import math

from mcts_server.engine.rows import BY_POLICY, PRIOR_SCALE, EdgeRow, Estimate, Moments, NodeRow
from mcts_server.engine.tree import END, ROOT, TreeState, new_row
from mcts_server.native import jit

_HOPE = 2.0  # standard errors by which an edge may be better than it seems
_ROOM = 8.0  # in typical squared gaps: how far better play after an edge might raise it
_NEARNESS = 0.9  # what is unknown counts for less with each step to it
_TYPICAL = 8  # edges, that stand for all of a random policy's


@jit(inline=True)
def include(moments: Moments, sample: float) -> None:
    """Take in one more sample."""
    moments.count += 1
    error = sample - moments.mean
    moments.mean += error / moments.count
    moments.squares += error * (sample - moments.mean)


@jit(inline=True)
def variance_of_mean(moments: Moments, typical: float) -> float:
    """One typical squared deviation stands for those not yet seen."""
    return (moments.squares + typical) / moments.count**2


@jit(inline=True)
def edge_variance(edge: EdgeRow) -> float:
    """Of its mean."""
    return edge.squares / (float(edge.visits) * edge.visits)


@jit(inline=True)
def nearer_median(median: float, variance: float) -> float:
    """A step towards the median of the variances that are not 0, which a few huge ones miss."""
    if not (median and variance):
        return median or variance
    return median * 1.1 if variance > median else median / 1.1


@jit(inline=True)
def meet_new_nodes(tree: TreeState) -> None:
    """Give them estimates."""
    while tree.estimate_count < tree.node_count:
        new, rollouts = tree.estimates[tree.estimate_count], tree.rollouts[tree.estimate_count]
        new.value = new.variance = rollouts.count = rollouts.mean = rollouts.squares = 0.0
        new.novelty, new.solved, new.due = tree.estimate_count != END, 0, 0
        new.choice = new.hopeful = new.novel = BY_POLICY
        tree.estimate_count += 1


@jit(inline=True)
def refresh(tree: TreeState, edge: EdgeRow) -> tuple[float, int]:
    """Work out an edge from its outcomes. Returns their novelty, and how many there are."""
    total = squares = inherited = novelty = origin = 0.0
    visits = outcomes = 0
    link = edge.link
    while link:
        outcome = tree.links[link]
        after, count = tree.estimates[outcome.node], float(outcome.visits)
        discount = 1.0 if tree.nodes[outcome.node].pending else tree.discount
        worth = tree.rows[outcome.rewards, 0] + discount * after.value
        origin = origin if visits else worth
        total += count * (worth - origin)
        squares += count * (worth - origin) ** 2 + tree.reward_squares[link]
        inherited += count * (count - (not edge.certain)) * discount**2 * after.variance
        novelty += count * after.novelty
        visits, outcomes, link = visits + outcome.visits, outcomes + 1, outcome.next
    if not visits:
        return 1.0, 0
    share = 1.0 / visits
    edge.mean, edge.squares = origin + total * share, inherited
    if not edge.certain:
        spread = max(squares - total * total * share, 0.0)
        tree.noise = nearer_median(tree.noise, spread * share)
        edge.squares += spread + tree.noise
    return _NEARNESS * novelty * share, outcomes


@jit(inline=True)
def is_blind(node: NodeRow) -> bool:
    """Whether a script tells a node's states apart, so that none of its edges stands for it."""
    return node.advised and node.pooled != 0


@jit(inline=True)
def _default(tree: TreeState, index: int) -> tuple[float, float]:
    """What the rollout policy earns from a node, and the variance of that.

    The rollouts from there say, until the edges that the policy takes have more behind them.
    """
    node, rollouts = tree.nodes[index], tree.rollouts[index]
    total = variance = 0.0
    taken = visits = 0
    for edge in tree.edges[node.first : node.first + (1 if node.advised else node.tried)]:
        if edge.visits:
            total, variance = total + edge.mean, variance + edge_variance(edge)
            taken, visits = taken + 1, visits + edge.visits
    enough = taken >= (1 if node.advised else min(node.count, _TYPICAL))
    enough &= tree.valued or (tree.stochastic and visits > rollouts.count)
    if rollouts.count and (is_blind(node) or not enough):
        return rollouts.mean, variance_of_mean(rollouts, tree.rollout_noise) * tree.stochastic
    return (total / taken, variance / taken**2) if taken else (-math.inf, 0.0)


@jit(inline=True)
def prior_bonus(tree: TreeState, edge: EdgeRow) -> float:
    """What `bias` adds to an edge's worth, when it comes to trying it."""
    if not tree.bias:
        return 0.0
    return tree.bias * (tree.high[0] - tree.low[0]) * edge.prior / PRIOR_SCALE / (edge.visits + 1)


@jit(inline=True)
def _survey(tree: TreeState, node: NodeRow, estimate: Estimate) -> int:
    """Refresh a node's edges, and find those that are most worth trying. Returns the work done."""
    hope, work, estimate.solved = -math.inf, node.tried, 0
    estimate.novelty, estimate.novel = node.tried < node.count or not node.complete, BY_POLICY
    for position in range(node.tried):
        edge = tree.edges[node.first + position]
        if edge.exact:
            estimate.solved += 1
            continue
        novelty, outcomes = refresh(tree, edge)
        work += outcomes
        bound = math.inf
        if edge.visits:
            tree.gap = nearer_median(tree.gap, (edge.mean - estimate.value) ** 2)
            doubt = edge_variance(edge) + _ROOM * tree.exploration**2 * tree.gap / edge.visits
            bound = edge.mean + _HOPE * math.sqrt(doubt) + prior_bonus(tree, edge)
            if position != estimate.choice:
                novelty = max(novelty, 1 / edge.visits)
        if bound > hope:
            hope, estimate.hopeful = bound, position
        if novelty > estimate.novelty:
            estimate.novelty, estimate.novel = novelty, position
    return work


@jit
def appraise(tree: TreeState, index: int) -> int:
    """Work out a node from its edges. Returns the work done."""
    node, estimate = tree.nodes[index], tree.estimates[index]
    work = _survey(tree, node, estimate)
    value, variance = base, base_variance = _default(tree, index)
    choice, highest, best_exact = BY_POLICY, -math.inf, -math.inf
    for position in range(node.tried):
        edge = tree.edges[node.first + position]
        if edge.visits:
            own = edge_variance(edge)
            clear = edge.mean - base >= node.advised * math.sqrt(own + base_variance)
            merit = edge.mean - math.sqrt(own)
            if clear and merit > highest:
                choice, highest, value, variance = position, merit, edge.mean, own
            best_exact = max(best_exact, edge.mean) if edge.exact else best_exact
    if choice != estimate.choice and index != ROOT and (node.count > 1 or not node.complete):
        tree.revised = tree.trial_count + 1
    estimate.choice, estimate.value, estimate.variance = choice, value, variance
    if (estimate.solved == node.count and node.complete) or best_exact >= tree.max_return:
        node.proof = new_row(tree, tree.rows[0])
        tree.rows[node.proof, 0] = estimate.value = best_exact
        estimate.variance = estimate.novelty = 0.0
    return work
