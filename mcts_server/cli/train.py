"""`mcts train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from mcts_server.cli.options import WHOLE, json_option, print_json, set_option
from mcts_server.cli.progress import progress_bar
from mcts_server.errors import InputError
from mcts_server.outputs import Outputs
from mcts_server.terminal import echo


def _widths(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    return tuple(WHOLE(width, option, context) for width in text.replace(",", " ").split())


@click.command("train")
@click.argument("simulator")
@click.option("--out", required=True, metavar="FILE", help="The model; saved as training goes.")
@click.option("--report", metavar="FILE", help="The learning curve.  [default: --out, as .html]")
@click.option("--resume", is_flag=True, help="Go on with the model in --out, and its settings.")
@set_option
@click.option("--episodes", type=WHOLE, help="How many in all, with those before a --resume.")
@click.option("--seed", type=WHOLE, help="Makes the model repeatable.  [default: drawn]")
@click.option("--network", type=str.lower, metavar="NAME", help="default, or memo.")
@click.option("--teacher", metavar="POLICY", help="Plays first.  [default: the rollout policy]")
@click.option("--teacher-episodes", type=WHOLE, help="How many it plays.  [default: a twentieth]")
@click.option("--lambda", "trace_decay", type=float, help="The decay of eligibility traces.")
@click.option("--rate", type=float, help="The learning rate, α.")
@click.option("--explore", type=float, help="The share of random actions at first.")
@click.option("--batch", type=WHOLE, help="Episodes to one change of the weights.")
@click.option("--samples", type=WHOLE, help="Outcomes of each action that the policy averages.")
@click.option("--hidden", callback=_widths, metavar="N,N", help="Widths of the hidden layers.")
@click.option("--shared", callback=_widths, metavar="N,N", help="And of those that rows share.")
@json_option
def command(
    simulator: str,
    out: str,
    report: str | None,
    resume: bool,
    parameters: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn a value function by TD(λ), to use with --model.

    SIMULATOR must offer features; the other defaults depend on it. Ctrl-C stops, and keeps the
    model. A file already at --out is kept as FILE.previous, or FILE.previous.2 and so on.
    """
    from mcts_server.analysis.reports.learning import curve_page
    from mcts_server.learning import load_model, train
    from mcts_server.registry import load_simulator

    if not Path(out).name:
        raise InputError(f"{out}: --out must name a file, not a folder")
    page = Path(report or Path(out).with_suffix(".html"))
    outputs = Outputs(
        "train", model=out, resume=resume, named=[report], derived=[None if report else page]
    )
    earlier = load_model(out) if resume else None
    if earlier:
        if parameters and earlier.parameters | parameters != earlier.parameters:
            raise InputError(
                f"{out} was trained with the parameters {earlier.parameters}: resume without --set"
            )
        parameters = earlier.parameters
    sim = load_simulator(simulator, **parameters)
    given = {name: value for name, value in settings.items() if value is not None}
    if outputs.backup:
        echo(f"The file at {out} will be kept as {outputs.backup}.", err=True)
    with outputs, progress_bar("Training") as watch:
        model = train(
            sim,
            save=lambda model: model.save(out),
            resume=earlier,
            parameters=parameters,
            watch=watch,
            **given,
        )
        curve_page(model).save(page)
    if as_json:
        print_json(
            {
                "model": out,
                "report": str(page),
                "episodes": model.episodes,
                "seed": model.settings.seed,
                "settings": asdict(model.settings),
                "teacher": model.teacher and model.teacher._asdict(),
                "curve": [point._asdict() for point in model.curve],
                "notes": model.notes,
            }
        )
        return
    echo("\n".join([model.summary(), *model.notes]))
    echo(f"Model: {out}; report: {page}; seed: {model.settings.seed}")
    if model.episodes < model.settings.episodes:
        echo("To go on, give the same command with --resume.")
