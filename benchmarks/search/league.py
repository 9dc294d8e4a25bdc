"""The regret of one choice on standard problems: `auto` and its simplest rivals, at equal steps."""

from collections import defaultdict
from random import Random

import numpy as np

from benchmarks.search import standard, unseen
from benchmarks.search.standard import HORIZON
from mcts_server import search
from mcts_server.simulators.environment import environment

CHOICES, ITERATIONS = 120, 2000


def choices(problem, span, seeds):
    """States that best play comes to, each with its steps left and its exact action values."""
    for seed in seeds:
        rng, left = Random(seed), HORIZON
        state = problem.initial_state(rng)
        for _ in range(seed % span):
            best = int(problem.action_values[left][state.at].argmax())
            state, left = problem.step(state, best, rng)[0], left - 1
        if len(problem.actions(state)):
            yield state, left, problem.action_values[left][state.at]


def by_table(problem, state, rng):
    """A script that looks its action up."""
    return problem.script[state.at]


def scripts(problem):
    """A good script is best with half the run left, but arbitrary in one state of five.

    One that gives up takes the first legal action, which in most of the problems does nothing.
    """
    values, rng = problem.action_values[HORIZON // 2], np.random.default_rng(0)
    legal = values > -np.inf
    arbitrary = (legal * rng.random(values.shape)).argmax(1)
    good = np.where(rng.random(len(values)) < 0.2, arbitrary, values.argmax(1))
    return {"good script": good, "gives up": legal.argmax(1)}


def flat(problem, state, left, steps, seed):
    """Each first action and then the rollout policy, on common random numbers."""
    runs, actions = environment(problem).runs([state], lookahead=left), problem.actions(state)
    totals, rng = np.zeros(len(actions)), np.random.default_rng(seed)
    while (rounds := (steps - runs.steps) // (left * len(actions))) > 0:
        seeds = np.repeat(rng.integers(2**62, size=rounds), len(actions))
        returns = runs.play(seeds, np.tile(actions, rounds)[:, None]).returns
        totals += returns.reshape(rounds, -1).sum(0)
    return actions[totals.argmax()]


def isuct(problem, state, left, steps, seed):
    """With as many iterations as a first search shows those steps to allow."""
    options = {"state": state, "lookahead": left, "seed": seed, "algorithm": "isuct"}
    first = search(problem, iterations=ITERATIONS, **options)
    return search(problem, iterations=max(1, ITERATIONS * steps // first.steps), **options)


def match(problem, cases, script=None):
    """Each method's regrets, and the processor time of a step of `auto` over one of `isuct`."""
    regrets, seconds = defaultdict(list), defaultdict(list)
    for seed, (state, left, values) in enumerate(cases):
        ours = search(problem, state=state, lookahead=left, iterations=ITERATIONS, seed=seed)
        theirs = isuct(problem, state, left, ours.steps, seed)
        actions = {"auto": ours.action, "isuct": theirs.action}
        actions["flat"] = flat(problem, state, left, ours.steps, seed)
        if script is not None:
            actions["script"] = script[state.at]
        for name, action in actions.items():
            regrets[name].append(values.max() - values[action])
        for name, decision in ("auto", ours), ("isuct", theirs):
            seconds[name].append(decision.seconds / decision.steps)
    return regrets, np.median(seconds["auto"]) / np.median(seconds["isuct"])


def main(problems=standard.PROBLEMS | unseen.PROBLEMS, seeds=range(1000, 1000 + CHOICES)):
    for make, span in problems.items():
        problem = make()
        cases = list(choices(problem, span, seeds))
        for kind, script in {"no script": None, **scripts(problem)}.items():
            played = problem if script is None else problem.using(policy=by_table, script=script)
            for states, recur in ("recur", True), ("never", False):
                regrets, cost = match(played.using(recur=recur), cases, script)
                figures = (
                    f"{name} {np.mean(found):5.2f} ± {2 * np.std(found) / len(found) ** 0.5:.2f}"
                    for name, found in regrets.items()
                )
                label = f"  {make.__name__:11}{kind:12}{states:6}"
                print(label, f"time {cost:.1f}×", *figures, flush=True)
