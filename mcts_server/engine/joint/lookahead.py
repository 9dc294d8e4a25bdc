"""A second opinion on the race's leader, from trees that also search the decisions after it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.trees import TreeSearch
from mcts_server.options import Options
from mcts_server.simulators.interface import Environment

_FIRST = 16  # iterations for each choice, before the first tree
_EACH = 16  # iterations of a tree for each of its options, at least
_MOST_OPTIONS = 128
_CLEAR = 2.0  # standard errors


class Lookahead:
    """Runs leave all later decisions to the script, and so misjudge an action that needs a good
    sequel or that has a good reply. Each time that the iterations double, one tree picks among the
    leader's neighbours, and its pick overrules the leader if a second tree clearly agrees.
    """

    def __init__(
        self,
        environment: Environment,
        worlds: Sequence[Any],
        options: Options,
        sampler: Sampler,
        choices: Choices,
        rng: np.random.Generator,
    ) -> None:
        self._environment, self._worlds, self._options = environment, worlds, options
        self._sampler, self._choices, self._rng = sampler, choices, rng
        self._began = 0
        self._changes = np.zeros(0, np.int64)  # the choices by which the verdict left the leader
        self.verdict: tuple[Option, ...] = ()  # if it overrules the leader: the better action first
        self.steps = 0

    @property
    def due(self) -> bool:
        """Whether it is time for trees, and there is anything for them to look at."""
        traits, sampler = self._environment.traits, self._sampler
        deeper = sampler.decisions > 1 or (traits.valued and self._options.lookahead != 1)
        late = sampler.iterations >= max(2 * self._began, _FIRST * len(self._choices))
        return deeper and late and not traits.lent

    def review(self, leader: np.ndarray, gains: np.ndarray) -> Work[None]:
        """Renew the verdict. `gains` says what each choice would add to the plan `leader`."""
        choices, self._began = self._choices, self._sampler.iterations
        iterations, start = self._began // 4, choices.put(leader, self._changes)
        changes = np.argsort(-gains, kind="stable")
        changes = changes[choices.open[changes] & (start[choices.part[changes]] != changes)]
        changes = changes[: min(iterations // _EACH, _MOST_OPTIONS), None]
        plans = [start, leader, choices.script, *(choices.put(start, one) for one in changes)]
        pick, _ = yield from self._judge(plans, iterations)

        verdict: tuple[Option, ...] = ()
        if self._whole(pick) != (led := self._whole(leader)):
            pick, verdict = yield from self._judge([leader, pick, choices.script], iterations // 2)
            if not _clearly_better(verdict[0], next(o for o in verdict if o.action == led)):
                verdict = ()
        self.verdict, self._changes = verdict, pick[(pick != leader) & bool(verdict)]

    def _whole(self, plan: np.ndarray) -> tuple[Any, ...]:
        return tuple(map(self._sampler.runs.action, self._choices.spell(plan).tolist()))

    def _judge(
        self, plans: Sequence[np.ndarray], iterations: int
    ) -> Work[tuple[np.ndarray, tuple[Option, ...]]]:
        """The best of `plans` by a new tree, and that tree's options."""
        sampler, root = self._sampler, dict[tuple[Any, ...], np.ndarray]()
        for plan in plans:
            root.setdefault(self._whole(plan), plan)
        options = Options(
            iterations=iterations,
            seed=int(self._rng.integers(2**63)),
            exploration=self._options.exploration,
            prune=self._options.prune,
            bias=self._options.bias,
            lookahead=self._options.lookahead,
        )
        tree = TreeSearch(self._environment, self._worlds, options, list(root))
        while (done := tree.iterations) < iterations:
            asked, steps = min(iterations - done, (yield from sampler.room())), tree.steps
            tree.advance(asked)
            sampler.iterations += tree.iterations - done
            self.steps += tree.steps - steps
            if tree.trees[0].finished:
                break
        ranked = tree.options()
        return root[ranked[0].action], ranked


def _clearly_better(one: Option, other: Option) -> bool:
    if one.mean is None or other.mean is None or one.stderr is None or other.stderr is None:
        return False
    return one.mean - other.mean > _CLEAR * math.hypot(one.stderr, other.stderr)
