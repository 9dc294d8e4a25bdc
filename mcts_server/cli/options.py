"""The options that several commands take."""

import json
import os
import re
from collections.abc import Callable
from decimal import Decimal
from functools import wraps
from typing import Any

import click

from mcts_server.cli.progress import aborted_by_sigterm
from mcts_server.errors import InputError
from mcts_server.options import ALGORITHMS, DEFAULT_ITERATIONS, LENT_ITERATIONS, Options
from mcts_server.terminal import echo

Callback = Callable[..., Any]


class WholeNumber(click.ParamType):
    """An integer, also as people type large ones: `10_000`, `10,000` or `1e4`."""

    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip().replace("_", "")
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            text = text.replace(",", "")
        plain = re.fullmatch(r"[+-]?\d{1,30}(\.0?|(\.\d+)?[eE]\+?\d\d?)?", text)  # not 10.000
        if not plain or (number := Decimal(text)) != int(number):
            self.fail(f"{value!r:.40} is not a whole number", param, ctx)
        return int(number)


WHOLE = WholeNumber()

_SEARCH: dict[str, tuple[Any, str]] = {
    "algorithm": (str.lower, f"One of {', '.join(ALGORITHMS)}.  [default: auto]"),
    "iterations": (
        WHOLE,
        f"Budget in iterations.  [default: {DEFAULT_ITERATIONS:,}; {LENT_ITERATIONS} if lent]",
    ),
    "seconds": (float, "Budget in seconds."),
    "max_nodes": (WHOLE, "Budget in tree nodes."),
    "seed": (WHOLE, "Makes the result repeatable.  [default: drawn, and reported]"),
    "threads": (WHOLE, "Threads of one search.  [default: 1]"),
    "exploration": (float, "The constant Cp, on returns scaled to [0, 1]."),
    "k": (WHOLE, "States that a chance node of kspo draws.  [default: 3]"),
    "prune": (WHOLE, "Keep only this many actions at a node: those with the highest prior."),
    "bias": (float, "Weight of the prior in selection.  [default: 0]"),
    "lookahead": (WHOLE, "Decisions that the search looks ahead."),
    "stop_early": (bool, "Stop before the budget is spent, once the choice is clear."),
}


def search_options(callback: Callback) -> Callback:
    """Adds `--iterations`, `--seed` and the rest, and passes them on as `options: Options`."""

    @wraps(callback)
    def wrapper(**values: Any) -> Any:
        given = {name: value for name in _SEARCH if (value := values.pop(name)) is not None}
        return callback(options=Options(**given), **values)

    for name, (kind, text) in reversed(_SEARCH.items()):
        metavar = "NAME" if name == "algorithm" else None
        settings = {"is_flag": True, "default": None} if kind is bool else {"metavar": metavar}
        click.option(f"--{name.replace('_', '-')}", type=kind, help=text, **settings)(wrapper)
    return wrapper


def _parameters(
    ctx: click.Context, _option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise click.BadParameter(f"{pair!r} is not of the form KEY=VALUE")
        if isinstance(ctx.params.get("program"), str):  # which reads its own words
            parameters[key] = text
            continue
        try:
            parameters[key] = json.loads(text.lower() if text.isalpha() else text)
        except ValueError:
            try:
                parameters[key] = int(text) if text.replace("_", "").isdigit() else float(text)
            except ValueError:
                parameters[key] = text
    return parameters


set_option = click.option(
    "--set",
    "parameters",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_parameters,
    help="A parameter of the simulator: a number, true or false, JSON, or text. May be repeated.",
)
"""Passes `parameters: dict[str, Any]`."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
"""Passes `as_json: bool`."""


def print_json(result: object) -> None:
    """Print the object that `--json` asks for."""
    echo(json.dumps(result, indent=2, allow_nan=False))


model_option = click.option(
    "--model",
    metavar="FILE",
    help="A model from `mcts train`: the policy `learned`, and the leaf value of any search.",
)
opponent_option = click.option(
    "--opponent",
    metavar="NAME",
    help="What the enemy really does: scripted, reactive, an algorithm or one of his courses. In a "
    "game, the policy of every other player.  [default: the simulator's script, or random]",
)
_SCENARIO = {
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
    for name, (metavar, text) in reversed(_SCENARIO.items()):
        option = click.option(f"--{name}", metavar=metavar, help=f"Of a scenario: {text}")
        callback = option(callback)
    return callback


def program_options(callback: Callback) -> Callback:
    """Passes `program`, `batch`, `patience`, `return_range` and `hindsight`, for `program_of`."""
    program = click.option(
        "--program",
        metavar='"COMMAND"',
        is_eager=True,  # --set depends on it
        help="Lend this program as the simulator. --set KEY=VALUE replaces {KEY} in it.",
    )
    batch = click.option("--batch", is_flag=True, help="Launch the program once for each run.")
    patience = click.option(
        "--patience", type=float, help="Seconds to wait for the program's answer.  [default: 60]"
    )
    returns = click.option(
        "--return-range",
        type=(float, float),
        metavar="LEAST MOST",
        help="That a run of the program can earn. Intervals then allow for rare outcomes.",
    )
    hindsight = click.option(
        "--hindsight", is_flag=True, help="Let a search know all that the program's seed fixes."
    )
    return program(batch(patience(returns(hindsight(callback)))))


def program_of(named: Any, settings: dict[str, Any]) -> Any:
    """The spec for --program, or None if a simulator is `named`. It takes its own `settings`."""
    command = settings.pop("program")
    own = {name: settings.pop(name) for name in ("batch", "patience", "return_range", "hindsight")}
    if (command is None) == (not named):
        raise click.UsageError('Give either an argument, or --program "COMMAND".')
    if command is None:
        if own["batch"] or own["return_range"] or own["hindsight"] or own["patience"] is not None:
            raise InputError(
                "--hindsight, --return-range, --batch and --patience apply to a --program"
            )
        return None
    from mcts_server.analysis.episodes.programs import ProgramSpec

    click.get_current_context().with_resource(aborted_by_sigterm())
    refuse_for_program(settings, "model", *_SCENARIO)
    parameters = settings.pop("parameters")
    return ProgramSpec(command, parameters, folder=os.getcwd(), **own)


def refuse_for_program(settings: dict[str, Any], *names: str) -> None:
    """Take these options out of `settings`, and refuse any that was given."""
    for name in names:
        if settings.pop(name, None):
            raise InputError(f"--{name} does not apply to a --program")


def spec_of(subject: str | None, settings: dict[str, Any]) -> Any:
    """The spec for a simulator. The options that describe it are taken out of `settings`."""
    from mcts_server.analysis.episodes.specs import spec_for

    if program := program_of(subject, settings):
        return program
    assert subject
    names = "parameters", "model", *_SCENARIO
    return spec_for(subject, **{name: settings.pop(name) for name in names})
