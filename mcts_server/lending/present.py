"""A run opened on a lender, and futures for it other than the one that its seed fixes."""

from collections.abc import Sequence
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.lending.protocol import (
    MATCH,
    RESEED,
    SAME,
    SEEDS,
    Job,
    Lender,
    Opening,
    Trajectory,
)
from mcts_server.lending.trajectories import fault_in, fault_in_mover, misfit

FUTURES = {RESEED: "reseeded", MATCH: "matching seeds", SAME: "hindsight"}


def mode_of(opening: Opening, hindsight: bool) -> int:
    """How futures are to be drawn."""
    return SAME if hindsight else RESEED if opening.reseeds else MATCH


class Present:
    """The point that a seed and a history reach. It holds until the lender is opened again."""

    def __init__(
        self,
        lender: Lender,
        seed: int,
        history: Sequence[Any] = (),
        hindsight: bool = False,
        lookahead_time: float | None = None,
    ) -> None:
        self.lender, self.opening = lender, lender.open(seed, history)
        self.turn = self.opening.present
        self.steps = self.opening.steps  # all that the simulator has been asked for
        self._mode = mode_of(self.opening, hindsight)
        self.futures, self.reseeds = FUTURES[self._mode], self._mode == RESEED
        self._duration = lookahead_time or 0.0
        self._matches: dict[int, int] = {}  # from the first seed tried to the one that matched
        self._matched = False
        self._blind = self._mode == MATCH and len(history) > 0 and not self.opening.observed
        if (width := len(self.turn.actions)) > limits.ACTIONS:
            raise LimitError(f"a turn has more than the limit of {limits.ACTIONS:,} actions")
        if width:
            priors = () if self.turn.priors is None else self.turn.priors
            if fault := fault_in_mover(self.turn.player, width, priors, self.opening):
                raise SimulatorError(fault)

    def job(
        self,
        seed: int,
        plan: Sequence[int],
        rollout_seed: int,
        scripted: bool = True,
        lookahead: int | None = None,
        parts: Sequence[Any] = (),
    ) -> Job:
        """A job for the future that `seed` stands for. `lookahead` replaces the horizon."""
        if self._blind:
            raise InputError(
                "the simulator has no reseed(), and its turns have no observations by which to "
                "find other seeds that fit the history. Add either, or ask for hindsight=True to "
                "search the one future of this seed"
            )
        horizon = lookahead or self.opening.horizon
        if self.opening.fixed_horizon and (horizon != self.opening.horizon or self._duration):
            raise InputError("this client cannot change its look-ahead: set the model's horizon")
        return Job(
            mode=self._mode,
            seed=seed,
            plan=plan,
            rollout_seed=rollout_seed,
            scripted=scripted,
            tries=limits.SEED_TRIES,
            horizon=horizon,
            duration=self._duration,
            parts=parts,
        )

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """Have the lender do these jobs, and check what it returns."""
        known = self._matches
        if self._mode == MATCH and len(jobs) > 1 and not self._matched:  # it may take all its tries
            return [*self.run(jobs[:1]), *self.run(jobs[1:])]
        sent = [job._replace(seed=known[job.seed]) if job.seed in known else job for job in jobs]
        trajectories = self.lender.run(sent)
        for number, (job, trajectory) in enumerate(zip(sent, trajectories, strict=True)):
            if not trajectory.visits and job.mode == MATCH:
                raise InputError(
                    f"too few seeds match the history: none of {job.tries:,} gave the same actions "
                    "and observations. Give the simulator a reseed(), make its observations "
                    "coarser, or ask for hindsight=True to search the one future of this seed"
                )
            if trajectory.tried > 1:
                known[job.seed] = (job.seed + trajectory.tried - 1) % SEEDS
            if fault := fault_in(trajectory, job, self.opening):
                raise misfit(number, job, fault)
            self.steps += trajectory.steps + trajectory.repeated
            self._matched = True
        return trajectories
