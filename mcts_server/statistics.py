"""Means with 95% intervals, in constant memory."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.025  # the chance of a miss on each side of an interval

Bounds = tuple[float, float]
UNBOUNDED: Bounds = -math.inf, math.inf


class Chance(IntEnum):
    """Why one run may differ from the next."""

    NONE = 0
    AGENT = 1  # only by the choices of a search, or of a plugin's policy
    SIMULATOR = 2  # it drew a random number, or one of its scripts did


@dataclass(frozen=True)
class Estimate:
    """A mean and its interval, which has no ends if nothing shows how far off the mean may be."""

    mean: float
    low: float
    high: float
    stderr: float
    count: int
    guessed: bool = field(default=False, kw_only=True)  # no stated range bounds what was not seen

    @classmethod
    def of(cls, mean: float, stderr: float, count: int, tail: float = TAIL) -> "Estimate":
        """Student's interval, for a mean whose values are no longer at hand."""
        margin = _student(count, tail) * stderr if count > 1 else math.inf
        return cls(mean, mean - margin, mean + margin, stderr, count)

    @classmethod
    def from_json(cls, ends: Mapping[str, Any]) -> "Estimate":
        """As much of an estimate as `json` keeps."""
        low, high = (ends[end] for end in ("low", "high"))
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        return cls(ends["mean"], low, high, math.nan, ends.get("runs", 0))

    @property
    def clear(self) -> bool:
        """Whether the interval excludes zero."""
        return self.low > 0 or self.high < 0

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2

    def plus(self, other: "Estimate") -> "Estimate":
        """The sum of this and an independent estimate."""
        mean = self.mean + other.mean
        low = mean - math.hypot(self.mean - self.low, other.mean - other.low)
        high = mean + math.hypot(self.high - self.mean, other.high - other.mean)
        return Estimate(mean, low, high, math.hypot(self.stderr, other.stderr), self.count)

    def __format__(self, sign: str) -> str:
        """Shows the digits that the interval supports. The format `+` suits a difference."""
        if self.low == -math.inf and self.count > 1:
            return f"{self.mean:{sign}.6g} (in every run)"
        if self.high == math.inf and self.low > -math.inf:
            return f"{self.mean:{sign}.3g} (at least {self.low:{sign}.3g})"
        if not 1e-9 * abs(self.mean) < self.margin < math.inf:
            return f"{self.mean:{sign}.6g}"
        places = max(0, 1 - math.floor(math.log10(self.margin)))
        mean, low, high = (f"{x:{sign}z,.{places}f}" for x in (self.mean, self.low, self.high))
        return f"{mean} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)

    def json(self) -> dict[str, float | None]:
        """The mean and the ends, with null for an end that is missing."""
        ends = {"mean": self.mean, "low": self.low, "high": self.high}
        return {name: value if math.isfinite(value) else None for name, value in ends.items()}


@lru_cache(256)
def _student(count: int, tail: float) -> float:
    """The quantile of Student's distribution that leaves `tail` above it."""
    if count < 100:
        from scipy.special import stdtrit  # slow to import, and most commands have more runs

        return float(stdtrit(count - 1, 1 - tail))
    z = NormalDist().inv_cdf(1 - tail)
    series = (  # Abramowitz and Stegun, 26.7.5
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / (count - 1) ** power for power, term in enumerate(series, 1))


class Support(NamedTuple):
    """Where an outcome may lie that no run has shown."""

    least: float
    most: float
    stated: bool = True  # or else it is only a guess, from the outcomes that were seen

    @property
    def differences(self) -> "Support":
        """The same, for one value less another."""
        return Support(self.least - self.most, self.most - self.least, self.stated)

    def allow_for(self, found: Estimate, tail: float = TAIL, ties: float = 1.0) -> Estimate:
        """An estimate whose interval allows for an outcome that is too rare to have been seen.

        A guess counts only as far as one outcome is the rule, which the share of `ties` shows.
        """
        mean, unseen = found.mean, (1 - tail ** (1 / found.count)) * (1.0 if self.stated else ties)
        low = min(found.low, mean - unseen * (mean - self.least))
        high = max(found.high, mean + unseen * (self.most - mean))
        if self.stated:
            low, high = max(low, min(self.least, mean)), min(high, max(self.most, mean))
        return replace(found, low=low, high=high, guessed=not self.stated or math.isinf(high))


class Tally:
    """The first three moments and the range of a stream of numbers."""

    def __init__(self, values: Iterable[np.ndarray] = ()) -> None:
        self.count, self.least, self.most = 0, math.inf, -math.inf
        self._origin = 0.0  # sums are taken about a first guess of the mean, to keep their digits
        self._sums = np.zeros(3)
        self._pairs = self._ties = 0  # of neighbouring numbers
        for block in values:
            self.add(block)

    def add(self, values: np.ndarray) -> None:
        """Take in some more numbers."""
        if not len(values):
            return
        if self.count == 0:
            self._origin = float(np.clip(values.mean(), values.min(), values.max()))
        offsets = values - self._origin
        squares = offsets * offsets
        self._sums += offsets.sum(), squares.sum(), (squares * offsets).sum()
        self.count += len(values)
        self._pairs += len(values) - 1
        self._ties += int(np.count_nonzero(values[1:] == values[:-1]))
        self.least = min(self.least, float(values.min()))
        self.most = max(self.most, float(values.max()))

    @property
    def mean(self) -> float:
        """Of the numbers so far."""
        return self._origin + float(self._sums[0] / self.count)

    @property
    def varies(self) -> bool:
        """Whether the numbers differ by more than rounding."""
        return differ(self.least, self.most)

    def estimate(self, support: Support | None = None, tail: float = TAIL) -> Estimate:
        """The mean, with an interval that misses on each side with chance `tail`.

        Student's interval is too short on the side of a rare outcome. So, as in Wilson's interval
        for a proportion, the variance is taken at the mean under test, along the slope that the
        third moment gives. No side is shorter than a standard error, since an outcome that was seen
        once may be far rarer than that. One in the `support` may not have been seen at all.
        """
        n = self.count
        first, second, third = (self._sums / n).tolist()
        mean = self.mean
        if n < 2:
            return Estimate(mean, -math.inf, math.inf, math.inf, n)
        variance = max(second - first**2, 0.0)
        slope = (third - 3 * first * second + 2 * first**3) / variance if variance else 0.0
        stderr, t = math.sqrt(variance / (n - 1)), _student(n, tail)
        shift = t * t * slope / (2 * (n + t * t))
        half = math.hypot(t * stderr, shift)
        low, high = mean - max(half - shift, stderr), mean + max(half + shift, stderr)
        found = Estimate(mean, low, high, stderr, n)
        ties = self._ties / max(self._pairs, 1) if self.varies else 1.0
        return support.allow_for(found, tail, ties) if support else found


def least_stderr(width: float, count: int) -> float:
    """Of a mean of values that may lie `width` apart, however alike they have been so far.

    Two such errors reach as far as an outcome that was missed, whose chance may be 3.7 / count.
    """
    return 2 * width / (count + 2)


def differ(least: float, most: float) -> bool:
    """Whether two numbers do so by more than rounding."""
    return not math.isclose(least, most, rel_tol=1e-9, abs_tol=1e-15)


def estimate(values: ArrayLike, bounds: Bounds | None = None, tail: float = TAIL) -> Estimate:
    """The mean of independent values, or of paired differences, with its 95% interval."""
    return Tally([np.asarray(values, float)]).estimate(bounds and Support(*bounds), tail)


def proportion(successes: float, count: int) -> Estimate:
    """A share of independent trials, with Wilson's interval."""
    share, z = successes / count, NormalDist().inv_cdf(1 - TAIL)
    variance = share * (1 - share) / count
    weight = z * z / count
    centre = (share + weight / 2) / (1 + weight)
    margin = z * math.sqrt(variance + weight / (4 * count)) / (1 + weight)
    low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
    return Estimate(share, low, high, math.sqrt(variance), count)


def ratio(above: Estimate, below: Estimate, total: Estimate) -> Estimate:
    """The ratio of two means, of values that are never negative.

    `total` is the mean of their sum, which gives their correlation. The interval is Fieller's, made
    from the ends of their own intervals so as to keep their skew (Donner and Zou's MOVER). It has
    no upper end unless the mean `below` is clearly above zero.
    """
    x, y = above.mean, below.mean
    if above.count < 2:
        return Estimate.of(x / y, math.inf, above.count)
    covariance = (total.stderr**2 - above.stderr**2 - below.stderr**2) / 2
    correlation = covariance / (above.stderr * below.stderr or math.inf)

    def least(x: float, fall: float, y: float, rise: float) -> float:
        """The lower end for x / y: the lesser root of a r² - 2 b r + c."""
        a, b, c = y * y - rise * rise, x * y - correlation * fall * rise, x * x - fall * fall
        return c / (b + math.sqrt(max(b * b - a * c, 0.0))) if c > 0 else 0.0

    low = least(x, x - above.low, y, below.high - y)
    inverse = least(y, y - below.low, x, above.high - x) if above.high else math.inf
    variance = above.stderr**2 - 2 * x / y * covariance + (x / y * below.stderr) ** 2
    high, stderr = 1 / inverse if inverse else math.inf, math.sqrt(max(variance, 0.0)) / y
    low, high, guessed = min(low, x / y), max(high, x / y), above.guessed or below.guessed
    return Estimate(x / y, low, high, stderr, above.count, guessed=guessed)


def seeds(seed: int, purpose: int, start: int, stop: int) -> np.ndarray:
    """The seeds of replications `start` to `stop`, each fixed by its number alone."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(purpose,)))
    # 53 bits, which a double holds, so that a simulator in any language can take them.
    return (stream.advance(start).random_raw(stop - start) >> np.uint64(11)).astype(np.int64)
