"""The Python side of a runner: it owns the struct that `stepping.py` works on."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from types import MethodType
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import endless, not_finite
from mcts_server.native import Rng, Struct, address_of, call, jit, specialise
from mcts_server.simulators.interrupts import polling
from mcts_server.simulators.run_state import RunState
from mcts_server.simulators.stepping import Endless, NotFinite, play_by_address
from mcts_server.simulators.traits import Traits

_PADDING = 8  # words, so that no two threads write to one cache line


class Runner:
    """Owns the struct, and says in the simulator's terms what its integers stand for."""

    long_runs = False  # so it holds the GIL, and asks before each step whether to go on

    def __init__(
        self,
        traits: Traits,
        methods: Mapping[str, Any],
        *,
        lookahead: int | None = None,
        **fields: Any,
    ) -> None:
        """`methods` has the address of each compiled one, or the function behind each callback."""
        self.traits = traits
        self._callbacks = {} if traits.compiled else methods
        horizons = [horizon for horizon in (traits.horizon, lookahead) if horizon]
        given: dict[str, Any] = {**methods} | dict.fromkeys(self._callbacks, 1) | fields
        self.struct = RunState(
            **given,
            python=not traits.compiled,
            players=traits.players,
            discount=traits.discount,
            horizon=min(horizons, default=0),
            rng=Rng(),
            policy_rng=Rng(),
            trail=np.empty(limits.STEPS, np.int32),
            rewards=np.zeros(traits.players + _PADDING),
            hashes=np.zeros(traits.players + _PADDING, np.int64),
            number=np.zeros(_PADDING, np.int64),
            real=np.zeros(traits.players + _PADDING),
            flag=np.zeros(8 * _PADDING, np.bool_),
        )
        self.struct.play_on = self._loop()

    def _loop(self) -> int:
        """The address of the loop of a rollout."""
        return loop_address(play_by_address, self.struct, 0, 0)

    def execute(self, function: Any, *structs: Struct) -> Callable[[], int]:
        """A call of the `jit(nogil=False)` function `(r, *structs) -> int`, to make any time.

        It holds the GIL only if the simulator needs it.
        """
        compilation = specialise(function, self.struct, *structs)
        addresses = tuple([struct._address for struct in (self.struct, *structs)])

        def run() -> int:
            # Bound only meanwhile, or a cycle would keep the runner's states after its last use.
            bound: dict[str, Any] = {n: MethodType(f, self) for n, f in self._callbacks.items()}
            self.struct.poll = 0
            if self.long_runs and (poll := polling.get()):
                bound["poll"] = poll
            for name, callback in bound.items():
                setattr(self.struct, name, id(callback))
            try:
                if bound:
                    return compilation.entry_point(self.struct, *structs)
                return _release(len(addresses))(address_of(compilation), addresses)
            except Endless:
                raise endless() from None
            except NotFinite:
                rewards = self.struct.rewards[: self.traits.players].tolist()
                action = self.taken()[-1]
                raise not_finite(action, rewards if len(rewards) > 1 else rewards[0]) from None

        return run

    def guarded(self) -> AbstractContextManager[None]:
        """See `Runs.guarded`."""
        return nullcontext()

    def repeats(self, steps: int) -> bool:
        """Whether each of so many trial steps ends the same with the same random numbers."""
        return True

    def check_states(self) -> None:
        """Refuse a simulator that has changed a state which was kept."""

    def observer(self) -> Callable[[], Any] | None:
        """What gives the mover's present observation, if it can hold real numbers."""
        return None

    def taken(self) -> Sequence[Any]:
        """The actions of the run under way, or its last ones."""
        raise NotImplementedError

    def label(self, node: int, action: int) -> Any:
        """The simulator's own action, for one that was legal when `save(r, node)` was called."""
        raise NotImplementedError

    def best_run(self, trail: np.ndarray) -> tuple[Any, ...]:
        """The actions of the run that `finish` was last called on, whose trail this was."""
        raise NotImplementedError


_LOOPS: dict[tuple[Any, ...], int] = {}


def loop_address(loop: Any, r: RunState, simulator: Any, state: Any) -> int:
    """Where a rollout's loop lives, as compiled for a simulator and state, or their addresses."""
    key = loop, type(simulator), type(state)
    if key not in _LOOPS:
        others = (0, 0), r.trail, 0, r.real
        _LOOPS[key] = address_of(specialise(loop, r, simulator, state, *others))
    return _LOOPS[key]


@jit
def _without_gil(address: int, structs: Any) -> int:
    result = np.empty(1, np.int64)
    call(address, result, structs)
    return result[0]


@cache
def _release(arguments: int) -> Any:
    return specialise(_without_gil, 0, (0,) * arguments).entry_point
