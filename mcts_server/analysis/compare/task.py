"""The `compare` task: courses of action in, and which is best out."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcts_server.analysis.compare.request import CompareRequest
from mcts_server.options import Watch
from mcts_server.outputs import write_atomically
from mcts_server.tasks import Result, Task
from mcts_server.terminal import console, echo

_FILES = "report.html", "runs.csv", "kills.csv"
_INTERVAL = re.compile(r" \((\S+ to \S+)\)$")


def run(
    request: CompareRequest,
    watch: Watch | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> Result:
    """The comparison. A request cannot name `workers` or a `scheduler`: only its caller can."""
    from mcts_server.analysis.compare.courses import perform

    found = perform(request, watch, workers, scheduler)
    result = found.json()
    result["repeat"] = {"episodes": result["episodes"]}
    return result | {"files": found.files()} if request.files else result


def show(request: CompareRequest, result: Result) -> None:
    """Print the finding, our courses against his, and what each costs."""
    from mcts_server.analysis.compare.advice import table

    echo("\n".join([result["finding"], *result["notes"]]))
    _show_table(*table(result["advice"]))
    _show_table(*_costs(result))
    facts = (f"{name}: {result[name]}" for name in ("side", "policy", "episodes", "seed"))
    echo(f"\n95% intervals; {'; '.join(facts)}")


def _costs(result: Result) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the main measures."""
    from mcts_server.analysis.reports.words import capitalised, interval, label, main_measures
    from mcts_server.statistics import Estimate

    names, rows = main_measures(result["courses"][0]["measures"]), []
    for opponent, found in result["against"].items():
        for course in found["courses"]:
            means = {name: Estimate.from_json(ends) for name, ends in course["measures"].items()}
            cells = (interval(name, means[name]) if name in means else "" for name in names)
            rows.append([opponent, course["name"], *cells])
    return ["Enemy", "Our course", *(capitalised(label(name)) for name in names)], rows


def _show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in header)
    table = Table(*columns, box=None, pad_edge=False)
    out = console()
    is_wide = sum(2 + max(map(len, cells)) for cells in zip(header, *rows, strict=True)) > out.width
    for row in rows:  # if need be, each interval goes under its mean
        table.add_row(*(_INTERVAL.sub(r"\n\1", cell) if is_wide else cell for cell in row))
    echo()
    out.print(table)


def save(request: CompareRequest, result: Result, folder: Path) -> None:
    """Write the report and the tables."""
    for name in _FILES:
        write_atomically(folder / name, result["files"][name])


COMPARE = Task(CompareRequest, run, show, save, outputs=_FILES, hidden=("files",))
