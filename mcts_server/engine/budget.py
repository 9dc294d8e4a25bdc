"""Spends a search's budget in slices, between which it looks at the clock and tells the watch."""

import math
import time
from typing import Protocol

from mcts_server.options import Options, Progress, Watch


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
    size, last = stride, time.perf_counter()
    while True:
        asked = min(search.iterations + size, budget)
        search.advance(asked - search.iterations)
        now, done = time.perf_counter(), search.iterations
        nodes = search.nodes / options.max_nodes if options.max_nodes else 0.0
        fraction = max(done / budget, (now - started) / deadline, nodes)
        finished = done < asked or fraction >= 1
        stopped = watch and watch(Progress(done, 1.0 if finished else fraction, now - started))
        if finished or stopped:
            return
        span = min(search.slice_seconds, started + deadline - now)
        size = int(size * min(32.0, span / max(now - last, 1e-9)))
        size, last = max(stride, size - size % stride), now
