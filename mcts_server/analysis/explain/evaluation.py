"""Measures the options of a decision on fresh runs, with common random numbers.

The means inside a search tree will not do: a search spends its runs on what looks good, and keeps
what was lucky. For the same reason, whatever is picked on some runs here is measured on others.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.explain.candidates import differing
from mcts_server.analysis.explain.decision_points import DecisionPoint
from mcts_server.analysis.explain.findings import Contrast, MeasuredDecision, MeasuredOption
from mcts_server.analysis.explain.wording import Wording
from mcts_server.idle_parts import Fallback, with_part, without_idle_parts
from mcts_server.measures import totals
from mcts_server.samples import Sample
from mcts_server.statistics import TAIL, Estimate, seeds

MOST_OPTIONS = 8
_OPTIONS, _SCREENING, _TRIMMING, _CONTRAST = range(3, 7)  # the purposes of seeds
_SCREENING_SHARE, _PARTS_SHARE = 10, 4  # these steps get one in so many of the replications
_LEAST_RUNS = 10
_AMPLE = 40  # with fewer replications, fewer options are tried
_MOST_PARTS = 20  # of a joint action, that are tried one by one


@dataclass(frozen=True)
class Evaluator:
    """Plays options out: `players` make every later decision."""

    players: Players
    wording: Wording
    seed: int
    meter: ProgressMeter

    def decision(self, point: DecisionPoint, number: int, count: int) -> MeasuredDecision:
        """What each option is worth, and how much lay between the best and the worst."""
        span = (number - 1) * count, number * count
        few = seeds(self.seed, _SCREENING, *span)[: screening_runs(count)]
        kept = self._screened(point, few, count)
        options = self._valued(point, kept, seeds(self.seed, _OPTIONS, *span))
        ranked = sorted(options, key=lambda option: -option.value.mean)
        return MeasuredDecision(number, point, ranked, _stake(options))

    def contrast(self, decision: MeasuredDecision, count: int) -> Contrast:
        """The pair of options that says most about a decision, on `count` fresh runs each."""
        point, (better, worse) = decision.point, _pair(decision)
        fresh, few = seeds(self.seed, _CONTRAST, 0, count), max(_LEAST_RUNS, count // _PARTS_SHARE)
        plain = self.wording.plain(point.state, better.action) if worse.scripted else better.action
        action = self._trimmed(point, plain, worse.action, few)
        trimmed = len(differing(self.players.environment, action, plain))
        better = replace(better, action=action, words=self.wording.whole(point.state, action))
        ahead, behind = (self._play(point, fresh, option.action) for option in (better, worse))
        better, worse = (
            replace(better, runs=ahead, gain=None),
            replace(worse, runs=behind, gain=None),
        )
        return Contrast(
            decision,
            better,
            worse,
            gain=ahead.gain(behind),
            differences=ahead.differences(behind),
            parts=self._parts(point, better, worse, fresh[:few]),
            trimmed=trimmed,
            seeds=fresh,
        )

    def _play(self, point: DecisionPoint, numbers: np.ndarray, action: Any) -> Sample:
        return point.play(self.players, numbers, action, self.meter)

    def _screened(self, point: DecisionPoint, numbers: np.ndarray, count: int) -> list[int]:
        """Of many candidates: the one taken, the script's, and those that look best."""
        if len(point.candidates) <= MOST_OPTIONS:
            return list(range(len(point.candidates)))
        tried, most = point.candidates, MOST_OPTIONS
        if count < _AMPLE and point.search:  # runs are dear, and the search has ranked them
            tried, most = tried[: 2 * most], most // 2
        returns = [self._play(point, numbers, action).returns for action in tried]
        kept = shortlist(returns, [0, point.scripted or 0], most)
        # Whole actions that tie in so few runs may still differ.
        least = 2 if self.players.environment.traits.joint else most
        return list(dict.fromkeys([*kept, *range(len(tried))]))[: max(len(kept), least)]

    def _valued(
        self, point: DecisionPoint, kept: Sequence[int], numbers: np.ndarray
    ) -> list[MeasuredOption]:
        runs = [self._play(point, numbers, point.candidates[index]) for index in kept]
        every = len(point.candidates) <= MOST_OPTIONS or point.scripted is None
        return [
            MeasuredOption(
                point.candidates[index],
                self.wording.whole(point.state, point.candidates[index]),
                taken=index == 0,
                scripted=index == point.scripted,
                likely=every or index in (0, point.scripted),
                runs=replace(each, measures=totals(each.measures)),
                gain=each.gain(runs[0]) if index else None,
            )
            for index, each in zip(kept, runs, strict=True)
        ]

    def _trimmed(self, point: DecisionPoint, action: Any, other: Any, count: int) -> Any:
        """A joint action without those of its differences from another that add nothing."""
        places = differing(self.players.environment, action, other)
        if len(places) < 2:
            return action
        numbers = seeds(self.seed, _TRIMMING, 0, count)
        # A later part may only repeat an earlier one, or undo it: so go backwards, and twice.
        fallbacks = [Fallback(place, other[place]) for place in 2 * places[:_MOST_PARTS][::-1]]
        return without_idle_parts(
            action, fallbacks, lambda each: self._play(point, numbers, each).returns, other
        )

    def _parts(
        self,
        point: DecisionPoint,
        better: MeasuredOption,
        worse: MeasuredOption,
        numbers: np.ndarray,
    ) -> dict[int, Estimate | None]:
        """What each part of the better option is worth, given its others."""
        places = differing(self.players.environment, better.action, worse.action)
        if len(places) == 1:
            return {places[0]: better.runs.gain(worse.runs)}
        worth = {}
        for place in places[:_MOST_PARTS]:
            without = self._play(
                point, numbers, with_part(better.action, place, worse.action[place])
            )
            worth[place] = better.runs[: len(numbers)].gain(without)
        ranked = sorted(worth, key=lambda place: -worth[place].mean)
        return {place: worth.get(place) for place in (*ranked, *places[_MOST_PARTS:])}


def screening_runs(count: int) -> int:
    """How many runs pick the candidates that then get `count` each."""
    return max(_LEAST_RUNS, count // _SCREENING_SHARE)


def shortlist(returns: Sequence[np.ndarray], certain: Iterable[int], most: int) -> list[int]:
    """The indices that are `certain`, and then those with the highest mean return.

    Of several with the very same returns, such as orders to a unit that never fights, one will do.
    """
    kept = list(dict.fromkeys(certain))
    for index in sorted(range(len(returns)), key=lambda index: -returns[index].mean()):
        if not any(np.array_equal(returns[index], returns[other]) for other in kept):
            kept.append(index)
    return kept[:most]


def _pair(decision: MeasuredDecision) -> tuple[MeasuredOption, MeasuredOption]:
    """The option taken, unless another is clearly better; and the rival that says most about it."""
    best, taken = decision.options[0], decision.taken
    better = best if best.gain and best.gain.low > 0 else taken
    rivals = [option for option in decision.options if option.likely and option is not better]
    if not rivals:
        return better, next(option for option in decision.options if option is not better)
    # A mistake of the run or of the script says more than one that nobody made.
    made = [option for option in rivals if option.taken or option.scripted]
    beaten = [o for o in made if better.runs.gain(o.runs).low > 0]
    return better, (beaten or rivals)[-1]


def _stake(options: Sequence[MeasuredOption]) -> Estimate:
    """How far the best option is above the worst that is `likely`.

    The largest of many noisy differences flatters. So each half of the runs picks the pair that the
    other measures, and the lower end allows for all pairs (Bonferroni). The upper end needs to hold
    only for the pair that truly differs most.
    """
    returns = np.array([option.returns for option in options])
    likely = np.array([option.likely for option in options])
    pairs = [(a.runs, b.runs) for a, b in permutations(options, 2) if b.likely]
    tail = TAIL / min(len(pairs), math.comb(len(options), 2))
    low = max(0.0, *(a.gain(b, tail).low for a, b in pairs))
    widest = max((a.gain(b) for a, b in pairs), key=lambda gap: gap.high)
    high = max(widest.high, 0.0)
    halves = [half.mean(axis=1) for half in np.array_split(returns, 2, axis=1)]
    crossed = [b[a.argmax()] - b[likely][a[likely].argmin()] for a, b in permutations(halves)]
    return replace(widest, mean=float(np.clip(np.mean(crossed), low, high)), low=low, high=high)
