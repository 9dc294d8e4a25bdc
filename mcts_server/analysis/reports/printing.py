"""Measures on a terminal."""

from collections.abc import Mapping

from rich.table import Table

from mcts_server.analysis.reports.words import capitalised, interval, label
from mcts_server.statistics import Estimate
from mcts_server.terminal import console


def show_measures(columns: Mapping[str, Mapping[str, Estimate]], title: str = "Measure") -> None:
    """Print a table of the totals. Their parts, named like `total.part`, are left to the files."""
    names = dict.fromkeys(name for estimates in columns.values() for name in estimates)
    hidden = {*names, "own_kills", "enemy_kills"}
    table = Table(title, *columns, box=None, padding=(0, 2, 0, 0))
    for name in (name for name in names if "." not in name or name.partition(".")[0] not in hidden):
        cells = (
            interval(name, c[name], "+" * (name == "gain")) if name in c else ""
            for c in columns.values()
        )
        table.add_row(capitalised(label(name)), *cells)
    console().print(table)
