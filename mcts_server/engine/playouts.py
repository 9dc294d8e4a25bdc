"""Whole runs under a fixed policy, with common random numbers: the fair way to compare choices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.native import signed
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import DEFAULT, Playouts


def playouts(
    simulator: Any,
    seeds: Sequence[int] | np.ndarray,
    *,
    state: Any = None,
    worlds: Sequence[Any] = (),
    first: Sequence[Any] = (),
    policy: str | Sequence[str] = DEFAULT,
    policy_seed: int | None = None,
    measures: bool = False,
) -> Playouts:
    """Run from `state`, one of `worlds` or the start: the actions `first`, and then `policy`.

    `first` is the parts of one joint action, or else one action for each of the first decisions.
    The policy is a script's name, or one for each player. It also stands in for an action of
    `first` that is not legal in some world. With a `policy_seed` it makes the same draws in every
    run, which makes it one fixed course of action.
    """
    world = environment(simulator, state)
    if not isinstance(seeds, np.ndarray):
        seeds = np.array([signed(int(seed)) for seed in seeds], np.int64)

    def play() -> Playouts:
        runs = world.runs(worlds or world.worlds(state), policy=policy)
        numbers = np.array([runs.number(action) for action in first], np.int32)
        with runs.guarded():
            return runs.play(
                np.asarray(seeds),
                np.tile(numbers, (len(seeds), 1)),
                decisions=1 if world.traits.joint else max(len(first), 1),
                policy_seed=policy_seed,
                measures=measures,
            )

    return world.repeatably(play)
