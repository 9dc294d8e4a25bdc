"""A short form of the test for leaks, which every search of a `Replay` can afford.

A twin is a run from another seed that has looked the same. After one reseed, twins go on alike.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any
from weakref import WeakValueDictionary

from mcts_server.lending.leaks import RUNS, Leaks, find_leaks
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import (
    ENTRY,
    MATCH,
    SEEDS,
    Entry,
    Job,
    Lender,
    Opening,
    Trajectory,
)
from mcts_server.lending.values import default_index, same, to_json
from mcts_server.simulators.deadline import Abandoned, run_seconds

_TWINS = [4] * 6  # after each of so many first actions
_BATCH_TWINS = [3, 2]  # a decision may take ten launches more than it has runs, and three are spent
_STEPS, _WHOLE_RUN = 100, 1000  # decisions that are compared, with and without a look-ahead
_REPEATS = 16  # of a search's runs that come out as before, to suggest that they meet no chance
_SHARE = 0.25  # of a time limit, after which the test tries no further action

# Simulators by identity: those whose start has been tested, and those known to heed `reseed`.
_tested: WeakValueDictionary[int, Any] = WeakValueDictionary()
_trusted: WeakValueDictionary[int, Any] = WeakValueDictionary()


class Guard:
    """A lender that refuses a simulator whose first seed outlives `reseed`."""

    def __init__(self, lender: Lender, simulator: Any, timed: bool, seconds: float) -> None:
        """A `timed` search looks ahead by the clock. `seconds` limits the first opening."""
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self.put_back = lender.put_back
        self._lender, self._simulator = lender, simulator
        self._timed, self._seconds = timed, seconds
        self._point: tuple[int, Sequence[Any]] = 0, ()
        self._steps = 0  # of the tests, not yet reported
        self._watching = False  # the runs of a batch program
        self._outcomes: dict[str, Any] = {}  # of each action that those runs began with
        self._repeats = 0

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening, self._point = self._lender.open(seed, history), (seed, history)
        if opening.reseeds and id(self._simulator) not in _tested:
            with suppress(Abandoned):  # a time limit ends the test, and not the search
                self._test_start()
            self._remember(_tested)
            self._open(seed, history)
        self._watching = opening.reseeds and opening.batch
        steps, self._steps = opening.steps + self._steps, 0
        return opening._replace(steps=steps)

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """While a batch program shows no chance, its runs are made by twins, at no cost."""
        if not self._watching or id(self._simulator) in _trusted:
            return self._lender.run(jobs)
        known = dict(self._outcomes) if self._repeats >= _REPEATS else {}
        actions = [to_json([Entry(*job.plan[:ENTRY]).action, job.parts]) for job in jobs]
        sent = [_twin(j, j.seed) if a in known else j for j, a in zip(jobs, actions, strict=True)]
        runs = []
        for job, action, run in zip(jobs, actions, self._lender.run(sent), strict=True):
            if action in known and _outcome(run) != known[action]:
                run = self._run_beside(job, run)
            self._repeats += action in self._outcomes
            if self._outcomes.setdefault(action, _outcome(run)) != _outcome(run):
                self._remember(_trusted)
            runs.append(run)
        return runs

    def _run_beside(self, job: Job, twin: Trajectory) -> Trajectory:
        """Do a job itself, since its twin has met chance."""
        (own,) = self._lender.run([job])
        self._steps += twin.steps + twin.repeated
        compared = twin.visits and self._compare(own, twin, job.seed, self._point[1])
        if not compared and id(self._simulator) not in _trusted:
            self._test_fully()
        self._open(*self._point)
        return own

    def _test_start(self) -> None:
        """Compare twins at the first decision, where they are easiest to find."""
        end = time.monotonic() + _SHARE * min(self._seconds, run_seconds())
        seed, history = self._point
        opening, rng = self._open(seed, ()), Random(seed)
        first, counts = opening.present, _BATCH_TWINS if opening.batch else _TWINS
        if opening.batch and opening.joint:  # launches go to listing its parts, too
            counts = counts[1:]
        short = opening.horizon or self._timed or first.value is not None
        depth = max(opening.horizon, _STEPS) if short else _WHOLE_RUN
        varies = unmatched = False
        for n, count in enumerate(counts if len(first.actions) else ()):
            reseed, other, *seeds = rng.sample(range(1, SEEDS - 1), 2 + count)
            if opening.batch and history:  # two launches go to opening the start and the present
                seeds.pop()
            action = Entry(0, 0, (default_index(first) - n) % len(first.actions))
            scripted = opening.batch or n % 2 == 0
            job = Present(self._lender, seed).job(reseed, action, other, scripted, depth)
            job = job._replace(estimates=False)
            again = [] if opening.batch else [job._replace(seed=other)]  # `run` watches for chance
            own, *runs = self._lender.run([job, *(_twin(job, each) for each in seeds), *again])
            self._steps += sum(run.steps + run.repeated for run in (own, *runs))
            varies |= not again or _outcome(runs.pop()) != _outcome(own)
            for start, twin in zip(seeds, runs, strict=True):
                unmatched |= not (twin.visits and self._compare(own, twin, start, ()))
            if time.monotonic() > end:
                break
        else:
            if unmatched and not varies:
                self._test_fully()

    def _compare(self, own: Trajectory, twin: Trajectory, seed: int, past: Sequence[Any]) -> bool:
        """Refuse twins that parted. False if their turns differ in more than a job matches."""
        if _outcome(own) == _outcome(twin):
            return True
        for step in range(len(past) + 1):
            if not same(*(self._open(s, past[:step]).present for s in (seed, self._point[0]))):
                return False
        raise Leaks(len(past), True, [], [], False).error()

    def _test_fully(self) -> None:
        """The seed matters, and no reseed has. Either all chance is shown, or reseed is ignored."""
        leaks = find_leaks(self._lender, RUNS, steps=1)
        if leaks.found is not None:
            raise leaks.error()
        self._remember(_trusted)

    def _open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening = self._lender.open(seed, history)
        self._steps += opening.steps
        return opening

    def _remember(self, known: WeakValueDictionary[int, Any]) -> None:
        with suppress(TypeError):  # it has `__slots__`, and so is tested by each search
            known[id(self._simulator)] = self._simulator


def _twin(job: Job, seed: int) -> Job:
    """The job, with the same reseed, in the run of another seed."""
    first = Entry(*job.plan[:ENTRY])
    plan = [*first._replace(reseed=first.reseed or job.seed), *job.plan[ENTRY:]]
    return job._replace(mode=MATCH, seed=seed, tries=1, plan=plan)


def _outcome(run: Trajectory) -> Any:
    return run.visits[1:], run.tail, run.steps
