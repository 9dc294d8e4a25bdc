"""An order of battle, as MSDL and C2SIM give it: sides, and units linked to them by handles."""

from mcts_adapters.orbat.assembly import assemble
from mcts_adapters.orbat.members import Anchor, Force, Member, flat_rows

__all__ = ["Anchor", "Force", "Member", "assemble", "flat_rows"]
