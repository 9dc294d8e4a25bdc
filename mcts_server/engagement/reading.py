"""Reads a document into a scenario through an adapter, and writes orders back."""

from collections.abc import Sequence

from mcts_server.engagement.scenario import Order, Scenario
from mcts_server.tasks import Document


def read_scenario(
    document: Document, adapter: str | None = None, weapons: Document | None = None
) -> Scenario:
    """The scenario in an XML document.

    `adapter` overrides recognition, and `weapons` the bundled notional weapons table.
    """
    raise NotImplementedError


def write_orders(scenario: Scenario, orders: Sequence[Order]) -> bytes:
    """The orders as XML, in the format that the scenario was read from."""
    raise NotImplementedError
