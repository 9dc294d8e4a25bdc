"""Grades ways to play the whole run that someone might really choose."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.explain.battles import is_battle
from mcts_server.analysis.explain.evaluation import Evaluator, screening_runs, shortlist
from mcts_server.analysis.explain.findings import GradedCourse, Grading, MeasuredDecision
from mcts_server.measures import RETURN
from mcts_server.samples import Sample
from mcts_server.simulators.interface import RANDOM
from mcts_server.statistics import seeds

_GRADING, _SCREENING = 7, 8  # the purposes of seeds
_GOOD, _DISASTROUS = 1 / 10, 1 / 3  # of the range of returns, below the best course


class Plan(NamedTuple):
    """A course of action, before it is played."""

    name: str
    first: Any  # its first action, or None to leave that to the policy
    policy: str


def grade_courses(
    evaluator: Evaluator,
    first: MeasuredDecision,
    most: int,
    count: int,
    marks: tuple[float | None, float | None],
) -> Grading:
    """Grade up to `most` courses from the `first` decision on, by `count` runs of each.

    `marks` part the disastrous from the middling, and those from the good. By default they are set
    by all that a run can come to, which a battle states and random play helps to show, and not by
    the worst course: in a battle that is won whatever is done, no course is disastrous.
    """
    follow, point = evaluator.players, first.point
    opponent = follow.names[-1] if follow.names[1:] else None

    def play(plan: Plan, purpose: int = _GRADING, count: int = count) -> Sample:
        same = plan.policy == follow.names[0]
        players = follow if same else Players(follow.environment, plan.policy, opponent)
        return point.play(
            players, seeds(evaluator.seed, purpose, 0, count), plan.first, evaluator.meter
        )

    plans = list(_plans(follow, first))
    trial = [play(plan, _SCREENING, screening_runs(count)).returns for plan in plans]
    played = {plans[index].name: play(plans[index]) for index in shortlist(trial, [0], most)}
    courses = [GradedCourse(name, runs.value, runs.means) for name, runs in played.items()]
    courses.sort(key=lambda course: -course.value.mean)
    if is_battle(follow.environment):
        span = float(np.ptp(follow.environment.ranges[RETURN]))
    else:
        anyhow = play(Plan("", None, RANDOM))
        span = float(np.ptp([runs.returns for runs in (*played.values(), anyhow)]))
    best, (disastrous, good) = courses[0].value.mean, marks
    disastrous = best - _DISASTROUS * span if disastrous is None else disastrous
    good = max(best - _GOOD * span, disastrous) if good is None else good
    return Grading(courses, min(disastrous, good), good)


def _plans(follow: Players, first: MeasuredDecision) -> Iterator[Plan]:
    """The script and the simulator's other policies, and the options of the first decision.

    A battle also has orders for the whole side, which then stand.
    """
    env, then = follow.environment, follow.names[0]
    for name in env.policy_names:
        if name != RANDOM:
            yield Plan(f"The policy {name}", None, name)
    if is_battle(env):
        for words, action in env.simulator.courses(first.point.state).items():
            yield Plan(f"All {words}", action, env.policy_names[0])
    for option in [first.taken] if is_battle(env) else first.options:
        yield Plan(f"First {option.words}; then {then}", option.action, then)
