"""`mcts distil`."""

from contextlib import ExitStack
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
    worker_options,
)
from mcts_server.cli.progress import progress_bar
from mcts_server.options import Options
from mcts_server.terminal import echo


@click.command("distil")
@click.argument("simulator", required=False)
@click.option("--leaves", type=WHOLE, default=8, show_default=True, help="The most in the rule.")
@click.option("--out", metavar="DIR", help="Write rule.json, rule.py, Rule.java and report.html.")
@click.option("--rounds", type=WHOLE, default=3, show_default=True, help="Of search and fitting.")
@click.option("--states", type=WHOLE, default=1000, show_default=True, help="Searched in a round.")
@click.option(
    "--episodes",
    type=WHOLE,
    default=1000,
    show_default=True,
    help="That choose the rule. As many others measure it.",
)
@click.option("--searched", type=WHOLE, help="Those that the search plays.  [default: a round's]")
@program_options
@set_option
@scenario_options
@opponent_option
@model_option
@search_options
@worker_options
@click.option("--server", metavar="HOST:PORT", help="Have this server search a --program.")
@json_option
def command(
    simulator: str | None,
    out: str | None,
    server: str | None,
    options: Options,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn a small decision tree from the search, and measure it against the script.

    SIMULATOR is a name that `mcts plugins` lists, or a scenario file. Here a search has 100
    iterations, unless it is given a budget.
    """
    from mcts_server.analysis.distil.result import FILES, outputs_in
    from mcts_server.analysis.distil.rounds import distil

    spec = spec_of(simulator, settings)
    if out:
        outputs_in(out)
    with ExitStack() as stack, progress_bar("Distilling") as watch:
        if server:
            from mcts_server.service.client import Client

            settings["client"] = stack.enter_context(Client(server))
        result = distil(spec, watch=watch, **settings, **vars(options))
    if out:  # first, since a closed pipe ends the command
        result.export(out)
    if as_json:
        print_json(result.json())
    else:
        echo("\n".join([result.text, "", result.finding, *result.notes]))
        echo(f"Seed: {result.options.seed}.")
    if out:
        echo(f"Wrote {', '.join(FILES)} in {out}.", err=as_json)
