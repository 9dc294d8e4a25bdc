"""What an advisor gains over each model's script: `python -m benchmarks.lending.gains [MODEL...]`.

Each live run is played on the same seed by the script and by the advisor. Simkit's needs
SIMKIT_JAR, and the jar that `clients/java/build.sh` makes, or MCTS_CLIENT_JAR.
"""

import os
import runpy
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.lending import exact
from benchmarks.lending.queues import Queues
from mcts_server import Advisor, Turn
from mcts_server.service.launch import local_server
from mcts_server.statistics import estimate

ROOT = Path(__file__).parents[2]
BUDGETS = 100, 10
FIRST_SEED = 1000  # the examples were written on seeds below this


class Totalling:
    """A decider that adds up the rewards."""

    def __init__(self, choose: Callable[[Turn], object]) -> None:
        self._choose, self.total = choose, 0.0

    def choose(self, turn: Turn) -> object:
        self.total += turn.reward
        return self._choose(turn)


def total(model, seed: int, choose: Callable[[Turn], object]) -> float:
    decider = Totalling(choose)
    if hasattr(model, "run"):
        model.run(seed, decider)
        return decider.total
    turn = model.reset(seed)
    while turn.actions:
        turn = model.step(decider.choose(turn))
    return decider.total + turn.reward


def example(file: str, name: str, runs: int) -> None:
    make = runpy.run_path(str(ROOT / "examples" / file))[name]
    seeds = range(FIRST_SEED, FIRST_SEED + runs)
    scripted = np.array([total(make(), seed, lambda turn: turn.default) for seed in seeds])
    print(f"  script {estimate(scripted)}")
    for budget in BUDGETS:
        searched = []
        with Advisor(make, 0, copies=1, iterations=budget) as advisor:
            for seed in seeds:
                advisor.restart(seed)
                searched.append(total(make(), seed, advisor.choose))
        print(f"  gain at {budget} runs {estimate(searched - scripted):+}", flush=True)


def dispatcher(runs: int = 40, customers: int = 48) -> None:
    """Each choice is priced by the rule's exact values, which sum to the gain over that rule."""
    rule, make = exact.shortest_expected_delay, partial(Queues, customers)
    for name, each in ("script", exact.shortest_queue), ("rule", rule), ("best", None):
        print(f"  {name} {exact.value(each, customers):.2f}")
    for budget in BUDGETS:
        gains, used = np.zeros(runs), []
        with Advisor(make, 0, copies=1, iterations=budget) as advisor:
            for run in range(runs):
                advisor.restart(FIRST_SEED + run)
                turn = (model := make()).reset(FIRST_SEED + run)
                while turn.actions:
                    point, server = (rule, model.left, tuple(model.queues)), advisor.choose(turn)
                    gains[run] += exact.action_value(*point, server) - exact.value(*point)
                    used.append(advisor.decision.iterations)
                    turn = model.step(server)
        returns = estimate(gains + exact.value(rule, customers))
        print(f"  search at {budget} runs {returns}, using {np.mean(used):.0f}", flush=True)


def simkit(runs: int = 40) -> None:
    client = os.environ.get("MCTS_CLIENT_JAR", ROOT / "clients/java/target/mcts-client.jar")
    sources = list((ROOT / "clients/java/example/simkit").glob("*.java"))
    with TemporaryDirectory() as classes, local_server("--workers=1", "--tasks=allocate") as server:
        path = f"{client}:{os.environ['SIMKIT_JAR']}:{classes}"
        subprocess.run(["javac", "-cp", path, "-d", classes, *sources], check=True)
        for budget in BUDGETS:
            words = ["java", "-cp", path, "Main", server.address, str(runs), str(budget)]
            rows = subprocess.check_output(words, text=True).splitlines()[-runs:]
            script, rule, searched = -np.loadtxt(rows, delimiter=",").T
            print(f"  script {estimate(script)}, gain of the rule {estimate(rule - script):+}")
            print(f"  gain at {budget} runs {estimate(searched - script):+}", flush=True)


MODELS = {
    "dispatcher": dispatcher,
    "ciw": partial(example, "ciw_dispatcher.py", "Dispatcher", 40),
    "mesa": partial(example, "mesa_outbreak.py", "Outbreak", 120),
    "simkit": simkit,
}

if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    for name in sys.argv[1:] or [n for n in MODELS if n != "simkit" or "SIMKIT_JAR" in os.environ]:
        print(name)
        MODELS[name]()
