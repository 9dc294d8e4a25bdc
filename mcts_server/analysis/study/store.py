"""Every episode that a study has played, in a SQLite file that survives a kill at any moment.

Format 1 had neither the table `design` nor `details`. It is read as it stands, and never added to.
Up to format 2, a course of orders applied to the study's `scenario`, wherever it was listed.
Up to format 3, a trial that failed ended the study, so there was no table `failures`; and a range
was rounded for any parameter whose default is an integer.
"""

import hashlib
import importlib.metadata
import json
import sqlite3
import sys
import traceback
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcts_server import __version__, hooks
from mcts_server.analysis.episodes.players import LoggedAction
from mcts_server.analysis.study import designs
from mcts_server.analysis.study.definition import STORE, Study
from mcts_server.analysis.study.designs import Slices
from mcts_server.errors import Error, InputError
from mcts_server.measures import Measures, joined
from mcts_server.samples import Sample

_FORMAT = 4
_TABLES = {
    "study": "fingerprint TEXT NOT NULL, release TEXT NOT NULL",
    "design": "slices TEXT NOT NULL",
    "batches": "trial TEXT, start INTEGER, stop INTEGER, returns BLOB, steps BLOB, openings TEXT",
    "details": "trial TEXT, start INTEGER, stop INTEGER, names TEXT, measures BLOB, kills BLOB",
    "failures": "trial TEXT, cause TEXT, traceback TEXT",
}
_TYPES = {"returns": "<f8", "steps": "<i4"}
_WAY_OUT = "Give another --out folder, or --restart to discard them"


class FirstChoice(NamedTuple):
    """The first choice of an episode, and how many times it was made before another was."""

    action: str
    switch: int | None

    @classmethod
    def of(cls, choices: Sequence[LoggedAction]) -> "FirstChoice":
        """How an episode with these choices opened."""
        first = choices[0].taken if choices else ""
        return cls(first, next((at for at, c in enumerate(choices) if c.taken != first), None))


class EpisodeStore:
    """The episodes of each trial, numbered from 0 with no gap."""

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database, self._folder = database, folder
        (self.format,) = database.execute("PRAGMA user_version").fetchone()
        if self.format > _FORMAT:
            raise InputError(
                f"{folder / STORE} is in format {self.format}, of a later release: upgrade"
            )
        if not self.format and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{folder / STORE} is not a study's: move it, or choose another --out")
        self._used = bool(self.format and database.execute("SELECT 1 FROM batches").fetchone())
        self.played_by: str | None = None  # the release, if its code was not this
        self.failures: dict[str, tuple[str, str]] = {}  # the cause and traceback, by trial

    @property
    def used_format(self) -> int | None:
        """That of its episodes, if it has any."""
        return self.format if self._used else None

    def design(self, slices: Slices, seed: int) -> Slices:
        """The hypercube that the episodes were played on, if it has the shape of this one."""
        if not (self._used and slices):
            return slices
        if self.format == 1:
            return designs.first_format(len(slices), len(slices[0]), seed)
        stored = json.loads(self._one("SELECT slices FROM design"))
        return stored if np.shape(stored) == np.shape(slices) else slices

    def claim(self, study: Study, restart: bool = False) -> None:
        """Go on with this study. The episodes must be its own, unless they are to be discarded."""
        release = f"{__version__} (code {_code_digest(study.module)})"
        if restart or not self._used:
            self._begin(study, release)
        elif self._one("SELECT fingerprint FROM study") != study.fingerprint:
            raise InputError(
                f"{self._folder} holds episodes of a different study: the study file has changed, "
                f"or a scenario, program, model or plugin that it uses. {_WAY_OUT}."
            )
        elif (stored := self._one("SELECT release FROM study")) != release:
            self.played_by = stored
            rows = self._database.execute("SELECT * FROM failures") if self.format > 3 else ()
            self.failures = {trial: (cause, trace) for trial, cause, trace in rows}
        else:
            self._database.execute("DELETE FROM failures")  # they are tried again

    def _begin(self, study: Study, release: str) -> None:
        execute = self._database.execute
        with self._transaction():
            for table, columns in _TABLES.items():
                execute(f"DROP TABLE IF EXISTS {table}")
                execute(f"CREATE TABLE {table} ({columns})")
            for table in "batches", "details":
                execute(f"CREATE UNIQUE INDEX ends_of_{table} ON {table} (trial, stop)")
            execute(f"PRAGMA user_version = {_FORMAT}")
            execute("INSERT INTO study VALUES (?, ?)", (study.fingerprint, release))
            execute("INSERT INTO design VALUES (?)", (json.dumps(study.slices),))
        self.format = _FORMAT

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN")
        with self._database:
            yield

    def _one(self, query: str, *values: Any) -> Any:
        return self._database.execute(query, values).fetchone()[0]

    def count(self, trial: str) -> int:
        """How many episodes of this trial there are."""
        return self._one("SELECT max(stop) FROM batches WHERE trial = ?", trial) or 0

    def require_current(self) -> None:
        """Refuse to go on with episodes that other code played."""
        if self.played_by:
            raise InputError(
                f"{self._folder} holds episodes of release {self.played_by}, and the model or the "
                f"search may now play them differently. {_WAY_OUT}."
            )

    def add(self, trial: str, runs: Sample) -> None:
        """Keep the next episodes of a trial."""
        start = self.count(trial)
        span = trial, start, start + len(runs)
        columns = [getattr(runs, name).astype(kind).tobytes() for name, kind in _TYPES.items()]
        openings = json.dumps(list(map(FirstChoice.of, runs.choices)))
        names, values = json.dumps(list(runs.measures)), np.array([*runs.measures.values()], "<f8")
        kills = zlib.compress(json.dumps(runs.kills).encode(), 1)
        with self._transaction():
            insert = "INSERT INTO {} VALUES (?, ?, ?, ?, ?, ?)".format
            self._database.execute(insert("batches"), (*span, *columns, openings))
            self._database.execute(insert("details"), (*span, names, values.tobytes(), kills))

    def fail(self, trial: str, error: Exception) -> None:
        """Keep the reason why a trial cannot be played."""
        if isinstance(error, Error):
            texts = str(error), ""
        else:
            texts = f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error))
        cause, trace = (text.encode(errors="backslashreplace").decode() for text in texts)
        self.failures[trial] = cause, trace
        if not self.played_by:
            self._database.execute("INSERT INTO failures VALUES (?, ?, ?)", (trial, cause, trace))

    def read(self, column: str, trial: str, start: int, stop: int) -> np.ndarray:
        """The `returns` or `steps` of some episodes."""
        batches = self._select(column, "batches", trial, start, stop)
        return np.concatenate([np.frombuffer(data, _TYPES[column])[part] for part, data in batches])

    def measures(self, trial: str, start: int, stop: int) -> Measures:
        """The measures of some episodes."""
        parts = []
        for part, text, data in self._select("names, measures", "details", trial, start, stop):
            names = json.loads(text)
            table = np.frombuffer(data, "<f8").reshape(len(names), -1 if names else 0)[:, part]
            measures = dict(zip(names, table, strict=True))
            if self.played_by and {"first_contact", "duration"} <= measures.keys():
                measures.setdefault("last_shot", measures["duration"])  # as 0.2.0 meant that
            parts.append((part.stop - part.start, measures))
        return joined(parts)

    def openings(self, trial: str, stop: int) -> Iterator[FirstChoice]:
        """How the first episodes opened."""
        for part, text in self._select("openings", "batches", trial, 0, stop):
            yield from (FirstChoice(*opening) for opening in json.loads(text)[part])

    def kills(self, trial: str, stop: int) -> Iterator[Sequence[Mapping[str, Any]]]:
        """The kills of each of the first episodes, as far as they were listed."""
        for part, data in self._select("kills", "details", trial, 0, stop):
            yield from json.loads(zlib.decompress(data))[part]

    def _select(self, columns: str, table: str, trial: str, start: int, stop: int) -> Iterator[Any]:
        """For each batch that has some of these episodes: which they are, and then `columns`."""
        if table == "details" and self.format == 1:
            return
        query = f"SELECT start, stop, {columns} FROM {table} WHERE trial=? AND stop>? ORDER BY stop"
        for first, last, *values in self._database.execute(query, (trial, start)):
            yield slice(max(start, first) - first, min(stop, last) - first), *values
            if last >= stop:
                return


@contextmanager
def open_store(folder: Path) -> Iterator[EpisodeStore]:
    """The store in `folder`, for this process alone."""
    path = folder / STORE
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode=EXCLUSIVE")
            store = EpisodeStore(database, folder)
            database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; BEGIN EXCLUSIVE; COMMIT"
            )
            yield store
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise Error(f"another study is running in {folder}") from error
        raise InputError(f"{path}: {error}. If it is damaged, delete it and run again") from error


def stored_format(folder: Path) -> int | None:
    """That of the episodes in `folder`, if it has any."""
    if not (folder / STORE).exists():
        return None
    with open_store(folder) as store:
        return store.used_format


@cache
def _code_digest(module: str) -> str:
    """Of the source of this package, of the installed plugins, and of the simulator's module."""
    plugins = (entry.module for entry in importlib.metadata.entry_points(group=hooks.GROUP))
    digest = hashlib.sha256()
    for package in sorted({name.partition(".")[0] for name in (__name__, module, *plugins)}):
        loaded = sys.modules.get(package)
        folders = map(Path, getattr(loaded, "__path__", ()))
        files = sorted(file for folder in folders for file in folder.rglob("*.py"))
        for file in files or [Path(getattr(loaded, "__file__", None) or "")]:
            digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()[:12]
