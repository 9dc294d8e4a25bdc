"""Reads the user's own design: a CSV file with a column for each factor, and a row a point."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.files import read_bytes
from mcts_server.numerals import number_readings, read_number
from mcts_server.validation import check_limit, check_range, naming

_TRUTHS = {"true": True, "false": False}


def read_design(path: Path, is_whole: Callable[[str], bool]) -> dict[str, list[Any]]:
    """Each factor's value at each point. `is_whole` says which factors take whole numbers."""
    data = read_bytes(path, limits.DESIGN_BYTES)
    with naming(path.name):
        columns, separator = _columns(data)
        texts = {text for cells in columns.values() for text in cells.values()}
        marks = {mark for found in map(number_readings, texts) if len(found) == 1 for mark in found}
        mark = marks.pop() if len(marks) == 1 else "." if separator == "," else None
        return {name: _values(name, cells, mark, is_whole(name)) for name, cells in columns.items()}


def _columns(data: bytes) -> tuple[dict[str, dict[int, str]], str]:
    """The text of each cell, by column and row number; and what separates them."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text: save it as CSV UTF-8") from None
    text = re.sub(r'\A"?sep=."?[,;\t]*(\r\n?|\n)', "", text)  # a hint to Excel, which hides it
    # No factor has one of these in its name, so the first row shows which is in use.
    separator = (re.findall(r"\A\s*[^,;\t\r\n]*([,;\t])", text.strip("\r\n")) or ";")[0]
    lines = io.StringIO(text, newline="")
    rows: dict[int, dict[int, str]] = {}
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)):
            if cells := {at: cell.strip() for at, cell in enumerate(row, 1) if cell.strip()}:
                rows[number + 1] = cells
            check_limit("points", len(rows) - 1, limits.STUDY_POINTS)
            check_limit("columns", len(cells), limits.STUDY_FACTORS)
    except csv.Error as error:
        raise InputError(f"{error}. Is a quotation mark left open?") from None
    if len(rows) < 2:
        raise InputError("it needs a row of the factors' names, and then a row for each point")
    names = rows.pop(min(rows))
    columns: dict[str, dict[int, str]] = {}
    for number, cells in rows.items():
        for at in sorted(cells.keys() - names.keys()):
            raise InputError(f"row {number}, column {at}: the first row gives this column no name")
    for at, name in names.items():
        if name in columns:
            raise InputError(f"two columns are named {name!r:.60}")
        columns[name] = {number: cells.get(at, "") for number, cells in rows.items()}
    return columns, separator


def _values(name: str, cells: Mapping[int, str], mark: str | None, whole: bool) -> list[Any]:
    """If one cell is a number, all must be."""
    numeric, values = any(map(number_readings, cells.values())), list[Any]()
    for number, text in cells.items():
        with naming(f"row {number}, column {name:.60}"):
            if not text:
                raise InputError("the cell is empty")
            values.append(read_number(text, mark) if numeric else _TRUTHS.get(text.lower(), text))
            if numeric:
                check_range("a number", values[-1], -1e300, 1e300)
            if numeric and whole and not values[-1].is_integer():
                raise InputError(f"a whole number is needed, but found {text!r:.40}")
    return list(map(int, values)) if numeric and all(map(float.is_integer, values)) else values
