"""Starts a program's processes, ends one that hangs or floods, and leaves none running."""

import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.processes import descendants, kill_all, kill_on_close, marked
from mcts_server.simulators.deadline import POLL_SECONDS, present_check

_TAIL_BYTES, _TAIL_LINES = 2_000, 10


class Supervisor:
    """Has one process at a time, whose stderr it keeps in `log`.

    The caller waits by a plain read or `wait`, which is quick and works on any system. A thread
    looks on, and ends the wait by killing the process.
    """

    def __init__(self) -> None:
        self.log = TemporaryFile(buffering=0)  # noqa: SIM115 - `close` closes it
        self.process: Any = None
        self._mark = f"MCTS_PROGRAM_{uuid.uuid4().hex.upper()}"
        self._environment = {**os.environ, self._mark: "1"}
        self._check: Callable[[], None] | None = None  # during a wait
        self._fault: SimulatorError | None = None
        self._lifeline = os.pipe()  # only we hold its far end, which closes however we end
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self, words: Sequence[str], folder: str, stdin: Any, stdout: Any) -> None:
        """Launch the program in a process group of its own, which leaves Ctrl-C to us."""
        apart: dict[str, Any] = {"start_new_session": True, "pass_fds": self._lifeline[:1]}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        try:
            self.process = subprocess.Popen(
                words,
                bufsize=0,
                stdin=stdin,
                stdout=stdout,
                stderr=self.log,
                cwd=folder,
                env=self._environment,
                **apart,
            )
        except OSError as error:
            raise SimulatorError(f"the program could not be started: {error}") from None
        kill_on_close(self._lifeline[0], self.process.pid)

    def clear_log(self) -> None:
        """Forget what earlier runs wrote."""
        self.log.seek(0)
        self.log.truncate()

    @contextmanager
    def waiting(self, patience: float, output: Path | None = None) -> Iterator[None]:
        """Within this, the program is killed if it takes too long or writes too much."""
        started, in_time = time.monotonic(), present_check()

        def check() -> None:
            in_time()
            if time.monotonic() - started > patience:
                raise SimulatorError(
                    f"the program gave no answer in {patience:g} s, so it seems to hang. See that "
                    "it flushes its output. If it is only slow, ask for more patience"
                )
            self.check_sizes(output)

        self._check = check
        try:
            yield
        finally:
            self._check = None
            if self._fault:  # it is the cause of whatever else went wrong
                raise self._fault from None

    def check_sizes(self, output: Path | None) -> None:
        """Refuse a flood, in the log or in a file of turns."""
        check_size(os.fstat(self.log.fileno()).st_size, limits.PROGRAM_LOG_BYTES)
        with suppress(OSError):  # the file is yet to be made
            check_size(output.stat().st_size if output else 0, limits.PROGRAM_TURNS_BYTES)

    def _watch(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            if not (check := self._check):
                continue
            process = self.process
            try:
                check()
            except SimulatorError as fault:
                self._fault = fault
                self.kill()
            if process.stdout and process.poll() is not None:
                self.kill()  # what it started may hold its pipe open

    def kill(self) -> None:
        """Kill the process, and all that any of ours has started."""
        if process := self.process:
            started = descendants(process.pid) if process.poll() is None else []
            process.kill()
            kill_all([*started, *marked(self._mark)])
            process.wait()

    def close(self) -> None:
        """Kill them, and stop looking on."""
        self._closed.set()
        self.kill()
        self.log.close()
        for end in self._lifeline:
            os.close(end)


def check_size(size: int, limit: int) -> None:
    """Refuse more output than its limit."""
    if size > limit:
        raise SimulatorError(f"the program floods its output: the limit is {limit:,} bytes")


def ending(status: int) -> str:
    """How a process ended, in words."""
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


def last_lines(file: IO[bytes]) -> list[str]:
    """The end of what a program wrote."""
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return file.read(_TAIL_BYTES).decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
