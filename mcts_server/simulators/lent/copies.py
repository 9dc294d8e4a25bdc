"""Copies of a simulator in other processes, on this machine or on a Dask cluster."""

import math
import pickle
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, NamedTuple, Self

import cloudpickle

from mcts_server import limits
from mcts_server.errors import Error, InputError, LimitError, SimulatorError
from mcts_server.processes import ByValue, ProcessPool, cores
from mcts_server.simulators.lent.follower import Follower, agreed
from mcts_server.simulators.lent.protocol import Job, Opening, Trajectory
from mcts_server.simulators.lent.runs import global_generators_kept
from mcts_server.simulators.lent.values import same

_TASK_SECONDS = 0.1  # of jobs in one task: well above what it costs to send one
_ATTEMPTS = 3  # at work during which a process ends
_CONNECT_SECONDS = 20


class _Point(NamedTuple):
    """All that any worker needs to reach the present."""

    owner: str  # tells apart the `Copies` that share a cluster
    make: bytes
    seed: int
    history: tuple[Any, ...]


class Copies:
    """Copies of a simulator, each made by `make()` in a process of its own.

    Give it to a `Replay` in place of the simulator. There is one copy for each core, or for each
    worker of `cluster`, which is a Dask client or the address of a scheduler. Leaving `with`, or
    `close`, ends the processes, and so does the end of this one.
    """

    slice_seconds = 0.5

    def __init__(
        self, make: Callable[[], Any], count: int | None = None, *, cluster: Any = None
    ) -> None:
        if not callable(make):
            raise InputError(
                f"copies need a function or class that makes a simulator, and {make!r} is neither"
            )
        if count is not None and not (isinstance(count, int) and count > 0):
            raise InputError(f"copies must be a whole number above 0, not {count!r}")
        if count and count > limits.ADVISOR_COPIES:
            raise LimitError(f"{count:,} copies are over the limit of {limits.ADVISOR_COPIES:,}")
        self._make = make
        self._point = _Point(uuid.uuid4().hex, pickle.dumps(ByValue(make)), 0, ())
        self._opening: Opening | None = None
        self._job_seconds = math.inf
        self._resources = ExitStack()
        self._local, self._closed = cluster is None, False
        if cluster is None:
            self.copies = count or cores()
            self._executor: Executor = self._resources.enter_context(ProcessPool(self.copies))
        else:
            client = self._connect(cluster) if isinstance(cluster, str) else cluster
            self.copies = count or max(1, len(client.nthreads()))
            self._executor = client.get_executor(pure=False)

    def close(self) -> None:
        """End the copies at once, whatever they are doing."""
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        point = self._point._replace(seed=seed, history=tuple(history))
        if self._opening and same(point[2:], self._point[2:]):
            return self._opening._replace(steps=0)
        self._point, self._opening = point, None
        try:
            openings = self._map(_open, [()] * self.copies)
        except ModuleNotFoundError as missing:  # as with a module that was loaded from its file
            self._point = point._replace(make=_with_code(self._make, missing))
            openings = self._map(_open, [()] * self.copies)
        self._opening = agreed(openings)
        return self._opening

    def run(self, jobs: Sequence[Job]) -> list[Trajectory]:
        assert self._opening is not None
        fair = math.ceil(len(jobs) / self.copies)
        size = max(1, min(fair, int(_TASK_SECONDS / self._job_seconds)))
        shares = [jobs[at : at + size] for at in range(0, len(jobs), size)]
        done = self._map(_run, [(self._opening, share) for share in shares])
        self._job_seconds = max(sum(seconds for _, seconds in done) / max(len(jobs), 1), 1e-7)
        return [trajectory for trajectories, _ in done for trajectory in trajectories]

    def put_back(self) -> int:
        """No run goes on in a copy, so there is nothing to put back."""
        return 0

    def _map(self, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """A task can be done twice, so a process that is killed costs nothing but time."""
        for _ in range(_ATTEMPTS):
            if self._closed:
                raise InputError("these copies have been closed")
            futures = []
            try:
                futures += [self._executor.submit(work, self._point, *task) for task in tasks]
                return [future.result() for future in futures]
            except BrokenExecutor:
                self._replace_processes()
            except KeyboardInterrupt:  # the run in hand may never end
                self._replace_processes()
                raise
            finally:
                for future in futures:
                    future.cancel()
        raise SimulatorError(
            f"a copy's process ended in the middle of a run, {_ATTEMPTS} times over. The simulator "
            "may exit, crash or run out of memory"
        )

    def _replace_processes(self) -> None:
        if self._local and not self._closed:  # Dask replaces its own
            self._resources.close()
            self._executor = self._resources.enter_context(ProcessPool(self.copies))

    def _connect(self, address: str) -> Any:
        try:
            import distributed
        except ImportError as error:
            raise Error("a cluster needs Dask: pip install 'mcts-server[dask]'") from error
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"no Dask scheduler answers at {address}: {error}") from error
        return self._resources.enter_context(client)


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


# What follows runs in the workers. A Dask worker has threads, but a model may have global state.
_ONE_AT_A_TIME = threading.Lock()


@lru_cache(4)
def _follower(owner: str, make: bytes) -> Follower:
    return Follower(pickle.loads(make)())


def _open(point: _Point) -> Opening:
    with _ONE_AT_A_TIME, global_generators_kept():
        return _follower(point.owner, point.make).open(point.seed, point.history)


def _run(point: _Point, expected: Opening, jobs: Sequence[Job]) -> tuple[list[Trajectory], float]:
    """The trajectories, and the seconds that they took. This worker may be new to the run."""
    with _ONE_AT_A_TIME, global_generators_kept():
        follower = _follower(point.owner, point.make)
        opening = follower.open(point.seed, point.history)
        agreed([expected, opening])
        started = time.perf_counter()
        first, *others = map(follower.do, jobs)
        first = first._replace(repeated=first.repeated + opening.steps)
        return [first, *others], time.perf_counter() - started
