"""RockSample at 0.1 s a move: the discounted return.

Luck in the rocks swamps a plain mean. So the return is also estimated as that of the rollout
policy, from a million runs, plus the discounted advantage over it of each move that differs,
from fresh paired runs. That has the same expectation (Kakade and Langford, "Approximately Optimal
Approximate Reinforcement Learning", lemma 6.1).
"""

import numpy as np

from mcts_server import Planner, Rng, load_simulator
from mcts_server.engine.playouts import playouts

EPISODES = 40


def episode(world, seed, **budget):
    """The return, and the gain over the rollout policy."""
    rng, planner = Rng(seed), Planner(world, seed=seed, **budget)
    state, total, gain = world.initial_state(rng), 0.0, 0.0
    for time in range(world.horizon):
        if not world.actions(state):
            break
        action = planner.decide().action
        if action != world.default_action(state, rng):
            seeds = rng.getrandbits(40) + np.arange(20_000)
            ours, its = (
                playouts(world, seeds, state=state, first=f).returns for f in ([action], [])
            )
            gain += world.discount**time * (ours - its).mean()
        state, reward = world.step(state, action, rng)
        total += world.discount**time * reward
        planner.update(action, world.observe(state, 0))
    return total, gain


def main():
    for size, published in ((7, 20.7), (11, 20.0)):
        world = load_simulator("rocksample", size=size)
        script = playouts(world, np.arange(1_000_000)).returns.mean()
        runs = np.array([episode(world, seed, seconds=0.1) for seed in range(EPISODES)])
        (total, gain), errors = runs.mean(0), 1.96 * runs.std(0, ddof=1) / EPISODES**0.5
        print(
            f"  size {size}: {script + gain:.2f} ± {errors[1]:.2f} (POMCP {published}); "
            f"rollout policy {script:.2f}; plain mean {total:.1f} ± {errors[0]:.1f}",
            flush=True,
        )
