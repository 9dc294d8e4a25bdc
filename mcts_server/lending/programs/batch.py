"""A program that is launched for each run: it reads one job, and writes all the turns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError, SimulatorError
from mcts_server.lending.contract import Turn
from mcts_server.lending.programs.command import files_in, filled, places
from mcts_server.lending.programs.supervisor import Supervisor, ending, last_lines
from mcts_server.lending.programs.turns import read_turn
from mcts_server.lending.values import first_difference, index_of, same, to_json
from mcts_server.processes import temporary_prefix


class BatchJob(NamedTuple):
    """What the program reads."""

    seed: int = 0
    actions: tuple[Any, ...] = ()
    reseed: int | None = None
    reseed_at: int = 0

    def reseeding(self, step: int) -> tuple[int, int] | None:
        """The reseed that a step comes after, if any."""
        reseeded = self.reseed is not None and self.reseed_at <= step
        return (self.reseed or 0, self.reseed_at) if reseeded else None


class Batch:
    """Steps through the turns of the last launch, and launches again when a step leaves them."""

    def __init__(self, words: Sequence[str], folder: str, patience: float) -> None:
        self._words, self._patience = words, patience
        self._links = {name: path for name, path in files_in(words, folder).items() if name != path}
        self.supervisor = Supervisor()
        self._expected = BatchJob()  # what the next run will probably do
        self._launched = self._asked = BatchJob()  # what this run was given, and has done so far
        self._turns: list[Turn] = []
        self._output: list[str] = []
        self._removal: Thread | None = None  # of the last run's folder

    @property
    def input(self) -> list[str]:
        return [to_json(self._launched._asdict())]

    def expect(self, actions: Sequence[Any], reseed: int | None, reseed_at: int) -> None:
        self._expected = BatchJob(0, tuple(actions), reseed, reseed_at)

    def reset(self, seed: int) -> Turn:
        job, self._expected = self._expected._replace(seed=seed), BatchJob()
        self._asked = BatchJob(seed)
        if not self._has_played(job):
            self._turns = self._launch(job)
        return self._turns[0]

    def _has_played(self, job: BatchJob) -> bool:
        """Whether a job only spells out more of the last run. The same job is a test of it."""
        given = len(self._launched.actions)
        more = list(job.actions[given:])
        defaults = [turn.default for turn in self._turns[given : len(job.actions)]]
        start = job._replace(actions=job.actions[:given])
        return bool(more) and same(start, self._launched) and same(more, defaults)

    def reseed(self, seed: int) -> None:
        step = len(self._asked.actions)
        if self._asked.reseeding(step - 1):
            raise InputError("a batch program reseeds at one step only: use the algorithm auto")
        self._asked = self._asked._replace(reseed=seed, reseed_at=step)

    def step(self, action: Any) -> Turn:
        step, launched = len(self._asked.actions), self._launched
        turn = self._turns[step]
        if index_of(action, turn.actions) < 0:
            raise InputError(f"{action!r} is not among the actions {turn.actions!r}")
        self._asked = asked = self._asked._replace(actions=(*self._asked.actions, action))
        taken = launched.actions[step] if step < len(launched.actions) else turn.default
        if not same(taken, action) or launched.reseeding(step) != asked.reseeding(step):
            earlier, self._turns = self._turns[: step + 1], self._launch(asked)
            for how in filter(None, map(first_difference, self._turns, earlier)):
                raise SimulatorError(f"the program does not repeat itself: {how}")
        return self._turns[step + 1]

    def last_output(self) -> list[str]:
        return self._output

    def close(self) -> None:
        self.supervisor.close()
        self._await_removal()

    @contextmanager
    def _new_folder(self) -> Iterator[str]:
        """Removing one can wait on the disk for longer than a launch, so the next run goes on."""
        folder = TemporaryDirectory(prefix=temporary_prefix("mcts-run"), ignore_cleanup_errors=True)
        try:
            yield folder.name
        finally:
            self._await_removal()
            self._removal = Thread(target=folder.cleanup)
            self._removal.start()

    def _await_removal(self) -> None:
        if self._removal:
            self._removal.join()

    def _launch(self, job: BatchJob) -> list[Turn]:
        self._launched, self._output = job, []
        with self._new_folder() as folder:
            source, output = Path(folder, "input.json"), Path(folder, "output.jsonl")
            source.write_text(f"{self.input[0]}\n")
            try:
                status = self._run(folder, source, output)
                if not output.is_file():
                    raise SimulatorError(f"the program {ending(status)}, and wrote no {{output}}")
                with output.open("rb") as lines:
                    return _turns(lines, job, status)
            except BaseException:
                self.supervisor.kill()  # before its folder goes
                if output.is_file():
                    with output.open("rb") as file:
                        self._output = last_lines(file)
                raise

    def _run(self, folder: str, source: Path, output: Path) -> int:
        """Returns the exit status. A file that the command does not name is stdin or stdout."""
        supervisor = self.supervisor
        supervisor.clear_log()
        for name, path in self._links.items():
            try:
                Path(folder, name).symlink_to(path)
            except OSError as error:
                raise InputError(f"write {name} as ./{name}, if it is a path: {error}") from None
        words = filled(self._words, {"input": str(source), "output": str(output)})
        with ExitStack() as files:
            stdin: Any = DEVNULL
            stdout: Any = supervisor.log
            if "input" not in places(self._words):
                stdin = files.enter_context(source.open("rb", buffering=0))
            if "output" not in places(self._words):
                stdout = files.enter_context(output.open("wb", buffering=0))
            supervisor.start(words, folder, stdin, stdout)
        with supervisor.waiting(self._patience, output):
            status = supervisor.process.wait()
        supervisor.check_sizes(output)
        return status


def _turns(lines: Iterable[bytes], job: BatchJob, status: int) -> list[Turn]:
    """The turns of a run, as far as the job's actions were legal: they may have been a guess."""
    turns: list[Turn] = []
    for step, line in enumerate(filter(bytes.strip, lines)):
        if step > limits.STEPS:
            raise SimulatorError(f"the program wrote over the limit of {limits.STEPS:,} turns")
        if turns and not turns[-1].actions:
            raise SimulatorError("the program wrote more after a turn without actions")
        turns.append(turn := read_turn(line))
        if step < len(job.actions) and index_of(job.actions[step], turn.actions) < 0:
            return turns
        if turn.actions and turn.default is None:
            raise SimulatorError(f"turn {step} has no default, which a batch program must give")
    if status:
        raise SimulatorError(f"the program {ending(status)}")
    if not turns or turns[-1].actions:
        raise SimulatorError("the program ended before it had written a turn without actions")
    return turns
