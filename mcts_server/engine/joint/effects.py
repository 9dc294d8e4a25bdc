"""A model of what a plan returns: the sum of its choices' effects, and of a few interactions.

A choice has an effect of its own, and shares others: with all that the script chooses, by its
prior, and with the choices of other parts that have a field in common. Each choice after the first
in such a group also has the group's crowding effect, which is overkill if it is negative and
teamwork if it is positive. Two choices that were found to pay together are a group too.
"""

from typing import Any

import numpy as np

from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.regression import Regression, Rows
from mcts_server.native import Struct, jit

# The kinds of feature, and a first guess at the ratios of their variances.
_OWN, _SCRIPTS_OWN, _SHARED, _CROWDING, _COMMON = range(5)
_SHARES = np.array([1.0, 1.5, 1.0, 0.5, 1.0])
# The common features, and their prior means: a script and a prior should know something.
_ANY_CROWDING, _SCRIPTED, _PRIOR = range(3)
_EXPECTED = (0.0, 1.0, 0.7)
_CAUTION = 0.4  # standard deviations by which a choice must lead the script's
_PASSES = 2  # over all choices, to improve a plan


class Effects:
    """The model, kept in step with `choices`."""

    def __init__(self, choices: Choices, rng: np.random.Generator) -> None:
        self._choices = choices
        self.regression = Regression(_SHARES, rng)
        for expected in _EXPECTED:
            self.regression.add_features(np.array([_COMMON]), expected)
        self._own = np.zeros(0, np.int64)  # [choice]
        self._shared = self._crowding = np.full(1, -1)  # [field], and -1 for field -1
        self._meaning = np.zeros(0, np.int64)
        self.pairs: list[tuple[int, int, int]] = []  # two choices and their feature
        self.reach = np.zeros(1, np.int64)  # [field] how many parts offer it
        self.update()

    def update(self) -> None:
        """Take in what the choices have met since the last time."""
        choices = self._choices
        if len(self._own) < len(choices):
            self._add_features()
        if not np.array_equal(self._meaning, choices.meaning):
            self._tabulate()

    def add_pair(self, first: int, second: int, bonus: float) -> None:
        """Expect `bonus` more when a plan has both choices."""
        self.pairs.append((first, second, self.regression.add_guess(bonus)))
        self._tabulate()

    def rows(self, plan: np.ndarray, variants: np.ndarray) -> Rows:
        """How the features of each variant differ from those of `plan`, with no gains as yet."""
        changes = np.count_nonzero(variants != plan, axis=1)
        room = changes.sum() * self._entries
        sizes, features = np.zeros(len(variants), np.int64), np.empty(room, np.uint32)
        values = np.empty(room)
        used = _differences(self._table, plan, variants, sizes, features, values)
        trust, opens, gains = np.ones(len(sizes)), np.zeros(len(sizes), bool), np.zeros(len(sizes))
        return Rows(sizes, features[:used], values[:used], changes, trust, opens, gains)

    def gain(self, plan: np.ndarray, variant: np.ndarray) -> float:
        """How much more `variant` is expected to return than `plan`."""
        return float(self.regression.predict(self.rows(plan, variant[None]))[0])

    def sureness(self, plan: np.ndarray) -> float:
        """The gain of a typical change that `plan` makes to the script, in standard deviations."""
        _, variances = self._try(plan, self._choices.script, np.zeros(0))
        doubt = np.sqrt(variances).sum()
        return self.gain(self._choices.script, plan) / doubt if doubt else 0.0

    def gaps(self, plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the gain from putting each choice, alone, into `plan`."""
        everything = np.arange(len(self._own))
        return self._try(plan, everything, np.zeros(0))

    def improved(self, plan: np.ndarray) -> np.ndarray:
        """A plan near `plan` that no change of one choice, or of a pair, should better."""
        choices, plan = self._choices, plan.copy()
        variance = self.regression.variance[self._own]
        toll = np.sqrt(variance + variance[choices.script][choices.part])
        toll *= _CAUTION * choices.scripted
        toll[choices.script] = 0.0
        for *pair, _ in self.pairs:
            variant = choices.put(plan, np.array(pair))
            if self.gain(plan, variant) > toll[variant].sum() - toll[plan].sum():
                plan = variant
        order = np.flatnonzero(choices.open)
        gains, _ = self._try(plan, order, np.zeros(0))
        for _ in range(_PASSES):
            order = order[np.argsort(toll[order] - gains[order], kind="stable")]
            gains, _ = self._try(plan, order, toll)
        return plan

    def _try(
        self, plan: np.ndarray, order: np.ndarray, toll: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        gains, variances = np.zeros((2, len(self._own)))
        fit = self.regression
        _try_each(self._table, plan, order, fit.mean, fit.variance, toll, gains, variances)
        return gains, variances

    def _add_features(self) -> None:
        choices, known = self._choices, len(self._own)
        kinds = np.full(len(choices), _OWN)
        kinds[choices.script] = _SCRIPTS_OWN if choices.scripted else _OWN
        self._own = np.append(self._own, self.regression.add_features(kinds[known:]))

        offers = choices.fields * len(choices) + choices.part[:, None]
        offers = np.unique(offers[choices.fields >= 0])
        self.reach = np.append(np.bincount(offers // len(choices)), 0)
        more = np.full(len(self.reach) - len(self._shared), -1)
        self._shared = np.append(self._shared, more)
        self._crowding = np.append(self._crowding, more)
        new = np.flatnonzero((self.reach > 1) & (self._shared < 0))
        self._shared[new] = self.regression.add_features(np.full(len(new), _SHARED))
        self._crowding[new] = self.regression.add_features(np.full(len(new), _CROWDING))

    def _tabulate(self) -> None:
        """List each choice's features for compiled code, padded with -1."""
        choices, count = self._choices, len(self.regression.mean)
        self._meaning = choices.meaning.copy()
        fields = choices.fields[choices.meaning]
        fields = fields[:, (self._shared[fields] >= 0).any(0)]
        scripted = np.full(len(choices), -1)
        scripted[choices.script] = _SCRIPTED if choices.scripted else -1
        features = np.column_stack([self._own, scripted, self._shared[fields]])

        paired = np.zeros(len(choices), np.int64)
        pairs = np.full((len(choices), len(self.pairs)), -1)
        for *pair, feature in self.pairs:
            pairs[pair, paired[pair]] = feature
            paired[pair] += 1
        groups = np.column_stack([self._crowding[fields], pairs[:, : paired.max()]])

        self._entries = 2 * (1 + features.shape[1] + 2 * groups.shape[1])  # at most, a change
        self._table = Struct.view(
            part=choices.part,
            prior=choices.prior[choices.meaning],
            features=np.ascontiguousarray(features),
            groups=np.ascontiguousarray(groups),
            shared=fields.shape[1],  # the other columns of `groups` are pairs
            members=np.zeros(count, np.int64),  # [feature] the choices of a plan in that group
            sums=np.zeros(count),  # [feature] how the changes so far have moved it
            moved=np.empty(self._entries * (1 + len(choices.script)), np.int64),  # which they are
            moves=0,
        )


@jit(inline=True)
def _move(table: Any, feature: int, by: float) -> None:
    table.sums[feature] += by
    table.moved[table.moves] = feature
    table.moves += 1


@jit
def _count(table: Any, choice: int, sign: int) -> None:
    """Put a choice into its groups, or take it out."""
    for column in range(table.groups.shape[1]):
        if table.groups[choice, column] >= 0:
            table.members[table.groups[choice, column]] += sign


@jit
def _change(table: Any, old: int, new: int) -> None:
    """Replace one choice by another, and note how that moves the features."""
    for choice, sign in ((old, -1), (new, 1)):
        if table.prior[choice]:
            _move(table, _PRIOR, sign * table.prior[choice])
        for column in range(table.features.shape[1]):
            if table.features[choice, column] >= 0:
                _move(table, table.features[choice, column], sign)
        for column in range(table.groups.shape[1]):
            group = table.groups[choice, column]
            if group >= 0 and table.members[group] > (sign < 0):
                _move(table, group, sign)
                if column < table.shared:
                    _move(table, _ANY_CROWDING, sign)
        _count(table, choice, sign)


@jit
def _differences(
    table: Any,
    plan: np.ndarray,
    variants: np.ndarray,
    sizes: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fill in a sparse row for each variant, and return the number of entries."""
    used = 0
    for choice in plan:
        _count(table, choice, 1)
    for run in range(len(variants)):
        table.moves = 0
        for part in range(len(plan)):
            if variants[run, part] != plan[part]:
                _change(table, plan[part], variants[run, part])
        for move in range(table.moves):
            feature = table.moved[move]
            if table.sums[feature]:
                features[used], values[used] = feature, table.sums[feature]
                table.sums[feature] = 0.0
                sizes[run] += 1
                used += 1
        for part in range(len(plan)):
            if variants[run, part] != plan[part]:
                _count(table, variants[run, part], -1)
                _count(table, plan[part], 1)
    for choice in plan:
        _count(table, choice, -1)
    return used


@jit
def _try_each(
    table: Any,
    plan: np.ndarray,
    order: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    toll: np.ndarray,
    gains: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Judge each choice of `order` in `plan`. Given tolls, keep each that gains its toll."""
    for choice in plan:
        _count(table, choice, 1)
    for new in order:
        old = plan[table.part[new]]
        table.moves = 0
        _change(table, old, new)
        for move in range(table.moves):
            feature = table.moved[move]
            gains[new] += table.sums[feature] * mean[feature]
            variances[new] += table.sums[feature] ** 2 * variance[feature]
            table.sums[feature] = 0.0
        if len(toll) and gains[new] > toll[new] - toll[old]:
            plan[table.part[new]] = new
        else:
            _count(table, new, -1)
            _count(table, old, 1)
    for choice in plan:
        _count(table, choice, -1)
