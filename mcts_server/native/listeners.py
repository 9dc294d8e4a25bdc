"""Tells a command that it is waiting for the compiler. Importing it does not import numba."""

import time
from collections.abc import Callable

compile_listeners: list[Callable[[], None]] = []
"""Each is called whenever a function has to be compiled."""
compile_seconds: list[float] = []
"""What each compilation has taken."""


def clock() -> float:
    """Seconds on a clock that stands still for the compiler, so that no budget is spent on it."""
    return time.perf_counter() - sum(compile_seconds)
