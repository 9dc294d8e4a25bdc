"""The plain Python kind of simulator, which a runner steps through callbacks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from struct import Struct as Packer
from struct import error as PackingError
from typing import Any

import numpy as np

from mcts_server.errors import InputError, SimulatorError, global_generator
from mcts_server.measures import as_columns
from mcts_server.native import Rng
from mcts_server.simulators import contract_checks
from mcts_server.simulators.content import content_hash, leaves
from mcts_server.simulators.global_generators import (
    Generator,
    Seeded,
    Snapshot,
    global_generators_kept,
)
from mcts_server.simulators.interface import DEFAULT, Parts, Playouts, Policy
from mcts_server.simulators.local import LocalEnvironment, LocalRunner
from mcts_server.simulators.seeding import uniform_index
from mcts_server.simulators.stepping import BY_POLICY, CODES, EVERYBODY, MOVER, NUMBERED, ROUGHLY
from mcts_server.simulators.traits import traits_of

_SAVED = 1 << 17  # states that one runner keeps, at most
_UNSET = object()


class PythonEnvironment(LocalEnvironment):
    """Any object with `initial_state`, `actions` and `step`."""

    def __init__(self, simulator: Any, state: Any = None) -> None:
        for name in ("initial_state", "actions", "step"):
            if isinstance(simulator, type) or not callable(getattr(simulator, name, None)):
                raise InputError(
                    f"{simulator!r} is not a simulator: that is an object with the methods "
                    "initial_state, actions and step. To search one that can only be restarted, "
                    "give Replay(simulator, seed, history)"
                )
        with contract_checks.explained():
            super().__init__(simulator, traits_of(simulator, _count_players(simulator, state)))
        self._given, self._state = simulator, state
        self._seeded: set[Generator] = set()
        self._tried = False

    def seed_globals(self, generators: Collection[Generator] = ()) -> None:
        if generators and self._seeded.issuperset(generators):
            raise global_generator()
        if not (generators or self._tried):
            self._tried = True
            generators = contract_checks.Guard(self, self.worlds(self._state)).global_draws
        if generators:
            self._seeded = {*self._seeded, *generators}
            self.simulator = Seeded(self._given, self._seeded)

    @property
    def name(self) -> str:
        return type(self._given).__name__

    def runs(
        self,
        worlds: Sequence[Any] = (),
        *,
        policy: str | Sequence[str] = DEFAULT,
        estimates: bool = False,
        lookahead: int | None = None,
        priors: bool = False,
    ) -> "PythonRunner":
        script = self.script(policy) if isinstance(policy, str) else self._by_player(policy)
        return PythonRunner(self, worlds, script, estimates, lookahead, priors)

    def matches(
        self, states: Sequence[Any], hashes: np.ndarray, player: int, observation: Any
    ) -> np.ndarray:
        seen = [self.observe(state, player) for state in states]
        if type(observation).__eq__ is not object.__eq__:
            with suppress(ValueError):  # arrays have no single truth
                return np.array([bool(other == observation) for other in seen], bool)
        wanted = content_hash(observation)
        return np.array([content_hash(other) == wanted for other in seen], bool)

    def _by_player(self, names: Sequence[str]) -> Policy:
        policies = [self.policy(name) for name in names]
        return lambda state, rng: policies[self.player(state)](state, rng)


def _count_players(simulator: Any, state: Any) -> int:
    """Unless the simulator says, a step counts them: from its start, or else from `state`."""
    if getattr(simulator, "player", None) is None:
        return 1
    if isinstance(players := getattr(simulator, "players", None), int):
        return players
    with global_generators_kept():
        return _count_rewards(simulator, state)


def _count_rewards(simulator: Any, state: Any) -> int:
    with suppress(*[Exception] * (state is not None)):
        start = simulator.initial_state(Rng())
        state = start if len(simulator.actions(start)) or state is None else state
    if not len(actions := contract_checks.as_sequence(simulator.actions(state))):
        return 1
    _, rewards = simulator.step(state, actions[0], Rng())
    if not hasattr(rewards, "__len__"):
        raise SimulatorError("the simulator has player(), so step must return one reward a player")
    return len(rewards)


class PythonRunner(LocalRunner):
    """Holds the present state. Each callback takes and gives an integer; see `stepping.py`."""

    def __init__(
        self,
        environment: PythonEnvironment,
        worlds: Sequence[Any],
        policy: Policy | None,
        estimates: bool,
        lookahead: int | None,
        priors: bool,
    ) -> None:
        self._environment, self._worlds, self._policy = environment, worlds, policy
        self._simulator, traits = environment.simulator, environment.traits
        self._state: Any = None
        self._actions: Sequence[Any] = ()
        self._taken: list[Any] = []  # since the run began, or was restored
        self._reward: Any = _UNSET  # as the simulator gave the one in `r.rewards`
        self._usual: type | None = None  # of a single player's rewards
        self._wanted = "actions"  # of a finished run
        self._kept: dict[int, Any] = {}  # by run
        self._lists: dict[Any, tuple[int, Sequence[Any]]] = {}  # each list of actions, and its hash
        self._listed: dict[int, Sequence[Any]] = {}  # by node
        self._saved: dict[int, Any] = {}  # states, by node
        self._numbers: dict[Any, int] = {}
        self._numbered: list[Any] = []
        self._codes: dict[Any, int] = {}
        self._encoded: Sequence[Any] = ()  # the actions that `r.actions` has the codes of
        self.guard = contract_checks.Guard(environment, worlds)
        callbacks = {
            "start": PythonRunner._start,
            "apply": PythonRunner._step,
            "identify": PythonRunner._identify,
            "encode": PythonRunner._encode,
            "save": PythonRunner._save,
            "restore": PythonRunner._restore,
            "finish": PythonRunner._finish,
            "policy": PythonRunner._default if policy else None,
            "estimate": PythonRunner._value if estimates and traits.valued else None,
            "merit": PythonRunner._prior if priors and traits.priors else None,
            "propose": PythonRunner._propose if traits.samples_actions else None,
        }
        methods = {name: method for name, method in callbacks.items() if method}
        self._legal = np.empty(CODES, np.int32)
        super().__init__(
            traits, methods, lookahead=lookahead, world_count=len(worlds), actions=self._legal
        )
        r = self.struct
        self._rng, self._policy_rng = r.rng, r.policy_rng
        self._rewards: Any = r.rewards.data
        self._hashes, self._real = r.hashes.data, r.real
        self._pack = Packer(f"{traits.players}d").pack_into
        self._pending = self._simulator.pending if traits.joint else None
        self._several = hasattr(self._simulator, "player")

    def execute(self, function: Any, *structs: Any) -> Callable[[], int]:
        run = super().execute(function, *structs)
        if not isinstance(seeded := self._simulator, Seeded):
            return lambda: self.guard.watch(run)
        return seeded.borrowing()(lambda: self.guard.watch(run))

    def play(self, seeds: np.ndarray, first: np.ndarray, **settings: Any) -> Playouts:
        if not settings.get("measures"):  # a search has its own guard, and calls this often
            return super().play(seeds, first, **settings)
        before = Snapshot()
        played = super().play(seeds, first, **settings)
        stray = self.guard.owns_generator or bool(before.moved)
        return played._replace(random=played.random or stray)

    def parts(self, seed: int, first: np.ndarray) -> Parts:
        if not self.steps:  # which comes before any search of a joint action
            self.repeats(4)
        self.check_states()
        return super().parts(seed, first)

    def _start(self, world: int) -> int:
        chosen = [self._worlds[world]] if self._worlds else ()
        self._state = self._environment.draw(chosen, self._rng)
        self._actions = self._simulator.actions(self._state)
        self._taken = []
        return len(self._actions)

    def _step(self, number: int) -> int:
        """Returns the number of legal actions after it, negated within a joint action."""
        if 0 <= number < NUMBERED:
            action = self._actions[number]
        elif (action := self._resolve(number)) is _UNSET:
            return 0
        self._taken.append(action)
        simulator = self._simulator
        state, reward = simulator.step(self._state, action, self._rng)
        self._state = state
        if type(reward) is self._usual:
            self._rewards[0] = reward
        elif reward is not self._reward:
            self._put_rewards(reward, action)
        self._actions = actions = simulator.actions(state)
        if self._pending is not None and self._pending(state):
            return -len(actions)
        return len(actions)

    def _resolve(self, number: int) -> Any:
        """A numbered action if it is legal. Else the policy's, unless a belief is being updated."""
        if number != BY_POLICY:
            action = self._numbered[number - NUMBERED]
            if self.traits.samples_actions or action in self._actions:
                return action
            if self._wanted == "state":
                return _UNSET
        if self._policy:
            return self._policy(self._state, self._policy_rng)
        return self._actions[uniform_index(self._policy_rng, len(self._actions))]

    def _put_rewards(self, reward: Any, action: Any) -> None:
        kind = type(reward)
        if not self._several and (kind is float or kind is int):
            self._usual, self._rewards[0] = kind, reward
            return None
        if self._several and (kind is tuple or kind is list):
            self._reward = reward if kind is tuple else _UNSET
            try:
                return self._pack(self._rewards, 0, *reward)
            except PackingError:
                pass
        self._reward = _UNSET
        self._pack(self._rewards, 0, *self._environment.rewards(reward, action))

    def _identify(self, observers: int) -> int:
        state, hashes, player = self._state, self._hashes, 0
        if self._several and (player := self._simulator.player(state)) not in range(
            self.traits.players
        ):
            raise SimulatorError(f"player() gave {player!r}, but step rewards no such player")
        actions = self._actions
        key = tuple(actions) if type(actions) is list else contract_checks.as_sequence(actions)
        try:
            hashes[0], self._actions = self._lists[key]
        except (KeyError, TypeError):
            self.guard.check_actions(state, key)
            hashes[0], self._actions = self._lists[key] = len(self._lists), key
        if observers == MOVER:
            seen = self._simulator.observe(state, player) if self.traits.hidden else state
            hashes[1 + player] = content_hash(seen)
        elif observers == EVERYBODY:
            for observer in range(self.traits.players):
                hashes[1 + observer] = content_hash(self._environment.observe(state, observer))
        elif observers == ROUGHLY:
            seen = leaves(self._environment.observe(state, 0))
            hashes[1] = content_hash([leaf for leaf in seen if type(leaf) is not float])
        return int(player)

    def _encode(self, _: int) -> int:
        if (actions := tuple(self._actions)) != self._encoded:
            self._encoded, codes = actions, self._codes
            if len(codes) < CODES:
                found = [codes.setdefault(action, len(codes)) for action in actions]
            else:
                found = [codes.get(action, CODES) for action in actions]
            self._legal[: len(found)] = found
        return 0

    def observer(self) -> Callable[[], Any]:
        environment = self._environment
        return lambda: environment.observe(self._state, environment.player(self._state))

    def guarded(self) -> AbstractContextManager[None]:
        return self.guard.seeded_draws_only()

    def repeats(self, steps: int) -> bool:
        same = self.guard.repeats(steps)
        for world in self._worlds[:8]:
            self.guard.remember(world)
        return same

    def check_states(self) -> None:
        self.guard.check_states()

    def _save(self, node: int) -> int:
        self._listed[abs(node)] = self._actions
        if node > 0 and len(self._saved) < _SAVED:
            self._saved[node] = self._state
            self.guard.remember(self._state)
        return 0

    def _restore(self, node: int) -> int:
        if node not in self._saved:
            return 0
        self._state, self._actions, self._taken = self._saved[node], self._listed[node], []
        return len(self._actions)

    def _finish(self, run: int) -> int:
        if self._wanted == "measures":
            self._kept[run] = self._environment.measures(self._state)
        else:
            self._kept[run] = self._state if self._wanted == "state" else self._taken
        return 0

    def _default(self, _: int) -> int:
        assert self._policy
        action = self._policy(self._state, self._policy_rng)
        if action in self._actions:
            return self._actions.index(action)
        if not self.traits.samples_actions:
            raise SimulatorError(f"default_action gave {action!r}, which is not legal there")
        return NUMBERED + self.number(action)

    def _propose(self, _: int) -> int:
        action = self._simulator.sample_action(self._state, self._policy_rng)
        if action in self._actions:
            return self._actions.index(action)
        return NUMBERED + self.number(action)

    def _value(self, _: int) -> int:
        value = self._environment.rewards(self._simulator.value(self._state), "value(state)")
        self._real[: len(value)] = value
        return 0

    def _prior(self, action: int) -> int:
        chosen = self._actions[action] if action < NUMBERED else self.action(action - NUMBERED)
        self._real[0] = self._simulator.prior(self._state, chosen)
        return 0

    def number(self, action: Any) -> int:
        if action not in self._numbers:
            self._numbers[action] = len(self._numbered)
            self._numbered.append(action)
        return self._numbers[action]

    def action(self, number: int) -> Any:
        return self._numbered[number]

    def numbers(self, part: int, actions: np.ndarray) -> np.ndarray:
        return np.array([self.number(action) for action in self._listed[part + 1]], np.int32)

    def label(self, node: int, action: int) -> Any:
        return self._listed[node][action] if action < NUMBERED else self.action(action - NUMBERED)

    def taken(self) -> Sequence[Any]:
        return self._taken

    def best_run(self, trail: np.ndarray) -> tuple[Any, ...]:
        return tuple(self._kept.get(0, ())[: len(trail)])

    def room(self, runs: int, wanted: str) -> np.ndarray:
        self._wanted, self._kept = wanted, {}
        return np.empty((runs, 0), np.int64 if wanted == "state" else float)

    def measures(self, rows: np.ndarray) -> Mapping[str, np.ndarray]:
        return as_columns(list(self._kept.values()))

    def states(self, rows: np.ndarray, runs: np.ndarray) -> Sequence[Any]:
        return [self._kept[run] for run in runs.tolist()]
