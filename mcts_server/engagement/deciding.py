"""Searches an engagement, and measures the orders on runs that the search never saw."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engagement.answer import orders_in_words, without_idle_orders
from mcts_server.engagement.model import REACTIVE, Engagement
from mcts_server.engagement.parts import Directive
from mcts_server.engine.search import search
from mcts_server.errors import InputError
from mcts_server.measures import as_json, joined, summarise
from mcts_server.options import DEFAULT_ITERATIONS, Options, Progress, Watch
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import Playouts
from mcts_server.statistics import estimate, seeds
from mcts_server.tasks import Result

# Work is planned from the model's size, never from the clock, so that a result can be repeated.
_SEARCH_SHARE = 0.7  # of `seconds`; a replication is three runs, so they take most of the rest
_ITERATIONS_A_REPLICATION = 12
_ITERATIONS_A_CHECK = 20  # for each run that looks for idle orders
_DEFAULT_SECONDS = 10.0  # a model too large for the default iterations in this time gets fewer
_BATCH_SECONDS = 0.02  # of replications between calls to the watch; and the least, if few would run
_FEW, _ENOUGH = 200, 20_000  # replications
_SECONDS_AN_ENTITY = 1e-4  # to read it, and to write its order


class _Trial:
    """Fresh runs against one kind of enemy, on common random numbers: of the orders alone, of the
    default behaviour, and of the orders followed by the rollout policy."""

    def __init__(self, model: Engagement, enemy: str, action: Sequence[Directive]) -> None:
        world = environment(model.using(assumed=REACTIVE[enemy], once=False))
        standing, asking = world.runs(policy="scripted"), world.runs()
        numbers = [*map(model.number, action)]
        self._arms = (standing, numbers), (standing, []), (asking, numbers)
        self.batches: list[list[Playouts]] = [[], [], []]

    def play(self, fresh: np.ndarray) -> None:
        """Make one run of each kind for each seed."""
        for arm, (runs, numbers) in enumerate(self._arms):
            first = np.tile(np.array(numbers, np.int32), (len(fresh), 1))
            self.batches[arm].append(runs.play(fresh, first, measures=arm < 2))


_ORDERS, _DEFAULT, _ASKING = range(3)


def decide(
    model: Engagement,
    options: Options,
    replications: int | None = None,
    watch: Watch | None = None,
) -> Result:
    """The result of a decide request. `docs/engagement.md` lists its keys."""
    started, notes = time.perf_counter(), [*model.scenario.notes, *model.notes]
    if replications is not None and not 0 <= replications <= limits.REPLICATIONS:
        raise InputError(f"replications must be from 0 to {limits.REPLICATIONS:,}")
    options, stopped = _budget(model, options.seeded(), replications), False

    def follow(done: int, fraction: float) -> bool:
        nonlocal stopped
        progress = Progress(done, fraction, time.perf_counter() - started)
        stopped = stopped or bool(watch and watch(progress))
        return stopped

    # A search that could put an order off until later would see no reason to give it now.
    model = model.using(once=True, true=False)
    if not (options.prune or options.bias):  # it would be compiled, and never used
        model.merit = None
    decision = search(
        model, watch=lambda p: follow(p.done, _SEARCH_SHARE * p.fraction), **vars(options)
    )
    action, weighed, wanted = decision.action, decision.parts, replications
    if replications != 0:
        runs = decision.iterations // options.threads // _ITERATIONS_A_CHECK
        action, weighed = without_idle_orders(
            model, action, weighed, seeds(decision.seed, 1, 0, runs)
        )
    if wanted is None:
        wanted = _replications(model, decision.iterations // options.threads)
    evidence, done = {"value": decision.options[0].mean, **_NO_EVIDENCE}, 0
    if wanted and not stopped:
        trials = {enemy: _Trial(model, enemy, action) for enemy in model.opponents}
        done = _replicate(
            model,
            trials,
            decision.seed,
            wanted,
            lambda share: follow(decision.iterations, _SEARCH_SHARE + (1 - _SEARCH_SHARE) * share),
        )
        expected = [trial for enemy, trial in trials.items() if model.assume in (enemy, "mixture")]
        gains = _returns(expected, _ORDERS) - _returns(expected, _DEFAULT)
        kept = len(gains) < 2 or gains.mean() > 0
        if not kept and any(directive.kind != "carry_on" for directive in action):
            action = tuple(Directive(directive.unit) for directive in action)
            notes.append(
                "The search found no orders that beat the default behaviour on fresh runs."
            )
        evidence = _evidence(trials, expected, _ORDERS if kept else _DEFAULT)
    if not model.picture.contacts:
        notes.append(f"{model.side} has detected no enemy, so there is none to attack.")
    result = {
        "side": model.side,
        **orders_in_words(model, action, weighed),
        **evidence,
        "assume": model.assume,
        "horizon": model.forces.duration,
        "weapons_table": model.scenario.weapons_table,
        "adapter": model.scenario.adapter,
        "algorithm": options.algorithm,
        "iterations": decision.iterations,
        "seed": decision.seed,
        "notes": notes,
        "seconds": time.perf_counter() - started,
    }
    return result | ({"repeat": {"replications": done}} if done < wanted else {})


_NO_EVIDENCE: dict[str, Any] = {
    "gain": None,
    "asking_again": None,
    "against": {},
    "measures": {},
    "default_measures": {},
}


def _budget(model: Engagement, options: Options, replications: int | None) -> Options:
    if options.seconds is not None:
        left = max(options.seconds - len(model.entities) * _SECONDS_AN_ENTITY, options.seconds / 4)
        share = 1.0 if replications == 0 else _SEARCH_SHARE if model.assume == "mixture" else 0.58
        return replace(options, seconds=left * share)
    if options.iterations is None and options.max_nodes is None:
        return replace(options, iterations=min(DEFAULT_ITERATIONS, model.runs_in(_DEFAULT_SECONDS)))
    return options


def _replications(model: Engagement, iterations: int) -> int:
    least = min(_FEW, model.runs_in(_BATCH_SECONDS) // 2)
    return max(least, min(iterations // _ITERATIONS_A_REPLICATION, _ENOUGH)) // 2 * 2


def _replicate(
    model: Engagement,
    trials: dict[str, _Trial],
    seed: int,
    wanted: int,
    follow: Callable[[float], bool],
) -> int:
    """Play until there are enough replications, or `follow` says to stop. Returns how many.

    A mixture has them by turns against each enemy. Otherwise both enemies meet them all.
    """
    done, batch = 0, model.runs_in(_BATCH_SECONDS / 6)
    while done < wanted:
        fresh = seeds(seed, 0, done, min(done + batch, wanted))
        for turn, trial in enumerate(trials.values()):
            trial.play(fresh[(turn + done) % 2 :: 2].copy() if model.assume == "mixture" else fresh)
        done += len(fresh)
        if follow(done / wanted):
            break
    return done


def _returns(trials: Sequence[_Trial], arm: int) -> np.ndarray:
    return np.concatenate([batch.returns[:, 0] for t in trials for batch in t.batches[arm]])


def _evidence(trials: dict[str, _Trial], expected: Sequence[_Trial], arm: int) -> dict[str, Any]:
    """What the fresh runs say of the orders, which are those of `arm`."""
    ours, default = _returns(expected, arm), _returns(expected, _DEFAULT)
    against = {}
    for enemy, trial in trials.items():
        if len(values := _returns([trial], arm)):
            usual = _returns([trial], _DEFAULT)
            against[enemy] = estimate(values, (0, 1)).json() | {"default": float(usual.mean())}
    if len(ours) < 2:
        return {"value": float(ours.mean()), **_NO_EVIDENCE}
    gain = _difference(ours, default)
    verdict = "better" if gain["low"] > 0 else "too close to call"
    measures = [
        as_json(
            summarise(
                joined([(len(b.returns), b.measures) for t in expected for b in t.batches[a]])
            )
        )
        for a in (arm, _DEFAULT)
    ]
    return {
        "value": float(ours.mean()),
        "gain": gain
        | {"verdict": verdict, "default": float(default.mean()), "replications": len(ours)},
        "asking_again": _difference(_returns(expected, _ASKING), ours) if arm == _ORDERS else None,
        "against": against,
        "measures": measures[0],
        "default_measures": measures[1],
    }


def _difference(values: np.ndarray, baseline: np.ndarray) -> dict[str, Any]:
    span = float(np.ptp([values, baseline]))
    return estimate(values - baseline, (-span, span)).json()
