"""A network as a simulator's value, and as a policy that looks one step ahead."""

from functools import cache
from random import Random
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.learning.dynamics import Dynamics, Function, dynamics_of, named_policy
from mcts_server.learning.network import Network, evaluate
from mcts_server.native import Rng, Struct, TypedStruct, jit, mix, reseed, stratify, to_fixed_tuple
from mcts_server.simulators.interface import DEFAULT, SCRIPTED, Environment

_ABSENT = object()
_NO_RESAMPLE = (
    "this simulator hides part of its state and has no `resample` (compiled: `redraw`), so a "
    "learned policy could look ahead only by cheating: add one, or use the model in a search"
)


class Learned(TypedStruct, view=True):
    """A network, and what its use needs to know of the simulator."""

    net: Network
    samples: int  # outcomes of each action that the policy averages
    feature_count: int
    players: int
    discount: float
    can_look_ahead: bool
    resamples: bool
    state_words: int  # the size of a compiled simulator's state
    max_actions: int  # that a compiled simulator lists


class Valued(Protocol):
    """A simulator from `attach`."""

    learned: Learned


def can_look_ahead(env: Environment) -> bool:
    """Whether actions can be tried from a state without the use of what is hidden in it."""
    return env.traits.resamples or not env.traits.hidden


def attach(env: Environment, net: Network, feature_count: int, samples: int) -> Valued:
    """The simulator with `net` as its value, and with the policy "learned".

    If that can look ahead it becomes the default action. The old one is "scripted".
    """
    sim, traits = env.simulator, env.traits
    learned = Learned(
        net=net,
        samples=samples,
        feature_count=feature_count,
        players=traits.players,
        discount=traits.discount,
        can_look_ahead=can_look_ahead(env),
        resamples=traits.resamples,
        state_words=len(sim.blank.words) if traits.compiled else 0,
        max_actions=sim.max_actions if traits.compiled else 0,
    )
    if not traits.compiled:
        return _PythonValued(env, learned)
    values, policy = value_and_policy(dynamics_of(env))
    return sim.using(
        learned=learned,
        estimate=_estimate(values, traits.players),
        policy=policy if learned.can_look_ahead else sim.method("policy"),
        policies={SCRIPTED: named_policy(env, DEFAULT), **sim.policies, "learned": policy},
    )


def class_name(sim: Any) -> str:
    """The name of a simulator's class, with or without a network attached."""
    return class_name(sim.env.simulator) if isinstance(sim, _PythonValued) else type(sim).__name__


class _PythonValued:
    """A Python simulator with a network attached."""

    def __init__(self, env: Environment, learned: Learned) -> None:
        self.env = env
        self.learned: Any = SimpleNamespace(**learned.fields())  # quicker to read than a struct
        self._values, self._policy = value_and_policy(dynamics_of(env))
        scripts = {SCRIPTED: env.policy(), **env.optional("policies", {})}
        self.policies = {**scripts, "learned": self._act}
        if learned.can_look_ahead:
            self.default_action = self._act

    def __getattr__(self, name: str) -> Any:
        if (member := self.env.optional(name, _ABSENT)) is _ABSENT:
            raise AttributeError(f"{class_name(self)} has no attribute {name!r}")
        return member

    def __reduce__(self) -> tuple[Any, ...]:
        return _PythonValued, (self.env, Learned(**vars(self.learned)))

    def value(self, state: Any) -> Any:
        values = self._values(self, state).tolist()
        return tuple(values) if hasattr(self, "player") else values[0]

    def _act(self, state: Any, rng: Random) -> Any:
        return self._policy(self, state, rng if isinstance(rng, Rng) else Rng(rng.getrandbits(64)))


@cache
def _estimate(values: Function, players: int) -> Function:
    """`values` as a compiled simulator's method."""

    def one(sim: Valued, state: Struct) -> float:
        return values(sim, state)[0]

    def each(sim: Valued, state: Struct) -> Any:
        return to_fixed_tuple(values(sim, state), players)

    return jit(each if players > 1 else one)


@jit(inline=True)
def _counter(rng: Rng) -> int:
    """For Python too, where a generator has no such attribute."""
    return rng.counter


@cache
def value_and_policy(dynamics: Dynamics) -> tuple[Function, Function]:
    """Each player's value of a state, and the policy that is greedy by it."""
    _, _, resample, actions, step, mover, pending, encode = dynamics

    @dynamics.compile
    def values(sim: Valued, state: Any) -> np.ndarray:
        features = np.zeros(sim.learned.feature_count)
        encode(sim, state, features)
        out = np.empty(sim.learned.players)
        evaluate(sim.learned.net, features, out)
        return out

    @dynamics.compile
    def policy(sim: Valued, state: Any, rng: Rng) -> Any:
        """The action with the best reward plus value after it, on common random numbers."""
        learned = sim.learned
        if not learned.can_look_ahead:
            raise SimulatorError(_NO_RESAMPLE)
        options, player = actions(sim, state), mover(sim, state)
        if len(options) == 1:
            return options[0]
        buffer = np.empty(learned.state_words, np.int64)
        rewards = np.empty(learned.players)
        seed = int(rng.random() * 2.0**53)
        choice, best = 0, -np.inf
        for option in range(len(options)):
            mean: Any = 0.0
            for sample in range(learned.samples):
                stratify(rng, seed, sample)
                world = resample(sim, state, buffer, rng)
                stratify(rng, seed + 1, sample)
                world = step(sim, world, options[option], rng, rewards)
                value = rewards[player]
                if len(actions(sim, world)):
                    discount = 1.0 if pending(sim, world) else learned.discount
                    value += discount * values(sim, world)[player]
                mean += (value - mean) / (sample + 1)
                if _counter(rng) == seed + 1 and not learned.resamples:
                    break  # nothing was drawn, so every sample would be the same
            if mean > best:
                choice, best = option, mean
        reseed(rng, mix(seed, 0))  # the run itself must not meet the numbers that were tried
        return options[choice]

    return values, policy
