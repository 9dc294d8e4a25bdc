"""Records: a request with its input, versions and result, which can be run again."""

import base64
import json
import math
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcts_server import __version__, limits
from mcts_server.errors import Error, InputError
from mcts_server.files import read_bytes
from mcts_server.options import OPTION_NAMES, Options, Watch
from mcts_server.outputs import write_atomically
from mcts_server.requests import RequestFields, assemble, checked, parse_json, split
from mcts_server.tasks import Document, Result, load_task
from mcts_server.validation import check_names

FORMAT = "mcts-record"
VERSION = 1


@cache
def current_versions() -> dict[str, str]:
    """What a result can depend on, besides its request."""
    packages = {"mcts-server": __version__} | {name: version(name) for name in ("numba", "numpy")}
    host = {"system": platform.system(), "machine": platform.machine()}
    return packages | {"python": platform.python_version()} | host


@dataclass(frozen=True)
class Record:
    """What was asked, and what was answered."""

    task: str
    request: Any
    result: Result
    versions: dict[str, str] = field(default_factory=current_versions)


def write_record(path: str | Path, record: Record) -> None:
    """Save a record, whole or not at all."""
    parts = split(record.request)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": record.versions,
        "task": record.task,
        "arguments": parts.arguments,
        "options": parts.options and asdict(parts.options),
        "result": record.result,
        "documents": {name: list(map(_encoded, d)) for name, d in parts.documents.items()},
    }
    write_atomically(path, json.dumps(content, indent=1) + "\n")


def _encoded(document: Document) -> dict[str, str]:
    try:
        return {"name": document.name, "text": document.data.decode()}
    except UnicodeDecodeError:
        return {"name": document.name, "base64": base64.b64encode(document.data).decode()}


def _decoded(stored: dict[str, str]) -> Document:
    if "text" in stored:
        return Document(stored["name"], stored["text"].encode())
    return Document(stored["name"], base64.b64decode(stored["base64"], validate=True))


def read_record(path: str | Path) -> Record:
    """A saved record."""
    content = parse_json(read_bytes(path, limits.RECORD_BYTES), str(path))
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path}: not a record. Make one with --record.")
    if content.get("version") != VERSION:
        raise InputError(
            f"{path}: a record of version {content.get('version')!r}, and this release reads "
            f"version {VERSION}. Upgrade mcts-server."
        )

    def part(name: str, hint: Any) -> Any:
        return checked(name, hint, content[name])

    try:
        stored = part("documents", dict[str, list[dict[str, str]]])
        documents = {name: list(map(_decoded, files)) for name, files in stored.items()}
        parts = RequestFields(
            part("arguments", dict), documents, _options(part("options", dict | None))
        )
        request = assemble(load_task(part("task", str)), parts)
        return Record(content["task"], request, part("result", dict), part("versions", dict))
    except KeyError as error:
        raise InputError(f"{path}: the record has no {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _options(stored: dict[str, Any] | None) -> Options | None:
    if stored is None:
        return None
    check_names("option", stored, OPTION_NAMES)
    return checked("options", Options, stored)


def repeatable(record: Record) -> Any:
    """The recorded request, with what chance and the clock decided filled in from its result."""
    request, result = record.request, record.result
    parts = split(request)
    options = parts.options
    if options is not None:
        options = replace(options, seed=result.get("seed", options.seed))
        if result.get("iterations"):
            options = replace(options, iterations=result["iterations"], seconds=None)
    arguments = {**parts.arguments, **checked("repeat", dict, result.get("repeat", {}))}
    return assemble(load_task(record.task), RequestFields(arguments, parts.documents, options))


def replay(record: Record, watch: Watch | None = None) -> list[str]:
    """Run a record's request again, and list how the result differs."""
    try:
        result = load_task(record.task).run(repeatable(record), watch)
    except Error as error:
        return [f"the request now fails: {error}"]
    return list(differences(record.result, json.loads(json.dumps(result))))


_ABSENT = object()
_NOT_COMPARED = ("seconds", "repeat", "cutoff")  # these describe a run, not its answer


def differences(then: Any, now: Any, place: str = "") -> Iterator[str]:
    """A line for each place at which two results differ."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            if place or key not in _NOT_COMPARED:
                inner = f"{place}.{key}" if place else key
                yield from differences(then.get(key, _ABSENT), now.get(key, _ABSENT), inner)
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{place}: recorded {len(then)} items, now {len(now)}"
        for index, pair in enumerate(zip(then, now, strict=False)):
            yield from differences(pair[0], pair[1], f"{place}[{index}]")
    elif then != now and not _only_rounding(then, now):
        yield f"{place}: recorded {_brief(then)}, now {_brief(now)}"


def _only_rounding(then: Any, now: Any) -> bool:
    """Another system's maths library may give another last digit."""
    return type(then) is type(now) is float and math.isclose(then, now, rel_tol=1e-14)


def _brief(value: Any) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
