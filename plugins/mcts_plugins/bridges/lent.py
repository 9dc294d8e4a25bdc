"""Environments that cannot be copied, as lent simulators: Gymnasium's, and PettingZoo's."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

import numpy as np

from mcts_plugins.bridges import spaces
from mcts_plugins.bridges.generators import Redraw, generators_in, reseed_all
from mcts_server import Error, Turn


class _Lent:
    """It can reseed only if told that nothing is hidden, or how to draw that afresh."""

    def __init__(self, env: Any, visible: bool, redraw: Redraw | None, boxes: bool) -> None:
        self.env, self._redraw = env, redraw
        self.reseed = self._reseed if visible or redraw else None
        self.sample_action = self._sample_action if boxes else None
        self._space: Any = None  # of the agent who is to move

    def close(self) -> None:
        self.env.close()

    def _reseed(self, seed: int) -> None:
        reseed_all(generators_in(self.env), seed)
        if self._redraw:
            self._redraw(self.env.unwrapped, np.random.default_rng(seed))

    def _sample_action(self, rng: Random) -> Any:
        return spaces.sample(self._space, rng)


class LentGymnasium(_Lent):
    """A Gymnasium environment for a `Replay` or an `Advisor`, which reset and step it.

    `visible` and `redraw` are as for `Gymnasium`. `policy(observation)` is the script.
    """

    def __init__(
        self,
        env: Any,
        *,
        visible: bool = False,
        redraw: Redraw | None = None,
        policy: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__(env, visible, redraw, spaces.is_box(env.action_space))
        self._space, self._policy = env.action_space, policy

    def reset(self, seed: int) -> Turn:
        seen, _ = self.env.reset(seed=seed)
        return self._turn(seen, 0.0)

    def step(self, action: Any) -> Turn:
        seen, reward, terminated, truncated, _ = self.env.step(spaces.native(self._space, action))
        if terminated or truncated:
            return Turn([], float(reward), seen)
        return self._turn(seen, float(reward))

    def _turn(self, seen: Any, reward: float) -> Turn:
        script = self._policy(seen) if self._policy else None
        return _turn(self._space, None, script)._replace(reward=reward, observation=seen)


class PettingZoo(_Lent):
    """A PettingZoo environment, AEC or parallel, for a `Replay` or an `Advisor`.

    Each of `possible_agents` is a player. With `team`, one player commands them all, and earns the
    sum of their rewards. `visible` and `redraw` are as for `Gymnasium`.
    `policy(agent, observation)` is the script.
    """

    def __init__(
        self,
        env: Any,
        *,
        team: bool = False,
        visible: bool = False,
        redraw: Redraw | None = None,
        policy: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        from pettingzoo import AECEnv, ParallelEnv
        from pettingzoo.utils import aec_to_parallel

        if not isinstance(env, AECEnv | ParallelEnv):
            raise Error(f"{env!r} is not a PettingZoo environment: make one with pettingzoo.make")
        if isinstance(env, AECEnv) and env.metadata.get("is_parallelizable"):
            env = aec_to_parallel(env)  # its agents only seem to take turns
        self._at_once, self._agents = isinstance(env, ParallelEnv), list(env.possible_agents)
        if self._at_once and not (team or visible or redraw):
            raise Error(
                f"the agents of {env} move at once, and a search would see the earlier moves. Pass "
                "visible=True if nothing else is hidden, or redraw=f to draw that afresh"
            )
        boxes = {spaces.is_box(env.action_space(agent)) for agent in self._agents}
        if len(boxes) > 1:
            raise Error(f"the actions of {env} must be all Discrete, or all of a Box")
        super().__init__(env, visible, redraw, boxes.pop())
        self.players, self._team, self._policy = 1 if team else len(self._agents), team, policy
        self._chosen: dict[Any, Any] = {}  # by those who move at once, until all have
        self._mover: Any = None
        self._reseeded = False  # in this run, and so every later choice is the search's own

    def reset(self, seed: int) -> Turn:
        self._chosen, self._reseeded, started = {}, False, self.env.reset(seed=seed)
        if self._at_once:
            self._seen, self._infos = started
        return self._next({})

    def step(self, action: Any) -> Turn:
        env, action = self.env, spaces.native(self._space, action)
        if not self._at_once:
            env.step(action)
            return self._next(dict(env.rewards))
        self._chosen[self._mover] = action
        if len(self._chosen) < len(env.agents):
            return self._next({})
        self._seen, rewards, _, _, self._infos = env.step({a: self._chosen[a] for a in env.agents})
        self._chosen = {}
        return self._next(rewards)

    def _reseed(self, seed: int) -> None:
        """Rivals who have already chosen this move will choose again, after the one who decides."""
        super()._reseed(seed)
        if not (self._team or self._reseeded):
            self._chosen = {}
        self._reseeded = True

    def _next(self, rewards: Mapping[Any, float]) -> Turn:
        env, earned = self.env, [float(rewards.get(agent, 0)) for agent in self._agents]
        reward = sum(earned) if self._team else earned
        while not self._at_once and env.agents and any(env.last(observe=False)[2:4]):
            env.step(None)  # which is how an agent who is done leaves
        if not env.agents:
            return Turn([], reward)
        waiting = (agent for agent in env.agents if agent not in self._chosen)
        self._mover = agent = next(waiting) if self._at_once else env.agent_selection
        self._space, turn = env.action_space(agent), self._turn_of(agent)
        if self._team:
            return turn._replace(reward=reward, pending=bool(self._chosen))
        return turn._replace(reward=reward, player=self._agents.index(agent))

    def _turn_of(self, agent: Any) -> Turn:
        env = self.env
        seen = self._seen[agent] if self._at_once else env.observe(agent)
        info = (self._infos if self._at_once else env.infos).get(agent, {})
        holder = seen if isinstance(seen, dict) and "action_mask" in seen else info
        script = self._policy(agent, seen) if self._policy else None
        turn = _turn(env.action_space(agent), holder.get("action_mask"), script)
        return turn._replace(observation=seen)


def _turn(space: Any, mask: Any, script: Any) -> Turn:
    """The legal actions that are listed, with the script's among them."""
    actions = list(spaces.listed(space))
    if mask is not None:
        actions = [action for action, legal in zip(actions, mask, strict=True) if legal]
    if script is not None and spaces.is_box(space):
        script = tuple(np.ravel(script).tolist())
        actions = list(dict.fromkeys([script, *actions]))
    return Turn(actions, default=script)
