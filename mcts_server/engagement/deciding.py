"""Searches an engagement, and measures the orders on runs that the search never saw."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engagement.model import Engagement
from mcts_server.engagement.orders import CarryOn
from mcts_server.engine.decision import Option
from mcts_server.engine.playouts import playouts
from mcts_server.engine.search import search
from mcts_server.errors import InputError
from mcts_server.options import DEFAULT_ITERATIONS, Options, Progress, Watch
from mcts_server.scenario.reading import write_orders
from mcts_server.statistics import estimate, seeds
from mcts_server.tasks import Result

# Work is planned from the model's size, never from the clock, so that a result can be repeated.
_SEARCH_SHARE = 0.75  # of `seconds`; the replications take about a quarter as long as the search
_ITERATIONS_A_PAIR = 8
_DEFAULT_SECONDS = 10.0  # a model too large for the default iterations in this time gets fewer
_BATCH_SECONDS = 0.02  # of replications between calls to the watch; and the least, if few would run
_FEW_PAIRS, _ENOUGH_PAIRS = 200, 20_000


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
    assert options.seed is not None

    def follow(done: int, fraction: float) -> bool:
        nonlocal stopped
        progress = Progress(done, fraction, time.perf_counter() - started)
        stopped = stopped or bool(watch and watch(progress))
        return stopped

    decision = search(
        model, watch=lambda p: follow(p.done, _SEARCH_SHARE * p.fraction), **vars(options)
    )
    wanted = replications
    if wanted is None:
        wanted = _pairs(model, decision.iterations // options.threads)
    batch, runs = model.runs_in(_BATCH_SECONDS / 2), np.zeros((0, 2))
    left_alone = model if model.routes else model.using(routes=True)
    while len(runs) < wanted and not stopped:
        fresh = seeds(options.seed, 0, len(runs), min(len(runs) + batch, wanted))
        ordered = playouts(model, fresh, first=decision.action).returns
        runs = np.vstack(
            [runs, np.hstack([ordered, playouts(left_alone, fresh, policy="scripted").returns])]
        )
        follow(decision.iterations, _SEARCH_SHARE + (1 - _SEARCH_SHARE) * len(runs) / wanted)

    orders = [order for order in decision.action if not isinstance(order, CarryOn)]
    options_by_part = [_option(option) for part in decision.parts for option in part]
    result = {
        "side": model.picture.side,
        "orders": [order._asdict() for order in orders],
        "carry_on": [order.unit for order in decision.action if isinstance(order, CarryOn)],
        "value": float(runs[:, 0].mean()) if len(runs) else decision.options[0].mean,
        "gain": _gain(runs),
        "options": options_by_part,
        "names": {
            e.id: e.name for e in (*model.picture.own, *model.picture.contacts) if e.name != e.id
        },
        "horizon": model.forces.duration,
        "weapons_table": model.scenario.weapons_table,
        "adapter": model.scenario.adapter,
        "algorithm": options.algorithm,
        "iterations": decision.iterations,
        "seed": decision.seed,
        "notes": notes + _remarks(model, decision.parts),
        "orders_xml": write_orders(model.scenario, orders).decode(),
        "seconds": time.perf_counter() - started,
    }
    return result | ({"repeat": {"replications": len(runs)}} if len(runs) < wanted else {})


def _budget(model: Engagement, options: Options, replications: int | None) -> Options:
    if options.seconds is not None:
        left = max(options.seconds - model.pilot_runs * model.run_seconds, options.seconds / 4)
        return replace(options, seconds=left * (1 if replications == 0 else _SEARCH_SHARE))
    if options.iterations is None and options.max_nodes is None:
        return replace(options, iterations=min(DEFAULT_ITERATIONS, model.runs_in(_DEFAULT_SECONDS)))
    return options


def _pairs(model: Engagement, iterations: int) -> int:
    least = min(_FEW_PAIRS, model.runs_in(_BATCH_SECONDS) // 2)
    return max(least, min(iterations // _ITERATIONS_A_PAIR, _ENOUGH_PAIRS))


def _gain(runs: np.ndarray) -> dict[str, Any] | None:
    if len(runs) < 2:
        return None
    span = float(np.ptp(runs))
    gain = estimate(runs[:, 0] - runs[:, 1], (-span, span))
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "too close to call"
    default = float(runs[:, 1].mean())
    return {**gain.json(), "verdict": verdict, "default": default, "replications": len(runs)}


def _option(option: Option) -> dict[str, Any]:
    order = option.action
    return {
        "unit": order.unit,
        "target": order.target,
        "weapon": order.weapon,
        "visits": option.visits,
        "mean": option.mean,
        "stderr": option.stderr,
        "carry_on": isinstance(order, CarryOn),
    }


def _remarks(model: Engagement, parts: Sequence[Sequence[Option]]) -> list[str]:
    remarks = []
    if not model.picture.contacts:
        remarks.append(f"{model.picture.side} has detected no enemy, so there is none to attack.")
    if unsearched := sum(part[0].visits < 2 for part in parts):
        remarks.append(
            f"The search did not reach {unsearched:,} of {len(parts):,} units, whose orders come "
            "from the rollout policy."
        )
    return remarks
