"""How long a search waits for a lent simulator, which may hang or seek a matching seed for ever."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mcts_server.errors import SimulatorError

POLL_SECONDS = 0.05
RUN_GRACE = 1.0  # seconds past the deadline, so that the last runs of a sound copy can end
OPEN_GRACE = 10.0  # the least for reaching the present, since a copy may first have to start

_deadline = ContextVar("deadline", default=math.inf)
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)
_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


class Abandoned(SimulatorError):
    """A lender will wait no longer for its jobs. The search ends with what it has."""


@contextmanager
def time_limit(seconds: float | None, cancelled: threading.Event | None = None) -> Iterator[None]:
    """Within this, lenders give up soon after `seconds`, and as soon as `cancelled` is set."""
    deadline = min(_deadline.get(), time.monotonic() + (seconds or math.inf))
    tokens = _deadline.set(deadline), _cancelled.set(cancelled or _cancelled.get())
    try:
        yield
    finally:
        _deadline.reset(tokens[0])
        _cancelled.reset(tokens[1])


@contextmanager
def checked_by(check: Callable[[], None]) -> Iterator[None]:
    """Within this, `present_check` gives a `timer` to a simulator that can be ended in mid-run."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def present_check() -> Callable[[], None]:
    """What raises `Abandoned` once the time for the work in hand is up."""
    return _check.get()


def run_seconds() -> float:
    """How long runs that start now may take."""
    return max(_deadline.get() - time.monotonic(), 0) + RUN_GRACE


def timer(least: float = 0) -> Callable[[], None]:
    """For work that starts now: a function that raises `Abandoned` once its time is up."""
    allowed, started, cancelled = max(run_seconds(), least), time.monotonic(), _cancelled.get()
    if least:
        fault = (
            "reached the present which, the first time, includes playing 100 steps past it twice. "
            "If it is only slow, raise `patience`"
        )
    else:
        fault = (
            "finished its runs. It may hang or, if it has no reseed(), find too few seeds that "
            "match the history. If it is only slow, raise `seconds`"
        )

    def check() -> None:
        if cancelled and cancelled.is_set():
            raise Abandoned("the search has ended")
        if time.monotonic() - started > allowed:
            raise Abandoned(f"time ran out: after {allowed:.1f} s, the simulator had not {fault}")

    return check
