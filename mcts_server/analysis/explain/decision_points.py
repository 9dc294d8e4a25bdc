"""Plays the run to be explained, and keeps each decision so that it can be tried again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.episodes.players import Episode, Past, Players
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.explain.candidates import candidates, is_wide
from mcts_server.engine.decision import Decision
from mcts_server.engine.planner import Planner
from mcts_server.samples import Sample

PLAYING = 0.3  # the share of the progress bar that playing the run takes
_BATCH = 16  # runs between reports of progress; fixed, so that a record's transcript repeats
_BATCH_SECONDS = 0.05  # of a simulator that knows what a run costs


@dataclass(frozen=True)
class DecisionPoint:
    """A decision of the run at which there was a choice."""

    step: int
    state: Any  # the true one
    worlds: Sequence[Any]  # those that agree with what was known
    past: Past
    earned: float  # the return so far
    weight: float  # the discount on what follows
    candidates: Sequence[Any]  # the one taken first
    scripted: int | None  # the script's choice among them
    search: Decision | None  # the search that was made here
    situation: dict[str, Any] | None  # what a map shows

    def play(
        self,
        players: Players,
        seeds: np.ndarray,
        first: Any,
        meter: ProgressMeter,
        kills: bool = False,
    ) -> Sample:
        """Whole runs: as this one went until now, then the action `first`, and then `players`."""
        batches, size = [], _batch(players)
        for start in range(0, len(seeds), size):
            meter()
            some = seeds[start : start + size]
            batches.append(
                players.play(some, self.worlds, self.past, first, kills=kills, watch=meter)
            )
            meter.done += len(some)
        runs = Sample.join(batches)
        returns = self.earned + self.weight * runs.returns
        return replace(runs, returns=returns, steps=self.step + runs.steps)


def _batch(players: Players) -> int:
    env = players.environment
    if not all(players.scripts):
        return 1
    if seconds := env.optional("run_seconds"):
        return max(1, int(_BATCH_SECONDS / seconds))
    return _BATCH * (32 if env.traits.compiled else 1)


class Played(NamedTuple):
    """A run that has ended."""

    episode: Episode
    start: Any  # its first state
    points: Sequence[DecisionPoint]  # the first few
    choices: int  # how many there were in all


def play_run(
    episode: Episode,
    given: Sequence[Any],
    belief: Planner,
    then: str,
    most: int,
    meter: ProgressMeter,
) -> Played:
    """Play an episode, which begins with the `given` actions, or parts of joint actions.

    `belief` follows what player 0 knows. Where the policy made no search and there are too many
    actions to try, its search finds those worth trying.
    """
    env, start, given = episode.environment, episode.state, list(given)
    points: list[DecisionPoint] = []
    choices = 0
    while not episode.over:
        meter.fraction = PLAYING * choices / (choices + 5)
        meter()
        state, past, mover = episode.state, list(episode.past), episode.mover
        step, earned, weight = episode.time, episode.earned, episode.weight
        search = None
        if given:
            episode.take(tuple(given) if env.traits.joint else given[0])
            action = episode.actions[-1]
            del given[: len(env.parts_of(action))]
        else:
            action, search = episode.move(meter)
        if len(points) == most:
            choices += mover == 0 and (env.traits.joint or len(env.actions(state)) > 1)
            continue
        last, (observation, *_) = past[-1]
        belief.update(last, observation) if step else belief.begin(observation)
        if mover == 0:
            if not search and is_wide(env, state):
                search = belief.decide(meter)
            options, scripted = candidates(env, state, belief.worlds, action, search, then)
            if len(options) > 1:
                choices += 1
                known = step, state, belief.worlds, past, earned, weight
                situation = env.situation(state, action)
                points.append(DecisionPoint(*known, options, scripted, search, situation))
    return Played(episode, start, points, choices)
