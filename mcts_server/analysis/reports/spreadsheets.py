"""CSV files that pandas, R and Excel open as they are, and in which users' text stays text."""

import codecs
import csv
import io
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mcts_server.outputs import writing
from mcts_server.terminal import printable

_ROWS = 4096  # held at once


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table atomically. Text that a spreadsheet would run gets an apostrophe in front."""
    cells = ([_inert(c) if isinstance(c, str) else c for c in row] for row in chain([header], rows))
    with writing(path) as file, tempfile.SpooledTemporaryFile(1 << 24) as body:
        is_ascii = True
        while batch := list(islice(cells, _ROWS)):
            csv.writer(buffer := io.StringIO()).writerows(batch)
            is_ascii &= (text := buffer.getvalue()).isascii()
            body.write(text.encode())
        # Excel takes UTF-8 for a legacy code page unless it is marked. Others prefer no mark.
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, file)


@lru_cache(1 << 14)
def _inert(text: str) -> str:
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
