"""How to make a `Program` in any process."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.lending.copies import Copies
from mcts_server.lending.programs.command import FILES, files_in, places
from mcts_server.lending.programs.program import Program
from mcts_server.validation import check_limit


@dataclass(frozen=True)
class ProgramSpec(SimulatorSpec):
    """Its `source` is the command. A worker must see its folder, and the files that it names."""

    source: str
    folder: str = "."
    batch: bool = False
    patience: float | None = None
    return_range: tuple[float, float] | None = None
    hindsight: bool = False
    copies: int = 1  # that make runs at once

    def build(self) -> Any:
        if self.copies > 1:
            copies = Copies(replace(self, copies=1).build, self.copies)
            copies.hindsight = self.hindsight
            return copies
        settings = {name: getattr(self, name) for name in ("parameters", "patience", "folder")}
        program = Program(self.source, self.batch, **settings)
        program.return_range, program.hindsight = self.return_range, self.hindsight
        return program

    def declared(self) -> dict[str, bool]:
        return {name: False for name in places([self.source]) if name not in FILES}


def digests(specs: Iterable[ProgramSpec], result: str) -> list[str]:
    """Of the programs, and of the files and folders that their commands name.

    A folder within those that holds a file called `result` is a study's output, and is left out.
    """
    found = []
    named = (path for spec in specs for path in files_in(spec.build().words, spec.folder).values())
    for path in dict.fromkeys(named):
        files = list(islice(_files(path, result, set()), limits.PROGRAM_FILES + 1))
        check_limit(
            f"files are in {path}, which a study must watch", len(files), limits.PROGRAM_FILES
        )
        for name in files:
            with open(name, "rb") as file:
                found.append(
                    name.removeprefix(path) + hashlib.file_digest(file, "sha256").hexdigest()
                )
    return found


def _files(path: str, result: str, visited: set[str]) -> Iterator[str]:
    if not os.access(path, os.R_OK):  # nor can the program read it
        return
    if os.path.isfile(path):
        yield path
    elif os.path.isdir(path) and (real := os.path.realpath(path)) not in visited:
        visited.add(real)
        names = set(os.listdir(path)) - {"__pycache__"}
        for name in () if result in names and len(visited) > 1 else sorted(names):
            yield from _files(os.path.join(path, name), result, visited)
