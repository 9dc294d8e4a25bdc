"""A program that stays running, and answers each request on stdin with a turn on stdout."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from subprocess import PIPE, TimeoutExpired
from typing import Any

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.programs.supervisor import Supervisor, check_size, ending, last_lines
from mcts_server.lending.programs.turns import read_turn
from mcts_server.lending.values import to_json

_CHUNK = 2**16
_EXIT_SECONDS = 1.0  # for a program to end by itself, once its stdin is closed


class LineByLine:
    """One process, which is started by the first `reset`."""

    def __init__(self, words: Sequence[str], folder: str, patience: float) -> None:
        self._words, self._folder, self._patience = words, folder, patience
        self.supervisor = Supervisor()
        self.input: list[str] = []  # the requests of this run
        self._sent = 0  # of those
        self._answer = bytearray()  # the latest

    def reset(self, seed: int) -> Turn:
        self.input, self._sent = [], 0
        self.supervisor.clear_log()
        if self.supervisor.process is None:
            self.supervisor.start(self._words, self._folder, PIPE, PIPE)
        return self._ask({"reset": seed})

    def step(self, action: Any) -> Turn:
        return self._ask({"step": action})

    def reseed(self, seed: int) -> None:
        """It has no answer, so it goes with the next request."""
        self.input.append(to_json({"reseed": seed}))

    def last_output(self) -> list[str]:
        return last_lines(BytesIO(self._answer))

    def close(self) -> None:
        """Let the program end by itself, and then kill whatever is left."""
        if process := self.supervisor.process:
            with suppress(OSError, TimeoutExpired):
                process.stdin.close()
                process.wait(_EXIT_SECONDS)
        self.supervisor.close()
        if process:
            process.stdout.close()

    def _ask(self, request: dict[str, Any]) -> Turn:
        self.input.append(to_json(request))
        text = "\n".join(self.input[self._sent :]) + "\n"
        self._sent, process = len(self.input), self.supervisor.process
        with self.supervisor.waiting(self._patience):
            with suppress(OSError):  # it has ended, as reading will show
                process.stdin.write(text.encode())
            line, _, more = self._read().partition(b"\n")
        turn = read_turn(line)
        if more.strip():
            hint = ". A reseed has no answer" if text.count("\n") > 1 else " for one request"
            raise SimulatorError(f"the program wrote more than one line{hint}")
        return turn

    def _read(self) -> bytes:
        """All that the program has written, once that holds a whole line."""
        process, answer, chunk = self.supervisor.process, bytearray(), b""
        while b"\n" not in chunk:
            if not (chunk := process.stdout.read(_CHUNK)):
                raise SimulatorError(f"the program {ending(process.wait())} before it answered")
            chunk = chunk if answer else chunk.lstrip()
            answer += chunk
            self._answer = answer
            check_size(len(answer), limits.PROGRAM_TURNS_BYTES)
        return bytes(answer)
