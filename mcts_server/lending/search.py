"""Searches a lent simulator: sends it plans, and iterates along the runs that come back."""

import math
import time
from array import array
from collections import deque
from typing import cast

import numpy as np

from mcts_server.engine.cells import Cells
from mcts_server.engine.nodes import Node
from mcts_server.engine.trees import Tree
from mcts_server.errors import already_over
from mcts_server.lending import plans
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import Bound, Entry, Job
from mcts_server.lending.recorded import RecordedRunner
from mcts_server.options import Options
from mcts_server.simulators.deadline import Abandoned, run_seconds
from mcts_server.simulators.traits import Traits

_BATCH = 8, 128  # the fewest and most jobs planned at once, for each of `threads`


class LentSearch:
    """Plans jobs in batches whose sizes depend on the options alone, never on timing or copies."""

    def __init__(
        self, present: Present, traits: Traits, options: Options, decisions: int | None
    ) -> None:
        self._present, self._options = present, options
        if not len(self._present.turn.actions):
            raise already_over()
        priors = bool(options.prune or options.bias)
        self._runner = RecordedRunner(traits, self._present.turn, priors)
        self._tree = Tree(self._runner, options, decisions=decisions)
        self._tree.advance(1)  # with no run yet, which only gives the root its edges
        self._tree.finished = False
        self._turns = plans.TurnHashes.zeros(0)  # [node]
        self._queue: deque[Job] = deque()
        self._planned = 0
        self._round_seconds = 0.0  # that the copies last took for one job each
        lender = self._present.lender
        self.stride, self.slice_seconds = lender.copies, lender.slice_seconds
        self.futures = self._present.futures

    @property
    def iterations(self) -> int:
        """Runs taken in so far."""
        return self._tree.iterations

    @property
    def steps(self) -> int:
        """All that the simulator has been asked for, repeats of the history included."""
        return self._present.steps

    @property
    def nodes(self) -> int:
        """In the tree."""
        return self._tree.nodes

    def advance(self, iterations: int) -> None:
        """Have so many runs made, and take them in; fewer only if there is no more to do."""
        # Runs that cannot end in time are not begun, since their copies would have to be replaced.
        while iterations and not self._tree.finished and self._round_seconds < run_seconds():
            if not self._queue:
                self._plan()
            jobs = [self._queue.popleft() for _ in range(min(iterations, len(self._queue)))]
            started = time.monotonic()
            try:
                self._runner.follow(self._present.run(jobs))
            except Abandoned:
                if self.iterations:
                    return
                raise
            self._round_seconds = (time.monotonic() - started) / math.ceil(len(jobs) / self.stride)
            self._tree.advance(len(jobs))
            iterations -= len(jobs)

    def _plan(self) -> None:
        tree, options = self._tree.struct, self._options
        if len(self._turns) < len(tree.nodes):
            self._turns = cast(plans.Turns, np.resize(self._turns, len(tree.nodes)))
        for node, turn in self._runner.newly_saved():
            self._turns[node] = turn
        # ispo visits a new state many times in a row, and one batch could plan none of those.
        # In a game, a long batch would go on with a move that its first run has refuted.
        short = options.algorithm == "ispo" or tree.players > 1
        share = 0 if short else self._planned // 16 * 2
        size = options.threads * min(max(share, _BATCH[0]), _BATCH[1])
        size = 1 if tree.stop_early and len(self._present.turn.actions) == 1 else size
        heads = plans.JobHeader.zeros(size)
        entries = np.empty((size, plans.MOST_ENTRIES), plans.PlanEntry.dtype)
        sources = np.empty((size, plans.MOST_ENTRIES), plans.Source.dtype)
        size = plans.plan_batch(tree, self._turns, heads, entries, sources, self._present.reseeds)
        first, width = tree.nodes["first"][1], tree.nodes["count"][1]  # of the root's edges
        for number, (seed, rollout_seed, count) in enumerate(heads[:size].tolist()):
            # A world that kspo or ispo has not met yet begins with any action of the root's.
            action = tree.edges["action"][first + rollout_seed % width]
            plan = array("q", entries[number, :count].tobytes()) or Entry(0, 0, int(action))
            job = self._present.job(seed, plan, rollout_seed, lookahead=options.lookahead)
            if tree.pooling and self._tree.cells:  # some observations do not repeat
                bounds = self._bounds(self._tree.cells, sources[number, :count])
                job = job._replace(lists_numbers=True, bounds=bounds)
            self._queue.append(job)
        self._planned += size

    def _bounds(self, cells: Cells, sources: np.ndarray) -> list[Bound]:
        """Where the entries of a plan apply, for those that stand for a part of a pool."""
        keys = self._tree.struct.nodes["key"][sources["node"]].tolist()
        return [
            Bound(entry, *split)
            for entry, key in enumerate(keys)
            for split in cells.bounds.get(key, ())
        ]

    def root(self) -> Node:
        """The root of the tree."""
        return Node.root([self._tree])

    def best(self) -> None:
        """The later actions of a run are never sent back."""
