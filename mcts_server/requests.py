"""A task's request as plain parts, which is how it crosses the wire and is kept in a record."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from mcts_server.errors import InputError, unknown
from mcts_server.options import Options
from mcts_server.tasks import Document, Task


class Field(NamedTuple):
    """One field of a request type."""

    kind: Literal["value", "document", "documents", "options"]
    hint: Any
    required: bool
    default: Any
    metadata: Mapping[str, Any]


@dataclass(frozen=True)
class RequestFields:
    """A request without its type."""

    arguments: Mapping[str, Any]  # JSON values
    documents: Mapping[str, Sequence[Document]]
    options: Options | None = None


def without_none(hint: Any) -> Any:
    """`X` for `X | None`."""
    if get_origin(hint) in (Union, UnionType):
        others = [member for member in get_args(hint) if member is not NoneType]
        return others[0] if len(others) == 1 else hint
    return hint


@cache
def fields_of(request_type: type) -> dict[str, Field]:
    """The fields of a request type, by name."""
    kinds: dict[Any, Any] = {
        Document: "document",
        tuple[Document, ...]: "documents",
        Options: "options",
    }
    hints = get_type_hints(request_type)
    found = {}
    for field in fields(request_type):
        hint = hints[field.name]
        default = field.default if field.default_factory is MISSING else field.default_factory()
        kind = kinds.get(without_none(hint), "value")
        found[field.name] = Field(kind, hint, default is MISSING, default, field.metadata)
    return found


def split(request: Any) -> RequestFields:
    """The parts of a request."""
    arguments, documents, options = {}, {}, None
    for name, field in fields_of(request.__class__).items():
        value = getattr(request, name)
        if field.kind == "options":
            options = value
        elif field.kind == "value":
            arguments[name] = value
        elif value is not None:
            documents[name] = (value,) if field.kind == "document" else value
    return RequestFields(arguments, documents, options)


def assemble(task: Task, parts: RequestFields) -> Any:
    """The request that `parts` describe. They may come from anyone, so each is checked."""
    known = fields_of(task.request)
    if parts.options and "options" not in known:  # the task may have, say, a `seed` of its own
        given = dict(vars(parts.options).items() - vars(Options()).items())
        parts = RequestFields({**given, **parts.arguments}, parts.documents)
    values = dict(_values(task.request, parts))
    if "options" in known and (parts.options or known["options"].required):
        values["options"] = parts.options or Options()
    for name, field in known.items():
        if field.required and name not in values:
            raise InputError(f"the request has no {name}")
    return task.request(**values)


def _values(request_type: type, parts: RequestFields) -> Iterator[tuple[str, Any]]:
    known = fields_of(request_type)
    for name, value in parts.arguments.items():
        if name in getattr(request_type, "_reserved", ()):
            continue  # a field that has gone, but is in earlier releases' records and calls
        if name not in known or known[name].kind != "value":
            raise unknown("argument", name, (n for n, f in known.items() if f.kind == "value"))
        yield name, checked(name, known[name].hint, value)
    for name, documents in parts.documents.items():
        if name not in known or not known[name].kind.startswith("document"):
            raise unknown("input", name, (n for n, f in known.items() if "document" in f.kind))
        if known[name].kind == "documents":
            yield name, tuple(documents)
        elif len(documents) == 1:
            yield name, documents[0]
        else:
            raise InputError(f"{name} takes one document, not {len(documents)}")


def checked(name: str, hint: Any, value: Any) -> Any:
    """A JSON value as the type `hint`, or an error that says why it is not one."""
    if without_none(hint) is int and isinstance(value, float) and value.is_integer():
        value = int(value)  # some JSON writers spell every number with a point
    if type(value) is without_none(hint):
        return value
    from pydantic import ValidationError

    try:
        return _adapter(hint).validate_json(json.dumps(value), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, (name, *problem["loc"])))
        raise InputError(f"{place}: {problem['msg'].removeprefix('Value error, ')}") from None


@cache
def _adapter(hint: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(hint)


def parse_json(text: str | bytes, name: str) -> Any:
    """The value of some JSON text from outside."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{name}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{name}: not valid JSON: {error}") from None
