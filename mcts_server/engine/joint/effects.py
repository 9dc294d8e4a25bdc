"""A model of what a plan returns: the sum of its choices' effects.

A choice has an effect of its own, and shares others: with all that the script chooses, by its
prior, and with the choices of other parts that have a field in common. Each choice after the first
with such a field also has its crowding effect: overkill if it is negative, and else teamwork.
"""

import numpy as np

from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.regression import Regression, Rows
from mcts_server.native import jit

# Feature _KINDS × n + kind is of that kind, for choice or field n. Field 0 stands for none.
_OWN, _SHARED, _CROWDING, _COMMON, _KINDS = range(5)
_SCRIPTED, _PRIOR, _ANY_CROWDING = _KINDS * np.arange(3) + _COMMON
_CAUTION = 0.4  # standard deviations by which a choice must lead the script's


class Effects:
    """The model, kept in step with `choices`."""

    def __init__(self, choices: Choices, scripted: bool) -> None:
        self._choices, self._scripted, self._known = choices, scripted, 0
        self.fit, expected = Regression(), np.zeros(3 * _KINDS)
        expected[[_SCRIPTED, _PRIOR]] = 1.0, 0.7  # a script and a prior should know something
        self.fit.extend(expected)

    def _update(self) -> None:
        """List the features of each choice, if new ones have been met."""
        choices, fit = self._choices, self.fit
        if self._known == len(choices):
            return
        self._known, every = len(choices), np.arange(len(choices))
        fields = choices.fields * (choices.reach[choices.fields] > 1)
        self._fields = fields = np.ascontiguousarray(fields[:, fields.any(0)])
        self._follows = np.isin(every, choices.script) & self._scripted
        common = np.tile([_SCRIPTED, _PRIOR], (len(every), 1))
        self._features = np.column_stack([_KINDS * every, common, _KINDS * fields + _SHARED])
        self._values = np.column_stack([every >= 0, self._follows, choices.prior, fields > 0])
        wanted = _KINDS * max(len(every), len(choices.reach)) - len(fit.mean)
        fit.extend(np.zeros(max(wanted, 0)))
        fit.groups[:] = np.arange(len(fit.mean)) % _KINDS
        fit.groups[_KINDS * every] = _KINDS + choices.part  # some parts matter more than others

    def rows(self, plan: np.ndarray, variants: np.ndarray) -> Rows:
        """How the features of each variant differ from those of `plan`."""
        self._update()
        run, part = np.nonzero(variants != plan)
        moved, count = np.array([variants[run, part], plan[part]]), len(self.fit.mean)
        cells, which = np.unique(run[:, None] * count + self._features[moved], return_inverse=True)
        values = np.bincount(which.ravel(), (self._values[moved] * [[[1]], [[-1]]]).ravel())
        runs, features = np.divmod(cells, count)

        shared = features % _KINDS == _SHARED
        before = self._members(plan)[features[shared] // _KINDS]
        crowding = np.maximum(before + values[shared], 1) - np.maximum(before, 1)
        every = np.arange(len(variants))
        runs = np.concatenate([runs, runs[shared], every])
        crowded = features[shared] + _CROWDING - _SHARED
        features = np.concatenate([features, crowded, np.full(len(every), _ANY_CROWDING)])
        overall = np.bincount(runs[len(values) : -len(every)], crowding, len(every))
        values = np.concatenate([values, crowding, overall])
        return Rows(runs[values != 0], features[values != 0], values[values != 0])

    def gain(self, plan: np.ndarray, variant: np.ndarray) -> float:
        """How much more `variant` is expected to return than `plan`."""
        return self.fit.predict(self.rows(plan, variant[None]), 1).item()

    def gaps(self, plan: np.ndarray, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the gain from putting each change, alone, into `plan`."""
        self._update()
        moved = np.array([changes, plan[self._choices.part[changes]]])
        (new, old), variances = self._values[moved], self.fit.variance[self._features[moved]]
        same = np.equal(*self._features[moved])
        apart = variances[0] * new**2 + variances[1] * old**2
        variance = np.where(same, variances[0] * (new - old) ** 2, apart).sum(1)
        return self._try(plan, changes, np.zeros(0)), variance

    def improved(self, plan: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """A plan near `plan` that none of these changes should better by its toll."""
        self._update()
        own, part = self.fit.variance[: _KINDS * self._known : _KINDS], self._choices.part
        scripts = np.bincount(part, own * self._follows)[part]
        toll = _CAUTION * np.sqrt(own + scripts) * ~self._follows * self._scripted
        plan, gains = plan.copy(), self._try(plan, changes, np.zeros(0))
        for _ in range(2):
            changes = changes[np.argsort(toll[changes] - gains, kind="stable")]
            gains = self._try(plan, changes, toll)
        return plan

    def _members(self, plan: np.ndarray) -> np.ndarray:
        return np.bincount(self._fields[plan].ravel(), minlength=len(self._choices.reach))

    def _try(self, plan: np.ndarray, changes: np.ndarray, toll: np.ndarray) -> np.ndarray:
        mean, gains = self.fit.mean, np.zeros(len(changes))
        alone = (mean[self._features] * self._values).sum(1)
        crowding = mean[_CROWDING::_KINDS] + mean[_ANY_CROWDING]
        crowding[0] = 0.0
        table = self._choices.part, self._fields, alone, crowding, self._members(plan)
        _try_each(table, plan, changes, toll, gains)
        return gains


@jit
def _try_each(
    table: tuple[np.ndarray, ...],
    plan: np.ndarray,
    changes: np.ndarray,
    toll: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Judge each change in `plan`. Given tolls, keep each that gains its toll."""
    part, fields, alone, crowding, members = table
    for index, new in enumerate(changes):
        old = plan[part[new]]
        gains[index] = alone[new] - alone[old]
        for field in fields[old]:
            members[field] -= 1
            gains[index] -= crowding[field] * (members[field] > 0)
        for field in fields[new]:
            gains[index] += crowding[field] * (members[field] > 0)
        if len(toll) and gains[index] > toll[new] - toll[old]:
            plan[part[new]] = new
        for field in fields[plan[part[new]]]:
            members[field] += 1
