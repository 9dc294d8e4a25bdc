"""The engagement model: its speed, and how well search plays on it.

    python -m benchmarks.engagement [speed] [ground] [budgets] [start] [limits] [steps] [large] ...

Rival policies meet the same random numbers. Times are of the processor, but for `start`,
`budgets` and `limits`.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.cbook import get_sample_data

from benchmarks.battles import at_rest, battalion, battle, in_groups, misjudged, town
from mcts_adapters.jdafs import dump
from mcts_server import Document, Options, jit, load_simulator, search
from mcts_server.analysis import play
from mcts_server.engagement import Engagement, shuffle
from mcts_server.engagement.forces import STRIDE
from mcts_server.engagement.tasks.decide import DECIDE, DecideRequest
from mcts_server.engagement.tasks.search import decide
from mcts_server.engine.playouts import playouts
from mcts_server.scenario import Terrain
from mcts_server.simulators.environment import environment
from mcts_server.simulators.seeding import step_rng
from mcts_server.statistics import estimate

OUTPOST = Path(__file__).parent.parent / "examples" / "scenarios" / "outpost.xml"
UNSEEN = range(200, 208)  # seeds of battles that nothing was tuned on


def fixed(simulator: Any, policy: str, runs: int) -> np.ndarray:
    """The reward of each run under a named policy."""
    return playouts(simulator, np.arange(runs), policy=policy).returns[:, 0]


@jit
def _reshuffle(sim: Any, state: Any, rng: Any) -> None:
    shuffle(sim.forces, state, rng)


def searched(
    truth: Engagement, choose: Callable[[Any, int], Any], seed: int, policy: str, runs: int
) -> float:
    """What a search gains over `policy` in one episode, with little noise.

    One episode's reward is mostly chance. So each decision is scored by what it gains over the
    policy in paired runs from the true state. The sum of those has the same expectation.
    """
    world, gain, turn = environment(truth), 0.0, 0
    state = truth.initial_state(step_rng(seed, -1))
    rerun = truth.using(redraw=_reshuffle)
    while truth.actions(state):
        seeds = 100_000 * seed + 1000 * turn + np.arange(runs)
        action = choose(state, int(seeds[0]))
        ours, theirs = (
            playouts(rerun, seeds, worlds=[state], first=a, policy=policy) for a in (action, ())
        )
        gain += (ours.returns - theirs.returns).mean()
        state, turn = world.complete(state, action, world.policy()).state, turn + 1
    return gain


def hills(seed: int) -> Terrain:
    """Real heights, with the origin at a place that depends on the seed."""
    heights = get_sample_data("jacksboro_fault_dem.npz")["elevation"][::-1]
    return Terrain(heights, -4000 - 2500 * (seed % 8), -4000 - 7000 * (seed % 3), 90)


def speed() -> None:
    def seconds(scenario: Any, policy: str, runs: int) -> float:
        model = Engagement(scenario, opponent="scripted")
        playouts(model, [runs], policy=policy)
        started = time.process_time()
        fixed(model, policy, runs)
        return (time.process_time() - started) / runs

    for (units, runs), policy in product(
        [(4, 1000), (20, 100), (100, 10), (1000, 1)], ("scripted", "default")
    ):
        battles = {seed: battle(units, seed) for seed in UNSEEN}
        flat = np.mean([seconds(b, policy, runs) for b in battles.values()])
        hilly = np.mean(
            [seconds(replace(b, terrain=hills(s)), policy, runs) for s, b in battles.items()]
        )
        print(f"{units} a side, {policy}: {flat * 1e3:.3g} ms a run; {hilly / flat:.1f}× on hills")


def pictures() -> None:
    """What it costs for each group to have its own, at 100 a side."""

    def seconds(policy: str, size: int, sides: str) -> float:
        total = 0.0
        for seed in UNSEEN:
            scenario = in_groups(battle(100, seed), size, sides, report_delay=30)
            model = Engagement(scenario, opponent="scripted")
            playouts(model, [0], policy=policy)
            started = time.process_time()
            fixed(model, policy, 10)
            total += time.process_time() - started
        return total

    for policy, size in product(("scripted", "default"), (25, 10, 4)):
        shared, blue, both = (seconds(policy, size, sides) for sides in ("", "Blue", "Blue Red"))
        print(
            f"{policy}, groups of {size}: {blue / shared:.2f}× for Blue, {both / shared:.2f}× both"
        )


def ground() -> None:
    """Runs as a search plays them: from what the side knows, under the rollout policy."""

    def milliseconds(scenarios: list[Any]) -> float:
        models = [Engagement(scenario) for scenario in scenarios]
        playouts(models[0], [0])
        started = time.process_time()
        for model in models:
            fixed(model, "default", 100)
        return (time.process_time() - started) * 10 / len(models)

    cases = {
        "battalion": ([replace(battalion(s), terrain=hills(s)) for s in UNSEEN], {"terrain": None}),
        "town": ([town(seed) for seed in UNSEEN], {"areas": ()}),
    }
    for name, (scenarios, cleared) in cases.items():
        rough, plain = map(milliseconds, (scenarios, [replace(s, **cleared) for s in scenarios]))
        print(f"{name}: {rough:.2f} ms a run, {rough / plain:.1f}× that on open ground")


def budgets() -> None:
    DECIDE.warm_up()
    scenarios = [battle(units, seed) for units in (4, 100, 1000) for seed in UNSEEN[:2]]
    scenarios += [replace(battalion(seed), terrain=hills(seed)) for seed in UNSEEN[:3]]
    scenarios += [town(seed) for seed in UNSEEN[:3]]
    for seconds, assume in (1, "mixture"), (3, "scripted"), (None, "mixture"):
        taken = []
        for scenario in scenarios:
            started = time.perf_counter()
            decide(Engagement(scenario, assume=assume), Options(seconds=seconds, seed=1))
            taken.append(round(time.perf_counter() - started, 2))
        print(f"asked for {seconds} s, {assume}:", *taken)


def start() -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "mcts_server", "decide", str(OUTPOST)]
        for name in "cold", "warm", "warm":
            started, settings = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(command, env=settings, check=True, capture_output=True)
            print(f"mcts decide, {name}: {time.perf_counter() - started:.2f} s")


def limits() -> None:
    DECIDE.warm_up()
    for units, seconds in (1000, 1), (5000, 3):
        document, calls = Document("b.xml", dump(battle(units, 201))), []
        request = DecideRequest(document, options=Options(seconds=seconds, seed=1))
        started = time.perf_counter()
        result = DECIDE.run(request, lambda _, calls=calls: calls.append(time.perf_counter()))
        print(
            f"{units} a side, asked for {seconds} s: {time.perf_counter() - started:.2f} s and "
            f"{result['iterations']} runs; a cancel waits at most "
            f"{max([b - a for a, b in pairwise(calls)], default=np.nan) * 1e3:.0f} ms"
        )
        scenario = battle(units, 201)
        tracemalloc.start()
        Engagement(scenario)
        print(f"    the model takes {tracemalloc.get_traced_memory()[1] / 2**20:.1f} MiB at most")
        tracemalloc.stop()


def steps() -> None:
    for (policy, opponent), hilly in product([("scripted",) * 2, ("greedy", "reactive")], (0, 1)):
        moves = []
        for seed in UNSEEN:
            scenario = replace(battle(20, seed), terrain=hills(seed) if hilly else None)
            models = [Engagement(scenario, opponent=opponent, stride=STRIDE / n) for n in (1, 2)]
            moves.append(np.subtract(*(fixed(model, policy, 1000) for model in models)).mean())
        print(f"{policy} v {opponent}{' on hills' * hilly}: half the step", np.round(moves, 3))


def large() -> None:
    """Each decision gets the runs of a second or two. The search assumes the mixture."""
    for (units, iterations, runs), opponent in product(
        [(20, 5000, 100), (100, 1000, 20)], Engagement.opponents
    ):
        rows = []
        for seed in UNSEEN:
            truth = Engagement(battle(units, seed), opponent=opponent)
            told = Engagement(misjudged(truth.scenario, 1.3 if seed % 4 < 2 else 0.7))
            first = search(told, iterations=iterations, seed=seed).action
            script, rollout = (
                fixed(truth, name, 3 * runs).mean() for name in ("scripted", "greedy")
            )
            gain = searched(truth, _search(truth, iterations=iterations), seed, "greedy", runs)
            wrong = playouts(truth, np.arange(3 * runs), first=first).returns.mean()
            rows.append((rollout + gain - script, gain, wrong - script))
        gains = [f"{estimate(column):+}" for column in np.array(rows).T]
        print(f"{units} a side, {opponent} enemy: {gains[0]} over the script, {gains[1]} over its")
        print(f"    rollout policy; one search with kill probabilities 30% off, {gains[2]}")


def _search(model: Engagement, **options: Any) -> Callable[[Any, int], Any]:
    return lambda state, seed: search(model, state=state, seed=seed, **options).action


def rest() -> None:
    """The case that fire allocation was made for: nobody moves, and all are in range."""
    battles = [
        Engagement(at_rest(5, seed), opponent="scripted", assume="scripted") for seed in UNSEEN
    ]
    means = {name: np.mean([fixed(b, name, 1000) for b in battles]) for name in battles[0].policies}
    print(_listed(means))
    for iterations, way in product((16, 64, 256), ("rollouts", "prune 2", "leaf value")):
        gains, seconds = [], []
        for (seed, truth), episode in product(enumerate(battles), range(3)):
            told = truth.with_leaf_value() if way == "leaf value" else truth
            choose = _search(
                told, iterations=iterations, prune=int(way[-1]) if "prune" in way else None
            )

            def timed(state: Any, seed: int, choose: Any = choose, seconds: Any = seconds) -> Any:
                started = time.process_time()
                action = choose(state, seed)
                seconds.append(time.process_time() - started)
                return action

            gains.append(searched(truth, timed, 3 * seed + episode, "allocation", 100))
        reward = estimate(means["allocation"] + np.array(gains))
        print(f"    {iterations:4} iterations, {way:11}{reward}, {np.median(seconds) * 1e3:.1f} ms")


def outpost() -> None:
    truth = load_simulator("outpost").against()
    means = {name: fixed(truth, name, 20_000).mean() for name in ("random", *truth.policies)}
    gains = [searched(truth, _search(truth, iterations=500), s, "greedy", 200) for s in range(60)]
    print(f"outpost: search {estimate(means['greedy'] + np.array(gains))};", _listed(means))


def _listed(means: dict[str, float]) -> str:
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())


def grenadier() -> None:
    """Few reds make for quick runs and small differences, so they get more of both budgets."""
    for reds, episodes, iterations in (5, 300, 600), (10, 300, 300), (20, 200, 300):
        truth = load_simulator("grenadier", reds=reds)
        means = {name: fixed(truth, name, 5000).mean() for name in ("random", *truth.policies)}
        ours = play(truth, "isuct", episodes=episodes, iterations=iterations, seed=1)
        print(f"{reds} reds: search {ours};", _listed(means))


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            speed,
            pictures,
            ground,
            budgets,
            start,
            limits,
            steps,
            large,
            rest,
            outpost,
            grenadier,
        )
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
