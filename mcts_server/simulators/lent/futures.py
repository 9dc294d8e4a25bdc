"""Draws the futures of a replayed run, without exploiting the one that its seed fixes."""

import math
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, SimulatorError
from mcts_server.simulators.lent.jobs import DICE, MATCH, RESEED, SAME, Job, Lender, Trajectory

_NAMES = {RESEED: "reseeded", MATCH: "matching seeds", SAME: "hindsight"}


class Futures:
    """A run opened on a lender. It holds until the lender is opened again."""

    def __init__(
        self, lender: Lender, seed: int, history: Sequence[Any] = (), hindsight: bool = False
    ) -> None:
        self.lender, self.opening = lender, lender.open(seed, history)
        self.present = self.opening.turns[-1]
        self._mode = SAME if hindsight else RESEED if self.opening.reseeds else MATCH
        self.name = _NAMES[self._mode]
        self._matches: dict[int, int] = {}  # from the first seed tried to the one that matched
        unobserved = all(turn.observation is None for turn in self.opening.turns)
        if self._mode == MATCH and history and unobserved and len(self.present.actions):
            raise InputError(
                "the simulator has no reseed(), and its turns have no observations by which to "
                "find other seeds that fit the history. Add either, or ask for hindsight=True to "
                "search the one future of this seed"
            )

    def job(self, seed: int, plan: Sequence[int], dice: int, scripted: bool = True) -> Job:
        """A job for the future that `seed`, below 2³¹, stands for."""
        return Job(self._mode, seed, plan, dice, scripted, limits.SEED_TRIES)

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """Have the lender do these jobs, and check what it returns."""
        known = self._matches
        sent = (
            [j._replace(seed=known[j.seed]) if j.seed in known else j for j in jobs]
            if known
            else jobs
        )
        trajectories = self.lender.run(sent)
        if len(trajectories) != len(jobs):
            raise SimulatorError(
                f"{len(jobs)} jobs were answered by {len(trajectories)} trajectories"
            )
        for job, trajectory in zip(jobs, trajectories, strict=True):
            if not trajectory.turns and self._mode == MATCH:
                raise InputError(
                    f"too few seeds match the history: none of {job.tries:,} gave the same actions "
                    "and observations. Give the simulator a reseed(), make its observations "
                    "coarser, or ask for hindsight=True to search the one future of this seed"
                )
            if trajectory.tried > 1:
                known[job.seed] = (job.seed + trajectory.tried - 1) % 2**31
            self._check(job, trajectory)
        return trajectories

    def _check(self, job: Job, trajectory: Trajectory) -> None:
        """Compiled code checks no bounds, and a lender may be anyone's program."""
        _, turns, rewards, tail, _, actions = trajectory
        counts = turns[2::5]
        if not (
            len(turns) == 5 * len(rewards) + 5
            and bool(job.plan) <= len(rewards) <= len(job.plan) // 6
            and counts[0] == len(self.present.actions)
            and 0 <= min(counts) <= max(counts) <= limits.ACTIONS
            and (actions is None or counts[-1] in (0, len(actions)))
            and math.isfinite(tail + sum(rewards))
        ):
            raise SimulatorError("a trajectory does not fit its job, or its rewards are not finite")

    def playouts(
        self,
        seeds: Iterable[int],
        first: int | None = None,
        *,
        scripted: bool = True,
        policy_seed: int | None = None,
    ) -> list[float]:
        """The discounted return of one run for each seed, with common random numbers.

        A run takes `present.actions[first]`, and then the script or random actions. With a
        `policy_seed` those are drawn alike in every run, which makes one fixed course of action.
        """
        plan = () if first is None else (0, 0, first, 0, 0, 0)
        jobs = []
        for seed in seeds:
            draws = Random(int(seed))
            future = draws.randrange(1, DICE[1])
            dice = (draws if policy_seed is None else Random(policy_seed)).randrange(1, DICE[1])
            jobs.append(self.job(future, plan, dice, scripted))
        discount = self.opening.discount
        return [t.rewards[0] + discount * t.tail if plan else t.tail for t in self.run(jobs)]
