"""From a problem to a checked schedule."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any

import numpy as np

from mcts_plugins.sorties.account import publish
from mcts_plugins.sorties.bound import simple_bound
from mcts_plugins.sorties.budget import Budget, Spent
from mcts_plugins.sorties.check import faults
from mcts_plugins.sorties.improve import Improver
from mcts_plugins.sorties.problem import STOP, Problem
from mcts_plugins.sorties.simulator import Assignments
from mcts_plugins.sorties.timing import retime
from mcts_plugins.sorties.tree import Run, descents, greedy
from mcts_server import InputError, LimitError, Options, Watch, limits

_MOST_THREADS = 16  # more would add memory, and no value
_DESCENTS_BEFORE_BOUND = 4


def solve(
    problem: Problem,
    options: Options,
    watch: Watch | None = None,
    *,
    rules: str = "full",
    improve: bool = True,
    rollout: str = "guided",
    epsilon: float | None = None,
) -> dict[str, Any]:
    """The best schedule found within the budget, as `mcts schedule --json` gives it."""
    _admit(problem, rules, epsilon)
    options, improve = options.seeded(), improve and rules == "full"
    unset = options.iterations is None and options.seconds is None
    default = _default_iterations(problem, improve) * min(options.threads, _MOST_THREADS)
    most = default if unset else options.most_iterations
    budget = Budget(most, options.seconds, watch)
    solver = _Solver(problem, options, budget, chain=rules == "full")
    with contextlib.suppress(Spent), ThreadPoolExecutor(solver.threads) as pool:
        solver.run(pool, improve, rollout, epsilon)
    schedule = publish(problem, solver.best())
    if broken := faults(problem, schedule, rules):
        raise RuntimeError(f"the schedule failed its check: {'; '.join(broken[:5])}")
    beyond = ~(problem.in_range & (problem.effectiveness > 0)).any(axis=0)
    return {
        "rules": rules,
        "value": schedule["value"],
        "upper_bound": max(solver.bound, schedule["value"]),
        "greedy_value": solver.greedy_value,
        "tree_value": solver.tree[0],
        **schedule,
        "unreachable": [problem.missions[mission] for mission in np.flatnonzero(beyond)],
        "iterations": budget.done,
        "seed": options.seed,
        "seconds": budget.seconds,
    }


def _admit(problem: Problem, rules: str, epsilon: float | None) -> None:
    if rules == "report" and problem.has_sites:
        raise InputError(
            "the report's rules allow no sites table: remove it, or use the full rules"
        )
    if epsilon is not None and not 0 <= epsilon <= 1:
        raise InputError(f"epsilon is a probability from 0 to 1, not {epsilon}")
    missions = len(problem.missions)
    busy = min(
        problem.close[:missions].max() - problem.open[:missions].min(), problem.duration.sum()
    )
    sorties = np.sum(busy / (problem.endurance + problem.reset), where=problem.worth.any(axis=1))
    if sorties > limits.SORTIES:
        raise LimitError(
            f"the fleet could fly {sorties:,.0f} sorties, more than the limit of "
            f"{limits.SORTIES:,}. Are missions, endurance and reset in the same unit of time?"
        )


def _default_iterations(problem: Problem, improve: bool) -> int:
    """Enough for a few seconds of work on a problem of usual size."""
    if improve:
        return 5_000 + 100 * len(problem.platforms)
    return max(1_000, min(1_000_000, 400_000_000 // problem.worth.size))


class _Solver:
    """Keeps the best schedule and the lowest bound, which stand whenever the budget ends."""

    def __init__(self, problem: Problem, options: Options, budget: Budget, chain: bool) -> None:
        self.problem, self.options, self.budget = problem, options, budget
        self.threads = min(options.threads, _MOST_THREADS)
        self.sim, self.rng = Assignments(problem, chain), Random(options.seed)
        self.bound = simple_bound(problem)
        # The first iteration is taken whatever the budget, so that there is always an answer.
        has_choice = self.sim.initial_state(self.rng).mission >= 0
        self.tree: Run = greedy(self.sim) if has_choice else (0.0, ())
        self.greedy_value, budget.done = self.tree[0], 1
        self.improved = 0.0, np.zeros(0, STOP)

    def best(self) -> np.ndarray:
        value, stops = self.improved
        return stops if value > self.tree[0] else self.sim.schedule(self.tree[1])

    def run(
        self, pool: ThreadPoolExecutor, improve: bool, rollout: str, epsilon: float | None
    ) -> None:
        self._stop_if_best()
        decisions = len(self.tree[1])
        if epsilon is None:  # a guided run does best to stray only once or twice
            epsilon = min(0.1, 1.5 / max(decisions, 1)) if rollout == "guided" else 0.1
        sim = self.sim.rolling(rollout, epsilon, self.options.prune or 3)
        runs = descents(sim, self.options, self.budget, self.rng, decisions)
        for _ in range((1 if improve else _DESCENTS_BEFORE_BOUND) if decisions else 0):
            for run in iter(runs.__next__, None):
                self._note_run(run)
        start = self.best()
        improver = Improver(self.problem, start, self.budget, self.rng, pool, self.threads)
        if improve:
            self._note(retime(self.problem, start))
            for found in improver.rounds():
                self._note(found)
        self._note(improver.bound())
        for run in filter(None, runs if decisions else ()):
            self._note_run(run)

    def _note_run(self, run: Run) -> None:
        self.tree = max(self.tree, run, key=lambda run: run[0])
        self._stop_if_best()

    def _note(self, found: np.ndarray | float) -> None:
        problem = self.problem
        if isinstance(found, float):
            self.bound = min(self.bound, found)
        # A grid over an immense span of time can lose more to rounding than the check allows.
        elif problem.value(found) > self.improved[0] and not faults(
            problem, publish(problem, found)
        ):
            self.improved = problem.value(found), found
        self._stop_if_best()

    def _stop_if_best(self) -> None:
        if max(self.tree[0], self.improved[0]) >= self.bound * (1 - 1e-12):
            raise Spent
