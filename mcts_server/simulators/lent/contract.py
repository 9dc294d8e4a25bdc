"""What a simulator that can only be restarted must offer. `docs/replay.md` has the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from mcts_server.errors import InputError


class Turn(NamedTuple):
    """A decision point. It holds JSON values, or numpy arrays and numbers."""

    actions: Sequence[Any]  # none when the run is over
    reward: Any = 0.0  # earned since the turn before: a number, or one for each player
    observation: Any = None  # what the player to move sees
    default: Any = None  # the simulator's own scripted choice
    value: Any = None  # an estimate of the return from here, which replaces the rollout
    priors: Sequence[float] | None = None  # one for each action; higher for a likelier one
    pending: bool = False  # some parts of a joint action have been chosen, but not all
    player: int = 0  # who is to move
    measures: Mapping[str, float] | None = None  # totals, read from the last turn of a run
    time: float | None = None  # on the simulator's clock


class Restartable(Protocol):
    """A model that runs only forwards. It may offer `reseed`, `snapshot`, `restore` and `close`."""

    def reset(self, seed: int) -> Turn:
        """Run from the start to the first decision."""

    def step(self, action: Any) -> Turn:
        """Run to the next decision."""


class Decider(Protocol):
    """What an event-driven simulator asks at each decision."""

    def choose(self, turn: Turn) -> Any:
        """The action to take. A turn without actions only reports its reward."""


class EventDriven(Protocol):
    """A model that owns its event loop. It may offer `stop`, and all that a `Restartable` may."""

    def run(self, seed: int, decider: Decider) -> Any:
        """Run from the start to the end, and return any last reward, or a last `Turn`."""


@dataclass(frozen=True)
class Replay:
    """The point of a run that a seed and a list of decisions reach."""

    simulator: Any  # `Restartable`, `EventDriven`, or `Copies` of either
    seed: int
    history: Sequence[Any] = ()
    decisions: int | None = None  # search only this many, and leave the rest to `Turn.default`
    hindsight: bool = False  # search the one future that `seed` fixes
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
