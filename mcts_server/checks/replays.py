"""The checks of a simulator that can only be restarted."""

import json
import math
from collections import defaultdict
from numbers import Real
from random import Random
from typing import Any

from mcts_server.checks.report import Fault, Report, require, short
from mcts_server.simulators.lent.contract import Replay, Turn
from mcts_server.simulators.lent.lender import Player, play

Run = tuple[str, ...]
"""Each turn of a run, as JSON."""

_DEPTH = 200
_RESEEDS = 4
_REDRAW = (
    "In reseed(seed), replace every random stream, and draw again all that is still unseen, such "
    "as hidden enemies and the times of events already scheduled."
)


def check_restartable(simulator: Any, runs: int, seed: int) -> Report:
    """Test a simulator with `reset` and `step`, or with `run`."""
    report = Report("restartable simulator")
    seeds = Random(seed).sample(range(2**31), runs)
    with report.checking("turns keep to the contract"):
        played = {start: _run(simulator, start) for start in seeds}
    if not report.ok:
        return report
    with report.checking("the same seed gives the same run"):
        for start in reversed(seeds):
            _run(simulator, start + 1, depth=1)  # a search abandons runs part-way
            _require_same(played[start], _run(simulator, start))
    if not report.ok:
        return report
    if hasattr(simulator, "reseed"):
        _check_reseed(simulator, played, report)
    else:
        with report.checking("other seeds can match a history", certain=False):
            _check_matching(list(played.values()))
    if report.ok:
        with report.checking("a search runs"):
            from mcts_server.engine.search import search

            search(Replay(simulator, seeds[0]), iterations=10, seed=seed)
    return report


def _run(simulator: Any, seed: int, reseed: tuple[int, int] = (-1, 0), depth: int = _DEPTH) -> Run:
    """One run under fixed random decisions. `reseed` is a step, and the seed to give there."""

    def player() -> Player:
        turns: list[str] = []
        choices, action = Random(0), None
        while True:
            turn = yield action
            turns.append(_encoded(turn, len(turns)))
            if not len(turn.actions) or len(turns) > depth:
                return tuple(turns)
            if len(turns) - 1 == reseed[0]:
                simulator.reseed(reseed[1])
            action = turn.actions[int(choices.random() * len(turn.actions))]

    return play(simulator, seed, player())


def _encoded(turn: Any, step: int) -> str:
    if not isinstance(turn, Turn):
        raise Fault(f"step {step} gave {short(turn)}", "Give a Turn(actions, reward, ...).")
    if not isinstance(turn.reward, Real) or not math.isfinite(turn.reward):
        raise Fault(f"the reward at step {step} is {short(turn.reward)}", "Give a finite number.")
    try:
        text = json.dumps(turn, sort_keys=True, allow_nan=False, default=lambda a: a.tolist())
    except (AttributeError, TypeError, ValueError):
        fix = "Use only numbers, text, lists, dicts, booleans and None; list actions in one order."
        raise Fault(f"step {step} gave {short(turn)}, which is not JSON", fix) from None
    actions, _, _, default = json.loads(text)[:4]
    if actions and default is not None and default not in actions:
        cause = f"the default at step {step}, {short(default)}, is not among {short(actions)}"
        raise Fault(cause, "Make the default one of the turn's actions.")
    return text


def _require_same(first: Run, second: Run) -> None:
    for step, (before, now) in enumerate(zip(first, second, strict=False)):
        require(
            before == now,
            f"with one seed and the same decisions, step {step} was {before[:200]} and then "
            f"{now[:200]}",
            "Draw every random number from the seed, and clear all state when a run starts, "
            "even if the last one was abandoned.",
        )


def _check_reseed(simulator: Any, played: dict[int, Run], report: Report) -> None:
    """Runs that agree up to a step share a past. What follows must depend on `reseed` alone."""
    random_future = varied = False
    leak = None
    with report.checking("reseed repeats"):
        for step in sorted({0, min(map(len, played.values())) // 2}):
            pasts = defaultdict(list)
            for start, run in played.items():
                if len(run) > step + 1:
                    pasts[run[: step + 1]].append(start)
            for starts in pasts.values():
                random_future |= len({played[start] for start in starts}) > 1
                futures = [
                    tuple(_run(simulator, start, (step, start + n)) for n in range(_RESEEDS))
                    for start in starts
                ]
                _require_same(futures[0][0], _run(simulator, starts[0], (step, starts[0])))
                varied |= any(len(set(runs)) > 1 for runs in futures)
                if leak is None and len({_run(simulator, s, (step, 1)) for s in starts}) > 1:
                    leak = step
    if not report.ok:
        return
    with report.checking("outcomes vary under reseed", certain=random_future):
        deterministic = len(set(played.values())) == 1
        cause = "runs vary with the first seed, but reseed never changed what followed"
        require(varied or deterministic, cause, _REDRAW)
    if varied:
        with report.checking("nothing of the first seed outlives reseed", certain=False):
            require(
                leak is None,
                f"runs with the same turns up to step {leak}, and the same reseed there, went on "
                "differently, so a search can exploit what the first seed fixed",
                f"{_REDRAW} If the decision-maker does know the cause, add it to the observation.",
            )


def _check_matching(runs: list[Run]) -> None:
    seen = [[json.loads(turn)[:4:2] for turn in run[:-1]] for run in runs]  # actions, observation
    if max(map(len, seen)) > 1:
        require(
            any(observation is not None for run in seen for _, observation in run),
            "with no reseed and no observations, only the first decision can be searched",
            "Add reseed(seed), or give each Turn an observation.",
        )
    openings = {json.dumps(run[:2]) for run in seen}
    require(
        len(runs) == 1 or len(openings) < len(runs),
        f"no two of {len(runs)} seeds began with the same turns, so few will match a history",
        "Add reseed(seed), or make the observations coarser.",
    )
