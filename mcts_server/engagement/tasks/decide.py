"""The `decide` task: a scenario in, and one side's orders out."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcts_server.engagement.intent import read_intent
from mcts_server.options import Options, Watch
from mcts_server.outputs import write_atomically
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

    FILE is a scenario in XML. The answer has each unit's order and its alternatives and, from
    fresh runs, the losses to expect and the gain over the default behaviour.
    """

    _reserved = ("routes",)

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
    leaf_value: bool = field(
        default=False, metadata=_help("Judge states by fire allocation, in place of rollouts.")
    )
    replications: int | None = field(
        default=None, metadata=_help("Paired runs behind the gain; 0 skips them.", "N")
    )
    options: Options = field(default_factory=Options)
    terrain: Document | None = field(
        default=None, metadata=_help("Heights: GeoTIFF, DTED or an ESRI ASCII grid.")
    )
    orders: str | None = field(
        default=None,
        metadata=_help(
            "The kinds of order that you can obey; else all that the format carries.", "KIND,..."
        ),
    )
    assume: str | None = field(
        default=None,
        metadata=_help("The enemy to expect: scripted, reactive, or else a mixture.", "NAME"),
    )


def scenario_of(request: DecideRequest) -> Scenario:
    """The scenario of a request, on its ground."""
    return read_scenario(request.document, request.adapter, request.weapons, request.terrain)


def simulator(request: DecideRequest, scenario: Scenario | None = None, **more: Any) -> Engagement:
    """The model of a request, or of another `scenario`, with `more` keywords of `Engagement`."""
    intent = read_intent(request.intent or {})
    if request.horizon is not None:
        intent = replace(intent, horizon=request.horizon)
    scenario = scenario or scenario_of(request)

    from mcts_server.engagement.model import Engagement  # after reading: a bad file fails quickly

    more = {"sampler": request.sampler, "orders": request.orders, "assume": request.assume} | more
    model = Engagement(scenario, request.side, intent=intent, **more)
    return model.with_leaf_value() if request.leaf_value else model


def run(request: DecideRequest, watch: Watch | None = None) -> Result:
    """The orders, with the evidence for them."""
    model = simulator(request)

    from mcts_server.engagement.tasks.search import decide

    return decide(model, request.options, request.replications, watch)


def show(request: DecideRequest, result: Result) -> None:
    """Print the finding, and a table of orders and alternatives."""
    from mcts_server.engagement.tasks.printing import show_decision

    show_decision(result)


def save(request: DecideRequest, result: Result, path: Path) -> None:
    """Write the orders as XML, in the scenario's own format."""
    write_atomically(path, result["orders_xml"])


def warm_up() -> None:
    """Compile all that a request may need."""
    from mcts_server.engagement.model import Engagement
    from mcts_server.engagement.tasks.search import decide

    rifle = Weapon("rifle", 1, 1, {ANY: 0.5})
    for each in 1, 3:  # a tree, and then a search of joint actions
        names = [(f"{side}{number}", side) for side in "ab" for number in range(each)]
        entities = [Entity(*name, 0, 0, speed=1, sensor_range=1, weapons=[rifle]) for name in names]
        model = Engagement(Scenario(entities)).with_leaf_value()
        decide(model, Options(iterations=50, prune=9), 4)


DECIDE = Task(DecideRequest, run, show, save, warm_up)
