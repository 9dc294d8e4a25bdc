"""Which plans to try next: variants of one plan, in blocks that share a seed."""

import math

import numpy as np

from mcts_server.engine.joint.choices import Choices

BLOCK, _MOST_BLOCK = 8, 32  # runs that share a seed
_SLOPE = 2.0  # of log odds in standard deviations, which is near enough to the normal distribution
_NEUTRAL = 0.7  # the power at which the width holds still
_MOST_WIDTH = 32.0
_FAR, _MATURE = 0.2, 16  # the share of variants far from the plan, after so many runs a choice
_SWEEPS = 2  # in a round: variants that give one order to every part that can take it


class Variants:
    """Most are near the plan. A few leap to where single changes might never lead."""

    def __init__(self, choices: Choices, rng: np.random.Generator) -> None:
        self._choices, self._rng, self._sweeps = choices, rng, 0
        self._width = 1.5  # changes in a narrow run; a wide one has three times as many
        self._wide = self._narrow = np.zeros(0, np.int64)  # runs of the last draw
        self._underrated = choices.script  # the one that the model was most wrong about
        self.power = 0.6  # the variance of a run goes with this power of its changes

    def draw(
        self,
        plan: np.ndarray,
        changes: np.ndarray,
        scores: np.ndarray,
        runs: int,
        leader: np.ndarray,
        maturity: float,
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """About `runs` variants; the first of each one's block, which is `plan`; how many are near.

        `scores` has each change's gain in standard deviations, and `maturity` the runs a choice.
        """
        far = int(runs * _FAR * min(maturity / _MATURE, 1))
        near, blocks = self._near(plan, changes, scores, runs - far)
        leaps = [leader, *self._orders_for_all(plan, changes, scores, maturity)]
        leaps += [self._half_way(plan, fresh=leap % 2 == 0) for leap in range(far)]
        variants = np.vstack([near, *(leap for leap in leaps if np.any(leap != plan))])
        return variants, np.pad(blocks, (0, len(variants) - len(near)), "edge"), len(near)

    def learn(self, variants: np.ndarray, changes: np.ndarray, errors: np.ndarray) -> None:
        """Take the model's errors on the variants last drawn.

        Where one change stirs up as much noise as many, a run should make many. Where each adds
        its own, it should make few. How the errors differ between the two widths moves both.
        """
        self._underrated = variants[np.argmax(errors / np.sqrt(changes + 1))]
        wide, narrow = np.mean(errors[self._wide] ** 2), np.mean(errors[self._narrow] ** 2)
        ratio = max(1.5, changes[self._wide].mean() / max(1, changes[self._narrow].mean()))
        power = math.log(wide / narrow, ratio) if wide and narrow else float(wide > 0)
        power, share = min(max(power, -0.5), 1.5), len(errors) / (len(errors) + 16)
        self._width *= math.exp(share * (_NEUTRAL - power))
        self.power = min(max(self.power + share * (power - self.power) / 2, 0.0), 1.0)

    def _near(
        self, plan: np.ndarray, changes: np.ndarray, scores: np.ndarray, runs: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each change is made about as often as it is likely to be an improvement."""
        part = self._choices.part[changes]
        odds = np.exp(_SLOPE * scores.clip(-15, 0)) * np.isfinite(scores)
        odds /= 1 + np.bincount(part, odds)[part]
        chances = np.cumsum(odds)
        self._width = max(1.0, min(self._width, chances[-1] / 2, _MOST_WIDTH))
        # A change tells little when it is repeated on one seed, which keeps blocks small.
        contested = chances[-1] ** 2 / np.sum(odds**2) if chances[-1] else 0.0
        size = min(runs, max(BLOCK, int(contested / self._width / 4)), _MOST_BLOCK)
        run = np.arange(runs - runs % size)
        variants, slot = np.tile(plan, (len(run), 1)), run % size
        self._wide, self._narrow = run[(slot > 0) & (slot % 2 == 0)], run[slot % 2 == 1]
        if chances[-1]:
            widths = self._width * (3 - 2 * (slot % 2)) * (slot > 0)
            counts = (widths + self._rng.random(len(run))).astype(np.int64)
            points = (np.arange(counts.sum()) + self._rng.random()) / counts.sum()
            picks = self._rng.permutation(np.searchsorted(chances, points * chances[-1]))
            variants[run.repeat(counts), part[picks]] = changes[picks]
        return variants, run - slot

    def _half_way(self, plan: np.ndarray, fresh: bool) -> np.ndarray:
        """A random half of the changes of a random plan, or of the run that was most underrated.

        Choices that pay only together make a run do too well, and halving it leaves them alone.
        """
        changes = self._choices.at_random() if fresh else self._underrated
        return np.where(self._rng.random(len(plan)) < 0.5, self._choices.put(plan, changes), plan)

    def _orders_for_all(
        self, plan: np.ndarray, changes: np.ndarray, scores: np.ndarray, maturity: float
    ) -> list[np.ndarray]:
        """Each field that many parts offer has a turn, and another each time the runs quadruple."""
        choices = self._choices
        broad = np.flatnonzero(choices.reach >= max(3, len(plan) / 3))
        due = len(broad) * (1 + int(math.log(1 + maturity, 4)))
        turns = np.arange(self._sweeps, min(self._sweeps + _SWEEPS, due))
        self._sweeps += len(turns)
        ranked = changes[np.argsort(np.where(scores > -np.inf, scores, np.inf), kind="stable")]
        offered = (ranked[(choices.fields[ranked] == broad[n % len(broad)]).any(1)] for n in turns)
        return [choices.put(plan, each) for each in offered]
