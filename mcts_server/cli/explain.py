"""`mcts explain`."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mcts_server.cli.options import (
    WHOLE,
    json_option,
    model_option,
    opponent_option,
    print_json,
    program_options,
    scenario_options,
    search_options,
    set_option,
    spec_of,
)
from mcts_server.cli.progress import progress_bar
from mcts_server.options import Options
from mcts_server.outputs import Outputs
from mcts_server.terminal import console, echo

_LISTED = 5


@click.command("explain")
@click.argument("subject", required=False)
@click.option(
    "--out",
    metavar="PATH",
    help="An HTML file for the report; or a folder, for its runs too.",
)
@click.option("--policy", metavar="NAME", help="Who makes the decisions.  [default: the search]")
@click.option(
    "--then",
    metavar="NAME",
    help="Who plays on after each option.  [default: the rollout policy, a script or a search]",
)
@click.option("--replications", type=WHOLE, help="Runs of each option.  [default: up to 1,000]")
@click.option("--courses", type=WHOLE, help="The most courses of action to grade.  [default: 8]")
@click.option("--most", type=WHOLE, default=40, show_default=True, help="Decisions to measure.")
@click.option("--good", type=float, help="The least mean return of a good course of action.")
@click.option("--disastrous", type=float, help="A course with a mean below this is disastrous.")
@program_options
@set_option
@scenario_options
@opponent_option
@model_option
@search_options
@json_option
def command(
    subject: str | None, out: str | None, options: Options, as_json: bool, **settings: Any
) -> None:
    """Play one run, and measure how much each of its decisions mattered.

    SUBJECT is a scenario file, a name that `mcts plugins` lists, or a record of `mcts decide`.
    """
    with progress_bar("Explaining", best_so_far=False) as watch:
        from mcts_server.analysis.episodes.tables import FILES
        from mcts_server.analysis.explain.explanation import explain
        from mcts_server.processes import cores

        inputs = [subject, settings["model"], settings["weapons"], settings["terrain"]]
        spec = spec_of(subject, settings)
        if not subject:  # a program
            spec = replace(spec, copies=cores())
        folder = Path(out) if out and not out.lower().endswith((".html", ".htm")) else None
        files = [folder / name for name in ("report.html", *FILES)] if folder else []
        with Outputs("explain", named=[None if folder else out], derived=files, inputs=inputs):
            found = explain(spec, watch=watch, **settings, **vars(options))
            if folder:
                found.save_tables(folder, watch)
            if out:
                found.save(files[0] if folder else out)
    if as_json:
        print_json(found.json())
        return
    _show(found)
    written = ", ".join(map(str, files)) or out
    echo(f"Wrote {written}." if out else "For the full report, add --out report.html.")


def _show(found: Any) -> None:
    from rich.table import Table

    from mcts_server.analysis.reports.printing import show_measures

    screen, contrast = console(), found.contrast
    screen.print(found.finding, style="bold", soft_wrap=True)
    screen.print(f"{found.verdict} {found.wording.afterwards(found.then)}\n", soft_wrap=True)
    if found.is_clear and contrast.differences:
        options = {"Better option": contrast.better, "Worse option": contrast.worse}
        show_measures({name: o.measures | {"return": o.value} for name, o in options.items()})
        echo()
    table = Table("Decision", "At stake (95% interval)", "Taken", box=None, padding=(0, 2, 0, 0))
    for choice in found.ranked[:_LISTED]:
        taken = textwrap.shorten(choice.taken.words, 200, placeholder=" …")
        table.add_row(choice.name.removeprefix("decision "), str(choice.stake), taken)
    screen.print(table)
    for note in ("", *found.notes):
        echo(note)
    echo(f"Seed: {found.seed}.")
