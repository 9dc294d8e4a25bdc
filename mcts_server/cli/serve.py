"""`mcts serve`."""

import signal
import threading
from contextlib import suppress
from dataclasses import Field, fields
from typing import Any

import click

from mcts_server.cli.options import WHOLE
from mcts_server.service.settings import ServerSettings
from mcts_server.terminal import echo


def _option(field: Field[Any]) -> click.Option:
    kinds: dict[Any, Any] = {int: WHOLE, float: float, bool: bool}
    return click.Option(
        [f"--{field.name.replace('_', '-')}"],
        type=kinds.get(field.type, str),
        is_flag=field.type is bool,
        multiple=field.default == (),
        default=field.default,
        show_default=bool(field.default),
        envvar=f"MCTS_{field.name.upper()}",
        metavar=field.metadata["metavar"],
        help=field.metadata["help"],
    )


@click.command("serve", params=[_option(field) for field in fields(ServerSettings)])
@click.option("--end-with", type=int, hidden=True)  # the id of the process that owns the server
def command(end_with: int | None, **settings: Any) -> None:
    """Serve decisions over gRPC, until SIGTERM or Ctrl-C.

    Each option can be an environment variable too: --max-queue is MCTS_MAX_QUEUE. MCTS_TOKEN gives
    a bearer token without a file.
    """
    from mcts_server.service.server import serve

    if end_with:
        threading.Thread(target=_follow, args=(end_with,), daemon=True).start()
    serve(ServerSettings(**settings), lambda address: echo(f"Serving on {address}"))


def _follow(owner: int) -> None:
    """Stop the server once its owner has gone, even if that was killed."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(owner).wait()
    signal.raise_signal(signal.SIGTERM)
