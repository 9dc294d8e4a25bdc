"""Whether a Gymnasium episode has ended, which an environment reports once and then forgets.

Some endings leave no trace, such as a hand of blackjack in which the dealer draws no card. So
importing this has the wrapper that `gymnasium.make` puts on every environment remember them.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from typing import Any

_ENDED = "_episode_has_ended"


def has_ended(layers: Iterable[Any]) -> bool:
    """Whether any of an environment's wrappers, or the environment itself, shows an ending."""
    return any(vars(layer).get(_ENDED) or _shows_ending(layer) for layer in layers)


def _shows_ending(layer: Any) -> bool:
    stock = type(layer).__module__.startswith("gymnasium.")
    return stock and bool(_SIGNS.get(type(layer).__name__, lambda _: False)(layer))


_SIGNS: dict[str, Callable[[Any], object]] = {
    "AcrobotEnv": lambda env: env._terminal(),
    "BlackjackEnv": lambda env: sum(env.player) > 21 or len(env.dealer) > 2,
    "CartPoleEnv": lambda env: env.steps_beyond_terminated is not None,
    "CliffWalkingEnv": lambda env: env.s == env.nS - 1,
    "FrozenLakeEnv": lambda env: env.desc.flat[env.s] in (b"G", b"H"),
    "MountainCarEnv": lambda env: (
        env.state[0] >= env.goal_position and env.state[1] >= env.goal_velocity
    ),
    "TaxiEnv": lambda env: len({*list(env.decode(env.s))[2:]}) == 1,  # passenger at destination
    "TimeLimit": lambda clock: clock._elapsed_steps >= clock._max_episode_steps,
}


def _remember_endings(wrapper: Any) -> None:
    step, reset = wrapper.step, wrapper.reset

    @wraps(step)
    def noting_step(self: Any, action: Any) -> Any:
        outcome = step(self, action)
        setattr(self, _ENDED, bool(outcome[2] or outcome[3]))
        return outcome

    @wraps(reset)
    def noting_reset(self: Any, **settings: Any) -> Any:
        setattr(self, _ENDED, False)
        return reset(self, **settings)

    wrapper.step, wrapper.reset = noting_step, noting_reset


with suppress(ImportError):
    from gymnasium.wrappers import OrderEnforcing

    _remember_endings(OrderEnforcing)
