"""A belief made of sampled states: step each, and keep those that explain what was observed."""

import warnings
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.native import Rng
from mcts_server.simulators.content import leaves
from mcts_server.simulators.interface import RANDOM
from mcts_server.simulators.local import LocalEnvironment

_MOST_TRIES = 30  # for each state wanted
_FIRST_TRIES = 8  # the same, before any has matched
_REBUILDING = 400_000  # steps spent on rebuilding a belief; a quarter as many after each failure
_OVERRULING = 100.0  # odds at which the reserve takes the particles' place
_SURVIVORS = 8  # separate attempts that a rebuilt belief is made of


class _Seen(NamedTuple):
    parts: tuple[Any, ...] | None  # None for another's move, of which only the observation tells
    observation: Any
    explained: bool = True  # some state has given it


class _Followed(NamedTuple):
    worlds: Sequence[Any] = ()
    explained: bool = False  # they agree with the observation
    evidence: float = 0.0  # its mean likelihood


class _Reserve(NamedTuple):
    """Runs from the start that are weighted, and never resampled, so that luck loses none."""

    worlds: Sequence[Any]
    weights: np.ndarray  # their sum is the odds of this belief against the particles'


class Particles:
    """Up to `wanted` states that agree with one player's history."""

    def __init__(self, environment: LocalEnvironment, player: int, wanted: int, seed: int) -> None:
        self._environment, self._player, self._wanted = environment, player, wanted
        self._rng = np.random.default_rng(seed)
        self._history: list[_Seen] = []
        self._effort, self._spent = _REBUILDING, 0
        self._worlds: Sequence[Any] = ()
        self._reserve = _Reserve((), np.full(wanted * environment.traits.likelihood, 1 / wanted))
        self._lost = False  # none of them explains the last observation

    @property
    def worlds(self) -> Sequence[Any]:
        """Empty for the simulator's start. They are rebuilt only here: the run may be over."""
        if self._lost:
            self._lost, self._worlds = False, self._rebuilt() or self._worlds
        return self._worlds

    def copy(self) -> "Particles":
        """The same belief, which goes its own way from here."""
        twin = Particles(self._environment, self._player, self._wanted, 0)
        twin._rng.bit_generator.state = self._rng.bit_generator.state
        twin._history, twin._effort = self._history.copy(), self._effort
        twin._worlds, twin._lost, twin._reserve = self._worlds, self._lost, self._reserve
        return twin

    def update(self, parts: tuple[Any, ...], observation: Any) -> None:
        """Take in a move, and what was observed after it.

        Another player's move may be a secret. So it is used only if no random one looks the same.
        """
        environment, before, after = self._environment, self.worlds, _Followed()
        if parts and environment.traits.players > 1:
            mover = environment.player(environment.draw(before, Rng()))
            if mover != self._player:
                seen = _Seen(None, observation)
                after = self._follow(before, seen, nearly=False)
        if not after.explained:
            seen = _Seen(parts, observation)
            after = self._follow(before, seen, nearly=True)
        after = self._with_reserve(after, seen)
        self._history.append(seen)
        self._worlds, self._lost = after.worlds or self._worlds, not after.explained

    def _with_reserve(self, after: _Followed, seen: _Seen) -> _Followed:
        """Step the reserve. If it explains the history far better, it takes over."""
        worlds, weights = self._reserve
        if not weights.any():
            return after
        runs = self._environment.runs(worlds, policy=RANDOM)
        seed, every = int(self._rng.integers(2**62)), range(len(weights))
        alive, worlds, hashes = runs.successors(seed, every, seen.parts, self._player)
        weights = weights[alive] * self._weigh(worlds, hashes, seen.observation)
        if weights.sum() > _OVERRULING * after.evidence:
            after = _Followed(_take(worlds, self._resampled(weights)), True, weights.sum())
        self._reserve = _Reserve(worlds, weights / (after.evidence or 1.0))
        return after

    def _rebuilt(self) -> Sequence[Any]:
        """The particles have lost the truth, so follow the history again from the start."""
        found: list[Sequence[Any]] = []
        self._spent = 0
        while self._spent < self._effort and len(found) < _SURVIVORS:
            worlds: Sequence[Any] = ()
            for seen in self._history:
                worlds, explained, _ = self._follow(worlds, seen, nearly=not seen.explained)
                if not len(worlds) or (seen.explained and not explained):
                    break
            else:
                found.append(worlds)
        if found:
            worlds = reduce(add, found)
            return _take(worlds, self._rng.permutation(len(worlds))[: self._wanted])
        self._history[-1] = self._history[-1]._replace(explained=False)
        self._effort //= 4
        message = "no sampled world gives this observation, so the belief is of the nearest ones"
        warnings.warn(message, stacklevel=5)
        return ()

    def _follow(self, worlds: Sequence[Any], seen: _Seen, nearly: bool) -> _Followed:
        """The states after one move.

        If none explains the observation, they are the nearest with `nearly`, and else none. Real
        numbers need only be near. Worlds are tried in turn, since drawing would let a belief drift.
        """
        environment, wanted = self._environment, self._wanted
        runs, seed = environment.runs(worlds, policy=RANDOM), int(self._rng.integers(2**62))
        batches, weights = [], np.zeros(0)
        for batch in range(_MOST_TRIES):
            tries = range(batch * wanted, (batch + 1) * wanted)
            _, states, hashes = runs.successors(seed, tries, seen.parts, self._player)
            self._spent += wanted
            batches.append(states)
            weights = np.append(weights, self._weigh(states, hashes, seen.observation))
            if weights.any() and weights.sum() ** 2 >= wanted * (weights**2).sum():
                break
            if batch + 1 == _FIRST_TRIES and not weights.any():
                break
        states, explained = reduce(add, batches), bool(weights.any())
        real = any(isinstance(leaf, float) for leaf in leaves(seen.observation))
        if not len(states) or not (explained or real or nearly):
            return _Followed()
        evidence = weights.sum() / tries.stop
        if not explained:
            predicted = [environment.observe(state, self._player) for state in states]
            weights, alike = _nearness(predicted, seen.observation)
            explained = real and alike
        return _Followed(_take(states, self._resampled(weights)), explained, evidence)

    def _weigh(self, states: Sequence[Any], hashes: np.ndarray, observation: Any) -> np.ndarray:
        if not self._environment.traits.likelihood:
            return self._environment.matches(states, hashes, self._player, observation)
        likelihood = self._environment.simulator.likelihood
        weights = np.array([likelihood(state, observation) for state in states], float)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise SimulatorError("likelihood must return a finite number, not negative")
        return weights

    def _resampled(self, weights: np.ndarray) -> np.ndarray:
        """Indexes in proportion to their weights, by systematic sampling, in a random order."""
        possible = np.flatnonzero(weights)
        if weights[possible].min() == weights.max():  # the first tries cover the worlds evenly
            return self._rng.permutation(possible[: self._wanted])
        size = min(self._wanted, len(possible))
        points = (np.arange(size) + self._rng.random()) / size * weights.sum()
        return self._rng.permutation(np.searchsorted(weights.cumsum()[:-1], points, side="right"))


def _take(states: Any, indexes: np.ndarray) -> Sequence[Any]:
    return [states[i] for i in indexes.tolist()] if isinstance(states, list) else states[indexes]


def _nearness(predicted: Sequence[Any], observation: Any) -> tuple[np.ndarray, bool]:
    """Weights for predictions of an observation, and whether some differ only in real numbers.

    Those that differ least in other ways are weighted by a Gaussian kernel, in units of each
    number's spread, that is as wide as the distance of the nearest twentieth.
    """
    seen = leaves(observation)
    numeric = [i for i, leaf in enumerate(seen) if isinstance(leaf, int | float)]
    misses, numbers = np.full(len(predicted), np.inf), np.zeros((len(predicted), len(numeric)))
    unequal = misses.copy()
    for row, other in enumerate(map(leaves, predicted)):
        if len(other) == len(seen) and all(isinstance(other[i], int | float) for i in numeric):
            numbers[row] = [other[i] for i in numeric]
            differing = [a for a, b in zip(seen, other, strict=True) if a != b]
            misses[row] = sum(not isinstance(leaf, int | float) for leaf in differing)
            unequal[row] = sum(not isinstance(leaf, float) for leaf in differing)
    alike = bool(unequal.min() == 0)
    kept = unequal == 0 if alike else misses == misses.min()
    spread = numbers[kept].std(0)
    offsets = (numbers[kept] - [seen[i] for i in numeric])[:, spread > 0] / spread[spread > 0]
    squares, weights = (offsets**2).sum(1), np.zeros(len(predicted))
    width = max(np.quantile(squares, 0.05), 1e-300)
    with np.errstate(over="ignore"):
        weights[kept] = np.exp((squares.min() - squares) / width * max(offsets.shape[1], 2) / 2)
    return weights, alike
