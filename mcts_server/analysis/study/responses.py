"""Means, differences and weighted sums of a study's response, from the episodes in its store."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mcts_server.analysis.study.definition import Study
from mcts_server.analysis.study.store import EpisodeStore
from mcts_server.measures import RETURN, Summary, fraction, support_of, widest
from mcts_server.statistics import TAIL, Chance, Estimate, Support, Tally

_BLOCK = 1 << 15  # episodes read at once
_GROUPS = 256  # of episodes, which are resampled as one


def _spans(count: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK))


def _gaps(support: Support | None, weight: float = 1.0) -> Support | None:
    """The support of a difference between responses, times a weight."""
    return (
        support
        and Support(weight * support.least, weight * support.most, support.stated).differences
    )


class Responses:
    """The episodes that count: the first `counts[key]` of each trial."""

    def __init__(self, study: Study, store: EpisodeStore, response: str | None = None) -> None:
        self.study, self.store, self.response = study, store, response or study.file.response
        self.trials, self.ranges = dict(study.trials), dict(study.ranges)  # with any that are added
        self.counts: dict[str, int] = {}
        self.tallies: dict[str, Tally] = {}  # of each trial in which the response has a value
        self._ratios: dict[str, tuple[float, float]] = {}  # a response's mean and denominator
        self._pairs: dict[tuple[str, str, int, int], Tally] = {}  # two trials, and their counts
        self._chances: dict[str, Chance] = {}  # why each trial's episodes may differ

    def take(self, counts: Mapping[str, int]) -> list[str]:
        """Count so many episodes of these trials. Returns those with no response so far."""
        self.counts |= counts
        for key in counts:
            if self.response == RETURN or self._find_ratio(key):
                self.tallies[key] = Tally(self._values(key, *span) for span in _spans(counts[key]))
        return [key for key in counts if key not in self.tallies]

    def drop(self, key: str) -> None:
        """Count no episode of this trial."""
        self.counts.pop(key, None)
        self.tallies.pop(key, None)

    def chance(self, key: str) -> Chance:
        """Why a trial's episodes may differ. If they never have, one is played again to see."""
        if key not in self._chances:
            trial, varies = self.trials[key], key in self.tallies and self.tallies[key].varies
            self._chances[key] = (
                Chance.SIMULATOR if varies else trial.play(trial.players(), 0, 1).chance
            )
        return self._chances[key]

    def _support(self, keys: Sequence[str]) -> Support | None:
        tallies, chance = [self.tallies[key] for key in keys], max(map(self.chance, keys))
        ranges = widest(self.ranges[key] for key in keys)
        return support_of(self.response, tallies, chance, ranges)

    def on(self, measure: str) -> "Responses | None":
        """The same episodes, with another response. None if some trial has no value of it."""
        other = Responses(self.study, self.store, measure)
        other._chances = self._chances
        return None if other.take({key: self.counts[key] for key in other.trials}) else other

    def _fraction(self, key: str, start: int, stop: int) -> np.ndarray:
        found = fraction(self.store.measures(key, start, stop), self.response)
        return np.array(found) if found else np.zeros((2, stop - start))

    def _find_ratio(self, key: str) -> bool:
        sums = [self._fraction(key, *span).sum(axis=1) for span in _spans(self.counts[key])]
        above, below = np.sum(sums, axis=0)
        if below:
            self._ratios[key] = above / below, below / self.counts[key]
        return bool(below)

    def _values(self, key: str, start: int, stop: int) -> np.ndarray:
        """A number for each episode, whose mean is the response.

        A measure is a ratio of two means: the exchange ratio, or a sum over the number of runs that
        have it. The delta method gives each episode's part in that ratio.
        """
        if self.response == RETURN:
            return self.store.read("returns", key, start, stop)
        (above, below), (mean, denominator) = self._fraction(key, start, stop), self._ratios[key]
        return above / denominator + mean * (1 - below / denominator)

    def sample(self, key: str, count: int) -> np.ndarray:
        """The response in each of the first episodes that has one."""
        if self.response == RETURN:
            return self._values(key, 0, count)
        above, below = self._fraction(key, 0, count)
        return above[below > 0] / below[below > 0]

    def steps(self, key: str) -> float:
        """The length of a trial's mean episode."""
        blocks = (self.store.read("steps", key, *span) for span in _spans(self.counts[key]))
        return sum(int(block.sum()) for block in blocks) / self.counts[key]

    def measures(self, key: str) -> dict[str, Estimate]:
        """The mean of each of a trial's measures."""
        batches = (self.store.measures(key, *span) for span in _spans(self.counts[key]))
        return Summary(batches).estimates(self.chance(key), self.ranges[key])

    def mean(self, key: str) -> Estimate:
        """A trial's mean response."""
        return self.tallies[key].estimate(self._support([key]))

    def errors(self, keys: Sequence[str], draws: int) -> np.ndarray:
        """Draws of the joint error of some trials' means, as [trial, draw].

        Episodes of one number share their luck, so they share a random weight (a wild bootstrap).
        """
        sums = np.zeros((len(keys), _GROUPS))
        for row, key in zip(sums, keys, strict=True):
            count, mean = self.counts[key], self.tallies[key].mean
            for span in _spans(count):
                offsets = (self._values(key, *span) - mean) / math.sqrt(count * (count - 1))
                row += np.bincount(np.arange(*span) % _GROUPS, offsets, _GROUPS)
        return sums @ np.random.default_rng(0).normal(size=(_GROUPS, draws))

    def difference(self, key: str, other: str, tail: float = TAIL) -> Estimate:
        """How much higher the response is in one trial than in another, episode by episode."""
        if key == other:
            return Estimate(0.0, 0.0, 0.0, 0.0, self.counts[key])
        if (pair := (key, other, self.counts[key], self.counts[other])) not in self._pairs:
            spans = _spans(min(pair[2:]))
            gaps = (self._values(key, *span) - self._values(other, *span) for span in spans)
            self._pairs[pair] = Tally(gaps)
        return self._pairs[pair].estimate(_gaps(self._support([key, other])), tail)

    def mean_gain(self, keys: Sequence[str], baselines: Sequence[str]) -> Estimate | None:
        """The mean of several paired differences, each over all the episodes that it has."""
        counts = [min(self.counts[a], self.counts[b]) for a, b in zip(keys, baselines, strict=True)]
        weights = np.repeat([[1 / len(keys), -1 / len(keys)]], len(keys), axis=1)
        return self._sums([*keys, *baselines], counts * 2, weights)[0]

    def contrasts(self, keys: Sequence[str], weights: np.ndarray) -> list[Estimate | None]:
        """A weighted sum of trials for each row: over all episodes, or the shared ones if surer."""
        counts = [self.counts[key] for key in keys]
        choices = dict.fromkeys((tuple(counts), (min(counts),) * len(keys)))
        found = zip(*(self._sums(keys, used, weights) for used in choices), strict=True)
        return [min(filter(None, sums), key=lambda e: e.margin, default=None) for sums in found]

    def _sums(
        self, keys: Sequence[str], counts: Sequence[int], weights: np.ndarray
    ) -> list[Estimate | None]:
        """Weighted sums of means, each mean of a trial's first so many episodes.

        The trials have common random numbers, so the error is judged from what each episode number
        adds to a whole sum. None where the weights cancel, as a script's do over budgets.
        """
        terms: dict[tuple[str, int], np.ndarray] = {}
        for term, column in zip(zip(keys, counts, strict=True), weights.T, strict=True):
            terms[term] = terms.get(term, 0) + column
        means = {(key, count): self._mean_of(key, count) for key, count in terms}
        table = np.array(list(terms.values()))  # [term, sum]
        wholes, most = np.array(list(means.values())) @ table, max(counts)
        tallies = [Tally() for _ in wholes]
        for start, stop in _spans(most):
            shares = np.tile(wholes[:, None], stop - start)
            for (key, count), column in terms.items():
                if start < count:
                    offsets = self._values(key, start, min(stop, count)) - means[key, count]
                    shares[:, : len(offsets)] += np.outer(column * most / count, offsets)
            for tally, row in zip(tallies, shares, strict=True):
                tally.add(row)
        support = self._support(keys)
        found: list[Estimate | None] = []
        for tally, weight in zip(tallies, table.clip(0).sum(axis=0).tolist(), strict=True):
            found.append(tally.estimate(_gaps(support, weight)) if weight > 1e-9 else None)
        return found

    def _mean_of(self, key: str, count: int) -> float:
        if count == self.counts[key]:
            return self.tallies[key].mean
        return Tally(self._values(key, *span) for span in _spans(count)).mean
