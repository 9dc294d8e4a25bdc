"""The driver for plain Python simulators.

It calls the compiled walk through bare entry points, for about 50 ns a call. While the simulator
has drawn no random number, the top of the tree is remembered and costs no simulation.
"""

import math
from collections.abc import Sequence
from marshal import dumps
from typing import Any

import numpy as np

from mcts_server.engine import walk
from mcts_server.engine.driver import MISSES, Driver, already_over, draw_world
from mcts_server.engine.plain import checked, rollouts, traits_of
from mcts_server.engine.tree import enlarged, is_cramped, is_full, plant
from mcts_server.errors import SimulatorError
from mcts_server.native import Rng, Struct, jit, reseed, specialise
from mcts_server.options import Options
from mcts_server.simulators.content import content

_REMEMBERED = 1 << 17  # edges
_AUDIT = 32  # one walk in this many is simulated in full, in case of luck from another source
_NO_PRIORS = np.empty(0)
_STOP, _CRAMPED, _BEST, _BEST_KNOWN = -1, -2, -3, -4


@jit(inline=True)
def _note(tree: Any, memo: Any) -> None:
    """Remember the rewards of this walk, or find that the simulator does not repeat them."""
    for depth in range(1, tree.depth + 1):
        edge = tree.path[depth].edge
        if edge < len(memo.rewards):
            for player in range(tree.players):
                reward = tree.rewards[depth, player]
                if tree.edges[edge].visits and memo.rewards[edge, player] != reward:
                    tree.certain = False
                memo.rewards[edge, player] = reward


@jit(nogil=False)
def _turn(tree: Any, memo: Any, ended: bool, pending: bool) -> int:
    """Back up any walk that has `ended`, and take further ones until one needs the simulator.

    Returns the node that it goes on from (0 for a new world; the action and depth are in `reply`),
    _STOP or _CRAMPED. After the best run so far it returns _BEST, or _BEST_KNOWN if that needed
    no simulator.
    """
    best = _BEST
    while True:
        if ended:
            if tree.certain:
                _note(tree, memo)
            value = walk.back_up(tree, pending)
            if value > memo.best:
                memo.best = value
                return best
        best = _BEST_KNOWN
        walks = tree.edges[0].visits
        if walks >= memo.until or (memo.bounded and walks and is_full(tree)):
            return _STOP
        if is_cramped(tree, memo.width):
            return _CRAMPED
        walk.begin(tree)
        if walks < _AUDIT or walks % _AUDIT == 0:
            return 0
        while walk.retrace(tree) >= 0:
            step = tree.path[tree.depth]
            edge = tree.edges[step.edge]
            if step.edge >= len(memo.rewards) or not edge.visits:
                break
            for player in range(tree.players):
                tree.rewards[tree.depth, player] = memo.rewards[step.edge, player]
            if edge.link and tree.nodes[tree.links[edge.link].node].first >= len(memo.rewards):
                break
        step = tree.path[tree.depth]
        edge = tree.edges[step.edge]
        ended = 0 < step.edge < len(memo.rewards) and edge.visits > 0 and edge.link == 0
        if not ended or memo.valued or tree.depth >= tree.most_depth or is_full(tree):
            memo.reply[0], memo.reply[1] = edge.action, tree.depth
            if tree.depth:
                walk.resume(tree)
            return step.node
        tree.unspent, pending = tree.rng.counter, False  # the edge is known to end the run
        for player in range(tree.players):
            tree.returns[player] = 0.0


@jit(nogil=False)
def _arrive(tree: Any, memo: Any, sight: int, menu: int, mover: int, pending: bool) -> int:
    """At a leaf, `reply` also has its node, and whether to remember its state."""
    action = walk.arrive(tree, sight, menu, mover, pending)
    if action < 0:
        memo.reply[1] = tree.leaf
        memo.reply[2] = tree.certain and tree.edge_count < len(memo.rewards)
        reseed(memo.chance, tree.luck)
        reseed(memo.whim, ~tree.luck)
    return action


@jit(nogil=False)
def _expand(tree: Any, memo: Any, count: int, default: int) -> int:
    return walk.expand(tree, memo.numbers[:count], memo.priors[:count], default)


class PlainDriver(Driver):
    """Runs any object with `initial_state`, `actions` and `step`."""

    def __init__(
        self, simulator: Any, worlds: Sequence[Any], options: Options, thread: int
    ) -> None:
        self._simulator, self._worlds, self._options = simulator, worlds, options
        members = ("player", "observe", "pending", "default_action", "value", "prior")
        self._player, self._observe, self._pending, self._default, self._value, prior = (
            getattr(simulator, name, None) for name in members
        )
        self._prior = prior if options.prune or options.bias else None
        world = draw_world(simulator, worlds, Rng()) if self._player else None
        self._traits = traits_of(simulator, world)
        self.tree = tree = plant(self._traits, options, thread, options.threads)
        self._memo = memo = Struct.view(
            until=0,
            bounded=options.max_nodes is not None,
            valued=self._value is not None,  # so a run that stops at the horizon is not worth 0
            best=-math.inf,
            width=0,
            reply=np.zeros(8, np.int64),
            rewards=np.empty((_REMEMBERED, self._traits.players)),  # [edge, player]
            numbers=np.empty(0, np.int32),
            priors=_NO_PRIORS,
            chance=Rng(),
            whim=Rng(),
        )
        self._widen(16)
        self._roll = rollouts(
            simulator, self._traits, self._default, memo.chance, memo.whim, self._value
        )
        self._menus: dict[int, tuple[Any, ...]] = {}  # by node
        self._distinct: dict[Any, tuple[Any, ...]] = {}
        self._states: dict[int, tuple[Any, int]] = {}  # by node: a state and its time
        self._best: tuple[Any, ...] = ()
        self._entries = (
            specialise(_turn, tree, memo, False, False).entry_point,
            specialise(_arrive, tree, memo, 0, 0, 0, False).entry_point,
            specialise(_expand, tree, memo, 0, 0).entry_point,
            specialise(walk.glimpse, tree, 0, 0).entry_point,
        )

    def _widen(self, width: int) -> None:
        """Make room for nodes with this many actions."""
        priors = np.empty(width) if self._prior else _NO_PRIORS
        sized = {"width": width, "numbers": np.arange(width, dtype=np.int32), "priors": priors}
        self._memo = Struct.view(**self._memo.fields() | sized)
        self.tree = enlarged(self.tree, width)

    def advance(self, walks: int) -> None:
        self._memo.until = int(self.tree.edges[0]["visits"]) + walks
        while self._walk() == _CRAMPED:
            self.tree = enlarged(self.tree, self._memo.width)

    def _walk(self) -> int:
        """Select, expand, evaluate and back up, over and over. It is one function for speed."""
        turn, arrive, expand, glimpse = self._entries
        simulator, traits, roll = self._simulator, self._traits, self._roll
        step, actions_of, menus, states = (
            simulator.step,
            simulator.actions,
            self._menus,
            self._states,
        )
        player_of, observe, pending_of = self._player, self._observe, self._pending
        tree, memo, width = self.tree._address, self._memo._address, self._memo.width
        rng, private, sighted = self.tree.rng, self.tree.private, self.tree.sighted
        rewards, returns = self.tree.rewards.ravel().data, self.tree.returns.data
        reply = memoryview(self._memo.reply)
        players, horizon = traits.players, traits.horizon or -1
        shares, plain = range(players), not (self._prior or self._default)
        taken: list[Any] = []
        node = turn(tree, memo, False, False)
        while node not in (_STOP, _CRAMPED):
            if node < 0:
                self._best = (*self._path(), *(taken if node == _BEST else ()))
                node = turn(tree, memo, False, False)
                continue
            pending, mover, sight, time = False, 0, 0, 0
            if node:
                (state, time), actions, number = states[node], menus[node], reply[0]
                at = reply[1] * players
            else:
                state, actions = self._start(rng)
                number = at = -1
            while True:
                if number >= 0:
                    state, reward = step(state, actions[number], rng)
                    if player_of is None and type(reward) is float and reward - reward == 0:
                        rewards[at] = reward
                    else:
                        for player, share in enumerate(
                            checked(reward, actions[number], player_of and players)
                        ):
                            rewards[at + player] = share
                    at += players
                    actions = tuple(actions_of(state))
                    pending = pending_of is not None and bool(pending_of(state))
                    time += not pending
                    self.steps += 1
                    if not actions or time == horizon:
                        break
                else:
                    at = players
                if player_of and (mover := player_of(state)) not in shares:
                    raise SimulatorError(
                        f"player() gave {mover!r}, but step rewards no such player"
                    )
                if private:
                    for player in shares:
                        glimpse(tree, player, hash(content(observe(state, player))))  # type: ignore[misc]
                elif sighted and number >= 0:
                    seen = observe(state, mover) if observe else state
                    try:  # the usual case of `content`, without the cost of its call
                        sight = hash(dumps(seen, 2)) ^ (horizon > 0 and time)
                    except ValueError:
                        sight = hash(content(seen)) ^ (horizon > 0 and time)
                try:
                    menu = hash(actions)
                except TypeError as error:
                    raise SimulatorError(
                        f"actions must be hashable, as tuples are: {error}"
                    ) from None
                number = arrive(tree, memo, sight, menu, mover, pending)
                if number == walk.EXPAND:
                    if len(actions) > width:
                        self._widen(2 * len(actions))
                        tree, memo, width = (
                            self.tree._address,
                            self._memo._address,
                            self._memo.width,
                        )
                    menus[reply[1]] = self._distinct.setdefault(actions, actions)
                    if reply[2]:
                        states[reply[1]] = state, time
                    number = expand(
                        tree, memo, len(actions), -1 if plain else self._advise(state, actions)
                    )
                if number < 0:
                    break
            taken = []
            if actions:
                roll(state, actions, time, taken, returns)
                self.steps += len(taken)
            else:
                for player in shares:
                    returns[player] = 0.0
            node = turn(tree, memo, True, pending)
        return int(node)

    def _path(self) -> list[Any]:
        steps, actions = self.tree.path[1 : self.tree.depth + 1].tolist(), self.tree.edges["action"]
        return [self._menus[node][actions[edge]] for node, edge, _ in steps]

    def _start(self, rng: Rng) -> tuple[Any, tuple[Any, ...]]:
        for _ in range(MISSES):
            state = draw_world(self._simulator, self._worlds, rng)
            if actions := tuple(self._simulator.actions(state)):
                return state, actions
        raise already_over()

    def _advise(self, state: Any, actions: tuple[Any, ...]) -> int:
        """Note the priors of a node's actions, and return the number of its default, or -1."""
        if self._prior:
            self._memo.priors[: len(actions)] = [self._prior(state, action) for action in actions]
        if not self._default or self._options.algorithm != "auto":
            return -1
        if (action := self._default(state, self._memo.whim)) not in actions:
            raise SimulatorError(f"default_action gave {action!r}, which is not legal there")
        return actions.index(action)

    def labels(self, node: int) -> Sequence[Any]:
        return self._menus[node]

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        return None if self._value else (self._memo.best, self._best)
