"""A table of what each action has led to in each state, for states that come back at other times.

All that is seen of a state then serves every time at which it may be met. Backward induction finds
a value and an action for each state and time.
"""

import math

from mcts_server.engine.auto.values import nearer_median
from mcts_server.engine.expansion import index_of
from mcts_server.engine.rows import BY_POLICY, ModelAction, ModelEntry, ModelState
from mcts_server.engine.tree import END, Model, TreeState
from mcts_server.native import jit, mix
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState

UNKNOWN = 1  # stands for every state that is not in the table; state 0 is the end of a run
MOST_ACTIONS = 64  # of a state that is in it
_FIRST_RUNS = 16
_EFFORT = 48  # rows that backward induction may look at, for each step learned from
_CAUTION = 0.1  # visits of any action that are taken to have led to an unknown state
_NEARNESS = 0.9  # what is unknown counts for less with each step to it


@jit(inline=True)
def takes_a_run(model: Model) -> bool:
    """Whether it has another run. If its first runs find no state that recurs, it begins again
    without their real numbers. Failing that too, it is given up."""
    model.active &= model.recurs or model.runs < _FIRST_RUNS
    if model.times > 2 and not (model.active or model.rough) and model.runs <= _FIRST_RUNS:
        model.active = model.rough = True
        model.runs = model.steps = model.action_count = model.known = 0
        model.state_count, model.outcome_count, model.due = 2, 1, 1
    if model.active and not model.runs:
        model.state_table[:] = 0
    model.runs += 1
    return model.active


@jit(inline=True)
def state_of(tree: TreeState, r: RunState, adds: bool) -> int:
    """The runner's state in the table."""
    if not r.count:
        return END
    model, mask = tree.model, len(tree.model.state_table) - 1
    stepping.identify(r, stepping.ROUGHLY if model.rough else stepping.MOVER)
    key = mix(r.hashes[0], r.hashes[1])
    slot = key & mask
    while model.state_table[slot] and model.states[model.state_table[slot]].key != key:
        slot = (slot + 1) & mask
    if adds and not model.state_table[slot] and r.count <= MOST_ACTIONS:
        model.state_table[slot] = _add_state(tree, r, key)
    return model.state_table[slot] or UNKNOWN


@jit
def _add_state(tree: TreeState, r: RunState, key: int) -> int:
    """Give up the model once it is full, or so few states have repeated that it would be."""
    model, room = tree.model, len(tree.model.states)
    repeats = max(model.steps - model.state_count, 0) + 1
    full = model.state_count == room or model.action_count + r.count > len(model.actions)
    if full or model.state_count**2 > 2 * room * repeats:
        model.active = model.recurs = False
        tree.revised = tree.trial_count
        return 0
    state = model.states[model.state_count]
    state.key, state.first, state.count, state.visits = key, model.action_count, r.count, 0
    state.time = r.time
    state.script = index_of(r, stepping.default_action(r)) if tree.scripted else BY_POLICY
    for action in model.actions[state.first : state.first + state.count]:
        action.visits = action.outcome = 0
        action.reward = action.reward_squares = 0.0
    model.action_count += r.count
    model.state_count += 1
    return model.state_count - 1


@jit(inline=True)
def record(model: Model, row: int, reward: float, after: int) -> None:
    """Take in a step. Once there is no room for another outcome, only known ones are counted."""
    action = model.actions[row]
    found = action.outcome
    while found and model.outcomes[found].state != after:
        found = model.outcomes[found].next
    if not found:
        if model.outcome_count == len(model.outcomes):
            return
        new = model.outcomes[model.outcome_count]
        new.action, new.state, new.visits, new.next = row, after, 0, action.outcome
        found = action.outcome = model.outcome_count
        model.outcome_count += 1
    model.outcomes[found].visits += 1
    action.visits += 1
    error = reward - action.reward
    action.reward += error / action.visits
    action.reward_squares += error * (reward - action.reward)
    model.steps += 1


@jit(inline=True)
def entry_of(model: Model, time: int, state: int) -> ModelEntry:
    """What the plan says of a state, which may be newer than it.

    The plan covers the end of a long run, and its first row serves all the times before.
    """
    row = max(time - model.start - 1, 0)
    return model.plan[row * model.known + (state if state < model.known else UNKNOWN)]


@jit
def induct_if_due(tree: TreeState) -> None:
    """Work out every state at every time, if the steps since the last time have paid for that."""
    model = tree.model
    if model.steps < model.due:
        return
    times = model.times
    work = times * (model.outcome_count + model.action_count)
    model.due, model.known = model.steps + max(model.steps // 8, work // _EFFORT), model.state_count
    for entry in model.plan[(times - 1) * model.known : times * model.known]:
        entry.value, entry.novelty = model.beyond[0].mean, 0.0
    entry_of(model, model.start + times, END).value = 0.0
    for time in range(times - 1, 0, -1):
        _induct(tree, time)
    tree.revised = tree.trial_count


@jit(inline=True)
def _induct(tree: TreeState, time: int) -> None:
    """A state of which nothing is known counts as those that are seldom seen."""
    model = tree.model
    now = model.plan[(time - 1) * model.known : time * model.known]
    later = model.plan[time * model.known :]
    for action in model.actions[: model.action_count]:
        action.values = action.squares = action.novelty = 0.0
    origin = later[UNKNOWN].value
    for outcome in model.outcomes[1 : model.outcome_count]:
        action, after = model.actions[outcome.action], later[outcome.state]
        action.values += outcome.visits * (after.value - origin)
        action.squares += outcome.visits * (after.value - origin) ** 2
        action.novelty += outcome.visits * after.novelty
    total = weights = 0.0
    for index in range(UNKNOWN + 1, model.known):
        state, entry = model.states[index], now[index]
        sooner = later[index].choice if time + 1 < model.times else BY_POLICY
        entry.choice, entry.value = _best_action(tree, state, sooner)
        entry.novel, entry.novelty = _least_known(model, state)
        entry.value += tree.discount * origin
        if entry.choice != BY_POLICY:
            total, weights = total + entry.value / state.visits, weights + 1 / state.visits
    now[END].value = now[END].novelty = 0.0
    now[UNKNOWN].choice, now[UNKNOWN].novelty = BY_POLICY, 1.0
    for entry in now[UNKNOWN:]:
        if entry.choice == BY_POLICY:
            entry.value = total / weights if weights else origin


@jit(inline=True)
def _worth(tree: TreeState, action: ModelAction) -> float:
    return action.reward + tree.discount * action.values / (action.visits + _CAUTION)


@jit(inline=True)
def _squares(action: ModelAction) -> float:
    return action.reward_squares + max(
        action.squares * (1 - 1e-9) - action.values**2 / action.visits, 0.0
    )


@jit(inline=True)
def _best_action(tree: TreeState, state: ModelState, sooner: int) -> tuple[int, float]:
    """A script's is kept unless another leads it by a standard error.

    Of equal ones, that which does as well with less time left makes progress.
    """
    actions = tree.model.actions[state.first : state.first + state.count]
    best, highest = BY_POLICY, -math.inf
    for index in range(state.count):
        if actions[index].visits:
            worth = _worth(tree, actions[index])
            if worth > highest or (worth == highest and index == sooner):
                best, highest = index, worth
    if state.script < 0 or best == state.script:
        return best, highest
    script, rival = actions[state.script], actions[best]
    if not script.visits:
        return BY_POLICY, 0.0
    squares, freedom = _squares(script) + _squares(rival), script.visits + rival.visits - 1
    tree.model.noise = nearer_median(tree.model.noise, squares / freedom)
    noise = (squares + tree.model.noise) / freedom
    kept = _worth(tree, script)
    if (highest - kept) ** 2 <= noise * (1 / script.visits + 1 / rival.visits):
        return state.script, kept
    return best, highest


@jit(inline=True)
def _least_known(model: Model, state: ModelState) -> tuple[int, float]:
    """The action towards the least tried one of all, and how little that is known."""
    found, most = 0, 0.0
    for index in range(state.count):
        action = model.actions[state.first + index]
        novelty = max(_NEARNESS * action.novelty, 1.0) / max(action.visits, 1)
        if novelty > most:
            found, most = index, novelty
    return found, most
