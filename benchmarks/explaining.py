"""How long `mcts explain` takes, and whether what it says holds.

`python -m benchmarks.explaining [speed] [intervals]`
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.battles import battle
from mcts_adapters.jdafs import dump
from mcts_plugins.company import documents
from mcts_plugins.firefight import Firefight
from mcts_server.allocation import Choice, Duel, Unit
from mcts_server.analysis import explain
from mcts_server.native import Rng
from mcts_server.statistics import Estimate


def covers(found: Estimate, truth: float) -> bool:
    return found.low - 1e-9 <= truth <= found.high + 1e-9


def coverage(trials: int, replications: int | None = None) -> dict[str, float]:
    """Each trial explains a different duel, and checks the intervals of its first decision."""
    hits = defaultdict(list)
    for trial in range(trials):
        duel = Firefight(blue=3, red=3, seed=trial)
        settings = {"iterations": 200, "replications": replications, "courses": 0, "most": 1}
        found = explain(duel, seed=trial, **settings)
        (choice,), contrast = found.decisions, found.contrast
        start = duel.initial_state(Rng())
        exact = [duel.exact(start, option.action) for option in choice.options]
        taken = duel.exact(start, choice.taken.action)
        hits["value of the option taken"].append(covers(choice.taken.value, taken))
        likely = [
            truth for option, truth in zip(choice.options, exact, strict=True) if option.likely
        ]
        hits["stake"].append(covers(choice.stake, max(exact) - min(likely)))
        if found.is_clear:
            better, worse = (duel.exact(start, o.action) for o in (contrast.better, contrast.worse))
            hits["gain in a finding"].append(covers(contrast.gain, better - worse))
        for option, truth in zip(choice.options, exact, strict=True):
            hits["value of any option"].append(covers(option.value, truth))
            if option.gain:
                hits["gain of any option"].append(covers(option.gain, truth - taken))
    return {name: float(np.mean(each)) for name, each in hits.items()}


def planted_duel(decisive: int, stages: int = 3) -> Duel:
    """The reds fall in order, each on its own time scale. Against one, the weapon is decisive."""
    paces = {f"R{stage}": 1e4**-stage for stage in range(stages)}
    weaker = {red: pace * (0.3 if red == f"R{decisive}" else 0.8) for red, pace in paces.items()}
    blue = Unit("B", (Choice("strong", paces), Choice("weak", weaker)))
    reds = (Unit(red, (Choice("fire", {"B": pace / 10}),)) for red, pace in paces.items())
    return Duel((blue,), tuple(reds))


def planted_first(trials: int) -> tuple[int, int]:
    """In how many runs the planted choice is ranked first, and how many lasted until it."""
    first = reached = 0
    for trial in range(trials):
        place = trial % 3
        found = explain(Firefight(duel=planted_duel(place)), iterations=200, courses=0, seed=trial)
        if len(found.decisions) > place:
            reached += 1
            first += found.ranked[0].number == place + 1
    return first, reached


class Noise:
    """Ten decisions among six options, none of which matters. No two share their luck."""

    def initial_state(self, rng: Random) -> int:
        return 0

    def actions(self, state: int) -> range:
        return range(6 if state < 10 else 0)

    def default_action(self, state: int, rng: Random) -> int:
        return 0

    def step(self, state: int, action: int, rng: Random) -> tuple[int, float]:
        return state + 1, Random(rng.random() + action).random() if action else rng.random()


def false_findings(trials: int) -> int:
    """How many explanations of `Noise` advise one option over another."""
    settings = {"replications": 20, "courses": 0}
    return sum(explain(Noise(), "scripted", seed=s, **settings).is_clear for s in range(trials))


def seconds(units: int, seed: int, hills: bool) -> float:
    """The whole command with its defaults, the report included, on a random battle."""
    scenario = battle(units, seed)
    west = max(entity.x for entity in scenario.entities) * 0.75 if hills else 0  # onto the grid
    moved = [
        replace(e, x=e.x - west, route=[replace(point, x=point.x - west) for point in e.route])
        for e in scenario.entities
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "battle.xml").write_bytes(dump(replace(scenario, entities=moved)))
        Path(folder, "heights.asc").write_bytes(documents()["heights.asc"].data)
        command = [sys.executable, "-m", "mcts_server", "explain", "battle.xml", "--seed", "1"]
        command += ["--out", "report.html", *["--terrain", "heights.asc"] * hills]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started


def main(parts: list[str]) -> None:
    if "speed" in parts:
        seconds(2, 0, hills=False)  # compiles
        for units, seed, hills in (
            (20, 101, False),
            (20, 102, True),
            (100, 103, False),
            (100, 104, True),
        ):
            ground = "over hills" if hills else "on flat ground"
            print(f"{units} a side {ground}: {seconds(units, seed, hills):.1f} s", flush=True)
    if "intervals" in parts:
        for name, share in coverage(500).items():
            print(f"firefight, 500 trials, {name}: covered {share:.1%}")
        first, reached = planted_first(150)
        print(f"the planted choice is ranked first in {first} of the {reached} runs that reach it")
        print(f"where nothing matters, {false_findings(200)} of 200 explanations give advice")


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "intervals"])
