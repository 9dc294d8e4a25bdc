"""Grades ways to play the whole run that someone might really choose."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcts_server.analysis.episodes.players import Players, Runs
from mcts_server.analysis.explain.findings import Choice, Course, Courses
from mcts_server.analysis.explain.measuring import Trials
from mcts_server.measures import summarise
from mcts_server.simulators.interface import RANDOM
from mcts_server.statistics import Reach, Tally, estimate, seeds

_COURSES = 6  # the purpose of their seeds
_GOOD, _DISASTROUS = 1 / 10, 1 / 3  # of the range of returns, below the best course

Plan = tuple[str, Any, str]
"""A course's name, its first action if it has one of its own, and the policy that plays on."""


def grade_courses(
    trials: Trials,
    first: Choice,
    most: int,
    count: int,
    marks: tuple[float | None, float | None],
) -> Courses:
    """Grade up to `most` courses from the `first` decision on, by `count` runs of each.

    `marks` part the disastrous from the middling, and those from the good. By default they are set
    by all that a run can come to, which random play helps to show, and not by the worst course:
    in a battle that is won whatever is done, no course is disastrous.
    """
    numbers, follow = seeds(trials.seed, _COURSES, 0, count), trials.players

    def play(action: Any, policy: str) -> Runs:
        same = policy == follow.names[0]
        players = follow if same else Players(follow.environment, policy, _opponent(follow))
        return first.moment.play(players, numbers, action, trials.meter)

    played: dict[str, Runs] = {}
    for name, action, policy in _plans(follow, first):
        if len(played) < most:
            runs = play(action, policy)
            if not any(np.array_equal(runs.returns, other.returns) for other in played.values()):
                played[name] = runs
    reach = Reach.of([Tally([runs.returns]) for runs in played.values()])
    courses = [
        Course(name, estimate(runs.returns, reach.values), summarise(runs.measures))
        for name, runs in played.items()
    ]
    courses.sort(key=lambda course: -course.value.mean)
    span = float(np.ptp([runs.returns for runs in (*played.values(), play(None, RANDOM))]))
    best, (disastrous, good) = courses[0].value.mean, marks
    disastrous = best - _DISASTROUS * span if disastrous is None else disastrous
    good = max(best - _GOOD * span, disastrous) if good is None else good
    return Courses(courses, min(disastrous, good), good)


def _opponent(players: Players) -> str | None:
    return players.names[-1] if players.names[1:] else None


def _plans(follow: Players, first: Choice) -> Iterator[Plan]:
    """The simulator's own policies, and each option of the first decision."""
    then = follow.names[0]
    for name in follow.environment.policy_names:
        if name != RANDOM:
            yield f"The policy {name}", None, name
    for option in first.options:
        yield f"First {option.words}, and then {then}", option.action, then
