"""Worker processes, for the server, for studies and for the copies of a lent simulator.

A worker has its parent's plugins, leaves Ctrl-C to its parent, and never outlives it. It does not
run the user's script again: what the script defines, lambdas too, is sent by value.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from mcts_server.errors import InputError
from mcts_server.registry import registry

_STARTING = threading.Lock()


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


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    if sys.platform == "linux":
        import fcntl

        # The kernel kills us when the parent's end of this pipe closes, even in a native call.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def follow() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


class _Context(SpawnContext):
    Process = Worker


class ProcessPool(ProcessPoolExecutor):
    """An executor of `count` workers, each started when it is first needed.

    Leaving `with`, or `close`, ends them at once, with any work that they still have.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count, _Context())

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(_call, ByValue((function, args, kwargs)))

    def close(self) -> None:
        for worker in list((self._processes or {}).values()):
            worker.kill()
        self.shutdown()

    def __exit__(self, *_: object) -> None:
        self.close()


def _call(work: Any) -> ByValue:
    function, args, kwargs = work
    return ByValue(function(*args, **kwargs))
