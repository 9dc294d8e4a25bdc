"""The choices of a joint action: each is one action for one part."""

from typing import Any

import numpy as np

from mcts_server.simulators.interface import Parts, Runs

SCRIPT = -1  # in place of an action's number: whatever the default policy does at that part

_FIRST_ADMITTED = 32  # actions of one part; more follow as the search goes on
_MOST_FIELDS = 4


class Choices:
    """The choices met so far, numbered in that order. A plan is an array of one for each part.

    Where the script is deterministic, following it is itself a choice, so that the parts that a
    plan leaves alone still adapt to those that it changes. Otherwise one draw stands for it.
    """

    def __init__(
        self, runs: Runs, scripted: bool, prune: int | None, rng: np.random.Generator
    ) -> None:
        self._runs, self._prune, self._rng = runs, prune, rng
        self._seed, other = rng.integers(2**63, size=2).tolist()
        self._field_numbers: dict[Any, int] = {}
        self._keys = self._order = np.zeros(0, np.int64)  # sorted, and the choice that each is

        self.part = np.zeros(0, np.int64)
        self.number = np.zeros(0, np.int32)  # of its action
        self.prior = np.zeros(0)  # standardised within its part
        self.fields = np.zeros((0, 1 + _MOST_FIELDS), np.int64)  # see `_fields`
        self.meaning = np.zeros(0, np.int64)  # itself, or what the script was last seen to choose
        self.open = np.zeros(0, bool)  # whether it is legal in the plan that was last settled
        self.script = np.zeros(0, np.int64)  # [part] a plan

        nothing = np.zeros(0, np.int32)
        walk = runs.parts(self._seed, nothing)
        self.player, self.scripted = walk.player, scripted
        self._adapts = scripted and np.array_equal(walk.taken, runs.parts(other, nothing).taken)
        self._settle(self.script, walk, 0)

    def __len__(self) -> int:
        return len(self.part)

    def settle(self, plan: np.ndarray, spent: int) -> np.ndarray:
        """Mend the illegal choices of `plan` in place, and return the numbers of its actions."""
        return self._settle(plan, self._runs.parts(self._seed, self.number[plan]), spent)

    def spell(self, plan: np.ndarray) -> np.ndarray:
        """The numbers of the actions that `plan` comes to."""
        return self._runs.parts(self._seed, self.number[plan]).taken

    def scout(self, plan: np.ndarray, spent: int) -> None:
        """Admit the choices that `plan` opens, in a new world."""
        seed = int(self._rng.integers(2**63))
        self._admit(self._runs.parts(seed, self.number[plan]), spent)

    def padded(self, plan: np.ndarray) -> np.ndarray:
        """A copy of `plan`, with the script's choice for each part met since it was made."""
        return np.concatenate([plan, self.script[len(plan) :]])

    def put(self, plan: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """A copy of `plan` with these choices. Of several for one part, the last counts."""
        plan = plan.copy()
        plan[self.part[changes]] = changes
        return plan

    def _find(self, parts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The choice of each action at its part, or -1 if that has not been admitted."""
        if not len(self):
            return np.full(len(parts), -1)
        keys = _keys(parts, numbers)
        places = np.searchsorted(self._keys, keys).clip(max=len(self) - 1)
        return np.where(self._keys[places] == keys, self._order[places], -1)

    def _settle(self, plan: np.ndarray, walk: Parts, spent: int) -> np.ndarray:
        taken = walk.taken
        legal = self._admit(walk, spent)
        chosen, script = self._find(np.arange(len(taken)), taken), self.script[: len(taken)]
        given = self.padded(plan)[: len(taken)]
        self.open = np.zeros(len(self), bool)
        self.open[legal] = True
        if self._adapts:
            follows = given != chosen
            self.meaning[script[follows]] = chosen[follows]
            self.open[self.meaning[script]], self.open[script] = False, True
            chosen = np.where(follows, script, chosen)
        plan[: len(taken)] = chosen[: len(plan)]
        return taken

    def _admit(self, walk: Parts, spent: int) -> np.ndarray:
        """Add a walk's new actions while there is room, likeliest first; return its choices."""
        _, taken, starts, numbers, priors = walk
        parts = np.repeat(np.arange(len(taken)), np.diff(starts))
        found = self._find(parts, numbers)
        if found.min() >= 0 and self._find(np.arange(len(taken)), taken).min() >= 0:
            return found
        priors = np.zeros(len(parts)) if priors is None else _standardised(priors, parts)
        most = self._prune or _FIRST_ADMITTED + spent // (4 * len(taken))
        room = most - np.bincount(self.part[self.number != SCRIPT], minlength=len(taken))
        new = np.flatnonzero((found < 0) & (room[parts] > 0))
        new = new[np.lexsort((self._rng.random(len(new)), -priors[new], parts[new]))]
        rank = np.arange(len(new)) - np.searchsorted(parts[new], parts[new])
        new = new[rank < room[parts[new]]]
        self._append(parts[new], numbers[new], priors[new])
        missed = np.flatnonzero(self._find(np.arange(len(taken)), taken) < 0)
        self._append(missed, taken[missed], np.zeros(len(missed)))

        fresh = np.arange(len(self.script), len(taken))
        script = self._find(fresh, taken[fresh])
        if self._adapts:
            self._append(fresh, np.full(len(fresh), SCRIPT, np.int32), np.zeros(len(fresh)))
            following = np.arange(len(self) - len(fresh), len(self))
            self.meaning[following], script = script, following
        self.script = np.append(self.script, script)
        found = self._find(parts, numbers)
        return found[found >= 0]

    def _append(self, parts: np.ndarray, numbers: np.ndarray, priors: np.ndarray) -> None:
        if not len(parts):
            return
        distinct, which = np.unique(numbers, return_inverse=True)
        fields = np.array([self._fields(number) for number in distinct.tolist()])
        self.meaning = np.append(self.meaning, len(self) + np.arange(len(parts)))
        self.part = np.append(self.part, parts)
        self.number = np.append(self.number, numbers)
        self.prior = np.append(self.prior, priors)
        self.fields = np.vstack([self.fields, fields[which]])
        keys = _keys(self.part, self.number)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def _fields(self, number: int) -> list[int]:
        """What an action may share with others: itself, and a tuple's items. Padded with -1."""
        keys: list[Any] = []
        if number != SCRIPT:
            action = _frozen(self._runs.action(number))
            items = action[:_MOST_FIELDS] if isinstance(action, tuple) and len(action) > 1 else ()
            keys = [number, *enumerate(items)]
        numbers = self._field_numbers
        fields = [numbers.setdefault(key, len(numbers)) for key in keys]
        return fields + [-1] * (1 + _MOST_FIELDS - len(fields))


def _frozen(action: Any) -> Any:
    """An action with tuples for its lists and dicts, which a lent one may have."""
    if isinstance(action, dict):
        action = sorted(action.items(), key=lambda item: str(item[0]))
    return tuple(map(_frozen, action)) if isinstance(action, tuple | list) else action


def _keys(parts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return (parts << 32) + numbers


def _standardised(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Values scaled to a mean of 0 and a variance of 1 within each part."""
    counts = np.bincount(parts)
    values = values - (np.bincount(parts, values) / counts)[parts]
    spread = np.sqrt(np.bincount(parts, values**2) / counts)[parts]
    varied = np.bincount(parts[1:], (np.diff(values) != 0) & (np.diff(parts) == 0), len(counts))
    return np.divide(values, spread, np.zeros(len(values)), where=varied[parts] > 0)
