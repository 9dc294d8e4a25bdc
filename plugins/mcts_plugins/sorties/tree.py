"""The published method: a tree search at each decision, and then on to the next."""

import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from mcts_plugins.sorties.budget import Budget
from mcts_plugins.sorties.simulator import Assignments
from mcts_server import Options, search

Run = tuple[float, tuple[int, ...]]
"""The value of a schedule, and the actions that build it."""

_NO_RUN: Run = (-1.0, ())
_FIRST_DESCENT = 128  # iterations
_FEWEST, _MOST = 32, 2000  # iterations of one search
_PER_DECISION = 1000  # iterations, in the longest descents


def greedy(sim: Assignments) -> Run:
    """The run that always takes the highest immediate reward."""
    best = search(sim.rolling("greedy"), iterations=1, seed=0).best  # `auto` tries the policy first
    assert best is not None
    return best


def descend(
    sim: Assignments,
    options: Options,
    budget: Budget,
    rng: Random,
    each: int,
    stride: int = 1,
    run: Run = _NO_RUN,
) -> Iterator[Run]:
    """Go once through the decisions, searching for `each` iterations at every `stride`th of them.

    Nothing is left to chance, so the decisions taken are those of the best run yet, starting with
    `run`. Each better one is yielded when it is found.
    """
    algorithm = "uct" if options.algorithm == "auto" else options.algorithm
    settings = vars(replace(options, algorithm=algorithm, seconds=None))
    state, taken, earned = sim.initial_state(rng), 0, 0.0
    value, actions = run
    sim.follow(actions)
    while state.mission >= 0:
        settings |= {"iterations": min(each, budget.left()), "seed": rng.getrandbits(64)}
        decision = search(sim, state=state, watch=lambda p: budget.look(p.done), **settings)
        budget.done += decision.iterations
        assert decision.best is not None
        if earned + decision.best[0] > value * (1 + 1e-12):
            value, actions = earned + decision.best[0], actions[:taken] + decision.best[1]
            sim.follow(actions)
            yield value, actions
        for action in actions[taken : taken + stride]:
            state, reward = sim.step(state, action, rng)
            taken, earned = taken + 1, earned + reward


def descents(
    sim: Assignments, options: Options, budget: Budget, rng: Random, decisions: int
) -> Iterator[Run | None]:
    """Descend again and again, yielding each gain, and None after each descent.

    The first ones are short, so that the last decisions of a large problem get an early turn. Once
    a long one gains nothing, the next starts afresh.
    """
    run, total, longest = _NO_RUN, _FIRST_DESCENT, _PER_DECISION * decisions
    while True:
        each = min(max(2 * total // decisions, _FEWEST), _MOST)
        start, stride = run, math.ceil(decisions * each / total)
        for run in descend(sim, options, budget, rng, each * options.threads, stride, start):
            yield run
        yield None
        if run is start and total >= longest:
            run = _NO_RUN
        total = min(2 * total, longest)
