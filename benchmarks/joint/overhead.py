"""The search's own time for each run: `python -m benchmarks.joint.overhead`."""

import time

import numpy as np

from benchmarks.joint import families, rivals
from mcts_server import search


def seconds(work, *arguments, **options):
    """The least processor time of three tries."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work(*arguments, **options)
        times.append(time.process_time() - started)
    return min(times)


def main():
    print("| Parts | A run, µs | Overhead in 1,000 runs, µs | In 10,000 |")
    for units in (8, 24, 100, 1000):
        problem = rivals.Instance(families.Salvo(units, 1000))
        run = seconds(problem.play, np.arange(1000), problem.script) / 1000
        each = [
            seconds(search, problem.simulator, iterations=n, seed=1) / n for n in (1000, 10_000)
        ]
        cells = (f"{1e6 * cost:.1f}" for cost in (run, *np.subtract(each, run)))
        print(f"| {units:,} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
