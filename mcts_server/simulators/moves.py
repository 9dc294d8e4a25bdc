"""What a learned policy needs to try actions, as functions that it can be compiled with.

Each takes a simulator from `with_value` first. Code made of them goes through `Moves.finish`, which
compiles it if they are compiled. A compiled state lives in a `room`, an array of its size, which
the caller must go on using for as long as the state.
"""

from collections.abc import Callable
from functools import cache
from random import Random
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.native import Rng, Struct, copy_into, jit, to_fixed_tuple
from mcts_server.simulators.interface import DEFAULT, SCRIPTED, Environment

Function = Callable[..., Any]


class Moves(NamedTuple):
    finish: Callable[[Function], Function]
    start: Function  # (room, rng) -> state
    draw: Function  # (state, room, rng) -> a copy with all that is hidden drawn afresh
    actions: Function  # (state) -> a sequence
    step: Function  # (state, action, rng, rewards) -> the next state; it may overwrite `state`
    mover: Function  # (state) -> player
    pending: Function  # (state) -> whether the step to it took no time
    encode: Function  # (state, zeros)


def moves_of(env: Environment) -> Moves:
    """The functions for this kind of simulator."""
    if not env.traits.compiled:
        return _PYTHON
    names = ("start", "redraw", "legal", "apply", "mover", "midway", "encode")
    return _compiled(env.traits.players, *map(env.simulator.method, names))


def named_policy(env: Environment, name: str) -> Function:
    """A policy `(simulator, state, rng) -> action`, to go with `moves_of`."""
    if (policy := env._script(name)) is None:
        return _uniform(moves_of(env))
    if env.traits.compiled:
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


def with_value(
    env: Environment, functions: Callable[[Moves], tuple[Function, Function]], **learned: Any
) -> Any:
    """The simulator with the values and the policy "learned" that `functions` makes of its moves.

    They find the other keywords in `simulator.learned`. If the policy is `honest` it becomes the
    default action, and the old one is "scripted".
    """
    if not env.traits.compiled:
        return _Valued(env, functions, SimpleNamespace(state_words=0, **learned))
    sim, (values, policy) = env.simulator, functions(moves_of(env))
    sizes = {"state_words": len(sim.blank.words), "max_actions": sim.max_actions}
    return sim.using(
        learned=Struct.view(**sizes, **learned),
        estimate=_estimate(values, sim.players),
        policy=policy if learned["honest"] else sim.method("policy"),
        policies={SCRIPTED: named_policy(env, DEFAULT), **sim.policies, "learned": policy},
    )


def kind_of(sim: Any) -> str:
    """The name of a simulator's class, with or without a learned value."""
    return kind_of(sim.env.simulator) if isinstance(sim, _Valued) else type(sim).__name__


class _Valued:
    """A Python simulator with a learned `value`."""

    def __init__(self, env: Environment, functions: Any, learned: Any) -> None:
        self.env, self._functions, self.learned = env, functions, learned
        self._values, self._policy = functions(_PYTHON)
        scripts = {SCRIPTED: env.policy(), **env.optional("policies", {})}
        self.policies = {**scripts, "learned": self._act}
        if learned.honest:
            self.default_action = self._act

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env.simulator, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Valued, (self.env, self._functions, self.learned)

    def value(self, state: Any) -> Any:
        values = self._values(self, state).tolist()
        return tuple(values) if hasattr(self, "player") else values[0]

    def _act(self, state: Any, rng: Random) -> Any:
        return self._policy(self, state, rng if isinstance(rng, Rng) else Rng(rng.getrandbits(64)))


def _python_step(sim: Any, state: Any, action: Any, rng: Any, rewards: np.ndarray) -> Any:
    state, rewards[:] = sim.env.step(state, action, rng)
    return state


def _python_encode(sim: Any, state: Any, out: np.ndarray) -> None:
    out[:] = features_of(sim.env, state, len(out))


_PYTHON = Moves(
    finish=lambda function: function,
    start=lambda sim, room, rng: sim.env.initial_state(rng),
    draw=lambda sim, state, room, rng: sim.env.draw(sim.env.worlds(state), rng),
    actions=lambda sim, state: sim.env.actions(state),
    step=_python_step,
    mover=lambda sim, state: sim.env.player(state),
    pending=lambda sim, state: sim.env.pending(state),
    encode=_python_encode,
)


@cache
def _compiled(players: int, *methods: Any) -> Moves:
    begin, redraw, legal, apply, mover, midway, encode = methods
    hides, several = redraw is not None, players > 1

    @jit(inline=True)
    def start(sim: Any, room: np.ndarray, rng: Any) -> Any:
        state = copy_into(sim.blank, room)
        begin(sim, state, rng)
        return state

    @jit(inline=True)
    def draw(sim: Any, state: Any, room: np.ndarray, rng: Any) -> Any:
        world = copy_into(state, room)
        if hides:
            redraw(sim, world, rng)
        return world

    @jit(inline=True)
    def actions(sim: Any, state: Any) -> np.ndarray:
        out = np.empty(sim.learned.max_actions, np.int32)
        return out[: legal(sim, state, out)]

    @jit(inline=True)
    def step(sim: Any, state: Any, action: int, rng: Any, rewards: np.ndarray) -> Any:
        reward = apply(sim, state, np.int64(action), rng)
        for player in range(players):
            rewards[player] = reward[player] if several else reward
        return state

    return Moves(jit, start, draw, actions, step, mover or _nought, midway or _nought, encode)


@jit(inline=True)
def _nought(sim: Any, state: Any) -> int:
    return 0


@cache
def _uniform(moves: Moves) -> Function:
    actions = moves.actions

    @moves.finish
    def uniform(sim: Any, state: Any, rng: Any) -> Any:
        options = actions(sim, state)
        return options[rng.randrange(len(options))]

    return uniform


@cache
def _estimate(values: Any, players: int) -> Any:
    def one(sim: Any, state: Struct) -> float:
        return values(sim, state)[0]

    def each(sim: Any, state: Struct) -> Any:
        return to_fixed_tuple(values(sim, state), players)

    return jit(each if players > 1 else one)
