"""What an explanation holds. Every value is a return of the whole run, in the simulator's units."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcts_server.analysis.explain.decision_points import DecisionPoint
from mcts_server.analysis.explain.wording import Wording
from mcts_server.analysis.reports.words import (
    MAIN_MEASURES,
    capitalised,
    clipped,
    clock,
    counted,
    in_words,
    is_plain,
)
from mcts_server.measures import as_json
from mcts_server.samples import Sample
from mcts_server.statistics import Estimate

GRADES = "good", "middling", "disastrous"


@dataclass(frozen=True)
class MeasuredOption:
    """One option of a decision."""

    action: Any
    words: str
    taken: bool
    scripted: bool
    likely: bool  # one of a few, or of many the one taken or the script's
    runs: Sample = field(repr=False)
    gain: Estimate | None  # over the option taken

    @property
    def value(self) -> Estimate:
        """The mean return of the whole run."""
        return self.runs.value

    @property
    def measures(self) -> dict[str, Estimate]:
        """The mean of each."""
        return self.runs.means

    @property
    def returns(self) -> np.ndarray:
        """Of each run."""
        return self.runs.returns

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        facts = {"action": self.words, "taken": self.taken, "scripted": self.scripted}
        totals = {name: found for name, found in self.measures.items() if "." not in name}
        gain = self.gain and self.gain.json()
        return facts | self.value.json() | {"gain": gain, "measures": as_json(totals)}


@dataclass(frozen=True)
class MeasuredDecision:
    """One decision of the run."""

    number: int  # from 1
    point: DecisionPoint = field(repr=False, compare=False)
    options: Sequence[MeasuredOption]  # the best first
    stake: Estimate  # the best option's value less that of the worst that is `likely`

    @property
    def taken(self) -> MeasuredOption:
        """The option that the run took."""
        return next(option for option in self.options if option.taken)

    @property
    def mattered(self) -> bool:
        """Whether the options clearly differ."""
        return self.stake.low > 0

    @property
    def time(self) -> float | None:
        """The simulator's clock in seconds, if it has one."""
        return (self.point.situation or {}).get("time")

    @property
    def when(self) -> str:
        """Such as `at 40 s`, or with no clock `at decision 2`."""
        if self.time is None:
            return f"at decision {self.number}"
        return f"at {clock(self.time)}" if self.time else "at the start"

    @property
    def name(self) -> str:
        """Such as `decision 2 (at 40 s)`."""
        return f"decision {self.number}" + ("" if self.time is None else f" ({self.when})")

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        place = {"number": self.number, "step": self.point.step, "time": self.time}
        options = [option.json() for option in self.options]
        return place | {"action": self.taken.words, "stake": self.stake.json(), "options": options}


@dataclass(frozen=True)
class Contrast:
    """Two options of one decision, measured again on runs that had no part in picking them."""

    decision: MeasuredDecision
    better: MeasuredOption
    worse: MeasuredOption
    gain: Estimate
    differences: Mapping[str, Estimate]  # in each measure
    # Of joint actions: the places of the parts that differ, the most valuable first, each with
    # what is lost if that part alone is the worse option's.
    parts: Mapping[int, Estimate | None]
    trimmed: int  # parts of the better option that were left as the worse has them, at no loss
    seeds: np.ndarray = field(repr=False, compare=False)

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        options = {
            name: option.json() | {"measures": as_json(option.measures)}
            for name, option in (("better", self.better), ("worse", self.worse))
        }
        changes = {"gain": self.gain.json(), "differences": as_json(self.differences)}
        return {"decision": self.decision.number, **options, **changes}


@dataclass(frozen=True)
class GradedCourse:
    """A way to play the whole run."""

    name: str
    value: Estimate
    measures: Mapping[str, Estimate]


@dataclass(frozen=True)
class Grading:
    """Courses of action, graded by their mean return."""

    courses: Sequence[GradedCourse]  # the best first
    disastrous: float  # below this
    good: float  # from this up

    def grade(self, value: float) -> str:
        """One of `GRADES`."""
        return GRADES[0 if value >= self.good else 2 if value < self.disastrous else 1]

    @property
    def shares(self) -> dict[str, Estimate]:
        """The share in each grade. Its range is from those surely in it to those that may be."""
        values, shares = [course.value for course in self.courses], {}
        ranks = np.array(
            [[GRADES.index(self.grade(x)) for x in (v.mean, v.high, v.low)] for v in values]
        )
        for rank, grade in enumerate(GRADES):
            mean, best, worst = (ranks - rank).T
            tests = mean == 0, (best == 0) & (worst == 0), (best <= 0) & (worst >= 0)
            share, low, high = (float(test.mean()) for test in tests)
            shares[grade] = Estimate(share, low, high, (high - low) / 4, len(values))
        return shares

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        marks = {"good_from": self.good, "disastrous_below": self.disastrous}
        shares = {grade: share.json() for grade, share in self.shares.items()}
        graded = [
            {"name": c.name, "grade": self.grade(c.value.mean), **c.value.json()}
            for c in self.courses
        ]
        return {"count": len(graded), **shares, **marks, "graded": graded}


def by_importance(decisions: Sequence[MeasuredDecision]) -> list[MeasuredDecision]:
    """The most at stake first. Those that may be noise come last."""
    return sorted(decisions, key=lambda decision: (not decision.mattered, -decision.stake.mean))


@dataclass(frozen=True)
class Findings:
    """Which decisions of a run mattered, and what the one that mattered most changed."""

    name: str
    policy: str  # that made the decisions
    then: str  # that plays on after each option
    seed: int
    total: float  # the run's own return
    decisions: Sequence[MeasuredDecision]
    contrast: Contrast  # at the first of `ranked`
    courses: Grading | None
    leak: str | None  # how the simulator gives its future away, if it does
    notes: Sequence[str]
    wording: Wording = field(repr=False, compare=False)

    @property
    def ranked(self) -> list[MeasuredDecision]:
        """The decisions, the most important first."""
        return by_importance(self.decisions)

    @property
    def is_clear(self) -> bool:
        """Whether the contrast held on its fresh runs."""
        return self.contrast.decision.mattered and self.contrast.gain.low > 0 and not self.leak

    def commands(self) -> list[str]:
        """The better and the worse option of the contrast, by what tells them apart."""
        options = self.contrast.better, self.contrast.worse
        return [self._said(self.wording.command, option) for option in options]

    def _said(self, how: Callable[..., str], option: MeasuredOption) -> str:
        state, places = self.contrast.decision.point.state, list(self.contrast.parts)
        return how(state, option.action, places, option.scripted)

    @property
    def finding(self) -> str:
        """What to do, and why."""
        if self.leak:
            return f"No decision can be judged: {self.leak}"
        if not self.is_clear:
            bound = max(decision.stake.high for decision in self.decisions)
            if math.isinf(bound):
                return "No decision can be judged: nothing shows what a rare outcome would cost."
            scripted = self.decisions[0].point.scripted is not None
            advice = " There is no clear case for leaving the script." * scripted
            return f"No decision clearly mattered: none had more than {bound:.2g} at stake.{advice}"
        contrast, effects = self.contrast, in_words(self.contrast.differences)
        better, worse = self.commands()[0], self._said(self.wording.rival, contrast.worse)
        why = f"earns {contrast.gain} more{effects and f', with {effects}'}"
        gains = ((contrast.differences.get(name), sign) for name, sign in MAIN_MEASURES.items())
        if any(gain and is_plain(gain) and gain.mean * sign > 0 for gain, sign in gains):
            why = f"means {effects}"
        return f"{capitalised(contrast.decision.when)}, {better} rather than {worse}. That {why}."

    @property
    def verdict(self) -> str:
        """How the finding stands to the run, in a sentence or two."""
        count, contrast = len(self.decisions), self.contrast
        if not self.is_clear:
            start = clipped(self.decisions[0].taken.words, 200)
            return f"Decisions measured: {count}. The run began with: {start}."
        rank = f"Of {count} decisions measured, this mattered most. " if count > 1 else ""
        took = "a third option, which lay between the two"
        if contrast.worse.taken:
            took = "the worse option"
        elif contrast.better.taken:
            more = f", with {counted(contrast.trimmed, 'more change')} that added little"
            took = f"the better option{more * bool(contrast.trimmed)}"
        return f"{rank}The run took {took}."

    def json(self) -> dict[str, Any]:
        """What `mcts explain --json` prints."""
        return {
            "finding": self.finding,
            "contrast": self.contrast.json() | {"clear": self.is_clear},
            "policy": self.policy,
            "then": self.then,
            "seed": self.seed,
            "return": self.total,
            "replications": self.decisions[0].stake.count,
            "ranking": [decision.number for decision in self.ranked],
            "decisions": [decision.json() for decision in self.decisions],
            "courses": self.courses and self.courses.json(),
            "notes": list(self.notes),
        }
