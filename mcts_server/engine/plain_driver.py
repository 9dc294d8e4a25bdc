"""The driver for plain Python simulators.

It calls the compiled walk through bare entry points, at about 0.1 µs a call. A step that draws no
random number is remembered, so that the top of the tree costs no simulation.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine import walk
from mcts_server.engine.content import content
from mcts_server.engine.driver import Driver, already_over, draw_world
from mcts_server.engine.native import jit, specialise
from mcts_server.engine.plain import Rollouts, checked, traits_of
from mcts_server.engine.rng import Rng, mix, reseed
from mcts_server.engine.tree import enlarged, is_cramped, is_full, plant
from mcts_server.errors import SimulatorError
from mcts_server.options import Options

_REMEMBERED = 20_000  # states
_AUDIT = 16  # one remembered step in this many is taken again, in case it has luck of its own
_MISSES = 1000
_NO_PRIORS = np.empty(0)
_READY, _CRAMPED, _FULL = range(3)


class _Point:
    """A state with all that the tree asks of it, and the remembered steps from it."""

    __slots__ = ("actions", "after", "marks", "rewards", "sights", "state", "time")
    state: Any
    actions: Sequence[Any]
    time: int
    rewards: Sequence[float]  # of the step that led here
    marks: tuple[int, int, int, bool]  # the arguments of `walk.arrive`
    sights: list[int]  # of each player, where they differ
    after: dict[Any, "_Point"] | None  # None unless this point is remembered


@jit(nogil=False)
def _begin(tree: Any, width: int, bounded: bool) -> int:
    if bounded and tree.edges[0].visits and is_full(tree):
        return _FULL
    if is_cramped(tree, width):
        return _CRAMPED
    walk.begin(tree)
    return _READY


@jit(nogil=False)
def _leave(tree: Any, chance: Any, whim: Any) -> None:
    reseed(chance, tree.luck)
    reseed(whim, mix(tree.luck, -1))


class PlainDriver(Driver):
    """Runs any object with `initial_state`, `actions` and `step`."""

    def __init__(
        self, simulator: Any, worlds: Sequence[Any], options: Options, thread: int
    ) -> None:
        self._simulator, self._worlds = simulator, worlds
        members = ("player", "observe", "pending", "default_action", "value", "prior")
        self._player, self._observe, self._pending, self._default, self._value, self._prior = (
            getattr(simulator, name, None) for name in members
        )
        world = draw_world(simulator, worlds, Rng()) if self._player else None
        self._traits = traits_of(simulator, world)
        self.tree = tree = plant(self._traits, options, thread, options.threads)
        self._rollouts = Rollouts(simulator, self._traits, self._default, self._value)
        self._options, self._rng, self._rngs = options, tree.rng, (Rng(), Rng())
        self._private, self._sighted = tree.private, tree.sighted
        self._fixed = options.algorithm in ("kspo", "ispo")  # a draw always gives the same state
        self._counter = memoryview(self._rng.words)
        self._rewards, self._returns = memoryview(tree.rewards.ravel()), memoryview(tree.returns)
        self._numbers = np.arange(16, dtype=np.int32)
        self._menus: dict[int, Sequence[Any]] = {}  # by node
        self._distinct: dict[Any, Sequence[Any]] = {}
        self._best: tuple[float, tuple[Any, ...]] = (-math.inf, ())
        self._origin = _Point()
        self._origin.after, self._room, self._until_audit = {}, _REMEMBERED, 1
        self._begin = specialise(_begin, tree, 0, False).entry_point
        self._glimpse = specialise(walk.glimpse, tree, 0, 0).entry_point
        self._arrive = specialise(walk.arrive, tree, 0, 0, 0, False).entry_point
        self._grow = specialise(walk.expand, tree, self._numbers, _NO_PRIORS, 0).entry_point
        self._leave = specialise(_leave, tree, *self._rngs).entry_point
        self._back_up = specialise(walk.back_up, tree, False).entry_point

    def advance(self, walks: int) -> None:
        bounded = self._options.max_nodes is not None
        while walks:
            status = self._begin(self.tree, 0, bounded)
            if status == _FULL:
                return
            if status == _CRAMPED:
                self.tree = enlarged(self.tree, 0)
            else:
                self._walk()
                walks -= 1

    def _walk(self) -> None:
        """Select, expand, evaluate and back up."""
        tree, arrive, rewards, counter = self.tree, self._arrive, self._rewards, self._counter
        players, horizon, fixed = self._traits.players, self._traits.horizon, self._fixed
        point, action, taken, at = self._origin, None, [], 0
        number = 0
        while True:
            known, slot = point.after, (number, tree.sample) if fixed else number
            if known is not None and slot in known:
                self._until_audit -= 1
                point = (
                    known[slot] if self._until_audit else self._audit(point, action, known[slot])
                )
            else:
                before = counter[0]
                point = self._follow(point, action)
                if known is not None and self._room > 0 and (fixed or counter[0] == before):
                    known[slot], point.after = point, {}
                    self._room -= 1
            for reward in point.rewards:
                rewards[at] = reward
                at += 1
            if not point.actions or point.time == horizon > 0:
                break
            if self._private:
                for player, sight in enumerate(point.sights):
                    self._glimpse(tree, player, sight)
            number = arrive(tree, *point.marks)
            if number == walk.EXPAND:
                number, tree = self._expand(point), self.tree
            if number < 0:
                break
            action = point.actions[number]
            taken.append(action)
        whole = self._evaluate(point, taken, players)
        value = self._back_up(tree, point.marks[3])
        if whole and value > self._best[0]:
            self._best = value, tuple(taken)

    def _follow(self, parent: _Point, action: Any) -> _Point:
        """Take a step, or from the origin draw a world."""
        simulator, point = self._simulator, _Point()
        if parent is self._origin:
            for _ in range(_MISSES):
                state = draw_world(simulator, self._worlds, self._rng)
                if actions := tuple(simulator.actions(state)):
                    break
            else:
                raise already_over()
            point.rewards, point.time, pending = (0.0,) * self._traits.players, 0, False
        else:
            state, reward = simulator.step(parent.state, action, self._rng)
            self.steps += 1
            if type(reward) is float and reward - reward == 0 and not self._player:
                point.rewards = (reward,)
            else:
                point.rewards = [*map(float, checked(reward, action, self._rollouts.players))]
            actions = tuple(simulator.actions(state))
            pending = bool(self._pending and self._pending(state))
            point.time = parent.time + (not pending)
        point.state, point.actions, point.after = state, actions, None
        mover = sight = 0
        if actions:
            if self._player and not 0 <= (mover := self._player(state)) < self._traits.players:
                raise SimulatorError(f"player() gave {mover!r}, but step rewards no such player")
            if self._private:
                players = range(self._traits.players)
                point.sights = [hash(content(self._observe(state, p))) for p in players]
            elif self._sighted and parent is not self._origin:
                sight = hash(content(self._observe(state, mover) if self._observe else state))
                sight ^= point.time if self._traits.horizon else 0
        try:
            point.marks = sight, hash(actions) ^ len(actions), mover, pending
        except TypeError as error:
            raise SimulatorError(f"actions must be hashable, such as tuples: {error}") from None
        return point

    def _audit(self, parent: _Point, action: Any, remembered: _Point) -> _Point:
        self._until_audit = _AUDIT
        again = self._follow(parent, action)
        if again.marks == remembered.marks and again.rewards == remembered.rewards:
            return remembered
        self._origin.after, self._room = None, 0
        return again

    def _expand(self, point: _Point) -> int:
        actions, tree = point.actions, self.tree
        if len(actions) > len(self._numbers):
            self._numbers = np.arange(2 * len(actions), dtype=np.int32)
        if tree.edge_count + len(actions) > len(tree.edges):
            self.tree = tree = enlarged(tree, len(actions))
        self._menus[tree.leaf] = self._distinct.setdefault(actions, actions)
        default, priors = -1, _NO_PRIORS
        if self._default and self._options.algorithm == "auto":
            self._leave(tree, *self._rngs)
            if (action := self._default(point.state, self._rngs[1])) not in actions:
                raise SimulatorError(f"default_action gave {action!r}, which is not legal there")
            default = actions.index(action)
        if self._prior and (self._options.prune or self._options.bias):
            priors = np.array([self._prior(point.state, action) for action in actions], float)
        return int(self._grow(tree, self._numbers[: len(actions)], priors, default))

    def _evaluate(self, point: _Point, taken: list[Any], players: int) -> bool:
        """Find the returns from a leaf. True if they are those of a whole run."""
        returns = [0.0] * players
        if point.actions:
            self._leave(self.tree, *self._rngs)
            before = len(taken)
            returns, _ = self._rollouts(point.state, point.actions, point.time, taken, self._rngs)
            self.steps += len(taken) - before
        for player, share in enumerate(returns):
            self._returns[player] = share
        return not (point.actions and self._value)

    def labels(self, node: int) -> Sequence[Any]:
        return self._menus[node]

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        return self._best if self._best[1] else None
