"""Checks that a client does its jobs as the protocol says.

Opening a run at each step shows all of its turns. So the server can do a job itself, and compare.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from mcts_server.checks.results import CheckResult, Fault, require, short
from mcts_server.lending.contract import Turn
from mcts_server.lending.in_process import InProcessLender
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import (
    ENTRY,
    MATCH,
    RESEED,
    SEEDS,
    Entry,
    Job,
    Lender,
    Opening,
    Trajectory,
)
from mcts_server.lending.trajectories import described, fault_in
from mcts_server.lending.values import to_json

_RUNS, _HORIZON, _TRIES = 4, 4, 8
_FIX = "Follow the steps of 'To do a job' on the protocol's page."


class _ByOpening:
    """A client's simulator, stepped by opening its run anew."""

    def __init__(self, lender: Lender, opening: Opening) -> None:
        self.discount, self.players = opening.discount, opening.players
        self._lender = lender
        self._turns: dict[str, Turn] = {}

    def reset(self, seed: int) -> Turn:
        self._seed = seed
        self._history: tuple[Any, ...] = ()
        return self._turn()

    def step(self, action: Any) -> Turn:
        self._history += (action,)
        return self._turn()

    def _turn(self) -> Turn:
        if (key := to_json([self._seed, self._history])) not in self._turns:
            self._turns[key] = self._lender.open(self._seed, self._history).present
        return self._turns[key]


def check_client(client: Lender, seed: int, report: CheckResult) -> None:
    """Add the checks of a client to those of its simulator, which must be known to repeat."""
    rng = Random(seed)
    own = InProcessLender([_ByOpening(client, client.open(seed, ()))])
    with report.checking("the client does its jobs as the protocol says"):
        for run in range(_RUNS):
            start = rng.randrange(SEEDS)
            history = list(client.open(start, ()).present.actions[: run % 2])
            present = Present(client, start, history, hindsight=True)
            if len(present.turn.actions):
                own.open(start, history)
                for job, found, wanted in _trials(present, own, (start, history), rng):
                    _require_alike(job, found, wanted, present.opening)


def _trials(
    present: Present, own: Lender, point: tuple[int, Sequence[Any]], rng: Random
) -> Iterator[tuple[Job, Trajectory, Trajectory]]:
    """Jobs, each with the client's trajectory and the right one."""
    opening, first = present.opening, Entry(0, 0, rng.randrange(len(present.turn.actions)))

    def theirs(job: Job) -> Trajectory:
        present.lender.open(*point)
        return present.lender.run([job])[0]

    def ours(job: Job) -> Trajectory:
        return own.run([job])[0]

    horizon = None if opening.fixed_horizon else _HORIZON
    seed, dice = (rng.randrange(1, SEEDS - 1) for _ in range(2))
    job = present.job(seed, first, dice, lookahead=horizon)._replace(tries=_TRIES)
    found, wanted = theirs(job), ours(job)
    yield job, found, wanted
    deeper = _deeper(job, found)
    yield deeper, theirs(deeper), ours(_deeper(job, wanted))
    at_random = job._replace(scripted=False)
    yield at_random, theirs(at_random), ours(at_random)
    if opening.reseeds:  # an opened run cannot show a reseed, but a job has two ways to ask for one
        by_plan = job._replace(plan=first._replace(reseed=seed))
        yield by_plan, theirs(by_plan), theirs(job._replace(mode=RESEED))
    else:
        matching = job._replace(mode=MATCH)
        yield matching, theirs(matching), ours(matching)


def _deeper(job: Job, done: Trajectory) -> Job:
    """The job with two entries for its second turn, of which only the later has the right hash."""
    second = done.visits[1]
    root = Entry(*job.plan)._replace(first=1, children=2)
    wrong = Entry(second.actions_hash, second.observation_hash ^ 2 or 1, 0)
    right = Entry(second.actions_hash, second.observation_hash, max(second.width - 1, 0))
    return job._replace(plan=[*root, *wrong, *right])


def _require_alike(job: Job, found: Trajectory, wanted: Trajectory, opening: Opening) -> None:
    reseed = Entry(*job.plan[:ENTRY]).reseed
    source = f"MODE_RESEED with the seed {reseed} gives" if reseed else "it should be"
    if found.visits and (fault := fault_in(found, job, opening)):
        raise Fault(f"for the job {described(job)}, {fault}", _FIX)
    for (name, given), right in zip(_fields(found).items(), _fields(wanted).values(), strict=True):
        require(
            len(given) == len(right) and all(map(_is_close, given, right)),
            f"for the job {described(job)}, {name} is {short(given)}, but {source} {short(right)}",
            _FIX,
        )


def _fields(trajectory: Trajectory) -> dict[str, list[float]]:
    """All but the hashes, which are of the client's own choosing."""
    visits = trajectory.visits
    return {
        "`tried`": [trajectory.tried],
        "the action taken in `turns`": [visit.taken for visit in visits],
        "the number of actions in `turns`": [visit.width for visit in visits],
        "the scripted choice in `turns`": [visit.default for visit in visits if visit.width],
        "the player in `movers`": [visit.player for visit in visits if visit.width],
        "pending in `movers`": [visit.pending for visit in visits if visit.width],
        "`rewards`": [reward for visit in visits[1:] for reward in visit.rewards],
        "`steps`": [trajectory.steps],
        "`tail`": list(trajectory.tail) if visits else [],
    }


def _is_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)
