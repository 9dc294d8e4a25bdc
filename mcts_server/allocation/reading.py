"""Reads a duel from JSON."""

import json
import re
from collections import Counter
from typing import Any

from mcts_server import limits
from mcts_server.allocation.duel import Choice, Duel, Unit
from mcts_server.errors import InputError, LimitError, is_near_miss
from mcts_server.files import without_collection
from mcts_server.numerals import read_number
from mcts_server.tasks import Document
from mcts_server.validation import naming

_LISTED = 10  # keys in a note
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
    unread: dict[str, None] = {}
    sides = _members(content, "a duel", ("blue", "red"), (), unread)
    blue, red = (
        tuple(
            _unit(unit, f"unit {number} of {name}", unread)
            for number, unit in enumerate(_list(sides[name], name), 1)
        )
        for name in ("blue", "red")
    )
    keys = ", ".join(list(unread)[:_LISTED]) + ", ..." * (len(unread) > _LISTED)
    return Duel(blue, red, [f"These keys were not read: {keys}."] if unread else ())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r:.60} appears twice in one object: keep one")
    return fields


def _unit(content: Any, place: str, unread: dict[str, None]) -> Unit:
    members = _members(content, place, ("id", "choices"), ("strength",), unread)
    name = _id(members["id"], place)
    place = f"unit {name!r}"
    numbered = enumerate(_list(members["choices"], f"the choices of {place}"), 1)
    choices = tuple(_choice(choice, f"{place}: choice {n}", unread) for n, choice in numbered)
    strength = members.get("strength", 1)
    whole = isinstance(strength, float) and strength.is_integer()  # as some exports write it
    return Unit(name, choices, int(strength) if whole else strength)


def _choice(content: Any, place: str, unread: dict[str, None]) -> Choice:
    members = _members(content, place, ("id", "rates"), ("area",), unread)
    if not isinstance(rates := members["rates"], dict):
        raise InputError(f'{place} needs rates such as {{"R1": 0.5}}, not {rates!r:.40}')
    if str in map(type, rates.values()):  # as some exports write numbers
        rates = {t: _rate(r, place) if type(r) is str else r for t, r in rates.items()}
    if not isinstance(area := members.get("area", False), bool):
        raise InputError(f"{place}: area must be true or false, not {area!r:.40}")
    return Choice(_id(members["id"], place), rates, area=area)


def _rate(text: str, place: str) -> float:
    with naming(place):
        return read_number(text, None if "," in text else ".")


def _members(
    content: Any,
    place: str,
    needed: tuple[str, str],
    optional: tuple[str, ...],
    unread: dict[str, None],
) -> dict[str, Any]:
    """An object's members, in any letter case. Other keys, such as comments, go to `unread`."""
    if not isinstance(content, dict):
        wanted = " and ".join(f'"{key}"' for key in needed)
        raise InputError(f"{place} must be an object with {wanted}, not {content!r:.40}")
    if len(content) == 2 and needed[0] in content and needed[1] in content:
        return content
    content = _without_repeats([(str(k).strip().lower(), v) for k, v in content.items()])
    for key in (key for key in needed if key not in content):
        raise InputError(f'{place} has no "{key}"; it has {list(content)!r:.80}')
    for key in (key for key in content if key not in (*needed, *optional) and key not in unread):
        for meant in (name for name in optional if is_near_miss(key, name)):
            raise InputError(f"{place}: unknown key {key!r}. Did you mean {meant!r}?")
        unread[key[:100]] = None
    return content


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
