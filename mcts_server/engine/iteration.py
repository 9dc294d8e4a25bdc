"""One iteration of the search: select, expand, roll out and back up.

It is written once, for every algorithm and every kind of simulator. `tree` is that of `tree.py`,
with the algorithm's rules in it, and `r` is the simulator's runner.
"""

from mcts_server.engine.expansion import add_edges, should_expand
from mcts_server.engine.outcomes import extend, is_repetition, locate
from mcts_server.engine.rows import BY_POLICY, ROLL_OUT, NodeRow
from mcts_server.engine.tree import (
    END,
    STEP,
    WORLD,
    TreeState,
    is_cramped,
    is_full,
    new_row,
    next_position,
    wide,
)
from mcts_server.native import call, call_python, jit, mix, reseed, stratify
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState

DONE, FINISHED, CRAMPED, OVER, UNREPEATABLE = range(5)
"""Why `advance` returned: it did as asked; there is no more to do; the arrays must grow; no world
has a legal action; a step that drew no random number had a second outcome."""


@jit(nogil=False, allocates=False)
def advance(r: RunState, tree: TreeState) -> int:
    """Iterate until the root has had `tree.until` visits."""
    while tree.edges[0].visits < tree.until:
        if tree.edges[0].visits and _is_finished(tree):
            return FINISHED
        if is_cramped(tree):
            return CRAMPED
        trusting, size = tree.trusting, tree.node_count + tree.link_count
        if tree.begin_rule:
            call(tree.begin_rule, tree.number, (tree,))
        status = _select(tree, r)
        if status != DONE:
            return status
        whole = _evaluate(tree, r)
        tree.stochastic |= r.stochastic or not tree.trusting
        _back_up(tree)
        if whole:
            _keep_if_best(tree, r)
        _note_progress(tree, size != tree.node_count + tree.link_count)
        if trusting and not tree.trusting:
            return UNREPEATABLE
    return DONE


@jit(inline=True)
def _is_finished(tree: TreeState) -> bool:
    root = tree.edges[0]
    solved = root.certain and tree.nodes[tree.links[root.link].node].proof != 0
    return solved or (tree.stop_early and tree.clear) or (tree.bounded and is_full(tree))


@jit(inline=True)
def _note_progress(tree: TreeState, grew: bool) -> None:
    """Count the iterations in a row that have added nothing, and had nothing to roll out."""
    leaf = tree.nodes[tree.links[tree.path[tree.depth].link].node]
    ended = leaf.proof != 0 or (tree.scripted and leaf.single)  # a script may go in circles
    if not (tree.exploring or tree.on_trial):
        tree.stale = tree.stale + 1 if ended and not grew else 0


@jit(inline=True)
def _select(tree: TreeState, r: RunState) -> int:
    """Go down the tree to a leaf or a solved node, expanding on the way, and note the path.

    Steps whose outcome is certain and known are not simulated until one has to be.
    """
    tree.depth = tree.expansions = tree.skipped = 0
    tree.repetition = False
    tree.path[0].node = tree.path[0].edge = 0
    blind = _is_known(tree, 0)
    link = tree.edges[0].link if blind else _draw_world(tree, r)
    if not link:
        return OVER
    time, part = -1, 0
    while True:
        tree.path[tree.depth].link = link
        index = wide(tree.links[link].node)
        node = tree.nodes[index]
        if node.proof:
            if blind:
                tree.skipped = r.steps = tree.depth
            return DONE
        time, part = (time, part + 1) if node.pending else (time + 1, 0)
        position = next_position(tree, index, tree.depth)
        if blind and not (0 <= position < node.count and _is_known(tree, node.first + position)):
            _catch_up(tree, r, index, time, part)
            blind = False
        if not node.count or (position == node.count and (tree.sampling or not r.recorded)):
            tree.repetition = tree.endless and not node.count and is_repetition(tree, index)
            if tree.repetition or not (node.count or should_expand(tree, r, index)):
                return DONE
            if not add_edges(tree, r, index):
                return CRAMPED
            tree.expansions += tree.depth > 0 and not position
            position = position if position < node.count else node.visits % node.count
        if r.recorded:
            position = _position_of(tree, node, call_python(r.recorded, 0))
        elif position == BY_POLICY:
            call(tree.by_policy_rule, tree.number, (tree, r))
            position = max(_position_of(tree, node, tree.number[0]), ROLL_OUT * tree.depth)
        if position < 0:
            return DONE if tree.depth else FINISHED
        tree.depth += 1
        step = tree.path[tree.depth]
        step.node, step.edge = index, node.first + position
        link = _recall(tree) if blind else _simulate(tree, r)


@jit(inline=True)
def _is_known(tree: TreeState, index: int) -> bool:
    """Whether an edge is certain, and the node that it leads to needs no rollout."""
    edge = tree.edges[index]
    if not (edge.certain and edge.visits):
        return False
    node = tree.nodes[tree.links[edge.link].node]
    return node.count > 0 or node.proof > 0


@jit(inline=True)
def _recall(tree: TreeState) -> int:
    """Take the last step of the path from memory. Returns its link."""
    link = tree.edges[tree.path[tree.depth].edge].link
    for player in range(tree.players):
        tree.rewards[tree.depth, player] = tree.rows[tree.links[link].rewards, player]
    return link


@jit(inline=True)
def _catch_up(tree: TreeState, r: RunState, index: int, time: int, part: int) -> None:
    """Bring the runner to the node that recalled steps have led to."""
    if stepping.restore(r, index):
        tree.skipped = r.steps = tree.depth
    else:
        stepping.start(r, 0)
        for depth in range(1, tree.depth + 1):
            action = wide(tree.edges[tree.path[depth].edge].action)
            stepping.repeat(r, action, depth == tree.depth)
    r.time, r.part, r.pending = time, part, tree.nodes[index].pending


@jit(inline=True)
def sample_of(tree: TreeState, visits: int) -> int:
    """Which of its draws a chance node takes after so many visits."""
    if not tree.sample_rule:
        return visits
    call(tree.sample_rule, tree.number, (tree, visits))
    return tree.number[0]


@jit(inline=True)
def _seed(tree: TreeState, r: RunState, node: int, position: int, visits: int) -> None:
    """Set the random numbers for taking an edge, or for node 0 those of the world.

    The same draw always gives the same state. The few worlds of kspo and ispo are spread evenly.
    """
    if tree.seed_rule:
        call(tree.seed_rule, tree.number, (tree, r, node, position))
        return
    tree.sample = sample_of(tree, visits)
    family = mix(tree.seed + (STEP if node else WORLD), (node or 1) + (position << 32))
    tree.run_seed = family + visits
    if tree.sample_rule and not node:
        stratify(r.rng, family, tree.sample)
    else:
        reseed(r.rng, mix(family, tree.sample))


@jit(inline=True)
def _draw_world(tree: TreeState, r: RunState) -> int:
    """Start a run. Returns the link to its world, or 0 if none has a legal action."""
    root = tree.edges[0]
    _seed(tree, r, 0, 0, wide(root.visits))
    stepping.start(r, tree.until - root.visits if r.recorded else -1)
    root.certain = tree.trusting and not r.drew
    for _ in range(stepping.MISSES):
        if r.count:
            for player in range(tree.players):
                tree.history[player] = 0
            return locate(tree, r)
        stepping.start(r, -1)
    return 0


@jit(inline=True)
def _simulate(tree: TreeState, r: RunState) -> int:
    """Take the last step of the path in the simulator. Returns the link to its outcome."""
    step, rewards = tree.path[tree.depth], tree.rewards[tree.depth]
    node, edge = tree.nodes[step.node], tree.edges[step.edge]
    index, position = wide(step.node), wide(step.edge - node.first)
    _seed(tree, r, index, position, wide(edge.visits))
    if tree.private:
        past = tree.history[node.player] if tree.depth > 1 else 0
        tree.history[node.player] = extend(past, index + (position << 32))
    if len(tree.openings) and tree.depth == 1:
        stepping.take_whole(r, tree.run_seed, tree.openings[edge.action], rewards)
        return locate(tree, r)
    stepping.step(r, wide(edge.action))
    for player in range(tree.players):
        rewards[player] = r.rewards[player]

    was_certain = edge.certain and edge.visits > 0
    if not edge.visits:
        edge.certain = tree.trusting and node.single and not r.drew
    link = locate(tree, r)
    outcome = tree.links[link]
    if outcome.node == END and r.count and (r.estimate or not stepping.is_over(r)):
        edge.certain = False  # the rest of the run is only estimated
    for player in range(tree.players if edge.certain else 0):
        if rewards[player] != tree.rows[outcome.rewards, player]:
            tree.trusting &= not was_certain
            outcome.rewards = new_row(tree, rewards)
    tree.trusting &= not edge.certain or link == edge.link
    tree.deterministic &= edge.certain
    return link


@jit
def _position_of(tree: TreeState, node: NodeRow, action: int) -> int:
    """That of a node's edge for an action, or ROLL_OUT if it has none."""
    for position in range(node.count):
        if tree.edges[node.first + position].action == action:
            return position
    return ROLL_OUT


@jit(inline=True)
def _evaluate(tree: TreeState, r: RunState) -> bool:
    """Put the returns from the end of the path in `tree.returns`. True if the run is whole."""
    step, returns = tree.path[tree.depth], tree.returns
    index = tree.links[step.link].node
    leaf, edge = tree.nodes[index], tree.edges[step.edge]
    leaf.visits += index != END
    if leaf.proof and (index != END or edge.certain):
        for player in range(tree.players):
            returns[player] = tree.rows[leaf.proof, player]
        return index == END or tree.players == 1
    if tree.repetition:  # which could go on for ever, and so is a draw
        for player in range(tree.players):
            returns[player] = 0.0
        return False
    discount = 1.0 if r.pending else tree.discount
    if tree.roll_out_rule:
        call(tree.roll_out_rule, r.flag, (tree, r))
        whole = r.flag[0]
    else:
        whole = stepping.roll_out(r, tree.run_seed, tree.run_seed, r.trail[:0], 0, returns)
    tree.noisy, tree.leaf_return = r.random, returns[leaf.player]
    if index == END:  # which is worth nothing, so the step to it earns all the rest
        for player in range(tree.players):
            tree.rewards[tree.depth, player] += discount * returns[player]
            returns[player] = 0.0
    else:
        leaf.value += (tree.leaf_return - leaf.value) / leaf.visits
    return whole


@jit(inline=True)
def _back_up(tree: TreeState) -> None:
    """Count the path's visits, let the algorithm take in its returns, and choose the next path."""
    returns = tree.returns
    for depth in range(tree.depth, 0, -1):
        step = tree.path[depth]
        node, outcome = tree.nodes[step.node], tree.links[step.link]
        discount = 1.0 if tree.nodes[outcome.node].pending else tree.discount
        for player in range(tree.players):
            returns[player] = tree.rewards[depth, player] + discount * returns[player]
        step.value = returns[node.player]
        node.visits += 1
        node.tried = max(node.tried, step.edge - node.first + 1)
        tree.edges[step.edge].visits += 1
        outcome.visits += 1
        call(tree.back_up_rule, tree.number, (tree, depth))
        step.reconsider = tree.number[0]
    tree.edges[0].visits += 1
    tree.links[tree.path[0].link].visits += 1
    for player in range(tree.players):
        tree.low[player] = min(tree.low[player], returns[player])
        tree.high[player] = max(tree.high[player], returns[player])
    tree.adaptive = False
    for depth in range(1, tree.depth + 1):
        step = tree.path[depth]
        if step.reconsider:
            call(tree.choose_rule, tree.number, (tree, wide(step.node), depth - 1))
            tree.nodes[step.node].choice = tree.number[0]
    if tree.learn and tree.pooling:
        call_python(tree.learn, tree.depth)


@jit(inline=True)
def _keep_if_best(tree: TreeState, r: RunState) -> None:
    """Remember the whole run just played, if none has earned the decider more."""
    if tree.path[1].value > tree.best_return and r.steps < len(r.trail):
        tree.best_return, tree.best_steps = tree.path[1].value, r.steps
        tree.best_skipped, tree.best_end = tree.skipped, tree.links[tree.path[tree.depth].link].node
        tree.best_end *= tree.nodes[tree.best_end].proof != 0
        for i in range(r.steps):
            skipped = i < tree.skipped
            tree.best_trail[i] = tree.edges[tree.path[i + 1].edge].action if skipped else r.trail[i]
            if skipped:
                tree.best_nodes[i] = tree.path[i + 1].node
        stepping.finish(r, 0)
