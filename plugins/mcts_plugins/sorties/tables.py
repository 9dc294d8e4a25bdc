"""CSV files and workbooks as rows of cells, and the numbers and ids in those cells."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath
from typing import Any

from bs4 import UnicodeDammit

from mcts_server import Document, InputError, LimitError, limits, number_readings, read_number

_NAMES = {
    "missions": "missions",
    "mission": "missions",
    "md": "missions",
    "platforms": "platforms",
    "platform": "platforms",
    "performance": "performance",
    "perform": "performance",
    "sites": "sites",
    "site": "sites",
}
_SEPARATORS = ",;\t|"
_UNCALCULATED = "this formula has no result. Open the workbook in a spreadsheet and save it"


class _Unreadable(InputError):
    """Stands in a table for a cell, and is raised if the cell is needed."""


@dataclass(frozen=True)
class InputRow:
    """A row that is not empty, without its empty cells on the right. An empty cell is ""."""

    number: int
    cells: list[Any]

    def __getitem__(self, column: int) -> Any:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class InputTable:
    """One file or sheet."""

    name: str  # for messages
    rows: list[InputRow]
    marks: set[str] = field(default_factory=set)  # the decimal marks that its numbers show

    def error(self, row: InputRow, column: str, cause: str) -> InputError:
        """The error for one cell."""
        return InputError(f"{self.name}, row {row.number}, column {column}: {cause}")

    def learn_marks(self, cells: Iterable[Any]) -> None:
        """Note the decimal marks of those numbers that can be read in only one way."""
        for text in {cell for cell in cells if isinstance(cell, str)}:
            if "," in text or ("." in text and "." not in self.marks):
                readings = number_readings(text)
                self.marks.update(readings if len(readings) == 1 else ())

    def number(self, row: InputRow, at: int, column: str) -> float:
        """The number in a cell."""
        cell = row[at]
        if type(cell) in (int, float):
            value = float(cell) if abs(cell) < 1e300 else math.inf
        elif not (text := text_of(cell)):
            raise self.error(row, column, "a number is needed, but the cell is empty")
        else:
            try:
                value = read_number(text, min(self.marks) if len(self.marks) == 1 else None)
            except InputError as error:
                raise self.error(row, column, str(error)) from None
        if not abs(value) <= limits.SCHEDULE_NUMBER:
            raise self.error(row, column, f"{value:g} is beyond ±{limits.SCHEDULE_NUMBER:g}")
        return value


def is_number(cell: Any) -> bool:
    """Whether a cell holds a number, however it is spelled."""
    return isinstance(cell, int | float) or (isinstance(cell, str) and bool(number_readings(cell)))


def text_of(cell: Any) -> str:
    """A cell as an id. A spreadsheet may hold the id 7 as the number 7.0."""
    if isinstance(cell, _Unreadable):
        raise cell
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def key_of(cell: Any) -> str:
    """A name without its letter case, spacing, or a unit in brackets."""
    return re.sub(r"\([^()]*\)$|\[[^][]*\]$|[\s_-]", "", str(cell)[:200]).casefold()


def read_tables(documents: Sequence[Document]) -> dict[str, InputTable]:
    """The tables of some CSV files, or else of one workbook, by their usual names."""
    if sum(len(document.data) for document in documents) > limits.SCHEDULE_BYTES:
        raise LimitError(f"the tables are larger than the limit of {limits.SCHEDULE_BYTES:,} bytes")
    paths = [(PurePath(document.name), document) for document in documents]
    texts = [(path.stem, d) for path, d in paths if path.suffix.lower() in (".csv", ".tsv")]
    files = _chosen(texts) if any(key_of(stem) in _NAMES for stem, _ in texts) else []
    books = [document for document in documents if document.data.startswith(b"PK")]
    if files:
        found = [(name, read_csv(document)) for name, document in files]
    elif len(books) == 1:
        found = _read_workbook(books[0])
    else:
        given = ", ".join(document.name for document in documents[:5]) or "an empty folder"
        raise InputError(
            f"{given}: expected one .xlsx workbook, or a folder with missions.csv, platforms.csv "
            "and performance.csv"
        )
    tables: dict[str, InputTable] = {}
    for name, table in found:
        if tables.setdefault(name, table) is not table:
            raise InputError(f"{tables[name].name} and {table.name} both give the {name}: keep one")
    for name in ("missions", "platforms", "performance"):
        if name not in tables:
            lack = f"{name}.csv is missing" if files else f"{books[0].name} has no sheet {name!r}"
            raise InputError(f"{lack}. The tables are missions, platforms, performance and sites")
    return tables


def _chosen(titled: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """The files or sheets that are tables of a problem, each with its usual name."""
    chosen = [(_NAMES[key_of(title)], item) for title, item in titled if key_of(title) in _NAMES]
    if "sites" not in dict(chosen):  # this table is optional, so a slip in its name would be silent
        for title, _ in titled:
            if re.search("(?<![a-z])(site|bases|farp)", title.casefold()):
                raise InputError(
                    f"if {title!r} is the table of sites, rename it sites. If not, move it away"
                )
    return chosen


def _table(name: str, lines: Iterable[Sequence[Any]]) -> InputTable:
    rows, size = [], 0
    for number, line in enumerate(lines, 1):
        size += len(line) + 1
        if size > limits.SCHEDULE_CELLS:
            raise LimitError(f"{name}: more than the limit of {limits.SCHEDULE_CELLS:,} cells")
        cells = [c.strip() if isinstance(c, str) else "" if c is None else c for c in line]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            rows.append(InputRow(number, cells))
    return InputTable(name, rows)


def read_csv(document: Document) -> InputTable:
    """A file of text, with cells between commas, semicolons, tabs or bars."""
    saved = UnicodeDammit(document.data or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = saved.unicode_markup or ""
    if "\0" in text or saved.contains_replacement_characters:
        raise InputError(f"{document.name}: not text. Save it as CSV UTF-8")
    if sum(map(text.count, _SEPARATORS + "\n")) > 2 * limits.SCHEDULE_CELLS:
        raise LimitError(f"{document.name}: more than the limit of {limits.SCHEDULE_CELLS:,} cells")

    def lines(text: str, separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)

    def fit(separator: str) -> int:
        """Only the true separator leaves cells that are numbers."""
        return sum(is_number(c.strip()) for line in lines(text[:20_000], separator) for c in line)

    try:
        separator = max(_SEPARATORS, key=fit)
        table = _table(document.name, lines(text, separator))
    except csv.Error as error:
        raise InputError(f"{document.name}: {error}. Is a quotation mark left open?") from error
    if separator == ",":
        table.marks.add(".")
    return table


def _read_workbook(document: Document) -> list[tuple[str, InputTable]]:
    from openpyxl import load_workbook

    def opened(results: bool) -> Any:
        return load_workbook(io.BytesIO(document.data), read_only=True, data_only=results)

    try:
        _admit_workbook(document)
        parts = zipfile.ZipFile(io.BytesIO(document.data))
        stale = b'fullCalcOnLoad="1"' in parts.read("xl/workbook.xml")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            found, results = [], opened(results=True)
            for name, sheet in _chosen([(s.title, s) for s in opened(results=False).worksheets]):
                title = f"{document.name}, sheet {sheet.title}"
                lines = _calculated(title, sheet, results[sheet.title], stale)
                found.append((name, _table(title, lines)))
            return found
    except InputError:
        raise
    except Exception as error:  # openpyxl lets out whatever a damaged part happens to cause
        raise InputError(f"{document.name}: not a readable .xlsx workbook ({error})") from error


def _admit_workbook(document: Document) -> None:
    """Refuse a small file that would fill the memory."""
    archive, elements = zipfile.ZipFile(io.BytesIO(document.data)), 0
    if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise LimitError(
            f"{document.name}: unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes"
        )
    for member in archive.infolist():
        with archive.open(member) as file:  # the size that it declares may be a lie
            part = file.read(member.file_size)
        if b"<!DOCTYPE" in part.replace(b"\0", b""):
            raise InputError(f"{document.name}: has a DOCTYPE, which no spreadsheet writes")
        elements += part.count(b"<") - part.count(b"</")
        if elements > limits.WORKBOOK_ELEMENTS:
            raise LimitError(
                f"{document.name}: more than the limit of {limits.WORKBOOK_ELEMENTS:,} XML "
                "elements, or about half as many cells. Save the tables as CSV"
            )


def _calculated(title: str, formulas: Any, results: Any, stale: bool) -> Iterator[list[Any]]:
    """A sheet's rows, with the result of each formula.

    A program that cannot calculate leaves no result, or writes 0 and marks the workbook `stale`.
    """
    for sheet in formulas, results:
        sheet.reset_dimensions()  # some programs record them wrongly
    later_results, read = results.rows, 0  # read only as far as there are formulas
    for number, cells in enumerate(formulas.rows, 1):
        line = [cell.value for cell in cells]
        if columns := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
            row, read = next(islice(later_results, number - read - 1, None)), number
            for at in columns:
                line[at] = row[at].value
                if row[at].data_type == "n" and (line[at] is None or (stale and line[at] == 0)):
                    line[at] = _Unreadable(
                        f"{title}, row {number}, column {at + 1}: {_UNCALCULATED}"
                    )
        yield line
