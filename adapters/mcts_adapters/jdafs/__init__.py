"""JDAFS-style scenarios, and the databases of DAFS itself."""

from mcts_adapters.jdafs.reading import read, recognises
from mcts_adapters.jdafs.writing import dump
from mcts_server.scenario import ORDER_KINDS, plain_orders

__all__ = ["dump", "order_kinds", "read", "recognises", "write"]

order_kinds = ORDER_KINDS
write = plain_orders
