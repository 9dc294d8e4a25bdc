"""The options of the commands that play episodes."""

import os
from typing import Any

import click

from mcts_server.cli.options import WHOLE, Callback

model_option = click.option(
    "--model",
    metavar="FILE",
    help="A model from `mcts train`: the policy `learned`, and the leaf value of any search.",
)
opponent_option = click.option(
    "--opponent",
    metavar="NAME",
    help="The policy of every other player.  [default: the simulator's script, or random]",
)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_options(callback: Callback) -> Callback:
    """Passes `workers: int` and `scheduler: str | None`."""
    workers = click.option(
        "--workers", type=WHOLE, default=_cores, help="Local processes.  [default: one a core]"
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Play on the Dask cluster of this scheduler."
    )
    return workers(scheduler(callback))


def scenario_options(callback: Callback) -> Callback:
    """Passes `side`, `weapons` and `adapter`, for `recipe_of`."""
    side = click.option("--side", metavar="NAME", help="Of a scenario: the side that decides.")
    weapons = click.option("--weapons", metavar="FILE", help="Of a scenario: a weapons table.")
    adapter = click.option("--adapter", metavar="NAME", help="Of a scenario: its adapter.")
    return side(weapons(adapter(callback)))


def recipe_of(subject: str, settings: dict[str, Any]) -> Any:
    """The recipe for a simulator. The options that describe it are taken out of `settings`."""
    from mcts_server.analysis.episodes.recipes import recipe_for

    names = "parameters", "model", "side", "weapons", "adapter"
    return recipe_for(subject, **{name: settings.pop(name) for name in names})
