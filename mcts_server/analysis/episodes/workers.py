"""Shares numbered episodes out: to this process, to others beside it, or to a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from mcts_server import limits
from mcts_server.errors import Error, InputError
from mcts_server.registry import registry

_BATCH_SECONDS = 0.1  # long enough to hide the cost of a task, short enough to lose to a kill
_BATCH_EPISODES = 1 << 15
_ALONE_SECONDS = 0.5  # work shorter than this is over before another process could start
_QUEUED = 3  # batches for each worker, so that none waits for the next
_HELD = 64  # finished batches that may wait behind a slow one
_CONNECT_SECONDS = 5
_JOIN_SECONDS = 60

Plugins = tuple[tuple[Path, bytes], ...]


class Job(Protocol):
    """Numbered episodes, each of which comes out the same wherever it is played."""

    @property
    def kind(self) -> Hashable:
        """Jobs of one kind take about as long for each episode."""

    def prepare(self) -> Callable[[int, int], Any]:
        """The function that plays the episodes from one number up to another."""


J = TypeVar("J", bound=Job)


class Workers:
    """`count` local processes, of which this is one; or the Dask cluster at `scheduler`."""

    def __init__(self, count: int = 1, scheduler: str | None = None) -> None:
        if not 1 <= count <= limits.WORKERS:
            raise InputError(f"workers must be from 1 to {limits.WORKERS}, not {count}")
        self._others, self._scheduler = count - 1, scheduler
        self._plugins = plugin_files()
        self._executor: futures.Executor | None = None
        self._slots: Callable[[], int] = lambda: 0
        self._losses: tuple[type[BaseException], ...] = (futures.BrokenExecutor,)
        self._batch: dict[Hashable, int] = {}
        self._prepared: Callable[..., Any] = lru_cache(4)(lambda job: job.prepare())
        self._pickled: Callable[..., bytes] = lru_cache(4)(_pickled)
        self._worked = 0.0
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def play(
        self, spans: Iterable[tuple[J, int, int]], stop: Callable[[], bool]
    ) -> Iterator[tuple[J, Any]]:
        """Play each job from one number up to another, until `stop()`. Batches come in order."""
        batches = self._cut(spans)
        waiting: deque[tuple[J, int, futures.Future]] = deque()
        while not stop():
            self._start()
            slots = self._slots()
            busy = [future for *_, future in waiting if not future.done()]
            room = len(waiting) < _HELD + 4 * slots
            shared = len(busy) < slots
            if room and (shared or not self._scheduler) and (batch := next(batches, None)):
                job, start, end = batch
                waiting.append((job, end - start, (self._send if shared else self._do)(*batch)))
            elif waiting:
                futures.wait(busy, _BATCH_SECONDS, futures.FIRST_COMPLETED)
            else:
                return
            while waiting and waiting[0][2].done():
                yield self._collect(*waiting.popleft())

    def _cut(self, spans: Iterable[tuple[J, int, int]]) -> Iterator[tuple[J, int, int]]:
        for job, start, stop in spans:
            while start < stop:
                end = min(stop, start + self._batch.get(job.kind, 1))
                yield job, start, end
                start = end

    def _do(self, job: Job, start: int, stop: int) -> futures.Future:
        future: futures.Future = futures.Future()
        result, seconds = _timed(self._prepared(job), start, stop)
        future.set_result((result, seconds))
        self._worked += seconds if self._batch else 0  # the first batch loads the machine code
        self._pace(job, stop - start, seconds)
        return future

    def _send(self, job: Job, start: int, stop: int) -> futures.Future:
        assert self._executor
        try:
            return self._executor.submit(_work, self._plugins, self._pickled(job), start, stop)
        except self._losses as error:
            raise _lost(error) from error

    def _collect(self, job: J, count: int, future: futures.Future) -> tuple[J, Any]:
        try:
            result, seconds = future.result()
        except self._losses as error:
            raise _lost(error) from error
        self._pace(job, count, seconds)
        return job, result

    def _pace(self, job: Job, count: int, seconds: float) -> None:
        fitting = int(count * _BATCH_SECONDS / max(seconds, 1e-6))
        self._batch[job.kind] = max(1, min(fitting, _BATCH_EPISODES))

    def _start(self) -> None:
        if self._executor:
            return
        if self._scheduler:
            self._connect(self._scheduler)
        elif self._others and self._worked > _ALONE_SECONDS:
            self._spawn()

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        pool = self._executor = futures.ProcessPoolExecutor(self._others, context, _serve_parent)
        self._stack.callback(_end, pool)
        started = [pool.submit(_load, self._plugins) for _ in range(self._others)]
        self._slots = lambda: _QUEUED * self._others if started[-1].done() else 0

    def _connect(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise Error("--scheduler needs Dask: pip install 'mcts-server[dask]'") from error
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"no Dask scheduler answers at {address}: {error}") from error
        self._stack.enter_context(client)
        try:
            client.wait_for_workers(1, _JOIN_SECONDS)
        except TimeoutError as error:
            raise Error(f"no worker has joined the Dask scheduler at {address}") from error
        self._executor = client.get_executor(pure=False)
        self._losses = (futures.CancelledError, distributed.KilledWorker)
        count = lru_cache(1)(lambda _second: _QUEUED * max(1, sum(client.nthreads().values())))
        self._slots = lambda: count(int(time.monotonic()))


def plugin_files() -> Plugins:
    """The plugin files that this process has loaded, with their content."""
    return tuple((path, path.read_bytes()) for path in registry().files)


def _pickled(job: Job) -> bytes:
    try:
        return pickle.dumps(job)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"the simulator cannot go to a worker: {error}. Use one worker") from error


def _lost(error: BaseException) -> Error:
    return Error(f"the workers were lost ({type(error).__name__}: {error}). Run it again")


def _end(pool: futures.ProcessPoolExecutor) -> None:
    """Stop the workers now: all that is wanted of them has been collected."""
    for process in list(pool._processes.values()):
        process.terminate()
    pool.shutdown()


def _timed(play: Callable[[int, int], Any], start: int, stop: int) -> tuple[Any, float]:
    began = time.perf_counter()
    return play(start, stop), time.perf_counter() - began


# The rest runs in a worker.

_LOADING = threading.Lock()
_loaded: Plugins = ()


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and never outlive it, however it is killed."""

    def follow() -> None:
        parent.join()
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def _load(plugins: Plugins) -> None:
    """Have just these plugins. A cluster's worker may hold older ones, or not see their files."""
    global _loaded
    import mcts_server.analysis.episodes.trials  # noqa: F401  (slow, so done before work is sent)

    with _LOADING:
        if plugins != _loaded:
            registry.cache_clear()
            _loaded = ()
            for path, content in plugins:
                if not (path.is_file() and path.read_bytes() == content):
                    path = Path(tempfile.mkdtemp(prefix="mcts-plugin-"), path.name)
                    path.write_bytes(content)
                registry().load_file(path)
            _loaded = plugins


@lru_cache(32)
def _prepared(plugins: Plugins, job: bytes, _thread: int) -> Callable[[int, int], Any]:
    _load(plugins)
    return pickle.loads(job).prepare()


def _work(plugins: Plugins, job: bytes, start: int, stop: int) -> tuple[Any, float]:
    return _timed(_prepared(plugins, job, threading.get_ident()), start, stop)
