"""The actions of a Gymnasium space. One of a `Box` is the flat tuple of its numbers."""

from random import Random
from typing import Any

import numpy as np

from mcts_server import Error


def is_box(space: Any) -> bool:
    """Whether a space has too many actions to list. One that is of neither kind is refused."""
    from gymnasium.spaces import Box, Discrete

    real = isinstance(space, Box) and np.issubdtype(space.dtype or float, np.floating)
    if not (isinstance(space, Discrete) or (real and space.is_bounded())):
        raise Error(
            f"the actions must be Discrete, or a bounded Box of real numbers, not {space}: "
            "use an ActionWrapper"
        )
    return real


def listed(space: Any) -> tuple[Any, ...]:
    """Every action of a `Discrete`. Of a `Box`: its centre, and that of each face."""
    if not is_box(space):
        return tuple(range(int(space.start), int(space.start + space.n)))
    lows, highs = space.low.ravel().tolist(), space.high.ravel().tolist()
    centre = tuple((low + high) / 2 for low, high in zip(lows, highs, strict=True))
    faces = [
        (*centre[:axis], end, *centre[axis + 1 :])
        for axis, ends in enumerate(zip(lows, highs, strict=True))
        for end in ends
    ]
    return tuple(dict.fromkeys([centre, *faces]))


def sample(space: Any, rng: Random) -> tuple[float, ...]:
    """Any point of a `Box`."""
    return tuple(map(rng.uniform, space.low.ravel().tolist(), space.high.ravel().tolist()))


def native(space: Any, action: Any) -> Any:
    """An action as the environment takes it."""
    if isinstance(action, tuple | list):
        return np.array(action, space.dtype).reshape(space.shape)
    return action
