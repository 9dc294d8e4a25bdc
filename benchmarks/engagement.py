"""The engagement model: its speed, and how well search plays on it.

    python -m benchmarks.engagement [speed] [start] [outpost] [large] [uses] [firefight] [grenadier]

Only `speed`, `start` and `large` depend on the clock. Rival policies meet the same luck.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.battles import battle
from mcts_server import Options, load_simulator, search
from mcts_server.statistics import estimate
from mcts_server.engagement import Engagement, Order, Scenario
from mcts_server.engagement.deciding import decide
from mcts_server.engine.playouts import luck, playouts

OUTPOST = Path(__file__).parent.parent / "examples" / "scenarios" / "outpost.xml"


def fixed(simulator: Any, policy: str, episodes: int) -> np.ndarray:
    """The reward of each episode under a named policy."""
    return playouts(simulator, np.arange(episodes), policy=policy).returns[:, 0]


def episode(simulator: Any, seed: int, choose: Callable[[Any, int], Any]) -> float:
    """The reward of one episode, with the luck of the playout of this seed."""
    state, total, turn = simulator.initial_state(luck(seed, -1)), 0.0, 0
    while simulator.actions(state):
        action = choose(state, 1000 * seed + turn)
        for part, order in enumerate(action if isinstance(action, tuple) else [action]):
            state, reward = simulator.step(state, order, luck(seed, turn, part))
            total += reward
        turn += 1
    return total


def searched(truth: Any, told: Any, episodes: int, **options: Any) -> np.ndarray:
    """The reward of each episode of `truth`, under a search of `told`, which redraws the hidden."""

    def choose(state: Any, seed: int) -> Any:
        return search(told, state=state, seed=seed, **options).action

    return np.array([episode(truth, seed, choose) for seed in range(episodes)])


def speed() -> None:
    outpost, count, rates = load_simulator("outpost"), 30_000, []
    for seed in range(6):  # the first may compile
        started = time.process_time()
        fixed(outpost, "default", count)
        rollouts = count / (time.process_time() - started)
        started = time.process_time()
        search(outpost, iterations=count, seed=seed)
        rates.append((count / (time.process_time() - started), rollouts))
    rate, share = median(a for a, _ in rates[1:]), median(a / b for a, b in rates[1:])
    print(f"outpost: {rate:,.0f} iterations a second, {share:.0%} of the rate of bare rollouts")
    print("    target: 100,000, or 70%")
    for units in 4, 20, 100, 300, 1000:
        model = Engagement(battle(units, 1), closes=True)
        runs, started = model.runs_in(0.3), time.process_time()
        fixed(model, "default", runs)
        print(f"{units} v {units}: {(time.process_time() - started) / runs * 1e3:.3g} ms a run")


def start() -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "mcts_server", "decide", str(OUTPOST)]
        for name, target in ("cold", 30), ("warm", 2):
            started, settings = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            before = sum(os.times()[2:4])
            subprocess.run(command, env=settings, check=True, capture_output=True)
            wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - before
            print(f"mcts decide, {name}: {wall:.2f} s ({cpu:.2f} s of CPU); target {target} s")


def outpost(episodes: int = 400) -> None:
    truth = load_simulator("outpost")
    print("outpost, 500 iterations a decision; target: search above random and cvo, no overlap")
    for policy in "random", *truth.policies:
        print(f"    {policy:34}{estimate(fixed(truth, policy, 20_000))}")
    for blue, red in (1, 1), (1.3, 0.7), (0.7, 1.3), (1.3, 1.3), (0.7, 0.7):
        told = load_simulator("outpost", blue_pk=blue, red_pk=red)
        rewards = searched(truth, told, episodes, iterations=500)
        print(f"    {f'search, told blue ×{blue}, red ×{red}':34}{estimate(rewards)}")


def large(battles: int = 8) -> None:
    """Each decision is a fresh request of 1 s, built from the run's state as a scenario.

    One episode's reward is mostly luck. So an episode is scored as the rollout policy's mean, plus
    what each decision gained over that policy in paired runs, which has the same expectation.
    """

    def ask(state: Any, seed: int) -> tuple[Any, ...]:
        model = Engagement(truth.scenario_at(state), "Blue", routes=False)
        result = decide(model, Options(seconds=1, seed=seed))
        given = {order["unit"]: Order(**order) for order in result["orders"]}
        orders, ahead = [], state
        while not orders or truth.pending(ahead):  # a unit with no choice is not asked
            orders.append(given[truth.actions(ahead)[0].unit])
            ahead, _ = truth.step(ahead, orders[-1], luck(seed, 0))
        seeds = 1000 * seed + np.arange(200)
        ours, policy = (playouts(truth, seeds, state=state, first=f).returns for f in (orders, ()))
        gains.append((ours - policy).mean())
        return tuple(orders)

    rows = []
    for seed in range(100, 100 + battles):  # none that the rollout policy was tuned on
        truth, gains = Engagement(battle(20, seed)), []
        means = [fixed(truth, name, 300).mean() for name in ("cvo", "allocation", "greedy")]
        episode(truth, seed, ask)
        rows.append([means[-1] + sum(gains), *means])
    ours, *others = np.array(rows).T
    print(f"20 v 20, {battles} battles; mcts decide at 1 s: {ours.mean():.3f}; target: above cvo")
    for name, theirs in zip(("cvo", "allocation", "greedy"), others, strict=True):
        print(f"    {name:11}{theirs.mean():.3f}; decide gains {estimate(ours - theirs):+}")


def uses(episodes: int = 800) -> None:
    plain = load_simulator("outpost")
    ways = {
        "rollouts": (plain, {}),
        "prune=2": (plain, {"prune": 2}),
        "leaf value": (plain.with_leaf_value(), {}),
    }
    print(
        "outpost; target: pruning or the leaf value matches rollouts in a quarter of the iterations"
    )
    for iterations in 16, 64, 256:
        for name, (told, options) in ways.items():
            rewards = searched(plain, told, episodes, iterations=iterations, **options)
            print(f"    {iterations:4} iterations, {name:11}{estimate(rewards)}")


def firefight(battles: int = 8, episodes: int = 100) -> None:
    """The case that fire allocation was made for: nobody moves, and most are in range."""
    rewards: dict[str, list[np.ndarray]] = {}
    for seed in range(100, 100 + battles):
        entities = battle(5, seed).entities
        close = [replace(e, x=e.x / 4, y=e.y / 4, speed=0, route=()) for e in entities]
        truth = Engagement(Scenario(close, stop_time=900))
        found = {name: fixed(truth, name, episodes) for name in truth.policies}
        found["search"] = searched(truth, truth, episodes, iterations=256)
        for name, values in found.items():
            rewards.setdefault(name, []).append(values)
    ours = np.concatenate(rewards.pop("search"))
    print(f"5 v 5 at rest, search with 256 iterations: {ours.mean():.3f}; no target")
    for name, values in rewards.items():
        theirs = np.concatenate(values)
        print(f"    {name:11}{theirs.mean():.3f}; search gains {estimate(ours - theirs):+}")


def grenadier() -> None:
    """Few reds make for quick runs and small differences, so they get more of both budgets."""
    print("grenadier, isuct; target: no policy is better, and priority is clearly worse at some")
    for reds, episodes, iterations in (
        (2, 1600, 3000),
        (5, 600, 1200),
        (10, 300, 300),
        (20, 300, 300),
    ):
        truth = load_simulator("grenadier", reds=reds)
        rivals = {name: fixed(truth, name, episodes) for name in ("random", *truth.policies)}
        best = max(rivals, key=lambda name: rivals[name].mean())
        print(f"{reds} reds: " + ", ".join(f"{n} {r.mean():.3f}" for n, r in rivals.items()))
        for rollout in ("random", "priority", "allocation") if reds == 10 else ("random",):
            told = load_simulator("grenadier", reds=reds, rollout=rollout)
            ours = searched(truth, told, episodes, algorithm="isuct", iterations=iterations)
            print(f"    search with {rollout} rollouts: {ours.mean():.3f}")
            for name in dict.fromkeys([best, "priority"]):
                print(f"        gains {estimate(ours - rivals[name]):+} over {name}")


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (speed, start, outpost, large, uses, firefight, grenadier)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
