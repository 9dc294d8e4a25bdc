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
from mcts_server.processes import descendants, kill_all
from mcts_server.service.client import Client


@dataclass(frozen=True)
class LocalServer:
    """A running `mcts serve`."""

    address: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def client(self) -> Client:
        """A client that ignores any credentials in the environment: they are for another server."""
        return Client(self.address, token="", ca="", cert="", key="")


@contextmanager
def local_server(*flags: str) -> Iterator[LocalServer]:
    """Run `mcts serve` on a free loopback port, set up by `flags` and not by the environment."""
    command = [sys.executable, "-m", "mcts_server", "serve", "--listen", "127.0.0.1:0", *flags]
    command.append(f"--end-with={os.getpid()}")
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MCTS_")}
    # Windows deletes no file that is open, and a virus scanner may have opened the log.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder, "server.log")
        with log.open("ab") as stderr:
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=stderr, env=environment
            )
        try:
            assert process.stdout
            if not (line := process.stdout.readline()):
                raise Error(f"the server did not start:\n{log.read_text('utf-8', 'replace')}")
            yield LocalServer(line.split()[-1].decode(), process, log)
        finally:
            _stop(process)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End a server and all that it started. On Windows, `terminate` gives it no time to do that."""
    started = descendants(process.pid) if process.poll() is None else []
    process.terminate()
    process.wait()
    kill_all(started)
    process.communicate()  # they share its stdout, which closes when the last has gone
