"""Threads, memory, and the rate of a long search."""

import time

import psutil

from benchmarks.search.timing import per_second, rates, ratio
from mcts_server import load_simulator, search


def _searches(simulator, iterations, times=1, **options):
    def run(seed):
        seeds = range(seed * times, (seed + 1) * times)
        return sum(
            search(simulator, iterations=iterations, seed=s, **options).iterations for s in seeds
        )

    return run


def main():
    game = load_simulator("connect_four")
    search(game, iterations=1)
    for algorithm in ("auto", "uct"):
        before = psutil.Process().memory_info().rss
        decision = search(game, algorithm=algorithm, iterations=3_000_000, seed=1)
        grown = psutil.Process().memory_info().rss - before
        print(
            f"  {algorithm}: {grown / decision.nodes:.0f} bytes a node, "
            f"{grown / decision.iterations:.0f} an iteration"
        )
        del decision
    for name in ("connect_four", "rocksample"):
        simulator = load_simulator(name)
        threads = {t: _searches(simulator, 400_000, threads=t) for t in (1, 2)}
        found = rates(threads, clock=time.perf_counter)
        print(f"  {name}: two threads {ratio(found[2], found[1])} one", flush=True)
        sizes = {
            "short": _searches(simulator, 100_000, 10),
            "long": _searches(simulator, 10_000_000),
        }
        found = rates(sizes, rounds=1)
        print(
            f"  {name}: 10 million iterations at {per_second(found['long'])}, "
            f"{found['long'][0] / found['short'][0]:.2f}× the rate of 100,000",
            flush=True,
        )
