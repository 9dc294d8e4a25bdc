"""The rules of the search, and the value of a belief."""

from random import Random
from types import MappingProxyType
from typing import Any

import numpy as np

from mcts_plugins.lattice import walks
from mcts_plugins.lattice.distributions import target_weights
from mcts_plugins.lattice.state import Forecast, State
from mcts_plugins.lattice.walks import visit, visited
from mcts_server import Compiled, InputError, jit, limits, mix, whole_number

_NOWHERE = -1
_PATIENCE = 200  # steps for each cell, after which the searchers give up


@jit
def _place_targets(self: "Lattice", state: State, rng: Random) -> None:
    """Draw each target that is left from the distribution, on a cell with no searcher."""
    for target in range(len(state.targets)):
        cell, taken = _NOWHERE, target < state.left
        while taken:
            rank = np.searchsorted(self.cumulative, rng.random() * self.cumulative[-1])
            cell, taken = self.ranked[rank], False
            for searcher in range(len(state.at)):
                taken |= state.at[searcher] == cell
        state.targets[target] = cell


@jit(inline=True)
def _stake(self: "Lattice", state: State) -> float:
    """What a step costs for each unit of the belief's mass."""
    return state.stake or state.left / len(state.targets) / max(state.mass, 1e-300)


@jit
def _expected_return(self: "Lattice", state: State) -> float:
    """Follow the default walk for `lookahead` moves, and sum the chance of still searching.

    What is left then is taken as mass² / squares equally likely cells, which gives the exact cost
    of an ideal search both when the belief is uniform and when it is Gaussian.
    """
    ahead, searchers = self.scratch, len(state.at)
    ahead.mass, ahead.squares, ahead.top = state.mass, state.squares, state.top
    for word in range(len(state.visited)):
        ahead.visited[word] = state.visited[word]
    for searcher in range(searchers):
        ahead.at[searcher], ahead.goal[searcher] = state.at[searcher], state.at[searcher]
    cost, turn = 0.0, state.turn
    for _ in range(-(-self.lookahead // searchers) * searchers - turn):
        if ahead.top == len(self.ranked):
            break
        cost += ahead.mass * (turn == 0)
        cell, floor = ahead.at[turn], walks.floor_of(self, ahead, walks.SHARE)
        move = walks.next_door(self, ahead, cell, floor)
        if move < 0:
            if visited(ahead, ahead.goal[turn]):
                ahead.goal[turn] = walks.nearest(self, ahead, cell, floor)
            move = walks.towards(self, ahead, cell, ahead.goal[turn])
        ahead.at[turn] = self.beside[cell, move]
        visit(self, ahead, ahead.at[turn])
        turn = turn + 1 if turn + 1 < searchers else 0
    cells = min(ahead.mass**2 / max(ahead.squares, 1e-300), len(self.ranked) - ahead.top)
    cost += ahead.mass * (cells / searchers + 1) / 2
    return -_stake(self, state) * max(cost, 0.0)


class Lattice(Compiled):
    """Searchers start on one cell of a torus, and move until they have stood on every target.

    With `memory`, the belief rules out the visited cells, and the return is minus the mean number
    of steps to a target. Without it this is the slides' game: the belief never changes, rollouts
    are random, and a target found k steps after a decision is worth 1/k to it.
    """

    labels = walks.MOVES
    markov = True
    policy = walks.comb
    estimate = _expected_return
    policies = MappingProxyType(
        {n: getattr(walks, n) for n in ("sweep", "random", "self_avoiding", "levy", "greedy")}
    )

    def __init__(
        self,
        size: int | None = None,
        targets: int = 1,
        searchers: int = 1,
        memory: bool = True,
        distribution: Any = None,
        peaks: Any = None,
        sigma: float | None = None,
        lookahead: int = 200,
    ) -> None:
        targets = whole_number("targets", targets, 1, limits.LATTICE_AGENTS)
        searchers = whole_number("searchers", searchers, 1, limits.LATTICE_AGENTS)
        if memory not in (True, False):
            raise InputError(f"memory must be true or false, not {memory!r}")
        grid = target_weights(size, distribution, peaks, sigma)
        self.size, self.memory, self.weights = len(grid), bool(memory), grid.ravel()
        self.lookahead = whole_number("lookahead", lookahead, 1, limits.LATTICE_SIZE**2)
        self.horizon = _PATIENCE * grid.size
        self.ranked = np.argsort(-self.weights, kind="stable")[: np.count_nonzero(grid)]
        self.cumulative = self.weights[self.ranked].cumsum()

        cells = np.arange(grid.size).reshape(grid.shape)
        neighbours = [np.roll(cells, shift, axis) for shift in (-1, 1) for axis in (1, 0)]
        self.beside = np.column_stack([shifted.ravel() for shifted in neighbours])
        y, x = np.divmod(cells.ravel(), self.size)
        distance = np.minimum(x, self.size - x) + np.minimum(y, self.size - y)
        self.offsets = np.column_stack([x, y, distance])[np.argsort(distance, kind="stable")]

        zeros = np.zeros(searchers, np.int64)
        bits = np.zeros(-(-grid.size // 64), np.int64)
        self.blank = State(
            at=zeros,
            visited=bits,
            squares=float(self.weights @ self.weights),
            heading=zeros,
            run=zeros,
            left=targets,
            targets=np.zeros(targets, np.int64),
        )
        if memory:
            self.scratch = Forecast(at=zeros, visited=bits, squares=0.0, goal=zeros)
        else:
            self.policy = self.estimate = None  # type: ignore[assignment]
        if searchers == 1:
            self.midway = None  # type: ignore[assignment]

    def start(self, state: State, rng: Random) -> None:
        visit(self, state, 0)
        _place_targets(self, state, rng)

    def redraw(self, state: State, rng: Random) -> None:
        """With memory, draw nothing: charge each step the chance that the search is still on.

        That has the mean of drawing the targets, and none of its noise, which would drown the
        difference between two moves.
        """
        state.clock = state.turn > 0
        if not self.memory:
            _place_targets(self, state, rng)
            return
        state.stake = 0.0
        state.stake = _stake(self, state)
        for target in range(len(state.targets)):
            state.targets[target] = _NOWHERE

    def view(self, state: State, player: int) -> int:
        seen = mix(state.trail * self.memory, state.left << 16 | state.turn)
        for searcher in range(len(state.at)):
            seen = mix(seen, state.at[searcher])
        return seen

    def midway(self, state: State) -> bool:
        return state.turn > 0

    def legal(self, state: State, out: np.ndarray) -> int:
        """Any move; but a belief goes back over old ground only where the default walk does.

        Otherwise a search could put off a hard choice for ever, by stepping to and fro.
        """
        if not state.left:
            return 0
        default, count = walks.default_move(self, state) if state.stake else -1, 0
        for move in range(4):
            other = self.beside[state.at[state.turn], move]
            out[count] = move
            count += default in (-1, move) or (
                self.weights[other] > 0 and not visited(state, other)
            )
        return count

    def apply(self, state: State, action: int, rng: Random) -> float:
        turn, reward = state.turn, 0.0
        if turn == 0:
            state.clock += 1
            reward = -_stake(self, state) * state.mass if self.memory else 0.0
        cell = state.at[turn] = self.beside[state.at[turn], action]
        state.run[turn] = 1 + state.run[turn] * (state.heading[turn] == action)
        state.heading[turn] = action
        if not visited(state, cell):
            state.trail += mix(cell, 0)
            visit(self, state, cell)
        for target in range(state.left - 1, -1, -1):
            if state.targets[target] == cell:
                state.left -= 1
                state.targets[target] = state.targets[state.left]
                state.targets[state.left] = _NOWHERE
                reward += 0.0 if self.memory else 1 / (state.clock * len(state.targets))
        if state.stake and state.top == len(self.ranked):
            state.left = 0
        state.turn = turn + 1 if turn + 1 < len(state.at) and state.left else 0
        state.time += state.turn == 0
        return reward
