"""The rules of `auto` for one player: solve the graph that the search has learned.

An edge is worth its mean reward plus the present values of its outcomes, so early mistakes below it
are forgotten, and trying a bad action costs its node nothing. Every comparison is in standard
errors of the estimates compared, so no outlier elsewhere sets the scale.
"""

import math
from typing import Any

from mcts_server.engine.pairs import lead, record_pair
from mcts_server.engine.rows import LIVE, PRIOR_SCALE, RETIRED, BellmanRow, EdgeRow, NodeRow
from mcts_server.engine.tree import TreeState, may_sample, new_row, wide
from mcts_server.native import jit

_DOUBT = 14.0  # the squared z-score at which a trailing action loses all its weight in its node
_LUCK = 1.0  # standard errors of a lead over the script that are put down to chance
_TINY = 1e-300  # so that two exact means have a ratio of variances
_FLOOR = 0.2  # visits of a hopeless action, for each √visits of its node
_CURIOSITY = 6.0  # more, for each unit of variance ÷ gap²
_WIDENING = 0.3  # rivals of a noisy default action, for each √visits
_NEARNESS = 0.9  # what is unknown counts for less with each step to it
_CLEAR = 2.5  # standard errors, for a search that may stop early


@jit(inline=True)
def _variance(edge: EdgeRow) -> float:
    return edge.squares / (float(edge.visits) * edge.visits)


@jit
def _pooled_value(tree: TreeState, edge: EdgeRow) -> float:
    """The mean value of an edge's live pools; NaN if they have had few visits."""
    total, visits, link = 0.0, 0, edge.link
    while link:
        outcome = tree.links[link]
        node = tree.nodes[outcome.node]
        if node.pooled == LIVE:
            total += outcome.visits * node.value
            visits += outcome.visits
        link = outcome.next
    return total / visits if visits >= 16 else math.nan


@jit
def _refresh(tree: TreeState, index: int) -> tuple[float, int]:
    """Work out an edge from its outcomes. Returns its ignorance, and the number of outcomes."""
    edge = tree.edges[index]
    pool = _pooled_value(tree, edge) if tree.pooling else math.nan
    total = squares = inherited = ignorance = origin = 0.0
    visits = outcomes = 0
    link = edge.link
    while link:
        outcome = tree.links[link]
        node, estimate = tree.nodes[outcome.node], tree.estimates[outcome.node]
        value, variance, unknown = node.value, estimate.variance, estimate.ignorance
        superseded = node.pooled == RETIRED or (
            node.visits == 1 and not (node.proof or node.pooled)
        )
        if superseded and not math.isnan(pool):  # the pool knows such states better
            value, variance, unknown = pool, 0.0, 0.0
        discount, count = 1.0 if node.pending else tree.discount, float(outcome.visits)
        worth = tree.rows[outcome.rewards, 0] + discount * value
        origin = origin if visits else worth
        total += count * (worth - origin)
        squares += count * (worth - origin) ** 2 + tree.reward_squares[link]
        inherited += count * (count - (not edge.certain)) * discount**2 * variance
        ignorance += count * discount * unknown
        visits, outcomes, link = visits + outcome.visits, outcomes + 1, outcome.next
    edge.mean = origin + total / visits
    edge.squares = inherited
    if not edge.certain:  # one typical deviation stands for those not yet seen
        edge.squares += max(squares - total * total / visits, 0.0) + tree.noise
    return max(_NEARNESS * ignorance / visits, (not edge.certain) / visits), outcomes


@jit(inline=True)
def _weight(gap: float, variance: float) -> float:
    """About the chance that an estimate which trails by `gap` is as good as the leader."""
    return max(1.0 - gap * gap / (_DOUBT * variance), 0.0) ** 2 if gap else 1.0


@jit(inline=True)
def _blend(tree: TreeState, index: int, centre: EdgeRow) -> tuple[float, float]:
    """The mean of a node's rollouts and edges, and its variance. `centre` is the best edge.

    The best mean would be too hopeful, and the mean of all too gloomy. So each is weighted by its
    precision and by its chance of being as good, after D'Eramo, Restelli and Nuara, "Estimating the
    Maximum Expected Value through Gaussian Approximation".
    """
    node, estimate = tree.nodes[index], tree.estimates[index]
    known = _variance(centre)
    weights = total = squares = variance = 0.0
    for position in range(-1, node.tried):
        if position < 0:
            visits, mean = estimate.rollouts, estimate.rollout_mean
            own = (estimate.rollout_squares + tree.noise) / max(visits, 1) ** 2
            apart = estimate.rollout_squares / max(visits, 1) / centre.visits
        else:
            edge = tree.edges[node.first + position]
            visits, mean = edge.visits, edge.mean
            own = apart = _variance(edge)
        if visits:
            gap = centre.mean - mean
            precision = (known + _TINY) / (known + own + _TINY)
            weight = visits * precision * _weight(gap, apart + known)
            weights, total = weights + weight, total + weight * gap
            squares, variance = squares + weight * gap * gap, variance + weight * weight * own
    variance += max(squares - total * total / weights, 0.0)
    return centre.mean - total / weights, variance / weights**2


@jit(inline=True)
def _improve(tree: TreeState, index: int) -> tuple[float, float]:
    """The script's value, plus as much of a rival's lead as stands out of the noise."""
    node, estimate = tree.nodes[index], tree.estimates[index]
    script, rollouts = tree.edges[node.first], max(estimate.rollouts, 1)
    # Its rollouts were runs of the script too. They count until the script's edge has as many.
    share = max(estimate.rollouts - script.visits, 0) / rollouts
    base = share * estimate.rollout_mean + (1 - share) * script.mean
    base_variance = share**2 * (estimate.rollout_squares + tree.noise) / rollouts**2
    base_variance += (1 - share) ** 2 * _variance(script)
    value, variance = base, base_variance
    for edge in tree.edges[node.first + 1 : node.first + node.tried]:
        if edge.visits and edge.mean > value:
            gap = edge.mean - base
            unseen = gap * gap / edge.visits  # a rare loss might be
            noise = base_variance + _variance(edge) + unseen + 2 * max(tree.value_error, 0.0)
            belief = 1.0 - _weight(max(gap - _LUCK * math.sqrt(noise), 0.0), noise)
            if base + belief * gap > value:
                value = base + belief * gap
                variance = belief**2 * _variance(edge) + (1 - belief) ** 2 * base_variance
    return value, variance


@jit
def _appraise(tree: TreeState, index: int) -> None:
    """Work out a node from its edges."""
    node, estimate = tree.nodes[index], tree.estimates[index]
    best, work, solved_value = -1, 0, -math.inf
    untried = node.tried < node.count or not node.complete
    estimate.ignorance, estimate.unknown = 1.0 if untried else 0.0, -1
    for position in range(node.tried):
        edge = tree.edges[node.first + position]
        if edge.exact:
            solved_value = max(solved_value, edge.mean)
        elif edge.visits:
            ignorance, outcomes = _refresh(tree, node.first + position)
            work += outcomes
            if ignorance > estimate.ignorance:
                estimate.ignorance, estimate.unknown = ignorance, position
        if edge.visits and (best < 0 or edge.mean > tree.edges[node.first + best].mean):
            best = position
    estimate.due = node.visits + min((work + node.tried) >> 1, node.visits >> 5)

    leader = tree.edges[node.first + best]
    explored = tree.noisy and node.single and not (untried or tree.valued)  # as if unscripted
    if node.advised and tree.edges[node.first].visits and not explored:
        value, estimate.variance = _improve(tree, index)
    else:
        value, estimate.variance = _blend(tree, index, leader)
    node.value = max(value, solved_value)
    if (estimate.solved == node.count and node.complete) or solved_value >= tree.max_return:
        node.proof, node.value = new_row(tree, tree.rows[0]), solved_value
        tree.rows[node.proof, 0], estimate.variance, estimate.ignorance = solved_value, 0.0, 0.0


@jit(inline=True)
def _track_noise(tree: TreeState, error: float) -> None:
    """Follow the median of squared errors, which a few huge ones do not move."""
    square = error * error
    if not tree.noise:
        tree.noise = square
    else:  # no error at all says little, or a sparse reward would seem to have no noise
        tree.noise *= 1.1 if square > tree.noise else 1 / 1.1 if square else 0.99


@jit(inline=True)
def _track_value_error(tree: TreeState, estimate: BellmanRow, script: EdgeRow) -> None:
    """Note how far the simulator's `value` of a node is from the script's step and its value after.

    That error does not shrink with visits, and a deep search would find a lead in it.
    """
    if estimate.rollouts and script.visits == (1 if script.certain else 16):
        chance = 0.0 if script.certain else _variance(script)
        square = (script.mean - estimate.rollout_mean) ** 2 - chance
        tree.value_checks += 1
        tree.value_error += (square - tree.value_error) / tree.value_checks


@jit(allocates=False)
def back_up(tree: TreeState, depth: int) -> int:
    """Take in one step of the path. Wide nodes are worked out only now and then."""
    step = tree.path[depth]
    node, estimate, edge = tree.nodes[step.node], tree.estimates[step.node], tree.edges[step.edge]
    outcome = tree.links[step.link]
    child, leaf = tree.nodes[outcome.node], tree.estimates[outcome.node]
    if depth == tree.depth and not child.proof:
        leaf.rollouts += 1
        error = tree.leaf_return - leaf.rollout_mean
        leaf.rollout_mean += error / leaf.rollouts
        leaf.rollout_squares += error * error * (1.0 - 1.0 / leaf.rollouts)
        if not child.count:
            child.value = leaf.rollout_mean
            leaf.variance = (leaf.rollout_squares + tree.noise) / leaf.rollouts**2
    error = tree.rewards[depth, 0] - tree.rows[outcome.rewards, 0]
    tree.rows[outcome.rewards, 0] += error / outcome.visits
    tree.reward_squares[step.link] += error * error * (1.0 - 1.0 / outcome.visits)
    worth = tree.rewards[depth, 0] + (1.0 if child.pending else tree.discount) * child.value
    if edge.visits > 1 and not edge.certain:
        _track_noise(tree, worth - edge.mean)
    elif node.visits > 1 and not (child.count or child.proof):
        _track_noise(tree, worth - node.value)
    if depth == 1 and node.advised:
        record_pair(tree)

    solved = edge.certain and child.proof != 0 and not edge.exact
    estimate.solved += solved
    due = node.visits > estimate.due or estimate.solved == node.count
    if solved or not due:
        _refresh(tree, wide(step.edge))
        edge.exact |= solved
    if due:
        _appraise(tree, wide(step.node))
    if tree.valued and node.advised and step.edge == node.first and not node.pending:
        _track_value_error(tree, estimate, edge)
    return due or solved or edge.visits == 1


@jit(inline=True)
def _widens(tree: TreeState, index: int, depth: int) -> bool:
    """Whether to try an action that has not been tried. Solved ones take no room."""
    node = tree.nodes[index]
    if node.tried == node.count and node.complete:
        return False
    if node.tried == node.count and tree.sampling:
        room = math.sqrt(node.visits) * may_sample(tree, node)
    elif node.advised and tree.noisy:
        room = 1 + _WIDENING * math.sqrt(node.visits) if depth else max(8, node.visits / 4)
    else:
        room = max(64, node.visits / 4)
    return node.tried - tree.estimates[index].solved + 1 <= room


@jit(inline=True)
def _standing(tree: TreeState, node: NodeRow, position: int, paired: bool) -> tuple[float, float]:
    """An edge's worth and the variance of that; with `paired`, beside the default action."""
    edge = tree.edges[node.first + position]
    mean, variance = lead(tree, node, position) if paired else (edge.mean, _variance(edge))
    if tree.bias:
        spread = tree.high[0] - tree.low[0]
        mean += tree.bias * spread * edge.prior / PRIOR_SCALE / (edge.visits + 1)
    return mean, variance


@jit(allocates=False)
def choose(tree: TreeState, index: int, depth: int) -> int:
    """Visit each rival of the leading action in proportion to its variance ÷ its gap².

    Below the root the leader takes the rest. At the root only the choice matters, so the leader
    gets no more than it needs for comparison with its rivals, as in Chen and others, "Simulation
    Budget Allocation for Further Enhancing the Efficiency of Ordinal Optimization".
    """
    node, edges = tree.nodes[index], tree.edges
    if _widens(tree, index, depth):
        return node.tried
    paired = depth == 0 and node.advised
    leader, top, top_variance = 0, -math.inf, 0.0
    for position in range(node.tried):
        if not edges[node.first + position].visits:
            return position
        mean, variance = _standing(tree, node, position, paired)
        if mean > top:
            leader, top, top_variance = position, mean, variance
    leading = edges[node.first + leader]
    floor = _FLOOR * tree.exploration * math.sqrt(2 / node.visits)
    rival, lowest, effort = leader, math.inf, 0.0
    clear = node.tried == node.count and node.complete
    for position in range(node.tried):
        edge = edges[node.first + position]
        if position == leader or (edge.exact and depth):
            continue
        mean, variance = _standing(tree, node, position, paired)
        gap = (top - mean) ** 2
        clear &= edge.exact or (edge.visits >= 4 and edge.squares > 0)  # equal returns prove little
        clear &= gap > _CLEAR**2 * (variance + top_variance) or (not gap and edge.visits >= 16)
        spread = variance * edge.visits + top_variance * leading.visits
        need = edge.visits * ((gap / (gap + _CURIOSITY * spread) if gap else 0.0) + floor)
        if not edge.exact:
            effort += float(edge.visits) ** 2
            if need < lowest:
                rival, lowest = position, need
    if depth and leading.exact:  # now and then, so that the best run is played whole
        return leader if leading.visits**2 < node.visits else rival
    if depth:
        return leader if leading.visits * floor <= lowest else rival
    tree.clear = clear
    return leader if float(leading.visits) ** 2 <= effort and not leading.exact else rival


RULES: tuple[Any, Any] = choose, back_up
