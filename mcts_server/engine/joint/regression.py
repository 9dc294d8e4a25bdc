"""Bayesian linear regression of returns on sparse features, within blocks of runs on one seed."""

from typing import NamedTuple

import numpy as np

from mcts_server.native import jit

# A fit starts from the last one. Its steps, times the entries of its matrix, come to about _EFFORT.
_EFFORT, _FEWEST_STEPS, _MOST_STEPS = 600_000, 5, 12
_PSEUDO = 8.0  # the weight, in observations, of the first guess at a variance
_GUESS = 0.15  # how much of the mean square of a change's gain is at first put down to its effect


class Rows(NamedTuple):
    """Runs, as the rows of a sparse matrix. Each block opens with a run that changes nothing."""

    sizes: np.ndarray  # [run] how many entries it has
    features: np.ndarray  # [entry]
    values: np.ndarray  # [entry]
    changes: np.ndarray  # [run] how many parts it changed
    trust: np.ndarray  # [run] a factor on its weight, such as the number of seeds that it averages
    opens: np.ndarray  # [run] whether it opens a block
    gains: np.ndarray  # [run] its return, less that of the run that opened its block

    def weights(self, power: float) -> np.ndarray:
        """The weight of each run, if variance grows with this power of its changes."""
        return self.trust * (self.changes + 1.0) ** -power

    def newest(self, runs: int) -> "Rows":
        """The last whole blocks that have at least this many runs."""
        first = np.flatnonzero(self.opens[: max(len(self.opens) - runs, 0) + 1])[-1]
        entry = self.sizes[:first].sum()
        by_run = (column[first:] for column in self[3:])
        return Rows(self.sizes[first:], self.features[entry:], self.values[entry:], *by_run)


class Regression:
    """Each coefficient has a normal prior, with one variance for each kind of feature.

    Those variances and the noise's are fitted by MacKay's rule ("Bayesian Interpolation"), and
    `shares` is the first guess at their ratios. Nothing here depends on the units of the returns.
    """

    def __init__(self, shares: np.ndarray, rng: np.random.Generator) -> None:
        self._shares, self._rng = shares, rng
        self._rows: Rows | None = None
        self._spreads = shares.copy()  # [kind] the prior variance
        self._scale = 0.0  # the mean square of a change's gain; 0 until one has been seen
        self._noise = 0.0  # the variance of a run of weight 1, given the true coefficients
        self._error = 0.0  # the same, given the fitted ones
        self._kinds = np.zeros(0, np.int64)
        self._priors = np.zeros(0)  # the prior mean, in standard deviations of the first kind
        self._guesses = np.zeros(0)  # see `add_guess`
        self._probe = np.zeros(0)  # random signs, for Hutchinson's estimate of a trace
        self._probed = np.zeros(0)
        self.mean = np.zeros(0)
        self.variance = np.zeros(0)

    @property
    def flat(self) -> bool:
        """Whether no change has yet made any difference."""
        return not self._scale

    @property
    def error(self) -> float:
        """The mean square by which the gain of one run has lately been mispredicted."""
        return self._error

    @property
    def unit(self) -> float:
        """The prior standard deviation of the first kind of feature."""
        return float(np.sqrt(self._spreads[0]))

    def add_features(self, kinds: np.ndarray, prior: float = 0.0) -> np.ndarray:
        """Make features of these kinds with a prior mean of `prior` units; return their numbers."""
        count = len(kinds)
        self._kinds = np.append(self._kinds, kinds)
        self._priors = np.append(self._priors, np.full(count, prior))
        self._guesses = np.append(self._guesses, np.zeros(count))
        self._probe = np.append(self._probe, self._rng.choice([-1.0, 1.0], count))
        self._probed = np.append(self._probed, np.zeros(count))
        self.mean = np.append(self.mean, np.full(count, prior * self.unit))
        self.variance = np.append(self.variance, self._spreads[kinds])
        return np.arange(len(self.mean) - count, len(self.mean))

    def add_guess(self, guess: float) -> int:
        """Make a feature whose prior mean and standard deviation are `guess`; return its number."""
        (feature,) = self.add_features(np.zeros(1, np.int64))
        self._guesses[feature] = self.mean[feature] = guess
        self.variance[feature] = guess**2
        return int(feature)

    def predict(self, rows: Rows) -> np.ndarray:
        """The expected gain of each run."""
        run = np.repeat(np.arange(len(rows.sizes)), rows.sizes)
        terms = rows.values * self.mean[rows.features]
        return np.bincount(run, terms, len(rows.sizes)) * (not self.flat)

    def learn(self, new: Rows, power: float, memory: int) -> None:
        """Fit again with more runs, and keep about `memory`. See `Rows.weights`."""
        errors = (new.gains - self.predict(new)) ** 2 * new.weights(power)
        count = len(errors) - new.opens.sum()
        share = count / (count + 16) if self._scale else 1.0
        self._error += share * (errors.sum() / count - self._error)
        rows = Rows(*map(np.concatenate, zip(self._rows, new, strict=True))) if self._rows else new
        self._rows = rows = rows.newest(memory)
        squares = rows.gains**2 * rows.trust / np.maximum(rows.changes, 1)
        scale = squares[~rows.opens].mean()
        if not scale:
            return
        if scale > 100 * self._scale:  # the first difference, or the first that is not rounding
            self._spreads, self._noise = self._shares * scale * _GUESS, scale / 2
            self.mean, self._probed = self._priors * self.unit, np.zeros(len(self.mean))
        self._scale = scale
        self._fit(rows, rows.weights(power))

    def _fit(self, rows: Rows, weights: np.ndarray) -> None:
        spread, prior = self._spread(), self._priors * self.unit + self._guesses
        probe = self._probe / np.sqrt(spread)
        squares = rows.values**2 * np.repeat(weights, rows.sizes)
        information = np.bincount(rows.features, squares, len(prior))
        solution = np.array([self.mean, self._probed])
        misfit = _solve(
            rows,
            weights,
            self._noise / spread,
            information,
            self._noise * np.array([prior / spread, probe]),
            solution,
        )
        self.mean, self._probed = solution

        # How many coefficients of each kind the runs have settled, at most as if none overlapped.
        most = self._by_kind(information / (information + self._noise / spread))
        settled = np.clip(self._by_kind(1 - probe * self._probed), most / 5, most)
        squares = self._by_kind((self.mean - prior) ** 2)
        guess = _GUESS * min(self._scale, self._error)
        pooled = (np.sum(squares / self._shares) + _PSEUDO * guess) / (settled.sum() + _PSEUDO)
        self._spreads = (squares + _PSEUDO * pooled * self._shares) / (settled + _PSEUDO)
        free = max(np.sum(~rows.opens) - settled.sum(), 0)
        noise = (misfit + _PSEUDO * self._error / 2) / (free + _PSEUDO)
        self._noise = max(noise, 1e-4 * self._scale)
        self._spreads = np.maximum(self._spreads, 1e-6 * self._scale)
        noise = max(self._noise, self._error / 2)  # the doubt about other coefficients is noise too
        self.variance = 1 / (1 / self._spread() + information / noise)

    def _spread(self) -> np.ndarray:
        return np.where(self._guesses, self._guesses**2, self._spreads[self._kinds])

    def _by_kind(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._kinds, values * (self._guesses == 0), len(self._shares))


def _solve(
    rows: Rows,
    weights: np.ndarray,
    ridge: np.ndarray,
    information: np.ndarray,
    pull: np.ndarray,
    x: np.ndarray,
) -> float:
    """Improve the two rows of `x` by conjugate gradients, and return the first's squared error.

    With A the features and W the weights, they solve (A'WA + ridge) x = pull + (A'W gains, 0).
    """
    blocks = np.append(np.flatnonzero(rows.opens), len(weights))
    matrix = np.append(0, rows.sizes.cumsum()), rows.features, rows.values, blocks, weights
    out, zeros = np.empty_like(x), np.zeros(len(weights))
    scale = 1 / (ridge + information)
    _gradient(*matrix, rows.gains, x, out)
    residual = out + pull - ridge * x
    direction = scale * residual
    size = np.sum(residual * direction, 1, keepdims=True)
    for _ in range(min(max(_EFFORT // (1 + len(rows.values)), _FEWEST_STEPS), _MOST_STEPS)):
        if not size.all():
            break
        _gradient(*matrix, zeros, direction, out)
        curved = ridge * direction - out
        step = size / (direction * curved).sum(1, keepdims=True)
        x += step * direction
        residual -= step * curved
        scaled = scale * residual
        before, size = size, (scaled * residual).sum(1, keepdims=True)
        direction = scaled + size / before * direction
    return _gradient(*matrix, rows.gains, x, out)


@jit
def _gradient(
    starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    blocks: np.ndarray,
    weights: np.ndarray,
    gains: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
) -> float:
    """Set `out` to A'W((gains, 0) - Ax), each block less its mean. Return the squared error."""
    left, misfit = np.empty((2, len(gains))), 0.0
    for feature in range(out.shape[1]):
        out[0, feature] = out[1, feature] = 0.0
    for block in range(len(blocks) - 1):
        total = first_sum = second_sum = 0.0
        for run in range(blocks[block], blocks[block + 1]):
            first, second = gains[run], 0.0
            for entry in range(starts[run], starts[run + 1]):
                first -= values[entry] * x[0, features[entry]]
                second -= values[entry] * x[1, features[entry]]
            left[0, run], left[1, run] = first, second
            total += weights[run]
            first_sum += weights[run] * first
            second_sum += weights[run] * second
        for run in range(blocks[block], blocks[block + 1]):
            first = weights[run] * (left[0, run] - first_sum / total)
            second = weights[run] * (left[1, run] - second_sum / total)
            misfit += first**2 / weights[run]
            for entry in range(starts[run], starts[run + 1]):
                out[0, features[entry]] += values[entry] * first
                out[1, features[entry]] += values[entry] * second
    return misfit
