"""Drops the parts of a joint action that fresh runs show to add nothing."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

Action = tuple[Any, ...]


class Fallback(NamedTuple):
    """What one part of an action might be instead."""

    place: int
    part: Any


def without_idle_parts(
    action: Action,
    fallbacks: Iterable[Fallback],
    play: Callable[[Action], np.ndarray],
    unless: Action | None = None,
) -> tuple[Action, dict[int, float]]:
    """The action with each fallback, in turn, that loses nothing; and what each lost, by place.

    `play` gives an action's returns, always on the same random numbers. The action is never made
    into `unless`.
    """
    returns, losses = play(action), {}
    for place, part in fallbacks:
        if (simpler := with_part(action, place, part)) in (action, unless):
            continue
        without = play(simpler)
        losses[place] = float(np.mean(returns - without))
        if losses[place] <= 0:
            action, returns = simpler, without
    return action, losses


def with_part(action: Action, place: int, part: Any) -> Action:
    """A joint action with one part changed."""
    return (*action[:place], part, *action[place + 1 :])
