"""Plays an episode, and keeps what TD(λ) needs of it."""

import math
from functools import cache

import numpy as np

from mcts_server import limits
from mcts_server.errors import LimitError, SimulatorError, endless
from mcts_server.learning.dynamics import Dynamics, Function, dynamics_of
from mcts_server.learning.lookahead import Valued, value_and_policy
from mcts_server.learning.network import EpisodeLog
from mcts_server.native import Rng, mix, reseed
from mcts_server.simulators.environment import environment

NOBODY, FIRST_PLAYER, EVERYBODY = 0, 1, -1  # whom the network plays for, as bits


class Player:
    """Plays episodes of a simulator that has a network attached. `episode` holds the last one."""

    def __init__(self, sim: Valued, teacher: Function) -> None:
        self.sim, self._rng, env = sim, Rng(), environment(sim)
        self._play = _episode_loop(dynamics_of(env), teacher)
        self._horizon = env.traits.horizon or -1
        self._allocate(64)

    def _allocate(self, steps: int) -> None:
        learned = self.sim.learned
        if steps * learned.feature_count > limits.EPISODE_FEATURES:
            raise LimitError(
                f"an episode has too many steps for its {learned.feature_count:,} features: "
                f"training keeps at most {limits.EPISODE_FEATURES:,} numbers of one"
            )
        self.episode = EpisodeLog(
            buffer=np.zeros(learned.state_words, np.int64),
            features=np.zeros((steps + 1, learned.feature_count)),
            rewards=np.zeros((steps, learned.players)),
            discounts=np.zeros(steps),
            explored=np.zeros(steps, bool),
        )

    def play(self, seed: int, seats: int, explore: float = 0.0) -> float:
        """The first player's return, with the network in `seats` and the teacher in the rest."""
        while True:
            total, ended = self._play(
                self.sim, self.episode, self._rng, seed, seats, explore, self._horizon
            )
            if not math.isfinite(total):
                raise SimulatorError("a reward is not a finite number")
            if ended:
                return total
            if self._horizon < 0 and self.episode.steps >= limits.STEPS:
                raise endless()
            self._allocate(2 * self.episode.steps)


@cache
def _episode_loop(dynamics: Dynamics, teacher: Function) -> Function:
    _, start, _, actions, step, mover, pending, encode = dynamics
    greedy = value_and_policy(dynamics)[1]

    @dynamics.compile
    def play(
        sim: Valued,
        episode: EpisodeLog,
        rng: Rng,
        seed: int,
        seats: int,
        explore: float,
        horizon: int,
    ) -> tuple[float, bool]:
        """The first player's return, and whether the episode ended before its arrays did."""
        features, rewards = episode.features, episode.rewards
        reseed(rng, seed)
        state = start(sim, episode.buffer, rng)
        total, weight, t, ended = 0.0, 1.0, 0, True
        episode.bootstrap = False
        options = actions(sim, state)
        while len(options):
            features[t] = 0.0
            encode(sim, state, features[t])
            if horizon == 0 or t == len(rewards):
                ended, episode.bootstrap = horizon == 0, sim.learned.discount < 1
                break
            explored = len(options) > 1 and rng.random() < explore
            if explored:
                action = options[rng.randrange(len(options))]
            elif seats >> mover(sim, state) & 1:
                action = greedy(sim, state, rng)
            else:
                action = teacher(sim, state, rng)
            reseed(rng, mix(seed, t))
            state = step(sim, state, action, rng, rewards[t])
            timed = not pending(sim, state)
            episode.explored[t] = explored
            episode.discounts[t] = sim.learned.discount if timed else 1.0
            total += weight * rewards[t, 0]
            weight *= episode.discounts[t]
            horizon -= timed
            t += 1
            options = actions(sim, state)
        episode.steps = t
        return total, ended

    return play
