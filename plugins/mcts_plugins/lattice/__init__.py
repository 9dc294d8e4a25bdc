"""The search for targets on a torus, after Kozak's slides. See `docs/lattice.md`."""

from mcts_plugins.lattice.simulator import Lattice

__all__ = ["Lattice"]
