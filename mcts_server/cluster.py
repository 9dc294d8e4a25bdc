"""A Dask cluster as an executor, whose workers get this process's plugin files."""

import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Any

from mcts_server.errors import Error
from mcts_server.processes import call_for_parent
from mcts_server.registry import registry

_CONNECT_SECONDS = 5
_JOIN_SECONDS = 60

Plugins = tuple[tuple[Path, bytes], ...]


def plugin_files() -> Plugins:
    """The plugin files that this process has loaded, with their content."""
    return tuple((path, path.read_bytes()) for path in registry().files)


class Cluster:
    """The workers of a Dask client, or of the scheduler at an address."""

    def __init__(self, client: Any) -> None:
        try:
            import distributed
        except ImportError as error:
            raise Error("a cluster needs Dask: pip install 'mcts-server[dask]'") from error
        self._owned = isinstance(client, str)
        self.client = client = _connect(distributed, client) if self._owned else client
        self.losses = CancelledError, distributed.KilledWorker
        self._executor, self._plugins = client.get_executor(pure=False), plugin_files()
        self._threads = lru_cache(1)(lambda _second: sum(client.nthreads().values()))

    def close(self) -> None:
        """Hang up, unless the client is the caller's own."""
        if self._owned:
            self.client.close()

    def threads(self) -> int:
        """How many tasks can run at once. The scheduler is asked once a second."""
        return max(1, self._threads(int(monotonic())))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """Call a function on a worker."""
        return self._executor.submit(_with_plugins, self._plugins, function, *arguments)

    def on_each(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Call a function on each worker that can still be reached."""
        if self.client.status == "running":
            self.client.run(function, *arguments, on_error="ignore")


def _connect(distributed: Any, address: str) -> Any:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"no Dask scheduler answers at {address}: {error}") from error
    try:
        client.wait_for_workers(1, _JOIN_SECONDS)
    except TimeoutError as error:
        client.close()
        raise Error(f"no worker has joined the Dask scheduler at {address}") from error
    return client


_LOADING = threading.Lock()
_loaded: Plugins = ()


def _with_plugins(plugins: Plugins, function: Callable[..., Any], *arguments: Any) -> Any:
    """Runs in a worker, which may hold older plugins, or not see their files."""
    global _loaded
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
    return call_for_parent(function, *arguments)
