"""The progress of work that is made of many runs."""

import time

from mcts_server.errors import Error
from mcts_server.options import Progress, Watch


class Stopped(Error):
    """The watch asked for the work to end."""


class ProgressMeter:
    """Reports progress, and raises `Stopped` when the watch says so.

    It is itself a watch, for the searches within the work.
    """

    def __init__(self, watch: Watch | None, total: int = 0) -> None:
        self._watch, self._began = watch, time.perf_counter()
        self.done, self.total, self.fraction = 0, total, 0.0

    def advance(self, runs: int) -> None:
        """Count some runs of the `total` as done."""
        self.done += runs
        self.fraction = self.done / self.total

    def __call__(self, _inner: Progress | None = None) -> None:
        progress = Progress(self.done, self.fraction, time.perf_counter() - self._began)
        if self._watch and self._watch(progress):
            raise Stopped("the analysis was stopped before it had ended")
