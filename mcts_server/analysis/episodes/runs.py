"""The mean return of a policy, over many episodes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.episodes.recipes import recipe_for
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.engine.search import read_options
from mcts_server.errors import Error
from mcts_server.options import Progress, Watch
from mcts_server.statistics import Estimate, Tally, blocks, check_count
from mcts_server.statistics import estimate as estimate


@dataclass(frozen=True)
class Outcome(Estimate):
    """Player 0's mean discounted return, with its 95% interval."""

    steps: float  # in the mean episode
    policy: str
    seed: int

    @property
    def episodes(self) -> int:
        """How many were played."""
        return self.count

    def json(self) -> dict[str, Any]:
        """What `mcts run --json` prints."""
        facts = {"steps": self.steps, "episodes": self.count, "policy": self.policy}
        return super().json() | facts | {"seed": self.seed}


def play(
    simulator: Any,
    policy: str | None = None,
    *,
    episodes: int = 100,
    opponent: str | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    watch: Watch | None = None,
    **options: Any,
) -> Outcome:
    """Play episodes under a policy. `simulator` may also be a name, or a scenario's path.

    The policy is by default the search that `options` describe. `seed` fixes the luck of every
    episode, for any policy and any number of workers.
    """
    check_count("episodes", episodes, limits.EPISODES)
    settings = read_options(options)
    subject = recipe_for(simulator) if isinstance(simulator, str | Path) else simulator
    trial = Trial(subject, policy or settings.algorithm, settings, opponent)
    trial.prepare()
    began, done, steps = time.perf_counter(), 0, 0

    def stop() -> bool:
        return bool(watch and watch(Progress(done, done / episodes, time.perf_counter() - began)))

    def returns() -> Iterator[np.ndarray]:
        nonlocal done, steps
        for _, batch in crew.play([(trial, 0, episodes)], stop):
            done, steps = done + len(batch.returns), steps + int(batch.steps.sum())
            yield batch.returns

    with Workers(workers, scheduler) as crew:
        tally = Tally(blocks(returns()))
    if not done:
        raise Error("stopped before an episode had ended")
    found = vars(tally.estimate())
    return Outcome(**found, steps=steps / done, policy=trial.policy, seed=settings.seed or 0)
