"""An engagement played as an outside simulation would play it: XML out, and orders in."""

from random import Random

from mcts_adapters.jdafs import dump
from mcts_server import Document
from mcts_server.engagement import Engagement
from mcts_server.scenario import read_orders


class OutsideRun:
    """One true run. Runs with one seed meet the same enemies and the same random numbers."""

    def __init__(self, simulator: Engagement, seed: int) -> None:
        self.simulator = simulator.against()
        self.state = self.simulator.initial_state(Random(seed))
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
        document = Document("orders", orders.encode() if isinstance(orders, str) else orders)
        given = read_orders(document, self.simulator.scenario)
        simulator, action = self.simulator.proposing(given, self.state)
        for directive in action:
            self.state, reward = simulator.step(self.state, directive, Random(0))
            self.reward += reward
        self.decisions += 1
