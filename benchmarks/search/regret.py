"""Simulator steps for a given regret: `auto` against the best of the other four algorithms.

The constants of `auto` were set on instances 0 to 149 of these families, and not on those here.
"""

import numpy as np

from benchmarks.search import problems
from mcts_server import Rng, load_simulator, search

INSTANCES = range(1000, 1200)
BUDGETS = (64, 128, 256, 512, 1024, 2048, 4096)
RIVALS = [(a, c) for a in ("uct", "isuct", "kspo", "ispo") for c in (0.2, 0.5**0.5)]


def _firefight(seed):
    duel = load_simulator("firefight", seed=seed)
    start = duel.initial_state(Rng())
    return duel, lambda action: duel.exact(start) - duel.exact(start, action)


def _tabular(make):
    def instance(seed):
        problem = make(seed)
        values = problem.action_values()
        return problem, lambda action: values.max() - values[action]

    return instance


def _curve(instances, algorithm, exploration, budgets):
    """Mean steps and mean regret at each budget."""
    curve = []
    for budget in budgets:
        runs = []
        for seed, (problem, regret) in enumerate(instances):
            decision = search(
                problem, algorithm=algorithm, exploration=exploration, iterations=budget, seed=seed
            )
            runs.append((decision.steps, regret(decision.action)))
        curve.append(np.mean(runs, axis=0))
    return np.array(curve).T


def _steps_for(curve, regret):
    """Where a curve first falls to `regret`, interpolating on logarithmic steps."""
    steps, regrets = curve[0], np.minimum.accumulate(curve[1])
    if regrets[-1] > regret:
        return np.inf
    return np.exp(np.interp(-regret, -regrets, np.log(steps)))


def main():
    families = {
        "firefight": _firefight,
        "inventory": _tabular(problems.inventory),
        "slippery grid": _tabular(problems.slippery_grid),
        "garnet": _tabular(problems.garnet),
        "hidden garnet": _tabular(problems.hidden_garnet),
    }
    for name, make in families.items():
        instances = [make(seed) for seed in INSTANCES]
        ours = _curve(instances, "auto", None, (16, 32, *BUDGETS))
        theirs = {rival: _curve(instances, *rival, BUDGETS) for rival in RIVALS}
        for at in (2, 4, 6):  # the regrets that the best rival reaches at three budgets
            regret = min(curve[1][: at + 1].min() for curve in theirs.values())
            rival = min(theirs, key=lambda rival: _steps_for(theirs[rival], regret))
            mine, best = _steps_for(ours, regret), _steps_for(theirs[rival], regret)
            print(
                f"  {name:14} regret {regret:.4f}: auto {mine:7,.0f} steps, {rival[0]} "
                f"(Cp {rival[1]:.1f}) {best:7,.0f}: {mine / best:.2f}×",
                flush=True,
            )
