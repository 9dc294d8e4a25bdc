"""The checks of a simulator that can only be restarted, wherever it is lent from."""

import warnings
from random import Random
from typing import Any

from mcts_server.checks.results import CheckResult, Fault, require
from mcts_server.lending.contract import Turn
from mcts_server.lending.leaks import REDRAW, find_leaks
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import SEEDS, Entry, Lender
from mcts_server.lending.replay import Replay, lender_of
from mcts_server.lending.reseeds import IGNORED, SHOWN, ignores_reseed
from mcts_server.lending.values import to_json

_DEPTH = 200
_MOVES, _FUTURES = 8, 32  # that are compared, to find a secret move
_LEAK_RUNS = 3  # for each of `runs`, since few of them will be alike
_KIND = "restartable simulator"
_SEEDED = (
    "Draw every random number from the seed, and clear all state when a run starts, even if the "
    "last one was abandoned."
)


def check_restartable(replay: Replay, runs: int, seed: int) -> CheckResult:
    """Test a simulator with `reset` and `step`, or with `run`, or `Copies` of one."""
    report = CheckResult(_KIND)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        with report.checking("it can be lent"):
            lender = lender_of(Replay(replay.simulator, seed))
        if report.ok:
            report = check_lender(lender, runs, seed, replay.hindsight)
    for cause in {str(warning.message) for warning in heard if "Turn(" in str(warning.message)}:
        with report.checking("all its methods are used", certain=False):
            raise Fault(*cause.split(". ", 1))
    return report


def check_lender(lender: Lender, runs: int, seed: int, hindsight: bool = False) -> CheckResult:
    """Test the simulator behind any lender. With `hindsight` it needs no other futures."""
    report = CheckResult(_KIND)
    seeds = Random(seed).sample(range(SEEDS), runs)
    with report.checking("turns keep to the contract"):
        played = {start: _run(Present(lender, start, hindsight=True)) for start in seeds}
    if not report.ok:
        return report
    with report.checking("the same seed gives the same run"):
        for start in reversed(seeds):
            lender.open(start + 1, ())  # a search abandons runs part-way
            again = _run(Present(lender, start, hindsight=True))
            require(
                again == played[start],
                "two runs differed, with one seed and the same decisions",
                _SEEDED,
            )
    if not report.ok:
        return report
    if (opening := lender.open(seeds[0], ())).players > 1:
        with report.checking("players see each other's moves", certain=False):
            later = lender.open(seeds[0], list(opening.present.actions[:1]))
            require(
                later.observed or not len(later.present.actions),
                "the turns have no observations, so each player is taken to see nothing",
                "Unless the moves are secret, give each Turn what its player has seen.",
            )
        with report.checking("a secret move stays secret", certain=False):
            _check_secret_move(lender, seeds[0], opening.present)
    if hindsight:
        return report
    if opening.reseeds:
        _check_reseed(lender, runs, seed, report)
    else:
        with report.checking("other seeds can match a history", certain=False):
            _check_matching(lender, seeds)
    return report


def _run(present: Present) -> str:
    """What comes of one run under fixed random decisions, or under a batch program's script."""
    if not len(present.turn.actions):
        return to_json(present.turn)
    depth = None if present.opening.fixed_horizon else _DEPTH
    job = present.job(1, Entry(0, 0, 0), 1, present.opening.batch, depth)
    (run,) = present.run([job._replace(estimates=False)])
    return to_json([present.turn, run.visits, run.tail, run.steps, run.measures])


def _check_secret_move(lender: Lender, seed: int, first: Turn) -> None:
    """Two first moves that the next player cannot tell apart must have the same futures."""
    futures: dict[str, list[Any]] = {}
    for action in list(first.actions)[:_MOVES]:
        present = Present(lender, seed, [action])
        turn = present.turn
        if turn.player == first.player or not len(turn.actions):
            continue
        jobs = [
            present.job(n, Entry(0, 0, n % len(turn.actions)), n, False, _DEPTH)
            for n in range(1, _FUTURES)
        ]
        returns = [(run.visits[-1].rewards, run.tail) for run in present.run(jobs)]
        require(
            futures.setdefault(to_json([turn.actions, turn.observation]), returns) == returns,
            f"player {turn.player} cannot see the first move, but his search would know it",
            "Have reseed(seed) draw again each move that the player to move has not seen.",
        )


def _check_reseed(lender: Lender, runs: int, seed: int, report: CheckResult) -> None:
    with report.checking("reseed repeats"):
        for present in (Present(lender, start) for start in range(runs)):
            cause = "one seed, and then one reseed, gave two different runs"
            require(_run(present) == _run(present), cause, _SEEDED)
        leaks = find_leaks(lender, _LEAK_RUNS * runs, seed)
    if not report.ok:
        return
    with report.checking("outcomes vary under reseed"):
        require(not ignores_reseed(lender), IGNORED, f"{REDRAW} {SHOWN}")
    if not report.ok:
        return
    with report.checking("nothing of the first seed outlives reseed", certain=False):
        known = "If the decision-maker does know the cause, add it to the observation."
        require(leaks.found is None, leaks.cause, f"{REDRAW} {known}")
        require(
            not leaks.untested or any(leaks.cleared),  # at step 0, little has been scheduled
            f"this could not be tested at step {min(leaks.untested, default=0)}, since too few "
            f"of {_LEAK_RUNS * runs} runs had looked alike",
            "Check with more runs, or with a smaller model or a fixed start.",
        )


def _check_matching(lender: Lender, seeds: list[int]) -> None:
    beginnings = []
    for start in seeds:
        first = lender.open(start, ()).present
        second = lender.open(start, list(first.actions[:1]))
        if len(second.present.actions):
            require(
                second.observed,
                "with no reseed and no observations, only the first decision can be searched",
                "Add reseed(seed), or give each Turn an observation.",
            )
        turns = (turn for turn in (first, second.present) if len(turn.actions))
        beginnings.append(to_json([(turn.actions, turn.observation) for turn in turns]))
    require(
        len(seeds) == 1 or len(set(beginnings)) < len(seeds),
        f"no two of {len(seeds)} seeds began with the same turns, so few will match a history",
        "Add reseed(seed), or make the observations coarser.",
    )
