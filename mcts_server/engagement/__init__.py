"""Scenarios, and the engagement model that searches them."""

from mcts_server.engagement.fields import Fields, listed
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

__all__ = [
    "ANY",
    "Adapter",
    "Box",
    "Entity",
    "Fields",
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
