"""Tests a `Replay` for leaks before its first search: briefly, and in full if that was quick.

A twin is a run from another seed that has looked the same. After one reseed, twins go on alike.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any
from weakref import WeakValueDictionary

from mcts_server import limits
from mcts_server.lending.leaks import RUNS, Leaks, find_leaks, refusal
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
from mcts_server.lending.reseeds import IGNORED, SHOWN, WHOLE_RUN, ignores_reseed, outcome
from mcts_server.lending.values import default_index, same, to_json
from mcts_server.simulators.deadline import RUN_GRACE, Abandoned, run_seconds, timer

_ACTIONS, _TWINS = 6, 4  # first actions to try, and twins for each
_STEPS = 100  # decisions that are compared, where a search has a look-ahead
_REPEATS = 16  # of a search's runs that come out as before, to suggest that they meet no chance
_SHARE = 0.25  # of a time limit, after which a test begins no more runs
_DEARER = 10  # the full test takes at least so many times as long as the brief one

# Simulators by identity: those whose start has been tested, and those that need no more testing.
_tested: WeakValueDictionary[Any, Any] = WeakValueDictionary()
_trusted: WeakValueDictionary[Any, Any] = WeakValueDictionary()


class Guard:
    """A lender that refuses a simulator whose first seed outlives `reseed`."""

    def __init__(self, lender: Lender, simulator: Any, timed: bool, seconds: float) -> None:
        """A `timed` search looks ahead by the clock. `seconds` is the longest silence allowed."""
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self.put_back = lender.put_back
        self._lender, self._simulator, self._timed = lender, simulator, timed
        self._trial = _Metered(lender, seconds)
        hurried = min(seconds, run_seconds()) < limits.IDLE_SECONDS
        self._key = id(simulator), hurried  # a hurried test does not stand for a whole one
        self._point: tuple[int, Sequence[Any]] = 0, ()
        self._watching = False  # the runs of a batch program
        self._outcomes: dict[str, Any] = {}  # of each action that those runs began with
        self._repeats = 0

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening, self._point = self._trial.open(seed, history), (seed, history)
        if opening.reseeds and self._key not in _tested:
            with suppress(Abandoned):  # a time limit ends the test, and not the search
                self._test_start()
            self._remember(_tested)
            self._trial.open(seed, history)
        self._watching = opening.reseeds and opening.batch
        steps, self._trial.steps = self._trial.steps, 0
        return opening._replace(steps=steps)

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """While a batch program shows no chance, its runs are made by twins, at no cost."""
        if not self._watching or self._key in _trusted:
            return self._lender.run(jobs)
        known = dict(self._outcomes) if self._repeats >= _REPEATS else {}
        actions = [to_json([Entry(*job.plan[:ENTRY]).action, job.parts]) for job in jobs]
        sent = [_twin(j, j.seed) if a in known else j for j, a in zip(jobs, actions, strict=True)]
        runs = []
        for job, action, run in zip(jobs, actions, self._lender.run(sent), strict=True):
            trusted = self._key in _trusted
            if action in known and outcome(run) != known[action] and not (trusted and run.visits):
                run = self._run_beside(job, run)
            self._repeats += action in self._outcomes
            if self._outcomes.setdefault(action, outcome(run)) != outcome(run):
                self._remember(_trusted)
            runs.append(run)
        return runs

    def _run_beside(self, job: Job, twin: Trajectory) -> Trajectory:
        """Do a job itself, since its twin has met chance."""
        (own,) = self._lender.run([job])
        self._trial.steps += twin.steps + twin.repeated
        if not self._compare(own, twin, job.seed, self._point[1]):
            if self._key not in _trusted:
                with suppress(Abandoned):
                    self._test_reseed()
                self._remember(_trusted)
            self._trial.open(*self._point)
        return own

    def _test_start(self) -> None:
        """Compare twins at the first decision, where they are easiest to find."""
        seed, history = self._point
        opening, rng = self._trial.open(seed, ()), Random(seed)
        if not (width := len(opening.present.actions)):
            return
        actions, twins = _ACTIONS, _TWINS
        if opening.batch:  # ten launches are spare, and a history or a joint action takes some
            actions, twins = 1 if history or opening.joint else 2, 2
        short = opening.horizon or self._timed or opening.present.value is not None
        depth = max(opening.horizon, _STEPS) if short else WHOLE_RUN
        varies = opening.batch  # `run` sees whether it does
        alike, started = True, time.monotonic()
        self._trial.start_clock()
        for n in range(actions):
            reseed, other, *seeds = rng.sample(range(1, SEEDS - 1), 2 + twins)
            action = Entry(0, 0, (default_index(opening.present) + 1 - n) % width)
            scripted = opening.batch or n % 2 == 0
            job = Present(self._trial, seed).job(reseed, action, other, scripted, depth)
            job = job._replace(estimates=False)
            own, *runs = self._trial.run([job, *(_twin(job, start) for start in seeds)])
            if not varies:
                varies = outcome(*self._trial.run([job._replace(seed=other)])) != outcome(own)
            for start, twin in zip(seeds, runs, strict=True):
                alike &= self._compare(own, twin, start, ())
        seconds = time.monotonic() - started
        if not (varies or alike):
            self._test_reseed()
        spare = min(limits.LEAK_TEST_SECONDS, _SHARE * (run_seconds() - RUN_GRACE))
        if _DEARER * seconds < spare and not opening.batch:
            self._trial.start_clock(spare - seconds)
            if (leaks := find_leaks(self._trial, RUNS)).found is not None:
                raise refusal(leaks.cause)

    def _compare(self, own: Trajectory, twin: Trajectory, seed: int, past: Sequence[Any]) -> bool:
        """Refuse twins that parted. False if they are none: a job matches only part of a turn."""
        if not twin.visits or outcome(own) == outcome(twin):
            return bool(twin.visits)
        for step in range(len(past) + 1):
            turns = (self._trial.open(s, past[:step]).present for s in (seed, self._point[0]))
            if not same(*turns):
                return False
        raise refusal(Leaks(len(past), True, [], []).cause)

    def _test_reseed(self) -> None:
        """Another first seed has mattered, and so far no reseed has."""
        seconds = self._trial.start_clock()
        if ignores_reseed(self._trial, seconds / 2):  # so as to decide before it is given up
            raise refusal(IGNORED, SHOWN)

    def _remember(self, known: WeakValueDictionary[Any, Any]) -> None:
        timer()()  # which raises if it was the caller who ended the test
        with suppress(TypeError):  # it has `__slots__`, and so is tested by each search
            known[self._key] = self._simulator


class _Metered:
    """A lender that counts the steps of a test, and gives it up after its share of the time."""

    def __init__(self, lender: Lender, seconds: float) -> None:
        self.copies, self.slice_seconds = lender.copies, lender.slice_seconds
        self.put_back = lender.put_back
        self._lender, self._seconds, self.steps = lender, seconds, 0

    def start_clock(self, most: float = math.inf) -> float:
        """Returns the seconds allowed."""
        allowed = min(most, _SHARE * min(self._seconds, run_seconds()))
        self._end = time.monotonic() + allowed
        return allowed

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        opening = self._lender.open(seed, history)
        self.steps += opening.steps
        return opening

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        if time.monotonic() > self._end:
            raise Abandoned("the test for leaks has had its time")
        runs = self._lender.run(jobs)
        self.steps += sum(run.steps + run.repeated for run in runs)
        return runs


def _twin(job: Job, seed: int) -> Job:
    """The job, with the same reseed, in the run of another seed."""
    first = Entry(*job.plan[:ENTRY])
    plan = [*first._replace(reseed=first.reseed or job.seed), *job.plan[ENTRY:]]
    return job._replace(mode=MATCH, seed=seed, tries=1, plan=plan)
