"""The search of a joint action that is too wide for a tree."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine.joint.answer import Answer, answer
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.explorer import Explorer
from mcts_server.engine.joint.lookahead import MOST_COMBINATIONS, Lookahead
from mcts_server.engine.joint.race import Race
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.options import Options
from mcts_server.simulators.deadline import Abandoned
from mcts_server.simulators.interface import Environment

# The most whole actions for a tree with no script: random rollouts misjudge, so it pays for longer.
_MOST_UNSCRIPTED = 512
_GROWTH = 8  # a round has one run for each so many before it


def is_wide(
    environment: Environment, worlds: Sequence[Any], seed: int, lookahead: int | None = None
) -> bool:
    """Whether the first decision is a joint action whose parts are best searched all at once.

    A tree must try a part after each choice of the parts before. That pays only if they are few,
    and there is an opponent to answer, no script to improve on, or no chance, so that it can solve.
    """
    traits = environment.traits
    if not traits.joint:
        return False
    runs = environment.runs(worlds, estimates=True, lookahead=lookahead)
    scripted = np.zeros((1, 0), np.int32)
    with runs.guarded():
        counts = np.diff(runs.parts(seed >> 1, scripted[0]).starts)
        if not np.any(counts[1:] > 1):
            return False
        most = MOST_COMBINATIONS if traits.scripted or traits.lent else _MOST_UNSCRIPTED
        if np.sum(counts > 1) > 1 and math.prod(counts.tolist()) > most:
            return True
        alone = traits.scripted and traits.players == 1
        return alone and (traits.lent or runs.play(np.array([seed >> 1]), scripted).random)


class JointSearch:
    """A search in which an iteration is one run. What it does next never depends on the budget."""

    nodes = 0

    def __init__(self, environment: Environment, worlds: Sequence[Any], options: Options) -> None:
        self._sampler = Sampler(environment, worlds, options)
        self._rounds = _Rounds(environment, worlds, options, self._sampler)
        self._work = self._rounds.run(options.stop_early)
        self.stride, self.slice_seconds = environment.copies, environment.slice_seconds
        self.futures = environment.futures

    @property
    def iterations(self) -> int:
        """How many runs have been made."""
        return self._sampler.iterations

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken."""
        return self._sampler.steps + self._rounds.lookahead.steps

    def advance(self, iterations: int) -> None:
        """Make this many more runs, or fewer if the search stops early."""
        self._sampler.allowed = self.iterations + iterations
        try:
            with self._sampler.runs.guarded():
                next(self._work, None)
        except Abandoned:
            if not self.iterations:
                raise

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best run seen."""
        return self._sampler.best()

    def answer(self) -> Answer:
        """The best action so far."""
        rounds = self._rounds
        return answer(rounds.race, rounds.lookahead.verdict, rounds.alternatives, self._sampler)


class _Rounds:
    """By turns an `Explorer` improves a plan, a `Race` judges it and a `Lookahead` reviews it."""

    def __init__(
        self, environment: Environment, worlds: Sequence[Any], options: Options, sampler: Sampler
    ) -> None:
        self._sampler, rng = sampler, np.random.default_rng(options.seed)
        self._choices = choices = Choices(sampler.runs, environment.traits, options.prune, rng)
        sampler.player = choices.player
        self._explorer = explorer = Explorer(sampler, choices, rng)
        self.race = Race(sampler, explorer.plan, explorer.numbers, int(rng.integers(2**62)))
        self.lookahead = Lookahead(environment, worlds, options, sampler, choices, rng)
        self.alternatives = explorer.alternatives(explorer.plan)  # to the leader

    def run(self, stop_early: bool) -> Work[None]:
        """Go on for ever or, with `stop_early`, until nothing is left that is worth a try."""
        sampler, explorer, race = self._sampler, self._explorer, self.race
        yield from race.run(race.script, 1)
        while not (stop_early and explorer.exhausted):
            for _ in range(1 if sampler.iterations < 4 * BLOCK else 2):
                runs = max(BLOCK, sampler.iterations // _GROWTH)
                yield from explorer.explore(runs, race.leader.plan)
            yield from self._race_plan()
            if explorer.outlier is not None:
                yield from self._race_outlier(explorer.outlier)
            if self.lookahead.due:
                leader = self._choices.padded(race.leader.plan)
                yield from self.lookahead.review(leader, explorer.effects.gaps(leader)[0])

    def _race_plan(self) -> Work[None]:
        explorer, race = self._explorer, self.race
        race.noise = explorer.effects.regression.error
        before, proposal = race.leader, race.enter(explorer.plan, explorer.numbers)
        if self._choices.banned[before.plan].any():
            race.leader, self.alternatives = race.script, explorer.alternatives(race.script.plan)
        yield from race.propose(proposal, explorer.effects.sureness(explorer.plan))
        # A leader that the model has left behind keeps what the model said when it chose it.
        if race.leader is not before or race.leader in (proposal, race.script):
            self.alternatives = explorer.alternatives(race.leader.plan)

    def _race_outlier(self, plan: np.ndarray) -> Work[None]:
        explorer, race, before = self._explorer, self.race, self.race.leader
        yield from race.challenge(race.enter(plan, self._choices.spell(plan)))
        if race.leader is not before:
            explorer.move_to(plan)
            self.alternatives = explorer.alternatives(plan)
