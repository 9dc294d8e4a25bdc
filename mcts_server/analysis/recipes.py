"""How to make a simulator in any process: by name or from a scenario, with parameters."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.files import read_bytes
from mcts_server.registry import load_simulator, registry
from mcts_server.tasks import Document


@dataclass(frozen=True)
class ScenarioFile:
    """A scenario document, how to read it, and whose decisions to study."""

    document: Document
    side: str | None = None
    adapter: str | None = None
    weapons: Document | None = None


@dataclass(frozen=True)
class Recipe:
    """It holds the content of files, so a worker needs none of them."""

    source: str | ScenarioFile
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
            simulator = load_simulator(self.source, **self.parameters)
        else:
            simulator = _engagement(self.source, self.parameters)
        return self.model.attach(simulator) if self.model else simulator

    def declared(self) -> dict[str, bool]:
        """The declared parameters, and whether each is a whole number. `**` stands for any."""
        if not isinstance(self.source, str):
            return {}
        found = inspect.signature(registry().get("simulator", self.source)).parameters.values()
        return {
            "**" if p.kind is p.VAR_KEYWORD else p.name: p.annotation in (int, "int", int | None)
            or (p.annotation is p.empty and type(p.default) is int)
            for p in found
        }


def recipe_for(
    source: str,
    parameters: Mapping[str, Any],
    model: str | Path | None = None,
    **reading: str | Path | None,
) -> Recipe:
    """The recipe for what a user named: a simulator, or else a scenario file."""
    names = registry().names("simulator")
    if source not in names and (Path(source).suffix or Path(source).is_file()):
        return Recipe(scenario_file(source, **reading), parameters, read_model(model))
    for name in (name for name, value in reading.items() if value is not None):
        raise InputError(f"{name} applies to a scenario file, not to a simulator")
    return Recipe(source, parameters, read_model(model))


def scenario_file(
    path: str | Path, side: Any = None, adapter: Any = None, weapons: Any = None
) -> ScenarioFile:
    """A scenario and its weapons table, read from disk."""

    def document(file: str | Path) -> Document:
        return Document(str(file), read_bytes(file, limits.SCENARIO_BYTES))

    return ScenarioFile(document(path), side, adapter, document(weapons) if weapons else None)


def read_model(path: str | Path | None) -> Any:
    """The model in a file, if one is named."""
    from mcts_server import learning

    return learning.load_model(path) if path else None


@lru_cache(1)
def _scenario(file: ScenarioFile) -> Any:
    from mcts_server.engagement import read_scenario

    return read_scenario(file.document, file.adapter, file.weapons)


def _engagement(file: ScenarioFile, parameters: Mapping[str, Any]) -> Any:
    from mcts_server.analysis.capabilities import EXAMPLES, altered
    from mcts_server.engagement.intent import Intent, read_intent
    from mcts_server.engagement.model import Engagement

    scenario, aims = _scenario(file), [aim.name for aim in fields(Intent)]
    for name, value in parameters.items():
        if "." in name:
            scenario = altered(scenario, name, value)
        elif name not in (*aims, "sampler"):
            raise unknown("scenario parameter", name, (*aims, "sampler", *EXAMPLES))
    intent = read_intent({name: parameters[name] for name in aims if name in parameters})
    return Engagement(scenario, file.side, intent=intent, sampler=parameters.get("sampler", "box"))
