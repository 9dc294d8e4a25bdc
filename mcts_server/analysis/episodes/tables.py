"""`runs.csv` and `kills.csv`: a row for each run, and for each kill."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from mcts_server import engagement
from mcts_server.analysis.reports.spreadsheets import write_csv
from mcts_server.samples import Sample

FILES = "runs.csv", "kills.csv"
_OF_RUNS = "run", "return", "steps"


class RunTables:
    """Collects runs on disk. `labels` name the first columns, which say what a run was of."""

    def __init__(self, labels: Sequence[str] = ()) -> None:
        self._labels = labels
        self._measures: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._batches = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._batches.close()

    def add(self, labels: Sequence[Any], runs: Sample) -> None:
        """Take in the next runs that have these labels. Each such series is numbered from 1."""
        first = 1 + self._counts[series := repr(labels)]
        self._counts[series] += len(runs)
        self._measures |= dict.fromkeys(runs.measures)
        pickle.dump((labels, first, replace(runs, choices=())), self._batches)

    def save(self, folder: str | Path) -> None:
        """Write both files."""
        runs, kills = (Path(folder, name) for name in FILES)
        write_csv(runs, header(self._labels, _OF_RUNS, list(self._measures)), self._runs())
        write_csv(kills, header(self._labels, ("run", *engagement.KILL_COLUMNS)), self._kills())

    def _read(self) -> Iterator[tuple[Sequence[Any], int, Sample]]:
        self._batches.seek(0)
        while self._batches.peek(1):
            yield pickle.load(self._batches)

    def _runs(self) -> Iterator[Sequence[Any]]:
        for labels, first, runs in self._read():
            count = len(runs)
            measures = (runs.measures.get(name, np.full(count, np.nan)) for name in self._measures)
            columns = map(_cells, (first + np.arange(count), runs.returns, runs.steps, *measures))
            yield from ((*labels, *row) for row in zip(*columns, strict=True))

    def _kills(self) -> Iterator[Sequence[Any]]:
        cells = itemgetter(*engagement.KILL_COLUMNS)
        for labels, first, runs in self._read():
            for run, log in enumerate(runs.kills, first):
                yield from ((*labels, run, *cells(kill)) for kill in log)


def header(labels: Sequence[str], fixed: Sequence[str], measures: Sequence[str] = ()) -> list[str]:
    """Names for columns, among which a user's label or measure never repeats another."""
    named = [f"{name} (measure)" if name in fixed else name for name in measures]
    taken = {*fixed, *named}
    return [*(f"{name} (varied)" if name in taken else name for name in labels), *fixed, *named]


def _cells(values: np.ndarray) -> list[Any]:
    """Counts are written as whole numbers, and NaN as nothing."""
    cells, whole = values.astype(object), (values == np.trunc(values)) & (abs(values) < 2**53)
    cells[whole], cells[np.isnan(values)] = values[whole].astype(np.int64), None
    return cells.tolist()
