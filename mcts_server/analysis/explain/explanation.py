"""What an explanation holds. Every value is a return of the whole run, in the simulator's units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts_server.analysis.episodes.episode import Words
from mcts_server.analysis.explain.moments import Moment
from mcts_server.analysis.reports.report import Report
from mcts_server.statistics import Estimate

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page


@dataclass(frozen=True)
class Valued:
    """One option of a decision."""

    action: Any
    words: str
    brief: str
    taken: bool
    scripted: bool
    value: Estimate
    gain: Estimate | None  # over the option taken
    returns: np.ndarray = field(repr=False, compare=False)

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        facts = {"action": self.words, "taken": self.taken, "scripted": self.scripted}
        return facts | self.value.json() | {"gain": self.gain and self.gain.json()}


@dataclass(frozen=True)
class Choice:
    """One decision of the run."""

    number: int  # from 1
    moment: Moment = field(repr=False, compare=False)
    options: Sequence[Valued]  # the best first
    stake: Estimate  # the best option's value less the worst's

    @property
    def taken(self) -> Valued:
        """The option that the run took."""
        return next(option for option in self.options if option.taken)

    @property
    def mattered(self) -> bool:
        """Whether the options clearly differ."""
        return self.stake.low > 0

    @property
    def time(self) -> float | None:
        """The simulator's clock in seconds, if it has one."""
        return (self.moment.situation or {}).get("time")

    @property
    def clock(self) -> str:
        """The same, for people."""
        if self.time is None:
            return ""
        return f"{self.time:,.0f} s" if self.time >= 10 else f"{self.time:.2g} s"

    @property
    def name(self) -> str:
        """Such as `decision 2 (at 40 s)`."""
        return f"decision {self.number}" + (self.clock and f" (at {self.clock})")

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        place = {"number": self.number, "step": self.moment.step, "time": self.time}
        options = [option.json() for option in self.options]
        return place | {"action": self.taken.words, "stake": self.stake.json(), "options": options}


@dataclass(frozen=True)
class Courses:
    """Courses of action drawn at random, and graded by their mean return."""

    means: np.ndarray = field(repr=False, compare=False)
    shares: Mapping[str, Estimate]  # good, middling and disastrous
    disastrous: float  # below this
    good: float  # from this up

    def json(self) -> dict[str, Any]:
        """As `mcts explain --json` gives it."""
        marks = {"good_from": self.good, "disastrous_below": self.disastrous}
        shares = {grade: share.json() for grade, share in self.shares.items()}
        return {"count": len(self.means), **shares, **marks}


@dataclass(frozen=True)
class Explanation(Report):
    """Which decisions of a run mattered, and how forgiving the whole problem is."""

    name: str
    policy: str  # that made the decisions
    then: str  # that plays on after each option
    seed: int
    total: float  # the run's own return
    decisions: Sequence[Choice]
    courses: Courses | None
    notes: Sequence[str]
    words: Words = field(repr=False, compare=False)

    @property
    def ranked(self) -> list[Choice]:
        """The decisions, the most important first. Those that may be noise come last."""
        return sorted(self.decisions, key=lambda choice: (not choice.mattered, -choice.stake.mean))

    @property
    def finding(self) -> str:
        """The main result, in a sentence."""
        top, count = self.ranked[0], len(self.decisions)
        if top.mattered:
            lead = (
                f"Of {count} decisions, {top.name} mattered most"
                if count > 1
                else "The choice mattered"
            )
            lead += f": its best option is worth {top.stake} more than its worst"
        else:
            bound = max(choice.stake.high for choice in self.decisions)
            lead = f"No decision clearly mattered: none had more than {bound:.2g} at stake"
        if not self.courses:
            return f"{lead}."
        good, bad = (self.courses.shares[grade].mean for grade in ("good", "disastrous"))
        return f"{lead}; about {good:.0%} of courses of action are good, and {bad:.0%} disastrous."

    def json(self) -> dict[str, Any]:
        """What `mcts explain --json` prints."""
        return {
            "finding": self.finding,
            "policy": self.policy,
            "then": self.then,
            "seed": self.seed,
            "return": self.total,
            "replications": self.decisions[0].stake.count,
            "ranking": [choice.number for choice in self.ranked],
            "decisions": [choice.json() for choice in self.decisions],
            "courses": self.courses and self.courses.json(),
            "notes": list(self.notes),
        }

    def page(self) -> "Page":
        from mcts_server.analysis.explain.report import explanation_page

        return explanation_page(self)
