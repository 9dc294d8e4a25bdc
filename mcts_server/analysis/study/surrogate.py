"""A Gaussian process whose variance can be divided between the factors in closed form.

Its kernel is a product over the factors of 1 + Σ λ b(x) b(x'), where the b are orthonormal and of
mean zero over that factor's values in the design. So it is a polynomial chaos expansion with every
interaction in it. How large each factor's λ are, and how fast they fall with the degree, is fitted.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize

_DEGREES = 32  # basis functions of one factor
_TUNING_POINTS = 300  # a step of the tuning takes time as their cube
_PRIOR_TERMS = 256  # random products, whose sum is a draw from the prior
_FLOOR = 1e-5  # of the prior's variance: the least standard deviation of the nugget


class Basis(NamedTuple):
    """The functions of one factor."""

    values: np.ndarray  # [point, function]
    degrees: np.ndarray  # [function]

    @classmethod
    def of(cls, levels: np.ndarray, ordered: bool) -> "Basis":
        """Polynomials in the rank of each point's level, or contrasts if levels have no order."""
        counts = np.bincount(levels)
        size = min(len(counts) - 1, _DEGREES)
        if ordered:
            ranks = (counts.cumsum() - counts / 2) / len(levels)
            raw = np.polynomial.legendre.legvander(2 * ranks[levels] - 1, size)
        else:
            raw = np.column_stack([np.ones(len(levels)), levels[:, None] == np.arange(size)])
        values = np.linalg.qr(raw).Q[:, 1:] * math.sqrt(len(levels))
        return cls(values, np.arange(1, size + 1) if ordered else np.ones(size))


class Kernel(NamedTuple):
    """The prior of a response whose variance is about 1."""

    scale: float
    nugget: float  # the variance of what is too rough for it
    spectra: Sequence[np.ndarray]  # the λ of each factor

    @classmethod
    def of(cls, logs: np.ndarray, bases: Sequence[Basis]) -> "Kernel":
        """From the logarithms of the scale, the nugget, and each factor's size and decay.

        Rounding errs in a surrogate's variances by the prior's variance squared, over the nugget.
        A floor under the nugget bounds that, and so turns the tuning from a vast prior.
        """
        scale, nugget, *rest = np.exp(logs)
        parts = zip(bases, rest[::2], rest[1::2], strict=True)
        spectra = [size * b.degrees**-decay for b, size, decay in parts]
        floor = (_FLOOR * scale * math.prod(1 + spectrum.sum() for spectrum in spectra)) ** 2
        return cls(scale, nugget + floor, spectra)

    def parts(self, bases: Sequence[Basis], points: np.ndarray) -> Iterable[np.ndarray]:
        """Each factor's term of the product, between these points."""
        for basis, spectrum in zip(bases, self.spectra, strict=True):
            yield 1 + (basis.values[points] * spectrum) @ basis.values[points].T


def tune(bases: Sequence[Basis], means: np.ndarray, noise: np.ndarray, seen: np.ndarray) -> Kernel:
    """The most probable kernel, given the means at the points `seen` and their variances."""
    seen = seen[:_TUNING_POINTS]
    means, noise = means[seen], noise[seen]
    # A weak normal prior on each logarithm, without which a few points would be fitted by luck.
    usual = np.log([1, 0.01, *(0.3 / len(bases), 3) * len(bases)])
    spread = np.array([2, 4, *(3, 0.5) * len(bases)])

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Rasmussen and Williams, "Gaussian Processes for Machine Learning", (5.8) and (5.9)."""
        kernel = Kernel.of(logs, bases)
        parts = list(kernel.parts(bases, seen))
        prior = kernel.scale * math.prod(parts)
        root, failed = linalg.lapack.dpotrf(prior + np.diag(noise + kernel.nugget), lower=True)
        if failed:
            return 1e9, np.zeros(len(logs))
        lower = linalg.lapack.dpotri(root, lower=True)[0]
        inverse = lower + np.tril(lower, -1).T
        weights = inverse @ means
        slope = (inverse - np.outer(weights, weights)) / 2  # of the cost, by each covariance
        weighted = slope * prior
        rough = np.exp(logs[1])
        by_floor = 2 * np.trace(slope) * (kernel.nugget - rough)
        slopes = [weighted.sum() + by_floor, np.trace(slope) * rough]
        decays = np.exp(logs[3::2])
        for basis, spectrum, part, decay in zip(bases, kernel.spectra, parts, decays, strict=True):
            values = basis.values[seen]
            each = spectrum * (values * ((weighted / part) @ values)).sum(axis=0)
            each += by_floor * spectrum / (1 + spectrum.sum())
            slopes += [each.sum(), -decay * each @ np.log(basis.degrees)]
        odd = (logs - usual) / spread
        misfit = means @ weights / 2 + np.log(root.diagonal()).sum()
        return misfit + odd @ odd / 2, np.array(slopes) + odd / spread

    bounds = optimize.Bounds(np.maximum(usual - 3 * spread, -13), usual + 3 * spread)
    found = optimize.minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-4)
    return Kernel.of(found.x, bases)


class Surrogate:
    """The posterior mean, and then a posterior draw for each column of `errors`.

    Each is a weighted sum of terms, and a term is a product over the factors of 1 + Σ c b(x). There
    is one for each point, and the rest make a draw from the prior, which Matheron's rule corrects.
    """

    def __init__(
        self,
        kernel: Kernel,
        bases: Sequence[Basis],
        means: np.ndarray,
        noise: np.ndarray,
        errors: np.ndarray,
        seen: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._bases, self._coefficients = bases, []  # for each factor, [function, term]
        for basis, spectrum in zip(bases, kernel.spectra, strict=True):
            drawn = rng.choice([-1, 1], (_PRIOR_TERMS, len(spectrum))) * np.sqrt(spectrum)
            self._coefficients.append(np.vstack([basis.values[seen] * spectrum, drawn]).T)
        covariance, drawn = np.hsplit(self._terms(seen), [len(seen)])
        draws = errors.shape[1]
        prior = rng.normal(0, math.sqrt(kernel.scale / _PRIOR_TERMS), (_PRIOR_TERMS, draws))
        rough = rng.normal(0, math.sqrt(kernel.nugget), (len(seen), draws))
        targets = means[seen, None] + _after_zeros(errors[seen] + rough - drawn @ prior)
        covariance = covariance + np.diag(noise[seen] + kernel.nugget) / kernel.scale
        self._weights = np.vstack([np.linalg.solve(covariance, targets), _after_zeros(prior)])

    def _terms(self, points: np.ndarray) -> Any:
        pairs = zip(self._bases, self._coefficients, strict=True)
        return math.prod(1 + basis.values[points] @ table for basis, table in pairs)

    def predict(self, points: np.ndarray) -> np.ndarray:
        """The posterior mean at some points of the design."""
        return self._terms(points) @ self._weights[:, 0]

    def _moments(self, factors: Iterable[int]) -> Any:
        """The mean product of each two terms, along some factors."""
        return math.prod(1 + self._coefficients[f].T @ self._coefficients[f] for f in factors)

    @cached_property
    def _all(self) -> np.ndarray:
        return self._moments(range(len(self._bases)))

    def _variance(self, moments: np.ndarray) -> np.ndarray:
        return (self._weights * ((moments - 1) @ self._weights)).sum(axis=0)

    def within(self, *factors: int) -> np.ndarray:
        """The variance that is left when all other factors are averaged out."""
        return self._variance(self._moments(factors))

    def without(self, *factors: int) -> np.ndarray:
        """The variance that is left when these are averaged out."""
        return self._variance(self._all / self._moments(factors))


def _after_zeros(columns: np.ndarray) -> np.ndarray:
    return np.pad(columns, ((0, 0), (1, 0)))
