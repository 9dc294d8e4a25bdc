"""What a simulator that can only be restarted must offer. `docs/replay.md` has the rest."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol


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
    """A model that runs only forwards.

    It may offer `reseed`, `snapshot`, `restore`, `sample_action` and `close`.
    """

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
