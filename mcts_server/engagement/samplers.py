"""The report's "commander's situation sampling function" (§3.2.5): where hidden enemies may be."""

from collections.abc import Callable

import numpy as np

from mcts_server.engagement.picture import Picture
from mcts_server.errors import Error
from mcts_server.registry import registry

Sampler = Callable[[Picture, int, np.random.Generator], np.ndarray]
"""`(picture, count, rng)` gives that many worlds, as an array `[world, hidden enemy, (x, y)]`.

The model passes over a place that a friendly sensor reaches, so a sampler need not.
"""

_WORLDS = 4096
_PLACES = 2**18  # in all the worlds together


def box(picture: Picture, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each enemy is anywhere in its box, wherever the others are."""
    low, high = _corners(picture)
    return low + (high - low) * rng.random((count, *low.shape))


def together(picture: Picture, count: int, rng: np.random.Generator) -> np.ndarray:
    """Enemies with the same box are one group, within a tenth of its width of each other."""
    low, high = _corners(picture)
    _, group = np.unique(np.hstack([low, high]), axis=0, return_inverse=True)
    centres = rng.random((count, *low.shape))[:, group.ravel()]
    return low + (high - low) * (0.9 * centres + 0.1 * rng.random(centres.shape))


def _corners(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    boxes = [enemy.box for enemy in picture.hidden if enemy.box]
    low, high = [(b.min_x, b.min_y) for b in boxes], [(b.max_x, b.max_y) for b in boxes]
    return np.array(low, float), np.array(high, float)


def sample_worlds(picture: Picture, sampler: str | Sampler | None) -> np.ndarray:
    """The worlds that a model draws from, made once so that no search waits on Python."""
    function = registry().get("sampler", sampler) if isinstance(sampler, str) else sampler or box
    if function is box or not picture.hidden:  # compiled code draws from boxes itself
        return np.zeros((1, 0, 2))
    shape = min(_WORLDS, _PLACES // len(picture.hidden)), len(picture.hidden), 2
    given = function(picture, shape[0], np.random.default_rng(0))
    try:
        worlds = np.array(given, float)
    except (TypeError, ValueError):
        worlds = np.zeros(0)
    if worlds.shape != shape or not np.isfinite(worlds).all():
        raise Error(
            f"the sampler {getattr(sampler, '__name__', sampler)} must return finite numbers in "
            f"an array of shape {shape}: [world, hidden enemy, (x, y)]"
        )
    return worlds
