"""What a caller may ask of a search, and how it follows one."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.validation import check_names, whole_number

ALGORITHMS = ("auto", "uct", "kspo", "ispo", "isuct")
DEFAULT_ITERATIONS = 10_000
LENT_ITERATIONS = 100  # each is a run of the caller's simulator

_MOST_VISITS = 2**31 - 1
_WHOLE = {
    "iterations": (1, _MOST_VISITS),
    "max_nodes": (1, limits.TREE_NODES),
    "seed": (0, 2**64 - 1),
    "threads": (1, limits.THREADS),
    "k": (1, 1_000_000),
    "prune": (1, _MOST_VISITS),
    "lookahead": (1, _MOST_VISITS),
}


@dataclass(frozen=True)
class Options:
    """The settings of a search. It stops at the first of its budgets to run out."""

    algorithm: str = "auto"
    iterations: int | None = None
    seconds: float | None = None
    max_nodes: int | None = None
    seed: int | None = None
    threads: int = 1
    exploration: float | None = None  # Cp, on returns scaled to [0, 1]
    k: int = 3  # states that a chance node of kspo draws
    prune: int | None = None  # keep only this many actions, those with the highest `prior`
    bias: float = 0.0  # weight of `prior` in selection
    lookahead: int | None = None  # decisions to look ahead; it never ends an episode
    stop_early: bool = False  # end the search once the choice is clear

    def __post_init__(self) -> None:
        if isinstance(self.algorithm, str) and self.algorithm not in ALGORITHMS:
            raise unknown("algorithm", self.algorithm, ALGORITHMS)
        for name, (low, high) in _WHOLE.items():
            if (value := getattr(self, name)) is not getattr(Options, name):
                object.__setattr__(self, name, whole_number(name, value, low, high))
        for name in ("seconds", "exploration", "bias"):
            value = getattr(self, name)
            if value is None and name != "bias":
                continue
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{name} must be a finite number, not negative, not {value!r}")
            object.__setattr__(self, name, float(value))
        if not isinstance(self.stop_early, bool):
            raise InputError(f"stop_early must be true or false, not {self.stop_early!r}")
        if self.seconds == 0:
            raise InputError("seconds must be above 0")

    def seeded(self) -> "Options":
        """These options with a seed, drawn if there was none (small enough for any JSON reader)."""
        return self if self.seed is not None else replace(self, seed=secrets.randbits(53))

    def for_lent(self) -> "Options":
        """These options with a lent simulator's default budget, if they have none."""
        unset = (self.iterations, self.seconds, self.max_nodes) == (None, None, None)
        return replace(self, iterations=LENT_ITERATIONS) if unset else self

    @property
    def most_iterations(self) -> int:
        """The iteration budget in force."""
        if self.iterations is None and self.seconds is None:
            return max(DEFAULT_ITERATIONS, 10 * (self.max_nodes or 0))  # a small tree never fills
        return self.iterations or _MOST_VISITS


OPTION_NAMES = frozenset(Options.__annotations__)


def read_options(options: dict[str, Any]) -> Options:
    """Keyword arguments as seeded options."""
    check_names("option", options, OPTION_NAMES)
    return Options(**options).seeded()


@dataclass(frozen=True)
class Progress:
    """How far a piece of work has come."""

    done: int  # iterations, episodes or states
    fraction: float  # of the budget
    seconds: float

    @property
    def seconds_left(self) -> float | None:
        """The expected time to the end, once there is something to judge by."""
        return self.seconds * (1 - self.fraction) / self.fraction if self.fraction > 0 else None


Watch = Callable[[Progress], bool | None]
"""Called about every 20 ms of work. Returning true stops the work with its best answer so far."""
