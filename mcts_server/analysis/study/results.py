"""What a study found."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mcts_server.analysis.reports.words import capitalised, in_words, label
from mcts_server.analysis.study.definition import Study
from mcts_server.analysis.study.designs import Point, listed
from mcts_server.analysis.study.regression import Change
from mcts_server.analysis.study.sensitivity import Sensitivity
from mcts_server.analysis.study.tipping import Tipping
from mcts_server.measures import RETURN, as_json
from mcts_server.statistics import Estimate

QUANTILES = 5, 25, 50, 75, 95
_NOTABLE = 0.05  # the share of the variance from which a lesser factor or pair is in the finding
_POOR_FIT = 0.7  # a surrogate that explains less of the variance is the first thing to be told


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
    bent: bool  # it is a trend, and the response is far from straight
    measures: Mapping[str, Estimate] = field(default_factory=dict)  # the change in the main ones

    @property
    def words(self) -> str:
        """Such as `range from 1 to 2 km`."""
        return " together with ".join(map(str, self.changes))


@dataclass(frozen=True)
class Failure:
    """Why a point is left out."""

    point: Point
    policy: str
    cause: str
    traceback: str  # empty if the cause says it all
    added: bool = False  # to the design, in search of a tipping point

    def __str__(self) -> str:
        where = f" at {listed(self.point)}" if self.point else ""
        return f"The policy {self.policy} failed{where}: {self.cause}"


@dataclass(frozen=True)
class Results:
    """The findings of a study."""

    study: Study
    rows: Sequence[PointResult]
    gains: Sequence[Estimate | None]  # of each policy over the baseline, averaged over the points
    differences: Sequence[Mapping[str, Estimate]]  # the same, in the main measures
    effects: Sequence[Effect]
    interactions: Sequence[Effect]
    ranking: Mapping[str, Sensitivity]  # by policy
    tipping: Tipping
    failures: Sequence[Failure]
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
        tipping = self.tipping.finding
        clauses = [verdict, *tipping, *others] if any(self.gains) else [*others, *tipping, verdict]
        return " ".join(f"{capitalised(clause)}." for clause in (*self._warnings(name), *clauses))

    def _warnings(self, name: str) -> Iterator[str]:
        explained, aliased = self.ranking[name].explained, self.ranking[name].aliased
        if aliased:
            words = " with ".join(f.words for f in self.study.factors if f.name in aliased)
            yield (
                f"the design cannot tell the effect of {words} from other effects, so the "
                "parameters cannot be ranked: add points that vary them independently"
            )
        elif explained is not None and explained < _POOR_FIT:
            yield (
                f"the fit explains only {explained:.0%} of the variance at points that it did not "
                "see, so the parameters cannot be ranked well: play more points, or more episodes"
            )
        if failed := sum(not failure.added for failure in self.failures):
            verb = "is" if failed == 1 else "are"
            count = failed + len(self.rows)
            yield f"{failed:,} of the {count:,} points failed, and {verb} left out"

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
        ranked = self.ranking[name].shares
        clear = [each for each in ranked if each.clear]
        effects = [effect for effect in self.effects if effect.policy == name and effect.clear]
        clauses = []
        if ranked[1:] and clear:
            parts = (
                f"{e.share.mean:.1%} ({e.share.low:.1%} to {e.share.high:.1%}) is due to "
                + " with ".join(words[factor] for factor in e.factors)
                for e in clear[:2]
                if e is clear[0] or e.share.mean >= _NOTABLE
            )
            clauses.append(f"of the variance in {subject}, {', and '.join(parts)}")
            # A straight line through some lesser factor would take the eye from the chief one.
            effects = [e for e in effects if e.changes[0].factor.name in clear[0].factors]
        top = max(effects, key=lambda effect: abs(effect.change.mean), default=None)
        if top and top.bent:
            factor = top.changes[0].factor
            clauses.append(f"{subject} changes with {factor.words}, but not in a straight line")
        elif top:
            cause = top.words if top.changes[0].trend else f"taking {top.words}"
            clauses.append(f"{cause} changes {subject} by {top.change:+}{_with(top.measures)}")
        elif clear:
            clauses = clauses or [f"{subject} changes with {words[clear[0].factors[0]]}"]
        elif any(math.isinf(e.change.margin) for e in self.effects if e.policy == name):
            clauses.append(f"no change in {subject} can be judged, as it has no interval")
        elif joint := [words[e.factors[0]] for e in ranked if e.interacts]:
            clauses.append(f"{subject} changes with {' and '.join(joint)} in combination")
        elif self.ranking[name].varies:
            clauses.append(f"{subject} differs between the points, but the cause is not clear")
        elif ranked or self.effects:
            clauses.append(f"no parameter clearly changes {subject}")
        pairs = [i.factors for i in clear if len(i.factors) == 2 and i.share.mean >= _NOTABLE]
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
            ends = {"from": factor.levels[0], "to": change.level}
            return {"parameter": factor.name, **ends, "trend": change.trend}

        cells = (cell for row in self.rows for cell in row.cells)
        pairs = zip(self.study.policies, self.gains, strict=True)
        return {
            "finding": self.finding,
            "explained": {name: found.explained for name, found in self.ranking.items()},
            "aliased": list(self.ranking[self.study.policies[self.leader].name].aliased),
            "failures": list(map(asdict, self.failures)),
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
                {"policy": name, "parameters": [*i.factors], "share": i.share.mean}
                | {"low": i.share.low, "high": i.share.high, "clear": i.clear}
                | {"total": i.total and i.total.json()}
                for name, found in self.ranking.items()
                for i in found.shares
            ],
            "tipping": [point.json() for point in self.tipping.points],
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
