"""Every episode that a study has played, in a SQLite file that survives a kill at any moment."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import numpy as np

from mcts_server.analysis.episodes.trials import Batch, Opening
from mcts_server.errors import Error, InputError

FILE = "episodes.sqlite"
_FORMAT = 1
_SCHEMA = (
    "CREATE TABLE study (fingerprint TEXT NOT NULL, release TEXT NOT NULL)",
    """CREATE TABLE batches (trial TEXT, start INTEGER, stop INTEGER,
                             returns BLOB, steps BLOB, openings TEXT)""",
    "CREATE UNIQUE INDEX ends ON batches (trial, stop)",
    f"PRAGMA user_version = {_FORMAT}",
)
_TYPES = {"returns": "<f8", "steps": "<i4"}
_WAY_OUT = "Give another --out folder, or --restart to discard them"


class Ledger:
    """The episodes of each trial, numbered from 0 with no gap."""

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database, self._folder = database, folder
        (self._release,) = database.execute("SELECT release FROM study").fetchone()
        self._current = self._release == version("mcts-server")

    def count(self, trial: str) -> int:
        """How many episodes of this trial there are."""
        query = "SELECT max(stop) FROM batches WHERE trial = ?"
        return self._database.execute(query, (trial,)).fetchone()[0] or 0

    def add(self, trial: str, batch: Batch) -> None:
        """Keep the next episodes of a trial."""
        if not self._current:
            raise InputError(
                f"{self._folder} holds episodes of release {self._release}, which this one may "
                f"play differently. {_WAY_OUT}."
            )
        start = self.count(trial)
        columns = [getattr(batch, name).astype(kind).tobytes() for name, kind in _TYPES.items()]
        row = trial, start, start + len(batch.returns), *columns, json.dumps(batch.openings)
        self._database.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)", row)

    def read(self, column: str, trial: str, start: int, stop: int) -> np.ndarray:
        """The `returns` or `steps` of some episodes."""
        pieces = [
            np.frombuffer(content, _TYPES[column])[part]
            for content, part in self._batches(column, trial, start, stop)
        ]
        return np.concatenate(pieces)

    def openings(self, trial: str, stop: int) -> Iterator[Opening]:
        """How the first episodes opened."""
        for content, part in self._batches("openings", trial, 0, stop):
            yield from (Opening(*opening) for opening in json.loads(content)[part])

    def _batches(
        self, column: str, trial: str, start: int, stop: int
    ) -> Iterator[tuple[bytes, slice]]:
        query = f"SELECT start, stop, {column} FROM batches WHERE trial=? AND stop>? ORDER BY stop"
        for first, last, content in self._database.execute(query, (trial, start)):
            yield content, slice(max(start - first, 0), stop - first)
            if last >= stop:
                return


@contextmanager
def open_ledger(folder: Path, fingerprint: str, restart: bool = False) -> Iterator[Ledger]:
    """The ledger in `folder`, for this process alone. It must be of the same study, or new."""
    path = folder / FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as database:
            for setting in ("locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=NORMAL"):
                database.execute(f"PRAGMA {setting}")
            _claim(database, folder, fingerprint, restart)
            yield Ledger(database, folder)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise Error(f"another study is running in {folder}") from error
        raise InputError(f"{path}: {error}. If it is damaged, delete it and run again") from error


def _claim(database: sqlite3.Connection, folder: Path, fingerprint: str, restart: bool) -> None:
    database.execute("BEGIN EXCLUSIVE")
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > _FORMAT:
        raise InputError(f"{folder / FILE} is in format {found}, of a later release: upgrade")
    for statement in () if found else _SCHEMA:
        database.execute(statement)
    if restart or not database.execute("SELECT 1 FROM batches LIMIT 1").fetchone():
        database.execute("DELETE FROM batches")
        database.execute("DELETE FROM study")
        database.execute("INSERT INTO study VALUES (?, ?)", (fingerprint, version("mcts-server")))
    elif database.execute("SELECT fingerprint FROM study").fetchone() != (fingerprint,):
        raise InputError(
            f"{folder} holds episodes of a different study: the study file has changed, or a "
            f"scenario, model or plugin that it uses. {_WAY_OUT}."
        )
    database.execute("COMMIT")
