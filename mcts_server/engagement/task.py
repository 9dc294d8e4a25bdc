"""The `decide` task: a scenario in, and one side's orders out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcts_server.engagement.intent import read_intent
from mcts_server.files import write_atomically
from mcts_server.options import Options, Watch
from mcts_server.scenario.reading import read_scenario
from mcts_server.scenario.types import ANY, Entity, Scenario, Weapon
from mcts_server.tasks import Document, Result, Task

if TYPE_CHECKING:
    from mcts_server.engagement.model import Engagement


def _help(text: str, metavar: str | None = None) -> dict[str, Any]:
    return {"help": text, "metavar": metavar}


@dataclass(frozen=True)
class DecideRequest:
    """Orders for one side of a scenario, by tree search.

    FILE is a scenario in XML. The answer has each unit's order and its alternatives, and the gain
    over the default behaviour, measured on fresh runs.
    """

    document: Document = field(metadata={"metavar": "FILE"})
    side: str | None = field(
        default=None, metadata=_help("The side to decide for; else the first armed one.", "NAME")
    )
    weapons: Document | None = field(
        default=None, metadata=_help("A weapons table, in place of the notional one.")
    )
    adapter: str | None = field(
        default=None, metadata=_help("Read the scenario with this adapter.", "NAME")
    )
    sampler: str | None = field(
        default=None, metadata=_help("How to place undetected enemies; else box.", "NAME")
    )
    intent: dict[str, Any] | None = field(
        default=None,
        metadata=_help(
            'What matters, such as {"own_losses": 3, "enemy_losses": 1, '
            '"area": {"x": 0, "y": 0, "radius": 200, "weight": 1}}.'
        ),
    )
    horizon: float | None = field(
        default=None, metadata=_help("Look this far ahead, not to the stop time.", "SECONDS")
    )
    routes: bool = field(
        default=False, metadata=_help("Let a unit keep to its route when it could attack.")
    )
    leaf_value: bool = field(
        default=False, metadata=_help("Judge states by fire allocation, in place of rollouts.")
    )
    replications: int | None = field(
        default=None, metadata=_help("Paired runs behind the gain; 0 skips them.", "N")
    )
    options: Options = field(default_factory=Options)


def simulator(
    request: DecideRequest, routes: bool = True, alter: Callable[[Scenario], Scenario] | None = None
) -> Engagement:
    """The model of a request. The default behaviour needs `routes`; `run` takes the request's."""
    intent = read_intent(request.intent or {})
    if request.horizon is not None:
        intent = replace(intent, horizon=request.horizon)
    scenario = read_scenario(request.document, request.adapter, request.weapons)
    scenario = alter(scenario) if alter else scenario

    from mcts_server.engagement.model import Engagement  # after reading: a bad file fails quickly

    routes = routes or intent.area is not None
    model = Engagement(
        scenario, request.side, intent=intent, sampler=request.sampler, routes=routes
    )
    return model.with_leaf_value() if request.leaf_value else model


def run(request: DecideRequest, watch: Watch | None = None) -> Result:
    """The orders, with the evidence for them."""
    model = simulator(request, request.routes)

    from mcts_server.engagement.deciding import decide

    return decide(model, request.options, request.replications, watch)


def show(request: DecideRequest, result: Result) -> None:
    """Print the finding, and a table of orders and alternatives."""
    from mcts_server.engagement.showing import show_decision

    show_decision(result)


def save(request: DecideRequest, result: Result, path: Path) -> None:
    """Write the orders as XML, in the scenario's own format."""
    write_atomically(path, result["orders_xml"])


def warm_up() -> None:
    """Compile all that a request may need."""
    from mcts_server.engagement.deciding import decide
    from mcts_server.engagement.model import Engagement

    rifle = Weapon("rifle", 1, 1, {ANY: 0.5})
    pair = [Entity(side, side, 0, 0, weapons=[rifle], detected=True) for side in "ab"]
    model = Engagement(Scenario(pair))
    decide(model.with_leaf_value(), Options(iterations=2, prune=1), 2)


DECIDE = Task(DecideRequest, run, show, save, warm_up)
