"""Searching a simulator that can only be restarted, in this process or through any `Lender`."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine import plans
from mcts_server.engine.decision import Decision
from mcts_server.engine.driver import Driver, already_over
from mcts_server.engine.search import decide
from mcts_server.engine.tree import DEPTH, Traits, enlarged, is_full, plant
from mcts_server.errors import InputError
from mcts_server.native import specialise
from mcts_server.options import Options, Watch
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.futures import Futures
from mcts_server.simulators.lent.jobs import ENTRY, Abandoned, Job, Trajectory
from mcts_server.simulators.lent.lender import LocalLender

_BATCH = 4, 128  # the fewest and most jobs planned at once, for each of `threads`


def search_replay(replay: Replay, options: Options, watch: Watch | None = None) -> Decision:
    """Search a `Replay` in this process, and leave its simulator at the point searched."""
    lender = LocalLender.of(replay)
    futures = Futures(lender, replay.seed, replay.history, replay.hindsight)
    decision = search_lent(futures, options, watch, replay.decisions)
    lender.restore()
    return decision


def search_lent(
    futures: Futures, options: Options, watch: Watch | None = None, decisions: int | None = None
) -> Decision:
    """Search the next `decisions` decisions, or all, of an opened run."""
    if options.prune or options.bias:
        raise InputError("prune and bias need priors, which a replayed simulator does not have")
    if not len(futures.present.actions):
        raise already_over()
    options = options.seeded()
    return decide([ReplayDriver(futures, options, decisions or DEPTH)], options, watch)


class ReplayDriver(Driver):
    """Plans jobs in batches whose sizes depend on the options alone, never on timing or copies."""

    def __init__(self, futures: Futures, options: Options, depth: int) -> None:
        opening = futures.opening
        traits = Traits(
            1,
            opening.discount,
            opening.horizon,
            hidden=True,
            scripted=futures.present.default is not None,
        )
        self.tree = plant(traits, options, depth=depth)
        self.stride, self.futures = futures.lender.copies, futures.name
        self.slice_seconds = futures.lender.slice_seconds
        self.tree.certain = False
        self._futures, self._options = futures, options
        self._marks = np.zeros(len(self.tree.nodes), plans.MARK)
        self._numbers = np.arange(len(futures.present.actions), dtype=np.int32)
        self._menus: dict[int, Sequence[Any]] = {}
        self._queue: deque[Job] = deque()
        self._planned = 0
        turns, rewards = np.zeros((1, 5), np.int64), np.zeros(1)
        self._absorb = specialise(
            plans.absorb, self.tree, self._marks, self._numbers, turns, rewards
        ).entry_point

    def advance(self, walks: int) -> None:
        while walks:
            if not self._queue:
                self._plan()
            jobs = [self._queue.popleft() for _ in range(min(walks, len(self._queue)))]
            try:
                trajectories = self._futures.run(jobs)
            except Abandoned:
                if self.tree.edges[0]["visits"]:
                    return
                raise
            if not self._take_in(trajectories):
                return
            walks -= len(jobs)

    def _plan(self) -> None:
        # ispo visits a new state many times in a row, and one batch could plan none of those.
        share = 0 if self._options.algorithm == "ispo" else self._planned // 16 * 2
        size = self._options.threads * min(max(share, _BATCH[0]), _BATCH[1])
        heads = np.zeros((size, 3), np.int64)
        entries = np.empty((size, plans.MOST_ENTRIES, ENTRY), np.int64)
        trails = np.empty((size, plans.MOST_ENTRIES), plans.TRAIL)
        reseeds = self.futures == "reseeded"
        plans.plan_batch(self.tree, self._marks, heads, entries, trails, reseeds)
        for (seed, dice, count), rows in zip(heads.tolist(), entries, strict=True):
            opening = [0, 0, dice % len(self._futures.present.actions), 0, 0, 0]
            self._queue.append(
                self._futures.job(seed, rows[:count].ravel().tolist() or opening, dice)
            )
        self._planned += size

    def _take_in(self, trajectories: Sequence[Trajectory]) -> bool:
        """Back up each trajectory. False once the budget of nodes is spent."""
        turns = np.array([n for t in trajectories for n in t.turns], np.int64).reshape(-1, 5)
        rewards = np.array([r for t in trajectories for r in (*t.rewards, t.tail)], float)
        widest = int(turns[:, 2].max())
        if widest > len(self._numbers):
            self._numbers = np.arange(widest, dtype=np.int32)
        self.tree = tree = enlarged(self.tree, widest, len(trajectories), len(turns))
        if len(self._marks) < len(tree.nodes):
            self._marks = np.resize(self._marks, len(tree.nodes))
        start = 0
        for trajectory in trajectories:
            if self._options.max_nodes and tree.edges[0]["visits"] and is_full(tree):
                return False
            if trajectory.actions is not None:
                self._menus.setdefault(trajectory.turns[-5], trajectory.actions)
            end = start + len(trajectory.rewards) + 1
            self._absorb(tree, self._marks, self._numbers, turns[start:end], rewards[start:end])
            self.steps, start = self.steps + trajectory.steps, end
        return True

    def labels(self, node: int) -> Sequence[Any]:
        return self._menus.get(int(self._marks[node]["menu"]), self._futures.present.actions)
