"""Gain over the script against runs, beside other methods: `python -m benchmarks.joint [all]`."""

import sys

import numpy as np

from benchmarks.joint import families, rivals, unseen
from mcts_server import search

INSTANCES = {8: 24, 24: 8, 100: 2}  # for each number of units
FIRST_SEED = 1000  # tuning used the seeds below


def ours(problem, runs, rng):
    return search(problem.simulator, iterations=runs, seed=int(rng.integers(2**32))).action


def mean_gain(method, problems, runs):
    rng = np.random.default_rng(runs)
    return np.mean([problem.gain(method(problem, runs, rng)) for problem in problems])


def main():
    print("| Family | Units | Runs | Rollout | Naive | Evolution | Ours | Ours, in half the runs |")
    for family in unseen.FAMILIES + families.TUNED * ("all" in sys.argv):
        for units, count in INSTANCES.items():
            problems = [rivals.Instance(family(units, FIRST_SEED + i)) for i in range(count)]
            for each in (8, 32):  # runs of each choice
                runs = each * problems[0].choices.size
                methods = rivals.one_at_a_time, rivals.naive_sampling, rivals.evolution, ours
                gains = [mean_gain(method, problems, runs) for method in methods]
                gains.append(mean_gain(ours, problems, runs // 2))
                cells = " | ".join(f"{gain:.2f}" for gain in gains)
                print(f"| {family.__name__} | {units} | {runs:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
