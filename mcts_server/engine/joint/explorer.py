"""Improving one plan: try variants of it, fit a model to their returns, and move by that model."""

import math

import numpy as np

from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.effects import Effects
from mcts_server.engine.joint.sampler import MOST_CELLS, Sampler, Work
from mcts_server.engine.joint.variants import BLOCK, Variants

_FEWEST_ROWS = 128  # of a round, before it repeats them


class Explorer:
    """`plan` is the best by the model, and `open` has the choices that could be put into it."""

    def __init__(self, sampler: Sampler, choices: Choices, rng: np.random.Generator) -> None:
        self._sampler, self._choices, self._rng = sampler, choices, rng
        self.effects = Effects(choices, sampler.traits.scripted)
        self._variants = Variants(choices, rng)
        self._visits = np.zeros(0, np.int64)  # [choice] the runs that had it
        self.outliers: list[np.ndarray] = []  # variants that did better than any plan should
        self.plan, self.open = choices.script, choices.open
        if not sampler.traits.scripted:
            self.move_to(self.effects.improved(self.plan, self.open))

    @property
    def exhausted(self) -> bool:
        """Whether every choice has had its runs, and none is at all likely to be an improvement."""
        if self._sampler.iterations < 3 * len(self._choices):
            return False
        return not self.effects.fit.scale or bool(self._scores(self.plan).max() < -2)

    @property
    def sureness(self) -> float:
        """The gain of a typical change that `plan` makes to the script, in standard deviations."""
        plan, script = self._choices.put(self.plan), self._choices.put(self._choices.script)
        doubt = np.sqrt(self.effects.gaps(plan, script)[1]).sum()
        return self.effects.gain(script, plan) / doubt if doubt else 0.0

    def alternatives(self, plan: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each change to `plan`, best first, with its visits and its gain's mean and variance."""
        changes = np.setdiff1d(self.open[self._choices.part[self.open] < len(plan)], plan)
        gains, variances = self.effects.gaps(plan, changes)
        visits = np.pad(self._visits, (0, len(self._choices) - len(self._visits)))[changes]
        order, known = np.lexsort((-gains, visits == 0)), bool(self.effects.fit.scale)
        return changes[order], visits[order], known * gains[order], known * variances[order]

    def move_to(self, plan: np.ndarray) -> None:
        """Go on from `plan`."""
        self.plan, self.open = self._choices.settle(plan, self._sampler.iterations)

    def explore(self, runs: int, leader: np.ndarray) -> Work[None]:
        """One round of about this many runs. One is of `leader`, to keep the model true of it."""
        sampler, choices, effects = self._sampler, self._choices, self.effects
        plan, scores = choices.put(self.plan), self._scores(self.plan)
        # A long round repeats its variants on more seeds, so that a fit stays quick.
        most_rows = max(_FEWEST_ROWS, min(len(choices) // 4, MOST_CELLS // len(plan)))
        repeats, maturity = math.ceil(runs / most_rows), sampler.iterations / len(choices)
        variants, blocks, near = self._variants.draw(
            plan, self.open, scores, runs // repeats, choices.put(leader), maturity
        )
        gains = np.zeros(len(variants))
        for _ in range(repeats):
            seeds = self._rng.integers(2**63, size=len(variants))[blocks]
            returns = yield from sampler.play(seeds, choices.number[variants])
            gains += (returns - returns[blocks]) / repeats
        visits = repeats * np.bincount(variants.ravel(), minlength=len(choices))
        self._visits = visits + np.pad(self._visits, (0, len(visits) - len(self._visits)))

        # The model need not hold far from the plan, so a leap has no more say than a near run.
        rows, changes = effects.rows(plan, variants), np.count_nonzero(variants != plan, axis=1)
        farthest = max(1, changes[:near].max())
        trust = repeats * (farthest / np.maximum(changes, farthest)) ** 2
        self._variants.learn(variants, changes, gains - effects.fit.predict(rows, len(gains)))
        effects.fit.learn(rows, blocks, gains, trust * (changes + 1.0) ** -self._variants.power)

        better = effects.improved(plan, self.open)
        if gains.max() > max(effects.gain(plan, better), 1e-6 * effects.fit.scale**0.5):
            self.outliers = [variants[gains.argmax()]]
        if runs >= 2 * BLOCK:
            choices.scout(sampler.iterations)
        if runs >= 2 * BLOCK or np.any(better != plan):
            self.move_to(better)
        if not (sampler.traits.lent or choices.holds(self.plan)):  # a lent one has one present
            self.move_to(self.plan)

    def _scores(self, plan: np.ndarray) -> np.ndarray:
        """Each open choice's gain over the plan's, in standard deviations; -inf for no change."""
        gains, variances = self.effects.gaps(plan, self.open)
        return np.divide(gains, variances**0.5, np.full(len(gains), -np.inf), where=variances > 0)
