"""What a simulator must offer. `docs/simulators.md` lists the optional members."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from random import Random
from typing import Any, NamedTuple, Protocol

from mcts_server import limits
from mcts_server.errors import InputError, SimulatorError

_NEGLIGIBLE = 1e-6  # a discounted run is followed until rewards count for this little


class Simulator(Protocol):
    """A model whose states can be kept and stepped from again."""

    def initial_state(self, rng: Random) -> Any:
        """A world consistent with what is known now."""

    def actions(self, state: Any) -> Sequence[Hashable]:
        """The legal actions; none when the run is over."""

    def step(self, state: Any, action: Any, rng: Random) -> tuple[Any, Any]:
        """The next state and the reward. `state` is left unchanged."""


class Turn(NamedTuple):
    """A decision point of a simulator that can only be restarted. Its values are JSON values."""

    actions: Sequence[Any]  # none when the run is over
    reward: float = 0.0  # earned since the turn before
    observation: Any = None
    default: Any = None  # the simulator's own scripted choice


class Restartable(Protocol):
    """A model that runs only forwards. It may also offer `reseed(seed)`."""

    def reset(self, seed: int) -> Turn:
        """Run from the start to the first decision."""

    def step(self, action: Any) -> Turn:
        """Run to the next decision."""


class Decider(Protocol):
    """What an event-driven simulator asks at each decision."""

    def choose(self, turn: Turn) -> Any:
        """The action to take. A turn without actions only reports its reward."""


class EventDriven(Protocol):
    """A model that owns its event loop. It may also offer `reseed(seed)`."""

    def run(self, seed: int, decider: Decider) -> Turn | float | None:
        """Run from the start to the end, and return any last reward."""


@dataclass(frozen=True)
class Replay:
    """The point of a run that a seed and a list of decisions reach."""

    simulator: Restartable | EventDriven
    seed: int
    history: Sequence[Any] = ()
    decisions: int | None = None  # search only this many, and leave the rest to `Turn.default`
    hindsight: bool = False  # search the one future that `seed` fixes
    copies: Sequence[Restartable | EventDriven] = ()  # more instances, to run in parallel

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not -(2**63) <= int(self.seed) < 2**64:
            raise InputError(f"a Replay's seed must be a 64-bit whole number, not {self.seed!r}")
        if self.decisions is not None and not (
            isinstance(self.decisions, int) and self.decisions > 0
        ):
            raise InputError(f"decisions must be a whole number above 0, not {self.decisions!r}")
        if isinstance(self.history, str):
            raise InputError(f"history is a list of actions: write [{self.history!r}]")
        object.__setattr__(self, "history", tuple(self.history))


def lookahead(simulator: Any) -> tuple[float, int]:
    """A simulator's discount, and the most steps to look ahead (0 for no limit)."""
    discount = getattr(simulator, "discount", 1.0)
    horizon = getattr(simulator, "horizon", None)
    if not isinstance(discount, Real) or not 0 <= float(discount) <= 1:
        raise SimulatorError(f"discount must be a number from 0 to 1, not {discount!r}")
    if horizon is not None and not (isinstance(horizon, Integral) and int(horizon) >= 1):
        raise SimulatorError(f"horizon must be a whole number above 0, not {horizon!r}")
    if horizon is None and discount < 1:
        fading = math.log(_NEGLIGIBLE) / math.log(discount) if discount else 1
        horizon = min(math.ceil(fading), limits.STEPS)
    return float(discount), int(horizon or 0)
