"""The search of a joint action that is too wide for a tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.explorer import Explorer
from mcts_server.engine.joint.lookahead import MOST_COMBINATIONS, Lookahead
from mcts_server.engine.joint.race import CLEAR, LIKELY, Race
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.options import Options
from mcts_server.simulators.deadline import Abandoned
from mcts_server.simulators.interface import Environment

# The most whole actions for a tree with no script: random rollouts misjudge, so it pays for longer.
_MOST_UNSCRIPTED = 512
_GROWTH = 8  # a round has one run for each so many before it
_BY_CHANCE = 0.7  # how sure a model is of the changes that noise alone has led it to
_MOST_OPTIONS = 8


class Answer(NamedTuple):
    """What to do, and the evidence for it."""

    action: tuple[Any, ...]
    options: tuple[Option, ...]
    parts: tuple[tuple[Option, ...], ...]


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
    """By turns an `Explorer` improves a plan, a `Race` judges it and a `Lookahead` reviews it.

    An iteration is one run, and what the search does next never depends on its budget.
    """

    nodes = 0

    def __init__(self, environment: Environment, worlds: Sequence[Any], options: Options) -> None:
        self.stride, self.slice_seconds = environment.copies, environment.slice_seconds
        self.futures, rng = environment.futures, np.random.default_rng(options.seed)
        self._sampler = sampler = Sampler(environment, worlds, options)
        self._choices = choices = Choices(sampler, options.prune, rng)
        sampler.player, self.best = choices.player, sampler.best
        self._explorer = Explorer(sampler, choices, rng)
        self._race = Race(sampler, choices, self._explorer.plan, int(rng.integers(2**62)))
        self._lookahead = Lookahead(environment, worlds, options, sampler, choices)
        self._alternatives = self._explorer.alternatives(self._explorer.plan)  # to the leader
        self._work = self._rounds(options.stop_early)

    @property
    def iterations(self) -> int:
        """How many runs have been made."""
        return self._sampler.iterations

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken."""
        return self._sampler.steps + self._lookahead.steps

    def advance(self, iterations: int) -> None:
        """Make this many more runs, or fewer if the search stops early."""
        self._sampler.allowed = self.iterations + iterations
        try:
            with self._sampler.runs.guarded():
                next(self._work, None)
        except Abandoned:
            if not self.iterations:
                raise

    def _rounds(self, stop_early: bool) -> Work[None]:
        """Go on for ever or, with `stop_early`, until nothing is left that is worth a try."""
        explorer, race = self._explorer, self._race
        yield from race.run(race.script, 1)
        while not (stop_early and explorer.exhausted):
            for _ in range(1 if self.iterations < 4 * BLOCK else 2):
                runs = max(BLOCK, self.iterations // _GROWTH)
                yield from explorer.explore(runs, race.leader.plan)
            yield from self._race_plans()
            yield from self._lookahead.review(race.leader.plan, self._alternatives[0])

    def _race_plans(self) -> Work[None]:
        explorer, race = self._explorer, self._race
        before, proposal = race.leader, race.enter(explorer.plan)
        if not self._choices.banned.isdisjoint(before.plan.tolist()):
            race.leader = race.script
        # The model has far more runs behind it than the race. But its credit is less than LIKELY,
        # so that a leader's mean is always above the script's.
        race.noise = explorer.effects.fit.error
        proposal.credit = min(2 * (explorer.sureness - _BY_CHANCE), 1.0)
        yield from race.challenge(proposal, -LIKELY)
        if race.leader is not proposal:
            yield from race.challenge(race.leader, 0.0)
        while explorer.outliers:
            outlier = race.enter(self._choices.spelt(explorer.outliers.pop()))
            if outlier is not race.leader and (yield from race.challenge(outlier, CLEAR)):
                explorer.move_to(outlier.plan)
        # A leader that the model has left behind keeps what the model said when it chose it.
        if race.leader is not before or race.leader in (proposal, race.script):
            self._alternatives = explorer.alternatives(race.leader.plan)

    def answer(self) -> Answer:
        """The race's leader, the script and the latest rivals; or a verdict that overrules them."""
        race, choices = self._race, self._choices
        entrants = dict.fromkeys([race.leader, race.script, *reversed(race.entrants.values())])
        leader, *rivals = map(race.option, list(entrants)[:_MOST_OPTIONS])
        raced = replace(leader, probability=1.0), *(rival for rival in rivals if rival.visits)
        chosen, *_ = options = self._lookahead.verdict or raced

        parts = [[replace(chosen, action=part, exact=False)] for part in chosen.action]
        rows = zip(*(column.tolist() for column in self._alternatives), strict=True)
        for choice, visits, gain, variance in rows:
            part, mean, stderr = choices.part[choice], None, None
            if chosen.action[part : part + 1] != leader.action[part : part + 1]:
                continue
            if visits and chosen.mean is not None:
                # A lead that was not taken up is not believed, nor a loss that no run has met.
                mean = min(max(chosen.mean + gain, self._sampler.worst_return), chosen.mean)
            if visits > 1 and chosen.stderr is not None:
                stderr = math.sqrt(chosen.stderr**2 + variance)
            action = self._sampler.runs.action(int(choices.number[choice]))
            parts[part].append(Option(action, visits, mean, stderr))
        return Answer(chosen.action, options, tuple(map(tuple, parts)))
