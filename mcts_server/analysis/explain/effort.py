"""How much to search and measure. Defaults go by a simulator's size and never by the clock, so
that a seed repeats an explanation."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.explain.battles import is_battle
from mcts_server.errors import InputError
from mcts_server.options import DEFAULT_ITERATIONS, OPTION_NAMES, Options
from mcts_server.simulators.interface import Environment
from mcts_server.validation import check_names, whole_number

_SECONDS_AN_ENTITY, _SECONDS = 0.11, (2.5, 60.0)  # that the runs of a battle are planned to take
_SEARCHES = 25  # one search gets this fraction of those runs
_SETS = 12  # of replications that one decision takes, with its screening
_LEAST_ITERATIONS, _LEAST_REPLICATIONS = 60, 30
_WHOLE = {
    "replications": (10, limits.REPLICATIONS),
    "courses": (0, limits.COURSES),
    "most": (1, limits.STEPS),
}


@dataclass(frozen=True)
class Effort:
    """How much to measure, and how to grade."""

    replications: int | None = None  # of each option; by default, more where runs are cheap
    courses: int = 8  # the most to grade
    most: int = 40  # decisions, from the start
    good: float | None = None  # the least mean return of a good course of action
    disastrous: float | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, low, high))
        marks = [mark for mark in (self.disastrous, self.good) if mark is not None]
        if not all(map(math.isfinite, marks)) or marks != sorted(marks):
            raise InputError("good and disastrous must be finite, and good not the lower")

    def runs(self, follow: Players, decisions: int = 1) -> int:
        """The replications of each option, if this many decisions are to be measured."""
        env = follow.environment
        usual = 100 if not all(follow.scripts) else 1000 if env.traits.compiled else 200
        share = _affordable(env) / (_SETS * (decisions + 1))
        return self.replications or max(_LEAST_REPLICATIONS, int(min(usual, share)))


def read_settings(settings: dict[str, Any]) -> tuple[Effort, Options]:
    """Keywords as the fields of an effort, and of a search's options."""
    own = vars(Effort())
    check_names("option", settings, {*own, *OPTION_NAMES})
    effort = {name: value for name in own if (value := settings.pop(name, None)) is not None}
    return Effort(**effort), Options(**settings)


def budgeted(options: Options, env: Environment) -> Options:
    """With iterations that allow for what a run costs, unless they have a budget."""
    options = options.for_lent() if env.traits.lent else options
    if (options.iterations, options.seconds, options.max_nodes) != (None, None, None):
        return options
    iterations = int(min(DEFAULT_ITERATIONS, _affordable(env) / _SEARCHES))
    return replace(options, iterations=max(_LEAST_ITERATIONS, iterations))


def _affordable(env: Environment) -> float:
    """How many runs to plan on in all. Only a battle knows what one costs."""
    if not is_battle(env):
        return math.inf
    battle = env.simulator
    return battle.runs_in(np.clip(_SECONDS_AN_ENTITY * len(battle.entities), *_SECONDS))
