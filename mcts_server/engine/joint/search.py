"""The search of a joint action that is too wide for a tree."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.explorer import Explorer
from mcts_server.engine.joint.lookahead import Lookahead
from mcts_server.engine.joint.race import Entrant, Race
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.engine.trees import TreeSearch
from mcts_server.options import Options
from mcts_server.simulators.interface import Environment

# The most whole actions for a tree. Random rollouts misjudge, so a tree then pays for longer.
_MOST_SCRIPTED, _MOST_UNSCRIPTED = 64, 512
_GROWTH = 8  # a round has one run for each so many before it
_MOST_CREDIT = 1.5  # standard errors
_MOST_OPTIONS = 8


class Answer(NamedTuple):
    """The fields of a `Decision` that say what to do."""

    action: tuple[Any, ...]
    options: tuple[Option, ...]
    parts: tuple[tuple[Option, ...], ...]


def is_wide(environment: Environment, worlds: Sequence[Any], seed: int) -> bool:
    """Whether the first decision is a joint action with too many combinations for a tree."""
    traits = environment.traits
    if not traits.joint:
        return False
    counts = np.diff(environment.runs(worlds).parts(seed >> 1, np.zeros(0, np.int32)).starts)
    most = _MOST_SCRIPTED if traits.scripted or traits.lent else _MOST_UNSCRIPTED
    return int(np.sum(counts > 1)) > 1 and math.prod(counts.tolist()) > most


class JointSearch:
    """By turns an `Explorer` improves a plan, a `Race` judges it, and a `Lookahead` reviews that.

    What is done next depends on the runs so far alone, and never on the budget.
    """

    nodes = 0

    def __init__(self, environment: Environment, worlds: Sequence[Any], options: Options) -> None:
        rng = np.random.default_rng(options.seed)
        self._sampler = sampler = Sampler(environment, worlds, options)
        self._choices = Choices(sampler.runs, environment.traits, options.prune, rng)
        sampler.player = self._choices.player
        self._explorer = explorer = Explorer(sampler, self._choices, rng)
        self._race = Race(sampler, explorer.plan, explorer.numbers, int(rng.integers(2**62)))
        self._lookahead = Lookahead(environment, worlds, options, sampler, self._choices, rng)
        self._weigh()
        self._work = self._rounds(options.stop_early)
        self.stride, self.slice_seconds, self.futures = (
            1,
            TreeSearch.slice_seconds,
            TreeSearch.futures,
        )
        if environment.traits.lent:
            lent: Any = environment
            self.stride, self.slice_seconds = lent.lender.copies, lent.lender.slice_seconds
            self.futures = lent.futures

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
        with self._sampler.guarded():
            next(self._work, None)

    def best(self) -> tuple[float, tuple[Any, ...]] | None:
        """The return and actions of the best run seen."""
        return self._sampler.best()

    def answer(self) -> Answer:
        """The best action, beside the script's and the latest rivals."""
        race = self._race
        entrants = dict.fromkeys([race.leader, race.script, *reversed(race.entrants.values())])
        leader, *rivals = map(self._option, list(entrants)[:_MOST_OPTIONS])
        options = self._lookahead.verdict or (leader, *(each for each in rivals if each.visits))
        return Answer(options[0].action, options, self._parts(options[0], leader.action))

    def _rounds(self, stop_early: bool) -> Work[None]:
        race, explorer = self._race, self._explorer
        yield from race.run(race.script, 1)
        while not (stop_early and explorer.exhausted):
            for _ in range(1 if self.iterations < 4 * BLOCK else 2):
                yield from explorer.explore(
                    max(BLOCK, self.iterations // _GROWTH), race.leader.plan
                )

            if self._choices.banned[race.leader.plan].any():
                race.leader = race.script
                self._weigh()
            proposal, before = race.enter(explorer.plan, explorer.numbers), race.leader
            proposal.credit = min(2 * explorer.effects.sureness(explorer.plan) - 1.4, _MOST_CREDIT)
            yield from race.propose(proposal)
            if race.leader is not before or race.leader in (proposal, race.script):
                self._weigh()

            if explorer.outlier is not None:
                outlier = race.enter(explorer.outlier, self._choices.spell(explorer.outlier))
                before = race.leader
                yield from race.challenge(outlier)
                if race.leader is not before:
                    explorer.move_to(outlier.plan)
                    self._weigh()

            if self._lookahead.due:
                leader = self._choices.padded(race.leader.plan)
                yield from self._lookahead.review(leader, explorer.effects.gaps(leader)[0])

    def _weigh(self) -> None:
        """Keep what the model now says of each change to the leader, for the answer's parts."""
        effects = self._explorer.effects
        self._gains, self._variances = effects.gaps(self._choices.padded(self._race.leader.plan))
        if effects.regression.flat:
            self._gains[:] = self._variances[:] = 0.0
        self._visits = self._explorer.visits

    def _option(self, entrant: Entrant) -> Option:
        """An entrant's returns, on no more seeds than the leader's so that the two compare."""
        action = tuple(map(self._sampler.runs.action, entrant.numbers.tolist()))
        returns = entrant.returns[: len(self._race.leader.returns)]
        count = len(returns)
        if count < 2:
            return Option(action, count, float(returns[0]) if count else None, None)
        # A few equal returns do not show that there is no chance, so the others' spread counts too.
        variance = returns.var() + self._race.variance / count
        return Option(action, count, float(returns.mean()), math.sqrt(variance / count))

    def _parts(self, chosen: Option, leader: tuple[Any, ...]) -> tuple[tuple[Option, ...], ...]:
        """For each part, what the model expects of `chosen` with each other action put there."""
        choices, known = self._choices, len(self._gains)
        parts = [[Option(a, chosen.visits, chosen.mean, chosen.stderr)] for a in chosen.action]
        listed = {  # the numbers so far, of the parts in which the model's plan was kept
            part: {int(self._race.leader.numbers[part])}
            for part, (ours, leaders) in enumerate(zip(chosen.action, leader, strict=False))
            if ours == leaders
        }
        visits = np.append(self._visits, np.zeros(known, np.int64))[:known]
        order = np.lexsort((-self._gains, visits == 0))
        order = order[choices.open[order]]
        columns = (
            choices.part,
            choices.number[choices.meaning],
            visits,
            self._gains,
            self._variances,
        )
        for part, number, count, gain, variance in zip(
            *(column[order].tolist() for column in columns), strict=True
        ):
            if part in listed and number not in listed[part]:
                listed[part].add(number)
                mean = chosen.mean + gain if count and chosen.mean is not None else None
                sure = count > 1 and chosen.stderr is not None
                stderr = math.sqrt((chosen.stderr or 0) ** 2 + variance) if sure else None
                parts[part].append(Option(self._sampler.runs.action(number), count, mean, stderr))
        return tuple(map(tuple, parts))
