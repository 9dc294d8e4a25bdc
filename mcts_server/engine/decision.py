"""The answer of a search, with the evidence for it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Option:
    """One action and the deciding player's return after it, in the simulator's units."""

    action: Any
    visits: int
    mean: float | None  # None if untried
    stderr: float | None  # None where too little has been seen to say
    exact: bool = False  # all that can follow it has been solved
    probability: float = 0.0  # how often to take it: 1 if chosen, unless that could be exploited


@dataclass(frozen=True)
class Decision:
    """What to do. Searching again with this `seed` and these `iterations` gives an equal one."""

    action: Any
    options: tuple[Option, ...]  # the chosen one first
    iterations: int
    seed: int
    parts: tuple[tuple[Option, ...], ...] = ()  # of a joint action: the options for each part
    futures: str = "sampled"  # for a `Replay`: "reseeded", "matching seeds" or "hindsight"
    exact: bool = False  # no action is better, and the mean of the chosen one is its true value
    steps: int = field(default=0, compare=False)  # simulator steps taken
    nodes: int = field(default=0, compare=False)
    seconds: float = field(default=0.0, compare=False)
    # The return and actions of the best run seen: the solution of a deterministic problem.
    best: tuple[float, tuple[Any, ...]] | None = field(default=None, compare=False, repr=False)
    tree: Any = field(default=None, compare=False, repr=False)  # the root `Node`; None once copied
