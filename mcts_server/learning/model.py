"""A trained network, and its file: JSON with a version and a checksum, and no code."""

import base64
import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcts_server import limits
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.files import read_bytes
from mcts_server.learning.dynamics import features_of
from mcts_server.learning.lookahead import attach, class_name
from mcts_server.learning.network import Network, blank_network
from mcts_server.learning.settings import Settings
from mcts_server.native import Rng
from mcts_server.outputs import write_atomically
from mcts_server.samples import run_notes
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import Environment
from mcts_server.statistics import UNBOUNDED, Bounds, Estimate, Support

FINAL_TESTS = 10  # times as many episodes test the teacher, and the trained network
_FORMAT, _VERSION = "mcts-server model", 1
_ARRAYS = {"weights": "<f4", "centre": "<f8", "gain": "<f8", "moments": "<f4"}
_MOST_VALUES = 100_000  # JSON values in a file, since each costs far more in memory than on disk


class CurvePoint(NamedTuple):
    """How a policy did on seeds that no training uses, after some episodes of training."""

    episodes: int
    mean: float
    stderr: float
    difference: float  # the root mean square TD error on those seeds


@dataclass(eq=False)
class Model:
    """A value function for one kind of simulator, with all that its training needs to go on."""

    simulator: str  # the name of its class
    settings: Settings
    net: Network = field(repr=False)
    moments: np.ndarray = field(repr=False)  # Adam's first and second, for each weight
    parameters: dict[str, Any] = field(default_factory=dict)  # of the simulator, where known
    episodes: int = 0  # trained so far
    updates: int = 0
    plays: bool = True  # false if it could only watch its teacher
    return_range: Bounds | None = None  # if the simulator states one
    teacher: CurvePoint | None = None
    curve: list[CurvePoint] = field(default_factory=list, repr=False)
    source: str = field(default="the model", repr=False)  # what to call it in an error

    def attach(self, sim: Any) -> Any:
        """`sim` with this as its value, which a search uses, and with the policy "learned"."""
        if class_name(sim) != self.simulator:
            raise InputError(
                f"{self.source} was trained on the simulator {self.simulator}, not on "
                f"{class_name(sim)}: make one for it with `mcts train`"
            )
        env = for_network(sim, self.settings.network)
        count, inputs, players = shape_of(env, self.settings)
        if (inputs, players) != (self.net.widths[0], self.net.widths[-1]):
            trained = ", ".join(f"{k}={v}" for k, v in self.parameters.items()) or "others"
            raise InputError(
                f"{self.source} takes {self.net.widths[0]} features for {self.net.widths[-1]} "
                f"player(s), but this {self.simulator} gives {inputs} for {players}: use the "
                f"parameters that it was trained with ({trained}), or train it again"
            )
        return attach(env, self.net, count, self.settings.samples)

    def estimate(self, point: CurvePoint) -> Estimate:
        """The mean return at a point of the curve, with its 95% interval."""
        final = point.episodes in (0, self.settings.episodes)  # the teacher's, or the last
        count = self.settings.test_episodes * (FINAL_TESTS if final else 1)
        found = Estimate.of(point.mean, point.stderr, count)
        ends = self.return_range or self.settings.bounds or (None if point.stderr else UNBOUNDED)
        return Support(*ends).allow_for(found) if ends else replace(found, guessed=True)

    @property
    def notes(self) -> list[str]:
        """What the intervals of its curve assume."""
        return run_notes(map(self.estimate, filter(None, [self.teacher, *self.curve])), [])

    def summary(self) -> str:
        """How well it plays, in a sentence."""
        if not (self.curve and self.teacher):
            return f"Training stopped after {self.episodes:,} episodes, before its first test."
        last, teacher = self.curve[-1], self.estimate(self.teacher)
        if not self.plays:
            return (
                f"After {last.episodes:,} episodes the network has learned the value of its "
                f"teacher, whose mean return is {teacher}. It can serve a search but cannot "
                "play alone, since the simulator hides its state and has no `resample`."
            )
        return (
            f"After {last.episodes:,} episodes the learned policy has a mean return of "
            f"{self.estimate(last)} on unseen seeds, against {teacher} for its teacher."
        )

    @property
    def digest(self) -> str:
        """A short name that changes whenever the model does."""
        return _checksum(self._content())

    def save(self, path: str | Path) -> None:
        """Write the model atomically."""
        content = self._content()
        whole = {"format": _FORMAT, "version": _VERSION, "checksum": _checksum(content), **content}
        write_atomically(path, json.dumps(whole, indent=1) + "\n")

    def _arrays(self) -> dict[str, np.ndarray]:
        net, width = self.net, self.net.widths[1:].max()  # the rest of a row is padding
        weights, moments = net.weights[:, :width], self.moments[:, :, :width]
        return {"weights": weights, "centre": net.centre, "gain": net.gain, "moments": moments}

    def _content(self) -> dict[str, Any]:
        arrays = {k: a.astype(_ARRAYS[k]).tobytes() for k, a in self._arrays().items()}
        return {
            "simulator": self.simulator,
            "parameters": self.parameters,
            "settings": asdict(self.settings),
            "episodes": self.episodes,
            "updates": self.updates,
            "plays": self.plays,
            **({"return_range": self.return_range} if self.return_range else {}),
            "teacher": self.teacher and self.teacher._asdict(),
            "curve": [point._asdict() for point in self.curve],
            "inputs": int(self.net.widths[0]),
            "players": int(self.net.widths[-1]),
            "offset": self.net.offset,
            "scale": self.net.scale,
            **{k: base64.b64encode(data).decode() for k, data in arrays.items()},
        }


def blank_model(simulator: str, settings: Settings, inputs: int, players: int) -> Model:
    """A model of zeros."""
    net = blank_network(settings, inputs, players)
    return Model(simulator, settings, net, np.zeros((2, *net.weights.shape), np.float32))


def load_model(path: str | Path) -> Model:
    """Read a model that `mcts train` or `Model.save` wrote."""
    data = read_bytes(path, limits.MODEL_BYTES)
    try:
        content = json.loads(data) if sum(map(data.count, b",[")) <= _MOST_VALUES else None
    except (ValueError, RecursionError) as error:
        if _FORMAT.encode() in data[:100]:
            raise _damaged(path, str(error)) from None
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != _FORMAT:
        raise InputError(f"{path} is not a model: make one with `mcts train`")
    if (version := content.pop("version", None)) != _VERSION:
        raise InputError(
            f"{path} is a model of version {version!r}, and this release reads only version "
            f"{_VERSION}: upgrade mcts-server"
        )
    if content.pop("checksum", None) != _checksum(content):
        raise _damaged(path, "its checksum does not match")
    try:
        return _rebuild(content, str(path))
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise _damaged(path, f"{type(error).__name__}: {error}") from None


def _rebuild(content: dict[str, Any], source: str) -> Model:
    inputs, players = int(content["inputs"]), int(content["players"])
    if min(inputs, players) < 1:
        raise ValueError("it has no inputs or no outputs")
    model = blank_model(str(content["simulator"]), Settings(**content["settings"]), inputs, players)
    model.net.offset, model.net.scale = float(content["offset"]), float(content["scale"])
    arrays = model._arrays()
    for name, array in arrays.items():
        array[...] = np.frombuffer(base64.b64decode(content[name]), _ARRAYS[name]).reshape(
            array.shape
        )
    units = np.array([model.net.offset, model.net.scale])
    if not all(np.isfinite(array).all() for array in (*arrays.values(), units)):
        raise ValueError("some of its numbers are not finite")
    model.parameters, model.source = dict(content["parameters"]), source
    model.episodes, model.updates = int(content["episodes"]), int(content["updates"])
    model.plays = bool(content["plays"])
    if "return_range" in content:
        least, most = map(float, content["return_range"])
        model.return_range = least, most
    model.teacher = content["teacher"] and CurvePoint(**content["teacher"])
    model.curve = [CurvePoint(**point) for point in content["curve"]]
    return model


def _damaged(path: str | Path, cause: str) -> InputError:
    return InputError(f"{path}: the model is damaged ({cause}). Restore a copy, or train it again.")


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def for_network(sim: Any, network: str) -> Environment:
    """The simulator with the features that this network takes."""
    env = environment(sim)
    if adapt := env.optional("for_network"):
        env = environment(adapt(network))
    if not env.traits.features:
        raise SimulatorError(
            f"{class_name(sim)} offers no features to learn from: give it `features(state)` or, if "
            "it is compiled, `encode` and `feature_count`"
        )
    return env


def shape_of(env: Environment, settings: Settings) -> tuple[int, int, int]:
    """The number of features, of those in one row, and of players."""
    count = len(features_of(env, env.initial_state(Rng())))
    rows = env.optional("feature_rows", 1) if settings.shared else 1
    if not 1 <= rows <= count or count % rows:
        raise SimulatorError(f"{count} features do not divide into {rows} feature_rows")
    return count, count // rows, env.traits.players
