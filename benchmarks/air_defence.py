"""Survival in naval air defence: baselines, learned policies, and search.

With no argument this measures the stored model. `train` trains both networks afresh. `search
[RAIDS]` measures the search with no learning, and `guided [RAIDS]` that with the stored model.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from mcts_plugins.air_defence import AirDefence
from mcts_server import Rng, search
from mcts_server.engine.playouts import playouts
from mcts_server.learning import Model, load_model, train

STORED = Path(__file__).parents[1] / "examples/models/air_defence.json"
THREATS = (1, 2, 4, 8)
BUDGET = 0.02  # seconds of CPU for a decision
_SAMPLES = 64


def row(name: str, episodes: int, model: Model | None = None) -> None:
    sims = [model.attach(AirDefence(n)) if model else AirDefence(n) for n in THREATS]
    policy = "learned" if model else name
    found = [playouts(sim, np.arange(episodes), policy=policy).returns.mean() for sim in sims]
    cells = (f"{100 * share:.2f}" for share in found)
    print(f"{name:10}{'  '.join(cells)}  per cent, {episodes:,} raids each", flush=True)


def searched_raid(sim: Any, judge: Any, iterations: int, seed: int) -> tuple[float, float, int]:
    """Survival less its luck, and the CPU time and number of the decisions.

    Luck is how far each second's outcome lifted the judge's value above its mean over outcomes.
    Whatever the judge, its mean is zero; a good judge takes most of the noise away with it.
    """
    rng, spare = Rng(seed), Rng(~seed)

    def wait(state: Any, rng: Rng) -> tuple[Any, float]:
        state, reward = judge.step(state, "wait", rng)
        return state, reward if state.over else judge.value(state)

    state = sim.initial_state(rng)
    luck = judge.value(state) - np.mean(
        [judge.value(sim.initial_state(spare)) for _ in range(_SAMPLES)]
    )
    seconds, decisions = 0.0, 0
    while not state.over:
        started = time.process_time()
        orders = search(sim, state=state, iterations=iterations, seed=spare.getrandbits(53)).action
        seconds, decisions = seconds + time.process_time() - started, decisions + 1
        for order in orders[:-1]:
            state, _ = sim.step(state, order, rng)
        luck -= np.mean([wait(sim.resample(state, spare), spare)[1] for _ in range(_SAMPLES)])
        state, value = wait(state, rng)
        luck += value
    return value - luck, seconds, decisions


def searches(guided: bool, raids: int) -> None:
    judge = load_model(STORED).attach(AirDefence())
    sim = judge if guided else AirDefence()
    pilot = [searched_raid(sim, judge, 4000, 10**6 + seed) for seed in range(6)][1:]
    _, seconds, decisions = np.sum(pilot, axis=0)
    iterations = int(4000 * BUDGET * decisions / seconds)
    found = np.array([searched_raid(sim, judge, iterations, seed) for seed in range(raids)])
    survival, (_, seconds, decisions) = 100 * found[:, 0], found.sum(axis=0)
    print(
        f"survival {survival.mean():.1f} ± {1.96 * survival.std() / raids**0.5:.1f} per cent; "
        f"{raids} raids, {iterations:,} iterations and "
        f"{1000 * seconds / decisions:.1f} ms a decision"
    )


def main(part: str = "", raids: str = "150") -> None:
    if part in ("search", "guided"):
        searches(part == "guided", int(raids))
    elif part == "train":
        for network in ("default", "memo"):
            started = time.process_time()
            model = train(AirDefence(), network=network, seed=1)
            print(f"{network} network: {time.process_time() - started:.0f} s")
            row(network, 20_000, model)
    else:
        for policy in AirDefence.policies:
            row(policy, 200_000)
        row("default", 20_000, load_model(STORED))


if __name__ == "__main__":
    main(*sys.argv[1:])
