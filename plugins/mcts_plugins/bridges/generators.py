"""Finds and reseeds the random generators inside an environment."""

from collections.abc import Callable, Iterable
from random import Random
from types import ModuleType
from typing import Any

import numpy as np

Redraw = Callable[[Any, np.random.Generator], None]
"""Draws afresh the hidden part of an unwrapped environment."""

GENERATORS = (np.random.Generator, np.random.RandomState, Random)
_PCG64 = np.random.PCG64(0).state
_SPREAD = 0x1F39CC0605CEDC8341082276BF3A2725  # odd, so that a seed reaches all 128 bits


def generators_in(env: Any) -> list[Any]:
    """All that an environment holds at any depth, but for those of its spaces."""
    from gymnasium import Space

    found, met, waiting = [], set(), [env]
    while waiting:
        thing = waiting.pop()
        if id(thing) in met or isinstance(thing, Space | type | ModuleType):
            continue
        met.add(id(thing))
        if isinstance(thing, GENERATORS):
            found.append(thing)
        elif isinstance(thing, list | tuple):
            waiting += thing
        elif isinstance(thing, dict):
            waiting += thing.values()
        else:
            waiting += getattr(thing, "__dict__", {}).values()
    return found


def reseed_all(generators: Iterable[Any], seed: int) -> None:
    """Give each a stream of its own, in place."""
    for number, each in enumerate(generators):
        generator = getattr(each, "bit_generator", each)
        if isinstance(generator, np.random.PCG64):  # Gymnasium's own, and worth a short cut
            words = {"state": seed * _SPREAD % 2**128, "inc": 2 * (_SPREAD + number) + 1}
            generator.state = {**_PCG64, "state": words}  # type: ignore[typeddict-item]
        elif isinstance(generator, np.random.BitGenerator):
            generator.state = type(generator)([seed, number]).state
        else:
            generator.seed((seed + number) % 2**32)
