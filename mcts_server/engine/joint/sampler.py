"""Makes the runs of a search, and pauses whatever asks for more than have been allowed."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from mcts_server.options import Options
from mcts_server.simulators.interface import Environment, Parts
from mcts_server.simulators.local import LocalRunner

T = TypeVar("T")
Work = Generator[None, None, T]
"""A computation that yields when it has used up the iterations allowed, and at last returns a T."""

MOST_CELLS = 500_000  # runs times parts, of one array
_THREAD_RUNS = 32  # the fewest that are worth a thread


class Sampler:
    """An iteration is one run. Nothing that it returns depends on where the pauses fall."""

    def __init__(self, environment: Environment, worlds: Sequence[Any], options: Options) -> None:
        self._threads = [
            environment.runs(worlds, estimates=True, lookahead=options.lookahead, priors=True)
            for _ in range(options.threads if environment.traits.compiled else 1)
        ]
        self.runs = self._threads[0]
        self._local = self.runs if isinstance(self.runs, LocalRunner) else None
        self.player = 0  # whose returns count
        self.iterations = self.allowed = self._owed = 0
        self.decisions = 0  # the most that a run has had
        self.worst_return, self.worst_seed = np.inf, 0
        self.traits = environment.traits
        self.random = False  # whether any run has drawn a random number
        self._best_return = -np.inf
        self._best: tuple[np.ndarray, np.ndarray] | None = None  # what to play to repeat that run
        self._best_actions: tuple[Any, ...] = ()

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken."""
        return sum(runs.steps for runs in self._threads)

    def whole(self, numbers: np.ndarray) -> tuple[Any, ...]:
        """The joint action with these numbered parts."""
        return tuple(map(self.runs.action, numbers.tolist()))

    def room(self) -> Work[int]:
        """How many more iterations are allowed, as soon as any are."""
        while self._owed or self.iterations >= self.allowed:
            if self.iterations >= self.allowed:
                yield
            else:
                self.iterations, self._owed = self.iterations + 1, self._owed - 1
        return self.allowed - self.iterations

    def parts(self, seed: int, first: np.ndarray) -> Parts:
        """See `Runs.parts`. That takes a batch program a whole run, so it counts as the next."""
        self._owed += self.traits.batch and self.iterations > 0
        return self.runs.parts(seed, first)

    def play(self, seeds: np.ndarray, first: np.ndarray) -> Work[np.ndarray]:
        """The return of a run on each seed, which begins with the numbered parts `first[run]`."""
        returns, done = np.empty(len(seeds)), 0
        while done < len(seeds):
            room = yield from self.room()
            part = slice(done, min(len(seeds), done + min(room, 1 + MOST_CELLS // first.shape[1])))
            returns[part] = self._play(seeds[part], np.array(first[part]))
            self.iterations, done = self.iterations + part.stop - done, part.stop
        return returns

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best run. Those of a lent one are not known."""
        if not self._local or not self._best:
            return None
        if not self._best_actions:
            self._local.play(*self._best)
            self._best_actions = tuple(self._local.taken())
        return self._best_return, self._best_actions

    def _play(self, seeds: np.ndarray, first: np.ndarray) -> np.ndarray:
        threads = self._threads[: len(seeds) // _THREAD_RUNS]
        if len(threads) < 2:
            played = [self.runs.play(seeds, first)]
        else:
            shares = np.array_split(seeds, len(threads)), np.array_split(first, len(threads))
            with ThreadPoolExecutor(len(threads)) as pool:
                played = list(pool.map(lambda runs, *share: runs.play(*share), threads, *shares))
        returns = np.concatenate([each.returns[:, self.player] for each in played])
        self.decisions = max(self.decisions, *(each.steps.max() for each in played))
        if returns.min() < self.worst_return:
            self.worst_return, self.worst_seed = float(returns.min()), int(seeds[returns.argmin()])
        self.random |= any(each.random for each in played)
        best = returns.argmax()
        if returns[best] > self._best_return:
            self._best_return, self._best = float(returns[best]), (seeds[[best]], first[[best]])
            # Slow runs come one at a time, and so need not be repeated when time is up.
            self._best_actions = (
                tuple(self._local.taken()) if self._local and len(seeds) == 1 else ()
            )
        return returns
