"""Scenarios, and the engagement model that searches them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mcts_server.engagement.fields import Fields, listed
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.reading import read_scenario, write_orders
from mcts_server.engagement.scenario import (
    ANY,
    Adapter,
    Box,
    Entity,
    Lethality,
    Order,
    Scenario,
    Side,
    Waypoint,
    Weapon,
)
from mcts_server.engagement.weapons import WeaponsTable
from mcts_server.engagement.xml import local_name, plain_orders

if TYPE_CHECKING:
    from mcts_server.engagement.allocating import solve_duel as solve_duel
    from mcts_server.engagement.combat import CONTACT as CONTACT
    from mcts_server.engagement.combat import DEATH as DEATH
    from mcts_server.engagement.combat import SPENT as SPENT
    from mcts_server.engagement.combat import advance as advance
    from mcts_server.engagement.combat import apart as apart
    from mcts_server.engagement.combat import hide as hide
    from mcts_server.engagement.combat import is_over as is_over
    from mcts_server.engagement.combat import score as score
    from mcts_server.engagement.cvo import cvo_policy as cvo_policy
    from mcts_server.engagement.duel import scenario_duel as scenario_duel
    from mcts_server.engagement.model import Battle as Battle
    from mcts_server.engagement.model import Engagement as Engagement
    from mcts_server.engagement.orders import CarryOn as CarryOn
    from mcts_server.engagement.picture import Picture as Picture

# These need numpy or numba, so each is imported on first use.
_MODULES = {
    "allocating": ("solve_duel",),
    "combat": (
        "CONTACT",
        "DEATH",
        "SPENT",
        "advance",
        "apart",
        "hide",
        "is_over",
        "score",
    ),
    "cvo": ("cvo_policy",),
    "duel": ("scenario_duel",),
    "model": ("Battle", "Engagement"),
    "orders": ("CarryOn",),
    "picture": ("Picture",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = [
    "ANY",
    "Adapter",
    "Area",
    "Box",
    "Entity",
    "Fields",
    "Intent",
    "Lethality",
    "Order",
    "Scenario",
    "Side",
    "Waypoint",
    "Weapon",
    "WeaponsTable",
    "listed",
    "local_name",
    "plain_orders",
    "read_scenario",
    "write_orders",
]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
