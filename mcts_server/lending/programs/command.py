"""A command as a list of words. No shell ever reads it."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mcts_server.errors import InputError

Command = str | os.PathLike | Sequence[str | os.PathLike]
FILES = "input", "output"  # of a batch job
_PLACE = re.compile(r"\{([A-Za-z_][\w.-]*)\}")
_BETWEEN = re.compile(r"(^-\w|[=,])")  # the parts of a word, as in -fFILE or --files=ONE,OTHER


def words_of(command: Command, parameters: Mapping[str, Any], folder: str) -> list[str]:
    """The program and its arguments, with the parameters in place and files as full paths."""
    words = _split(command)
    _check_parameters(words, parameters)
    words = filled(words, parameters)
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


def files_in(words: Iterable[str], folder: str) -> dict[str, str]:
    """Each name in the words that a file or a folder has, with its full path."""
    return {part: path for word in words for part, path in _named(word, folder) if path}


def places(words: Iterable[str]) -> list[str]:
    """The names that stand in braces."""
    return [name for word in words for name in _PLACE.findall(word)]


def filled(words: Iterable[str], values: Mapping[str, Any]) -> list[str]:
    """The words with each value in place of its `{name}`: text as it is, and the rest as JSON."""

    def text(place: re.Match[str]) -> str:
        value = values.get(place[1], place[0])
        return value if isinstance(value, str) else json.dumps(value)

    return [_PLACE.sub(text, word) for word in words]


def _split(command: Command) -> list[str]:
    if isinstance(command, os.PathLike):
        return [os.path.abspath(command)]
    if not isinstance(command, str):
        return list(map(str, command))
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":  # where a backslash is part of a path
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"the command {command!r} cannot be read: {error}") from None


def _check_parameters(words: Sequence[str], parameters: Mapping[str, Any]) -> None:
    for name in parameters:
        if name in FILES:
            raise InputError(f"{{{name}}} stands for a file: give the parameter another name")
        if name not in places(words):
            raise InputError(f"the program is not given {name}: put {{{name}}} in its command")
    for name in places(word for word in words if " " not in word):  # others may be code
        if name not in (*parameters, *FILES):
            raise InputError(f"the command has {{{name}}}, but no value is set for {name}")


def _named(word: str, folder: str) -> list[tuple[str, str | None]]:
    """The parts of a word, each with its full path if it is the name of something."""

    def path(name: str) -> str | None:
        joined = os.path.join(folder, name)
        return os.path.abspath(joined) if name and os.path.exists(joined) else None

    if whole := path(word):
        return [(word, whole)]
    return [(part, path(part) if part.strip("./\\") else None) for part in _BETWEEN.split(word)]


def _located(word: str, folder: str) -> str:
    """A plain name, such as `run`, stays as it is, since it may be no path."""
    return "".join(
        path if path and any(sign in part for sign in "./\\") else part
        for part, path in _named(word, folder)
    )
