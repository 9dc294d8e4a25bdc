"""Makes the structs that one player's `auto` keeps beside its tree."""

from functools import cache
from typing import Any

import numpy as np

from mcts_server.engine import rows
from mcts_server.engine.auto.judge import WHOLE
from mcts_server.engine.auto.schedule import MOST_BATCH
from mcts_server.engine.tree import Judge, Model, Softmax
from mcts_server.options import Options
from mcts_server.simulators.runner import Runner
from mcts_server.simulators.stepping import CODES

_ENTRANTS = 1 << 16  # the most first actions that are compared on trials
_TIMES = 128  # the most that a model covers; the rollout policy takes the rest
_STATES = 1 << 14  # the most in a model, with 8 actions and 16 outcomes for each
_LOGGED = 1 << 14  # legal actions in one run, that the softmax policy learns from

_FIRST_WEIGHTS = 1 + 7 * np.eye(2 * CODES + 1, CODES, dtype=np.float32)  # it tends to persist


def one_player_fields(runner: Runner, options: Options, used: bool) -> dict[str, Any]:
    """Those fields of a tree."""
    if not used:
        return _unused()
    traits, horizon = runner.traits, runner.struct.horizon
    rolls_out = not (traits.lent or traits.valued)
    modelled = (
        rolls_out
        and traits.markov
        and not (traits.joint or traits.samples_actions or options.prune)
    )
    return _fields(
        entrants=min(options.most_iterations + 64, _ENTRANTS),
        least_batch=8 * options.threads if traits.lent else 1,
        times=min(horizon or _TIMES, _TIMES) * modelled,
        start=max(horizon - _TIMES, 0),
        rolls_out=rolls_out,
        width=traits.return_width,
    )


@cache
def _unused() -> dict[str, Any]:
    return _fields(1, 1, 0, 0, False, 0.0)


def _fields(
    entrants: int, least_batch: int, times: int, start: int, rolls_out: bool, width: float
) -> dict[str, Any]:
    states = _STATES if times else 0
    return {
        "judge": Judge(
            entrants=rows.Entrant.empty(entrants),
            tallies=rows.Moments.empty((entrants, WHOLE + 1)),
            batch=rows.PlannedRun.empty(MOST_BATCH + 4 * entrants + 1),
            weights=np.empty(rows.STRETCHES),
            forms=rows.Moments.zeros(rows.TABLE + 1),
            least_batch=least_batch,
            width=width,
            later_choice=not rolls_out,
        ),
        "model": Model(
            active=times > 2,
            states=rows.ModelState.empty(states),
            actions=rows.ModelAction.empty(8 * states),
            outcomes=rows.ModelOutcome.empty(16 * states),
            state_table=np.empty(2 * states, np.uint16),
            times=times,
            start=start,
            plan=rows.ModelEntry.empty(times * states),
            beyond=rows.Moments.zeros(1),
        ),
        "softmax": Softmax(
            usable=rolls_out,
            weights=_FIRST_WEIGHTS[:, : CODES * rolls_out].copy(),
            log=rows.LoggedChoice.empty(_LOGGED),
        ),
    }
