"""The choices of a joint action: each is one action for one part."""

import math
from typing import Any

import numpy as np

from mcts_server.simulators.interface import Parts, Runs
from mcts_server.simulators.traits import Traits

_SCRIPT = -1  # in place of an action's number: whatever the default policy does at that part
_FIRST_ADMITTED = 32  # actions of one part; more follow as the search goes on
_MOST_FIELDS = 4


class Choices:
    """The choices met so far, numbered in that order. A plan is an array of one for each part.

    Following the script is itself a choice, so the parts that a plan leaves alone still adapt to
    those that it changes. But an answer cannot draw lots or see hidden state: where the script
    turns out to do so, that choice is pinned to the action that it took in one world.
    """

    def __init__(
        self, runs: Runs, traits: Traits, prune: int | None, rng: np.random.Generator
    ) -> None:
        self._runs, self._traits, self._prune, self._rng = runs, traits, prune, rng
        self._world = self._new_world()  # the seed of the one that plans are spelt out in
        self._field_numbers: dict[Any, int] = {}
        self._keys = np.zeros(0, np.int64)  # [choice] its part and number at first
        self._order = np.zeros(0, np.int64)  # that sorts the keys

        self.part = np.zeros(0, np.int64)
        self.number = np.zeros(0, np.int32)  # of its action
        self.prior = np.zeros(0)  # standardised within its part
        self.fields = np.zeros((0, 1 + _MOST_FIELDS), np.int64)  # see `_fields`
        self.meaning = np.zeros(0, np.int64)  # itself, or what the script was last seen to choose
        self.banned = np.zeros(0, bool)  # it was pruned, or illegal in some world
        self.open = np.zeros(0, bool)  # it can be put into the plan that was last settled
        self.script = np.zeros(0, np.int64)  # [part] a plan

        walk = self._walk(self.script, self._world)
        self.player, self.scripted = walk.player, traits.scripted
        self._admit(walk, 0)
        if prune:
            walk = self._walk(self.script, self._world)
            self._admit(walk, 0)
        self.check(self.script, walk.taken)
        self._mend(self.script, walk, 0)
        self.script_numbers = walk.taken
        self.combinations = math.prod(np.diff(walk.starts).tolist())  # of the parts that it meets

    def __len__(self) -> int:
        return len(self.part)

    def put(self, plan: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """A copy of `plan` with these choices. Of several for one part, the last counts."""
        plan = plan.copy()
        plan[self.part[changes]] = changes
        return plan

    def padded(self, plan: np.ndarray) -> np.ndarray:
        """A copy of `plan`, with the script's choice for each part met since it was made."""
        return np.concatenate([plan, self.script[len(plan) :]])

    def spell(self, plan: np.ndarray) -> np.ndarray:
        """The numbers of the actions that `plan` comes to."""
        return self._walk(plan, self._world).taken

    def settle(self, plan: np.ndarray, spent: int) -> tuple[np.ndarray, np.ndarray]:
        """`plan` with the script in place of what is illegal, and the numbers of its actions."""
        plan = np.where(self.banned[plan], self.script[: len(plan)], plan)
        walk = self._walk(plan, self._world)
        return self._mend(plan, walk, spent), walk.taken

    def scout(self, spent: int) -> None:
        """Admit the choices that a random plan opens in a new world."""
        plan = self.put(self.script, self._rng.permutation(len(self)))
        self._admit(self._walk(plan, self._new_world()), spent)

    def check(self, plan: np.ndarray, numbers: np.ndarray) -> bool:
        """Whether `plan` comes to `numbers` in a new world too. If not, pin or ban the cause."""
        if self._traits.lent:  # which has one present
            return True
        taken = self._walk(plan, self._new_world()).taken[: len(numbers)]
        differing = plan[np.flatnonzero(taken != numbers[: len(taken)])]
        following = differing[self.number[differing] == _SCRIPT]
        self.number[following] = self.number[self.meaning[following]]
        if len(differing) and differing[0] not in self.script:
            self.banned[differing[0]] = True
        return not len(differing)

    def _new_world(self) -> int:
        return int(self._rng.integers(2**63))

    def _walk(self, plan: np.ndarray, world: int) -> Parts:
        return self._runs.parts(world, self.number[plan])

    def _find(self, parts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The choice of each action at its part, or -1 if that has not been admitted."""
        if not len(self):
            return np.full(len(parts), -1)
        keys = _keys(parts, numbers)
        places = np.searchsorted(self._keys, keys, sorter=self._order)
        found = self._order[np.minimum(places, len(self) - 1)]
        return np.where(self._keys[found] == keys, found, -1)

    def _mend(self, plan: np.ndarray, walk: Parts, spent: int) -> np.ndarray:
        """`plan` as its walk went. This also says what is open, and what the script now means."""
        legal = self._admit(walk, spent)
        plan, script = self.padded(plan), self.script[: len(walk.taken)]
        chosen = self._find(np.arange(len(script)), walk.taken)
        follows = np.flatnonzero(plan[: len(script)] != chosen)
        plan[follows], self.meaning[script[follows]] = script[follows], chosen[follows]
        pinned = script[self.number[script] != _SCRIPT]
        self.number[pinned] = self.number[self.meaning[pinned]]
        self.open = np.zeros(len(self), bool)
        self.open[legal] = ~self.banned[legal]
        self.open[self.meaning[script]], self.open[script] = False, True
        return plan

    def _admit(self, walk: Parts, spent: int) -> np.ndarray:
        """Add a walk's new actions while there is room, likeliest first; return its choices."""
        _, taken, starts, numbers, priors = walk
        every = np.arange(len(taken))
        parts = every.repeat(np.diff(starts))
        found = self._find(parts, numbers)
        if np.any(found < 0):
            priors = np.zeros(len(parts)) if priors is None else _standard_ranks(priors, parts)
            most = self._prune or _FIRST_ADMITTED + spent // (4 * len(taken))
            room = most - np.bincount(self.part, minlength=len(taken))
            room[: len(self.script)] += 1
            new = np.flatnonzero((found < 0) & (room[parts] > 0))
            new = new[np.lexsort((self._rng.random(len(new)), -priors[new], parts[new]))]
            new = new[
                np.arange(len(new)) - np.searchsorted(parts[new], parts[new]) < room[parts[new]]
            ]
            self._append(parts[new], numbers[new], priors[new])
            found = self._find(parts, numbers)
        missed = every[self._find(every, taken) < 0]
        self._append(missed, taken[missed], np.zeros(len(missed)))
        self.banned[len(self) - len(missed) :] = bool(self._prune)

        if len(fresh := every[len(self.script) :]):
            script, meaning = len(self) + np.arange(len(fresh)), self._find(fresh, taken[fresh])
            if self._prune:  # the likeliest action stands in for a pruned one
                likeliest = np.unique(self.part, return_index=True)[1][fresh]
                meaning = np.where(self.banned[meaning], likeliest, meaning)
            self._append(fresh, np.full(len(fresh), _SCRIPT, np.int32), np.zeros(len(fresh)))
            self.script, self.meaning[script] = np.append(self.script, script), meaning
            if self._prune or not self.scripted:
                self.number[script] = self.number[meaning]
        return found[found >= 0]

    def _append(self, parts: np.ndarray, numbers: np.ndarray, priors: np.ndarray) -> None:
        if not len(parts):
            return
        distinct, which = np.unique(numbers, return_inverse=True)
        fields = np.array([self._fields(number) for number in distinct.tolist()])
        self.meaning = np.append(self.meaning, len(self) + np.arange(len(parts)))
        self.banned = np.append(self.banned, np.zeros(len(parts), bool))
        self.part = np.append(self.part, parts)
        self.number = np.append(self.number, numbers)
        self.prior = np.append(self.prior, priors)
        self.fields = np.vstack([self.fields, fields[which]])
        self._keys = np.append(self._keys, _keys(parts, numbers))
        self._order = np.argsort(self._keys, kind="stable")

    def _fields(self, number: int) -> list[int]:
        """What an action may share with others: itself, and a tuple's items. Padded with -1."""
        keys: list[Any] = []
        if number != _SCRIPT:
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


def _standard_ranks(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The ranks of values, scaled to a mean of 0 and a variance of 1 within each part."""
    ranks, counts = np.unique(values, return_inverse=True)[1], np.bincount(parts)
    centred = ranks - (np.bincount(parts, ranks) / counts)[parts]
    spread = np.sqrt(np.bincount(parts, centred**2) / counts)[parts]
    return np.divide(centred, spread, np.zeros(len(values)), where=spread > 0)
