"""Ways to move a searcher. Cell y × size + x is at (x, y), and a move is a number below."""

from random import Random
from typing import Any

from mcts_plugins.lattice.state import Belief, State
from mcts_server import jit

MOVES = ("right", "up", "left", "down")
RIGHT, UP, LEFT, DOWN = range(4)
SHARE = 0.45
"""The default walk goes out of its way for a cell only when those nearby are worth less than this
share of it."""
_HUG = 0.2  # what a cell gains, as a share of its weight, for each visited neighbour


@jit(inline=True)
def visited(state: Belief, cell: int) -> int:
    return state.visited[cell >> 6] >> (cell & 63) & 1


@jit(inline=True)
def visit(self: Any, state: Belief, cell: int) -> None:
    """Rule a cell out of the belief."""
    if not visited(state, cell):
        state.visited[cell >> 6] |= 1 << (cell & 63)
        state.mass -= self.weights[cell]
        state.squares -= self.weights[cell] ** 2
        while state.top < len(self.ranked) and visited(state, self.ranked[state.top]):
            state.top += 1


@jit(inline=True)
def floor_of(self: Any, state: Belief, share: float) -> float:
    """A share of the weight of the likeliest cell. The margin lets rounding break no tie."""
    return share * self.weights[self.ranked[min(state.top, len(self.ranked) - 1)]] * (1 - 1e-9)


@jit(inline=True)
def next_door(self: Any, state: Belief, cell: int, floor: float) -> int:
    """The move to the likeliest new neighbour of at least weight `floor`, or -1.

    It leans to the one with the fewest ways on, which leaves no holes (Warnsdorff's rule).
    """
    choice, best = -1, 0.0
    for move in range(4):
        other = self.beside[cell, move]
        if not visited(state, other) and self.weights[other] >= floor:
            closed = 0
            for onward in range(4):
                closed += visited(state, self.beside[other, onward])
            merit = self.weights[other] * (1 + _HUG * closed)
            if merit > best:
                choice, best = move, merit
    return choice


@jit
def nearest(self: Any, state: Belief, cell: int, floor: float) -> int:
    """The nearest new cell of at least weight `floor`; of those as near, the likeliest."""
    size, goal, best, reach = self.size, cell, -1.0, 2 * self.size
    here_y, here_x = divmod(cell, size)
    for i in range(len(self.offsets)):
        x, y = here_x + self.offsets[i, 0], here_y + self.offsets[i, 1]
        if self.offsets[i, 2] > reach:
            break
        other = (y - size * (y >= size)) * size + x - size * (x >= size)
        weight = self.weights[other]
        if weight >= floor and weight > best and not visited(state, other):
            goal, best, reach = other, weight, self.offsets[i, 2]
    return goal


@jit(inline=True)
def towards(self: Any, state: Belief, cell: int, goal: int) -> int:
    """A move on a shortest path: onto the likelier new cell, where there is a choice."""
    size, choice, best = self.size, RIGHT, -1.0
    across, above = (goal - cell) % size, (goal // size - cell // size) % size
    for move in range(4):
        gap = above if move & 1 else across
        if gap and (2 * gap <= size if move < 2 else 2 * gap >= size):
            other = self.beside[cell, move]
            weight = 0.0 if visited(state, other) else self.weights[other]
            if weight > best:
                choice, best = move, weight
    return choice


@jit
def default_move(self: Any, state: State) -> int:
    """Wind outwards from the likeliest cells, keeping close to the searched ones."""
    cell, floor = state.at[state.turn], floor_of(self, state, SHARE)
    move = next_door(self, state, cell, floor)
    return move if move >= 0 else towards(self, state, cell, nearest(self, state, cell, floor))


@jit
def comb(self: Any, state: State, rng: Random) -> int:
    return default_move(self, state)


@jit
def greedy(self: Any, state: State, rng: Random) -> int:
    """Towards the likeliest cell; of equals, the nearest."""
    cell = state.at[state.turn]
    return towards(self, state, cell, nearest(self, state, cell, floor_of(self, state, 1.0)))


@jit
def sweep(self: Any, state: State, rng: Random) -> int:
    """Row after row, with no cell twice. Each searcher first climbs to its own share of them."""
    y, x = divmod(state.at[state.turn], self.size)
    climbing = state.time < state.turn * self.size // len(state.at)
    return UP if climbing or (x + y + 1) % self.size == 0 else RIGHT


@jit
def random(self: Any, state: State, rng: Random) -> int:
    return rng.randrange(4)


@jit
def self_avoiding(self: Any, state: State, rng: Random) -> int:
    """To any new neighbour; when trapped, towards the nearest new cell."""
    cell, choice, count = state.at[state.turn], -1, 0
    for move in range(4):
        if not visited(state, self.beside[cell, move]):
            count += 1
            if rng.randrange(count) == 0:
                choice = move
    return choice if count else towards(self, state, cell, nearest(self, state, cell, 0.0))


@jit
def levy(self: Any, state: State, rng: Random) -> int:
    """Straight legs, each in a new direction, at least n long with probability 1/n up to a lap."""
    heading, run = state.heading[state.turn], state.run[state.turn]
    if run == 0:
        return rng.randrange(4)
    if run < self.size and rng.random() * (run + 1) < run:
        return heading
    return (heading + 1 + rng.randrange(3)) % 4
