"""The generators that all of a process shares: those of `random` and `numpy.random`."""

import pickle
import random
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mcts_server import native

_DRAWING = ("initial_state", "step", "resample", "default_action", "sample_action")
_LOCK = threading.RLock()  # held while generators are seeded for a simulator


class Generator(NamedTuple):
    """How to handle one of them."""

    state: Callable[[], Any]
    set_state: Callable[[Any], None]
    seed: Callable[[int], None]


class UnseededDraws(Exception):
    """The simulator has drawn from these generators, so the work must begin again."""

    def __init__(self, generators: Collection[Generator]) -> None:
        self.generators = generators


def _numpy_state() -> bytes | None:
    numpy = sys.modules.get("numpy.random")  # a client need not load it
    return pickle.dumps(numpy.get_state(legacy=False)) if numpy else None  # bytes can be compared


def _set_numpy_state(state: bytes | None) -> None:
    if state:
        sys.modules["numpy.random"].set_state(pickle.loads(state))


PYTHON = Generator(random.getstate, random.setstate, random.seed)
NUMPY = Generator(
    _numpy_state,
    _set_numpy_state,
    lambda seed: sys.modules["numpy.random"].seed(seed),
)
NUMBA = Generator(  # which stands in for both in compiled code
    lambda: native.compiled_generators(),
    lambda states: native.set_compiled_generators(states),
    lambda seed: native.seed_compiled_generators(seed),
)


class Snapshot:
    """The states of some generators at one moment."""

    def __init__(self, generators: Collection[Generator] = (PYTHON, NUMPY, NUMBA)) -> None:
        with _LOCK:
            self._states = {generator: generator.state() for generator in generators}

    @property
    def moved(self) -> set[Generator]:
        """Those that have been drawn from since."""
        with _LOCK:
            return {each for each, state in self._states.items() if each.state() != state}

    def put_back(self) -> None:
        """Give each the state that it had."""
        with _LOCK:
            for generator, state in self._states.items():
                generator.set_state(state)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put them back afterwards, since a live run may draw from them."""
    before = Snapshot((PYTHON, NUMPY))
    try:
        yield
    finally:
        before.put_back()


class Seeded:
    """A simulator whose methods find some global generators seeded from their `rng`."""

    def __init__(self, simulator: Any, generators: Collection[Generator]) -> None:
        self._simulator, self._generators = simulator, generators
        self._borrower: int | None = None  # a thread
        for name in _DRAWING:
            if method := getattr(simulator, name, None):
                setattr(self, name, self._seeding(method))
        policies = getattr(simulator, "policies", {})
        self.policies = {name: self._seeding(policy) for name, policy in policies.items()}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._simulator, name)

    @contextmanager
    def borrowing(self) -> Iterator[None]:
        """Have the generators to oneself, and put them back only at the end, which is slow."""
        with _LOCK:
            before, self._borrower = Snapshot(self._generators), threading.get_ident()
            try:
                yield
            finally:
                self._borrower = None
                before.put_back()

    def _seeding(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if self._borrower != threading.get_ident():
                with self.borrowing():
                    return call(*arguments)
            rng = arguments[-1]
            state, seed = rng.getstate(), rng.getrandbits(32)
            rng.setstate(state)  # so a call that uses only `rng` goes as it would have done
            for generator in self._generators:
                generator.seed(seed)
            result = method(*arguments)
            rng.random()  # so no call counts as certain
            return result

        return call
