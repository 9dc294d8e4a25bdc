"""Each entity's own random numbers."""

from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit, mix

# The first draw for each purpose. Those from 0 up are of toughness.
WEST, SOUTH, BEARING, SURVIVORS, OFF, ANGLE, REPORTS = -1, -64, -128, -192, -200, -201, -256


@jit(inline=True)
def uniform(f: Forces, state: State, number: int, draw: int) -> float:
    """A number in (0, 1], which depends on an entity's id and on no other entity."""
    return ((mix(state.key + f.traits[number].key, draw) & (2**53 - 1)) + 1) * 2.0**-53
