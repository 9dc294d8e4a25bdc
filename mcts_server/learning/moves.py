"""One set of functions over compiled and plain simulators, so that learning is written once.

Each function takes the simulator first. Code made of them goes through `Moves.finish`, which
compiles it if they are compiled. A compiled state lives in a `room`, an array of its size, which
the caller must go on using for as long as the state.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from mcts_server.errors import SimulatorError, unknown
from mcts_server.native import jit
from mcts_server.simulators.compiled import Compiled

Function = Callable[..., Any]


class Moves(NamedTuple):
    finish: Callable[[Function], Function]
    start: Function  # (room, rng) -> state
    imagine: Function  # (state, room, rng) -> a copy with all that is hidden drawn afresh
    actions: Function  # (state) -> a sequence
    step: Function  # (state, action, rng, rewards) -> the next state; it may overwrite `state`
    mover: Function  # (state) -> player
    pending: Function  # (state) -> whether the step to it took no time
    encode: Function  # (state, zeros)


def moves_of(sim: Any) -> Moves:
    """The functions for this kind of simulator."""
    if not isinstance(sim, Compiled):
        return _PLAIN
    names = ("start", "redraw", "legal", "apply", "mover", "midway", "encode")
    return _compiled(sim.players, *map(sim.method, names))


def named_policy(sim: Any, name: str) -> Function:
    """A policy `(simulator, state, rng) -> action`, to go with `moves_of`."""
    compiled = isinstance(sim, Compiled)
    default = sim.method("policy") if compiled else getattr(sim, "default_action", None)
    policies = {"default": default, "random": None, **getattr(sim, "policies", {})}
    if name not in policies:
        raise unknown("teacher", name, policies)
    if (policy := policies[name]) is None:
        return _uniform(moves_of(sim))
    if compiled:
        return policy if hasattr(policy, "py_func") else jit(policy)
    return lambda _, state, rng: policy(state, rng)


@cache
def _uniform(moves: Moves) -> Function:
    actions = moves.actions

    @moves.finish
    def uniform(sim: Any, state: Any, rng: Any) -> Any:
        options = actions(sim, state)
        return options[rng.randrange(len(options))]

    return uniform


def vector(sim: Any, state: Any, count: int | None = None) -> np.ndarray:
    """The features of a state, checked."""
    given = sim.features(state)
    try:
        features = np.asarray(given, float).ravel()
    except (TypeError, ValueError):
        raise SimulatorError(f"features must be a sequence of numbers, not {given!r}") from None
    if not len(features) or count not in (None, len(features)):
        wanted = "at least one number" if count is None else f"{count} numbers in every state"
        raise SimulatorError(f"features must be {wanted}, but there are {len(features)}")
    return features


def _plain_imagine(sim: Any, state: Any, room: np.ndarray, rng: Any) -> Any:
    if not hasattr(sim, "resample"):
        return state
    seen = sim.observe(state, _plain_mover(sim, state)) if hasattr(sim, "observe") else state
    return sim.resample(seen, rng)


def _plain_step(sim: Any, state: Any, action: Any, rng: Any, rewards: np.ndarray) -> Any:
    state, rewards[:] = sim.step(state, action, rng)
    return state


def _plain_mover(sim: Any, state: Any) -> int:
    return sim.player(state) if hasattr(sim, "player") else 0


def _plain_encode(sim: Any, state: Any, out: np.ndarray) -> None:
    out[:] = vector(sim, state, len(out))


_PLAIN = Moves(
    finish=lambda function: function,
    start=lambda sim, room, rng: sim.initial_state(rng),
    imagine=_plain_imagine,
    actions=lambda sim, state: sim.actions(state),
    step=_plain_step,
    mover=_plain_mover,
    pending=lambda sim, state: hasattr(sim, "pending") and sim.pending(state),
    encode=_plain_encode,
)


@intrinsic
def _copy(typing: Any, state: Any, room: Any) -> Any:
    """Copy a state into an array of its size, and return the state that is now there."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.make_array(room)(context, builder, values[1])
        cgutils.raw_memcpy(builder, words.data, values[0], words.nitems, 8)
        return builder.bitcast(words.data, values[0].type)

    return state(state, room), generate


@cache
def _compiled(players: int, *methods: Any) -> Moves:
    begin, redraw, legal, apply, mover, midway, encode = methods
    hides, several = redraw is not None, players > 1

    @jit(inline=True)
    def start(sim: Any, room: np.ndarray, rng: Any) -> Any:
        state = _copy(sim.blank, room)
        begin(sim, state, rng)
        return state

    @jit(inline=True)
    def imagine(sim: Any, state: Any, room: np.ndarray, rng: Any) -> Any:
        world = _copy(state, room)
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

    return Moves(jit, start, imagine, actions, step, mover or _nought, midway or _nought, encode)


@jit(inline=True)
def _nought(sim: Any, state: Any) -> int:
    return 0
