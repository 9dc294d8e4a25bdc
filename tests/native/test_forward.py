"""Arrays that are never indexed from the end read and write as others do."""

import numpy as np

from mcts_server import TypedStruct, jit


class Plain(TypedStruct):
    grid: np.ndarray


class Forward(TypedStruct, forward=True):
    grid: np.ndarray


@jit
def stir(board, row):
    board.grid[row, 1] += board.grid[0][2]
    board.grid[0, :2] = board.grid[row, 1:]
    board.grid[2] = 7
    return board.grid[row, 1]


def test_it_gives_the_same_from_code_of_its_own():
    plain, forward = (kind(grid=np.arange(9).reshape(3, 3)) for kind in (Plain, Forward))
    assert stir(plain, 1) == stir(forward, 1) == 6
    assert plain.grid.tolist() == forward.grid.tolist() == [[6, 5, 2], [3, 6, 5], [7, 7, 7]]
    assert plain._numba_type_.name != forward._numba_type_.name
