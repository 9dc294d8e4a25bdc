"""Gains on SUMO and PettingZoo: `python -m benchmarks.lending.ecosystem [sumo] [spread]`.

Each live run is played on one seed by the script, by a search, and by the simplest rival. That
tries the script's joint action, and each change to one part of it, on common random numbers.
"""

import runpy
import sys
from functools import partial
from random import Random

import numpy as np

from benchmarks.lending.gains import FIRST_SEED, ROOT
from mcts_server import Replay, search
from mcts_server.statistics import estimate

RUNS = 100  # at each decision


def best(options, run, rng):
    seeds = [rng.getrandbits(31) for _ in range(RUNS // len(options))]
    return max(options, key=lambda option: sum(run(option, seed) for seed in seeds))


def by_script(model, turn, steps):
    total = turn.reward
    while turn.actions and steps:
        turn, steps = model.step(turn.default), steps - 1
        total += turn.reward
    return total


def reach(model, seed, history):
    return [model.reset(seed), *map(model.step, history)]


def signals_rival(model, seed, history, rng):
    script = reach(model, seed, history)[-1].default
    snapshot = model.snapshot()

    def run(greens, future):
        model.restore(snapshot)
        model.reseed(future)
        return by_script(model, model.step(greens), model.horizon - 1)

    changes = [(*script[:n], 1 - script[n], *script[n + 1 :]) for n in range(len(script))]
    return [best([script, *changes], run, rng)]


def team_rival(model, seed, history, rng):
    turns = [reach(model, seed, history)[-1]]
    while (turn := model.step(turns[-1].default)).pending:
        turns.append(turn)
    script = [turn.default for turn in turns]

    def run(parts, future):
        reach(model, seed, history)
        model.reseed(future)
        return by_script(model, list(map(model.step, parts))[-1], -1)

    changes = [
        [*script[:n], part, *script[n + 1 :]]
        for n, turn in enumerate(turns)
        for part in turn.actions
        if part != turn.default
    ]
    return best([script, *changes], run, rng)


def searching(model, seed, history, rng):
    decision = search(Replay(model, seed, history), iterations=RUNS, seed=rng.getrandbits(31))
    return decision.action if decision.parts else [decision.action]


def total(model, seed, choose):
    """One model serves for the live run and its copies, since SUMO has one to a process."""
    history, rng = [], Random(seed)
    while (turns := reach(model, seed, history))[-1].actions:
        history += choose(model, seed, history, rng)
    return sum(turn.reward for turn in turns)


def measure(file, name, rival, episodes, **settings):
    model = runpy.run_path(str(ROOT / "examples" / file))[name](**settings)
    model.hindsight = name == "spread"  # all its chance is shown at the start
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + episodes):
        script = by_script(model, model.reset(seed), -1)
        rows.append([script, total(model, seed, rival), total(model, seed, searching)])
        print(f"  seed {seed}: {np.round(rows[-1], 2)}", flush=True)
    script, simple, searched = np.transpose(rows)
    print(f"  script {estimate(script)}")
    print(f"  gain of each change alone {estimate(simple - script):+}")
    print(f"  gain of the search {estimate(searched - script):+}")
    print(f"  the search less each change alone {estimate(searched - simple):+}")


MODELS = {
    "sumo": partial(measure, "sumo_signals.py", "Signals", signals_rival, 10, periods=15),
    "spread": partial(measure, "pettingzoo_spread.py", "spread", team_rival, 30, cycles=10),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        print(name)
        MODELS[name]()
