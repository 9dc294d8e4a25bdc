"""Finding two choices that pay only together, in runs of random plans."""

import math

import numpy as np

from mcts_server.native import jit

_FEWEST = 8  # runs with both choices

MOST_WATCHED = 1024  # choices: the tables have a cell for each two


class Pairs:
    """What the model failed to predict, summed over the runs that had each two of some choices."""

    def __init__(self, watched: np.ndarray, part: np.ndarray) -> None:
        self._watched = watched[np.argsort(part[watched], kind="stable")]
        self._parts, self._starts, self._sizes = np.unique(
            part[self._watched], return_index=True, return_counts=True
        )
        self._sums = np.zeros((len(watched), len(watched)))
        self._counts = np.zeros((len(watched), len(watched)))
        self._drawn = np.zeros((0, 0), np.int64)  # [run, part] places in `watched`
        self._squares = 0.0
        self._runs = 0

    def __len__(self) -> int:
        return len(self._watched)

    def draw(self, plan: np.ndarray, runs: int, rng: np.random.Generator) -> np.ndarray:
        """Variants of `plan` in which each part that has watched choices takes one at random."""
        shares = rng.random((runs, len(self._parts)))
        self._drawn = self._starts + (shares * self._sizes).astype(np.int64)
        variants = np.tile(plan, (runs, 1))
        variants[:, self._parts] = self._watched[self._drawn]
        return variants

    def learn(self, errors: np.ndarray) -> tuple[int, int, float] | None:
        """Take the errors of the last draw. Return a pair that stands out, with its bonus."""
        self._runs += len(errors)
        self._squares += np.sum(errors**2)
        first, second, score, bonus = _strongest(self._sums, self._counts, self._drawn, errors)
        tests = 20 * len(self._watched) ** 2 / 2  # every pair, in round after round
        if score**2 <= 2 * math.log(1 + tests) * self._squares / self._runs:
            return None
        self._counts[first, second] = -math.inf  # never again
        return self._watched[first], self._watched[second], bonus


@jit
def _strongest(
    sums: np.ndarray, counts: np.ndarray, drawn: np.ndarray, errors: np.ndarray
) -> tuple[int, int, float, float]:
    """Add runs to the tables. Return the two choices whose interaction is surest to be positive.

    With them come its ratio to its standard error, for errors of variance 1, and its size.
    """
    for run in range(len(drawn)):
        for i in range(drawn.shape[1]):
            for j in range(i, drawn.shape[1]):
                sums[drawn[run, i], drawn[run, j]] += errors[run]
                counts[drawn[run, i], drawn[run, j]] += 1
    best = 0, 0, 0.0, 0.0
    for a in range(len(sums)):
        for b in range(a + 1, len(sums)):
            both = counts[a, b]
            if sums[a, b] > 0 and _FEWEST <= both < min(counts[a, a], counts[b, b]):
                of_a, of_b = both / counts[a, a], both / counts[b, b]
                excess = sums[a, b] - of_a * sums[a, a] - of_b * sums[b, b]
                weight = both * (1 - of_a) * (1 - of_b)
                if excess > 0 and excess**2 > best[2] ** 2 * weight:
                    best = a, b, excess / math.sqrt(weight), excess / weight
    return best
