"""`Program`, which runs a command on the caller's side."""

import os
import shlex
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from mcts_server.errors import InputError, SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.programs.command import FILES, Command, places, words_of
from mcts_server.lending.programs.supervisor import last_lines
from mcts_server.validation import check_patience

if TYPE_CHECKING:
    from mcts_server.lending.programs.batch import Batch
    from mcts_server.lending.programs.lines import LineByLine

PATIENCE = 60.0
_ONE_DECISION = "A search of a batch program tries one decision, and leaves the rest to its script."


class Program:
    """A lent simulator that is a program: line by line or, with `batch`, one launch for each run.

    `command` is text or a list of words. Each of `parameters` replaces its `{name}` there, and
    its paths start from `folder`. `patience` is the seconds allowed for one answer or launch.
    """

    return_range: tuple[float, float] | None = None
    hindsight = False

    def __init__(
        self,
        command: Command,
        batch: bool = False,
        *,
        parameters: Mapping[str, Any] | None = None,
        patience: float | None = None,
        folder: str | os.PathLike = ".",
    ) -> None:
        self._folder = os.path.abspath(folder)
        self.words, self.batch = words_of(command, parameters or {}, self._folder), batch
        if not batch and set(FILES) & set(places(self.words)):
            raise InputError("{input} and {output} are the files of a batch program: ask for batch")
        check_patience(patience)
        self.patience = patience or PATIENCE
        self.notes = [_ONE_DECISION] if batch else []
        self._running: Batch | LineByLine | None = None

    def reset(self, seed: int) -> Turn:
        """Run from the start to the first decision."""
        self._start()
        with self._asking() as running:
            return running.reset(seed)

    def step(self, action: Any) -> Turn:
        """Run to the next decision."""
        with self._asking() as running:
            return running.step(action)

    def reseed(self, seed: int) -> None:
        """Have the program replace its random streams."""
        with self._asking() as running:
            running.reseed(seed)

    def expect(self, actions: Sequence[Any], reseed: int | None = None, reseed_at: int = 0) -> None:
        """Say what a batch program's next run will do, so that it takes one launch."""
        self._start().expect(actions, reseed, reseed_at)

    def close(self) -> None:
        """End the program and all that it started. A later `reset` starts it again."""
        running, self._running = self._running, None
        if running:
            self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a process of its own."""
        return {**vars(self), "_running": None, "_end": None}

    def _start(self) -> Any:
        from mcts_server.lending.programs.batch import Batch  # pydantic is slow to import
        from mcts_server.lending.programs.lines import LineByLine

        if self._running is None:
            if self.batch:
                self._running = Batch(self.words, self._folder, self.patience)
            else:
                self._running = LineByLine(self.words, self._folder, self.patience)
            self._end = weakref.finalize(self, self._running.close)
        return self._running

    @contextmanager
    def _asking(self) -> Iterator["Batch | LineByLine"]:
        """After any fault the program's state is unknown, so it is ended."""
        if (running := self._running) is None:
            raise InputError("the program is not running: call reset(seed) first")
        try:
            yield running
        except BaseException as error:
            running.supervisor.kill()
            if isinstance(error, SimulatorError) and self._running:
                error.args = (f"{error}\n{self._evidence(running)}",)
            self.close()
            raise

    def _evidence(self, running: "Batch | LineByLine") -> str:
        sections = {
            "Its last output:": running.last_output(),
            "Its last messages:": last_lines(running.supervisor.log),
            f"To repeat this, give `{shlex.join(self.words)}` this input:": running.input,
        }
        return "\n".join("\n  ".join([title, *lines]) for title, lines in sections.items() if lines)
