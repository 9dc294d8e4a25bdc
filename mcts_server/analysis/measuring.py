"""Measures the options of a decision, and whole courses of action, on fresh paired runs.

The means inside a search tree will not do. The search spends its runs on what looks good, and keeps
what was lucky.
"""

import time
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from mcts_server.analysis.episode import Words
from mcts_server.analysis.explanation import Choice, Courses, Valued
from mcts_server.analysis.moments import Moment, Runs
from mcts_server.analysis.statistics import TAIL, Estimate, Reach, Tally, estimate, seeds
from mcts_server.errors import Error
from mcts_server.options import Progress, Watch

MOST_OPTIONS = 8
_OPTIONS, _SCREENING, _COURSES, _COURSE_LUCK = range(2, 6)  # the purposes of seeds
_SLICE = 0.03  # seconds of work between calls to the watch


class Meter:
    """Reports progress, and ends the work when the watch says so."""

    def __init__(self, watch: Watch | None) -> None:
        self._watch, self._began = watch, time.perf_counter()
        self.done, self.fraction = 0, 0.0
        self._size = 1

    def __call__(self, _inner: Progress | None = None) -> None:
        progress = Progress(self.done, self.fraction, time.perf_counter() - self._began)
        if self._watch and self._watch(progress):
            raise Error("the analysis was stopped before it had ended")

    def paced(self, moment: Moment) -> Runs:
        """A moment's runs, done a slice at a time, as returns of the whole run."""
        runs, self._size = moment.open(), 1

        def sliced(numbers: np.ndarray, first: int | None, course: int | None) -> np.ndarray:
            returns, start = np.empty(len(numbers)), 0
            while start < len(numbers):
                self()
                began, part = time.perf_counter(), numbers[start : start + self._size]
                returns[start : start + len(part)] = runs(part, first, course)
                pace = max(time.perf_counter() - began, 1e-6) / len(part)
                self._size = max(1, min(8 * self._size, int(_SLICE / pace)))
                start, self.done = start + len(part), self.done + len(part)
            return moment.earned + moment.weight * returns

        return sliced


def measure_choice(
    moment: Moment, runs: Runs, number: int, seed: int, count: int, words: Words
) -> Choice:
    """What each option of a decision is worth, and how much lay between the best and the worst."""
    span = (number - 1) * count, number * count
    kept = _screened(moment, runs, seeds(seed, _SCREENING, *span)[: max(10, count // 10)])
    fresh = seeds(seed, _OPTIONS, *span)
    returns = [runs(fresh, index, None) for index in kept]
    tallies = [Tally([values]) for values in returns]
    reach = Reach.of(tallies)
    options = [
        Valued(
            moment.candidates[index],
            words(moment.candidates[index]),
            words.against(moment.candidates[index], moment.candidates[0]),
            taken=index == 0,
            scripted=index == moment.scripted,
            value=tally.estimate(reach.values),
            gain=estimate(values - returns[0], reach.differences) if index else None,
            returns=values,
        )
        for index, values, tally in zip(kept, returns, tallies, strict=True)
    ]
    options.sort(key=lambda option: -option.value.mean)
    return Choice(number, moment, options, _stake(returns, reach))


def _screened(moment: Moment, runs: Runs, trial: np.ndarray) -> list[int]:
    """Of many candidates: the one taken, the script's, and those that look best and worst."""
    indices = range(len(moment.candidates))
    if len(indices) <= MOST_OPTIONS:
        return list(indices)
    kept = list(dict.fromkeys([0, moment.scripted or 0]))
    rest = sorted((i for i in indices if i not in kept), key=lambda i: -runs(trial, i, None).mean())
    worst = (MOST_OPTIONS - len(kept)) // 2
    return kept + rest[: MOST_OPTIONS - len(kept) - worst] + rest[-worst:]


def _stake(returns: Sequence[np.ndarray], reach: Reach) -> Estimate:
    """The largest difference between two options.

    The largest of many noisy differences flatters, so the lower end allows for all of them
    (Bonferroni). The upper end needs to hold only for the pair that truly differs most.
    """
    gaps = [Tally([a - b]) for a, b in permutations(returns, 2)]
    plain = [gap.estimate(reach.differences) for gap in gaps]
    tail = TAIL / (len(gaps) // 2)
    low = max(gap.estimate(reach.differences, tail).low for gap in gaps)
    widest = max(plain, key=lambda gap: gap.mean)
    high = max(gap.high for gap in plain)
    return Estimate(widest.mean, max(low, 0.0), high, widest.stderr, widest.count)


def measure_courses(
    runs: Runs,
    best_known: float,
    seed: int,
    count: int,
    replications: int,
    marks: tuple[float | None, float | None],
) -> Courses:
    """Grade `count` courses of action, drawn at random. `marks` part disastrous, middling, good."""
    courses, luck = (
        seeds(seed, _COURSES, 0, count).tolist(),
        seeds(seed, _COURSE_LUCK, 0, replications),
    )
    head = max(replications // 4, 2)
    tallies = [Tally([runs(luck[:head], None, course)]) for course in courses]
    reach = Reach.of(tallies).values
    found = [tally.estimate(reach) for tally in tallies]
    worst, best = min(e.mean for e in found), max(best_known, *(e.mean for e in found))
    third = (best - worst) / 3
    disastrous = worst + third if marks[0] is None else marks[0]
    good = max(best - third, disastrous) if marks[1] is None else marks[1]
    disastrous = min(disastrous, good)
    for at, course in enumerate(courses):  # more runs, where the grade is in doubt
        if head < replications and any(
            found[at].low < m < found[at].high for m in (disastrous, good)
        ):
            tallies[at].add(runs(luck[head:], None, course))
            found[at] = tallies[at].estimate(reach)
    low, mean, high = np.array([(e.low, e.mean, e.high) for e in found]).T
    grades = {
        "good": (good, np.inf),
        "middling": (disastrous, good),
        "disastrous": (-np.inf, disastrous),
    }
    shares = {}
    for grade, (floor, ceiling) in grades.items():
        # The interval runs from those that surely have this grade to all that might.
        sure, likely, possible = (
            estimate((above >= floor) & (below < ceiling), (0, 1))
            for above, below in ((low, high), (mean, mean), (high, low))
        )
        ends = max(sure.low, 0.0), min(possible.high, 1.0)
        shares[grade] = Estimate(likely.mean, *ends, likely.stderr, count)
    return Courses(mean, shares, disastrous, good)
