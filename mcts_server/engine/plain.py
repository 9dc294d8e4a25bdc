"""Running a plain Python simulator outside the tree."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import floor, isfinite
from random import Random
from traceback import walk_tb
from typing import Any

from mcts_server import limits
from mcts_server.engine.tree import Traits
from mcts_server.errors import Error, InputError, SimulatorError, endless, not_finite
from mcts_server.native import Rng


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


@contextmanager
def contract() -> Iterator[None]:
    """Explain a failure to call a simulator or to use its answer. Its own exceptions pass."""
    try:
        yield
    except (TypeError, ValueError) as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if isinstance(error, Error) or frame.f_globals.get("__package__") != __package__:
            raise
        raise SimulatorError(
            f"{error}. A simulator has initial_state(rng); actions(state), which returns a "
            "sequence; and step(state, action, rng), which returns the next state and the reward"
        ) from error


def checked(rewards: Any, action: Any, players: int | None) -> Sequence[float]:
    """A step's rewards as one finite number a player. `players` is None for a bare reward."""
    try:
        listed = (rewards,) if players is None else rewards
        if len(listed) == (players or 1) and all(map(isfinite, listed)):
            return listed
    except TypeError:
        pass
    error = not_finite(action, rewards)
    raise SimulatorError(f"{error} for each of {players} players") if players else error


def rollouts(
    simulator: Any,
    traits: Traits,
    policy: Any,
    chance: Random,
    whim: Random,
    value: Any = None,
    set_luck: Any = None,
) -> Callable[[Any, Sequence[Any], int, list[Any], Any], int]:
    """A function that finishes a run under `policy`; with `value`, only its joint action.

    It takes a state, its actions and its time. It adds the actions taken to a list, puts each
    player's return in a buffer, and returns the time at the end. The simulator draws from `chance`
    and the policy from `whim`, so neither disturbs the other.
    """
    actions_of, step, pending = (
        simulator.actions,
        simulator.step,
        getattr(simulator, "pending", None),
    )
    players = traits.players if getattr(simulator, "player", None) else None
    discount, horizon, uniform = traits.discount, traits.horizon, whim.random
    shares, nothing = range(traits.players), (0.0,) * traits.players

    def roll(state: Any, actions: Sequence[Any], time: int, taken: list[Any], returns: Any) -> int:
        end, total, weight, idle = horizon or limits.STEPS + 1, 0.0, 1.0, 0
        if value:
            end = min(end, time + bool(pending and pending(state)))
        for player in shares:
            returns[player] = 0.0
        while (count := len(actions)) and time < end:
            action = policy(state, whim) if policy else actions[floor(uniform() * count)]
            taken.append(action)
            if set_luck:
                set_luck(time, idle)
            state, reward = step(state, action, chance)
            if players is None and type(reward) is float and reward - reward == 0.0:
                total += weight * reward
            elif players is None or type(reward) is not tuple or reward != nothing:
                for player, share in enumerate(checked(reward, action, players)):
                    returns[player] += weight * share
            if pending and pending(state):
                if (idle := idle + 1) > limits.STEPS:
                    raise endless()
            else:
                time, weight, idle = time + 1, weight * discount, 0
            actions = actions_of(state)
        if count and value:
            for player, share in enumerate(checked(value(state), "value(state)", players)):
                returns[player] += weight * share
        elif count and not horizon:
            raise endless()
        returns[0] += total
        return time

    return roll
