"""Compares first actions on trials: runs that take one of them, and then the best policy known.

The trials of one round meet the same random numbers, and had no part in making that policy. A
difference between two of them is split into stretches of time, each twice as long as the last. Most
of its noise lies in the late ones, so each counts only as far as it stands out of its own noise.
"""

import math

from mcts_server.engine.auto.values import edge_variance, include, prior_bonus, variance_of_mean
from mcts_server.engine.rows import ROUNDING, STRETCHES, Entrant, Moments
from mcts_server.engine.tree import ROOT, TreeState
from mcts_server.native import StructArray, jit

_SHRINKAGE = 2.0  # the rivals' mean squared z-score, below which a stretch counts for little
_LITTLE = 0.03  # enough to break a tie
_MOST = 16.0  # that one rival's squared z-score counts for in that mean
_SURE = 3.0  # standard errors, beyond which what a rival's lead leaves out counts after all
_HOPE = 2.0  # standard errors behind, at which a rival has half as many trials
_HOPELESS = 0.01  # the rate of a rival so far behind that it is no nearer than any other
_CLEAR = 2.5  # standard errors, for a search that may stop early
OWN, WHOLE = STRETCHES, STRETCHES + 1  # in `tallies`: its returns; its differences, unsplit


@jit
def _tally(tree: TreeState) -> None:
    """Sum up the trials since the policy last changed, but at least the last three quarters."""
    judge = tree.judge
    for position in range(judge.entrant_count):
        for moments in judge.tallies[position]:
            moments.count = moments.mean = moments.squares = 0.0
    end, first = tree.trial_count, min(tree.revised, tree.trial_count // 4)
    while end > first:
        start, leader = end, -1
        while start and tree.trials[start - 1].round == tree.trials[end - 1].round:
            start -= 1
            leader = start if tree.trials[start].position == judge.leader else leader
        for trial in range(start, end if start >= first or end == tree.trial_count else start):
            tallies, earned = judge.tallies[tree.trials[trial].position], tree.trials[trial].earned
            include(tallies[OWN], earned)
            if leader >= 0 and leader != trial:
                include(tallies[WHOLE], earned - tree.trials[leader].earned)
                for stretch in range(judge.stretch_count):
                    difference = tree.stretches[trial, stretch] - tree.stretches[leader, stretch]
                    include(tallies[stretch], difference)
        end = start


@jit(inline=True)
def _noise(moments: Moments) -> float:
    return moments.squares / (moments.count * max(moments.count - 1, 1))


@jit(inline=True)
def _weigh_stretches(tree: TreeState) -> None:
    """By how far all the rivals' differences in one exceed their noise, after James and Stein."""
    judge, rounding = tree.judge, 1e-11 * (tree.high[0] - tree.low[0])
    for stretch in range(judge.stretch_count):
        total = rivals = 0.0
        for position in range(judge.entrant_count):
            moments = judge.tallies[position, stretch]
            if moments.squares > rounding**2:
                total += min(moments.mean**2 / _noise(moments), _MOST)
                rivals += 1
        judge.weights[stretch] = max(1 - _SHRINKAGE * rivals / total if total else 0.0, _LITTLE)
    judge.weights[0] = 1.0


@jit(inline=True)
def _usual_noise(tree: TreeState) -> float:
    """The variance of a paired difference, over all rivals. That of a return is the first guess."""
    squares, freedom = tree.noise, 1.0
    for position in range(tree.judge.entrant_count):
        whole = tree.judge.tallies[position, WHOLE]
        squares, freedom = squares + whole.squares, freedom + max(whole.count - 1, 0)
    return min(squares / freedom, tree.noise)


@jit(inline=True)
def _shrunk(tree: TreeState, tallies: StructArray[Moments]) -> tuple[float, float]:
    """A lead on paired trials, and its variance.

    A cost is often repaid later, so what the weights leave out is expected to be as large as what
    they count. It is added back as far as its noise allows.
    """
    whole, lead, variance, ignored = tallies[WHOLE], 0.0, 0.0, 0.0
    for stretch in range(tree.judge.stretch_count):
        weight, noise = tree.judge.weights[stretch], _noise(tallies[stretch])
        lead, variance = lead + weight * tallies[stretch].mean, variance + weight * noise
        ignored += (1 - weight) ** 2 * noise
    rest, ignored = whole.mean - lead, min(ignored, _noise(whole))
    expected = max(lead**2, rest**2 - _SURE**2 * ignored)
    share = expected / (expected + ignored) if ignored else 1.0
    lead, variance = lead + share * rest, variance + share * ignored
    freedom = whole.count * max(whole.count - 1, 1)
    return lead, min(variance, _noise(whole)) + tree.judge.noise / (freedom * whole.count)


@jit(inline=True)
def _measure(tree: TreeState, position: int) -> None:
    """Fill in an entrant's own worth. With no trials, it is what the tree says."""
    entrant, own = tree.judge.entrants[position], tree.judge.tallies[position, OWN]
    edge = tree.edges[tree.nodes[ROOT].first + position]
    entrant.mean, entrant.variance = edge.mean, edge_variance(edge) if edge.visits else math.inf
    entrant.runs = max(own.count, 1)
    if own.count and not edge.exact:
        entrant.mean, entrant.variance = own.mean, variance_of_mean(own, tree.noise)


@jit(inline=True)
def _compare(tree: TreeState, position: int) -> None:
    """Fill in an entrant's lead: from pairs, unless its own trials and the leader's say more."""
    judge = tree.judge
    entrant, leader = judge.entrants[position], judge.entrants[judge.leader]
    entrant.lead, entrant.doubt = entrant.mean - leader.mean, entrant.variance + leader.variance
    entrant.paired, pairs = False, judge.tallies[position, WHOLE].count
    if pairs and entrant.variance:
        lead, doubt = _shrunk(tree, judge.tallies[position])
        # A difference varies at least as much as its two ends differ in spread. If the pairs' does
        # not, they have missed a rare outcome that other trials have met.
        spreads = (
            math.sqrt(entrant.variance * entrant.runs),
            math.sqrt(leader.variance * leader.runs),
        )
        doubt = max(doubt, (spreads[0] - spreads[1]) ** 2 / pairs)
        if doubt <= entrant.doubt:
            entrant.lead, entrant.doubt, entrant.paired = lead, doubt, True


@jit(inline=True)
def _margin(tree: TreeState, rival: Entrant, runs: float) -> float:
    """By how much an action must lead the script's. The best of several leads is a lucky one."""
    error = math.sqrt(rival.doubt + ((rival.lead / runs) ** 2 if rival.doubt else 0.0))
    luck = math.sqrt(2 * math.log(tree.judge.entrant_count)) * 2 / math.sqrt(runs)
    return luck * error + ROUNDING * abs(rival.mean)


@jit(allocates=False)
def weigh(tree: TreeState) -> int:
    """Give each entrant its lead over the leader, and its merit. Returns the best that is open."""
    judge, root = tree.judge, tree.nodes[ROOT]
    _tally(tree)
    _weigh_stretches(tree)
    judge.noise = _usual_noise(tree)
    _measure(tree, judge.leader)
    leader, best = judge.entrants[judge.leader], judge.leader
    leader.lead = leader.doubt = leader.merit = 0.0
    leader.paired, highest = False, -math.inf if tree.edges[root.first + best].exact else 0.0
    for position in range(judge.entrant_count):
        entrant, edge = judge.entrants[position], tree.edges[root.first + position]
        if position == judge.leader:
            continue
        _measure(tree, position)
        _compare(tree, position)
        runs = leader.runs if edge.exact else min(entrant.runs, leader.runs)
        entrant.merit = entrant.lead
        if not edge.visits:
            entrant.merit = -math.inf
        elif root.advised and 0 in (position, judge.leader):
            entrant.merit += _margin(tree, entrant, runs) * (-1 if position else 1)
        else:  # a lead on fewer runs than the leader's is likelier to be luck
            entrant.merit -= 2 * math.sqrt(entrant.doubt) * (runs**-0.5 - leader.runs**-0.5)
        if entrant.merit > highest and not edge.exact:
            best, highest = position, entrant.merit
    return best


@jit(inline=True)
def _hope(gap: float, doubt: float) -> float:
    """The share of rounds for a rival that is so far behind, with so much variance."""
    return 1 / (1 + gap**2 / (_HOPE**2 * doubt + 1e-9 * gap**2)) if gap < 0 else 1.0


@jit(inline=True)
def _set_rates(tree: TreeState) -> None:
    """By each rival's gap to the best, which need not be the leader while a script is trusted.

    Its whole difference counts if that is more hopeful, so that shrinkage starves no rival.
    """
    judge, top, most = tree.judge, 0.0, _HOPELESS
    for entrant in judge.entrants[: judge.entrant_count]:
        top = max(top, entrant.lead - math.sqrt(entrant.doubt))
    for position in range(judge.entrant_count):
        entrant, edge = judge.entrants[position], tree.edges[tree.nodes[ROOT].first + position]
        whole, entrant.rate = judge.tallies[position, WHOLE], 0.0
        if position != judge.leader and not edge.exact:
            lead = max(entrant.lead, entrant.merit) + prior_bonus(tree, edge)
            entrant.rate = _hope(lead - top, entrant.doubt)
            if whole.squares:
                entrant.rate = max(entrant.rate, _hope(whole.mean - top, _noise(whole)))
            most = max(most, entrant.rate)
    for entrant in judge.entrants[: judge.entrant_count]:
        entrant.rate = max(entrant.rate / most, 1 / judge.entrant_count) if entrant.rate else 0.0


@jit(inline=True)
def _is_clear(tree: TreeState) -> bool:
    """Whether the leader stands out, even if the next run were to have any return."""
    judge, root = tree.judge, tree.nodes[ROOT]
    clear = judge.entrant_count == root.count and root.complete
    for position in range(judge.entrant_count):
        entrant, own = judge.entrants[position], judge.tallies[position, OWN]
        exact = tree.edges[root.first + position].exact
        clear &= exact or root.count == 1 or (own.count >= 4 and own.squares > 0)
        if position != judge.leader:
            unseen = judge.width / judge.entrants[judge.leader].runs
            tied = not entrant.lead and own.count >= 16
            clear &= tied or -entrant.lead > _CLEAR * math.sqrt(entrant.doubt) + unseen
    return clear


@jit
def review(tree: TreeState) -> None:
    """Choose the leader, and how often each rival is to meet it: the more in doubt, the more."""
    best = weigh(tree)
    if best != tree.judge.leader:
        tree.judge.leader = best
        weigh(tree)
    _set_rates(tree)
    tree.clear = _is_clear(tree)
