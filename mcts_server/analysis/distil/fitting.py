"""For each number of leaves, the tree that gains most on some examples.

A state appears once for each action, weighted by what that gains over the worst. So a leaf takes
the action that costs least in all, and a close call counts for little, as in VIPER.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.distil.examples import Example
from mcts_server.analysis.rule.tree import ENDLESS, Leaf, Node, Rule, Split

_TREES = 30  # grown on random features, since one greedy tree may begin with a poor split
_CHOICES = 16  # the actions that gain most, of which leaves are made
_ROUNDING = 0.01  # the share of a split's gain that a rounder threshold may lose


class _Cut(NamedTuple):
    """A split of a table's column. None is a leaf."""

    column: int
    threshold: float
    yes: "_Cut | None"
    no: "_Cut | None"


class Table:
    """Examples as arrays. A category has a column of its own, which is 1 or 0."""

    def __init__(self, examples: Sequence[Example]) -> None:
        promise: Counter[Leaf] = Counter()
        for example in examples:
            promise.update({leaf: gain for leaf, gain in example.gains.items() if gain > 0})
        self.choices = [Leaf(), *(leaf for leaf, _ in promise.most_common(_CHOICES))]
        # [example, choice]. An action that is not legal leaves it to the script, and gains 0.
        self.gains = np.array([[e.gains.get(c, 0.0) for c in self.choices] for e in examples])
        rows = [
            {(n, v) if isinstance(v, str) else (n, None): v for n, v in e.features.items()}
            for e in examples
        ]
        seen = Counter(column for row in rows for column in row)
        # A category that is seldom met, such as a serial number, could only fit noise. So could
        # a feature that is met once, as each member of a set of positions is.
        self.columns = [
            c for c, times in seen.items() if times >= (2 if c[1] is None else len(rows) / 100)
        ]
        self.values = np.zeros((len(rows), len(self.columns)))
        for at, column in enumerate(self.columns):
            if column[1] is None:
                self.values[:, at] = [row.get(column, -math.inf) for row in rows]
            else:
                self.values[:, at] = [column in row for row in rows]
        self.everywhere = set.intersection(*(set(e.features) for e in examples))
        self.importances: Counter[str] = Counter()  # of each feature, once `rules` has been called

    def rules(self, form: Rule, leaves: int, seed: int) -> list[Rule]:
        """Those like `form`, with up to so many leaves."""
        rows, best = np.arange(len(self.gains)), {1: (0.0, None)}
        for tree in self._forest(leaves, seed):
            for size, found in self._pruned(tree, 0, rows, leaves).items():
                best[size] = max(best.get(size, found), found, key=lambda pair: pair[0])
        rules = [replace(form, tree=self._rounded(cut, rows)) for _, cut in best.values()]
        lacking, infinite = self._ever(-math.inf), self._ever(math.inf)
        return [
            replace(
                rule,
                optional=tuple(
                    n for n in rule.features if n not in self.everywhere or n in lacking
                ),
                infinite=tuple(n for n in rule.features if n in infinite),
            )
            for rule in dict.fromkeys(rules)
        ]

    def _ever(self, value: float) -> set[str]:
        """The features that have this value in some example."""
        return {name for name, _ in compress(self.columns, (self.values == value).any(axis=0))}

    def _forest(self, leaves: int, seed: int) -> list[Any]:
        from sklearn.ensemble import RandomForestClassifier  # slow to import

        weights = self.gains - self.gains.min(axis=1, keepdims=True)
        examples, choices = np.nonzero(weights)
        if not (len(examples) and self.columns):
            return []
        forest = RandomForestClassifier(
            _TREES,
            max_leaf_nodes=3 * leaves,
            max_features=0.6,
            bootstrap=False,
            min_weight_fraction_leaf=0.005,
            random_state=seed % 2**32,
        )
        forest.fit(self._ranks[examples], choices, weights[examples, choices] / weights.max())
        shares = np.sum([tree.feature_importances_ for tree in forest.estimators_], axis=0)
        for (name, _), share in zip(self.columns, shares, strict=True):
            self.importances[name] += share
        return [tree.tree_ for tree in forest.estimators_]

    @cached_property
    def _ranks(self) -> np.ndarray:
        """scikit-learn's trees work in single precision, which would merge large values."""
        return np.array([np.unique(column, return_inverse=True)[1] for column in self.values.T]).T

    def _pruned(self, tree: Any, at: int, rows: np.ndarray, leaves: int) -> dict[int, Any]:
        """For each number of leaves, the most that a subtree of this node gains, and that one."""
        best: dict[int, Any] = {1: (self.gains[rows].sum(axis=0).max(), None)}
        if tree.children_left[at] < 0:
            return best
        column, threshold = tree.feature[at], tree.threshold[at]
        above = self._ranks[rows, column] > threshold
        yeses = self._pruned(tree, tree.children_right[at], rows[above], leaves)
        noes = self._pruned(tree, tree.children_left[at], rows[~above], leaves)
        for one, other in product(yeses, noes):
            (gain, yes), (more, no) = yeses[one], noes[other]
            if one + other <= leaves and gain + more > best.get(one + other, best[1])[0]:
                best[one + other] = gain + more, _Cut(column, threshold, yes, no)
        return best

    def _earned(self, cut: _Cut | None, own: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What each of `rows` gains under a subtree, whose actions are chosen by its `own` rows."""
        if cut is None:
            return self.gains[rows, self.gains[own].sum(axis=0).argmax()]
        above = self._ranks[:, cut.column] > cut.threshold
        yes = self._earned(cut.yes, own[above[own]], rows)
        return np.where(above[rows], yes, self._earned(cut.no, own[~above[own]], rows))

    def _rounded(self, cut: _Cut | None, rows: np.ndarray) -> Node:
        """The subtree with names, and with each threshold moved to a round one that gains most."""
        if cut is None or not len(rows):
            return self.choices[self.gains[rows].sum(axis=0).argmax()]
        (name, category), values = self.columns[cut.column], self.values[rows, cut.column]
        above = self._ranks[rows, cut.column] > cut.threshold
        leads = self._earned(cut.no, rows[~above], rows) - self._earned(cut.yes, rows[above], rows)
        threshold = _threshold(values, leads) if category is None else 0
        yeses, noes = rows[values > threshold], rows[values <= threshold]
        yes, no = self._rounded(cut.yes, yeses), self._rounded(cut.no, noes)
        if yes == no or not (len(yeses) and len(noes)):
            return yes if len(yeses) else no
        return Split(name, threshold if category is None else category, yes, no)


def _threshold(values: np.ndarray, leads: np.ndarray) -> float:
    """The roundest number up to which the sum of `leads` is about as great as it can be."""
    order = np.argsort(values)
    values, sums = values[order], np.append(0, np.cumsum(leads[order]))

    def gains(thresholds: np.ndarray) -> np.ndarray:
        return sums[np.searchsorted(values, thresholds, "right")]

    most = gains(values).max()
    enough = most - _ROUNDING * max(most - max(0, sums[-1]), 0)
    for end in -ENDLESS, ENDLESS:  # these part the missing, or the infinite, from all others
        if gains(np.array(end)) >= enough:
            return end
    finite = values[np.isfinite(values)]
    coarsest = -math.ceil(math.log10(np.abs(finite).max() or 1))
    for places, unit in product(range(coarsest, coarsest + 15), (5, 1)):
        step = unit * 10.0**-places
        grid = np.round(np.unique(np.ceil(finite / step)) * step, places)
        if gains(grid).max() >= enough:
            best = float(grid[gains(grid).argmax()])
            return int(best) if best.is_integer() and abs(best) < 1e15 else best
    return float(finite[gains(finite).argmax()])
