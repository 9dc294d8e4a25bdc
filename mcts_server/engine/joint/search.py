"""The search of a joint action that is too wide for a tree."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.explorer import Explorer
from mcts_server.engine.joint.race import Entrant, Race, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.options import Options
from mcts_server.simulators.interface import Environment

_MOST_NARROW = 64  # whole actions, for a tree
_GROWTH = 7  # a round has one run for each so many before it
_MOST_CELLS = 200_000  # runs times parts, of one batch
_MOST_OPTIONS = 8
_CHALLENGE = 1


class Answer(NamedTuple):
    """The fields of a `Decision` that say what to do."""

    action: tuple[Any, ...]
    options: tuple[Option, ...]
    parts: tuple[tuple[Option, ...], ...]


def is_wide(environment: Environment, worlds: Sequence[Any], seed: int) -> bool:
    """Whether the first decision is a joint action with too many combinations for a tree."""
    if not environment.traits.joint:
        return False
    counts = np.diff(environment.runs(worlds).parts(seed >> 1, np.zeros(0, np.int32)).starts)
    return int(np.sum(counts > 1)) > 1 and math.prod(counts.tolist()) > _MOST_NARROW


class JointSearch:
    """By turns, an `Explorer` improves a plan and a `Race` judges it.

    An iteration is one run. The work is planned in batches whose sizes depend on the runs so far
    alone, so the answer does not depend on how the iterations are sliced.
    """

    nodes = 0
    slice_seconds = 0.02

    def __init__(self, environment: Environment, worlds: Sequence[Any], options: Options) -> None:
        traits, rng = environment.traits, np.random.default_rng(options.seed)
        self._runs = [
            environment.runs(worlds, estimates=True, lookahead=options.lookahead, priors=True)
            for _ in range(options.threads if traits.compiled else 1)
        ]
        self._choices = Choices(self._runs[0], traits.scripted, options.prune, rng)
        self._explorer = explorer = Explorer(self._choices, rng)
        self._race = Race(explorer.plan, explorer.numbers, int(rng.integers(2**62)))
        self._gaps = explorer.effects.gaps(explorer.plan)  # about the leader, when it last led
        self._stop_early = options.stop_early
        self.iterations = 0

        self._work = self._rounds()
        self._batch: tuple[np.ndarray, np.ndarray] | None = next(self._work)
        self._returns: list[np.ndarray] = []

    @property
    def steps(self) -> int:
        """How many steps the simulator has taken."""
        return sum(runs.steps for runs in self._runs)

    def advance(self, iterations: int) -> None:
        """Make this many more runs, or fewer if the search stops early."""
        while iterations and self._batch:
            seeds, first = self._batch
            count = min(iterations, len(seeds), 1 + _MOST_CELLS // first.shape[1])
            self._returns.append(self._play(seeds[:count], np.array(first[:count])))
            self._batch = seeds[count:], first[count:]
            self.iterations += count
            iterations -= count
            if count == len(seeds):
                returns, self._returns = np.concatenate(self._returns), []
                try:
                    self._batch = self._work.send(returns)
                except StopIteration:
                    self._batch = None

    def answer(self) -> Answer:
        """The race's leader, beside the script's action and the latest rivals."""
        race = self._race
        entrants = dict.fromkeys([race.leader, race.script, *reversed(race.entrants.values())])
        options = [self._option(entrant) for entrant in list(entrants)[:_MOST_OPTIONS]]
        options = options[:1] + [option for option in options[1:] if option.visits]
        return Answer(options[0].action, tuple(options), self._parts(options[0]))

    def _play(self, seeds: np.ndarray, first: np.ndarray) -> np.ndarray:
        threads = min(len(self._runs), len(seeds) // (4 * BLOCK))
        if threads < 2:
            return self._runs[0].play(seeds, first).returns[:, self._choices.player]
        shares = zip(
            self._runs, np.array_split(seeds, threads), np.array_split(first, threads), strict=False
        )
        with ThreadPoolExecutor(threads) as pool:
            played = [pool.submit(runs.play, *share) for runs, *share in shares]
        return np.concatenate([each.result().returns[:, self._choices.player] for each in played])

    def _rounds(self) -> Work:
        race, explorer = self._race, self._explorer
        yield from race.run(race.script, 1)
        while not (self._stop_early and explorer.exhausted):
            due = self.iterations // _GROWTH
            rounds = 1 + due * len(explorer.plan) // _MOST_CELLS
            for _ in range(rounds):
                yield from explorer.explore(max(BLOCK, due // rounds), race.leader.plan)
            proposal, before = race.enter(explorer.plan, explorer.numbers), race.leader
            yield from race.propose(proposal, self.iterations)
            if race.leader is proposal or race.leader is not before or race.leader is race.script:
                self._weigh()
            if explorer.outlier is not None and _CHALLENGE:
                outlier = race.enter(explorer.outlier, self._choices.spell(explorer.outlier))
                before = race.leader
                yield from race.challenge(outlier, self.iterations)
                if race.leader is not before:
                    explorer.move_to(race.leader.plan)
                    self._weigh()

    def _weigh(self) -> None:
        self._gaps = self._explorer.effects.gaps(self._choices.padded(self._race.leader.plan))

    def _option(self, entrant: Entrant) -> Option:
        """An entrant's returns, on no more seeds than the leader's so that the two compare."""
        action = tuple(map(self._runs[0].action, entrant.numbers.tolist()))
        returns = entrant.returns[: len(self._race.leader.returns)]
        count = len(returns)
        if count < 2:
            return Option(action, count, float(returns[0]) if count else None, None)
        # A few equal returns do not show that there is no chance, so the others' spread counts too.
        variance = (returns.var() * count + self._race.variance) / count
        return Option(action, count, float(returns.mean()), math.sqrt(variance / count))

    def _parts(self, whole: Option) -> tuple[tuple[Option, ...], ...]:
        """For each part, what the model expects of `whole` with each other action put there."""
        choices, leader = self._choices, self._race.leader
        gains, variances = self._gaps
        visits = np.zeros(len(choices), np.int64)
        visits[: len(self._explorer.visits)] = self._explorer.visits
        parts = [
            {number: Option(action, whole.visits, whole.mean, whole.stderr)}
            for number, action in zip(leader.numbers.tolist(), whole.action, strict=True)
        ]
        order = np.flatnonzero((choices.open & (choices.part < len(parts)))[: len(gains)])
        order = order[np.lexsort((-gains[order], visits[order] == 0))]
        columns = choices.part, choices.number[choices.meaning], visits, gains, variances
        for part, number, count, gain, variance in zip(
            *(c[order].tolist() for c in columns), strict=True
        ):
            if number not in parts[part]:
                mean = stderr = None
                if count and whole.mean is not None and not self._explorer.effects.regression.flat:
                    mean = whole.mean + gain
                    if count > 1 and whole.stderr is not None:
                        stderr = math.sqrt(whole.stderr**2 + variance)
                parts[part][number] = Option(self._runs[0].action(number), count, mean, stderr)
        return tuple(tuple(options.values()) for options in parts)
