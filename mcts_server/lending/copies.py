"""Copies of a simulator in other processes, on this machine or on a Dask cluster."""

import asyncio
import math
import multiprocessing
import pickle
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import cloudpickle

from mcts_server import limits
from mcts_server.cluster import Cluster
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.lending.driver import offers
from mcts_server.lending.programs.program import Program
from mcts_server.lending.protocol import Job, Opening, Trajectory
from mcts_server.lending.replica import Opened, Replica, agreed
from mcts_server.lending.values import same
from mcts_server.processes import CLOSE_SECONDS, ByValue, ProcessPool, at_end, cores
from mcts_server.simulators.deadline import OPEN_GRACE, POLL_SECONDS, RUN_GRACE, timer
from mcts_server.validation import check_patience

_TASK_SECONDS = 0.1  # of jobs in one task: well above what it costs to send one
_REPORT_SECONDS = 0.5  # past `patience`, for a program to be ended with its last lines
_ATTEMPTS = 3  # at work during which a process ends


class _Point(NamedTuple):
    """All that any worker needs to reach the present."""

    make: bytes
    patience: float | None
    seed: int
    history: tuple[Any, ...]


class Copies:
    """Copies of a simulator, each made by `make()` in a process of its own.

    Give it to a `Replay` in place of the simulator. There is one copy for each core, or for each
    worker of `cluster`, which is a Dask client or the address of a scheduler. Leaving `with`, or
    `close`, ends the processes, and so does the end of this one. `patience` is the seconds that
    they may stay silent before they are taken to hang.
    """

    slice_seconds = 0.5
    hindsight = False  # as on a simulator

    def __init__(
        self,
        make: Callable[[], Any],
        count: int | None = None,
        *,
        cluster: Any = None,
        patience: float | None = None,
    ) -> None:
        if not callable(make):
            raise InputError(
                f"copies need a function or class that makes a simulator, and {make!r} is neither"
            )
        if count is not None and not (isinstance(count, int) and count > 0):
            raise InputError(f"copies must be a whole number above 0, not {count!r}")
        if count and count > limits.ADVISOR_COPIES:
            raise LimitError(f"{count:,} copies are over the limit of {limits.ADVISOR_COPIES:,}")
        check_patience(patience)
        self._make, self._patience = make, patience
        self._point = _Point(pickle.dumps(ByValue(make)), patience, 0, ())
        self._opening: Opening | None = None
        self._shared: Opened | None = None  # by the one copy of a batch program that opens a run
        self._job_seconds = math.inf
        self._closed = False
        self._pool: ProcessPool | _ClusterPool | None = None
        self._cluster = None if cluster is None else Cluster(cluster)
        machines = max(1, len(self._cluster.client.nthreads())) if self._cluster else None
        self.copies = count or machines or cores()
        self._start_seconds = OPEN_GRACE * math.ceil(self.copies / (machines or cores()))

    def close(self) -> None:
        """Close each copy's model and end its processes, whatever they are doing."""
        self._closed = True
        try:
            self._end_processes(CLOSE_SECONDS)
        finally:
            if self._cluster:
                self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        point = self._point._replace(seed=seed, history=tuple(history))
        if self._opening and same(point[2:], self._point[2:]):
            return self._opening._replace(steps=0)
        self._point, self._opening = point, None
        numbers = [(number,) for number in range(self.copies)]
        try:
            answers = self._map(_open, numbers)
        except ModuleNotFoundError as missing:  # as with a module that was loaded from its file
            self._point = point._replace(make=_with_code(self._make, missing))
            answers = self._map(_open, numbers)
        self._opening = agreed([opening for opening, _ in answers if opening])
        self._shared = answers[0][1]
        return self._opening

    def run(self, jobs: Sequence[Job]) -> list[Trajectory]:
        assert self._opening is not None
        fair = math.ceil(len(jobs) / self.copies)
        size = max(1, min(fair, int(_TASK_SECONDS / self._job_seconds)))
        shares = [jobs[at : at + size] for at in range(0, len(jobs), size)]
        done = self._map(_run, [(self._opening, self._shared, share) for share in shares])
        self._job_seconds = max(sum(seconds for _, seconds in done) / max(len(jobs), 1), 1e-7)
        return [trajectory for trajectories, _ in done for trajectory in trajectories]

    def put_back(self) -> int:
        """No run goes on in a copy, so there is nothing to put back."""
        return 0

    def _map(self, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """A task can be done twice, so a process that is killed costs nothing but time."""
        check = timer(self._start_seconds + (self._patience or 0) if work is _open else 0)
        for _ in range(_ATTEMPTS):
            if self._closed:
                raise InputError("these copies have been closed")
            patience = self._patience or math.inf
            if work is _open or not self._pool:
                patience += self._start_seconds
            pool = self._pool = self._pool or self._new_pool()
            try:
                futures = [pool.submit(work, self._point, *task) for task in tasks]
                return _results(futures, check, patience)
            except BaseException as error:  # the runs in hand may never end
                self._end_processes(RUN_GRACE)
                if not isinstance(error, BrokenExecutor):
                    raise
        raise SimulatorError(
            f"a copy's process ended in the middle of a run, {_ATTEMPTS} times over. The simulator "
            "may exit, crash or run out of memory"
        )

    def _new_pool(self) -> "ProcessPool | _ClusterPool":
        return _ClusterPool(self._cluster) if self._cluster else ProcessPool(self.copies)

    def _end_processes(self, seconds: float) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close(seconds)


def _results(futures: list[Future], check: Callable[[], None], patience: float) -> list[Any]:
    waiting, heard = set(futures), time.monotonic()
    while waiting:
        check()
        if time.monotonic() - heard > patience + _REPORT_SECONDS:
            raise SimulatorError(
                f"the simulator gave no answer in {patience:g} s, so it seems to hang. "
                "If it is only slow, ask for more patience"
            )
        done, waiting = wait(waiting, POLL_SECONDS, FIRST_COMPLETED)
        for future in done:
            future.result()  # raises its error now, since another task may hang
            heard = time.monotonic()
    return [future.result() for future in futures]


def _with_code(make: Callable[[], Any], missing: ModuleNotFoundError) -> bytes:
    """`make`, pickled with the code of a module that the workers cannot import."""
    modules = [m for name, m in sys.modules.items() if f"{name}.".startswith(f"{missing.name}.")]
    with ExitStack() as registered:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(make)
        except (pickle.PicklingError, TypeError):
            raise missing from None


class _ClusterPool:
    """A process beside each worker of a Dask cluster, since a worker's threads cannot be ended."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._name = cluster, uuid.uuid4().hex

    def submit(self, *call: Any) -> Future:
        return self._cluster.submit(_forward, self._name, *call)

    def close(self, seconds: float) -> None:
        self._cluster.on_each(_close, self._name, seconds)


# What follows runs in Dask's workers.
_POOLS = threading.Lock()


@lru_cache(8)
def _pool(name: str) -> ProcessPool:
    multiprocessing.current_process().daemon = False  # or it could not start a process
    return ProcessPool(1)


def _forward(name: str, *call: Any) -> Any:
    with _POOLS:
        pool = _pool(name)
    return pool.submit(*call).result()


async def _close(name: str, seconds: float) -> None:
    with _POOLS:
        pool = _pool(name)
    await asyncio.to_thread(pool.close, seconds)


# What follows runs in the copies' processes.


@cache
def _replica(make: bytes, patience: float | None) -> Replica:
    simulator = pickle.loads(make)()
    if patience and isinstance(simulator, Program):
        simulator.patience = patience
    if offers(simulator, "close"):
        at_end.callback(simulator.close)
    return Replica(simulator)


def _open(point: _Point, number: int) -> tuple[Opening | None, Opened | None]:
    """Each opening of a batch program costs a launch, so the first copy's serves for all."""
    replica = _replica(point.make, point.patience)
    if replica.batch and number:
        return None, None
    opening = replica.open(point.seed, point.history)
    return opening, replica.opened() if replica.batch else None


def _run(
    point: _Point, expected: Opening, shared: Opened | None, jobs: Sequence[Job]
) -> tuple[list[Trajectory], float]:
    """The trajectories, and the seconds that they took. This worker may be new to the run."""
    replica = _replica(point.make, point.patience)
    if shared:
        replica.adopt(shared)
    opening = replica.open(point.seed, point.history)
    agreed([expected, opening])
    started = time.perf_counter()
    first, *others = [replica.do(job) for job in jobs]  # `map` hides a StopIteration
    first = first._replace(repeated=first.repeated + opening.steps)
    return [first, *others], time.perf_counter() - started
