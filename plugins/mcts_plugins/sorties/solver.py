"""From a problem to a checked schedule."""

import contextlib
import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from random import Random
from typing import Any, NoReturn

import numpy as np

from mcts_plugins.sorties.account import publish
from mcts_plugins.sorties.bound import simple_bound
from mcts_plugins.sorties.budget import Budget, Spent
from mcts_plugins.sorties.check import faults
from mcts_plugins.sorties.improve import Stretch, Team
from mcts_plugins.sorties.merging import merge
from mcts_plugins.sorties.problem import Problem
from mcts_plugins.sorties.scales import stretches
from mcts_plugins.sorties.simulator import Assignments
from mcts_plugins.sorties.stops import Stop, Stops
from mcts_plugins.sorties.timing import retime
from mcts_plugins.sorties.tree import Run, descents, greedy
from mcts_server import InputError, LimitError, Options, Watch, limits

_MOST_THREADS = 16  # more would add memory, and no value
_DESCENTS_BEFORE_BOUND = 4
_MOST_BUDGETS = 100  # default ones, for a problem of many stretches
_SOME_WORK = 100_000  # as the router counts it: about that of a first round
_LARGE = 100_000  # platforms times missions, from which a descent gains less than it delays


def solve(
    problem: Problem,
    options: Options,
    watch: Watch | None = None,
    *,
    rules: str = "full",
    improve: bool = True,
    rollout: str = "guided",
    epsilon: float | None = None,
    loading: float = 0.0,
) -> dict[str, Any]:
    """The best schedule found within the budget, as `mcts schedule --json` gives it.

    The seconds spent on `loading` count towards it, but take at most half of it.
    """
    started = time.perf_counter() - min(loading, (options.seconds or 0) / 2)
    _admit(problem, rules, epsilon)
    options, improve = options.seeded(), improve and rules == "full"
    unset = options.iterations is None and options.seconds is None
    threads = min(options.threads, _MOST_THREADS)
    most = _default_iterations(problem, improve) * threads if unset else options.most_iterations
    budget = Budget(most, options.seconds, watch, started)
    solver = _Solver(problem, options, budget, chain=rules == "full")
    with contextlib.suppress(Spent), ThreadPoolExecutor(threads) as pool:
        runs = solver.descents(rollout, epsilon)
        if improve:
            solver.improve(runs, Team(budget, solver.rng, pool, threads), may_extend=unset)
        else:
            solver.search(runs, Team(budget, solver.rng, pool, threads))
    schedule = solver.checked(rules)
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
        self.sim, self.rng = Assignments(problem, chain), Random(options.seed)
        self.simple_bound, self.parts = simple_bound(problem), list[Stretch]()
        # The first iteration is taken whatever the budget, so that there is always an answer.
        has_choice = self.sim.initial_state(self.rng).mission >= 0
        self.tree: Run = greedy(self.sim) if has_choice else (0.0, ())
        self.greedy_value, budget.done = self.tree[0], 1
        self.improved = Stop.zeros(0)
        self.published = publish(problem, self.improved)  # and checked
        self.gains: dict[Stretch, Stops] = {}  # not yet part of `improved`

    @property
    def bound(self) -> float:
        return min(self.simple_bound, sum(part.bound for part in self.parts) or math.inf)

    def checked(self, rules: str) -> dict[str, Any]:
        """The best schedule, published."""
        self._take_gains()
        if self.published["value"] >= self.tree[0]:
            return self.published
        schedule = publish(self.problem, self.sim.schedule(self.tree[1]))
        if broken := faults(self.problem, schedule, rules):
            raise RuntimeError(f"the schedule failed its check: {'; '.join(broken[:5])}")
        return schedule

    def descents(self, rollout: str, epsilon: float | None) -> Iterator[Run | None]:
        """The tree search's gains, and None after each descent."""
        self._stop_if_best()
        decisions = len(self.tree[1])
        if epsilon is None:  # a guided run does best to stray only once or twice
            epsilon = min(0.1, 1.5 / max(decisions, 1)) if rollout == "guided" else 0.1
        sim = self.sim.rolling(rollout, epsilon, self.options.prune or 3)
        return (
            descents(sim, self.options, self.budget, self.rng, decisions) if decisions else iter(())
        )

    def search(self, runs: Iterator[Run | None], team: Team) -> None:
        """Spend the budget on the tree, but for one bound."""
        for _ in range(_DESCENTS_BEFORE_BOUND):
            self._note_runs(takewhile(bool, runs))
        self._divide(self.sim.schedule(self.tree[1]), team)
        for part in self.parts:
            part.tighten()
        self._stop_if_best()
        self._note_runs(runs)

    def improve(self, runs: Iterator[Run | None], team: Team, may_extend: bool) -> NoReturn:
        """Work on each stretch in proportion to what might be gained there."""
        if self.problem.worth.size < _LARGE:
            self._note_runs(takewhile(bool, runs))
        self.budget.spend(1)
        self._note(start := retime(self.problem, self.sim.schedule(self.tree[1])))
        self.budget.spend(1)
        self._divide(start, team)
        gaps = [max(part.gap, 0) for part in self.parts]
        if may_extend and any(gaps):  # each stretch that matters is a problem in itself
            self.budget.iterations *= min(round(sum(gaps) / max(gaps)), _MOST_BUDGETS)
        while True:
            self._stop_if_best()
            part = max(self.parts, key=lambda part: part.gap / (_SOME_WORK + part.work))
            if (stops := part.improve()) is not None:
                self.gains[part] = stops
            if (
                len(self.gains) > len(self.parts) // 4
            ):  # joining them is as slow as the whole is long
                self._take_gains()

    def _divide(self, start: Stops, team: Team) -> None:
        parts = []
        for span in stretches(self.problem):
            self.budget.left()
            parts.append(Stretch(self.problem, span, start, team))
        self.parts = parts

    def _take_gains(self) -> None:
        if self.gains:
            others = [self.improved] if self.parts[1:] else []
            self._note(merge(self.problem, *others, *self.gains.values()))
            self.gains = {}

    def _note_runs(self, runs: Iterable[Run | None]) -> None:
        for run in filter(None, runs):
            self.tree = max(self.tree, run, key=lambda run: run[0])
            self._stop_if_best()

    def _note(self, stops: Stops) -> None:
        if self.problem.value(stops) > self.published["value"] * (1 + 1e-12):
            schedule = publish(self.problem, stops)
            if not faults(self.problem, schedule):  # immense times can lose too much to rounding
                self.improved, self.published = stops, schedule

    def _stop_if_best(self) -> None:
        if max(self.tree[0], self.published["value"]) >= self.bound * (1 - 1e-12):
            raise Spent
