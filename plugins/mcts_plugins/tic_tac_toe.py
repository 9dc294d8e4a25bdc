"""Tic-tac-toe. Cells are numbered 0 to 8, row by row, and player 0 moves first."""

from collections.abc import Sequence
from random import Random

import numpy as np

from mcts_plugins.openings import after_moves
from mcts_server import Compiled, Struct

_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_WINS = np.array([any(cells & line == line for line in _LINES) for cells in range(512)])


class TicTacToe(Compiled):
    """A win is worth 1 and a loss -1. The game starts after `moves`."""

    labels = range(9)
    players = 2
    max_return = 1.0
    return_range = -1.0, 1.0
    inline = True

    def __init__(self, moves: Sequence[int] = ()) -> None:
        self.blank = Struct(mine=0, theirs=0, turn=0)  # sets of cells; `mine` are the mover's
        self.blank = after_moves(self, moves)

    def start(self, state: Struct, rng: Random) -> None:
        pass

    def mover(self, state: Struct) -> int:
        return state.turn

    def legal(self, state: Struct, out: np.ndarray) -> int:
        free, count = ~(state.mine | state.theirs), 0
        for cell in range(9):
            out[count] = cell
            count += (free >> cell) & 1
        return 0 if _WINS[state.theirs] else count

    def apply(self, state: Struct, action: int, rng: Random) -> tuple[float, float]:
        state.mine, state.theirs = state.theirs, state.mine | 1 << action
        state.turn ^= 1
        first = _WINS[state.theirs] * (2.0 * state.turn - 1.0)
        return first, 0.0 - first
