"""The regret of one choice on standard problems: `auto` and its simplest rivals, at equal steps."""

from collections import defaultdict
from random import Random

import numpy as np

from benchmarks.search.standard import HORIZON, PROBLEMS
from mcts_server import search
from mcts_server.simulators.environment import environment

CHOICES, ITERATIONS = 60, 2000


def choices(problem, span):
    """States that best play comes to, each with its steps left."""
    for seed in range(CHOICES):
        rng, left = Random(seed), HORIZON
        state = problem.initial_state(rng)
        for _ in range(seed % span):
            best = int(problem.action_values[left][state.at].argmax())
            state, left = problem.step(state, best, rng)[0], left - 1
        if len(problem.actions(state)):
            yield state, left


def flat(problem, state, left, steps, seed):
    """Each first action and then random play, on common random numbers."""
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
    return search(problem, iterations=ITERATIONS * steps // first.steps, **options)


def match(problem, cases):
    """Each method's regrets, and the processor time of a step of `auto` over one of `isuct`."""
    regrets, seconds = defaultdict(list), defaultdict(list)
    for seed, (state, left, values) in enumerate(cases):
        ours = search(problem, state=state, lookahead=left, iterations=ITERATIONS, seed=seed)
        theirs = isuct(problem, state, left, ours.steps, seed)
        actions = {"auto": ours.action, "isuct": theirs.action}
        actions["flat"] = flat(problem, state, left, ours.steps, seed)
        for name, action in actions.items():
            regrets[name].append(values.max() - values[action])
        for name, decision in ("auto", ours), ("isuct", theirs):
            seconds[name].append(decision.seconds / decision.steps)
    return regrets, np.median(seconds["auto"]) / np.median(seconds["isuct"])


def main():
    for make, span in PROBLEMS.items():
        problem = make()
        cases = [(s, left, problem.action_values[left][s.at]) for s, left in choices(problem, span)]
        for recur in True, False:
            regrets, cost = match(problem.using(recur=recur), cases)
            figures = (
                f"{name} {np.mean(found):5.2f} ± {2 * np.std(found) / len(found) ** 0.5:.2f}"
                for name, found in regrets.items()
            )
            states = "recur" if recur else "never recur"
            print(f"  {make.__name__:11}{states:12}", *figures, f"time {cost:.1f}×", flush=True)
