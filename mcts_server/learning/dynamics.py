"""A simulator's methods as functions, so that learning is written once for both kinds.

The learned policy is itself a method of the simulator, which any thread may call on any state. So
it has no runner of its own to try actions on.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.native import Rng, Struct, copy_into, jit
from mcts_server.simulators.interface import RANDOM, Environment

Function = Callable[..., Any]


class Dynamics(NamedTuple):
    """All but `compile` first take a simulator that has a network attached.

    A compiled state lives in a `buffer` of its size, which must stay in use for as long as it does.
    """

    compile: Callable[[Function], Function]  # a function made of the rest, if they are compiled
    start: Function  # (buffer, rng) -> state
    resample: Function  # (state, buffer, rng) -> a copy with all that is hidden drawn afresh
    actions: Function  # (state) -> a sequence
    step: Function  # (state, action, rng, rewards) -> the next state; it may overwrite `state`
    mover: Function  # (state) -> player
    pending: Function  # (state) -> whether the step to it took no time
    encode: Function  # (state, zeros)


def dynamics_of(env: Environment) -> Dynamics:
    """The functions for this kind of simulator."""
    if not env.traits.compiled:
        return _PYTHON
    names = ("start", "redraw", "legal", "apply", "mover", "midway", "encode")
    return _compiled(env.traits.players, *map(env.simulator.method, names))


def named_policy(env: Environment, name: str) -> Function:
    """A policy as a function `(simulator, state, rng) -> action`, to go with `dynamics_of`."""
    compiled = env.traits.compiled
    default = env.simulator.method("policy") if compiled else env.optional("default_action")
    policy = env.optional("policies", {}).get(name) or (None if name == RANDOM else default)
    if policy is None:
        return _uniform(dynamics_of(env))
    if compiled:
        return policy if hasattr(policy, "py_func") else jit(policy)
    return lambda _, state, rng: policy(state, rng)


def features_of(env: Environment, state: Any, count: int | None = None) -> np.ndarray:
    """The features of a state, checked."""
    given = env.simulator.features(state)
    try:
        features = np.asarray(given, float).ravel()
    except (TypeError, ValueError):
        raise SimulatorError(f"features must be a sequence of numbers, not {given!r}") from None
    if not len(features) or count not in (None, len(features)):
        wanted = "at least one number" if count is None else f"{count} numbers in every state"
        raise SimulatorError(f"features must be {wanted}, but there are {len(features)}")
    return features


def _python_step(sim: Any, state: Any, action: Any, rng: Rng, rewards: np.ndarray) -> Any:
    state, rewards[:] = sim.env.step(state, action, rng)
    return state


def _python_encode(sim: Any, state: Any, out: np.ndarray) -> None:
    out[:] = features_of(sim.env, state, len(out))


_PYTHON = Dynamics(
    compile=lambda function: function,
    start=lambda sim, buffer, rng: sim.env.initial_state(rng),
    resample=lambda sim, state, buffer, rng: sim.env.draw(sim.env.worlds(state), rng),
    actions=lambda sim, state: sim.env.actions(state),
    step=_python_step,
    mover=lambda sim, state: sim.env.player(state),
    pending=lambda sim, state: sim.env.pending(state),
    encode=_python_encode,
)


@cache
def _compiled(players: int, *methods: Any) -> Dynamics:
    begin, redraw, legal, apply, mover, midway, encode = methods
    resamples, several = redraw is not None, players > 1

    @jit(inline=True)
    def start(sim: Any, buffer: np.ndarray, rng: Rng) -> Struct:
        state = copy_into(sim.blank, buffer)
        begin(sim, state, rng)
        return state

    @jit(inline=True)
    def resample(sim: Any, state: Struct, buffer: np.ndarray, rng: Rng) -> Struct:
        world = copy_into(state, buffer)
        if resamples:
            redraw(sim, world, rng)
        return world

    @jit(inline=True)
    def actions(sim: Any, state: Struct) -> np.ndarray:
        out = np.empty(sim.learned.max_actions, np.int32)
        return out[: legal(sim, state, out)]

    @jit(inline=True)
    def step(sim: Any, state: Struct, action: int, rng: Rng, rewards: np.ndarray) -> Struct:
        reward = apply(sim, state, np.int64(action), rng)
        for player in range(players):
            rewards[player] = reward[player] if several else reward
        return state

    return Dynamics(jit, start, resample, actions, step, mover or _zero, midway or _zero, encode)


@jit(inline=True)
def _zero(sim: Any, state: Struct) -> int:
    return 0


@cache
def _uniform(dynamics: Dynamics) -> Function:
    actions = dynamics.actions

    @dynamics.compile
    def uniform(sim: Any, state: Any, rng: Rng) -> Any:
        options = actions(sim, state)
        return options[rng.randrange(len(options))]

    return uniform
