"""The base class of compiled simulators. `docs/simulators.md` shows how to write one."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from random import Random
from types import FunctionType, MappingProxyType, MethodType
from typing import Any, Self

import numpy as np
from numba import types

from mcts_server.errors import SimulatorError
from mcts_server.native import Rng, Struct, field_kind, jit

_RNG: Any = Rng._numba_type_
# For each method: its arguments after `self` and `state`, and what it returns.
_METHODS: dict[str, tuple[tuple[Any, ...], Any]] = {
    "start": ((_RNG,), types.none),
    "legal": ((types.int32[::1],), types.int64),
    "apply": ((types.int64, _RNG), types.float64),
    "mover": ((), types.int64),
    "view": ((types.int64,), types.int64),
    "redraw": ((_RNG,), types.none),
    "midway": ((), types.boolean),
    "policy": ((_RNG,), types.int64),
    "estimate": ((), types.float64),
    "merit": ((types.int64,), types.float64),
    "propose": ((_RNG,), types.int64),
    "measure": ((types.float64[::1],), types.none),
    "encode": ((types.float64[::1],), types.none),
}
# Each optional member of a plain simulator, and the method that provides it.
_PROVIDERS = {
    "player": "mover",
    "observe": "view",
    "resample": "redraw",
    "pending": "midway",
    "default_action": "policy",
    "value": "estimate",
    "prior": "merit",
    "features": "encode",
    "sample_action": "propose",
    "measures": "measure",
}


@cache
def _compile(name: str, function: Any, simulator: Any, state: Any, players: int) -> Any:
    """A method for these numba types, returning exactly the type that the search reads."""
    extra, returns = _METHODS[name]
    function = jit(function) if isinstance(function, FunctionType) else function
    if name in ("apply", "estimate") and players > 1:
        returns = types.UniTuple(returns, players)
    arguments = simulator, state, *extra
    function.compile(arguments)
    if function.overloads[arguments].signature.return_type != returns:
        function = jit(function.py_func)
        function.compile(returns(*arguments))
    return function.overloads[arguments]


@cache
def _constants(kind: Any) -> dict[str, Any]:
    """The class attributes that compiled methods can read."""
    inherited = {k: v for cls in kind.__mro__[::-1] for k, v in vars(cls).items()}
    return {name: value for name, value in inherited.items() if field_kind(value) is not None}


class Compiled:
    """A simulator whose methods numba compiles. It is a plain simulator too.

    A subclass sets `blank`, a `Struct` with the fields of a state, and `labels`, where action
    number i is `labels[i]`. Its methods change the state in place. In them, `self` has the
    attributes that are numbers, numpy arrays or structs, but no methods: share code through `jit`
    functions. Threads share `self`, so only a struct named `scratch` may be written to.

        start(state, rng)               fill a blank state with a possible world
        legal(state, out) -> count      write the legal action numbers to `out`
        apply(state, action, rng)       take a step; return the reward, or a tuple with one a player

    Optional, each providing the plain member on its right:

        mover(state) -> player          player; set `players` too
        view(state, player) -> int      observe: a number for what is seen, named by `sights`
        redraw(state, rng)              resample: draw afresh all that the mover cannot know
        midway(state) -> bool           pending
        policy(state, rng) -> action    default_action
        estimate(state) -> float        value
        merit(state, action) -> float   prior
        encode(state, out)              features; set `feature_count` too
        propose(state, rng) -> action   sample_action
        measure(state, out)             measures; set `measure_names` too

    `policies` names further functions like `policy`, as baselines to play.
    """

    blank: Struct
    labels: Sequence[Hashable]
    sights: Sequence[Hashable] | None = None
    policies: Mapping[str, Callable[..., int]] = MappingProxyType({})
    inline = False  # compile rollouts around `apply` and `legal`: for steps of a few nanoseconds
    players = 1
    discount = 1.0
    horizon: int | None = None

    def __init_subclass__(cls) -> None:
        for name in _METHODS:
            if isinstance(method := vars(cls).get(name), FunctionType):
                setattr(cls, name, jit(method))

    def using(self, **changes: Any) -> Self:
        """A copy with other attributes or methods: `sim.using(policy=greedy, estimate=None)`."""
        changed = copy.copy(self)
        for name, value in changes.items():
            setattr(changed, name, value)
        return changed

    def method(self, name: str) -> Any:
        """The `jit` function behind a method, which takes the simulator first, or None."""
        found = getattr(self, name, None)
        return found.__func__ if isinstance(found, MethodType) else found

    def compilation(self, name: str, function: Any = None) -> Any:
        """A method as compiled for this simulator, or None. `function` may stand in for its own."""
        if (key := (name, function)) not in self.derived:
            function, kinds = (
                function or self.method(name),
                (self._numba_type_, self.blank._numba_type_),
            )
            self.derived[key] = function and _compile(name, function, *kinds, self.players)
        return self.derived[key]

    def with_own_scratch(self) -> Struct:
        """`self` as compiled methods see it, for one thread."""
        if not hasattr(self, "scratch"):
            return self._struct
        scratch = self.scratch  # a view's copy would share its arrays
        return self._struct.copy(
            scratch=Struct(**scratch.fields()) if scratch._is_view else scratch.copy()
        )

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """What has been worked out from the simulator. It is forgotten when that is changed."""
        return {}

    @cached_property
    def _struct(self) -> Struct:
        kind: Any = type(self)
        fields = sorted((_constants(kind) | vars(self)).items())
        return Struct.view(**{k: v for k, v in fields if k[0] != "_" and field_kind(v) is not None})

    @cached_property
    def _address(self) -> int:
        return int(self._struct._address)

    @property
    def _numba_type_(self) -> Any:
        return self._struct._numba_type_

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.labels)}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _METHODS and isinstance(value, FunctionType):
            value = jit(value)
        if "_struct" in vars(self) or "_numbers" in vars(self) or "derived" in vars(self):
            object.__setattr__(self, "__dict__", self.__getstate__())
        object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_struct", "_address", "derived", "_numbers")
        return {name: value for name, value in vars(self).items() if name not in derived}

    # The plain interface.

    def number(self, action: Hashable) -> int:
        """The number of an action. Override it where `labels` is too long to list."""
        if action not in self._numbers:
            raise SimulatorError(f"{action!r} is not an action of {type(self).__name__}")
        return self._numbers[action]

    def check(self, state: Any) -> None:
        """Refuse a state that compiled code would misread."""
        if getattr(state, "_numba_type_", None) != self.blank._numba_type_ or (
            state.words.size != self.blank.words.size
        ):
            raise SimulatorError(f"{state!r} is not a state of this {type(self).__name__}")

    def _call(self, name: str, state: Struct, *arguments: Any) -> Any:
        self.check(state)
        return self.compilation(name).entry_point(self, state, *arguments)

    def _legal(self, state: Struct) -> list[int]:
        out = np.empty(self.max_actions, np.int32)
        return out[: self._call("legal", state, out)].tolist()

    @property
    def max_actions(self) -> int:
        """The most actions that are legal at once. Override it where that is far below all."""
        return len(self.labels)

    def initial_state(self, rng: Random) -> Struct:
        state = self.blank.copy()
        self._call("start", state, _native(rng))
        return state

    def actions(self, state: Struct) -> list[Hashable]:
        return [self.labels[number] for number in self._legal(state)]

    def step(self, state: Struct, action: Hashable, rng: Random) -> tuple[Struct, Any]:
        if (number := self.number(action)) not in self._legal(state) and not self.method("propose"):
            raise SimulatorError(f"{action!r} is not legal in this state")
        state = state.copy()
        return state, self._call("apply", state, number, _native(rng))

    def __getattr__(self, name: str) -> Any:
        """An optional plain member exists only if the method that provides it does."""
        if name in _PROVIDERS and self.method(_PROVIDERS[name]):
            return getattr(self, "_" + name)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def _player(self, state: Struct) -> int:
        return int(self._call("mover", state))

    def _observe(self, state: Struct, player: int = 0) -> Hashable:
        if self.method("redraw"):  # all that is known: the state, with its secrets overwritten
            return self._resample(state, Rng(0))
        sight = self._call("view", state, player)
        return self.sights[sight] if self.sights else sight

    def _resample(self, observation: Struct, rng: Random) -> Struct:
        state = observation.copy()
        self._call("redraw", state, _native(rng))
        return state

    def _pending(self, state: Struct) -> bool:
        return bool(self._call("midway", state))

    def _default_action(self, state: Struct, rng: Random) -> Hashable:
        return self.labels[self._call("policy", state, _native(rng))]

    def _value(self, state: Struct) -> Any:
        return self._call("estimate", state)

    def _prior(self, state: Struct, action: Hashable) -> float:
        return float(self._call("merit", state, self.number(action)))

    def _sample_action(self, state: Struct, rng: Random) -> Hashable:
        return self.labels[self._call("propose", state, _native(rng))]

    def _measures(self, state: Struct) -> dict[str, float]:
        out = np.zeros(len(self.measure_names))
        self._call("measure", state, out)
        return dict(zip(self.measure_names, out.tolist(), strict=True))

    def _features(self, state: Struct) -> np.ndarray:
        out = np.zeros(self.feature_count)
        self._call("encode", state, out)
        return out


def _native(rng: Random) -> Rng:
    return rng if isinstance(rng, Rng) else Rng(rng.getrandbits(64))
