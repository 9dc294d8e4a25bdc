"""Shares numbered episodes out: to this process, to others beside it, or to a Dask cluster."""

import gc
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import lru_cache
from typing import Self

from mcts_server import limits
from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.episodes.progress import ProgressMeter, Stopped
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.cluster import Cluster
from mcts_server.errors import Error
from mcts_server.options import Watch
from mcts_server.processes import ByValue, ProcessPool, exit_as_error
from mcts_server.samples import Sample
from mcts_server.validation import whole_number

_BATCH_SECONDS = 0.05  # long enough to hide the cost of a task, short enough to wait for a cancel
_BATCH_EPISODES = 1 << 15
_ALONE_SECONDS = 0.5  # work shorter than this is over before another process could start
_QUEUED = 3  # batches for each worker, so that none waits for the next
_HELD = 64  # finished batches that may wait behind a slow one

Span = tuple[Trial, int, int]
"""The episodes of a trial from one number up to another."""


class Workers:
    """`count` local processes, of which this is one; or the Dask cluster at `scheduler`."""

    def __init__(self, count: int = 1, scheduler: str | None = None) -> None:
        self._others = whole_number("workers", count, 1, limits.WORKERS) - 1
        self._scheduler = scheduler
        self._executor: Cluster | ProcessPool | None = None
        self._started: list[futures.Future] = []
        self._losses: tuple[type[BaseException], ...] = (futures.BrokenExecutor,)
        self._batch: dict[Hashable, int] = {}
        self._worked = 0.0
        self.players = lru_cache(8)(Trial.players)
        # The name keeps a worker from using a simulator that it built for some earlier work.
        self._packed = lru_cache(8)(lambda trial: pickle.dumps((uuid.uuid4(), ByValue(trial))))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if isinstance(self._executor, Cluster):
            self._executor.on_each(_forget)
        if self._executor:
            self._executor.close()

    def play(
        self,
        spans: Iterable[Span],
        meter: ProgressMeter,
        on_failure: Callable[[Trial, Exception], None] | None = None,
    ) -> Iterator[tuple[Trial, Sample]]:
        """Play the spans in batches, which come in order, until the meter raises `Stopped`.

        With `on_failure`, a trial that raises an error is given up, and the others go on.
        """
        failed: set[Trial] = set()
        batches = (span for span in self._cut(spans) if span[0] not in failed)
        waiting: deque[tuple[Trial, futures.Future]] = deque()
        while True:
            meter()
            slots = self._slots()
            busy = [future for _, future in waiting if not future.done()]
            room, shared = len(waiting) < _HELD + 4 * slots, len(busy) < slots
            if room and (shared or not self._scheduler) and (span := next(batches, None)):
                waiting.append((span[0], self._send(*span) if shared else self._do(*span, meter)))
            elif waiting:
                futures.wait(busy, _BATCH_SECONDS, futures.FIRST_COMPLETED)
            else:
                return
            while waiting and waiting[0][1].done():
                trial, future = waiting.popleft()
                if trial in failed:
                    continue
                with self._explaining_losses():
                    try:
                        runs, seconds = future.result()
                    except Exception as error:
                        if not on_failure or isinstance(error, self._losses):
                            raise
                        failed.add(trial)
                        on_failure(trial, error)
                        continue
                self._pace(trial, runs, seconds)
                meter.advance(len(runs))
                yield trial, runs

    def _cut(self, spans: Iterable[Span]) -> Iterator[Span]:
        for trial, start, stop in spans:
            while start < stop:
                end = min(stop, start + self._batch.get(_kind(trial), 1))
                yield trial, start, end
                start = end

    def _do(self, trial: Trial, start: int, stop: int, watch: Watch) -> futures.Future:
        future: futures.Future = futures.Future()
        try:
            with exit_as_error():
                runs, seconds = _timed(trial, self.players(trial), start, stop, watch)
        except Stopped:
            raise
        except Exception as error:
            future.set_exception(error)
            return future
        self._worked += seconds if self._batch else 0  # the first batch loads the machine code
        self._pace(trial, runs, seconds)
        future.set_result((runs, seconds))
        return future

    def _send(self, trial: Trial, start: int, stop: int) -> futures.Future:
        assert self._executor
        with self._explaining_losses():
            return self._executor.submit(_work, self._packed(trial), start, stop)

    def _pace(self, trial: Trial, runs: Sample, seconds: float) -> None:
        fitting = int(len(runs) * _BATCH_SECONDS / max(seconds, 1e-6))
        self._batch[_kind(trial)] = max(1, min(fitting, _BATCH_EPISODES))

    def _slots(self) -> int:
        """How many batches may be with other processes, which are started when they are needed."""
        if self._scheduler and not self._executor:
            self._executor = cluster = Cluster(self._scheduler)
            self._losses = cluster.losses
        elif self._others and not self._executor and self._worked > _ALONE_SECONDS:
            self._executor = pool = ProcessPool(self._others)
            self._started = [pool.submit(_import) for _ in range(self._others)]
        if isinstance(self._executor, Cluster):
            return _QUEUED * self._executor.threads()
        return _QUEUED * sum(future.done() for future in self._started)

    @contextmanager
    def _explaining_losses(self) -> Iterator[None]:
        try:
            yield
        except self._losses as error:
            cause = f"{type(error).__name__}: {error}"
            raise Error(f"the workers were lost ({cause}). Run it again") from error


def _kind(trial: Trial) -> Hashable:
    """Trials of one kind take about as long for each episode."""
    return type(trial).__name__, trial.policy, trial.opponent, trial.options


def _timed(
    trial: Trial, players: Players, start: int, stop: int, watch: Watch | None = None
) -> tuple[Sample, float]:
    began = time.perf_counter()
    return trial.play(players, start, stop, watch), time.perf_counter() - began


# The rest runs in a worker.


def _import() -> None:
    """Finding this function imports its module, which is slow, and so done before work is sent."""


@lru_cache(32)
def _unpacked(packed: bytes, _thread: int) -> tuple[Trial, Players]:
    _, trial = pickle.loads(packed)
    return trial, trial.players()


def _forget() -> None:
    """Dask's workers live on, and a lent program ends only with the last reference to it."""
    _unpacked.cache_clear()
    gc.collect()


def _work(packed: bytes, start: int, stop: int) -> tuple[Sample, float]:
    return _timed(*_unpacked(packed, threading.get_ident()), start, stop)
