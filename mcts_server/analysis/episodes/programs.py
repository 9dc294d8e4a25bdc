"""How to make a `Program` in any process."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.lending.copies import Copies
from mcts_server.lending.programs.command import FILES, files_in, places
from mcts_server.lending.programs.program import Program


@dataclass(frozen=True)
class ProgramSpec(SimulatorSpec):
    """Its `source` is the command. A worker must see its folder, and the files that it names."""

    source: str
    folder: str = "."
    batch: bool = False
    patience: float | None = None
    return_range: tuple[float, float] | None = None
    copies: int = 1  # that make runs at once

    def build(self) -> Any:
        if self.copies > 1:
            return Copies(replace(self, copies=1).build, self.copies)
        settings = {name: getattr(self, name) for name in ("parameters", "patience", "folder")}
        program = Program(self.source, self.batch, **settings)
        program.return_range = self.return_range
        return program

    def declared(self) -> dict[str, bool]:
        return {name: False for name in places([self.source]) if name not in FILES}


def digests(specs: Iterable[ProgramSpec]) -> list[str]:
    """Of the programs, and of the files that their commands name."""
    found = []
    named = (path for spec in specs for path in files_in(spec.build().words, spec.folder).values())
    for path in dict.fromkeys(named):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return found
