"""How to make a simulator in any process: by name or from a scenario, with parameters."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcts_server import learning, limits
from mcts_server.analysis.episodes.capabilities import EXAMPLES, altered
from mcts_server.engagement.task import DecideRequest, simulator
from mcts_server.errors import InputError, unknown
from mcts_server.files import read_bytes
from mcts_server.records import read_record, repeatable
from mcts_server.registry import load_simulator, registry
from mcts_server.requests import checked
from mcts_server.scenario.types import Scenario
from mcts_server.tasks import Document

_OF_REQUESTS = {"horizon": float, "leaf_value": bool, "routes": bool, "sampler": str}
_OF_INTENTS = ("area", "enemy_losses", "own_losses")


@dataclass(frozen=True)
class Recipe:
    """It holds the content of files, so a worker needs none of them."""

    source: str | DecideRequest
    parameters: Mapping[str, Any] = field(default_factory=dict)
    model: Any = None  # a learned value to attach

    @property
    def name(self) -> str:
        """What to call the simulator."""
        source = self.source
        return source if isinstance(source, str) else Path(source.document.name).name

    def build(self) -> Any:
        """The simulator."""
        if isinstance(self.source, str):
            built = load_simulator(self.source, **self.parameters)
        else:
            built = _engagement(self.source, self.parameters)
        return self.model.attach(built) if self.model else built

    def declared(self) -> dict[str, bool]:
        """The declared parameters, and whether each is a whole number. `**` stands for others."""
        if not isinstance(self.source, str):
            return dict.fromkeys((*_OF_REQUESTS, *_OF_INTENTS, "**"), False)
        found = inspect.signature(registry().get("simulator", self.source)).parameters.values()
        return {"**" if p.kind is p.VAR_KEYWORD else p.name: _is_whole(p) for p in found}


def _is_whole(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return type(parameter.default) is int
    return parameter.annotation in (int, int | None, "int", "int | None")


def recipe_for(
    subject: str | Path,
    parameters: Mapping[str, Any] | None = None,
    model: str | Path | None = None,
    **reading: str | None,
) -> Recipe:
    """The recipe for what a user named: a simulator, a scenario file, or the record of a decision.

    `reading` is the `side`, `weapons` and `adapter` of a scenario.
    """
    path, source = Path(subject), str(subject)
    is_file = source not in registry().names("simulator") and (path.suffix or path.is_file())
    if is_file and not _is_json(path):
        return Recipe(scenario_request(path, **reading), parameters or {}, read_model(model))
    for name in (name for name, value in reading.items() if value is not None):
        raise InputError(f"{name} applies to a scenario file, which {subject} is not")
    return Recipe(_recorded(path) if is_file else source, parameters or {}, read_model(model))


def _is_json(path: Path) -> bool:
    return path.is_file() and read_bytes(path, limits.RECORD_BYTES)[:100].lstrip().startswith(b"{")


def _recorded(path: Path) -> DecideRequest:
    record = read_record(path)
    if not isinstance(record.request, DecideRequest):
        raise InputError(f"{path} is a record of {record.task}: only one of decide holds a run")
    return repeatable(record)


def scenario_request(
    path: Path, side: str | None = None, adapter: str | None = None, weapons: Any = None
) -> DecideRequest:
    """A scenario and its weapons table, read from disk."""

    def document(file: str | Path) -> Document:
        return Document(str(file), read_bytes(file, limits.SCENARIO_BYTES))

    table = document(weapons) if weapons else None
    return DecideRequest(document(path), side, table, adapter, routes=True)  # the script needs them


def read_model(path: str | Path | None) -> Any:
    """The model in a file, if one is named."""
    return learning.load_model(path) if path else None


def _engagement(request: DecideRequest, parameters: Mapping[str, Any]) -> Any:
    changes = {}
    for name, value in parameters.items():
        if name in _OF_REQUESTS:
            request = replace(request, **{name: checked(name, _OF_REQUESTS[name], value)})
        elif name in _OF_INTENTS:
            request = replace(request, intent={**(request.intent or {}), name: value})
        elif "." in name:
            changes[name] = value
        else:
            raise unknown("scenario parameter", name, (*_OF_REQUESTS, *_OF_INTENTS, *EXAMPLES))

    def alter(scenario: Scenario) -> Scenario:
        for name, value in changes.items():
            scenario = altered(scenario, name, value)
        return scenario

    return simulator(request, request.routes, alter)
