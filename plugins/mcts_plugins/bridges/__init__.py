"""Other libraries' environments as simulators. Each library is imported only when it is used."""

from mcts_plugins.bridges.gymnasium import Gymnasium
from mcts_plugins.bridges.open_spiel import OpenSpiel

__all__ = ["Gymnasium", "OpenSpiel"]
