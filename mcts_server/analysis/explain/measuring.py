"""Measures the options of a decision, and whole courses of action, on fresh paired runs.

The means inside a search tree will not do. The search spends its runs on what looks good, and keeps
what was lucky.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from mcts_server.analysis.episodes import progress
from mcts_server.analysis.episodes.episode import Words
from mcts_server.analysis.explain.explanation import Choice, Courses, Valued
from mcts_server.analysis.explain.moments import Moment, Runs
from mcts_server.statistics import TAIL, Estimate, Reach, Tally, estimate, seeds

MOST_OPTIONS = 8
_OPTIONS, _SCREENING, _COURSES, _COURSE_LUCK, _RESAMPLING = range(3, 8)  # the purposes of seeds
_BATCHES, _RESAMPLES = 25, 400
_NOTICEABLE = 0.2  # standard deviations of a run's return: Cohen's small effect
_SLICE = 0.03  # seconds of work between calls to the watch


class Meter(progress.Meter):
    """It can also cut long work into slices."""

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
    """Grade `count` courses of action, drawn at random. `marks` part disastrous, middling, good.

    By default they lie one and two steps below the best value known. A step is a third of the way
    to the worst course, but never so little, beside the luck of a run, that nobody would notice.
    """
    luck = seeds(seed, _COURSE_LUCK, 0, _BATCHES * -(-replications // (2 * _BATCHES)))
    table, variance = np.empty((count, _BATCHES)), 0.0  # [course, batch of runs]
    for row, course in zip(table, seeds(seed, _COURSES, 0, count).tolist(), strict=True):
        returns = runs(luck, None, course)
        row[:] = returns.reshape(_BATCHES, -1).mean(axis=1)
        variance += float(returns.var()) / count
    means = table.mean(axis=1)
    best = max(best_known, float(means.max()))
    noticeable = max(_NOTICEABLE * math.sqrt(variance), 1e-9 * abs(best))
    step = max((best - float(means.min())) / 3, noticeable)
    disastrous = best - 2 * step if marks[0] is None else marks[0]
    good = max(best - step, disastrous) if marks[1] is None else marks[1]
    edges = min(disastrous, good), good
    picks = seeds(seed, _RESAMPLING, 0, _RESAMPLES * _BATCHES).reshape(-1, _BATCHES) % _BATCHES
    regraded = (np.digitize(table[:, pick].mean(axis=1), edges) for pick in picks)
    resampled = np.array([np.bincount(grades, minlength=3) for grades in regraded]) / count
    shares = {
        name: _share(np.digitize(means, edges) == grade, resampled[:, grade])
        for name, grade in (("good", 2), ("middling", 1), ("disastrous", 0))
    }
    return Courses(means, shares, *edges)


def _share(graded: np.ndarray, resampled: np.ndarray) -> Estimate:
    """A share, in doubt both from the sample of courses and, by a bootstrap, from their luck."""
    found = estimate(graded, (0, 1))
    luck = float(np.quantile(abs(resampled - found.mean), 1 - 2 * TAIL))
    below, above = (math.hypot(end - found.mean, luck) for end in (found.low, found.high))
    return replace(found, low=max(found.mean - below, 0.0), high=min(found.mean + above, 1.0))
