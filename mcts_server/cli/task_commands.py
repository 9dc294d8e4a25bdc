"""The command of each task, generated from its request type."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from mcts_server import limits
from mcts_server.cli.options import WHOLE, Callback, json_option, print_json, search_options
from mcts_server.cli.progress import progress_bar
from mcts_server.errors import InputError, LimitError
from mcts_server.options import Options, Watch
from mcts_server.outputs import Outputs
from mcts_server.records import Record, write_record
from mcts_server.requests import Field, checked, fields_of, parse_json, split, without_none
from mcts_server.tasks import Document, Result, load_task, read_document
from mcts_server.terminal import echo

_TYPES = {str: click.STRING, int: WHOLE, float: click.FLOAT, bool: click.BOOL}


def task_command(name: str) -> click.Command:
    """The command that runs a task, here or on a server."""
    task = load_task(name)
    fields = fields_of(task.request)

    def run(
        as_json: bool, record: str | None, server: str | None, out: str | None = None, **given: Any
    ) -> None:
        values = {key: _value(key, fields[key], value) for key, value in given.items()}
        request = task.request(**{key: v for key, v in values.items() if v is not None})
        run_task(name, request, as_json=as_json, record=record, server=server, out=out)

    callback: Any = task_options(run)
    if task.save:
        callback = click.option("--out", metavar="PATH", help="Save the result here.")(callback)
    for key, field in reversed(fields.items()):
        callback = _parameter(key, field)(callback)
    return click.command(name, help=task.description)(callback)


def task_options(callback: Callback) -> Callback:
    """Adds `--json`, `--record` and `--server`, under the names that `run_task` takes."""
    server = click.option(
        "--server",
        metavar="HOST:PORT",
        envvar="MCTS_SERVER",
        help="Do the work on this server. Credentials come from MCTS_TOKEN, MCTS_CA, "
        "MCTS_CLIENT_CERT and MCTS_CLIENT_KEY.",
    )
    record = click.option("--record", metavar="FILE", help="Save a record, for `mcts replay`.")
    return json_option(record(server(callback)))


def run_task(
    name: str,
    request: Any,
    run: Callable[[Any, Watch], Result] | None = None,
    *,
    as_json: bool,
    record: str | None,
    server: str | None,
    out: str | None,
) -> None:
    """Do a task, then save and print its result. Without a server, `run` may replace its own."""
    task = load_task(name)
    _check_outputs(name, request, record, out)
    with progress_bar(name.capitalize()) as watch:
        if server is None:
            done = Record(name, request, (run or task.run)(request, watch))
        else:
            from mcts_server.service.client import Client

            with Client(server) as client:
                done = client.record(name, request, watch)
    if (cutoff := done.result.get("cutoff", "cancel")) != "cancel":
        reason = cutoff.replace("_", " ")
        echo(f"The server stopped early ({reason}): this is the result so far.", err=True)
    try:  # a result that took long is shown even if it cannot be saved
        _save(done, record, out)
    finally:
        if as_json or task.show is None:
            print_json({key: value for key, value in done.result.items() if key not in task.hidden})
        else:
            task.show(request, done.result)


def _check_outputs(name: str, request: Any, record: str | None, out: str | None) -> None:
    """Refuse now, before the work, outputs that could not be written without a loss."""
    files = load_task(name).outputs
    if out and (files or os.path.isdir(out)):
        derived = [Path(out, file) for file in files]
        Outputs(name, named=[record], derived=derived, inputs=_inputs(request))
    else:
        Outputs(name, named=[record, out], inputs=_inputs(request))


def _save(done: Record, record: str | None, out: str | None) -> None:
    if record:
        write_record(record, done)
    if out and (save := load_task(done.task).save):
        named = [] if os.path.isdir(out) else [out]
        with Outputs(done.task, named=named, inputs=[record, *_inputs(done.request)]):
            save(done.request, done.result, Path(out))


def _inputs(request: Any) -> list[str]:
    return [document.name for files in split(request).documents.values() for document in files]


def _parameter(name: str, field: Field) -> Any:
    if field.kind == "options":
        return search_options
    hint = without_none(field.hint)
    metavar = field.metadata.get("metavar")
    settings: dict[str, Any] = {}
    if field.kind != "value":
        metavar = metavar or ("FILE" if field.kind == "document" else "PATH")
    elif get_origin(hint) is Literal:
        settings["type"] = click.Choice(get_args(hint), case_sensitive=False)
    elif hint == tuple[str, ...]:
        settings |= {"nargs": -1} if field.required else {"multiple": True}
    elif hint in _TYPES:
        settings["type"] = _TYPES[hint]
    else:
        metavar = metavar or "JSON"
    if field.required:
        return click.argument(name, metavar=metavar, **settings)
    flag = f"--{name.replace('_', '-')}"
    text = field.metadata.get("help", "")
    if hint is bool:
        flags = flag if field.default is False else f"{flag}/--no-{flag[2:]}"
        return click.option(flags, name, is_flag=True, default=field.default, help=text)
    if hint in _TYPES or "type" in settings:
        text += "" if field.default is None else f"  [default: {field.default}]"
    return click.option(flag, name, metavar=metavar, help=text, **settings)


def _value(name: str, field: Field, given: Any) -> Any:
    hint = without_none(field.hint)
    if given is None or (given == Options() and not field.required):
        return None
    if field.kind == "document":
        return read_document(given)
    if field.kind == "documents":
        return _documents(Path(given), field.metadata.get("suffixes"))
    if hint == tuple[str, ...]:
        return given or (() if field.required else None)
    if field.kind == "options" or hint in _TYPES or get_origin(hint) is Literal:
        return given
    return checked(name, field.hint, parse_json(given, name))


def _documents(path: Path, suffixes: tuple[str, ...] | None) -> tuple[Document, ...]:
    """One file, or those of a folder that are neither hidden nor an editor's locks."""
    files = [path]
    if path.is_dir():
        try:
            files = sorted(file for file in path.iterdir() if file.name[0] not in ".~")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        files = [f for f in files if f.is_file() and (not suffixes or f.suffix.lower() in suffixes)]
        if not files:
            raise InputError(f"{path}: the folder has no {' or '.join(suffixes or ['input'])} file")
        size = sum(file.stat().st_size for file in files)
        if len(files) > limits.REQUEST_FILES or size > limits.REQUEST_BYTES:
            raise LimitError(
                f"{path}: more than the limit of {limits.REQUEST_FILES:,} files or "
                f"{limits.REQUEST_BYTES:,} bytes"
            )
    return tuple(map(read_document, files))
