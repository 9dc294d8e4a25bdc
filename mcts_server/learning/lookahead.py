"""A network as a simulator's value, and as a policy that looks one step ahead."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.learning.network import evaluate
from mcts_server.native import Struct, jit, mix, reseed, stratify
from mcts_server.simulators.interface import Environment
from mcts_server.simulators.moves import Moves, with_value

_BLIND = (
    "this simulator hides part of its state and has no `resample` (compiled: `redraw`), so a "
    "learned policy could look ahead only by cheating: add one, or use the model in a search"
)


def can_look_ahead(env: Environment) -> bool:
    """Whether actions can be tried from a state without the use of what is hidden in it."""
    return env.traits.resamples or not env.traits.hidden


def attach(env: Environment, net: Struct, feature_count: int, samples: int) -> Any:
    """The simulator with `net` as its value, and with the policy "learned"."""
    return with_value(
        env,
        value_and_policy,
        net=net,
        players=env.traits.players,
        samples=samples,
        feature_count=feature_count,
        discount=env.traits.discount,
        honest=can_look_ahead(env),
        hides=env.traits.resamples,
    )


@jit(inline=True)
def _position(rng: Any) -> int:
    return rng.counter


@cache
def value_and_policy(moves: Moves) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Each player's value of a state, and the policy that is greedy by it."""
    finish, _, draw, actions, step, mover, pending, encode = moves

    @finish
    def values(sim: Any, state: Any) -> np.ndarray:
        features = np.zeros(sim.learned.feature_count)
        encode(sim, state, features)
        out = np.empty(sim.learned.players)
        evaluate(sim.learned.net, features, out)
        return out

    @finish
    def policy(sim: Any, state: Any, rng: Any) -> Any:
        """The action with the best reward plus value after it. All meet the same random numbers."""
        if not sim.learned.honest:
            raise SimulatorError(_BLIND)
        options, player = actions(sim, state), mover(sim, state)
        if len(options) == 1:
            return options[0]
        room = np.empty(sim.learned.state_words, np.int64)
        rewards = np.empty(sim.learned.players)
        seed = int(rng.random() * 2.0**53)
        choice, best = 0, -np.inf
        for option in range(len(options)):
            mean: Any = 0.0
            for sample in range(sim.learned.samples):
                stratify(rng, seed, sample)
                world = draw(sim, state, room, rng)
                stratify(rng, seed + 1, sample)
                world = step(sim, world, options[option], rng, rewards)
                worth = rewards[player]
                if len(actions(sim, world)):
                    discount = 1.0 if pending(sim, world) else sim.learned.discount
                    worth += discount * values(sim, world)[player]
                mean += (worth - mean) / (sample + 1)
                if _position(rng) == seed + 1 and not sim.learned.hides:
                    break  # nothing was drawn, so every sample would be the same
            if mean > best:
                choice, best = option, mean
        reseed(rng, mix(seed, 0))  # the run itself must not meet the numbers that were tried
        return options[choice]

    return values, policy
