"""`mcts study`."""

from pathlib import Path
from typing import Any

import click

from mcts_server.cli.options import json_option, print_json
from mcts_server.cli.playing import worker_options
from mcts_server.cli.progress import progress_bar


@click.command("study")
@click.argument("file")
@click.option("--out", metavar="DIR", required=True, help="Where the results go.")
@click.option("--restart", is_flag=True, help="Discard the episodes already in that folder.")
@worker_options
@json_option
def command(file: str, out: str, as_json: bool, **settings: Any) -> None:
    """Compare policies over a range of parameters, as a TOML file describes.

    It writes results.csv and report.html. If it is stopped, the same command resumes it.
    """
    from mcts_server.analysis.study.results import run_study

    with progress_bar("Playing") as watch:
        results = run_study(file, out, watch=watch, **settings)
    if as_json:
        print_json(results.json())
        return
    click.echo(results.finding)
    written = f"{Path(out, 'results.csv')} and {Path(out, 'report.html')}"
    click.echo(f"Wrote {written}, from {results.episodes:,} episodes.")
