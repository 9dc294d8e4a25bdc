"""Worker processes, for the server, for studies and for the copies of a lent simulator.

A worker has its parent's plugins, leaves Ctrl-C to its parent, and never outlives it. Nor does
what a worker starts. It does not run the user's script again: what the script defines, lambdas too,
is sent by value.
"""

import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.context import SpawnProcess
from multiprocessing.util import Finalize
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

import cloudpickle
import psutil

from mcts_server.errors import InputError, SimulatorError
from mcts_server.registry import registry

CLOSE_SECONDS = 10.0  # ample for `at_end`
_POLL_SECONDS = 0.2
_POOL = "MCTS_POOL_"
_STARTING = threading.Lock()
_ENDING = threading.Lock()

at_end = ExitStack()
"""In a worker of a pool: what to close before the worker ends."""


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ByValue:
    """Goes to another process, and arrives as `value`, even if that holds a lambda."""

    def __init__(self, value: object) -> None:
        try:
            self._pickled = cloudpickle.dumps(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(f"the simulator cannot go to another process: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)


@contextmanager
def exit_as_error() -> Iterator[None]:
    """Keep a simulator's `sys.exit()` from ending its caller, as if all had gone well."""
    try:
        yield
    except SystemExit as error:
        raise SimulatorError(f"the simulator called sys.exit({error.code!r})") from error


def call_for_parent(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function. What it raises can go to another process, with its message and traceback."""
    try:
        with exit_as_error():
            return function(*args, **kwargs)
    except BaseException as error:
        sendable: Exception = SimulatorError(f"{type(error).__name__}: {error}")
        with suppress(Exception):
            copy = pickle.loads(cloudpickle.dumps(error))
            if isinstance(copy, Exception) and str(copy) == str(error):
                sendable = copy
        sendable.add_note(f"In a worker process:\n{traceback.format_exc()}")
    raise sendable  # out here, so that it does not refer to the original


class Worker(SpawnProcess):
    """A `multiprocessing.Process`. Its `args` may hold sockets, connections and `ByValue`s."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # This is unpickled first, since the arguments may be of a plugin's classes.
        self._settle = _Settle(registry().files)
        super().__init__(*args, **kwargs)

    def start(self) -> None:
        with _STARTING:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script

    def run(self) -> None:
        _end_with_parent()
        super().run()


class _Settle:
    """Unpickling this sets a new worker up."""

    def __init__(self, plugins: list[Path]) -> None:
        self._plugins = plugins

    def __reduce__(self) -> tuple[Any, ...]:
        return _settle, (self._plugins,)


def _settle(plugins: list[Path]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for plugin in plugins:
        registry().load_file(plugin)


def kill_on_close(pipe: int, group: int) -> None:
    """Have Linux kill a process group when the far end of a pipe closes, even in a native call."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    if sys.platform == "linux":
        os.setsid()
        kill_on_close(parent.sentinel, os.getpid())

    def follow() -> None:
        parent.join()
        _exit(1)

    threading.Thread(target=follow, daemon=True).start()


def _exit(status: int) -> None:
    kill_all(descendants(os.getpid()))
    os._exit(status)


def descendants(pid: int) -> list[psutil.Process]:
    """All that a process has started, and that those have."""
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def marked(mark: str) -> Iterator[psutil.Process]:
    """The processes that have inherited a variable. Orphans are nobody's descendants."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if mark in process.environ():
                yield process


def temporary_prefix(name: str) -> str:
    """For a temporary folder. If a worker is killed and leaves one, its pool removes it."""
    return "-".join([name, *(mark for mark in os.environ if mark.startswith(_POOL)), ""])


def kill_all(processes: list[psutil.Process]) -> None:
    """Kill those that are still running."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class ProcessPool(Executor):
    """An executor of `count` workers, which are started at the first call.

    Leaving `with` ends them at once, with any work that they still have. A thread waits for each
    worker, since on Windows one thread, and so a `ProcessPoolExecutor`, can wait for only 61.
    """

    def __init__(self, count: int) -> None:
        self._count, self._threads = count, ThreadPoolExecutor(count)
        self._workers: list[Worker] = []
        self._idle: SimpleQueue[tuple[Worker, Any]] = SimpleQueue()
        self._lock = threading.Lock()
        self._mark = f"{_POOL}{uuid.uuid4().hex.upper()}"
        self._ending, self._alive = multiprocessing.Pipe(duplex=False)
        Finalize(self, _end, (self._workers, self._alive, self._mark), exitpriority=0)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        work = pickle.dumps(ByValue((function, args, kwargs)))
        with self._lock:
            if self._alive.closed:
                raise BrokenExecutor("the workers have been ended")
            while len(self._workers) < self._count:
                near, far = multiprocessing.Pipe()
                with far:
                    worker = Worker(target=_serve, args=(far, self._ending, self._mark))
                    worker.start()
                self._workers.append(worker)
                self._idle.put((worker, near))
            return self._threads.submit(self._call, work)

    def _call(self, work: bytes) -> Any:
        worker, pipe = self._idle.get()
        try:
            pipe.send_bytes(work)
            while not pipe.poll(_POLL_SECONDS):
                if not worker.is_alive():  # a process of its own may hold the pipe open
                    raise EOFError
            answer = pipe.recv_bytes()
        except (EOFError, OSError):
            raise BrokenExecutor("a worker's process ended") from None
        finally:
            self._idle.put((worker, pipe))
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result

    def close(self, seconds: float = 0) -> None:
        """End the workers and all that they started, after at most `seconds` for `at_end`."""
        with self._lock:
            self._threads.shutdown(wait=False, cancel_futures=True)
            _end(self._workers, self._alive, self._mark, seconds)

    def __exit__(self, *_: object) -> None:
        self.close()


def _end(workers: list[Any], alive: Any, mark: str, seconds: float = CLOSE_SECONDS) -> None:
    alive.close()
    deadline = time.monotonic() + seconds
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
        if worker.is_alive():
            started = descendants(worker.pid)
            worker.kill()
            kill_all(started)
            worker.join()
    if workers:
        kill_all(list(marked(mark)))
        for folder in Path(tempfile.gettempdir()).glob(f"*-{mark}-*"):
            shutil.rmtree(folder, ignore_errors=True)
    workers.clear()


# The rest runs in a worker of a pool.


def _serve(pipe: Any, ending: Any, mark: str) -> None:
    def finish_if_busy() -> None:
        wait([ending])
        time.sleep(_POLL_SECONDS)  # a model is best closed by the thread that made it
        _finish()

    os.environ[mark] = "1"
    threading.Thread(target=finish_if_busy, daemon=True).start()
    with suppress(EOFError, OSError):
        while ending not in wait([pipe, ending]):
            work = pipe.recv_bytes()
            try:
                answer = call_for_parent(_answer, work)
            except Exception as error:
                answer = cloudpickle.dumps((None, error))
            pipe.send_bytes(answer)
    _finish()


def _answer(work: bytes) -> bytes:
    function, args, kwargs = pickle.loads(work)
    return pickle.dumps(ByValue((function(*args, **kwargs), None)))


def _finish() -> None:
    with _ENDING:
        try:
            at_end.close()
        except BaseException:
            traceback.print_exc()
        finally:
            _exit(0)
