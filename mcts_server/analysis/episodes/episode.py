"""One episode: the true state, and the players that take turns at it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes.policies import Script, player_factory, script, script_names
from mcts_server.engine.decision import Decision
from mcts_server.engine.plain import checked, require_methods, traits_of
from mcts_server.engine.planner import Planner
from mcts_server.engine.playouts import luck
from mcts_server.errors import SimulatorError, endless
from mcts_server.native import Rng, mix, reseed
from mcts_server.options import Options, Watch
from mcts_server.scenario.types import Entity, Order, Scenario

Seen = tuple[Any, Sequence[Any]]
"""An action, and what each player observed after it. The first of an episode has no action."""


class Cast:
    """Who plays a simulator: `policy` is player 0, and `opponent` every other."""

    def __init__(
        self, simulator: Any, policy: str, opponent: str | None, options: Options, **planning: Any
    ) -> None:
        require_methods(simulator)
        self.simulator, self.options = simulator, options
        self.traits = traits_of(simulator, simulator.initial_state(Rng()))
        count = getattr(simulator, "players", self.traits.players)
        self.players = count if isinstance(count, int) else self.traits.players
        self.names = [policy] + [opponent or script_names(simulator)[0]] * (self.players - 1)
        self.scripts = [script(simulator, name) for name in self.names]
        self.factories = {
            index: player_factory(name, index, **planning)
            for index, name in enumerate(self.names)
            if not self.scripts[index]
        }
        self.stand_in: Any = script(simulator, script_names(simulator)[0])

    @property
    def one_script(self) -> bool:
        """Whether one script makes every move, so that `playouts` can play the episodes."""
        return not self.factories and len(set(self.names)) == 1

    def observations(self, state: Any) -> list[Any]:
        """What each player sees."""
        observe = getattr(self.simulator, "observe", None)
        return [observe(state, i) if observe else state for i in range(self.players)]


class Episode:
    """It meets the same luck as the playout of its seed, whatever is chosen.

    It starts in `state`, which players know only by `past`, or else at the simulator's start.
    """

    def __init__(
        self,
        cast: Cast,
        seed: int,
        state: Any = None,
        past: Sequence[Seen] = (),
        *,
        search_seed: int | None = None,
        course: int | None = None,
    ) -> None:
        self.cast, self.seed, simulator = cast, seed, cast.simulator
        self.state = simulator.initial_state(luck(seed, -1)) if state is None else state
        self.time, self.weight, self.earned = 0, 1.0, 0.0
        self._whims = [Rng()] * cast.players
        reseed(self._whims[0], ~seed)
        if course is not None:  # player 0 makes the same draws in every episode
            self._whims[0] = Rng(course)
        self._players = {}
        for index, factory in cast.factories.items():
            # A player's seed must tell it nothing of the episode's.
            own = mix(seed, -2 - index) % 2**53 if index or search_seed is None else search_seed
            self._players[index] = factory(simulator, replace(cast.options, seed=own))
        if self._players:
            for number, seen in enumerate(past or [(None, cast.observations(self.state))]):
                for index, player in self._players.items():
                    tell(player, seen[0], seen[1][index], first=number == 0)

    @property
    def over(self) -> bool:
        """Whether the episode has ended, or reached the simulator's horizon."""
        if self.time == self.cast.traits.horizon > 0:
            return True
        if self.time > limits.STEPS and not self.cast.traits.horizon:
            raise endless()
        return not len(self.cast.simulator.actions(self.state))

    @property
    def mover(self) -> int:
        """The player whose turn it is."""
        player = getattr(self.cast.simulator, "player", None)
        return int(player(self.state)) if player else 0

    def move(self, watch: Watch | None = None) -> tuple[Any, Decision | None]:
        """Have the mover choose and act. Returns the action, and the search behind it if any."""
        mover = self.mover
        if rule := self.cast.scripts[mover]:
            return self._act((), rule), None
        player = self._players[mover]
        choice = player.decide(watch) if isinstance(player, Planner) else player.decide()
        if not isinstance(choice, Decision):
            return self._act(self._parts(choice), self._refusal(choice)), None
        # A search may favour what is legal only in other worlds that look the same.
        legal = self.cast.simulator.actions(self.state)
        ranked = (self._parts(option.action) for option in choice.options)
        return self._act(next((p for p in ranked if p[0] in legal), ()), self.cast.stand_in), choice

    def take(self, action: Any) -> None:
        """Act for the mover. The script stands in for any part that is not legal in this world."""
        self._act(self._parts(action), self.cast.stand_in)

    def finish(self) -> float:
        """Play to the end, and return player 0's return."""
        while not self.over:
            self.move()
        return self.earned

    def _parts(self, action: Any) -> tuple[Any, ...]:
        joint = hasattr(self.cast.simulator, "pending") and isinstance(action, tuple)
        return action if joint else (action,)

    def _refusal(self, action: Any) -> Script:
        def refuse(state: Any, _rng: Any) -> Any:
            legal = list(self.cast.simulator.actions(state))[:20]
            raise SimulatorError(
                f"the policy {self.cast.names[self.mover]!r} chose {action!r} at step {self.time}, "
                f"which is not a whole, legal action: the choices are {legal!r}"
            )

        return refuse

    def _act(self, parts: Sequence[Any], rule: Script) -> Any:
        simulator, whim = self.cast.simulator, self._whims[self.mover]
        pending = getattr(simulator, "pending", None)
        players = self.cast.players if hasattr(simulator, "player") else None
        taken: list[Any] = []
        while not taken or (pending and pending(self.state) and not self.over):
            place = len(taken)
            if place > limits.STEPS:
                raise endless()
            wanted = place < len(parts) and parts[place] in simulator.actions(self.state)
            taken.append(part := parts[place] if wanted else rule(self.state, whim))
            self.state, reward = simulator.step(self.state, part, luck(self.seed, self.time, place))
            self.earned += self.weight * checked(reward, part, players)[0]
        self.time, self.weight = self.time + 1, self.weight * self.cast.traits.discount
        action = tuple(taken) if pending else taken[0]
        if self._players and not self.over:
            observations = self.cast.observations(self.state)
            for index, player in self._players.items():
                player.update(action, observations[index])
        return action


def tell(player: Any, action: Any, observation: Any, *, first: bool) -> None:
    """Give a player an observation: the `first` of an episode if it cares, or a later one."""
    if not first:
        player.update(action, observation)
    elif hasattr(player, "begin"):
        player.begin(observation)


def _names(entities: Sequence[Entity]) -> dict[str, str]:
    """An id may be a long code. People get a name, or the code's start, where no other has it."""
    uses = Counter(entity.name for entity in entities)
    names = {e.id: e.name if e.name != e.id and uses[e.name] == 1 else "" for e in entities}
    names = {id: name or (id[:8] if len(id) > 24 else id) for id, name in names.items()}
    uses = Counter(names.values())
    return {id: name for id, name in names.items() if name != id and uses[name] == 1}


class Words:
    """Puts a simulator's actions into words: by its `describe`, or else as their plain text."""

    def __init__(self, simulator: Any = None) -> None:
        self.joint = hasattr(simulator, "pending")
        self._describe = getattr(simulator, "describe", None)
        scenario = getattr(simulator, "scenario", None)
        entities = scenario.entities if isinstance(scenario, Scenario) else ()
        self.names = _names(entities)

    def __call__(self, action: Any) -> str:
        if self.names and self.joint:
            action = tuple(map(self._named, action))
        if self._describe:
            return str(self._describe(action))
        return "; ".join(map(str, action)) if self.joint else str(action)

    def _named(self, order: Any) -> Any:
        unit, target = (self.names.get(id, id) for id in (order.unit, order.target))
        return Order(unit, target, order.weapon) if isinstance(order, Order) else type(order)(unit)

    def against(self, action: Any, taken: Any) -> str:
        """Of a joint action, only the parts that differ from the one `taken`."""
        changed = tuple(part for part in action if part not in taken) if self.joint else ()
        return f"instead, {self(changed)}" if changed and changed != action else self(action)
