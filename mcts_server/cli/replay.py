"""`mcts replay`."""

import sys

import click

from mcts_server.cli.options import json_option, print_json
from mcts_server.cli.progress import progress_bar
from mcts_server.records import current_versions, read_record, replay
from mcts_server.terminal import echo

_SHOWN = 20


@click.command("replay")
@click.argument("file", metavar="RECORD", type=click.Path())
@json_option
def command(file: str, as_json: bool) -> None:
    """Repeat a recorded request, and compare the results. Exits 1 if they differ."""
    record = read_record(file)
    with progress_bar("Replaying", best_so_far=False) as watch:
        differences = replay(record, watch)
    changes = [
        f"{name} was {record.versions[name]}, and is now {now}"
        for name, now in current_versions().items()
        if record.versions.get(name, now) != now
    ]
    if as_json:
        report = {"same": not differences, "differences": differences, "versions": changes}
        print_json({"task": record.task} | report)
    elif differences:
        echo(f"The result of {record.task} differs from the record:")
        for line in differences[:_SHOWN]:
            echo(f"  {line}")
        if len(differences) > _SHOWN:
            echo(f"  and in {len(differences) - _SHOWN:,} more places, which --json lists")
        unchanged = "The versions are the same, so the record or a plugin has been changed"
        echo(f"{'; '.join(changes) or unchanged}.")
    else:
        echo(f"The result of {record.task} is the same as recorded.")
    sys.exit(1 if differences else 0)
