"""RockSample (Smith and Simmons, "Heuristic Search Value Iteration for POMDPs").

A rover earns 10 for sampling a good rock, loses 10 for a bad one, and earns 10 for leaving by the
east edge. It can check any rock from afar, with a sensor that errs more with distance.
"""

from random import Random

import numpy as np

from mcts_server import Compiled, Error, TypedStruct, jit, mix

_LAYOUTS = {
    (7, 8): ((2, 0), (0, 1), (3, 1), (6, 3), (2, 4), (3, 4), (5, 5), (1, 6)),
    (11, 11): ((0, 3), (0, 7), (1, 8), (2, 4), (3, 3), (3, 8), (4, 3), (5, 8), (6, 1),
               (9, 3), (9, 9)),
}  # fmt: skip
_NORTH, _SOUTH, _EAST, _WEST, _SAMPLE, _CHECK = range(6)
_HALF_EFFICIENCY = 20.0


class Rover(TypedStruct):
    """The state."""

    x: int = 0  # it is `size` once the rover has left
    y: int
    good: int = 0  # hidden: a bit for each rock
    belief: np.ndarray  # [rock] the exact chance that it is good, which only readings change


@jit(inline=True)
def _distance(self: "RockSample", state: Rover, rock: int) -> int:
    return abs(self.rocks[rock, 0] - state.x) + abs(self.rocks[rock, 1] - state.y)


@jit
def _nearest_first(self: "RockSample", state: Rover, rng: Random) -> int:
    """Go to the nearest rock that may be good, checking it on the way; then leave."""
    target, best = -1, 0.0
    for rock in range(len(self.rocks)):
        if state.belief[rock] > 0.25:
            # Rocks to the west come first, since the way out is east.
            appeal = (
                state.belief[rock]
                * self.fading[_distance(self, state, rock) + self.rocks[rock, 0] // 2]
            )
            if appeal > best:
                target, best = rock, appeal
    if target < 0:
        return _EAST
    dx, dy = self.rocks[target, 0] - state.x, self.rocks[target, 1] - state.y
    if state.belief[target] < 0.8:
        return _CHECK + target
    if dx < 0:
        return _WEST
    if dy:
        return _NORTH if dy > 0 else _SOUTH
    return _EAST if dx else _SAMPLE


class RockSample(Compiled):
    """The two standard layouts: `size=7, rocks=8` and `size=11, rocks=11`."""

    discount = 0.95
    inline = True
    horizon = 100
    markov = True
    policy = _nearest_first

    def __init__(self, size: int = 7, rocks: int | None = None) -> None:
        layout = _LAYOUTS.get((size, rocks or {7: 8}.get(size, size)))
        if layout is None:
            raise Error(
                "rocksample has two layouts: size=7 with rocks=8, and size=11 with rocks=11"
            )
        self.size, self.rocks = size, np.array(layout)
        self.labels = (
            "north",
            "south",
            "east",
            "west",
            "sample",
            *(f"check_{r}" for r in range(len(layout))),
        )
        self.rock_at = np.full((size, size), -1)
        self.rock_at[tuple(self.rocks.T)] = range(len(layout))
        cells = np.moveaxis(np.indices((size, size)), 0, -1)
        ranges = np.linalg.norm(cells[:, :, None] - self.rocks, axis=-1)
        self.accuracy = (1 + 0.5 ** (ranges / _HALF_EFFICIENCY)) / 2  # [x, y, rock]
        self.fading = 0.8 ** np.arange(3.0 * size)
        self.blank = Rover(y=size // 2, belief=np.full(len(layout), 0.5))

    def redraw(self, state: Rover, rng: Random) -> None:
        state.good = 0
        for rock in range(len(self.rocks)):
            state.good |= (rng.random() < state.belief[rock]) << rock

    start = redraw

    def view(self, state: Rover, player: int) -> int:
        sight = state.x * self.size + state.y
        for belief in state.belief:
            sight = sight * 0x2545F4914F6CDD1D + int(belief * 1000 + 0.5)
        return mix(sight, 0)

    def legal(self, state: Rover, out: np.ndarray) -> int:
        if state.x == self.size:
            return 0
        here, count = self.rock_at[state.x, state.y], 0
        possible = (
            state.y < self.size - 1,
            state.y > 0,
            True,
            state.x > 0,
            here >= 0 and state.belief[here] > 0,
        )
        for action in range(_CHECK):
            out[count] = action
            count += possible[action]
        for rock in range(len(self.rocks)):
            out[count] = _CHECK + rock
            count += 0 < state.belief[rock] < 1
        return count

    def apply(self, state: Rover, action: int, rng: Random) -> float:
        if action >= _CHECK:
            rock = action - _CHECK
            accuracy, prior = self.accuracy[state.x, state.y, rock], state.belief[rock]
            looks_good = (rng.random() < accuracy) == (state.good >> rock & 1)
            if_good = accuracy if looks_good else 1 - accuracy
            state.belief[rock] = prior * if_good / (prior * if_good + (1 - prior) * (1 - if_good))
            return 0.0
        if action == _SAMPLE:
            rock = self.rock_at[state.x, state.y]
            reward = 10.0 if state.good >> rock & 1 else -10.0
            state.good &= ~(1 << rock)
            state.belief[rock] = 0.0
            return reward
        state.x += (action == _EAST) - (action == _WEST)
        state.y += (action == _NORTH) - (action == _SOUTH)
        return 10.0 if state.x == self.size else 0.0
