"""What fresh runs, which the search never saw, say of some orders."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcts_server.engagement.model import REACTIVE, Engagement
from mcts_server.engagement.parts import Directive
from mcts_server.measures import as_json, joined, summarise
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import Playouts, Runs
from mcts_server.statistics import estimate

ORDERS, DEFAULT, ASKING = "the orders alone", "no orders", "the orders, then the rollout policy"


def no_evidence(value: float | None) -> dict[str, Any]:
    """The keys of a result that has too few fresh runs."""
    empty: dict[str, Any] = {name: {} for name in ("against", "measures", "default_measures")}
    return {"value": value, "gain": None, "asking_again": None, **empty}


class Evidence:
    """Each replication is three runs on common random numbers: ORDERS, DEFAULT and ASKING.

    Under a mixture they meet each kind of enemy by turns. Otherwise each meets both, and those
    against the enemy that was not assumed count only towards `against`.
    """

    def __init__(self, model: Engagement, action: Sequence[Directive]) -> None:
        self.replications = 0
        self._mixed = model.assume == "mixture"
        self._assumed = model.opponents if self._mixed else (model.assume,)
        self._orders = np.array([*map(model.number, action)], np.int32)
        self._runs: dict[str, dict[str, Runs]] = {}
        self._played: dict[tuple[str, str], list[Playouts]] = {}
        for enemy in model.opponents:
            expected = model.using(assumed=REACTIVE[enemy])
            standing = environment(expected.using(once=True)).runs(policy="scripted")
            asking = environment(expected.using(once=False)).runs()
            self._runs[enemy] = {ORDERS: standing, DEFAULT: standing, ASKING: asking}

    def replicate(self, seeds: np.ndarray, stop: Callable[[], bool]) -> None:
        """Add a replication for each seed; or none, if `stop` says so on the way."""
        played = {}
        for turn, (enemy, arms) in enumerate(self._runs.items(), self.replications):
            own = seeds[turn % 2 :: 2].copy() if self._mixed else seeds
            for arm, runs in arms.items():
                if stop():
                    return
                first = np.tile(self._orders[: 0 if arm == DEFAULT else None], (len(own), 1))
                played[enemy, arm] = runs.play(own, first, measures=arm != ASKING)
        for key, batch in played.items():
            self._played.setdefault(key, []).append(batch)
        self.replications += len(seeds)

    @property
    def beats_the_default(self) -> bool:
        """Whether the orders have the higher mean, or there are too few runs to tell."""
        return self.replications < 2 or self._returns(ORDERS).mean() > self._returns(DEFAULT).mean()

    def json(self, arm: str) -> dict[str, Any]:
        """The keys of a result whose orders are those of `arm`."""
        ours, default = self._returns(arm), self._returns(DEFAULT)
        if self.replications < 2:
            return no_evidence(float(ours.mean()))
        gain = _difference(ours, default)
        gain["verdict"] = "better" if gain["low"] > 0 else "too close to call"
        again = _difference(self._returns(ASKING), ours)  # a later search could keep the orders
        return {
            "value": float(ours.mean()),
            "gain": gain | {"default": float(default.mean()), "replications": self.replications},
            "asking_again": _not_negative(again) if arm == ORDERS else None,
            "against": {enemy: self._against(enemy, arm) for enemy in self._runs},
            "measures": self._measures(arm),
            "default_measures": self._measures(DEFAULT),
        }

    def _batches(self, arm: str, enemies: Sequence[str] = ()) -> list[Playouts]:
        return [batch for enemy in enemies or self._assumed for batch in self._played[enemy, arm]]

    def _returns(self, arm: str, enemies: Sequence[str] = ()) -> np.ndarray:
        return np.concatenate([batch.returns[:, 0] for batch in self._batches(arm, enemies)])

    def _against(self, enemy: str, arm: str) -> dict[str, Any]:
        default = float(self._returns(DEFAULT, [enemy]).mean())
        return estimate(self._returns(arm, [enemy]), (0, 1)).json() | {"default": default}

    def _measures(self, arm: str) -> dict[str, Any]:
        measures = joined([(len(batch.returns), batch.measures) for batch in self._batches(arm)])
        return {name: _not_negative(found) for name, found in as_json(summarise(measures)).items()}


def _not_negative(found: dict[str, Any]) -> dict[str, Any]:
    return {key: value and max(value, 0.0) for key, value in found.items()}


def _difference(values: np.ndarray, baseline: np.ndarray) -> dict[str, Any]:
    span = float(np.ptp([values, baseline]))
    return estimate(values - baseline, (-span, span)).json()
