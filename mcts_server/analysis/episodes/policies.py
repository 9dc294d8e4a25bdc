"""The policies that can play a simulator, by name.

A script is the simulator's own rule, `(state, rng) -> action`. Any other policy is a player, which
never sees the state: it has `decide()` and `update(action, observation)`, like `Planner`.
"""

import inspect
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from mcts_server.engine.planner import Planner
from mcts_server.errors import InputError, unknown
from mcts_server.options import ALGORITHMS, Options
from mcts_server.registry import registry
from mcts_server.simulators.compiled import Compiled

SCRIPTED, ROLLOUT, RANDOM = "scripted", "rollout", "random"
Script = Callable[[Any, Random], Any]


def is_replayed(simulator: Any) -> bool:
    """Whether a simulator can only be restarted."""
    restarts = hasattr(simulator, "reset") or hasattr(simulator, "run")
    return restarts and not hasattr(simulator, "initial_state")


def script_names(simulator: Any) -> list[str]:
    """The scripts of a simulator: first the one that it plays by when left to itself."""
    if is_replayed(simulator):
        return [SCRIPTED, RANDOM]
    default = [SCRIPTED, ROLLOUT] if hasattr(simulator, "default_action") else []
    names = dict.fromkeys([*default, *getattr(simulator, "policies", ()), RANDOM])
    return sorted(names, key=lambda name: (name != SCRIPTED, name == "learned"))


def check_policy(simulator: Any, name: str) -> None:
    """Refuse a name that is no policy for this simulator."""
    plugged = [] if is_replayed(simulator) else registry().names("policy")
    known = [*script_names(simulator), *ALGORITHMS, *plugged]
    if name == "learned" and name not in known:
        raise InputError("the policy 'learned' needs a model: give one made by `mcts train`")
    if name not in known:
        raise unknown("policy", name, known)


def script(simulator: Any, name: str) -> Script | None:
    """The script of this name, or None if the name is a player's."""
    if name == RANDOM:

        def uniformly(state: Any, rng: Random) -> Any:
            legal = simulator.actions(state)
            return legal[int(rng.random() * len(legal))]

        return uniformly
    if name not in script_names(simulator):
        return None
    rule = getattr(simulator, "policies", {}).get(name)
    if rule and isinstance(simulator, Compiled):
        return simulator.using(policy=rule).default_action
    return rule or simulator.default_action


def rollout_name(simulator: Any, name: str) -> str:
    """What `playouts` calls a script."""
    own = name in getattr(simulator, "policies", ())
    return "default" if name in (SCRIPTED, ROLLOUT) and not own else name


def player_factory(name: str, index: int, **planning: Any) -> Callable[[Any, Options], Any]:
    """What makes player number `index` for one episode, from a simulator and seeded options."""
    if name in ALGORITHMS:
        own: dict[str, Any] = planning | {"algorithm": name, "player": index}
        return lambda simulator, options: Planner(simulator, **vars(options) | own)
    factory = registry().get("policy", name)
    takes_index = "player" in inspect.signature(factory).parameters
    return partial(factory, player=index) if takes_index else factory
