"""C2SIM (SISO-STD-019), from its ninth draft on: an initialization message in, an order out."""

from mcts_adapters.c2sim.initialization import read, recognises
from mcts_adapters.c2sim.tasks import read_orders
from mcts_adapters.c2sim.writing import write
from mcts_server.scenario import ORDER_KINDS

__all__ = ["order_kinds", "read", "read_orders", "recognises", "shows_routes", "write"]

order_kinds = ORDER_KINDS
shows_routes = False  # an initialization says nothing of the tasks that units have
