"""`mcts compare`."""

from functools import partial
from typing import Any

import click

from mcts_server.cli.compare_program import compare_program
from mcts_server.cli.options import (
    WHOLE,
    program_of,
    program_options,
    scenario_options,
    search_options,
    set_option,
    worker_options,
)
from mcts_server.cli.task_commands import run_task, task_options
from mcts_server.errors import InputError
from mcts_server.tasks import read_document


@click.command("compare")
@click.argument("files", metavar="FILE FILE...", nargs=-1)
@click.option(
    "--policy",
    metavar="NAME",
    help="Who commands in each course: as for `mcts run`.  [default: scripted, which changes no "
    "order; or the search, if its options are given and no enemy searches]",
)
@click.option(
    "--opponent",
    metavar="NAME,...",
    help="What the enemy really does: scripted, reactive or an algorithm.  "
    "[default: his courses, or scripted,reactive]",
)
@click.option("--episodes", type=WHOLE, help="Of each course.  [default: 100 to 1,000, by cost]")
@program_options
@set_option
@scenario_options
@search_options
@worker_options
@click.option("--out", metavar="DIR", help="Write report.html, runs.csv and kills.csv there.")
@task_options
def command(files: tuple[str, ...], workers: int, scheduler: str | None, **settings: Any) -> None:
    """Compare courses of action on the same random numbers, against each kind of enemy.

    Each FILE is a course: a scenario, or orders for the scenario before it. Gains are against the
    first. With --program, the search is compared with the program's own script.
    """
    from mcts_server.analysis.compare.task import CompareRequest, run

    delivery = {name: settings.pop(name) for name in ("as_json", "record", "server", "out")}
    if scheduler and delivery["server"]:
        raise InputError("the work goes either to a --server or to a --scheduler: give one")
    if spec := program_of(files, settings):
        return compare_program(spec, workers=workers, scheduler=scheduler, **delivery, **settings)
    for name in "weapons", "terrain":
        settings[name] = settings[name] and read_document(settings[name])
    courses = tuple(map(read_document, files))
    request = CompareRequest(courses, files=bool(delivery["out"]), **settings)
    run_task("compare", request, partial(run, workers=workers, scheduler=scheduler), **delivery)
