"""Improving one plan: try variants of it, fit a model to their returns, and move by that model."""

import math

import numpy as np

from mcts_server.engine.joint.answer import Alternatives
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.effects import Effects
from mcts_server.engine.joint.pairs import MOST_WATCHED, Pairs
from mcts_server.engine.joint.sampler import MOST_CELLS, Sampler, Work
from mcts_server.engine.joint.variants import BLOCK, Variants

_MOST_PAIRS = 32
# The share of runs that looks for pairs, once there have been so many runs for each choice.
_PAIRS_SHARE, _PAIRS_DELAY = 0.25, 16
_FEWEST_ROWS = 128  # of a round, before it repeats them
_MEMORY = 16  # long rounds
_SWEEPS = 2  # in a round: variants that give one order to every part that can take it


class Explorer:
    """`plan` is the best by the model, and `numbers` are the actions that it comes to."""

    def __init__(self, sampler: Sampler, choices: Choices, rng: np.random.Generator) -> None:
        self._sampler, self._choices, self._rng = sampler, choices, rng
        self._variants = Variants(rng)
        self._pairs: Pairs | None = None
        self._runs = self._pairs_began = self._sweeps = 0
        self.effects = Effects(choices, rng)
        self._visits = np.zeros(0, np.int64)  # [choice] the runs that had it
        self.outlier: np.ndarray | None = None  # a variant that did better than `plan` should
        self.plan = choices.script.copy()
        self.numbers = choices.script_numbers
        if not choices.scripted:
            self.move_to(self.effects.improved(self.plan))

    @property
    def exhausted(self) -> bool:
        """Whether every choice has had its runs, and none is at all likely to be an improvement."""
        if self._runs < 2 * len(self._choices):
            return False
        return self.effects.regression.flat or bool(self._scores().max() < -2)

    def alternatives(self, plan: np.ndarray) -> Alternatives:
        """What the model now says of each change to `plan`. Those never tried come last."""
        choices = self._choices
        gains, variances = np.multiply(
            self.effects.gaps(choices.padded(plan)), not self.effects.regression.flat
        )
        visits = np.pad(self._visits, (0, len(choices) - len(self._visits)))
        order = np.lexsort((-gains, visits == 0))
        columns = choices.part, choices.number[choices.meaning], visits, gains, variances
        return Alternatives(*(column[order[choices.open[order]]] for column in columns))

    def move_to(self, plan: np.ndarray) -> None:
        """Go on from `plan`."""
        plan = self._choices.padded(plan)
        if len(self._choices.open) < len(self._choices) or not np.array_equal(plan, self.plan):
            self.plan, self.numbers = self._choices.settle(plan, self._runs)
        self.effects.update()

    def explore(self, runs: int, leader: np.ndarray) -> Work[None]:
        """One round of about this many runs. One is of `leader`, to keep the model true of it."""
        choices, effects, plan = self._choices, self.effects, self.plan
        share = min(self._runs / len(choices) / _PAIRS_DELAY, 1.0) * _PAIRS_SHARE
        blocks = int(min(share * runs, MOST_CELLS / len(plan)) / BLOCK)
        if blocks and len(effects.pairs) < _MOST_PAIRS:
            yield from self._look_for_pairs(blocks)

        repeats, scores = math.ceil(runs / self._most_rows), self._scores()
        near, opens = self._variants.draw(plan, choices.part, scores, runs // repeats)
        leaps = [choices.padded(leader), *self._leaps(scores)]
        variants = np.vstack([near, *(leap for leap in leaps if np.any(leap != plan))])
        opens = np.append(opens, np.zeros(len(variants) - len(near), bool))
        block, gains = opens.cumsum() - 1, np.zeros(len(variants))
        for _ in range(repeats):
            returns = yield from self._play(variants, block)
            gains += (returns - returns[opens][block]) / repeats

        self._learn(variants, len(near), opens, gains, repeats)

        better = effects.improved(plan)
        stands_out = gains.max() > max(effects.gain(plan, better), 1e-6 * effects.regression.unit)
        self.outlier = variants[gains.argmax()] if stands_out else None
        if runs >= 2 * BLOCK:
            choices.scout(self._runs)
        self.move_to(better)
        if not choices.check(self.plan, self.numbers):
            self.plan, self.numbers = choices.settle(self.plan, self._runs)
            effects.update()

    @property
    def _most_rows(self) -> int:
        """A longer round repeats its variants on more seeds, so that a fit stays quick."""
        return max(_FEWEST_ROWS, min(len(self._choices) // 4, MOST_CELLS // len(self.plan)))

    def _learn(
        self, variants: np.ndarray, near: int, opens: np.ndarray, gains: np.ndarray, repeats: int
    ) -> None:
        """The model need not hold far from the plan, so a leap has no more say than a near run."""
        fit, rows = self.effects.regression, self.effects.rows(self.plan, variants)
        farthest = max(1, rows.changes[:near].max())
        trust = repeats * (farthest / np.maximum(rows.changes, farthest)) ** 2
        rows = rows._replace(trust=trust, opens=opens, gains=gains)
        self._variants.learn(rows.changes, gains - fit.predict(rows))
        fit.learn(rows, self._variants.power, _MEMORY * self._most_rows)

    def _scores(self) -> np.ndarray:
        """Each choice's gain over the plan's, in standard deviations; -inf if it is no change."""
        gains, variances = self.effects.gaps(self.plan)
        changes = self._choices.open & (variances > 0)
        return np.divide(gains, np.sqrt(variances), np.full(len(gains), -np.inf), where=changes)

    def _leaps(self, scores: np.ndarray) -> list[np.ndarray]:
        """Variants that single changes would not lead to: known pairs, and one order for all."""
        choices = self._choices
        groups = [np.array(pair) for *pair, _ in self.effects.pairs]
        broad = np.flatnonzero(self.effects.reach >= max(3, len(self.plan) / 3))
        cycles = 1 + int(math.log(1 + self._runs / len(choices), 4))
        for _ in range(min(_SWEEPS, cycles * len(broad) - self._sweeps)):
            field, self._sweeps = broad[self._sweeps % len(broad)], self._sweeps + 1
            offered = choices.open & (choices.fields[choices.meaning] == field).any(1)
            done = np.isin(choices.part, choices.part[self.plan[offered[self.plan]]])
            members = np.flatnonzero(offered & ~done)
            groups.append(members[np.argsort(scores[members], kind="stable")])
        return [choices.put(self.plan, group) for group in groups]

    def _look_for_pairs(self, blocks: int) -> Work[None]:
        choices, effects, pairs = self._choices, self.effects, self._pairs
        eligible = np.union1d(
            choices.script, np.setdiff1d(choices.meaning, choices.meaning[choices.script])
        )
        if not pairs or (len(pairs) < len(eligible) and self._runs > 4 * self._pairs_began):
            watched = self._rng.permutation(eligible)[:MOST_WATCHED]
            pairs = self._pairs = Pairs(watched, choices.part)
            self._pairs_began = self._runs
        variants = pairs.draw(self.plan, blocks * BLOCK, self._rng)
        returns = yield from self._play(variants, np.arange(blocks).repeat(BLOCK))
        errors = returns - effects.regression.predict(effects.rows(self.plan, variants))
        errors = errors.reshape(blocks, BLOCK)
        if found := pairs.learn((errors - errors.mean(1, keepdims=True)).ravel()):
            effects.add_pair(*found)

    def _play(self, variants: np.ndarray, block: np.ndarray) -> Work[np.ndarray]:
        """The return of a run of each variant, with a new seed for each block."""
        visits = np.bincount(variants.ravel(), minlength=len(self._choices))
        visits[: len(self._visits)] += self._visits
        self._visits, self._runs = visits, self._runs + len(variants)
        seeds = self._rng.integers(2**63, size=block[-1] + 1)
        return (yield from self._sampler.play(seeds[block], self._choices.number[variants]))
