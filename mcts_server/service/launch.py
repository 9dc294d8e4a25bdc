"""A server in a child process, for the demo, the tests and the benchmarks."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mcts_server.errors import Error
from mcts_server.service.client import Client


@dataclass(frozen=True)
class LocalServer:
    """A running `mcts serve`."""

    address: str
    process: "subprocess.Popen[str]"
    log: Path

    def client(self) -> Client:
        """A client that ignores any credentials in the environment: they are for another server."""
        return Client(self.address, token="", ca="", cert="", key="")


@contextmanager
def local_server(*flags: str) -> Iterator[LocalServer]:
    """Run `mcts serve` on a free loopback port, set up by `flags` and not by the environment."""
    command = [sys.executable, "-m", "mcts_server", "serve", "--listen", "127.0.0.1:0", *flags]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MCTS_")}
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        with log.open("ab") as stderr:
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=stderr, env=environment, text=True
            )
        with process:
            try:
                assert process.stdout
                if not (line := process.stdout.readline()):
                    raise Error(f"the server did not start:\n{log.read_text()}")
                yield LocalServer(line.split()[-1], process, log)
            finally:
                process.terminate()
