"""Reads a duel from JSON."""

import json
import re
from collections import Counter
from typing import Any

from mcts_server import limits
from mcts_server.allocation.duel import Choice, Duel, Unit
from mcts_server.errors import InputError, LimitError
from mcts_server.files import without_collection
from mcts_server.numerals import read_number
from mcts_server.tasks import Document

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def read_duel(document: Document) -> Duel:
    """The duel in a JSON document. An error names the document."""
    if len(document.data) > limits.DUEL_BYTES:
        raise LimitError(f"{document.name}: larger than the limit of {limits.DUEL_BYTES:,} bytes")
    try:
        with without_collection():
            return parse_duel(json.loads(document.data, object_pairs_hook=_without_repeats))
    except InputError as error:
        raise type(error)(f"{document.name}: {error}") from None
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        fault = (
            f"line {error.lineno}, column {error.colno}: not valid JSON at "
            f"{repr(found) if found else 'the end'} ({error.msg}). "
            "JSON has no comments, trailing commas or decimal commas"
        )
        fault = fault if error.doc.strip() else "the file is empty"
    except UnicodeDecodeError:
        fault = "not UTF-8 text: save it as UTF-8"
    except ValueError:
        fault = "a number has too many digits"
    except RecursionError:
        fault = "nested far more deeply than a duel is"
    raise InputError(f"{document.name}: {fault}")


def parse_duel(content: Any) -> Duel:
    """The duel in a JSON value: `{"blue": [unit, ...], "red": [unit, ...]}`."""
    sides = _fields(content, "a duel", ("blue", "red"))
    blue, red = (
        tuple(_unit(unit, f"unit {n} of {name}") for n, unit in enumerate(_list(units, name), 1))
        for name, units in zip(("blue", "red"), sides, strict=True)
    )
    return Duel(blue, red)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r:.60} appears twice in one object: keep one")
    return fields


def _unit(content: Any, place: str) -> Unit:
    name, choices = _fields(content, place, ("id", "choices"))
    name = _id(name, place)
    place = f"unit {name!r}"
    choices = _list(choices, f"the choices of {place}")
    choices = tuple(_choice(choice, n, place) for n, choice in enumerate(choices, 1))
    return Unit(name, choices, _optional(content, "strength", 1))


def _choice(content: Any, number: int, unit: str) -> Choice:
    place = f"{unit}: choice {number}"
    name, rates = _fields(content, place, ("id", "rates"))
    if not isinstance(rates, dict):
        raise InputError(f'{place} needs rates such as {{"R1": 0.5}}, not {rates!r:.40}')
    if str in map(type, rates.values()):  # as some exports write numbers
        rates = {t: _rate(r, place) if type(r) is str else r for t, r in rates.items()}
    if not isinstance(area := _optional(content, "area", False), bool):
        raise InputError(f"{place}: area must be true or false, not {area!r:.40}")
    return Choice(_id(name, place), rates, area=area)


def _rate(text: str, place: str) -> float:
    try:
        return read_number(text, None if "," in text else ".")
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _fields(content: Any, place: str, keys: tuple[str, str]) -> tuple[Any, Any]:
    """Two members of an object, in any letter case. Others, such as comments, are left alone."""
    if not isinstance(content, dict):
        wanted = " and ".join(f'"{key}"' for key in keys)
        raise InputError(f"{place} must be an object with {wanted}, not {content!r:.40}")
    if keys[0] not in content or keys[1] not in content:
        content = _without_repeats([(str(k).strip().lower(), v) for k, v in content.items()])
        for key in keys:
            if key not in content:
                raise InputError(f'{place} has no "{key}"; it has {list(content)!r:.80}')
    return content[keys[0]], content[keys[1]]


def _optional(content: dict[str, Any], key: str, default: Any) -> Any:
    """A member, in any letter case, beside the two that `_fields` has found."""
    others = content.items() if len(content) > 2 else ()
    return next((value for name, value in others if str(name).strip().lower() == key), default)


def _list(content: Any, place: str) -> list[Any] | tuple[Any, ...]:
    if not isinstance(content, list | tuple):
        raise InputError(f"{place} must be a list, not {content!r:.40}")
    return content


def _id(content: Any, place: str) -> str:
    """An id. A whole number will do, since the keys of rates can only spell it as text."""
    if type(content) not in (str, int) or content == "":
        raise InputError(f"{place} needs text for its id, not {content!r:.40}")
    if _CONTROL.search(name := str(content)):
        raise InputError(f"{place} has a control character in its id, {content!r:.60}")
    return name
