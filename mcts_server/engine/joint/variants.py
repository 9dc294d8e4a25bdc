"""Which plans to try next: variants of one plan, in blocks that share a seed."""

import math

import numpy as np

_SLOPE = 2.0  # of log odds in standard deviations, which is near enough to the normal distribution
_MOST_BLOCK = 32
_NEUTRAL = 0.7  # the power at which the width holds still
_MOST_WIDTH = 32.0
BLOCK = 8  # the fewest runs that share a seed


class Variants:
    """Draws each change about as often as it is likely to be an improvement.

    Where one change stirs up as much noise as many, a run should make many. Where each adds its
    own, it should make few, which also keeps the model true near the plan. So runs have two widths
    by turns, and how the model's errors differ between them moves both.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._width = 1.5  # changes in a narrow run; a wide one has three times as many
        self._wide = self._narrow = np.zeros(0, bool)  # [run] of the last draw
        self.power = 0.6  # the variance of a run goes with this power of its changes

    def draw(
        self, plan: np.ndarray, part: np.ndarray, scores: np.ndarray, runs: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """About `runs` variants, and which of them open a block by being `plan` itself.

        `scores` has each choice's gain in standard deviations, and -inf if it is not to be tried.
        """
        odds = np.exp(_SLOPE * scores.clip(-15, 0)) * np.isfinite(scores)
        odds /= 1 + np.bincount(part, odds)[part]
        chances = np.cumsum(odds)
        self._width = max(1.0, min(self._width, chances[-1] / 2, _MOST_WIDTH))
        # A change tells little when it is repeated on one seed, which keeps blocks small.
        contested = chances[-1] ** 2 / np.sum(odds**2) if chances[-1] else 0.0
        size = min(runs, max(BLOCK, int(contested / self._width / 4)), _MOST_BLOCK)
        slot = np.arange(runs - runs % size) % size
        variants = np.tile(plan, (len(slot), 1))
        self._wide, self._narrow = (slot > 0) & (slot % 2 == 0), slot % 2 == 1
        if chances[-1]:
            widths = self._width * (self._narrow + 3 * self._wide)
            counts = (widths + self._rng.random(len(slot))).astype(np.int64)
            points = (np.arange(counts.sum()) + self._rng.random()) / counts.sum()
            picks = self._rng.permutation(np.searchsorted(chances, points * chances[-1]))
            variants[np.repeat(np.arange(len(slot)), counts), part[picks]] = picks
        return variants, slot == 0

    def learn(self, changes: np.ndarray, errors: np.ndarray) -> None:
        """Take the model's errors on the variants last drawn."""
        count = len(self._wide)
        changes, squares = changes[:count], errors[:count] ** 2
        wide, narrow = squares[self._wide].mean(), squares[self._narrow].mean()
        ratio = max(1.5, changes[self._wide].mean() / max(1, changes[self._narrow].mean()))
        power = math.log(wide / narrow, ratio) if wide and narrow else float(wide > 0)
        power, share = min(max(power, -0.5), 1.5), count / (count + 16)
        self._width *= math.exp(share * (_NEUTRAL - power))
        self.power = min(max(self.power + share * (power - self.power) / 2, 0.0), 1.0)
