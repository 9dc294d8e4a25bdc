"""`mcts run`."""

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


@click.command("run")
@click.argument("simulator", required=False)
@click.option(
    "--policy",
    metavar="NAME",
    help="An algorithm, random, scripted, learned, one that the simulator or a plugin names, or "
    "a rule.json from `mcts distil`.  [default: the search]",
)
@click.option("--episodes", type=WHOLE, default=100, show_default=True, help="How many to play.")
@program_options
@set_option
@scenario_options
@opponent_option
@model_option
@search_options
@worker_options
@click.option("--out", metavar="DIR", help="Write a row for each run and for each kill there.")
@json_option
def command(
    simulator: str | None,
    policy: str | None,
    options: Options,
    as_json: bool,
    **settings: Any,
) -> None:
    """Play episodes with a policy, and give its mean return and measures, with 95% intervals.

    SIMULATOR is a name that `mcts plugins` lists, or a scenario file. One --seed gives every policy
    the same random numbers.
    """
    from mcts_server.analysis.episodes.play import play
    from mcts_server.analysis.reports.printing import show_measures

    spec = spec_of(simulator, settings)
    with progress_bar("Playing") as watch:
        outcome = play(spec, policy, watch=watch, **settings, **vars(options))
    if as_json:
        print_json(outcome.json())
        return
    whose = f" for {outcome.side}" if outcome.side else ""
    echo(f"{outcome.policy}{whose} on {simulator or spec.name}: mean return {outcome}")
    interval = "95% interval; " if outcome.episodes > 1 else ""
    echo(
        f"{interval}episodes: {outcome.episodes:,}; mean steps: {outcome.steps:,.1f}; "
        f"seed: {outcome.seed}"
    )
    if outcome.measures:
        echo()
        show_measures({"Mean": outcome.measures})
    if outcome.notes:
        echo("\n" + "\n".join(outcome.notes))
    if out := settings["out"]:
        echo(f"\nWrote runs.csv and kills.csv in {out}.")
