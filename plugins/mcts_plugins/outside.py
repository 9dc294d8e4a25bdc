"""An engagement played as an outside simulation would play it: XML out, and orders in."""

from random import Random
from typing import Any

from lxml import etree

from mcts_adapters.jdafs import dump
from mcts_server.engagement import CarryOn, Engagement, Order


class OutsideRun:
    """One true run. Runs with one seed meet the same enemies and the same luck."""

    def __init__(self, simulator: Engagement, seed: int) -> None:
        self.simulator, self.seed = simulator, seed
        self.state = simulator.initial_state(Random(seed))
        self.decisions = 0
        self.reward = 0.0  # earned when the run ends

    @property
    def over(self) -> bool:
        """Whether there is nothing left to decide."""
        return not self.simulator.actions(self.state)

    def document(self) -> bytes:
        """The present state, as JDAFS-style XML."""
        return dump(self.simulator.scenario_at(self.state))

    def obey(self, orders: bytes | str = "<Orders/>") -> None:
        """Run to the next decision. A unit without an order is left to its route."""
        root = etree.fromstring(orders.encode() if isinstance(orders, str) else orders)
        given = {order.get("unit"): Order(**order.attrib) for order in root}
        simulator, first = self.simulator, True
        while first or simulator.pending(self.state):
            legal: list[Any] = simulator.actions(self.state)
            order = given.get(legal[0].unit) or (
                legal[-1] if isinstance(legal[-1], CarryOn) else legal[0]
            )
            luck = Random(f"{self.seed} {self.decisions}")
            self.state, reward = simulator.step(self.state, order, luck)
            self.reward, first = self.reward + reward, False
        self.decisions += 1
