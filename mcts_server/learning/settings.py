"""What a training may be told, and what it does when it is not."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, unknown
from mcts_server.simulators.interface import DEFAULT, Environment
from mcts_server.validation import check_names, whole_number

NETWORKS: Mapping[str, Mapping[str, Any]] = {
    "default": {},
    # DREV TM-9504, sections 3.2 and 4: one layer of sigmoids, updated after each episode.
    "memo": {"shared": (), "hidden": (100,), "trace_decay": 0.7, "rate": 0.02, "batch": 1},
}
_COMPILED_EPISODES = 100_000
_WHOLE = {
    "seed": (0, 2**64 - 1),
    "episodes": (1, limits.EPISODES),
    "teacher_episodes": (0, limits.EPISODES),
    "batch": (1, 10_000),
    "samples": (1, limits.SAMPLES),
}


@dataclass(frozen=True)
class Settings:
    """With the simulator, these fix every weight of a model."""

    seed: int
    teacher_episodes: int  # the teacher plays these first ones, and the network the rest
    batch: int  # episodes to one change of the weights
    episodes: int = 10_000
    teacher: str = DEFAULT  # or "random", or a name in the simulator's `policies`
    network: str = "default"
    shared: tuple[int, ...] = ()  # the layers that each row of features goes through, to be summed
    hidden: tuple[int, ...] = (64, 32)  # the layers after those
    bounds: tuple[float, float] | None = None  # of every return; the output is then a sigmoid
    trace_decay: float = 0.5  # λ
    rate: float = 0.004  # α
    explore: float = 0.3  # the share of random actions at first; it falls to nothing
    samples: int = 16  # outcomes of each action that the learned policy averages

    def __post_init__(self) -> None:
        if self.network not in NETWORKS:
            raise unknown("network", self.network, NETWORKS)
        for name, (low, high) in _WHOLE.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        for name in ("trace_decay", "rate", "explore"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
            object.__setattr__(self, name, float(value))
        if self.rate == 0:
            raise InputError("rate must be above 0")
        for name in ("shared", "hidden"):
            widths = getattr(self, name)
            widths = widths if isinstance(widths, tuple | list) else (widths,)
            whole = tuple(whole_number(f"a {name} layer", w, 1, limits.WEIGHTS) for w in widths)
            object.__setattr__(self, name, whole)
        if len(self.shared) + len(self.hidden) > limits.LAYERS:
            raise InputError(f"a network may have at most {limits.LAYERS} hidden layers")
        if self.bounds is not None:
            if len(self.bounds) != 2 or not -math.inf < self.bounds[0] < self.bounds[1] < math.inf:
                raise InputError(f"bounds must be a lowest and a highest return, not {self.bounds}")
            object.__setattr__(self, "bounds", tuple(map(float, self.bounds)))

    @property
    def test_episodes(self) -> int:
        """For a point of the learning curve. They all cost a tenth of a long training."""
        return min(max(self.episodes // 400, min(self.episodes // 200, 100), 10), 1_000)

    @property
    def classic(self) -> bool:
        """Whether this is the memo's method: sigmoid units and plain gradient steps."""
        return self.network == "memo"


def check_settings(given: Mapping[str, Any]) -> None:
    """Refuse a key that is not a setting."""
    check_names("training setting", given, Settings.__annotations__)


def resolve_settings(env: Environment, given: Mapping[str, Any]) -> Settings:
    """The settings in force: those given, else the simulator's `training`, else the network's."""
    rows = {"shared": (32,), "hidden": (32,)} if env.optional("feature_rows") else {}
    length = {"episodes": _COMPILED_EPISODES} if env.traits.compiled else {}
    preset = NETWORKS.get(given.get("network", "default"), {})
    chosen = {"seed": secrets.randbits(53), **rows, **length, **preset}
    own = env.optional("training")  # the word may mean something else to a simulator
    chosen |= {**(own if isinstance(own, Mapping) else {}), **given}
    check_settings(chosen)
    episodes = chosen.get("episodes", Settings.episodes)
    episodes = whole_number("episodes", episodes, *_WHOLE["episodes"])
    batch = min(1 + episodes // 2000, 16)  # a short training needs all the changes it can get
    return Settings(**{"teacher_episodes": episodes // 20, "batch": batch, **chosen})
