"""`mcts explain`."""

import textwrap
from dataclasses import replace
from typing import Any

import click

from mcts_server.cli.options import WHOLE, json_option, print_json, search_options, set_option
from mcts_server.cli.playing import model_option, opponent_option, recipe_of, scenario_options
from mcts_server.cli.progress import progress_bar
from mcts_server.options import Options

_LISTED = 5


@click.command("explain")
@click.argument("subject")
@click.option("--out", metavar="FILE", help="Write the report to this HTML file, or folder.")
@click.option("--policy", metavar="NAME", help="Who makes the decisions.  [default: the search]")
@click.option(
    "--then",
    metavar="NAME",
    help="Who plays on after each option.  [default: the rollout policy, a script or a search]",
)
@click.option("--replications", type=WHOLE, help="Runs of each option.  [default: 100 to 1,000]")
@click.option("--courses", type=WHOLE, help="Courses of action to grade.  [default: 40 or 200]")
@click.option("--most", type=WHOLE, default=40, show_default=True, help="Decisions to measure.")
@click.option("--good", type=float, help="The least mean return of a good course of action.")
@click.option("--disastrous", type=float, help="A course with a mean below this is disastrous.")
@set_option
@scenario_options
@opponent_option
@model_option
@search_options
@json_option
def command(
    subject: str, out: str | None, options: Options, as_json: bool, **settings: Any
) -> None:
    """Play one run, and measure how much each of its decisions mattered.

    SUBJECT is a scenario file, a name that `mcts plugins` lists, or a record of `mcts decide`.
    """
    from mcts_server.analysis.explain.explaining import explain

    recipe = recipe_of(subject, settings)
    if not isinstance(recipe.source, str):  # a record brings the options of its search
        given = {name: v for name, v in vars(options).items() if v != getattr(Options, name)}
        options = replace(recipe.source.options, **given)
    with progress_bar("Explaining", best_so_far=False) as watch:
        found = explain(recipe, watch=watch, **settings, **vars(options))
    if out:
        out = out if out.lower().endswith((".html", ".htm")) else f"{out.rstrip('/')}/report.html"
        found.save(out)
    if as_json:
        print_json(found.json())
        return
    _show(found)
    click.echo(f"Wrote {out}." if out else "For the full report, add --out report.html.")


def _show(found: Any) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(found.finding, style="bold", soft_wrap=True)
    table = Table("Decision", "At stake (95% interval)", "Taken", box=None, padding=(0, 2, 0, 0))
    for choice in found.ranked[:_LISTED]:
        taken = textwrap.shorten(choice.taken.words, 200, placeholder=" …")
        table.add_row(choice.name.removeprefix("decision "), str(choice.stake), taken)
    console.print("", table, "", sep="")
    for note in (*found.notes, f"After each option, {found.then} plays on. Seed: {found.seed}."):
        console.print(note, soft_wrap=True)
