"""The state of a joint search, as the fields of a `Decision`."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.race import Entrant, Race
from mcts_server.engine.joint.sampler import Sampler
from mcts_server.engine.rows import ROUNDING
from mcts_server.statistics import least_stderr

_MOST_OPTIONS = 8


class Answer(NamedTuple):
    """What to do, and the evidence for it."""

    action: tuple[Any, ...]
    options: tuple[Option, ...]
    parts: tuple[tuple[Option, ...], ...]


class Alternatives(NamedTuple):
    """What a model says of each change of one part to a joint action, the best first."""

    part: np.ndarray
    number: np.ndarray  # of the action put there
    visits: np.ndarray
    gain: np.ndarray
    variance: np.ndarray  # of the gain


def answer(
    race: Race,
    verdict: tuple[Option, ...],
    alternatives: Alternatives,
    sampler: Sampler,
) -> Answer:
    """The race's leader, the script and the latest rivals; or the `verdict` that overrules them."""
    entrants = list(dict.fromkeys([race.leader, race.script, *reversed(race.entrants.values())]))
    pooled, action_of = race.variance, sampler.runs.action
    leader, *rivals = (
        _option(entrant, race.seeds_judged, pooled, sampler) for entrant in entrants[:_MOST_OPTIONS]
    )
    options = verdict or (replace(leader, probability=1.0), *(r for r in rivals if r.visits))
    chosen = options[0]

    parts = [[replace(chosen, action=part, exact=False)] for part in chosen.action]
    listed = {  # the numbers so far, for each part in which the leader was not overruled
        part: {number}
        for part, number in enumerate(race.leader.numbers[: len(parts)].tolist())
        if chosen.action[part] == leader.action[part]
    }
    for part, number, visits, gain, variance in zip(
        *(a.tolist() for a in alternatives), strict=True
    ):
        if part in listed and number not in listed[part]:
            listed[part].add(number)
            mean = stderr = None
            if visits and chosen.mean is not None:
                # A lead that was not taken up is not believed, nor a loss that no run has met.
                mean = min(max(chosen.mean + gain, sampler.worst_return), chosen.mean)
            if visits > 1 and chosen.stderr is not None:
                stderr = math.sqrt(chosen.stderr**2 + variance)
            parts[part].append(Option(action_of(number), visits, mean, stderr))
    return Answer(chosen.action, options, tuple(map(tuple, parts)))


def _option(entrant: Entrant, seeds: int, pooled: float, sampler: Sampler) -> Option:
    action = tuple(map(sampler.runs.action, entrant.numbers.tolist()))
    returns = entrant.returns[:seeds]
    count = len(returns)
    if count < 2:
        return Option(action, count, float(returns[0]) if count else None, None)
    # A few equal returns do not show that there is no chance, so the others' spread counts too.
    error = math.sqrt((returns.var() + (pooled + entrant.shock**2) / count) / count)
    error = max(error, least_stderr(sampler.traits.return_width * sampler.random, count))
    unknown = sampler.random and error <= ROUNDING * abs(returns[0])
    return Option(action, count, float(returns.mean()), None if unknown else error)
