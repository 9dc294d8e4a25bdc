"""A command as a list of words. No shell ever reads it."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcts_server.errors import InputError

Command = str | os.PathLike | Sequence[str | os.PathLike]


def words_of(command: Command, folder: str | Path = ".") -> list[str]:
    """The program and its arguments, with the files that they name in `folder` as full paths."""
    if isinstance(command, os.PathLike):
        command = [command]
    words = _split(command) if isinstance(command, str) else [str(word) for word in command]
    if not words or any("\0" in word for word in words):
        raise InputError(f"{command!r} is not a command")
    name, *arguments = (_located(word, folder) for word in words)
    if (program := shutil.which(name)) is None:
        raise InputError(
            f"there is no program {words[0]!r} that may be run. Give its path, as in ./model, or "
            "put it on the PATH. Put quotes round a path that has spaces"
        )
    if program.lower().endswith((".bat", ".cmd")):
        raise InputError(f"Windows would give {words[0]} to a shell: name the program that it runs")
    return [os.path.abspath(program), *arguments]


def _split(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":  # where a backslash is part of a path
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"the command {command!r} cannot be read: {error}") from None


def _located(word: str, folder: str | Path) -> str:
    """A plain word, such as `run`, is no path even if a file has that name."""
    path = os.path.join(folder, word)
    is_path = any(sign in word for sign in "./\\") and os.path.exists(path)
    return os.path.abspath(path) if is_path else word


def has_place(words: Sequence[str], name: str) -> bool:
    """Whether `{name}` stands anywhere in a command."""
    return any(f"{{{name}}}" in word for word in words)


def filled(words: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """The command with each value in place of its `{name}`: text as it is, and the rest as JSON."""
    for name, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value)
        words = [word.replace(f"{{{name}}}", text) for word in words]
    return list(words)
