"""Episodes: the true state of a simulator, and the players who take turns at it.

A policy is a script or an agent. A script is the simulator's own rule, `(state, rng) -> action`. An
agent never sees the state: it has `decide()` and `update(action, observation)`, like `Planner`.
"""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.rule.following import check_features, following
from mcts_server.analysis.rule.tree import Rule
from mcts_server.engine.decision import Decision
from mcts_server.engine.planner import Planner
from mcts_server.engine.playouts import playouts
from mcts_server.errors import InputError, SimulatorError, unknown
from mcts_server.lending.replay import any_environment
from mcts_server.measures import as_columns
from mcts_server.native import mix
from mcts_server.options import ALGORITHMS, Options, Watch
from mcts_server.registry import registry
from mcts_server.samples import Sample
from mcts_server.simulators.interface import DEFAULT, RANDOM, Policy
from mcts_server.simulators.seeding import policy_rng, step_rng
from mcts_server.statistics import Chance

Past = Sequence[tuple[Any, Sequence[Any]]]
"""Each action so far, and what each player observed after it. The first entry has no action."""


class LoggedAction(NamedTuple):
    """What a player did at a decision, and what the script would have done, in words."""

    taken: str
    scripted: str | None


class Players:
    """Who plays a simulator: `policy` is player 0, and `opponent` every other.

    A battle has its enemy inside it. It is made the true battle against that opponent. A `rule`
    takes the place of the simulator's default policy, and is played by the name `DEFAULT`.
    """

    def __init__(
        self,
        simulator: Any,
        policy: str,
        opponent: str | None = None,
        options: Options | None = None,
        rule: Rule | None = None,
        **planning: Any,
    ) -> None:
        self.environment = env = any_environment(simulator)
        if against := env.optional("against"):
            simulator = against(opponent, policy)
            self.environment = env = any_environment(simulator)
            opponent = env.optional("opponent") if env.traits.players > 1 else None
        env.seed_globals()
        self.simulator, options = simulator, options or Options()
        self.options, self._planning = options.for_lent() if env.traits.lent else options, planning
        self.stand_in = env.policy(env.policy_names[0])
        opponent = opponent or env.policy_names[0]
        if rule:
            check_features(env, rule)
            self.environment = any_environment(following(simulator, rule))
            self.environment.seed_globals()
        self.names = [policy] + [opponent] * (env.traits.players - 1)
        scripts = {name: self._script(name) for name in (policy, opponent)}
        self.scripts = [scripts[name] for name in self.names]

    def _script(self, name: str) -> Policy | None:
        """The script of this name, or None if the name is an agent's."""
        scripts = self.environment.policy_names
        if name in scripts or name == DEFAULT:
            return self.environment.policy(name)
        # What a lent simulator shows of itself holds its seed, so only a search may see it.
        plugins = [] if self.environment.traits.lent else registry().names("policy")
        agents = [*ALGORITHMS, *plugins]
        if name in agents:
            return None
        if name == "learned":
            raise InputError("the policy 'learned' needs a model: give one made by `mcts train`")
        raise unknown("policy", name, [*scripts, *agents])

    def agent(self, player: int, seed: int) -> Any:
        """A new agent for one episode."""
        name, options = self.names[player], replace(self.options, seed=seed)
        if name in ALGORITHMS:
            settings = {**vars(options), **self._planning, "algorithm": name, "player": player}
            return Planner(self.environment, **settings)
        factory = registry().get("policy", name)
        index = {"player": player} if "player" in inspect.signature(factory).parameters else {}
        return factory(self.environment.simulator, options, **index)

    def play(
        self,
        seeds: np.ndarray,
        worlds: Sequence[Any] = (),
        past: Past = (),
        first: Any = None,
        *,
        kills: bool = False,
        watch: Watch | None = None,
    ) -> Sample:
        """An episode for each seed, from one of `worlds` or the start, after the action `first`."""
        env = self.environment
        replay: Any = env.optional("kills") if kills else None
        opening = [] if first is None else [first]

        def start(seed: int) -> Any:
            return env.draw(worlds, step_rng(seed, -1))

        # A playout keeps no actions, and those of a random policy could not be replayed for kills.
        if all(self.scripts) and not (replay and RANDOM in self.names):
            found = playouts(
                env,
                seeds,
                worlds=worlds,
                first=() if first is None else env.parts_of(first),
                policy=self.names,
                measures=True,
            )
            starts = map(start, seeds.tolist()) if replay else ()
            logs = [replay(state, opening, self.names[0]) for state in starts]
            return replace(env.sample(found), kills=logs)
        played = []
        for seed in seeds.tolist():
            rng = step_rng(seed, -1)
            before = rng.getstate()
            episode = Episode(self, seed, env.draw(worlds, rng), past)
            for action in opening:
                episode.take(action)
            episode.finish(watch)
            chance = Chance.NONE if all(self.scripts) else Chance.AGENT
            if episode.random or rng.getstate() != before:
                chance = Chance.SIMULATOR
            played.append(
                Sample(
                    np.array([episode.earned]),
                    np.array([episode.time]),
                    as_columns([env.measures(episode.state)]),
                    chance,
                    env.ranges,
                    [replay(start(seed), episode.actions)] if replay else (),
                    () if self.scripts[0] else [episode.choices],
                )
            )
        return Sample.join(played)


class Episode:
    """It meets the same random numbers as the playout of its seed, whatever is chosen.

    It starts in `state`, which agents know only by `past`, or else at the simulator's start.
    """

    def __init__(
        self,
        players: Players,
        seed: int,
        state: Any = None,
        past: Past = (),
        *,
        search_seed: int | None = None,
    ) -> None:
        self.players, self.environment, self.seed = players, players.environment, seed
        self.state = self.environment.initial_state(step_rng(seed, -1)) if state is None else state
        self.time, self.weight = 0, 1.0
        self.random = False  # whether a step or a script has drawn a random number
        self.earned = self.environment.earned_at_start(self.state)[0]
        self.actions: list[Any] = []  # of every player
        self.choices: list[LoggedAction] = []  # of player 0, if that is an agent
        self.past = list(past) or [(None, self._observations())]
        self._agents = {}
        for player in (player for player, script in enumerate(players.scripts) if not script):
            # An agent's seed must tell it nothing of the episode's.
            own = mix(seed, -2 - player) % 2**53 if player or search_seed is None else search_seed
            self._agents[player] = agent = players.agent(player, own)
            (_, first), *later = self.past
            if hasattr(agent, "begin"):
                agent.begin(first[player])
            for action, observations in later:
                agent.update(action, observations[player])

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self.environment.is_over(self.state, self.time)

    @property
    def mover(self) -> int:
        """The player whose turn it is."""
        return self.environment.player(self.state)

    def move(self, watch: Watch | None = None) -> tuple[Any, Decision | None]:
        """Have the mover choose and act. Returns the action, and the search behind it if any."""
        if script := self.players.scripts[self.mover]:
            return self._act((), script), None
        agent, env = self._agents[self.mover], self.environment
        choice = agent.decide(watch) if isinstance(agent, Planner) else agent.decide()
        if not isinstance(choice, Decision):
            return self._act(env.parts_of(choice), self._refusal(choice)), None
        # A search may favour what is legal only in other worlds that look the same.
        ranked = map(env.parts_of, [choice.action, *(option.action for option in choice.options)])
        parts = next((parts for parts in ranked if env.allows(self.state, parts[0])), ())
        return self._act(parts, self.players.stand_in), choice

    def take(self, action: Any) -> None:
        """Act for the mover. The script stands in for any part that is not legal in this world."""
        self._act(self.environment.parts_of(action), self.players.stand_in)

    def finish(self, watch: Watch | None = None) -> float:
        """Play to the end, and return player 0's return."""
        while not self.over:
            self.move(watch)
        return self.earned

    def _observations(self) -> list[Any]:
        return [self.environment.observe(self.state, p) for p in range(len(self.players.names))]

    def _refusal(self, action: Any) -> Policy:
        def refuse(state: Any, _rng: Any) -> Any:
            legal = list(self.environment.actions(state))[:20]
            raise SimulatorError(
                f"the policy {self.players.names[self.mover]!r} chose {action!r} at step "
                f"{self.time}, which is not a whole, legal action: the choices are {legal!r}"
            )

        return refuse

    def _act(self, parts: Sequence[Any], script: Policy) -> Any:
        mover, env = self.mover, self.environment
        move = env.complete(self.state, parts, script, self.seed, self.time)
        if mover == 0 and 0 in self._agents:
            self._note(move.action)
        self.state, self.time = move.state, self.time + 1
        self.earned += self.weight * move.rewards[0]
        self.weight *= env.traits.discount
        self.random |= move.random
        self.actions.append(move.action)
        if not self.over:
            self.past.append((move.action, observations := self._observations()))
            for player, agent in self._agents.items():
                agent.update(move.action, observations[player])
        return move.action

    def _note(self, action: Any) -> None:
        """Joint actions differ at almost every decision, which says nothing, so one is kept."""
        env = self.environment
        if not env.traits.joint:
            usual = self.players.stand_in(self.state, policy_rng(self.seed, self.time, 0))
            self.choices.append(LoggedAction(env.describe(action), env.describe(usual)))
        elif not self.choices:
            self.choices.append(LoggedAction(env.describe(action), None))
