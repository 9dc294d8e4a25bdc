"""How to make a `Program` in any process."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.lending.copies import Copies
from mcts_server.lending.programs.command import words_of
from mcts_server.lending.programs.program import FILES, Program


@dataclass(frozen=True)
class ProgramSpec(SimulatorSpec):
    """Its `source` is the command as it was typed. A worker must see the files that it names."""

    words: tuple[str, ...] = ()
    batch: bool = False
    patience: float | None = None
    copies: int = 1  # that make runs at once

    def build(self) -> Any:
        if self.copies > 1:
            return Copies(replace(self, copies=1).build, self.copies)
        return Program(self.words, self.batch, parameters=self.parameters, patience=self.patience)

    def declared(self) -> dict[str, bool]:
        """What stands in braces, but for the files of a batch job."""
        names = set(re.findall(r"\{([\w.]+)\}", " ".join(self.words))) - set(FILES)
        return dict.fromkeys(sorted(names), False)

    @property
    def digests(self) -> list[str]:
        """Of the program, and of the files that its command names."""
        found = []
        for path in map(Path, self.words):
            if path.is_absolute() and os.path.isfile(path):
                with path.open("rb") as file:
                    found.append(hashlib.file_digest(file, "sha256").hexdigest())
        return found


def program_spec(command: str, folder: str | Path = ".", **fields: Any) -> ProgramSpec:
    """The spec for a command whose paths start from `folder`."""
    return ProgramSpec(command, words=tuple(words_of(command, folder)), **fields)
