"""The compiled kind of simulator, whose methods a runner calls by address."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mcts_server.errors import SimulatorError, global_generator
from mcts_server.native import Struct, address_of, compiled_generators
from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.interface import DEFAULT, Policy
from mcts_server.simulators.interrupts import LONG_RUN
from mcts_server.simulators.local import LocalEnvironment, LocalRunner
from mcts_server.simulators.runner import loop_address
from mcts_server.simulators.stepping import inlined_loop
from mcts_server.simulators.traits import traits_of


class Worlds(Sequence[Struct]):
    """Many states of one simulator, kept as the rows of an array."""

    def __init__(self, blank: Struct, rows: np.ndarray) -> None:
        self.blank, self.rows = blank, rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, np.ndarray | slice):
            return Worlds(self.blank, self.rows[index])
        state = self.blank.copy()
        state.words[:] = self.rows[index]
        return state

    def __add__(self, other: "Worlds") -> "Worlds":
        return Worlds(self.blank, np.concatenate([self.rows, other.rows]))


def _discrete_words(state: Struct) -> np.ndarray:
    """The places of the words that no real number is in."""
    one, other = state.copy(), state.copy()
    for name, value in state.fields().items():
        if np.asarray(value).dtype.kind == "f":
            setattr(one, name, 0.0)
            setattr(other, name, 1.0)
    return np.flatnonzero(one.words == other.words)


class CompiledEnvironment(LocalEnvironment):
    """A subclass of `Compiled`."""

    def __init__(self, simulator: Compiled) -> None:
        if "traits" not in simulator.derived:
            name = type(simulator).__name__
            for method in ("start", "legal", "apply"):
                if not simulator.method(method):
                    raise SimulatorError(f"{name} needs the method {method}")
            if simulator.method("redraw") and not simulator.method("view"):
                raise SimulatorError(f"{name} has redraw, so it needs view too")
            simulator.derived["traits"] = traits_of(simulator, simulator.players, compiled=True)
            simulator.derived["discrete"] = _discrete_words(simulator.blank)
            simulator.derived["long runs"] = getattr(simulator, "run_seconds", 0.0) > LONG_RUN
        super().__init__(simulator, simulator.derived["traits"])
        self.long_runs = simulator.derived["long runs"]

    def runs(
        self,
        worlds: Sequence[Any] = (),
        *,
        policy: str | Sequence[str] = DEFAULT,
        estimates: bool = False,
        lookahead: int | None = None,
        priors: bool = False,
    ) -> "CompiledRunner":
        names = (policy,) if isinstance(policy, str) else tuple(policy)
        key, derived = (names, bool(worlds), estimates, priors), self.simulator.derived
        if key not in derived:
            derived[key] = self._addresses(*key)
        methods, policies = derived[key]
        return CompiledRunner(self, worlds, methods, policies, lookahead)

    def _addresses(
        self, names: Sequence[str], given: bool, estimates: bool, priors: bool
    ) -> tuple[dict[str, int], np.ndarray]:
        """Of the methods that a runner calls, and of each player's policy if they differ."""
        policies = [self._address("policy", self.script(name)) for name in names]
        wanted = {
            "start": "redraw" if given else "start",
            "observe": "view",
            **{name: name for name in ("legal", "apply", "mover", "midway", "propose")},
            **({"estimate": "estimate"} if estimates else {}),
            **({"merit": "merit"} if priors else {}),
        }
        methods = {role: self._address(n, self.simulator.method(n)) for role, n in wanted.items()}
        seats = np.array(policies if len(set(policies)) > 1 else (), np.int64)
        return methods | {"policy": policies[0]}, seats

    def policy(self, name: str = DEFAULT) -> Policy:
        script = self.script(name)
        return self.simulator.using(policy=script).default_action if script else self._uniformly

    def matches(
        self, states: Sequence[Any], hashes: np.ndarray, player: int, observation: Any
    ) -> np.ndarray:
        if (sights := self.simulator.sights) is not None:
            observation = sights.index(observation) if observation in sights else None
        return hashes == observation

    def script(self, name: str) -> Any:
        found = super().script(name)
        own = name in self.simulator.policies
        return found if own or found is None else self.simulator.method("policy")

    def _address(self, name: str, function: Any) -> int:
        return address_of(self.simulator.compilation(name, function)) if function else 0


class CompiledRunner(LocalRunner):
    """Steps one state in place. Each has its own copy of the simulator's `scratch`."""

    def __init__(
        self,
        environment: CompiledEnvironment,
        worlds: Sequence[Struct],
        methods: Mapping[str, int],
        policies: np.ndarray,
        lookahead: int | None,
    ) -> None:
        self._simulator = simulator = environment.simulator
        if not (isinstance(worlds, Worlds) and worlds):
            for world in worlds:
                simulator.check(world)
            worlds = Worlds(
                simulator.blank, np.array([w.words for w in worlds or [simulator.blank]])
            )
        self.long_runs = environment.long_runs
        self._data, self._state = simulator.with_own_scratch(), simulator.blank.copy()
        super().__init__(
            environment.traits,
            methods,
            lookahead=lookahead,
            simulator=self._data._address,
            state=self._state._address,
            content=self._state.words,
            discrete=simulator.derived["discrete"],
            worlds=worlds.rows,
            world_count=len(worlds),
            actions=np.empty(simulator.max_actions + 16, np.int32),
            policies=policies,
        )

    def _loop(self) -> int:
        simulator = self._simulator
        if not simulator.inline:
            return super()._loop()
        if "loop" not in simulator.derived:
            methods = simulator.method("apply"), simulator.method("legal")
            loop = inlined_loop(*methods, simulator.players)
            simulator.derived["loop"] = loop_address(loop, self.struct, self._data, self._state)
        return simulator.derived["loop"]

    @contextmanager
    def guarded(self) -> Iterator[None]:
        before = compiled_generators()
        yield
        if compiled_generators() != before:
            raise global_generator()

    def number(self, action: Any) -> int:
        return self._simulator.number(action)

    def action(self, number: int) -> Any:
        return self._simulator.labels[number]

    def numbers(self, part: int, actions: np.ndarray) -> np.ndarray:
        return actions

    def label(self, node: int, action: int) -> Any:
        return self._simulator.labels[action]

    def taken(self) -> Sequence[Any]:
        return self.best_run(self.struct.trail[: self.struct.steps])

    def best_run(self, trail: np.ndarray) -> tuple[Any, ...]:
        return tuple(map(self._simulator.labels.__getitem__, trail.tolist()))

    def room(self, runs: int, wanted: str) -> np.ndarray:
        if wanted == "state":
            return np.empty((runs, len(self._state.words)), np.int64)
        self.measure = address_of(self._simulator.compilation("measure"))
        return np.zeros((runs, len(self._simulator.measure_names)))

    def measures(self, rows: np.ndarray) -> Mapping[str, np.ndarray]:
        return dict(zip(self._simulator.measure_names, rows.T, strict=True))

    def states(self, rows: np.ndarray, runs: np.ndarray) -> Sequence[Any]:
        return Worlds(self._simulator.blank, rows[runs])
