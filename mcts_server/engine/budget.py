"""Spends a search's budget in slices, between which it looks at the clock and tells the watch."""

import math
from contextlib import nullcontext
from typing import Protocol

from mcts_server.native.listeners import clock
from mcts_server.options import Options, Progress, Watch
from mcts_server.simulators.interrupts import interruptible

_POLL_SECONDS = 0.02  # within one long run


class Search(Protocol):
    """Work whose result depends on the count of its iterations, however they were sliced."""

    slice_seconds: float
    stride: int  # the fewest iterations worth asking for at once

    @property
    def iterations(self) -> int:
        """Done so far."""

    @property
    def nodes(self) -> int:
        """Kept so far."""

    def advance(self, iterations: int) -> None:
        """Iterate so many times; fewer only if there is no more to do."""


def spend(search: Search, options: Options, watch: Watch | None, started: float) -> None:
    """Advance a search until a budget runs out, it has no more to do, or the watch stops it."""
    budget, stride, deadline = options.most_iterations, search.stride, options.seconds or math.inf
    size, last, told = stride, clock(), started

    def must_stop(exhausted: bool) -> bool:
        nonlocal told
        told, done = clock(), search.iterations
        nodes = search.nodes / options.max_nodes if options.max_nodes else 0.0
        fraction = max(done / budget, (told - started) / deadline, nodes)
        finished = exhausted or (fraction >= 1 and done > 0)
        progress = Progress(done, 1.0 if finished else min(fraction, 1.0), told - started)
        return bool(watch and watch(progress)) or finished

    def must_leave() -> bool:
        return clock() - told > _POLL_SECONDS and must_stop(False)

    # Threads that were stopped at different counts could not be repeated.
    with interruptible(must_leave) if options.threads == 1 else nullcontext():
        while True:
            asked = min(search.iterations + size, budget)
            search.advance(asked - search.iterations)
            if must_stop(search.iterations < asked):
                return
            span = min(search.slice_seconds, started + deadline - told)
            size = int(size * min(32.0, span / max(told - last, 1e-9)))
            size, last = max(stride, size - size % stride), told
