"""`mcts study`."""

import sys
from typing import Any

import click

from mcts_server.cli.options import json_option, print_json, worker_options
from mcts_server.cli.progress import aborted_by_sigterm, progress_bar
from mcts_server.terminal import echo

_FAILURES = 10  # that are printed
_WAY_ON = (
    "--json gives every failure with its traceback. If neither the simulator nor the study has "
    "changed, the same command retries them. If you mend either, add --restart, which plays every "
    "point anew: episodes of two versions are never mixed."
)


@click.command("study")
@click.argument("file")
@click.option("--out", metavar="DIR", required=True, help="Where the results go.")
@click.option("--restart", is_flag=True, help="Discard the episodes already in that folder.")
@worker_options
@json_option
def command(file: str, out: str, as_json: bool, **settings: Any) -> None:
    """Compare policies over a range of parameters, as a TOML file describes.

    It writes a report and tables. If it is stopped, the same command resumes it. If some points
    fail, it finishes the rest and exits 1.
    """
    from mcts_server.analysis.study.run import FILES, run_study

    with aborted_by_sigterm(), progress_bar("Playing", ending="with its episodes kept") as watch:
        results = run_study(file, out, watch=watch, **settings)
    if as_json:
        print_json(results.json())
    else:
        for line in results.finding, *results.notes:
            echo(line)
        echo(f"Wrote {', '.join(FILES)} in {out}, from {results.episodes:,} episodes.")
    if results.failures:
        for failure in results.failures[:_FAILURES]:
            echo(str(failure), err=True)
        echo(_WAY_ON, err=True)
        sys.exit(1)
