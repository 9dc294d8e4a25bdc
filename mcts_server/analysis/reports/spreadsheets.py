"""CSV files in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mcts_server.files import write_atomically


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table atomically. Text that a spreadsheet would run gets an apostrophe in front."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    text = buffer.getvalue()
    # Excel takes UTF-8 for a legacy code page unless it is marked; other readers prefer no mark.
    write_atomically(path, text if text.isascii() else "\ufeff" + text)


def _inert(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + cell if runs else cell
