"""A Gymnasium environment as a simulator."""

import copy
import io
import pickle
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from mcts_plugins.bridges import spaces
from mcts_plugins.bridges.endings import has_ended
from mcts_plugins.bridges.generators import GENERATORS, Redraw, reseed_all
from mcts_server import Error

_VISIBLE = {
    "AcrobotEnv",
    "CartPoleEnv",
    "CliffWalkingEnv",
    "Continuous_MountainCarEnv",
    "FrozenLakeEnv",
    "MountainCarEnv",
    "PendulumEnv",
    "TaxiEnv",
}
_TABLES = ("P", "desc", "initial_state_distrib", "action_space", "observation_space")
_LEND = "search Replay(LentGymnasium(env), seed) instead"
_METADATA = ("spec", "_cached_spec", "_saved_kwargs")
_IDLE_WRAPPERS = {"OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"}
_IDLE_WRAPPERS |= {"HumanRendering", "RenderCollection"}


class _State(NamedTuple):
    """How to reach a state from the environment as it was given."""

    world: int  # seeds what is hidden
    moves: tuple[tuple[Any, int], ...] = ()  # each action, and the seed of its random numbers
    observation: Hashable = None
    over: bool = False


class _Snapshot(pickle.Pickler):
    """Pickles an environment, but keeps aside its generators, its code and its constant tables."""

    def __init__(self, file: io.BytesIO, constants: Sequence[Any]) -> None:
        super().__init__(file)
        self._constants = {id(thing) for thing in constants}
        self.kept: dict[int, Any] = {}

    def persistent_id(self, thing: Any) -> int | None:
        if id(thing) in self._constants or isinstance(thing, (*GENERATORS, type, FunctionType)):
            self.kept[id(thing)] = thing
            return id(thing)
        return None


class _Restorer(pickle.Unpickler):
    kept: Mapping[int, Any]

    def persistent_load(self, key: int) -> Any:
        return self.kept[key]


class _Copy(threading.local):
    """Each thread's working copy of the environment, and the generators inside it."""

    def __init__(self, pickled: bytes, kept: Mapping[int, Any]) -> None:
        own = {key: copy.deepcopy(g) for key, g in kept.items() if isinstance(g, GENERATORS)}
        self._pickled, self._kept = pickled, {**kept, **own}
        self._generators = list(own.values())
        self.env: Any = None
        self._space: Any = None  # of its actions
        self.state: _State | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Copy, (self._pickled, self._kept)

    def restart(self) -> None:
        unpickler = _Restorer(io.BytesIO(self._pickled))
        unpickler.kept = self._kept
        self.env = unpickler.load()
        self._space = self.env.action_space

    def reseed(self, seed: int) -> None:
        reseed_all(self._generators, seed)

    def step(self, action: Any, seed: int) -> Any:
        self.reseed(seed)
        return self.env.step(spaces.native(self._space, action))


class Gymnasium:
    """An environment as it stands now, after `reset` and any steps. It is left untouched.

    The search steps copies, whose random generators it replaces. What the observations do not show
    must be drawn afresh too: `redraw(env.unwrapped, generator)` does that to a copy, and
    `visible=True` says that there is nothing to draw. Gymnasium's own toy-text and classic-control
    environments need neither.
    """

    def __init__(
        self,
        env: Any,
        *,
        visible: bool = False,
        redraw: Redraw | None = None,
        discount: float = 1.0,
        horizon: int | None = None,
    ) -> None:
        _require_searchable(env)
        layers = [layer for layer in _layers(env) if type(layer).__name__ not in _IDLE_WRAPPERS]
        clocks = [layer for layer in layers if type(layer).__name__ == "TimeLimit"]
        core = env.unwrapped
        stock = type(core).__module__.startswith("gymnasium.envs.")
        name = type(core).__name__ if stock and len(layers) == len(clocks) + 1 else None
        self.markov = visible or (name in _VISIBLE and not getattr(core, "fickle_passenger", False))
        self._redraw = redraw or (_redeal if name == "BlackjackEnv" else None)
        if not self.markov and not self._redraw:
            raise Error(
                f"a copy of {env} may hold more than its observations show, and a search would "
                "see it. Pass visible=True if it does not, or redraw=f, where f(env, generator) "
                "draws the hidden part afresh"
            )
        left = [clock._max_episode_steps - clock._elapsed_steps for clock in clocks]
        self._over = has_ended(_layers(env))
        ends = [steps for steps in left if steps > 0] + ([] if horizon is None else [horizon])
        self.discount, self.horizon = discount, min(ends, default=None)
        self._space, self._actions = env.action_space, spaces.listed(env.action_space)
        self.sample_action = self._sample_action if spaces.is_box(self._space) else None
        self._copy = _copy_of(layers, _METADATA + (_TABLES if name else ()))

    def initial_state(self, rng: Random) -> _State:
        return _State(rng.getrandbits(32) if self._redraw else 0, over=self._over)

    def actions(self, state: _State) -> Sequence[Any]:
        return () if state.over else self._actions

    def observe(self, state: _State, player: int) -> Hashable:
        return state.observation

    def step(self, state: _State, action: Any, rng: Random) -> tuple[_State, float]:
        working, move = self._copy, (action, int(rng.random() * 2**53))
        if working.state is not state:
            self._reach(state)
        working.state = None
        seen, reward, terminated, truncated, _ = working.step(*move)
        over = bool(terminated or truncated)
        working.state = after = _State(state.world, (*state.moves, move), _hashable(seen), over)
        return after, float(reward)

    def _sample_action(self, state: _State, rng: Random) -> Any:
        return spaces.sample(self._space, rng)

    def _reach(self, state: _State) -> None:
        """Copying is slow, so a run keeps one copy, and an earlier state is played to again."""
        working = self._copy
        working.state = None
        working.restart()
        if self._redraw:
            working.reseed(state.world)
            self._redraw(working.env.unwrapped, np.random.default_rng(state.world))
        for move in state.moves:
            working.step(*move)


def gymnasium_simulator(
    id: str = "FrozenLake-v1",
    start: int = 0,
    visible: bool = False,
    discount: float = 1.0,
    horizon: int | None = None,
    **settings: Any,
) -> Gymnasium:
    """The environment `gymnasium.make(id, **settings)`, reset with the seed `start`."""
    try:
        import gymnasium
    except ImportError:
        raise Error("this needs Gymnasium: pip install gymnasium") from None
    try:
        env = gymnasium.make(id, **settings)
    except (gymnasium.error.Error, TypeError) as error:
        raise Error(f"cannot make {id}: {error}") from None
    env.reset(seed=start)
    return Gymnasium(env, visible=visible, discount=discount, horizon=horizon)


def _layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    while env is not env.unwrapped:
        yield env
        env = env.env
    yield env


def _require_searchable(env: Any) -> None:
    import gymnasium

    if not isinstance(env, gymnasium.Env):
        raise Error(f"{env!r} is not an environment: make one with gymnasium.make, and reset it")
    if any(vars(layer).get("_has_reset") is False for layer in _layers(env)):
        raise Error("the environment has not started: call env.reset() first")
    if isinstance(env.unwrapped, gymnasium.utils.EzPickle):
        raise Error(f"a copy of {env} forgets its state: {_LEND}")


def _copy_of(layers: Sequence[Any], constant: Sequence[str]) -> _Copy:
    """What makes copies of these layers alone, which draw nothing on the screen."""
    inner: Any = None
    for layer in map(copy.copy, reversed(layers)):
        for key, value in vars(layer).items():
            drawn = value[0] if isinstance(value, list) and value else value
            if key == "render_mode" or type(drawn).__module__.startswith("pygame"):
                vars(layer)[key] = None
        if inner is not None:
            layer.env = inner
        inner = layer
    for holder in (inner.unwrapped, inner.action_space, inner.observation_space):
        holder.np_random  # noqa: B018 - made on first use, and must exist to be replaced
    tables = [vars(layer)[key] for layer in layers for key in constant if key in vars(layer)]
    snapshot = _Snapshot(file := io.BytesIO(), tables)
    try:
        snapshot.dump(inner)
    except (TypeError, pickle.PicklingError) as error:
        raise Error(f"{inner} cannot be copied ({error}): {_LEND}") from None
    return _Copy(file.getvalue(), snapshot.kept)


def _redeal(blackjack: Any, generator: np.random.Generator) -> None:
    """The dealer's second card lies face down, and the deck is infinite."""
    blackjack.dealer[1] = min(10, int(generator.integers(1, 14)))


def _hashable(seen: Any) -> Hashable:
    if isinstance(seen, np.ndarray):
        return tuple(seen.ravel().tolist()) if seen.size <= 64 else seen.tobytes()
    if isinstance(seen, tuple | list | dict):
        return tuple(map(_hashable, seen.items() if isinstance(seen, dict) else seen))
    return seen.item() if isinstance(seen, np.generic) else seen
