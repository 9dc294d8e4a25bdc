"""What the map of a playback can show: the truth, or the picture that somebody had."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_TRUTH = -1  # in place of a side

History = tuple[tuple[Any, ...], ...]
"""Each change in a contact: the time and status and, if he is lost, when and where he was seen."""


def views_json(recording: Mapping[str, Any]) -> dict[str, Any]:
    """The `views`, whose `contacts` are, entity by entity, places in the list of `histories`.

    Groups hear the same reports, so most of their histories are alike, and each is kept once.
    """
    views, places = list(_views(recording)), dict[History, int]()
    for view in views:
        view["contacts"] = [places.setdefault(each, len(places)) for each in view["contacts"]]
    return {"views": views, "histories": list(places)}


def _views(recording: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    entities, pictures = recording["entities"], recording["pictures"]

    def pooled(name: str, side: int, of: int) -> dict[str, Any]:
        """All that any sensor has found of a side."""
        members = [n for n, entity in enumerate(entities) if side in (_TRUTH, entity["side"])]
        contacts = [_sightings(entity) if entity["side"] == of else () for entity in entities]
        return {"name": name, "side": side, "delay": 0, "members": members, "contacts": contacts}

    yield pooled("Truth", _TRUTH, of=1)
    for picture in pictures:
        name = picture["name"] if pictures[1:] else f"{picture['name']}'s picture"
        contacts = [tuple(_history(each)) for each in picture["contacts"]]
        yield {**picture, "name": name, "side": 0, "contacts": contacts}
    yield pooled(f"{recording['sides'][1]}'s picture", 1, of=0)


def _sightings(entity: Mapping[str, Any]) -> History:
    changes: list[tuple[Any, ...]] = []
    if entity["seen_at"] is not None:
        changes.append((_rounded(entity["seen_at"]), "held"))
    for lost, found in entity["lost"]:
        changes.append((_rounded(lost), "lost", _rounded(lost)))
        changes += [] if found is None else [(_rounded(found), "held")]
    return tuple(changes)


def _history(changes: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    for time, status, *last in changes:
        seen = (_rounded(last[0]), *map(round, last[1:])) if last else ()
        yield _rounded(time), status, *seen


def _rounded(time: float) -> float:
    """Down to a tenth, so that the map at the time of an event shows what came of it."""
    return math.floor(time * 10) / 10
