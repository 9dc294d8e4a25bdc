"""What a simulator must offer. `docs/simulators.md` lists the optional members."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple, Protocol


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
