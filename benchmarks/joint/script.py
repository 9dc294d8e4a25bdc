"""Gain over the script at every budget, on hard cases: `python -m benchmarks.joint.script`."""

import numpy as np

from benchmarks.joint import families, rivals, unseen
from mcts_server import search

UNITS, INSTANCES = 24, 30
BUDGETS = (1, 20, 50, 200, 1000)


def best_script(seed):
    """The script cannot be bettered, so any other answer loses. A run's noise is 4.9."""
    return (families.Tasks(UNITS, seed, error=0.0),) * 2


def noisy(seed):
    """Each order's effect is small beside a run's noise."""
    return (families.Melee(UNITS, seed),) * 2


def wrong_enemy(seed):
    """The true raids are unrelated to those that the search expects."""
    model = unseen.Defence(UNITS, seed)
    return model, model.using(threat=np.random.default_rng(seed).permutation(model.threat))


def main():
    print("| Case |", " | ".join(f"{runs:,}" for runs in BUDGETS), "|")
    for case in (best_script, noisy, wrong_enemy):
        gains = []
        for seed in range(1000, 1000 + INSTANCES):
            model, truth = case(seed)
            actions = [search(model, iterations=runs, seed=seed).action for runs in BUDGETS]
            gains.append(list(map(rivals.Instance(truth).gain, actions)))
        errors = np.std(gains, 0, ddof=1) / INSTANCES**0.5
        cells = (f"{m:.2f} ± {e:.2f}" for m, e in zip(np.mean(gains, 0), errors, strict=True))
        print(f"| {case.__name__} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
