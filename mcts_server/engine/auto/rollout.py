"""How a run of one player's search goes on once it has left the tree."""

import math

from mcts_server.engine.auto import softmax
from mcts_server.engine.auto.model import UNKNOWN, entry_of, record, state_of
from mcts_server.engine.auto.values import include
from mcts_server.engine.rows import BY_POLICY, MODELLING, SOFTMAX, STRETCHES, TABLE
from mcts_server.engine.tree import END, TreeState, wide
from mcts_server.native import jit, mix, stratify
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState
from mcts_server.simulators.seeding import seed_policy, seed_step

_FORCED = 0.7  # visits of any action, for each √visits of its state and each unit of `exploration`
_SPENT = 0.2  # of the novelty where a run began
_STRATIFIED = 4  # first decisions of a trial, whose outcomes the rounds cover evenly


@jit(inline=True)
def seed_by_time(tree: TreeState, r: RunState, time: int, part: int) -> None:
    """Set numbers that depend on no choice, so that the trials of a round stay alike."""
    if tree.on_trial and time < _STRATIFIED:
        stratify(r.rng, mix(tree.seed + time, part), tree.round)
    else:
        seed_step(r.rng, tree.run_seed, time, part)
    seed_policy(r.policy_rng, tree.run_seed, time, part)


@jit(inline=True)
def uses_softmax(tree: TreeState) -> bool:
    """Whether the run under way rolls out by the learned policy."""
    unguided = tree.softmax.usable and not (tree.scripted or tree.stochastic or tree.on_trial)
    return unguided or tree.judge.policy == SOFTMAX


@jit(allocates=False)
def by_policy(tree: TreeState, r: RunState) -> int:
    """The action of the rollout policy."""
    seed_policy(r.policy_rng, tree.run_seed, r.time, r.part)
    return softmax.draw_action(tree, r) if uses_softmax(tree) else stepping.default_action(r)


@jit(inline=True)
def _lesson(tree: TreeState, index: int, time: int) -> int:
    """What a run that feeds the model does: each action now and then, and else the plan's."""
    model = tree.model
    state = model.states[index]
    actions = model.actions[state.first : state.first + state.count]
    state.visits += 1
    fewest = first = index % state.count if state.script == BY_POLICY else state.script
    for turn in range(state.count):
        other = (first + turn) % state.count
        fewest = other if actions[other].visits < actions[fewest].visits else fewest
    if index >= model.known or not actions[fewest].visits:
        return fewest
    entry = entry_of(model, time, index)
    if tree.exploring:
        return entry.novel
    forced = actions[fewest].visits < _FORCED * tree.exploration * math.sqrt(state.visits)
    return fewest if forced or entry.choice == BY_POLICY else entry.choice


@jit(inline=True)
def _lesson_step(tree: TreeState, r: RunState, index: int) -> int:
    """Take a step from a state, and tell the model. Returns the next state."""
    model, row, action = tree.model, -1, stepping.BY_POLICY
    seed_by_time(tree, r, r.time, 0)
    if index != UNKNOWN:
        several = model.state_count > UNKNOWN + 2 or not model.rough
        model.recurs |= model.states[index].time != r.time and model.active and several
        place = _lesson(tree, index, r.time)
        row, action = model.states[index].first + place, stepping.legal_action(r, place)
        stratify(r.rng, mix(~tree.seed, row), wide(model.actions[row].visits))
    stepping.step(r, wide(action))
    index = state_of(tree, r, True)
    if row >= 0:
        record(model, wide(row), r.rewards[0], index)
    return index


@jit(inline=True)
def _feed_model(tree: TreeState, r: RunState) -> tuple[float, float]:
    """Take as many steps as the model covers. Returns their rewards and their discount.

    Where far less is left to learn than at the start, as after a fall, the run begins again. Its
    rewards then end with the model's value, and its discount is 0.
    """
    model, earned, weight = tree.model, 0.0, 1.0
    first = index = state_of(tree, r, True)
    for _ in range(model.start + model.times - 1):
        if index == END or not model.active:
            break
        if model.known:
            here = entry_of(model, r.time, index)
            if here.novelty < _SPENT * entry_of(model, r.time, first).novelty:
                earned, weight = earned + weight * here.value, 0.0
                stepping.start(r, -1)
                first = index = state_of(tree, r, True)
                continue
        index = _lesson_step(tree, r, index)
        earned, weight = earned + weight * r.rewards[0], weight * tree.discount
    return earned, weight


@jit(inline=True)
def _play_on(tree: TreeState, r: RunState) -> tuple[float, float]:
    """Follow the policy. For each stretch that begins on the way, note what is earned from then on.

    A model's value of the state where a stretch begins is credited to the stretch before, which
    leaves the later ones little but noise.
    """
    tails, earned, weight = tree.stretches[tree.trial_count], 0.0, 1.0
    model, learned, start = tree.model, uses_softmax(tree), r.time
    by_model = tree.judge.policy == TABLE and model.recurs and model.known
    planned = model.start + model.times if by_model else 0
    first = 1
    while first < STRETCHES and 1 << first - 1 < r.time + r.pending:
        first += 1
    stretch = first
    while not (stepping.is_over(r) or r.recorded) and (r.pending or not r.estimate):
        seed_by_time(tree, r, r.time, r.part)
        tree.judge.later_choice |= r.count > 1 or tree.sampling
        action, value, before = stepping.BY_POLICY, 0.0, r.policy_rng.counter
        if r.time < planned:
            entry = entry_of(model, r.time, state_of(tree, r, False))
            value = entry.value
            action = action if entry.choice == BY_POLICY else stepping.legal_action(r, entry.choice)
        elif learned:
            action = softmax.draw_action(tree, r)
        if stretch < STRETCHES and r.time == 1 << stretch - 1:
            tails[stretch] = earned + weight * value
            stretch += 1
        stepping.step(r, wide(action))
        r.random |= r.policy_rng.counter != before
        earned += weight * r.rewards[0]
        weight *= 1.0 if r.pending else tree.discount
    for passed in range(first, stretch):
        tails[passed] = tree.discount**start * (earned - tails[passed])
    return earned, weight


@jit(allocates=False)
def roll_out(tree: TreeState, r: RunState) -> bool:
    """Finish the run."""
    feeds = tree.judge.purpose == MODELLING and tree.model.active
    taught, before = _feed_model(tree, r) if feeds else (0.0, 1.0)
    outlasts = feeds and not stepping.is_over(r)
    if feeds and not before:
        tree.returns[0] = taught
        return False
    earned, weight = _play_on(tree, r)
    if outlasts:
        include(tree.model.beyond[0], earned)
    whole = stepping.roll_out(r, 0, 0, r.trail[:0], 0, tree.returns)
    tree.returns[0] = taught + before * (earned + weight * tree.returns[0])
    return whole
