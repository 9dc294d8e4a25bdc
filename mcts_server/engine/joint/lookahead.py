"""A second opinion on the race's leader, from a tree that also searches the decisions after it."""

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

_EACH = 16  # iterations for each choice before the first tree, and of a tree for each option
_MOST_OPTIONS = 128
MOST_COMBINATIONS = 64  # of a joint action that one tree holds whole from the start
_RACE_FIRST = 128  # iterations, before that tree has any
_CLEAR = 1.5  # the lead that overrules the race, in standard errors


class Lookahead:
    """Runs leave all later decisions to the script, and so misjudge an action that needs a good
    sequel or that has a good reply. A tree's pick overrules the leader if it is clearly better.

    Once there are iterations enough, all the combinations go in one tree, which keeps growing.
    Before, each time that they double, a new tree has the leader's neighbours.
    """

    def __init__(
        self,
        environment: Environment,
        worlds: Sequence[Any],
        options: Options,
        sampler: Sampler,
        choices: Choices,
    ) -> None:
        self._environment, self._worlds = environment, worlds
        self._options = replace(options, threads=1, stop_early=False, max_nodes=None)
        self._sampler, self._choices = sampler, choices
        self._whole_tree: Any = None
        self._began = self.steps = 0
        self._changes = np.zeros(0, np.int64)  # the choices by which the verdict left the leader
        self.verdict: tuple[Option, ...] = ()  # if it overrules the leader: the better action first

    def review(self, leader: np.ndarray, changes: np.ndarray) -> Work[None]:
        """Renew the verdict, if that is due. `changes` are the choices to try, likeliest first."""
        traits, sampler, choices = self._environment.traits, self._sampler, self._choices
        later = sampler.decisions > 1 or (traits.valued and self._options.lookahead != 1)
        late = sampler.iterations >= max(2 * self._began, _EACH * len(choices))
        if choices.combinations <= max(MOST_COMBINATIONS, sampler.iterations / _EACH):
            if sampler.iterations >= _RACE_FIRST and not traits.batch:
                yield from self._review_all(leader)
        elif later and late and not traits.lent:
            yield from self._review_near(leader, changes)

    def _review_all(self, leader: np.ndarray) -> Work[None]:
        environment, given = self._environment, (self._worlds, self._options)
        tree = self._whole_tree or environment.own_search(*given) or TreeSearch(environment, *given)
        self._whole_tree = tree
        root = yield from self._grow(tree, tree.iterations + self._sampler.iterations // 2)
        actions = root.best_line(pending=True), self._whole(leader)
        pick, led = (_last_part(root, action) for action in actions)
        self._rule(pick if len(pick.action) >= len(led.action) else led, led)

    def _review_near(self, leader: np.ndarray, changes: np.ndarray) -> Work[None]:
        choices, self._began = self._choices, self._sampler.iterations
        iterations, start = self._began // 3, choices.put(leader, self._changes)
        changes = changes[: min(iterations // _EACH, _MOST_OPTIONS), None]
        plans = [leader, start, choices.script, *(choices.put(start, one) for one in changes)]
        found = {self._whole(plan): plan for plan in map(choices.spelt, plans)}
        options = replace(
            self._options, iterations=iterations, seed=(self._options.seed or 0) ^ self._began
        )
        tree = TreeSearch(self._environment, self._worlds, options, list(found))
        ranked, led = (yield from self._grow(tree, iterations)).options, self._whole(leader)
        self._rule(ranked[0], next(option for option in ranked if option.action == led))
        self._changes = np.setdiff1d(found[ranked[0].action] if self.verdict else leader, leader)

    def _rule(self, pick: Option, led: Option) -> None:
        self.verdict = ()
        if pick.mean is None or led.mean is None or pick.stderr is None or led.stderr is None:
            return
        if pick.mean - led.mean > _CLEAR * math.hypot(pick.stderr, led.stderr):
            self.verdict = replace(pick, probability=1.0), led

    def _whole(self, plan: np.ndarray) -> tuple[Any, ...]:
        return self._sampler.whole(self._choices.number[plan])

    def _grow(self, tree: Any, iterations: int) -> Work[Node]:
        """Bring a tree up to so many iterations, unless it is finished first. Returns its root."""
        while (done := tree.iterations) < iterations:
            asked, steps = min(iterations - done, (yield from self._sampler.room())), tree.steps
            tree.advance(asked)
            self._sampler.iterations += tree.iterations - done
            self.steps += tree.steps - steps
            if tree.iterations < done + asked:
                break
        return tree.root()


def _last_part(node: Node, action: tuple[Any, ...]) -> Option:
    """What a tree says of a joint action, at the last of its parts that has been tried there."""
    found = Option(action, 0, None, None)
    for part in action:
        for option in node.options:
            if option.action == part and option.stderr is not None:
                found = replace(option, action=action, probability=0.0)
        node = node.after(part, pending=True)
    return found
