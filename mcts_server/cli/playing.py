"""The options of the commands that play episodes."""

import os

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
