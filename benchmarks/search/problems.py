"""Small stochastic problems given by tables, and their exact answers by expectimax."""

from functools import cache
from math import comb
from random import Random

import numpy as np

from mcts_server import Compiled, Struct, Turn


class Tabular(Compiled):
    """`moves[s, a, t]` is a probability and `gains[s, a, t]` a reward. `seen[t]` is observed.

    A state with no moves ends the run, and a move with one outcome draws no random number.
    """

    def __init__(self, opening, moves, gains, horizon, seen=None):
        self.opening, self.moves, self.gains, self.horizon = opening, moves, gains, horizon
        self.seen = np.arange(len(opening)) if seen is None else seen
        self.opening_sums, self.move_sums = opening.cumsum(), moves.cumsum(-1)
        self.goes_on, self.sure = moves.any((1, 2)), moves.max(-1) == 1
        self.labels, self.blank = range(moves.shape[1]), Struct(at=0)
        if seen is None:
            self.view = None

    def start(self, state, rng):
        draw, state.at = 0.5 if self.opening.max() == 1 else rng.random(), 0
        while self.opening_sums[state.at] <= draw and state.at < len(self.seen) - 1:
            state.at += 1

    def legal(self, state, out):
        for action in range(self.moves.shape[1]):
            out[action] = action
        return self.moves.shape[1] * self.goes_on[state.at]

    def apply(self, state, action, rng):
        old, new = state.at, 0
        draw = 0.5 if self.sure[old, action] else rng.random()
        while self.move_sums[old, action, new] <= draw and new < len(self.seen) - 1:
            new += 1
        state.at = new
        return self.gains[old, action, new]

    def view(self, state, player):
        return self.seen[state.at]

    def action_values(self):
        """The exact return after each first action."""
        expected = (self.moves * self.gains).sum(-1)
        if self.view is None:
            found = expected
            for _ in range(self.horizon - 1):
                found = expected + self.discount * self.moves @ found.max(1)
            return self.opening @ found

        @cache
        def values(belief, left):
            found = np.array(belief) @ expected
            for action in self.labels if left > 1 else ():
                after = np.array(belief) @ self.moves[:, action]
                for sight in set(self.seen[after > 0]):
                    part = after * (self.seen == sight)
                    future = values(tuple(part / part.sum()), left - 1).max()
                    found[action] += self.discount * part.sum() * future
            return found

        return values(tuple(self.opening), self.horizon)


class LentTables:
    """A `Tabular` problem that can only be restarted. Its script takes the first action."""

    def __init__(self, problem, scripted):
        self.problem, self.default = problem, 0 if scripted else None

    def reset(self, seed):
        self.rng, self.left = Random(seed), self.problem.horizon
        self.at = int(self.problem.opening.argmax())
        return self._turn(0.0)

    def reseed(self, seed):
        self.rng.seed(seed)

    def step(self, action):
        old, self.left = self.at, self.left - 1
        self.at = int(self.problem.move_sums[old, action].searchsorted(self.rng.random()))
        return self._turn(self.problem.gains[old, action, self.at])

    def _turn(self, reward):
        actions = list(self.problem.labels) if self.left else []
        return Turn(actions, reward, observation=self.at, default=self.default if actions else None)


def garnet(seed, states=20, actions=4, outcomes=3, horizon=6, sights=None):
    """A random decision process. With `sights`, the state is hidden among that many classes."""
    rng = np.random.default_rng(seed)
    moves = np.zeros((states, actions, states))
    for row in moves.reshape(-1, states):
        row[rng.choice(states, outcomes, replace=False)] = rng.dirichlet(np.ones(outcomes))
    if sights is None:
        return Tabular(np.eye(states)[0], moves, rng.random(moves.shape), horizon)
    opening, seen = rng.dirichlet(np.ones(states)), np.arange(states) % sights
    return Tabular(opening, moves, rng.random(moves.shape), horizon, seen)


def rugged(seed):
    """A random decision process with no chance, and a few large rewards."""
    problem = garnet(seed, outcomes=1)
    return problem.using(gains=np.random.default_rng(seed).normal(size=problem.gains.shape) ** 3)


def hidden_garnet(seed):
    """A random partly observed decision process."""
    return garnet(seed, states=8, actions=3, horizon=4, sights=2)


def inventory(seed, capacity=10, horizon=8):
    """Order up to five items a period, against binomial demand, at a fixed cost an order."""
    rng = np.random.default_rng(seed)
    chance, price, fixed, holding = rng.uniform([0.2, 2, 0.5, 0.1], [0.6, 4, 3, 0.5])
    moves, gains = np.zeros((2, capacity + 1, 6, capacity + 1))
    for stock, order, demand in np.ndindex(capacity + 1, 6, 7):
        held = min(capacity, stock + order)
        left = max(0, held - demand)
        moves[stock, order, left] += comb(6, demand) * chance**demand * (1 - chance) ** (6 - demand)
        cost = order + fixed * (order > 0) + holding * left
        gains[stock, order, left] = price * (held - left) - cost
    return Tabular(np.eye(capacity + 1)[rng.integers(4)], moves, gains, horizon)


def slippery_grid(seed, side=5, horizon=10):
    """Cross a grid of random prizes and pits. A move slips to each side one time in six."""
    rng = np.random.default_rng(seed)
    prizes = rng.choice([0, 1, -2, 3], side * side, p=[0.6, 0.15, 0.2, 0.05])
    headings = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    moves = np.zeros((side * side, 4, side * side))
    for x, y, action in np.ndindex(side, side, 4):
        for turn, chance in ((0, 2 / 3), (1, 1 / 6), (-1, 1 / 6)):
            to = np.clip(np.add((x, y), headings[(action + turn) % 4]), 0, side - 1)
            moves[x * side + y, action, to @ (side, 1)] += chance
    gains = np.broadcast_to(prizes, moves.shape).astype(float)
    return Tabular(np.eye(side * side)[side * side // 2], moves, gains, horizon)
