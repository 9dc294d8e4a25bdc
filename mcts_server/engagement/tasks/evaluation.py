"""What fresh runs, which the search never saw, say of some orders."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.model import Engagement
from mcts_server.measures import as_json
from mcts_server.samples import Sample, run_notes
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import Runs

ORDERS, DEFAULT, ASKING = "the orders alone", "no orders", "the orders, then the rollout policy"


def unevaluated(value: float | None) -> dict[str, Any]:
    """The keys of a result that has too few fresh runs."""
    empty: dict[str, Any] = {name: {} for name in ("against", "measures", "default_measures")}
    return {"value": value, "gain": None, "asking_again": None, **empty}


class Evaluation:
    """Each replication is three runs on common random numbers: ORDERS, DEFAULT and ASKING.

    They meet the enemy's courses, or the kinds of a mixture, in turn and as each is likely.
    Otherwise each meets both kinds, and those that were not assumed count only towards `against`.
    """

    def __init__(self, model: Engagement, actions: Sequence[Sequence[Directive]]) -> None:
        """`actions` has that of each of the side's commanders."""
        self.replications, self._decisions = 0, len(actions)
        self._waits = model.has_courses
        self._mixed = model.assume == "mixture" or model.has_courses
        self._shares = np.cumsum([*model.chances.values()])[:-1]
        self._assumed = model.opponents if self._mixed else (model.assume,)
        model, self._orders = model.obeying(actions)
        self._runs: dict[str, dict[str, Runs]] = {}
        self._played: dict[tuple[str, str], list[Sample]] = {}
        self._sample = environment(model).sample
        for enemy in model.opponents:
            expected = model.expecting(enemy)
            standing = environment(expected.using(once=True)).runs(policy="scripted")
            asking = environment(expected.using(once=False)).runs()
            self._runs[enemy] = {ORDERS: standing, DEFAULT: standing, ASKING: asking}

    def replicate(self, seeds: np.ndarray, stop: Callable[[], bool]) -> None:
        """Add a replication for each seed; or none, if `stop` says so on the way."""
        played, numbers = {}, range(self.replications, self.replications + len(seeds))
        turns = np.searchsorted(self._shares, [*map(_spread, numbers)], "right")
        for turn, (enemy, arms) in enumerate(self._runs.items()):
            own = seeds[turns == turn] if self._mixed else seeds
            for arm, runs in arms.items() if len(own) else ():
                if stop():
                    return
                first = np.tile(self._orders[: 0 if arm == DEFAULT else None], (len(own), 1))
                found = runs.play(own, first, decisions=self._decisions, measures=arm != ASKING)
                played[enemy, arm] = self._sample(found)
        for key, batch in played.items():
            self._played.setdefault(key, []).append(batch)
        self.replications += len(seeds)

    @property
    def beats_the_default(self) -> bool:
        """Whether the orders have the higher mean, or there are too few runs to tell. Orders to
        wait for the enemy's course are judged with those that follow."""
        if self.replications < 2:
            return True
        arms = (ORDERS, ASKING) if self._waits else (ORDERS,)
        return any(self._of(arm).gain(self._of(DEFAULT)).mean > 0 for arm in arms)

    def json(self, arm: str) -> dict[str, Any]:
        """The keys of a result whose orders are those of `arm`."""
        default = self._of(DEFAULT)
        ours = default if arm == DEFAULT else self._of(arm)
        if self.replications < 2:
            return unevaluated(ours.value.mean)
        gain = ours.gain(default)
        verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "too close to call"
        again = self._of(ASKING).gain(ours).json()  # a later search could keep the orders
        return {
            "value": ours.value.mean,
            "gain": gain.json()
            | {"verdict": verdict, "default": default.value.mean, "replications": len(ours)},
            "asking_again": _not_negative(again) if arm == ORDERS else None,
            "against": {
                enemy: self._against(enemy, arm)
                for enemy in self._runs
                if (enemy, arm) in self._played
            },
            "measures": _measures(ours),
            "default_measures": _measures(default),
        }

    def notes(self, arm: str) -> list[str]:
        """What the runs of an arm leave out."""
        return run_notes([], [self._of(arm).means])

    def _of(self, arm: str, enemies: Sequence[str] = ()) -> Sample:
        return Sample.join(
            [b for e in enemies or self._assumed for b in self._played.get((e, arm), ())]
        )

    def _against(self, enemy: str, arm: str) -> dict[str, Any]:
        default = self._of(DEFAULT, [enemy]).value.mean
        return self._of(arm, [enemy]).value.json() | {"default": default}


def _spread(number: int) -> float:
    """Van der Corput's sequence: 0, 1/2, 1/4, 3/4 and so on, which soon covers 0 to 1 evenly."""
    return int(f"{number:032b}"[::-1], 2) / 2**32


def _measures(sample: Sample) -> dict[str, Any]:
    return {name: _not_negative(found) for name, found in as_json(sample.means).items()}


def _not_negative(found: dict[str, Any]) -> dict[str, Any]:
    return {key: value and max(value, 0.0) for key, value in found.items()}
