"""The Tiger problem (Kaelbling, Littman and Cassandra): pay to listen, or open a door."""

from random import Random

import numpy as np

from mcts_server import Compiled, Error, Struct

_LISTEN = 2


class Tiger(Compiled):
    """A tiger is behind one of two doors. Once either is opened, it is placed afresh."""

    labels = ("open_left", "open_right", "listen")
    sights = ("nothing", "left", "right")
    discount = 0.95
    inline = True

    def __init__(self, accuracy: float = 0.85, left: float = 0.5, horizon: int = 100) -> None:
        if not (0 <= accuracy <= 1 and 0 <= left <= 1):
            raise Error("accuracy and left are probabilities: give each from 0 to 1")
        self.accuracy, self.left, self.horizon = float(accuracy), float(left), horizon
        self.blank = Struct(tiger=0, heard=0)

    def start(self, state: Struct, rng: Random) -> None:
        state.tiger = rng.random() >= self.left

    def legal(self, state: Struct, out: np.ndarray) -> int:
        for action in range(3):
            out[action] = action
        return 3

    def apply(self, state: Struct, action: int, rng: Random) -> float:
        if action == _LISTEN:
            state.heard = 1 + (state.tiger if rng.random() < self.accuracy else 1 - state.tiger)
            return -1.0
        reward = -100.0 if action == state.tiger else 10.0
        state.tiger, state.heard = rng.randrange(2), 0
        return reward

    def policy(self, state: Struct, rng: Random) -> int:
        return _LISTEN

    def view(self, state: Struct, player: int) -> int:
        return state.heard
