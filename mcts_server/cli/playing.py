"""The options of the commands that play episodes."""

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
    help="What the enemy really does: scripted, reactive or an algorithm. In a game, the policy of "
    "every other player.  [default: the simulator's script, or random]",
)
_OF_SCENARIOS = {
    "side": ("NAME", "the side that decides."),
    "weapons": ("FILE", "a weapons table."),
    "adapter": ("NAME", "its adapter."),
    "terrain": ("FILE", "heights, as GeoTIFF, DTED or an ESRI ASCII grid."),
    "orders": ("KIND,...", "the kinds of order that a search may give."),
    "assume": ("NAME", "what a search expects of the enemy: mixture, scripted or reactive."),
}


def _cores() -> int:
    from mcts_server.processes import cores

    return cores()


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
    """Passes `side`, `weapons`, `adapter`, `terrain`, `orders` and `assume`, for `spec_of`."""
    for name, (metavar, text) in reversed(_OF_SCENARIOS.items()):
        callback = click.option(f"--{name}", metavar=metavar, help=f"Of a scenario: {text}")(
            callback
        )
    return callback


def spec_of(subject: str, settings: dict[str, Any]) -> Any:
    """The spec for a simulator. The options that describe it are taken out of `settings`."""
    from mcts_server.analysis.episodes.specs import spec_for

    names = "parameters", "model", *_OF_SCENARIOS
    return spec_for(subject, **{name: settings.pop(name) for name in names})
