"""A rollout policy that is learned from actions alone, for states that never come back.

An action's chance is in proportion to two weights: one for taking it after the last action, and one
for taking it at this step. Runs that did well raise them. See Williams, "Simple Statistical
Gradient-Following Algorithms for Connectionist Reinforcement Learning".
"""

from mcts_server.engine.expansion import index_of
from mcts_server.engine.tree import TreeState
from mcts_server.native import jit
from mcts_server.simulators import stepping
from mcts_server.simulators.run_state import RunState
from mcts_server.simulators.stepping import CODES

_RATE = 0.03  # of learning, for a return that is one standard deviation above the mean
_FIRST = CODES  # stands for the action before the first
_RANGE = 1e-9, 1e9  # of a weight


@jit(inline=True)
def begin_run(tree: TreeState) -> None:
    """Forget the last run's choices."""
    tree.softmax.last, tree.softmax.logged = _FIRST, 0


@jit(inline=True)
def note_action(tree: TreeState, r: RunState, action: int) -> None:
    """Take in one that the tree has chosen, since the next may depend on it."""
    place = index_of(r, action)
    if place >= 0 and stepping.list_codes(r):
        tree.softmax.last = min(r.actions[place], CODES - 1)


@jit
def draw_action(tree: TreeState, r: RunState) -> int:
    """One of the legal actions. In practice, the chances of all of them are logged."""
    policy, total = tree.softmax, 0.0
    if not stepping.list_codes(r):
        return stepping.legal_action(r, r.policy_rng.randrange(r.count))
    last, step = policy.last, _FIRST + 1 + min(r.steps, CODES - 1)
    choices = policy.log[policy.logged : policy.logged + r.count]
    for index in range(r.count):
        choice = choices[index]
        choice.last, choice.step, choice.code = last, step, min(r.actions[index], CODES - 1)
        choice.surprise = policy.weights[last, choice.code] * policy.weights[step, choice.code]
        total += choice.surprise
    left, drawn = r.policy_rng.random(), 0
    for index in range(r.count):
        choices[index].surprise /= -total
        drawn = index if left >= 0 else drawn
        left += choices[index].surprise
    choices[drawn].surprise += 1.0
    policy.last = choices[drawn].code
    if policy.logged + 2 * CODES <= len(policy.log):
        policy.logged += r.count
    return stepping.legal_action(r, drawn)


@jit
def reinforce(tree: TreeState, advantage: float) -> None:
    """Learn from the run just made, which did better than usual by so many standard deviations."""
    policy, rate = tree.softmax, _RATE * advantage
    for choice in policy.log[: policy.logged]:
        for context in choice.last, choice.step:
            weight = policy.weights[context, choice.code] * (1 + rate * choice.surprise)
            policy.weights[context, choice.code] = min(max(weight, _RANGE[0]), _RANGE[1])
