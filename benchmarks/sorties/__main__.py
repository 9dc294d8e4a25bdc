"""The figures of sortie scheduling. Name some parts to run only those.

The `made-*` problems are read from the folder that MCTS_TEST_DATA names. All runs use one thread.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sorties import brute_force
from benchmarks.sorties.cp_sat import cp_sat
from benchmarks.sorties.instances import KINDS, folder, instance
from mcts_plugins.sorties import ScheduleRequest, schedule
from mcts_plugins.sorties.reading import read_problem
from mcts_server import Client, Document, Options
from mcts_server.service.launch import local_server

EXAMPLES = Path(__file__).parents[2] / "examples" / "sorties"


def run(files, seconds=None, iterations=None, seed=1, watch=None, tree=(), **fields):
    options = Options(seconds=seconds, iterations=iterations, seed=seed, **dict(tree))
    return schedule(ScheduleRequest(files, options=options, **fields), watch)


def made(name):
    return folder(Path(os.environ["MCTS_TEST_DATA"], "sorties", name))


def time_to(target, files, limit, **settings):
    """The time of the first of some lengthening runs to reach `target`."""
    for seconds in [s for s in (0.03, 0.1, 0.25, 0.5, 1, 2, 5, 10) if s < limit] + [limit]:
        if (result := run(files, seconds, **settings))["value"] >= target:
            return result["seconds"]
    return float("inf")


def times_to(label, target, files, limit, seeds, **settings):
    times = [time_to(target, files, limit, seed=seed, **settings) for seed in range(seeds)]
    print(
        f"{label}: {target} within {limit} s on {sum(t <= 1.05 * limit for t in times)} of {seeds} "
        f"seeds; median {statistics.median(times):.2f} s, longest {max(times):.2f} s"
    )


def summary(result):
    value, bound = result["value"], result["upper_bound"]
    return f"{value:.4f} in {result['seconds']:.1f} s, bound {bound:.4f} (+{bound / value - 1:.1%})"


def small():
    for name, *best in (("case1", 6.4, 6.4), ("case2", 563.2, 563.2), ("case3", 720, 722.54)):
        for rules, optimum in zip(("report", "full"), best, strict=True):
            value = run(folder(EXAMPLES / name), 0.1, rules=rules)["value"]
            print(f"{name}, {rules} rules: {value:.6g} in 0.1 s (optimum {optimum})")
    files = folder(EXAMPLES / "nine-by-sixteen")
    times_to("nine-by-sixteen, report rules", 5.658, files, 0.1, 10, rules="report")
    times_to("nine-by-sixteen, report rules", 6.046757, files, 5, 10, rules="report")
    times_to("nine-by-sixteen, full rules", 6.075, files, 5, 10)
    print(f"nine-by-sixteen, full rules: {summary(run(files, 5))}")


def medium():
    files = made("made-30x100")
    times_to("made-30x100", 81.4, files, 30, 5)
    print(f"made-30x100: {summary(run(files, 1))}\nmade-30x100: {summary(run(files, 30))}")


def large():
    files = made("made-100x500")
    times_to("made-100x500", 397, files, 30, 3)
    print(f"made-100x500: {summary(run(files, 30))}")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


def sites():
    *files, table = made("made-30x100-sites")
    rows = [row for row in table.data.splitlines() if b",farp," not in row]
    for label, data in (("with", table.data), ("without", b"\n".join(rows))):
        result = run((*files, Document(table.name, data)), 5)
        print(f"made-30x100-sites, {label} its refuelling point: {summary(result)}")


def default_run(files, optimum):
    """A short run is the start of the default one, so it will do if it finds the optimum."""
    result = run(files, iterations=500)
    return result if result["value"] > optimum - 1e-6 else run(files)


def tiny(count=200):
    problems = [brute_force.tiny(seed) for seed in range(count)]
    best = [brute_force.best_value(problem) for problem in problems]
    for label, unit in (("whole hours", ()), ("times that fit no grid", (1.3717, 100.123))):
        files = [brute_force.documents(problem, *unit) for problem in problems]
        results = [default_run(*pair) for pair in zip(files, best, strict=True)]
        pairs = list(zip(results, best, strict=True))
        equal = sum(abs(result["value"] - value) < 1e-6 for result, value in pairs)
        bounded = sum(result["upper_bound"] > value - 1e-6 for result, value in pairs)
        print(f"tiny, {label}: {equal} of {count} equal brute force; the bound holds on {bounded}")


def peer(seconds=60):
    files = made("made-30x100")
    value = cp_sat(read_problem(files), seconds, workers=1)
    print(f"made-30x100: CP-SAT finds {value:.2f} in {seconds} s")
    times_to("made-30x100", round(value, 2), files, 1, 5)


def shares():
    print("kind, 40 x 160, no budget given: greedy | tree alone | tree's start | improved | bound")
    for kind in KINDS:
        files = instance(kind, 40, 160, seed=101)
        alone, both = run(files, improve=False), run(files)
        keys = ("tree_value", "value", "upper_bound")
        values = (both["greedy_value"], alone["value"], *map(both.get, keys))
        print(kind, *(f"{value:.1f}" for value in values), sep=" | ")


def policies(seeds=10, iterations=20_000):
    files = folder(EXAMPLES / "nine-by-sixteen")
    trees = {"plain": {}, "biased": {"bias": 1}, "pruned": {"prune": 4}}
    print(f"nine-by-sixteen, report rules, {iterations} iterations: mean ± standard error")
    print("rollout", *trees, sep=" | ")
    for rollout in ("random", "greedy", "epsilon", "pruned", "guided"):
        cells = []
        for tree in trees.values():
            settings = {"tree": tree, "rules": "report", "rollout": rollout}
            values = [run(files, None, iterations, s, **settings)["value"] for s in range(seeds)]
            error = statistics.stdev(values) / seeds**0.5
            cells.append(f"{statistics.mean(values):.3f} ± {error:.3f}")
        print(rollout, *cells, sep=" | ")


def growth():
    for platforms, missions, seconds in ((10, 50, None), (100, 500, None), (400, 4000, 30)):
        files, looks = instance("report", platforms, missions, seed=102), [time.perf_counter()]
        result = run(files, seconds, watch=lambda _, looks=looks: looks.append(time.perf_counter()))
        pause = max(b - a for a, b in pairwise(looks[1:]))
        print(
            f"{platforms} x {missions}: {summary(result)}, greedy {result['greedy_value']:.1f}; "
            f"first answer after {looks[1] - looks[0]:.2f} s, longest pause {1000 * pause:.0f} ms, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"
        )


_FRESH = """
import sys, time
from benchmarks.sorties.instances import folder
from mcts_plugins.sorties import ScheduleRequest, reading, schedule
from mcts_server import Options

def read(files, real=reading.read_problem):
    problem = real(files)
    ends.append(time.perf_counter())
    return problem

ends, reading.read_problem = [], read
result = schedule(ScheduleRequest(folder(sys.argv[1]), options=Options(seconds=1, seed=1)))
print(f"{time.perf_counter() - ends[0]:.2f} s after reading, worth {result['value']:.0f}")
"""


def timed(work, *arguments, **keywords):
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def mcts_schedule(files, place, *options):
    for file in files:
        Path(place, file.name).write_bytes(file.data)
    command = [sys.executable, "-m", "mcts_server", "schedule", place, *options]
    return timed(subprocess.run, command, check=True, capture_output=True)


def deadline():
    with TemporaryDirectory() as place:
        whole = mcts_schedule(instance("report", 400, 4000, seed=102), place, "--seconds=1")
        print(f"400 x 4000, --seconds 1: the command takes {whole:.2f} s; in a fresh process:")
        for _ in range(3):
            subprocess.run([sys.executable, "-c", _FRESH, place], check=True)


def interfaces():
    with local_server() as server, Client(server.address) as client, TemporaryDirectory() as place:
        for platforms, missions in (1, 1), (10, 50), (100, 500):  # the first only connects
            files = instance("report", platforms, missions, seed=103)
            same = {"iterations": 2000, "seed": 1}
            print(
                f"{platforms} x {missions}, 2,000 iterations: "
                f"library {timed(run, files, **same):.2f} s, "
                f"gRPC {timed(client.run, 'schedule', input=files, **same):.2f} s, "
                f"command {mcts_schedule(files, place, '--iterations=2000', '--seed=1'):.2f} s"
            )


if __name__ == "__main__":
    third_party = (medium, large, sites, peer) if "MCTS_TEST_DATA" in os.environ else ()
    parts = (small, *third_party, tiny, shares, policies, growth, deadline, interfaces)
    run(folder(EXAMPLES / "case1"), iterations=1)  # compiles
    for part in parts:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
