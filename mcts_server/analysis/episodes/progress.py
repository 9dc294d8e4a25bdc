"""The progress of work that is made of many runs."""

import time

from mcts_server.errors import Error
from mcts_server.options import Progress, Watch


class Meter:
    """Reports progress, and ends the work when the watch says so."""

    def __init__(self, watch: Watch | None) -> None:
        self._watch, self._began = watch, time.perf_counter()
        self.done, self.fraction = 0, 0.0

    def __call__(self, _inner: Progress | None = None) -> None:
        progress = Progress(self.done, self.fraction, time.perf_counter() - self._began)
        if self._watch and self._watch(progress):
            raise Error("the analysis was stopped before it had ended")
