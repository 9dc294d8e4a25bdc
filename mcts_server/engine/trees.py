"""Grows one tree for each thread, on a simulator whose states can be kept."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engine import iteration
from mcts_server.engine.auto import games, one_player
from mcts_server.engine.auto.regret_matching import new_baselines
from mcts_server.engine.auto.storage import one_player_fields
from mcts_server.engine.cells import Cells
from mcts_server.engine.nodes import Node
from mcts_server.engine.rules import ALGORITHMS, Algorithm
from mcts_server.engine.tree import TreeState, enlarged, new_tree
from mcts_server.errors import InputError, already_over
from mcts_server.native import address_of, signed, specialise
from mcts_server.options import Options
from mcts_server.simulators.interface import Environment
from mcts_server.simulators.runner import Runner
from mcts_server.simulators.traits import Traits

_TRIAL_STEPS = 128  # the most, to find a simulator's slips
_RULES: dict[Algorithm, dict[str, int]] = {}  # their addresses
_NO_OPENINGS = np.empty((0, 0), np.int32)


class Tree:
    """One tree, and the runner that feeds it."""

    def __init__(
        self,
        runner: Runner,
        options: Options,
        thread: int = 0,
        *,
        openings: Sequence[tuple[Any, ...]] = (),
        decisions: int | None = None,
    ) -> None:
        """`openings` are whole joint actions, to replace the root's."""
        assert options.seed is not None
        traits, self.runner, self.openings = runner.traits, runner, openings
        self.algorithm = algorithm = _algorithm(options.algorithm, traits)
        alone = algorithm is one_player.ALGORITHM
        private = algorithm.observes and traits.hidden and traits.players > 1
        shared = private or (algorithm.auto and traits.markov)
        mixing = algorithm is games.WITH_SECRETS
        scripted = algorithm.auto and traits.scripted
        threads = 1 if traits.lent else options.threads
        observation = runner.observer() if algorithm.auto else None
        self.cells = Cells(observation) if observation else None
        self._callbacks = (self.cells.find, self.cells.learn) if self.cells else ()
        tree = new_tree(
            options.most_iterations // threads,
            players=traits.players,
            shared=shared,
            alone=alone,
            mixing=mixing,
            observes=algorithm.observes,
            auto=algorithm.auto,
            exploration=math.sqrt(0.5) if options.exploration is None else options.exploration,
            k=options.k,
            prune=options.prune or 0,
            bias=options.bias,
            seed=signed(options.seed * 0x9E3779B97F4A7C15 + (thread << 48)),
            max_nodes=(options.max_nodes or limits.TREE_NODES) // threads,
            bounded=options.max_nodes is not None,
            stop_early=options.stop_early and not traits.joint,  # whose later parts may be unclear
            decisions=decisions or 2**62,
            discount=traits.discount,
            max_return=traits.max_return,
            hidden=traits.hidden,
            timed=runner.struct.horizon > 0,
            endless=algorithm is games.ALGORITHM and not runner.struct.horizon,
            private=private,
            scripted=scripted,
            sampling=traits.samples_actions,
            valued=traits.valued,
            recorded=traits.lent,
            openings=_numbered(runner, openings) if openings else _NO_OPENINGS,
            trusting=not (algorithm.sample or private or traits.lent),
            stochastic=traits.lent,
            noisy=traits.lent,
            cell=id(self._callbacks[0]) if self._callbacks else 0,
            learn=id(self._callbacks[1]) if self._callbacks else 0,
            baselines=new_baselines(traits.players, mixing),
            **one_player_fields(runner, options, alone),
        )
        if algorithm not in _RULES:
            _RULES[algorithm] = _addresses(algorithm, tree, runner.struct)
        for name, address in _RULES[algorithm].items():
            setattr(tree, name, address)
        self._adopt(tree)
        self.whole = not (options.prune or options.lookahead)  # no action or step is left out
        self.finished = False  # it is solved, or clear, or has spent its budget of nodes

    def _adopt(self, tree: TreeState) -> None:
        self.struct, self._advance = tree, self.runner.execute(iteration.advance, tree)
        if self.cells:
            self.cells.tree = tree

    @property
    def iterations(self) -> int:
        """How many iterations the tree has had."""
        return self.struct.edges.item(0)[2]

    @property
    def nodes(self) -> int:
        """Decision points and actions, as in the report's trees."""
        return self.struct.node_count + self.struct.edge_count - 2

    def advance(self, iterations: int) -> None:
        """Iterate so many times; fewer only if the tree is then finished."""
        self.struct.until = self.iterations + iterations
        while (status := self._advance()) not in (iteration.DONE, iteration.FINISHED):
            if status == iteration.OVER:
                raise already_over()
            if status == iteration.UNREPEATABLE:
                self.distrust()
            else:
                self._adopt(enlarged(self.struct))
        self.finished = status == iteration.FINISHED

    def distrust(self) -> None:
        """Take no step as certain, since the simulator has a source of chance of its own."""
        tree = self.struct
        tree.trusting = self.finished = False
        tree.edges["certain"][: tree.edge_count] = tree.edges["exact"][: tree.edge_count] = False
        tree.nodes["proof"][1 : tree.node_count] = 0
        tree.estimates["solved"][: tree.estimate_count] = 0

    def label(self, node: int, action: int) -> Any:
        """The simulator's own action for an edge of a node."""
        return (
            self.openings[action]
            if self.openings and node == 1
            else self.runner.label(node, action)
        )

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best whole run seen."""
        tree, skipped = self.struct, self.struct.best_skipped
        if not tree.best_steps:
            return None
        trail = tree.best_trail[: tree.best_steps]
        recalled = map(self.label, tree.best_nodes[:skipped].tolist(), trail[:skipped].tolist())
        rest = Node([(self, tree.best_end)]).best_line() if tree.best_end else ()
        return tree.best_return, (*recalled, *self.runner.best_run(trail[skipped:]), *rest)


def _numbered(runs: Any, openings: Sequence[tuple[Any, ...]]) -> np.ndarray:
    """[opening, part] as the runner knows them, with -1 where one has fewer parts."""
    numbered = np.full((len(openings), max(map(len, openings))), -1, np.int32)
    for row, parts in zip(numbered, openings, strict=True):
        row[: len(parts)] = [runs.number(part) for part in parts]
    return numbered


def _algorithm(name: str | Algorithm, traits: Traits) -> Algorithm:
    if isinstance(name, Algorithm):
        return name
    if not isinstance(name, str):
        raise InputError(f"algorithm must be a name or an Algorithm, not {name!r}")
    if name != "auto":
        return ALGORITHMS[name]
    if traits.players == 1:
        return one_player.ALGORITHM
    return games.WITH_SECRETS if traits.hidden else games.ALGORITHM


def _addresses(algorithm: Algorithm, tree: TreeState, r: Any) -> dict[str, int]:
    """Of an algorithm's functions, as the fields of a tree."""
    arguments = {
        "choose": (0, 0),
        "back_up": (0,),
        "sample": (0,),
        "begin": (),
        "seed": (r, 0, 0),
        "expands": (0,),
        "by_policy": (r,),
        "roll_out": (r,),
    }
    return {
        f"{name}_rule": address_of(specialise(rule, tree, *others))
        for name, others in arguments.items()
        if (rule := getattr(algorithm, name))
    }


class TreeSearch:
    """The trees advance in step, so that a count of iterations says what each of them did."""

    slice_seconds, futures = Environment.slice_seconds, Environment.futures

    def __init__(
        self,
        environment: Environment,
        worlds: Sequence[Any],
        options: Options,
        root: Sequence[tuple[Any, ...]] = (),
    ) -> None:
        """With `root`, those whole joint actions are the options; the script's must be first."""
        self.trees: list[Tree] = []
        for thread in range(min(options.threads, options.most_iterations)):
            priors = bool(options.prune or options.bias)
            runs: Any = environment.runs(
                worlds, estimates=True, lookahead=options.lookahead, priors=priors
            )
            self.trees.append(Tree(runs, options, thread, openings=root))
        self.stride = len(self.trees)  # the fewest iterations worth asking for
        self.iterations = 0
        self._trial = min(1 + options.most_iterations // 128, _TRIAL_STEPS)
        self._probed = False

    @property
    def steps(self) -> int:
        """Taken by the simulator so far."""
        return sum(tree.runner.struct.total_steps for tree in self.trees)

    @property
    def nodes(self) -> int:
        """In all the trees."""
        return sum(tree.nodes for tree in self.trees)

    def advance(self, iterations: int) -> None:
        """Iterate so many times; fewer only if there is no more to do."""
        trees, runner = self.trees, self.trees[0].runner
        threads, asked = len(trees), self.iterations + iterations
        with runner.guarded():
            if not self.iterations and not runner.repeats(self._trial):
                self._distrust()
            self._advance_to(asked)
            if trees[0].finished and not self._probed:  # make sure, before anything is called exact
                self._probed = True
                if not runner.repeats(2 * self._trial):
                    self._distrust()
                    self._advance_to(asked)
        if all(tree.finished for tree in trees):
            asked = min(asked, threads * max(tree.iterations for tree in trees))
        self.iterations = asked

    def _advance_to(self, total: int) -> None:
        trees = self.trees
        shares = [
            len(range(t, total, len(trees))) - tree.iterations for t, tree in enumerate(trees)
        ]
        if len(trees) == 1:
            try:
                return trees[0].advance(shares[0])
            finally:  # it may have been interrupted
                self.iterations = trees[0].iterations
        with ThreadPoolExecutor(len(trees) - 1) as pool:
            others = [pool.submit(trees[t].advance, shares[t]) for t in range(1, len(trees))]
            trees[0].advance(shares[0])
            for other in others:
                other.result()

    def _distrust(self) -> None:
        for tree in self.trees:
            tree.distrust()

    def root(self) -> Node:
        """The root of all the trees together."""
        for tree in self.trees:
            tree.runner.check_states()
        return Node.root(self.trees)

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best whole run, which in a solved tree is its best line."""
        if self.trees[0].struct.alone and (root := Node.root(self.trees)).exact:
            return root.options[0].mean or 0.0, root.best_line()
        return max(filter(None, map(Tree.best, self.trees)), key=lambda best: best[0], default=None)
