"""The `compare` task: courses of action in, and which is best out."""

from pathlib import Path

from mcts_server.analysis.compare.request import CompareRequest
from mcts_server.options import Watch
from mcts_server.outputs import write_atomically
from mcts_server.tasks import Result, Task
from mcts_server.terminal import echo

_FILES = "report.html", "runs.csv", "kills.csv"
_COLUMNS = 2  # of courses, that a terminal has room for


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
    """Print the finding, and a table for each kind of enemy."""
    from mcts_server.analysis.reports.printing import show_measures
    from mcts_server.statistics import Estimate

    def estimates(course: Result) -> dict[str, Estimate]:
        figures = {"return": course, "gain": course["gain"], **course["measures"]}
        return {name: Estimate.from_json(ends) for name, ends in figures.items()}

    echo("\n".join([result["finding"], *result["notes"]]))
    for opponent, found in result["against"].items():
        for start in range(0, len(found["courses"]), _COLUMNS):
            courses = found["courses"][start : start + _COLUMNS]
            echo()
            show_measures({c["name"]: estimates(c) for c in courses}, f"Enemy: {opponent}")
    facts = (f"{name}: {result[name]}" for name in ("side", "policy", "episodes", "seed"))
    echo(f"\n95% intervals; {'; '.join(facts)}")


def save(request: CompareRequest, result: Result, folder: Path) -> None:
    """Write the report and the tables."""
    for name in _FILES:
        write_atomically(folder / name, result["files"][name])


COMPARE = Task(CompareRequest, run, show, save, outputs=_FILES, hidden=("files",))
