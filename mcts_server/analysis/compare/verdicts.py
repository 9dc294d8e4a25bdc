"""Which course of action is best against each opponent, and where the battles part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcts_server.analysis.compare.paired_runs import Course
from mcts_server.analysis.reports.words import in_words
from mcts_server.measures import difference, widest
from mcts_server.options import ALGORITHMS
from mcts_server.scenario.types import KINDS_OF_ENEMY
from mcts_server.statistics import TAIL, Estimate

_BY_ELEMENT = "own_losses", "enemy_losses"
_BY_VALUE = "own_value_lost", "enemy_value_lost"
_TIMES = 200  # at which losses are counted
_LOOKS = 20  # about so many of those are independent chances for a gap to seem clear
_PARTED = 0.2  # of the widest gap


@dataclass(frozen=True)
class Verdict:
    """The courses against one opponent."""

    opponent: str
    courses: Sequence[Course]

    @cached_property
    def ranked(self) -> list[Course]:
        """The best first."""
        return sorted(self.courses, key=lambda course: -course.value.mean)

    def beats(self, course: Course, other: Course) -> bool:
        """Whether it clearly does, allowing that any course might have come out on top by luck."""
        return course.gain(other, 2 * TAIL / len(self.courses)).low > 0

    @cached_property
    def winner(self) -> Course | None:
        """The course that clearly beats every other, if there is one."""
        best, *others = self.ranked
        return best if all(self.beats(best, other) for other in others) else None

    @property
    def enemy(self) -> str:
        """Such as `a reactive enemy`, or `his course North`."""
        if self.opponent in ALGORITHMS:
            return f"an enemy who searches by {self.opponent}"
        if self.opponent in KINDS_OF_ENEMY:
            return f"a {self.opponent} enemy"
        return f"his course {self.opponent}"

    def sentence(self) -> str:
        """The best against its nearest rival, and what that costs and saves."""
        best, *others = self.ranked
        rival = next((other for other in others if not self.beats(best, other)), others[0])
        gain, words = best.gain(rival), _costs(best.differences(rival))
        if self.winner:
            found = f"{best.name} beats {rival.name} by {gain:+}"
        elif gain.stderr == gain.mean == 0:
            found = f"{best.name} and {rival.name} returned the same in every run"
        else:
            found = f"{best.name} leads {rival.name} by {gain:+}, which may be chance"
        case = f"If he takes the course {self.opponent}"
        if self.opponent in (*KINDS_OF_ENEMY, *ALGORITHMS):
            case = f"Against {self.enemy}"
        return f"{case}, {found}{f', with {words}' if words else ''}."


def _costs(gaps: Mapping[str, Estimate]) -> str:
    """Losses in elements; and in value too, where the count alone would point the other way."""
    words = in_words(gaps)
    if not gaps:
        return words
    (own, enemy), (lost, won) = ([gaps[n] for n in names] for names in (_BY_ELEMENT, _BY_VALUE))
    if won.mean > lost.mean and (enemy.mean <= own.mean or not words) and (won.clear or lost.clear):
        value = f"own losses {lost.mean:+,.1f} and enemy losses {won.mean:+,.1f} by value"
        return f"{words} ({value})" if words else value
    return words


def leading(verdicts: Sequence[Verdict]) -> Verdict:
    """The one to go into: the first that has a winner, or else the first."""
    return next((verdict for verdict in verdicts if verdict.winner), verdicts[0])


class Parting(NamedTuple):
    """How the losses of two courses mount."""

    times: np.ndarray
    losses: np.ndarray  # [course, own and enemy, time], the means so far
    time: float | None  # from which they clearly differ


def parting(course: Course, rival: Course, side: str) -> Parting | None:
    """From the runs whose kills were listed. None if nobody was killed in any."""
    logs = [course.runs.kills, rival.runs.kills]
    moments = [kill["time"] for runs in logs for log in runs for kill in log]
    if not moments:
        return None
    first, last = min(moments), max(moments)
    times = np.linspace(max(first - 0.05 * (last - first) - 1, 0), last, _TIMES)
    losses = np.zeros((2, 2, _TIMES, len(logs[0])))
    for counts, runs in zip(losses, logs, strict=True):
        rows = [(k["victim_side"] != side, k["time"], n) for n, log in enumerate(runs) for k in log]
        enemy, time, run = np.array(rows).reshape(-1, 3).T
        np.add.at(counts, (enemy.astype(int), np.searchsorted(times, time), run.astype(int)), 1)
    losses = losses.cumsum(axis=2)
    chance = max(course.runs.chance, rival.runs.chance)
    ranges = widest([course.runs.ranges, rival.runs.ranges])
    gaps = [
        difference(name, ours, theirs, chance, ranges, TAIL / _LOOKS)
        for name, both in zip(_BY_ELEMENT, losses.swapaxes(0, 1), strict=True)
        for ours, theirs in zip(*both, strict=True)
    ]
    return Parting(times, losses.mean(axis=3), _first_clear(np.tile(times, 2), gaps))


def _first_clear(times: np.ndarray, gaps: Sequence[Estimate]) -> float | None:
    least = _PARTED * max(abs(gap.mean) for gap in gaps)
    parted = [gap.clear and abs(gap.mean) >= least for gap in gaps]
    return float(times[parted].min()) if any(parted) else None
