"""`mcts schedule`. Heavy libraries load only once there is work for them."""

import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from mcts_server import Document, Options, Task, Watch


@dataclass(frozen=True)
class ScheduleRequest:
    """Schedule aircraft against missions.

    PATH is a folder with missions.csv, platforms.csv, performance.csv and perhaps sites.csv, or an
    .xlsx workbook with those sheets. Here the default budget grows with the problem, and takes a
    few seconds on one of usual size. Ctrl-C gives the best schedule so far.
    """

    input: tuple[Document, ...] = field(metadata={"suffixes": (".csv", ".tsv", ".xlsx", ".xlsm")})
    rules: Literal["full", "report"] = field(
        default="full", metadata={"help": "report: one base, one visit a sortie, no leaving early."}
    )
    improve: bool = field(
        default=True, metadata={"help": "Under the full rules, improve on the tree search."}
    )
    rollout: Literal["guided", "random", "greedy", "epsilon", "pruned"] = field(
        default="guided", metadata={"help": "The tree search's rollout policy."}
    )
    epsilon: float | None = field(
        default=None, metadata={"help": "How often an epsilon or guided rollout acts at random."}
    )
    options: Options = field(default_factory=Options)


def schedule(request: ScheduleRequest, watch: Watch | None = None) -> dict[str, Any]:
    """The best schedule found, checked against the rules, with its value and an upper bound."""
    from mcts_plugins.sorties.reading import read_problem

    problem = read_problem(request.input)  # before numba loads, so that a slip is told at once
    read = time.perf_counter()
    from mcts_plugins.sorties.solver import solve

    _warm_up()
    return solve(
        problem,
        request.options,
        watch,
        rules=request.rules,
        improve=request.improve,
        rollout=request.rollout,
        epsilon=request.epsilon,
        loading=time.perf_counter() - read,
    )


@cache
def _warm_up() -> None:
    """Compile everything, so that a request's `seconds` are left for its work."""
    from mcts_plugins.sorties.reading import read_problem
    from mcts_plugins.sorties.solver import solve

    tables = {
        "missions.csv": b"id,start,duration,x,y,value_rate\nm,0,3,1,0,1",
        "platforms.csv": b"id,endurance,speed,reset\np,2,4,2",
        "performance.csv": b"platform,m\np,1",
    }
    problem = read_problem([Document(*table) for table in tables.items()])
    solve(problem, Options(iterations=600, seed=0, prune=2))


def _show(request: ScheduleRequest, result: dict[str, Any]) -> None:
    from mcts_plugins.sorties.output import show

    show(result)


def _save(request: ScheduleRequest, result: dict[str, Any], folder: Path) -> None:
    from mcts_plugins.sorties.output import save

    save(request.input, result, folder)


_OUTPUTS = ("schedule.csv", "coverage.csv", "fleet.csv", "schedule.xlsx", "report.html")
SCHEDULE = Task(ScheduleRequest, schedule, _show, _save, _warm_up, outputs=_OUTPUTS)
