"""The state of the search."""

import numpy as np

from mcts_server import TypedStruct


class Belief(TypedStruct):
    """Where the searchers are, and which cells are left."""

    at: np.ndarray  # [searcher] its cell
    visited: np.ndarray  # a bit for each cell
    mass: float = 1.0  # the sum of the weights of the cells not visited
    squares: float  # and of their squares
    top: int = 0  # the first of `ranked` among them


class State(Belief):
    trail: int = 0  # a hash of `visited`
    turn: int = 0  # the searcher to move
    time: int = 0
    clock: int = 0  # the k of 1/k
    heading: np.ndarray  # [searcher] its last move
    run: np.ndarray  # [searcher] moves in a row with that heading
    left: int  # targets not yet found
    targets: np.ndarray  # hidden: the cells of the first `left`
    stake: float = 0.0  # not 0 in a world that stands for every place of the targets at once


class Forecast(Belief):
    """A belief as the default walk would go on to change it."""

    goal: np.ndarray  # [searcher] the cell that it is making for
