"""The driver for compiled simulators. Its loop never leaves machine code, and holds no GIL."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine import machine, walk
from mcts_server.engine.driver import MISSES, Driver, already_over
from mcts_server.engine.tree import AUTO, Traits, enlarged, is_cramped, is_full, plant
from mcts_server.native import Struct, call, jit, reseed, specialise
from mcts_server.options import Options
from mcts_server.simulators.compiled import Compiled

_DONE, _CRAMPED, _OVER = range(3)


@jit(inline=True)
def _arrive(tree: Any, m: Any, count: int) -> int:
    mover, sight, menu = machine.mover(m), 0, count
    for i in range(count):
        menu = menu * 0x2545F4914F6CDD1D + m.actions[i]
    if tree.private:
        for player in range(m.players):
            walk.glimpse(tree, player, machine.sight(m, player))
    elif tree.sighted and tree.depth:
        sight = machine.sight(m, mover) + (m.time * 0x5851F42D4C957F2D if m.horizon else 0)
    return walk.arrive(tree, sight, menu, mover, m.pending)


@jit(inline=True)
def _expand(tree: Any, m: Any, count: int, priors: np.ndarray) -> int:
    default = -1
    if m.policy and tree.algorithm == AUTO:
        reseed(m.whim, tree.luck)
        default = machine.policy(m, count, m.whim)
    for i in range(count if m.merit else 0):
        call(m.merit, m.rewards, (m.simulator, m.state, np.int64(m.actions[i])))
        priors[i] = m.rewards[0]
    return walk.expand(tree, m.actions[:count], priors[: count if m.merit else 0], default)


@jit(inline=True)
def _step(tree: Any, m: Any, action: int) -> None:
    machine.apply(m, action, tree.rng)
    for player in range(m.players):
        tree.rewards[m.steps, player] = m.rewards[player]


@jit(inline=True)
def _walk(tree: Any, m: Any, log: Any) -> bool:
    """Select, expand, evaluate and back up. False if no world has a legal action."""
    walk.begin(tree)
    machine.start(m, tree.rng)
    action = walk.retrace(tree)
    while action >= 0:
        ahead = walk.retrace(tree)
        if ahead < 0:
            walk.resume(tree)
        _step(tree, m, action)
        action = ahead
    count, misses = machine.legal(m), 0
    while not (count or tree.depth):
        misses += 1
        if misses == MISSES:
            return False
        machine.start(m, tree.rng)
        count = machine.legal(m)
    while count and not machine.over(m):
        action = _arrive(tree, m, count)
        if action == walk.EXPAND:
            action = _expand(tree, m, count, log.priors)
        if action < 0:
            break
        _step(tree, m, action)
        count = machine.legal(m)
    pending = m.pending
    reseed(m.whim, ~tree.luck)
    whole = machine.play_out(m, count, tree.luck, m.trail[:0], tree.returns)
    value = walk.back_up(tree, pending)
    log.steps += m.steps
    if whole and value > log.best and m.steps <= len(m.trail):
        log.best, log.length = value, m.steps
        for i in range(m.steps):
            log.trail[i] = m.trail[i]
    return True


@jit
def _advance(tree: Any, m: Any, log: Any, until: int) -> int:
    while tree.edges[0].visits < until:
        if log.bounded and tree.edges[0].visits and is_full(tree):
            break
        if is_cramped(tree, len(m.actions)):
            return _CRAMPED
        if not _walk(tree, m, log):
            return _OVER
    return _DONE


class CompiledDriver(Driver):
    """Runs a `Compiled` simulator."""

    def __init__(
        self, simulator: Compiled, worlds: Sequence[Struct], options: Options, thread: int
    ) -> None:
        using = ("estimate", "merit") if options.prune or options.bias else ("estimate",)
        self._labels = simulator.labels
        self._machine = machine.build(simulator, worlds, using)
        self.tree = plant(Traits.of(simulator, simulator.players), options, thread, options.threads)
        self._log = Struct.view(
            bounded=options.max_nodes is not None,
            steps=0,
            best=-math.inf,
            length=0,
            trail=np.empty_like(self._machine.trail),
            priors=np.empty(len(self._machine.actions)),
        )
        self._advance = specialise(_advance, self.tree, self._machine, self._log, 0).entry_point

    def advance(self, walks: int) -> None:
        until = int(self.tree.edges[0]["visits"]) + walks
        with machine.explained(self._machine):
            while (status := self._advance(self.tree, self._machine, self._log, until)) == _CRAMPED:
                self.tree = enlarged(self.tree, len(self._machine.actions))
        if status == _OVER:
            raise already_over()
        self.steps = self._log.steps

    def labels(self, node: int) -> Sequence[Any]:
        return self._labels

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        trail = self._log.trail[: self._log.length].tolist()
        return (self._log.best, tuple(self._labels[a] for a in trail)) if trail else None
