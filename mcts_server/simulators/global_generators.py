"""The generators that all of a process shares: those of `random` and `numpy.random`."""

import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcts_server import native


def _numpy_state() -> Any:
    numpy = sys.modules.get("numpy.random")  # a client need not load it
    return numpy and numpy.get_state(legacy=False)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put them back afterwards, since a live run may draw from them."""
    before = GlobalGenerators()
    try:
        yield
    finally:
        before.put_back()


class GlobalGenerators:
    """Their states at one moment."""

    def __init__(self) -> None:
        self._python, self._numpy = random.getstate(), _numpy_state()

    @property
    def moved(self) -> bool:
        """Whether either has been drawn from since."""
        same_numpy = pickle.dumps(_numpy_state()) == pickle.dumps(self._numpy)  # it holds an array
        return not (same_numpy and random.getstate() == self._python)

    def put_back(self) -> None:
        """Give both the states that they had."""
        random.setstate(self._python)
        if self._numpy:
            sys.modules["numpy.random"].set_state(self._numpy)


class AllGenerators(GlobalGenerators):
    """Those, and the pair that stands in for them in this thread's compiled code."""

    def __init__(self) -> None:
        super().__init__()
        self._compiled = native.compiled_generators()

    @property
    def moved(self) -> bool:
        return super().moved or native.compiled_generators() != self._compiled
