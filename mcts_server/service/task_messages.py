"""The messages of Decide and AllocateFires, whose fields are named as their tasks' are."""

import json
from typing import Any

from mcts_server.errors import InputError
from mcts_server.requests import RequestFields
from mcts_server.service.messages import from_cutoff, present, to_document, to_options
from mcts_server.tasks import Document, Result
from mcts_server.v1 import allocate_pb2, decide_pb2


def decide_parts(request: Any) -> RequestFields:
    fields = present(request)
    if fields.pop("scenario", None) is None:
        raise InputError("the request has no scenario")
    documents = {"document": [to_document(request.scenario, "scenario")]}
    for name in "weapons", "terrain":
        if name in fields:
            documents[name] = [to_document(fields.pop(name), name)]
    if "intent" in fields:
        fields["intent"] = intent = present(request.intent)
        if "area" in intent:
            intent["area"] = {"x": 0.0, "y": 0.0, "radius": 0.0, **present(intent["area"])}
    fields.pop("options", None)
    return RequestFields(fields, documents, to_options(request.options))


def decide_response(result: Result, cutoff: str | None) -> Any:
    return _filled(decide_pb2.DecideResponse, result, cutoff)


def allocate_parts(request: Any) -> RequestFields:
    fields = present(request)
    documents: dict[str, list[Document]] = {
        name: [to_document(fields.pop(name), name)]
        for name in ("file", "weapons", "terrain")
        if name in fields
    }
    if fields.pop("duel", None) is not None:
        sides = {side: list(map(_unit, getattr(request.duel, side))) for side in ("blue", "red")}
        documents["file"] = [Document("duel", json.dumps(sides).encode())]
    if "file" not in documents:
        raise InputError("the request has neither a duel nor a file")
    if "dead" in fields:
        fields["dead"] = list(request.dead)
    return RequestFields(fields, documents)


def _unit(unit: Any) -> dict[str, Any]:
    # A protobuf map has no order of its own, and the same duel must make the same document.
    choices = [
        {**present(choice), "id": choice.id, "rates": dict(sorted(choice.rates.items()))}
        for choice in unit.choices
    ]
    return {**present(unit), "id": unit.id, "choices": choices}


def allocate_response(result: Result, cutoff: str | None) -> Any:
    def pick(unit: str, choice: str | None) -> dict[str, Any]:
        other = result["next_best"].get(unit, {})
        return {
            "unit": unit,
            "choice": choice,
            "next_best": other.get("choice"),
            "cost": other.get("cost"),
        }

    picks = {side: [pick(*pair) for pair in result[side].items()] for side in ("blue", "red")}
    return _filled(allocate_pb2.AllocateFiresResponse, result | picks, cutoff)


def _filled(message_type: Any, result: Result, cutoff: str | None) -> Any:
    known = message_type.DESCRIPTOR.fields_by_name
    fields = {name: value for name, value in result.items() if name in known}
    return message_type(**fields, cutoff=from_cutoff(cutoff))
