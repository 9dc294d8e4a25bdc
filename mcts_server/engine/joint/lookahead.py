"""A second opinion on the race's leader, from trees that also search the decisions after it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.nodes import Node
from mcts_server.engine.trees import TreeSearch
from mcts_server.options import Options
from mcts_server.simulators.interface import Environment

_FIRST = 16  # iterations for each choice, before the first tree
_EACH = 16  # iterations of a tree for each of its options, at least
_MOST_OPTIONS = 128
MOST_COMBINATIONS = 64  # of a joint action that one tree holds whole from the start
_RACE_FIRST = 128  # iterations, before that tree has any
# The lead that overrules the race, in standard errors. The race meets no opponent's best reply.
_CLEAR, _CLEAR_IN_A_GAME = 2.0, 1.0


class Lookahead:
    """Runs leave all later decisions to the script, and so misjudge an action that needs a good
    sequel or that has a good reply. A tree's pick overrules the leader if it is clearly better.

    Once there are iterations enough, all the combinations go in one tree, which keeps growing.
    Before, each time that they double, one tree picks among the leader's neighbours, and a second
    judges the pick.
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
        self._holds_all = False  # the latest tree does
        self._tree: Any = None  # the latest
        self._began = self._earlier_steps = 0
        self._changes = np.zeros(0, np.int64)  # the choices by which the verdict left the leader
        self.verdict: tuple[Option, ...] = ()  # if it overrules the leader: the better action first

    @property
    def steps(self) -> int:
        """That all the trees have taken."""
        return self._earlier_steps + (self._tree.steps if self._tree else 0)

    @property
    def _is_few(self) -> bool:
        most = max(MOST_COMBINATIONS, self._sampler.iterations / _EACH)
        return self._choices.combinations <= most

    @property
    def due(self) -> bool:
        """Whether it is time for trees, and there is anything for them to look at."""
        traits, sampler = self._environment.traits, self._sampler
        if traits.batch:
            return False
        if self._is_few:
            return sampler.iterations >= _RACE_FIRST
        if sampler.decisions < 2 and not (traits.valued and self._options.lookahead != 1):
            return False
        late = sampler.iterations >= max(2 * self._began, _FIRST * len(self._choices))
        return late and not traits.lent

    def review(self, leader: np.ndarray, gains: np.ndarray) -> Work[None]:
        """Renew the verdict. `gains` says what each choice would add to the plan `leader`."""
        return self._review_all(leader) if self._is_few else self._review_near(leader, gains)

    def _review_all(self, leader: np.ndarray) -> Work[None]:
        environment, sampler = self._environment, self._sampler
        if not self._holds_all:
            self._holds_all, self._earlier_steps = True, self.steps
            given = (
                self._worlds,
                replace(self._options, threads=1, stop_early=False, max_nodes=None),
            )
            self._tree = environment.own_search(*given) or TreeSearch(environment, *given)
        yield from self._grow(self._tree.iterations + sampler.iterations // 2)
        root = self._tree.root()
        pick, led = (
            _last_part(root, a) for a in (root.best_line(pending=True), self._whole(leader))
        )
        overrules = len(pick.action) >= len(led.action) and self._is_better(pick, led)
        self.verdict = (replace(pick, probability=1.0), led) if overrules else ()

    def _review_near(self, leader: np.ndarray, gains: np.ndarray) -> Work[None]:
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
            if not self._is_better(verdict[0], next(o for o in verdict if o.action == led)):
                verdict = ()
        self.verdict, self._changes = verdict, pick[(pick != leader) & bool(verdict)]

    def _is_better(self, one: Option, other: Option) -> bool:
        if one.mean is None or other.mean is None or one.stderr is None or other.stderr is None:
            return False
        clear = _CLEAR if self._environment.traits.players == 1 else _CLEAR_IN_A_GAME
        return one.mean - other.mean > clear * math.hypot(one.stderr, other.stderr)

    def _whole(self, plan: np.ndarray) -> tuple[Any, ...]:
        return tuple(map(self._sampler.runs.action, self._choices.spell(plan).tolist()))

    def _judge(
        self, plans: Sequence[np.ndarray], iterations: int
    ) -> Work[tuple[np.ndarray, tuple[Option, ...]]]:
        """The best of `plans` by a new tree, and that tree's options."""
        root: dict[tuple[Any, ...], np.ndarray] = {}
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
        self._earlier_steps = self.steps
        self._tree = TreeSearch(self._environment, self._worlds, options, list(root))
        yield from self._grow(iterations)
        ranked = self._tree.root().options
        return root[ranked[0].action], ranked

    def _grow(self, iterations: int) -> Work[None]:
        """Bring the tree up to so many iterations, unless it is finished first."""
        while (done := self._tree.iterations) < iterations:
            asked = min(iterations - done, (yield from self._sampler.room()))
            self._tree.advance(asked)
            self._sampler.iterations += self._tree.iterations - done
            if self._tree.iterations < done + asked:
                return


def _last_part(node: Node, action: tuple[Any, ...]) -> Option:
    """What a tree says of a joint action, at the last of its parts that has been tried there."""
    found = Option(action, 0, None, None)
    for part in action:
        for option in node.options:
            if option.action == part and option.stderr is not None:
                found = replace(option, action=action, probability=0.0)
        node = node.after(part, pending=True)
    return found
