"""A schedule on the terminal, and in files."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcts_plugins.sorties.account import Account, finding
from mcts_plugins.sorties.reading import read_problem
from mcts_server import Document, console, echo, write_atomically

_LINES_SHOWN = 40
_VISIT = ("mission", "arrive", "depart")
_SUMMARY = ("rules", "value", "upper_bound", "coverage", "iterations")


def show(result: dict[str, Any]) -> None:
    """Print the schedule, or the start of a long one, and what it is worth."""
    from rich import box
    from rich.table import Table

    lines = sum(len(sortie["visits"]) or 1 for sortie in result["sorties"])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for name in ("platform", "from", "takeoff", "mission", "arrive", "depart", "to", "land"):
        is_text = name in ("platform", "from", "mission", "to")
        table.add_column(f" {name}", justify="left" if is_text else "right", overflow="fold")
    for sortie in result["sorties"]:
        if table.row_count >= _LINES_SHOWN:
            break
        rows = [[None] * 3 + [*map(visit.get, _VISIT), None, None] for visit in sortie["visits"]]
        rows = rows or [[None] * 8]
        rows[0][:3] = sortie["platform"], sortie["from"], sortie["takeoff"]
        rows[-1][6:] = sortie["to"], sortie["land"]
        for row in rows:
            table.add_row(*(f" {c:z.3f}" if isinstance(c, float) else f" {c or ''}" for c in row))
    if lines:
        console().print(table, "")
    if lines > table.row_count:
        echo(f"{lines - table.row_count:,} more lines: --out DIR or --json gives all.\n")
    echo(finding(result))
    if result["unreachable"]:
        echo(f"Missions that no platform can reach: {', '.join(result['unreachable'])}.")
    echo(
        f"{len(result['sorties']):,} sorties under the {result['rules']} rules; "
        f"{result['iterations']:,} iterations in {result['seconds']:.1f} s, seed {result['seed']}."
    )


def save(documents: Sequence[Document], result: dict[str, Any], folder: Path) -> None:
    """Write each table as CSV, all of them as a workbook, and the report."""
    from mcts_plugins.sorties.report import report
    from mcts_server.analysis import write_csv

    account = Account(read_problem(documents), result)
    tables = account.tables()
    for name, (header, rows) in tables.items():
        write_csv(folder / f"{name}.csv", header, rows)
    summary = [*((key, result[key]) for key in _SUMMARY), ("seed", str(result["seed"]))]
    tables["summary"] = ["item", "value"], summary
    write_atomically(folder / "schedule.xlsx", _workbook(tables))
    report(account).save(folder / "report.html")


def _workbook(tables: dict[str, tuple[list[str], list[Any]]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, file = Workbook(write_only=True), io.BytesIO()

    def text(sheet: Any, value: str) -> Any:
        cell = WriteOnlyCell(sheet, value)
        cell.data_type, cell.number_format = "s", "@"  # never a formula, even after an edit
        return cell

    for name, (header, rows) in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for row in (header, *rows):
            sheet.append([text(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    book.save(file)
    return file.getvalue()
