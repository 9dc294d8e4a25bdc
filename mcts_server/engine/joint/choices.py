"""The choices of a joint action: each is one action for one part."""

import math
from typing import Any

import numpy as np

from mcts_server.engine.joint.sampler import Sampler
from mcts_server.simulators.interface import Parts

_FIRST_ADMITTED = 32  # actions of one part; more follow as the search goes on
_MOST_FIELDS = 5


class Choices:
    """The choices met so far, numbered in that order. A plan is an array of one for each part.

    In a run, the script stands in for a choice that is not legal, and for any further parts.
    """

    def __init__(self, sampler: Sampler, prune: int | None, rng: np.random.Generator) -> None:
        self._sampler, self._prune, self._rng = sampler, prune, rng
        self._world = int(rng.integers(2**63))  # the seed of the one that plans are spelt out in
        self._found: dict[tuple[int, int], int] = {}  # by part and number
        self._field_numbers: dict[Any, int] = {}
        self.part = np.zeros(0, np.int64)
        self.number = np.zeros(0, np.int32)  # of its action
        self.prior = np.zeros(0)  # standardised within its part
        self.fields = np.zeros((0, _MOST_FIELDS), np.int64)  # see `_fields`
        self.banned: set[int] = set()  # they were pruned, or not legal in some world

        walk = sampler.parts(self._world, self.number)
        self.player, self.combinations = walk.player, math.prod(np.diff(walk.starts).tolist())
        self.script, self.open = self._admit(walk, 0)
        if self.banned:  # the likeliest action stands in for a pruned one
            plan = np.where(self._are_banned(self.script), self._likeliest, self.script)
            self.script, self.open = self.settle(plan, 0)

    def __len__(self) -> int:
        return len(self.part)

    def put(self, plan: np.ndarray, *changes: np.ndarray) -> np.ndarray:
        """A copy of `plan` that covers every part met, with these choices. The last one counts."""
        plan = np.append(plan, self._likeliest[len(plan) :])
        for each in changes:
            plan[self.part[each]] = each
        return plan

    def at_random(self) -> np.ndarray:
        """A plan of any choices that are not banned."""
        every = self._rng.permutation(len(self))
        return self.put(self.script, every[~self._are_banned(every)])

    def spelt(self, plan: np.ndarray) -> np.ndarray:
        """The choices that a run of `plan` makes."""
        return self.settle(plan, 0)[0]

    def settle(self, plan: np.ndarray, spent: int) -> tuple[np.ndarray, np.ndarray]:
        """Those, with the script in place of any that is banned; and the others that are open."""
        numbers = self.number[
            np.where(self._are_banned(plan), self.put(self.script)[: len(plan)], plan)
        ]
        plan, legal = self._admit(self._sampler.parts(self._world, numbers), spent)
        return plan, legal[~self._are_banned(legal)]

    def scout(self, spent: int) -> None:
        """Admit the choices that a random plan opens in a new world."""
        self._admit(self._in_a_new_world(self.at_random()), spent)

    def holds(self, plan: np.ndarray) -> bool:
        """Whether `plan` is legal in a new world too. If not, ban the cause."""
        taken = self._in_a_new_world(plan).taken[: len(plan)]
        causes = plan[np.flatnonzero(taken != self.number[plan[: len(taken)]])[:1]]
        self.banned.update(np.setdiff1d(causes, self.script).tolist())
        return self.banned.isdisjoint(plan.tolist())

    def _in_a_new_world(self, plan: np.ndarray) -> Parts:
        return self._sampler.parts(int(self._rng.integers(2**63)), self.number[plan])

    def _are_banned(self, choices: np.ndarray) -> np.ndarray:
        return np.isin(choices, list(self.banned)) if self.banned else np.zeros(len(choices), bool)

    def _find(self, parts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The choice of each action at its part, or -1 if that has not been admitted."""
        keys = zip(parts.tolist(), numbers.tolist(), strict=True)
        return np.array([self._found.get(key, -1) for key in keys], np.int64)

    def _admit(self, walk: Parts, spent: int) -> tuple[np.ndarray, np.ndarray]:
        """Add a walk's actions while there is room, likeliest first. Returns the taken and all."""
        every = np.arange(len(walk.taken))
        parts = every.repeat(np.diff(walk.starts))
        found = self._find(parts, walk.legal)
        if len(new := np.flatnonzero(found < 0)):
            priors = _standard_ranks(0 * parts if walk.priors is None else walk.priors, parts)
            most = self._prune or _FIRST_ADMITTED + spent // (4 * len(every))
            room = most - np.bincount(self.part, minlength=len(every))
            new = new[np.lexsort((self._rng.random(len(new)), -priors[new], parts[new]))]
            rank = np.arange(len(new)) - np.searchsorted(parts[new], parts[new])
            new = new[rank < room[parts[new]]]
            found[new] = self._append(parts[new], walk.legal[new], priors[new])
        taken = self._find(every, walk.taken)
        if len(missed := every[taken < 0]):
            taken[missed] = self._append(missed, walk.taken[missed], 0 * missed)
            self.banned.update(taken[missed].tolist() if self._prune else ())
        return taken, np.union1d(found[found >= 0], taken)

    def _append(self, parts: np.ndarray, numbers: np.ndarray, priors: np.ndarray) -> np.ndarray:
        if not len(new := len(self) + np.arange(len(parts))):
            return new
        keys = zip(parts.tolist(), numbers.tolist(), strict=True)
        self._found.update(zip(keys, new.tolist(), strict=True))
        distinct, which = np.unique(numbers, return_inverse=True)
        fields = np.array(list(map(self._fields, distinct.tolist())), np.int64)
        self.fields = np.vstack([self.fields, fields[which]])
        self.part, self.prior = np.append(self.part, parts), np.append(self.prior, priors)
        self.number = np.append(self.number, numbers)
        self._likeliest = np.unique(self.part, return_index=True)[1]  # [part]
        offers = np.unique(self.fields * len(self) + self.part[:, None]) // len(self)
        self.reach = np.bincount(offers, offers > 0)  # [field] how many parts offer it
        return new

    def _fields(self, number: int) -> list[int]:
        """What an action may share with others: itself, and a tuple's items. Padded with 0."""
        action, known = self._sampler.runs.action(number), self._field_numbers
        items = sorted(action.items(), key=repr) if isinstance(action, dict) else action
        items = items if isinstance(items, tuple | list) and len(items) > 1 else ()
        keys = [number, *enumerate(map(repr, items))][:_MOST_FIELDS]
        fields = [known.setdefault(key, 1 + len(known)) for key in keys]
        return fields + [0] * (_MOST_FIELDS - len(fields))


def _standard_ranks(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The ranks of values, scaled to a mean of 0 and a variance of 1 within each part."""
    ranks, counts = np.unique(values, return_inverse=True)[1], np.bincount(parts)
    centred = ranks - (np.bincount(parts, ranks) / counts)[parts]
    spread = np.sqrt(np.bincount(parts, centred**2) / counts)[parts]
    return np.divide(centred, spread, np.zeros(len(values)), where=spread > 0)
