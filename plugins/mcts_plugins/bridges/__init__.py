"""Other libraries' environments as simulators. Each library is imported only when it is used."""

from mcts_plugins.bridges.gymnasium import Gymnasium, gymnasium_simulator
from mcts_plugins.bridges.open_spiel import OpenSpiel, open_spiel_simulator

__all__ = ["Gymnasium", "OpenSpiel", "gymnasium_simulator", "open_spiel_simulator"]
