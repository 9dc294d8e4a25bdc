"""Starting a board game from a position."""

from collections.abc import Sequence
from random import Random

from mcts_server import Compiled, Struct


def after_moves(game: Compiled, moves: Sequence[int]) -> Struct:
    """The state that `moves` reach from the blank one."""
    state = game.blank
    for move in moves:
        state, _ = game.step(state, move, Random(0))
    return state
