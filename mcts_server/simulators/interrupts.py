"""Stops a compiled simulator in mid-run, if one run takes longer than a caller should wait.

Such a simulator says so by `run_seconds`. Other work looks for a stop only between runs.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

LONG_RUN = 0.02  # seconds

polling: ContextVar[Callable[[int], int] | None] = ContextVar("polling", default=None)
"""What a runner calls back before each step of a long run."""


class _Interrupted(Exception):
    pass


@contextmanager
def interruptible(should_stop: Callable[[], object]) -> Iterator[None]:
    """Leave the block, and the run under way, once `should_stop` gives something true."""

    def poll(_: int) -> int:
        if should_stop():
            raise _Interrupted
        return 0

    token = polling.set(poll)
    try:
        with suppress(_Interrupted):
            yield
    finally:
        polling.reset(token)
