"""Running a plain Python simulator outside the tree."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

from mcts_server import limits
from mcts_server.engine.rng import Rng
from mcts_server.engine.tree import Traits
from mcts_server.errors import InputError, SimulatorError, endless, not_finite


def traits_of(simulator: Any, world: Any) -> Traits:
    """The traits of a plain simulator. With several players, a step from `world` counts them."""
    if getattr(simulator, "player", None) is None:
        return Traits.of(simulator)
    actions = simulator.actions(world)
    if not len(actions):
        return Traits.of(simulator)
    _, rewards = simulator.step(world, actions[0], Rng())
    if not hasattr(rewards, "__len__"):
        raise SimulatorError("the simulator has player(), so step must return one reward a player")
    return Traits.of(simulator, len(rewards))


def require_methods(simulator: Any) -> None:
    """Refuse what is no simulator."""
    for name in ("initial_state", "actions", "step"):
        if isinstance(simulator, type) or not callable(getattr(simulator, name, None)):
            hint = " To search one that can only be restarted, wrap it in Replay(simulator, seed)."
            raise InputError(
                f"{simulator!r} is not a simulator: that is an object with the methods "
                f"initial_state, actions and step.{hint if hasattr(simulator, 'reset') else ''}"
            )


def checked(rewards: Any, action: Any, players: int | None) -> Sequence[float]:
    """A step's rewards as one finite number a player. `players` is None for a bare reward."""
    try:
        listed = (rewards,) if players is None else rewards
        if len(listed) == (players or 1) and all(map(math.isfinite, listed)):
            return listed
    except TypeError:
        pass
    error = not_finite(action, rewards)
    raise SimulatorError(f"{error} for each of {players} players") if players else error


class Rollouts:
    """Finishes runs of one simulator under one policy, or with `value` only the joint action."""

    def __init__(self, simulator: Any, traits: Traits, policy: Any, value: Any = None) -> None:
        self._members = simulator.actions, simulator.step, getattr(simulator, "pending", None)
        self._traits, self._policy, self._value = traits, policy, value
        self.players = traits.players if getattr(simulator, "player", None) else None

    def __call__(
        self,
        state: Any,
        actions: Sequence[Any],
        time: int,
        taken: list[Any],
        rngs: tuple[Random, Random],
        set_luck: Any = None,
    ) -> tuple[list[float], int]:
        """The returns from `state`, and the time at the end. Actions are added to `taken`.

        One generator is the simulator's and the other the policy's, so neither disturbs the other.
        """
        (actions_of, step, pending), policy, players = self._members, self._policy, self.players
        discount, horizon = self._traits.discount, self._traits.horizon
        (chance, whim), note = rngs, taken.append
        uniform, end = whim.random, horizon or limits.STEPS + 1
        if self._value:
            end = min(end, time + bool(pending and len(actions) and pending(state)))
        returns, weight, idle = [0.0] * self._traits.players, 1.0, 0
        while (count := len(actions)) and time < end:
            action = policy(state, whim) if policy else actions[int(uniform() * count)]
            note(action)
            if set_luck:
                set_luck(time, idle)
            state, reward = step(state, action, chance)
            if players is None and type(reward) is float and reward - reward == 0:
                returns[0] += weight * reward
            elif players is None or type(reward) is not tuple or any(reward):
                for player, share in enumerate(checked(reward, action, players)):
                    returns[player] += weight * share
            if pending and pending(state):
                if (idle := idle + 1) > limits.STEPS:
                    raise endless()
            else:
                time, weight, idle = time + 1, weight * discount, 0
            actions = actions_of(state)
        if count and self._value:
            for player, share in enumerate(checked(self._value(state), "value(state)", players)):
                returns[player] += weight * share
        elif count and not horizon:
            raise endless()
        return returns, time
