"""Gain over the script with a few parts and 100 runs: `python -m benchmarks.joint.few`."""

import numpy as np

from benchmarks.joint import families, rivals, unseen
from mcts_server import search

RUNS, INSTANCES = 100, 100


def main():
    print("| Family | Units | Each change alone | Ours | Lead |")
    for family in unseen.FAMILIES + families.TUNED:
        for units in 2, 4, 6:
            gains = []
            for seed in range(1000, 1000 + INSTANCES):
                problem = rivals.Instance(family(units, seed))
                theirs = rivals.each_change_alone(problem, RUNS, np.random.default_rng(seed))
                ours = search(problem.simulator, iterations=RUNS, seed=seed).action
                gains.append((problem.gain(theirs), problem.gain(ours)))
            (theirs, ours), leads = np.mean(gains, 0), np.diff(gains)
            lead = f"{leads.mean():.2f} ± {2 * leads.std(ddof=1) / INSTANCES**0.5:.2f}"
            print(f"| {family.__name__} | {units} | {theirs:.2f} | {ours:.2f} | {lead} |")


if __name__ == "__main__":
    main()
