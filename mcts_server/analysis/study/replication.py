"""Plays a study's episodes in rounds, each of which goes where the answer is still unclear."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.ledger import Ledger
from mcts_server.analysis.study.study import Study
from mcts_server.errors import Error
from mcts_server.options import Progress, Watch
from mcts_server.statistics import TAIL, Estimate, Reach, Tally

FIRST_ROUND = 50
_GROWTH = 1.1, 4  # the least and most that one round multiplies a trial's episodes by
_DEFAULT_PRECISION = 0.1  # in standard deviations of one episode's return
_BLOCK = 1 << 15


class Evidence:
    """The episodes that count: the first `counts[key]` of each trial."""

    def __init__(self, study: Study, ledger: Ledger) -> None:
        self.study, self.ledger = study, ledger
        file = study.file
        first = file.episodes if file.precision == 0 else min(FIRST_ROUND, file.episodes)
        self.counts = dict.fromkeys(study.trials, first)
        self.precision = file.precision
        self.reach = Reach(None, (0.0, 0.0))  # of the whole study
        self._reaches: list[Reach] = []  # of each point

    def tally(self, weights: Mapping[str, float], column: str = "returns", count: int = 0) -> Tally:
        """A weighted sum of trials, episode by episode, over `count` or all that they share."""
        tally, count = Tally(), count or min(self.counts[key] for key in weights)
        for start in range(0, count, _BLOCK):
            stop = min(start + _BLOCK, count)
            total = np.zeros(stop - start)
            for key, weight in weights.items():
                total += weight * self.ledger.read(column, key, start, stop)
            tally.add(total)
        return tally

    def mean(self, point: int, key: str) -> Estimate:
        """A trial's mean return."""
        return self.tally({key: 1}).estimate(self._reaches[point].values)

    def difference(self, point: int, key: str, other: str, tail: float = TAIL) -> Estimate:
        """How much more one trial returns than another, with the same luck."""
        if key == other:
            return Estimate(0.0, 0.0, 0.0, 0.0, self.counts[key])
        return self.tally({key: 1, other: -1}).estimate(self._reaches[point].differences, tail)

    def mean_gain(self, keys: Sequence[str], baselines: Sequence[str]) -> Estimate | None:
        """The mean of several paired differences, each over all the episodes that it has."""
        return self._sum(
            (trial, sign / len(keys), min(self.counts[key], self.counts[baseline]))
            for key, baseline in zip(keys, baselines, strict=True)
            for trial, sign in ((key, 1), (baseline, -1))
        )

    def contrast(self, keys: Sequence[str], weights: Sequence[float]) -> Estimate | None:
        """A weighted sum of trials: over all their episodes, or the shared ones if surer."""
        counts = [self.counts[key] for key in keys]
        choices = dict.fromkeys((tuple(counts), (min(counts),) * len(keys)))
        found = (self._sum(zip(keys, weights, used, strict=True)) for used in choices)
        return min(filter(None, found), key=lambda estimate: estimate.margin, default=None)

    def _sum(self, terms: Iterable[tuple[str, float, int]]) -> Estimate | None:
        """A weighted sum of means, each of a trial's first so many episodes.

        The trials share their luck, so the error is judged from what each episode number adds to
        the whole sum. None if the weights cancel, as a script's do over budgets.
        """
        summed: dict[tuple[str, int], float] = defaultdict(float)
        for key, weight, count in terms:
            summed[key, count] += weight
        if not (weights := {term: w for term, w in summed.items() if abs(w) > 1e-9}):
            return None
        means = {(key, n): self.tally({key: 1}, count=n).estimate().mean for key, n in weights}
        whole = sum(weights[term] * mean for term, mean in means.items())
        tally, most = Tally(), max(count for _, count in weights)
        for start in range(0, most, _BLOCK):
            shares = np.full(min(_BLOCK, most - start), whole)
            for (key, count), weight in weights.items():
                if start < count:
                    found = self.ledger.read("returns", key, start, min(start + _BLOCK, count))
                    shares[: len(found)] += weight * most / count * (found - means[key, count])
            tally.add(shares)
        reach = self.reach.differences[1] * max(weights.values())
        return tally.estimate((-reach, reach))

    def review(self) -> dict[str, int]:
        """Take stock of a round. Returns the new counts of the trials that need another.

        A trial stops when its interval is narrow enough, never when it happens to exclude zero.
        Looking at the width alone is what keeps the intervals valid (Chow and Robbins, 1965).
        """
        tallies = {key: self.tally({key: 1}) for key in self.counts}
        self.reach = Reach.of(list(tallies.values()))
        reaches = (Reach.of([tallies[key] for key in row]) for row in self.study.keys)
        self._reaches = [reach if reach.values else self.reach for reach in reaches]
        if self.precision is None:
            variances = [t.estimate().stderr ** 2 * t.count for t in tallies.values()]
            self.precision = float(f"{_DEFAULT_PRECISION * math.sqrt(np.mean(variances)):.2g}")
        wanted: dict[str, int] = {}
        for point, (baseline, *others) in enumerate(self.study.keys):
            for key in others or [baseline]:
                found = self.difference(point, key, baseline) if others else self.mean(point, key)
                needed = self._needed(found)
                for trial in (key, baseline):
                    if needed > wanted.get(trial, self.counts[trial]):
                        wanted[trial] = needed
        return wanted

    def _needed(self, found: Estimate) -> int:
        if not self.precision or found.margin <= self.precision:
            return 0
        # A width that comes of the variance falls as 1/√n; one that allows for the unseen, as 1/n.
        ratios = (2 * found.stderr / self.precision) ** 2, found.margin / self.precision
        factor = float(np.clip(max(ratios), *_GROWTH))
        return min(math.ceil(found.count * factor), self.study.file.episodes)


def replicate(study: Study, ledger: Ledger, workers: Workers, watch: Watch | None) -> Evidence:
    """Play what the ledger lacks. The rounds depend on the returns alone, never on the workers."""
    evidence, began = Evidence(study, ledger), time.perf_counter()
    keys = {trial: key for key, trial in study.trials.items()}
    played = left = 0

    def stop() -> bool:
        progress = Progress(played, played / max(played + left, 1), time.perf_counter() - began)
        return bool(watch and watch(progress))

    wanted = evidence.counts
    while wanted:
        spans = [(study.trials[key], ledger.count(key), count) for key, count in wanted.items()]
        if left := sum(max(count - have, 0) for _, have, count in spans):
            for trial, batch in workers.play(spans, stop):
                ledger.add(keys[trial], batch)
                played, left = played + len(batch.returns), left - len(batch.returns)
        if left:
            raise Error("the study was stopped. Its episodes are kept: run it again to resume")
        evidence.counts |= wanted
        wanted = evidence.review()
    return evidence
