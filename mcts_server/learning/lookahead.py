"""A network as a simulator's value, and as a policy that looks one step ahead."""

from collections.abc import Callable
from functools import cache, partial
from random import Random
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from mcts_server.errors import SimulatorError
from mcts_server.learning.moves import Moves, moves_of, named_policy
from mcts_server.learning.network import evaluate
from mcts_server.native import Rng, Struct, jit, mix, reseed, stratify
from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.contract import lookahead

_BLIND = (
    "this simulator hides part of its state and has no `resample` (compiled: `redraw`), so a "
    "learned policy could look ahead only by cheating: add one, or use the model in a search"
)


def can_look_ahead(sim: Any) -> bool:
    """Whether actions can be tried from a state without the use of what is hidden in it."""
    return hasattr(sim, "resample") or not hasattr(sim, "observe")


def attach(sim: Any, net: Struct, feature_count: int, samples: int) -> Any:
    """`sim` with `net` as its value, and with the policy "learned".

    That becomes its default action too, which a search tries first; the old one is "scripted".
    """
    compiled, players = isinstance(sim, Compiled), int(net.widths[-1])
    learned = (Struct.view if compiled else SimpleNamespace)(
        net=net,
        players=players,
        samples=samples,
        feature_count=feature_count,
        discount=lookahead(sim)[0],
        honest=can_look_ahead(sim),
        hides=hasattr(sim, "resample"),
        state_words=len(sim.blank.words) if compiled else 0,
        max_actions=sim.max_actions if compiled else 0,
    )
    values, policy = _functions(moves_of(sim))
    if not compiled:
        return Valued(sim, learned, values, policy)
    return sim.using(
        learned=learned,
        estimate=_estimate(values, players),
        policy=policy if learned.honest else sim.method("policy"),
        policies={"scripted": named_policy(sim, "default"), **sim.policies, "learned": policy},
    )


def greedy_policy(sim: Any) -> Callable[..., Any]:
    """The policy "learned" of an attached simulator, to go with `moves_of`."""
    return _functions(moves_of(sim))[1]


class Valued:
    """A plain simulator with a learned `value`."""

    def __init__(self, sim: Any, learned: Any, values: Any, policy: Any) -> None:
        self.unwrapped: Any = sim.unwrapped if isinstance(sim, Valued) else sim
        self.learned, self._values, self._policy = learned, values, policy
        scripted = partial(named_policy(sim, "default"), sim)
        self.policies = {"scripted": scripted, **getattr(sim, "policies", {}), "learned": self._act}
        if learned.honest:
            self.default_action = self._act

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unwrapped, name)

    def __reduce__(self) -> tuple[Any, ...]:
        learned = self.learned
        return attach, (self.unwrapped, learned.net, learned.feature_count, learned.samples)

    def value(self, state: Any) -> Any:
        values = self._values(self, state).tolist()
        return tuple(values) if hasattr(self, "player") else values[0]

    def _act(self, state: Any, rng: Random) -> Any:
        return self._policy(self, state, rng if isinstance(rng, Rng) else Rng(rng.getrandbits(64)))


@jit(inline=True)
def _position(rng: Any) -> int:
    return rng.counter


@cache
def _functions(moves: Moves) -> tuple[Callable[..., Any], Callable[..., Any]]:
    finish, _, imagine, actions, step, mover, pending, encode = moves

    @finish
    def values(sim: Any, state: Any) -> np.ndarray:
        features = np.zeros(sim.learned.feature_count)
        encode(sim, state, features)
        out = np.empty(sim.learned.players)
        evaluate(sim.learned.net, features, out)
        return out

    @finish
    def policy(sim: Any, state: Any, rng: Any) -> Any:
        """The action with the best reward plus value after it. All meet the same luck."""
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
                world = imagine(sim, state, room, rng)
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
        reseed(rng, mix(seed, 0))  # the run itself must not meet the luck that was tried
        return options[choice]

    return values, policy


@cache
def _estimate(values: Any, players: int) -> Any:
    def one(sim: Any, state: Struct) -> float:
        return values(sim, state)[0]

    def each(sim: Any, state: Struct) -> Any:
        return to_fixed_tuple(values(sim, state), players)

    return jit(each if players > 1 else one)
