"""`Replay`, by which the rest of the package is given a simulator that can only be restarted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from mcts_server.errors import InputError
from mcts_server.lending.contract import EventDriven, Restartable
from mcts_server.lending.copies import Copies
from mcts_server.lending.driver import is_restartable
from mcts_server.lending.guard import Guard
from mcts_server.lending.in_process import InProcessLender
from mcts_server.lending.protocol import Lender

if TYPE_CHECKING:
    from mcts_server.simulators.interface import Environment


@dataclass(frozen=True)
class Replay:
    """The point of a run that a seed and a list of decisions reach."""

    simulator: Any  # `Restartable`, `EventDriven`, or `Copies` of either
    seed: int
    history: Sequence[Any] = ()
    decisions: int | None = None  # search only this many, and leave the rest to `Turn.default`
    hindsight: bool = False  # search the one future that `seed` fixes. A simulator may ask too
    copies: Sequence[Restartable | EventDriven] = ()  # more instances, to run in parallel
    lookahead_time: float | None = None  # look this far ahead, by `Turn.time`

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not -(2**63) <= int(self.seed) < 2**64:
            raise InputError(f"a run's seed must be a 64-bit whole number, not {self.seed!r}")
        if self.decisions is not None and not (
            isinstance(self.decisions, int) and self.decisions > 0
        ):
            raise InputError(f"decisions must be a whole number above 0, not {self.decisions!r}")
        span = self.lookahead_time
        if span is not None and not (isinstance(span, Real) and 0 < float(span) < math.inf):
            raise InputError(f"lookahead_time must be a finite number above 0, not {span!r}")
        if isinstance(self.history, str):
            raise InputError(f"history is a list of actions: write [{self.history!r}]")
        object.__setattr__(self, "history", tuple(self.history))
        if getattr(self.simulator, "hindsight", False) is True:
            object.__setattr__(self, "hindsight", True)

    def as_environment(self, lender: Lender | None = None, given: bool = True) -> "Environment":
        """The one interface to it. Unless its point is `given`, that only shows its traits.

        With no `lender` it is for one search, which is refused if it would know its future.
        """
        from mcts_server.lending.environment import LentEnvironment  # a client needs no numba

        return LentEnvironment(
            lender or guarded_lender(self),
            self.simulator,
            (int(self.seed), tuple(self.history)),
            given=given,
            decisions=self.decisions,
            hindsight=self.hindsight,
            lookahead_time=self.lookahead_time,
        )


def lender_of(replay: Replay) -> Lender:
    """What runs a replay's jobs."""
    if not isinstance(replay, Replay):
        raise InputError("what is lent is a Replay(simulator, seed), not a bare simulator")
    if not isinstance(replay.simulator, Copies):
        return InProcessLender([replay.simulator, *replay.copies])
    if replay.copies:
        raise InputError("a Replay of Copies takes no more copies: give Copies a larger count")
    return replay.simulator


def guarded_lender(replay: Replay, seconds: float = math.inf) -> Lender:
    """The same for a search, which must not have hindsight unless it asks. See `Guard`."""
    lender, timed = lender_of(replay), bool(replay.lookahead_time)
    return lender if replay.hindsight else Guard(lender, replay.simulator, timed, seconds)


def restartable(simulator: Any) -> Any:
    """The simulator itself, or that of a `Replay`, if it can only be restarted; else None."""
    if isinstance(simulator, Replay):
        return simulator.simulator
    only_restarts = is_restartable(simulator) and not hasattr(simulator, "initial_state")
    return simulator if only_restarts else None


def any_environment(simulator: Any) -> "Environment":
    """`environment`, for work that starts its own runs, and so needs no `Replay` to name one.

    Such work makes the whole test for leaks itself, where a search plays.
    """
    from mcts_server.simulators.environment import environment

    given = isinstance(simulator, Replay)
    if not given and restartable(simulator) is not simulator:
        return environment(simulator)
    replay = simulator if given else Replay(simulator, 0)
    return replay.as_environment(lender_of(replay), given)
