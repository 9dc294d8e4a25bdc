"""One random generator for compiled and plain simulators.

It is SplitMix64 (Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators"), which
costs nothing to seed. So the search can compare actions on common random numbers, step by step.
"""

import math
from functools import cache, partial
from random import Random
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, models, overload_method, register_model

from mcts_server.native.compiler import jit, specialise
from mcts_server.native.layout import StructType
from mcts_server.native.structs import data_address

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_STRATIFIED_DRAWS = 4


class _RngType(StructType):
    """The generator's fields, as a type that compiled code finds the methods on."""


register_model(_RngType)(models.OpaqueModel)
_TYPE = _RngType((("counter", types.int64), ("sample", types.int64), ("strata", types.int64)))


@jit(inline=True)
def _scramble(value: int) -> int:
    z = np.uint64(value)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@jit(inline=True)
def mix(a: int, b: int) -> int:
    """Combine two 64-bit integers into one that looks unrelated to either."""
    return _scramble(_scramble(np.int64(a) + _GOLDEN) + np.int64(b) * _GOLDEN)  # type: ignore[arg-type]


@intrinsic
def _reverse_bits(typing: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.bitreverse(values[0])


@jit(inline=True)
def _permute(bits: int, key: int) -> int:
    """A keyed permutation in which each bit depends only on those below it."""
    bits += key
    bits ^= bits * 0x6C50B47CB82F1E52
    bits *= (key >> 32) | 1
    bits ^= bits * 0x47AFE6388D22F6E6
    return bits ^ bits * 0x382F1E526C50B47C


@jit
def _stratified(rng: Any, key: int) -> int:
    """Point `rng.sample` of a shuffled, scrambled van der Corput sequence.

    See Burley, "Practical Hash-based Owen Scrambling". Each point is uniform, and the first 2ⁿ of
    them fall one into each of 2ⁿ equal intervals.
    """
    rng.strata -= 1
    if rng.strata == 0:
        rng.counter = mix(rng.counter, rng.sample)
    index = _reverse_bits(_permute(_reverse_bits(rng.sample), key))
    return _reverse_bits(_permute(index, _scramble(key ^ _GOLDEN)))


@jit(inline=True)
def reseed(rng: Any, seed: int) -> None:
    """Start the stream of `seed`."""
    rng.counter = seed
    rng.strata = 0


@jit(inline=True)
def stratify(rng: Any, seed: int, sample: int) -> None:
    """Start stream number `sample` of a family whose first draws cover [0, 1) evenly."""
    rng.counter = seed
    rng.sample = sample
    rng.strata = _STRATIFIED_DRAWS


@jit(inline=True, nogil=False)
def _random(rng: Any) -> float:
    rng.counter += _GOLDEN
    bits = _scramble(rng.counter)
    if rng.strata > 0:
        bits = _stratified(rng, bits)
    return ((bits >> 11) & (2**53 - 1)) * 2.0**-53


@overload_method(_RngType, "random", jit_options={"forceinline": True})
def _compiled_random(rng: Any) -> Any:
    def method(rng: Any) -> float:
        return _random(rng)

    return method


@overload_method(_RngType, "randrange", jit_options={"forceinline": True})
def _compiled_randrange(rng: Any, stop: Any) -> Any:
    def method(rng: Any, stop: Any) -> int:
        return int(_random(rng) * stop)

    return method


@overload_method(_RngType, "uniform")
def _compiled_uniform(rng: Any, a: Any, b: Any) -> Any:
    def method(rng: Any, a: Any, b: Any) -> Any:
        return a + (b - a) * _random(rng)

    return method


@overload_method(_RngType, "expovariate")
def _compiled_expovariate(rng: Any, lambd: Any) -> Any:
    def method(rng: Any, lambd: Any) -> Any:
        return -math.log(1.0 - _random(rng)) / lambd

    return method


@overload_method(_RngType, "gauss")
def _compiled_gauss(rng: Any, mu: Any, sigma: Any) -> Any:
    def method(rng: Any, mu: Any, sigma: Any) -> Any:
        radius = math.sqrt(-2.0 * math.log(1.0 - _random(rng)))
        return mu + sigma * radius * math.cos(math.tau * _random(rng))

    return method


def signed(seed: int) -> int:
    """The low 64 bits of `seed`, as compiled code holds them."""
    return (seed + 2**63) % 2**64 - 2**63


class Rng(Random):
    """A `random.Random` that compiled code can use too.

    There it has `random()`, `randrange(stop)`, `uniform`, `gauss` and `expovariate`.
    """

    _numba_type_: Any = _TYPE
    counter: int  # in compiled code alone: it changes with every draw
    gauss = Random.normalvariate  # the inherited one keeps a draw from one seed for the next

    def __init__(self, seed: int = 0) -> None:
        self.words = np.zeros(16, np.int64)  # wider than a cache line, which threads would share
        self._address = data_address(self.words)
        self.seed(seed)
        self.random = partial(_entry_points()[0], self._address)  # type: ignore[method-assign]
        self.random.words = self.words  # type: ignore[attr-defined]  # it may outlive `self`

    def seed(self, a: Any = 0, version: int = 2) -> None:
        self.words[0], self.words[2] = _entry_points()[1](signed(a), 0), 0

    def getstate(self) -> tuple[Any, ...]:
        return tuple(self.words[:3].tolist())

    def setstate(self, state: tuple[Any, ...]) -> None:
        self.words[:3] = state

    def getrandbits(self, k: int, /) -> int:
        bits = 0
        for _ in range(0, k, 32):
            bits = bits << 32 | int(self.random() * 2**32)
        return bits >> -k % 32

    def _randbelow(self, n: int) -> int:
        return int(self.random() * n) if n < 2**32 else self.getrandbits(n.bit_length() + 32) % n


@cache
def _entry_points() -> tuple[Any, Any]:
    return specialise(_random, Rng).entry_point, specialise(mix, 0, 0).entry_point
