"""The `mcts` executable. A command's module is imported only when that command runs."""

import atexit
import gc
import os
import sys
from functools import cache
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from mcts_server import __version__
from mcts_server.errors import Error
from mcts_server.native import compile_listeners
from mcts_server.registry import registry
from mcts_server.tasks import load_task, task_names
from mcts_server.terminal import echo

_OBJECTS_PER_COLLECTION = 100_000

# Command NAME is `mcts_server/cli/NAME.py:command`. Every task is a command too.
_SUMMARIES = {
    "check": "Test a simulator or an adapter against its contract.",
    "compare": "Compare courses of action, against each kind of enemy.",
    "demo": "Start a server, play two scenarios against it and explain the decisions.",
    "distil": "Learn a small rule from the search, for a simulation to keep.",
    "explain": "Show which decisions of a run mattered, and why.",
    "inspect": "Show what an adapter reads in a scenario.",
    "plugins": "List the adapters, simulators, policies, samplers, rules and tasks.",
    "replay": "Repeat a recorded request, and compare the results.",
    "run": "Play episodes of a simulator with a policy.",
    "serve": "Serve decisions over gRPC.",
    "study": "Compare policies over a range of parameters.",
    "train": "Learn a value function.",
}


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A plugin may supply the command itself, so `--plugin` is read first wherever it stands.
        plugins: list[str] = []
        rest: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                rest += [word, *words]
            elif word == "--plugin":
                plugins += [word, next(words, "")]
            else:
                (plugins if word.startswith("--plugin=") else rest).append(word)
        return super().parse_args(ctx, plugins + rest)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_SUMMARIES, *task_names()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in _SUMMARIES:
            return import_module(f"mcts_server.cli.{cmd_name}").command
        if cmd_name not in task_names():
            raise registry().unknown("command", cmd_name, self.list_commands(ctx))
        from mcts_server.cli.task_commands import task_command

        return task_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _summary(name)) for name in self.list_commands(ctx)])

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Importing makes many objects that live to the end. Looking for cycles among them, as they
        # are made and again on exit, would be a fifth of a small command.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):  # a closed one is None
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            # On Windows click would take `plan[1].xml` for a pattern, and read `plan1.xml`.
            return super().main(*args, windows_expand_args=False, **kwargs)
        except Error as error:
            echo(f"Error: {error}", err=True)
            sys.exit(2)


def _summary(name: str) -> str:
    try:
        return _SUMMARIES.get(name) or load_task(name).description.partition("\n")[0]
    except Error as error:
        return f"Unavailable: {error}"


def _load_plugins(_ctx: click.Context, _option: click.Parameter, files: tuple[str, ...]) -> None:
    for file in files:
        registry().load_file(file)


@cache
def _announce_compilation() -> None:
    echo("Compiling to machine code. This happens once; later runs start at once.", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--plugin",
    metavar="FILE.py",
    multiple=True,
    is_eager=True,
    expose_value=False,
    envvar="MCTS_PLUGIN",
    type=click.Path(),
    callback=_load_plugins,
    help="Load a plugin that is not packaged. May follow the command, and be repeated.",
)
@click.version_option(__version__)
def main() -> None:
    """Monte Carlo tree search and fire allocation for simulations."""
    # Nothing here multiplies large matrices, and a pool of idle BLAS threads slows start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own log would garble ours
    compile_listeners.append(_announce_compilation)
