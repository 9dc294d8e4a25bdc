"""Connect Four on bitboards. Columns are numbered 0 to 6, and player 0 moves first."""

from collections.abc import Sequence
from random import Random

import numpy as np

from mcts_plugins.openings import after_moves
from mcts_server import Compiled, Struct, jit

_HEIGHT = 7  # bits a column: six cells, and an empty one so that no line wraps round
_TOP = sum(1 << _HEIGHT * column + 5 for column in range(7))


@jit(inline=True)
def _has_four(stones: int) -> bool:
    found = 0
    for direction in (1, _HEIGHT - 1, _HEIGHT, _HEIGHT + 1):
        pairs = stones & stones >> direction
        found |= pairs & pairs >> 2 * direction
    return found != 0


class ConnectFour(Compiled):
    """A win is worth 1 and a loss -1. The game starts after `moves`."""

    labels = range(7)
    players = 2
    max_return = 1.0
    return_range = -1.0, 1.0
    inline = True

    def __init__(self, moves: Sequence[int] = ()) -> None:
        self.blank = Struct(mine=0, filled=0, turn=0, won=False)  # `mine` are the mover's stones
        self.blank = after_moves(self, moves)

    def start(self, state: Struct, rng: Random) -> None:
        pass

    def mover(self, state: Struct) -> int:
        return state.turn

    def legal(self, state: Struct, out: np.ndarray) -> int:
        if state.won:
            return 0
        free, count = ~state.filled, 0
        if free & _TOP == _TOP:  # the usual case, in which the next move need not wait for a count
            for column in range(7):
                out[column] = column
            return 7
        for column in range(7):
            out[count] = column
            count += (free >> _HEIGHT * column + 5) & 1
        return count

    def apply(self, state: Struct, action: int, rng: Random) -> tuple[float, float]:
        theirs = state.filled ^ state.mine
        state.filled |= state.filled + (1 << _HEIGHT * action)
        state.mine, state.turn = theirs, state.turn ^ 1
        state.won = _has_four(state.filled ^ theirs)
        first = state.won * (2.0 * state.turn - 1.0)
        return first, 0.0 - first
