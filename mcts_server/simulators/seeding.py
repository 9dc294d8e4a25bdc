"""The random numbers of each step of a run, which every kind of simulator draws alike."""

from functools import cache
from random import Random
from typing import Any

from mcts_server.native import (
    Rng,
    jit,
    reseed,
    signed,
    specialise,
)


@jit(inline=True)
def seed_step(rng: Rng, seed: int, time: int, part: int) -> None:
    """Set the random numbers of one step of a run. Time -1 draws its world.

    They depend on nothing that was chosen, so runs that differ in a choice stay comparable after
    it: these are common random numbers.
    """
    reseed(rng, seed * 0x2545F4914F6CDD1D + time * 0x5851F42D4C957F2D + part * 0x14057B7EF767814F)


@jit(inline=True)
def seed_policy(rng: Rng, seed: int, time: int, part: int) -> None:
    """Set the random numbers that a policy draws for that step."""
    seed_step(rng, seed, time, -1 - part)


def step_rng(seed: int, time: int, part: int = 0) -> Rng:
    """A generator as `seed_step` sets it."""
    rng = Rng()
    _seeder()(rng, signed(int(seed)), time, part)
    return rng


def policy_rng(seed: int, time: int, part: int = 0) -> Rng:
    """A generator as `seed_policy` sets it."""
    return step_rng(seed, time, -1 - part)


@cache
def _seeder() -> Any:
    return specialise(seed_step, Rng, 0, 0, 0).entry_point


def uniform_index(rng: Random, count: int) -> int:
    """A random index below `count`. In integers, since the count is the last thing to be known."""
    return int(rng.random() * 2.0**32) * count >> 32


draw_index = jit(inline=True)(uniform_index)
