"""What the search needs from each of its three drivers."""

from collections.abc import Sequence
from random import Random
from typing import Any

from mcts_server.errors import InputError
from mcts_server.native import Struct

MISSES = 1000  # worlds in a row with no legal action, before the run counts as over


class Driver:
    """Feeds one tree with a simulator's trajectories."""

    tree: Struct
    steps = 0  # taken by the simulator so far
    stride = 1  # the fewest walks worth asking for at once
    slice_seconds = 0.02  # of work between looks at the clock and calls to the watch
    futures = "sampled"

    def advance(self, walks: int) -> None:
        """Take this many walks; fewer only if the budget of nodes runs out."""
        raise NotImplementedError

    def labels(self, node: int) -> Sequence[Any]:
        """The actions that a node's edges stand for, by their number."""
        raise NotImplementedError

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best whole run seen."""
        return None


def draw_world(simulator: Any, worlds: Sequence[Any], rng: Random) -> Any:
    """A state to start from: one of `worlds` with its secrets redrawn, or the simulator's own."""
    if not worlds:
        return simulator.initial_state(rng)
    world = worlds[rng.randrange(len(worlds))] if len(worlds) > 1 else worlds[0]
    resample = getattr(simulator, "resample", None)
    return resample(world, rng) if resample else world


def already_over() -> InputError:
    """The error for a search with nothing to decide."""
    return InputError("the run is already over: there is no legal action to choose")
