"""Work counted in iterations, so that a run cut short by the clock can be repeated exactly.

The clock and the watch decide only *where* the work stops, and only between steps. What the steps
are depends on the problem, the seed and the threads alone.
"""

import time

from mcts_server import Progress, Watch


class Spent(Exception):
    """The budget has run out, or no better schedule exists."""


class Budget:
    """So many iterations, in at most so many seconds from `started`."""

    def __init__(
        self, iterations: int, seconds: float | None, watch: Watch | None, started: float
    ) -> None:
        self.done = 0
        self.iterations, self._seconds, self._watch = iterations, seconds, watch
        self._stopped = False
        self._started = started

    @property
    def seconds(self) -> float:
        """The time used."""
        return time.perf_counter() - self._started

    def look(self, underway: int = 0) -> bool:
        """Report progress, with `underway` iterations not yet counted. Return whether to stop."""
        done, seconds = self.done + underway, self.seconds
        fraction = max(done / self.iterations, seconds / self._seconds if self._seconds else 0.0)
        told = self._watch and self._watch(Progress(done, min(fraction, 1.0), seconds))
        self._stopped = self._stopped or bool(told) or fraction >= 1
        return self._stopped

    def left(self) -> int:
        """The iterations that the next step may take. If there are none, raise `Spent`."""
        if self.look():
            raise Spent
        return self.iterations - self.done

    def spend(self, iterations: int) -> None:
        """Count a step that is of no use unless it is taken whole, or else raise `Spent`."""
        left = self.left()
        self.done += min(iterations, left)
        if iterations > left:
            raise Spent
