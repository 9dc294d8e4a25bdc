"""What a distilled rule keeps of a search's gain: `python -m benchmarks.rules [PROBLEM...]`.

The convoy needs the jars that `clients/java/build.sh` makes, and `repair` a C compiler.
"""

import runpy
import subprocess
import sys
import time
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.lending import exact
from benchmarks.lending.gains import FIRST_SEED, total
from benchmarks.lending.queues import Queues
from mcts_server import Program, Turn, load_simulator
from mcts_server.analysis import distil
from mcts_server.analysis.episodes.players import Players
from mcts_server.simulators.interface import DEFAULT
from mcts_server.statistics import estimate

ROOT = Path(__file__).parents[1]
LEAVES, SEED = 12, 2
REDS = range(3, 21)
OWN_RULES = {3: {"iterations": 1000, "episodes": 20_000}, 20: {}}  # at 3 there is little to gain


def shown(simulator, **options):
    began = time.process_time()
    result = distil(simulator, LEAVES, seed=SEED, **options)
    shared = result.gain_of(result.runs[: len(result.search)])
    print(result.text, result.finding, sep="\n")
    print(f"script {result.script.value}; rule {result.value}")
    print(f"on {shared.count} runs the rule gains {shared:+}, the search {result.search_gain:+}")
    print(f"{time.process_time() - began:.0f} s of this process", flush=True)
    return result


def example(file, name):
    return runpy.run_path(str(ROOT / "examples" / file))[name]()


def dispatcher():
    policy = shown(Queues(), states=500, episodes=500, searched=2).policy

    def rule(queues):
        return policy(Turn([0, 1, 2], 0, queues, exact.shortest_queue(queues)), None)

    print(f"exactly {exact.value(rule, 48):.2f}")


def grenadier(runs=10_000):
    """One rule, learned against ten riflemen; and one for each end of the range."""
    seeds, rule = np.arange(runs), shown("grenadier").rule
    for reds in REDS:
        model = load_simulator("grenadier", reds=reds)
        fixed = {name: Players(model, name).play(seeds) for name in (*model.policies, "random")}
        best = max(fixed, key=lambda name: fixed[name].value.mean)
        rules = {"the one rule": rule}
        if reds in OWN_RULES:
            rules["its own"] = shown(model, searched=2, **OWN_RULES[reds]).rule
        for name, each in rules.items():
            gain = Players(model, DEFAULT, rule=each).play(seeds).gain(fixed[best])
            print(f"{reds} reds: {best} {fixed[best].value.mean:.3f}; {name} {gain:+}", flush=True)


def ciw():
    """Also on the seeds that `benchmarks.lending.gains` gives the advisor."""
    model = example("ciw_dispatcher.py", "Dispatcher")
    policy = shown(model, states=200, episodes=300, searched=2).policy
    gains = [
        total(model, seed, partial(policy, rng=None)) - total(model, seed, attrgetter("default"))
        for seed in range(FIRST_SEED, FIRST_SEED + 40)
    ]
    print(f"on the advisor's runs it gains {estimate(gains):+}")


def workshop():
    shown(example("simpy_workshop.py", "Workshop"), states=300, episodes=500)


def repair():
    with TemporaryDirectory() as folder:
        subprocess.run(["cc", "-o", f"{folder}/repair", ROOT / "examples/program/repair.c"])
        with Program(f"{folder}/repair") as program:
            shown(program, states=300, episodes=500, searched=50)


def convoy(runs=100_000):
    """The exported Java method, on seeds that the report has not seen."""
    java = ROOT / "clients/java"
    with TemporaryDirectory() as folder:
        path = f"{java / 'target/convoy.jar'}:{folder}"
        javac = ["javac", "-cp", path, "-d", folder]
        subprocess.run([*javac, java / "example/rule/Lines.java"], check=True)
        with Program(["java", "-cp", path, "Lines"]) as program:
            shown(program, states=300, searched=200).export(folder)
        subprocess.run([*javac, f"{folder}/Rule.java", java / "example/rule/Kept.java"], check=True)
        seeds = "\n".join(map(str, range(runs)))
        returns = subprocess.check_output(["java", "-cp", path, "Kept"], input=seeds, text=True)
    print(f"Rule.java earns {estimate(np.array(returns.split(), float))}")


PROBLEMS = {f.__name__: f for f in (dispatcher, grenadier, ciw, workshop, repair, convoy)}

if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    for name in sys.argv[1:] or PROBLEMS:
        print(name)
        PROBLEMS[name]()
