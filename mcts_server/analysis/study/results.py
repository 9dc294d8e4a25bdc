"""What a study found."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcts_server.analysis.reports.words import capitalised, in_words, label
from mcts_server.analysis.study.definition import Study
from mcts_server.analysis.study.designs import Point
from mcts_server.analysis.study.regression import Change
from mcts_server.measures import RETURN, as_json
from mcts_server.statistics import Estimate

QUANTILES = 5, 25, 50, 75, 95
_NOTABLE = 0.05  # the share of the variance from which an interaction is in the finding


@dataclass(frozen=True)
class UsualOpening:
    """The commonest first choice of a policy, and when it gave way to another."""

    action: str
    share: Estimate
    switched: float  # the share of those episodes in which it did
    switch: float | None  # the median number of decisions before it did


@dataclass(frozen=True)
class PolicyResult:
    """One policy at one point."""

    policy: str
    episodes: int
    value: Estimate
    gain: Estimate | None  # its response less the baseline's
    steps: float
    quantiles: Sequence[float]
    opening: UsualOpening | None
    measures: Mapping[str, Estimate]


@dataclass(frozen=True)
class PointResult:
    """Every policy at one point."""

    point: Point
    cells: Sequence[PolicyResult]
    best: int
    clear: bool  # the best beats every other, allowing for the number of comparisons


@dataclass(frozen=True)
class Effect:
    """What one change does to a policy's response, or what two do beyond their sum."""

    policy: str
    changes: tuple[Change, ...]
    change: Estimate
    clear: bool  # it is not zero, allowing for the number of like effects
    measures: Mapping[str, Estimate] = field(default_factory=dict)  # the change in the main ones

    @property
    def words(self) -> str:
        """Such as `range from 1 to 2 km`."""
        return " together with ".join(map(str, self.changes))


@dataclass(frozen=True)
class Influence:
    """How much of the variance of a policy's response comes of one factor, or of a pair."""

    policy: str
    factors: tuple[str, ...]
    share: float
    clear: bool


@dataclass(frozen=True)
class Results:
    """The findings of a study."""

    study: Study
    rows: Sequence[PointResult]
    gains: Sequence[Estimate | None]  # of each policy over the baseline, averaged over the points
    differences: Sequence[Mapping[str, Estimate]]  # the same, in the main measures
    effects: Sequence[Effect]
    interactions: Sequence[Effect]
    ranking: Sequence[Influence]  # for each policy, the largest first
    precision: float
    episodes: int
    notes: Sequence[str]

    @property
    def leader(self) -> int:
        """The policy that does best over all the points."""
        return best_of(self.gains, self.study.sign)

    @property
    def finding(self) -> str:
        """Which policy is best, and what matters to it. With one policy, the second comes first."""
        name = self.study.policies[self.leader].name
        verdict = self._verdict(name)
        lead = self.gains[self.leader]
        named = self.leader if lead and lead.clear else 0  # as the verdict has it
        upsets = Counter(r.cells[r.best].policy for r in self.rows if r.clear and r.best != named)
        for rival, count in upsets.most_common(1):
            verdict += f", though {rival} is clearly best at {count:,} of them"
        others = self._what_matters(name)
        clauses = [verdict, *others] if any(self.gains) else [*others, verdict]
        return " ".join(f"{capitalised(clause)}." for clause in clauses)

    def _verdict(self, name: str) -> str:
        names, count = [named.name for named in self.study.policies], len(self.rows)
        response, sign = self.study.file.response, self.study.sign
        if not any(self.gains):
            means = [row.cells[0].value.mean for row in self.rows]
            varies = max(means) > min(means)
            found = (
                f"from {min(means):.3g} to {max(means):.3g}"
                if varies
                else self.rows[0].cells[0].value
            )
            verb = "returns" if response == RETURN else f"has mean {label(response)}"
            return f"the policy {name} {verb} {found}"
        # If the baseline leads, the news is how near its closest rival comes.
        number, gain = max(
            ((n, gain) for n, gain in enumerate(self.gains) if gain), key=lambda g: sign * g[1].mean
        )
        scope = f"averaged over {count:,} points, the" if count > 1 else "the"
        amount = f"{gain:+}" if response == RETURN else f"{gain:+} in {label(response)}"
        amount += _with(self.differences[number])
        if gain.clear and sign * gain.mean > 0:
            return f"{scope} policy {name} gains most over {names[0]}: {amount}"
        verdict = "is best" if gain.clear else "is not clearly beaten"
        return f"{scope} baseline {names[0]} {verdict}: {names[number]} differs by {amount}"

    def _what_matters(self, name: str) -> list[str]:
        subject = f"the {label(self.study.file.response)} under {name}"
        words = {factor.name: factor.words for factor in self.study.factors}
        ranked = [influence for influence in self.ranking if influence.policy == name]
        clear = [influence for influence in ranked if influence.clear]
        effects = [effect for effect in self.effects if effect.policy == name and effect.clear]
        clauses = []
        if top := max(effects, key=lambda effect: abs(effect.change.mean), default=None):
            clauses.append(
                f"taking {top.words} changes {subject} by {top.change:+}{_with(top.measures)}"
            )
        elif clear and len(clear[0].factors) == 1:
            clauses.append(
                f"{subject} changes, but not steadily, with {words[clear[0].factors[0]]}"
            )
        elif any(math.isinf(e.change.margin) for e in self.effects if e.policy == name):
            clauses.append(f"no change in {subject} can be judged, as it has no interval")
        elif ranked and not clear:
            clauses.append(f"no parameter clearly changes {subject}")
        pairs = [i.factors for i in clear if len(i.factors) == 2 and i.share >= _NOTABLE]
        return clauses + [f"the effect of {words[a]} depends on {words[b]}" for a, b in pairs[:1]]

    def table(self) -> list[dict[str, Any]]:
        """One record for each policy at each point."""
        return [
            {"point": row.point}
            | _record(cell, number == row.best and len(row.cells) > 1, row.clear)
            for row in self.rows
            for number, cell in enumerate(row.cells)
        ]

    def json(self) -> dict[str, Any]:
        """What `mcts study --json` prints."""

        def change(change: Change) -> dict[str, Any]:
            factor = change.factor
            return {"parameter": factor.name, "from": factor.levels[0], "to": change.level}

        cells = (cell for row in self.rows for cell in row.cells)
        pairs = zip(self.study.policies, self.gains, strict=True)
        return {
            "finding": self.finding,
            "response": self.study.file.response,
            "episodes": self.episodes,
            "precision": self.precision,
            "gains": {named.name: gain.json() for named, gain in pairs if gain},
            "results": [
                record | {"measures": as_json(cell.measures)}
                for record, cell in zip(self.table(), cells, strict=True)
            ],
            "effects": [
                {"policy": e.policy, **change(e.changes[0]), **e.change.json()}
                | {"measures": as_json(e.measures)}
                for e in self.effects
            ],
            "interactions": [
                {"policy": e.policy, "changes": list(map(change, e.changes)), **e.change.json()}
                for e in self.interactions
            ],
            "ranking": [
                {"policy": i.policy, "parameters": [*i.factors], "share": i.share, "clear": i.clear}
                for i in self.ranking
            ],
            "notes": list(self.notes),
        }


def _with(differences: Mapping[str, Estimate]) -> str:
    return f", with {words}" if (words := in_words(differences)) else ""


def _record(cell: PolicyResult, best: bool, clear: bool) -> dict[str, Any]:
    gain, opening = cell.gain and cell.gain.json(), cell.opening
    return {
        "policy": cell.policy,
        "episodes": cell.value.count,
        **cell.value.json(),
        "gain": gain and gain["mean"],
        "gain_low": gain and gain["low"],
        "gain_high": gain and gain["high"],
        "best": ("clearly" if clear else "perhaps") if best else None,
        "steps": cell.steps,
        **{f"p{q}": value for q, value in zip(QUANTILES, cell.quantiles, strict=True)},
        "opening": opening and opening.action,
        "opening_share": opening and opening.share.mean,
        "switched": opening and opening.switched,
        "switch_after": opening and opening.switch,
    }


def best_of(gains: Sequence[Estimate | None], sign: int) -> int:
    """The number of the policy with the best gain. The baseline has none."""
    return int(np.argmax([sign * gain.mean if gain else 0.0 for gain in gains]))
