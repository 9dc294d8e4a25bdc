"""Scenarios, and the engagement model that searches them."""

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

__all__ = [
    "ANY",
    "Adapter",
    "Box",
    "Entity",
    "Lethality",
    "Order",
    "Scenario",
    "Side",
    "Waypoint",
    "Weapon",
    "read_scenario",
    "write_orders",
]
