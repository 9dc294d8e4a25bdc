"""How to make a simulator in any process: by name or from a scenario, with parameters."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from mcts_server import learning, limits
from mcts_server.analysis.episodes import changes
from mcts_server.analysis.episodes.plan_changes import order_names
from mcts_server.engagement.tasks.decide import DecideRequest, simulator
from mcts_server.errors import InputError, unknown
from mcts_server.files import read_bytes
from mcts_server.records import read_record, repeatable
from mcts_server.registry import load_simulator, registry
from mcts_server.requests import checked, fields_of
from mcts_server.scenario.orders import Orders
from mcts_server.scenario.reading import holds_orders, read_orders, read_scenario
from mcts_server.scenario.types import Scenario
from mcts_server.tasks import Document, Result, read_document
from mcts_server.validation import check_limit

_KEYWORDS = "parameters", "model", "side", "weapons", "adapter", "terrain", "orders", "assume"
_OF_REQUESTS = ("assume", "horizon", "leaf_value", "orders", "sampler")
_OF_INTENTS = ("area", "enemy_losses", "own_losses")
_OF_SCENARIOS = (*_OF_REQUESTS, *_OF_INTENTS, "draw_boxes")

# A study builds many simulators from the same few files.
_cached = lru_cache(4)
_read_scenario, _holds_orders = _cached(read_scenario), _cached(holds_orders)


@dataclass(frozen=True)
class SimulatorSpec:
    """It holds the content of files, so a worker needs none of them."""

    source: str | DecideRequest
    parameters: Mapping[str, Any] = field(default_factory=dict)
    model: Any = None  # a learned value to attach
    plan: Document | None = None  # orders that stand from the start
    recorded: Result | None = None  # if the source is the request of a record
    scale: Any = None  # of a battle's reward, if not its own
    first: DecideRequest | None = None  # the first course, if this is another scenario
    order_names: frozenset[str] = frozenset()  # in any of the courses that it is one of

    @property
    def name(self) -> str:
        """What to call the simulator."""
        source = self.source
        return source if isinstance(source, str) else Path(source.document.name).name

    @property
    def documents(self) -> list[Document]:
        """The files that it was read from."""
        if isinstance(source := self.source, str):
            return []
        return [d for d in (source.document, source.weapons, source.terrain, self.plan) if d]

    def build(self) -> Any:
        """The simulator."""
        if isinstance(self.source, str):
            built = load_simulator(self.source, **self.parameters)
        else:
            built = self._battle(self.source)
        return self.model.attach(built) if self.model else built

    def as_reference(self) -> "SimulatorSpec":
        """The same spec, with a side and a scale of reward that any variation of it will keep.

        A battle's reward is a share of the forces present. Were each variation to have its own
        scale, a unit would gain something by merely being there.
        """
        if isinstance(self.source, str):
            return self
        kept = {n: value for n, value in self.parameters.items() if not changes.is_of_plans(n)}
        battle = replace(self, parameters=kept)._battle(self.source)
        return replace(self, source=replace(self.source, side=battle.side), scale=battle.scale)

    def courses(self, documents: Iterable[Document]) -> list["SimulatorSpec"]:
        """A spec for each: a scenario, or orders for the scenario before it, this one at first."""
        specs = list(accumulate(documents, SimulatorSpec._following, initial=self))[1:]
        names: set[str] = set()
        for spec in specs:
            with suppress(InputError):  # it is raised if that spec is built
                names |= order_names(*spec._read())
        return [replace(spec, order_names=frozenset(names)) for spec in specs]

    def _read(self) -> tuple[Scenario, Orders]:
        assert isinstance(self.source, DecideRequest)
        files = _files(self.source)
        return _read_scenario(*files), _read_orders(self.plan, *files) if self.plan else Orders()

    def _following(self, course: Document) -> "SimulatorSpec":
        if isinstance(self.source, str):
            raise InputError(f"a course applies to a scenario file, which {self.source} is not")
        if _holds_orders(course):
            return replace(self, plan=course)
        request = replace(self.source, document=course)
        return replace(self, source=request, plan=None, first=self.first or self.source)

    def declared(self) -> Mapping[str, bool | None]:
        """The declared parameters, and whether each is a whole number. `**` stands for others.

        None says that only its default is one.
        """
        if not isinstance(self.source, str):
            return dict.fromkeys((*_OF_SCENARIOS, "**"), False)
        found = inspect.signature(registry().get("simulator", self.source)).parameters.values()
        return {"**" if p.kind is p.VAR_KEYWORD else p.name: _is_whole(p) for p in found}

    def _battle(self, request: DecideRequest) -> Any:
        check_limit("parameters", len(self.parameters), limits.SCENARIO_PARAMETERS)
        scenario, orders = self._read()
        if self.first:
            scenario = _scored_like(scenario, _read_scenario(*_files(self.first)), request.side)
        keywords = {"scale": self.scale}
        for name, value in self.parameters.items():
            if name in _OF_REQUESTS:
                hint = fields_of(DecideRequest)[name].hint
                request = replace(request, **{name: checked(name, hint, value)})
            elif name in _OF_INTENTS:
                request = replace(request, intent={**(request.intent or {}), name: value})
            elif name == "draw_boxes":
                keywords[name] = checked(name, bool, value)
            elif "." not in name and name != "routes":  # which only keys a stored study
                raise unknown("scenario parameter", name, (*_OF_SCENARIOS, *changes.EXAMPLES))
        dotted = {name: value for name, value in self.parameters.items() if "." in name}
        scenario, orders = changes.all_changed(scenario, orders, dotted, self.order_names)
        if self.plan:
            keywords["plan"] = orders
        return simulator(request, scenario, **keywords)


def _scored_like(course: Scenario, first: Scenario, side: str | None) -> Scenario:
    """A course whose objective has the first one's weight, so that their returns have one scale."""
    ours, theirs = (
        s.objective if s.objective and s.objective.side == side else None for s in (course, first)
    )
    goal = theirs and replace(ours or theirs, weight=theirs.weight)
    times = [s.stop_time and s.stop_time - s.time for s in (course, first)]
    notes = []
    if goal != ours:
        notes.append("It is scored with the weight of the first course's objective, not its own.")
    if goal != theirs or times[0] != times[1]:
        notes.append("It has another stop time or objective than the first course.")
    objective = course.objective if goal == ours else goal
    return replace(course, objective=objective, notes=(*course.notes, *notes)) if notes else course


def _files(request: DecideRequest) -> tuple[Any, ...]:
    return request.document, request.adapter, request.weapons, request.terrain


@_cached
def _read_orders(plan: Document, *files: Any) -> Any:
    return read_orders(plan, _read_scenario(*files))


def _is_whole(parameter: inspect.Parameter) -> bool | None:
    if parameter.annotation is parameter.empty and type(parameter.default) is int:
        return None
    return parameter.annotation in (int, int | None, "int", "int | None")


def spec_for(
    subject: str | Path,
    parameters: Mapping[str, Any] | None = None,
    model: str | Path | None = None,
    **reading: Any,
) -> SimulatorSpec:
    """The spec for what a user named: a simulator, a scenario file, or a record of decide."""
    path, source = Path(subject), str(subject)
    is_file = source not in registry().names("simulator") and (path.suffix or path.is_file())
    parameters = with_choices(parameters, reading.pop("orders", None), reading.pop("assume", None))
    if is_file and not _is_json(path):
        return SimulatorSpec(scenario_request(path, **reading), parameters, read_model(model))
    for name in (name for name, value in reading.items() if value is not None):
        raise InputError(f"{name} applies to a scenario file, which {subject} is not")
    if not is_file:
        return SimulatorSpec(source, parameters, read_model(model))
    record = read_record(path)
    if not isinstance(record.request, DecideRequest):
        raise InputError(f"{path} is a record of {record.task}: only one of decide holds a run")
    return SimulatorSpec(repeatable(record), parameters, read_model(model), recorded=record.result)


def subject_of(simulator: Any, keywords: dict[str, Any]) -> Any:
    """A simulator, or the spec for a name or a path. That takes its own out of `keywords`."""
    given = {name: keywords.pop(name) for name in _KEYWORDS if name in keywords}
    if isinstance(simulator, str | Path):
        return spec_for(simulator, **given)
    for name in given:
        raise InputError(f"{name} applies to a name or a file: give it to the simulator instead")
    return simulator


def with_choices(parameters: Mapping[str, Any] | None, orders: Any, assume: Any) -> dict[str, Any]:
    """The kinds of order and the assumed enemy are parameters, like any that may be set."""
    choices = {"orders": orders if isinstance(orders, str | None) else ",".join(orders)}
    choices["assume"] = assume
    return {**(parameters or {}), **{k: v for k, v in choices.items() if v is not None}}


def _is_json(path: Path) -> bool:
    return path.is_file() and read_bytes(path, limits.RECORD_BYTES)[:100].lstrip().startswith(b"{")


def scenario_request(
    path: Path,
    side: str | None = None,
    adapter: str | None = None,
    weapons: str | Path | None = None,
    terrain: str | Path | None = None,
) -> DecideRequest:
    """A scenario, its weapons table and its heights, read from disk."""
    return DecideRequest(
        read_document(path),
        side=side,
        adapter=adapter,
        weapons=read_document(weapons) if weapons else None,
        terrain=read_document(terrain, limits.TERRAIN_BYTES) if terrain else None,
    )


def read_model(path: str | Path | None) -> Any:
    """The model in a file, if one is named."""
    return learning.load_model(path) if path else None
