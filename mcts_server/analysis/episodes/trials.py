"""A trial is a simulator and a policy. Its numbered episodes can be played anywhere."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.episodes.episode import Cast, Episode, Words
from mcts_server.analysis.episodes.lent import lent_episode
from mcts_server.analysis.episodes.policies import check_policy, is_replayed, rollout_name
from mcts_server.analysis.episodes.recipes import Recipe
from mcts_server.engine.playouts import playouts
from mcts_server.options import Options
from mcts_server.simulators.lent.lender import LocalLender
from mcts_server.statistics import seeds

EPISODES = 0  # the purpose of their seeds


class Opening(NamedTuple):
    """The first choice of an episode, and how many times it was made before another was."""

    action: str
    switch: int | None


class Batch(NamedTuple):
    """Consecutive episodes."""

    returns: np.ndarray  # discounted, of player 0
    steps: np.ndarray
    openings: Sequence[Opening] = ()  # of each episode; none where a script plays in bulk


@dataclass(frozen=True, eq=False)
class Trial:
    """`options.seed` fixes every episode. Trials with the same seed meet the same luck."""

    simulator: Any  # or a `Recipe` for one
    policy: str
    options: Options
    opponent: str | None = None

    @property
    def kind(self) -> Hashable:
        return self.policy, self.options

    def prepare(self) -> Callable[[int, int], Batch]:
        simulator = self.simulator
        simulator = simulator.build() if isinstance(simulator, Recipe) else simulator
        check_policy(simulator, self.policy)
        check_policy(simulator, self.opponent or self.policy)
        run: Callable[[np.ndarray], Batch]
        if is_replayed(simulator):
            run = partial(self._lent, LocalLender([simulator]))
        else:
            cast = Cast(simulator, self.policy, self.opponent, self.options)
            run = partial(_in_bulk if cast.one_script else _one_by_one, cast)
        return lambda start, stop: run(seeds(self.options.seed or 0, EPISODES, start, stop))

    def _lent(self, lender: LocalLender, numbers: np.ndarray) -> Batch:
        options = self.options
        runs = [
            lent_episode(lender, seed, self.policy, replace(options, seed=seed))
            for seed in numbers.tolist()
        ]
        return _batch([(run.total, run.steps, run.actions) for run in runs], Words())


def _in_bulk(cast: Cast, numbers: np.ndarray) -> Batch:
    found = playouts(cast.simulator, numbers, policy=rollout_name(cast.simulator, cast.names[0]))
    return Batch(np.ascontiguousarray(found.returns[:, 0]), found.steps)


def _one_by_one(cast: Cast, numbers: np.ndarray) -> Batch:
    runs = []
    for seed in numbers.tolist():
        episode, actions = Episode(cast, seed), []
        while not episode.over:
            mover, (action, _) = episode.mover, episode.move()
            if mover == 0:
                actions.append(action)
        runs.append((episode.earned, episode.time, actions))
    return _batch(runs, Words(cast.simulator))


def _batch(runs: Sequence[tuple[float, int, Sequence[Any]]], words: Words) -> Batch:
    def opening(actions: Sequence[Any]) -> Opening:
        switch = next((at for at, action in enumerate(actions) if action != actions[0]), None)
        # Joint orders differ at almost every decision, which says nothing.
        return Opening(words(actions[0]) if actions else "", None if words.joint else switch)

    returns, steps, actions = zip(*runs, strict=True)
    return Batch(np.array(returns, float), np.array(steps), list(map(opening, actions)))
