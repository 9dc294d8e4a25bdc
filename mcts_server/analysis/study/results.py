"""What a study found, and `run_study`, which finds it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.reports.spreadsheets import write_csv
from mcts_server.analysis.study import designs
from mcts_server.analysis.study.designs import Factor, Point
from mcts_server.analysis.study.ledger import open_ledger
from mcts_server.analysis.study.replication import Evidence, replicate
from mcts_server.analysis.study.study import Study, read_study
from mcts_server.options import Watch
from mcts_server.statistics import TAIL, Estimate, estimate

SAMPLE = 10_000  # episodes behind quantiles and openings
QUANTILES = 5, 25, 50, 75, 95


@dataclass(frozen=True)
class Habit:
    """The commonest first choice of a policy, and when it gave way to another."""

    action: str
    share: Estimate
    switched: float  # the share of those episodes in which it did
    switch: float | None  # the median number of decisions before it did


@dataclass(frozen=True)
class Cell:
    """One policy at one point."""

    policy: str
    value: Estimate
    gain: Estimate | None  # over the baseline
    steps: float
    quantiles: Sequence[float]
    habit: Habit | None


@dataclass(frozen=True)
class Row:
    """Every policy at one point."""

    point: Point
    cells: Sequence[Cell]
    best: int
    clear: bool  # the best beats every other, allowing for the number of comparisons


@dataclass(frozen=True)
class Effect:
    """The change in a policy's return when a factor goes from its first level to `level`."""

    policy: str
    factor: Factor
    level: Any
    change: Estimate

    @property
    def words(self) -> str:
        """The change of level, such as `range from 1 to 2 km`."""
        first, unit = shown(self.factor.levels[0]), self.factor.unit
        return f"{self.factor.name} from {first} to {shown(self.level)} {unit}".rstrip()


def shown(level: Any) -> str:
    """A parameter's value, for people."""
    if type(level) in (int, float):
        return f"{level:,.6g}" if abs(level) < 1e5 else f"{level:,.0f}"
    return level if isinstance(level, str) else json.dumps(level, default=str)


@dataclass(frozen=True)
class Results:
    """The findings of a study."""

    study: Study
    rows: Sequence[Row]
    gains: Sequence[Estimate | None]  # of each policy over the baseline, averaged over the points
    effects: Sequence[Effect]
    precision: float
    episodes: int

    @property
    def leader(self) -> int:
        """The policy that does best over all the points."""
        return int(np.argmax([gain.mean if gain else 0.0 for gain in self.gains]))

    @property
    def finding(self) -> str:
        """The main result, in a sentence."""
        name = self.study.contenders[self.leader].name
        effects = [effect for effect in self.effects if effect.policy == name]
        clear = [e for e in effects if e.change.low > 0 or e.change.high < 0]
        lead = self._verdict(name)
        upsets = Counter(
            r.cells[r.best].policy for r in self.rows if r.clear and r.best != self.leader
        )
        for rival, count in upsets.most_common(1):
            lead += f", though {rival} is clearly best at {count:,} of them"
        if not clear:
            return lead + (
                f"; no parameter clearly changes the return of {name}." if effects else "."
            )
        top = max(clear, key=lambda effect: abs(effect.change.mean))
        return f"{lead}; taking {top.words} changes the return of {name} by {top.change:+}."

    def _verdict(self, name: str) -> str:
        names, count = [contender.name for contender in self.study.contenders], len(self.rows)
        if not any(self.gains):
            values = [row.cells[0].value for row in self.rows]
            least, most = min(v.mean for v in values), max(v.mean for v in values)
            returned = values[0] if count == 1 else f"from {least:.3g} to {most:.3g}"
            return f"The policy {name} returns {returned}"
        # If the baseline leads, the news is how near its closest rival comes.
        number, gain = max(
            ((n, gain) for n, gain in enumerate(self.gains) if gain), key=lambda g: g[1].mean
        )
        scope = f"Averaged over {count:,} points, the" if count > 1 else "The"
        if gain.low > 0:
            return f"{scope} policy {name} gains most over {names[0]}: {gain:+}"
        verdict = "is best" if gain.high < 0 else "is not clearly beaten"
        return f"{scope} baseline {names[0]} {verdict}: {names[number]} differs by {gain:+}"

    def table(self) -> list[dict[str, Any]]:
        """One record for each policy at each point."""
        return [
            {"point": row.point} | _record(cell, number == row.best, row.clear)
            for row in self.rows
            for number, cell in enumerate(row.cells)
        ]

    def json(self) -> dict[str, Any]:
        """What `mcts study --json` prints."""
        effects = [
            {"policy": e.policy, "parameter": e.factor.name, "from": e.factor.levels[0]}
            | {"to": e.level, **e.change.json()}
            for e in self.effects
        ]
        facts: dict[str, Any] = {"episodes": self.episodes, "precision": self.precision}
        pairs = zip(self.study.contenders, self.gains, strict=True)
        facts["gains"] = {contender.name: gain.json() for contender, gain in pairs if gain}
        return {"finding": self.finding, **facts, "results": self.table(), "effects": effects}

    def save(self, folder: Path) -> None:
        """Write `results.csv` and `report.html`."""
        from mcts_server.analysis.study.report import study_page

        table = self.table()
        columns = [name for name in table[0] if name != "point"]
        names = [f"{f.name} (varied)" if f.name in columns else f.name for f in self.study.factors]
        rows = ([*map(_written, (*r["point"].values(), *map(r.get, columns)))] for r in table)
        write_csv(folder / "results.csv", names + columns, rows)
        study_page(self).save(folder / "report.html")


def _written(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.10g}")
    return shown(value) if isinstance(value, bool | list | dict) else value


def _record(cell: Cell, best: bool, clear: bool) -> dict[str, Any]:
    gain, habit = cell.gain, cell.habit
    return {
        "policy": cell.policy,
        "episodes": cell.value.count,
        **cell.value.json(),
        "gain": gain and gain.mean,
        "gain_low": gain and gain.low,
        "gain_high": gain and gain.high,
        "best": ("clearly" if clear else "perhaps") if best else None,
        "steps": cell.steps,
        **{f"p{q}": value for q, value in zip(QUANTILES, cell.quantiles, strict=True)},
        "opening": habit and habit.action,
        "opening_share": habit and habit.share.mean,
        "switched": habit and habit.switched,
        "switch_after": habit and habit.switch,
    }


def run_study(
    file: str | Path,
    out: str | Path,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    restart: bool = False,
    watch: Watch | None = None,
) -> Results:
    """Run or resume the study in a TOML file, and write its results and report to `out`."""
    study, folder = read_study(file), Path(out)
    crew = Workers(workers, scheduler)
    with open_ledger(folder, study.fingerprint, restart) as ledger:
        with crew:
            evidence = replicate(study, ledger, crew, watch)
        results = summarise(evidence)
        results.save(folder)
    return results


def summarise(evidence: Evidence) -> Results:
    """The results, once the episodes are played."""
    study = evidence.study
    rows = [_row(evidence, point) for point in range(len(study.points))]
    columns = list(zip(*study.keys, strict=True))  # each policy's trials
    gains = [evidence.mean_gain(keys, columns[0]) for keys in columns]
    effects = [
        Effect(contender.name, factor, level, change)
        for factor, level, weights in designs.contrasts(study.factors, study.points)
        for contender, keys in zip(study.contenders, columns, strict=True)
        if (change := evidence.contrast(keys, weights.tolist()))
    ]
    episodes = sum(evidence.counts.values())
    return Results(study, rows, gains, effects, evidence.precision or 0.0, episodes)


def _row(evidence: Evidence, point: int) -> Row:
    keys = evidence.study.keys[point]
    cells: list[Cell] = []
    for contender, key in zip(evidence.study.contenders, keys, strict=True):
        count = min(evidence.counts[key], SAMPLE)
        sample = evidence.ledger.read("returns", key, 0, count)
        cells.append(
            Cell(
                contender.name,
                evidence.mean(point, key),
                evidence.difference(point, key, keys[0]) if cells else None,
                evidence.tally({key: 1}, "steps").estimate().mean,
                np.percentile(sample, QUANTILES).tolist(),
                _habit(list(evidence.ledger.openings(key, count))),
            )
        )
    best = int(np.argmax([cell.gain.mean if cell.gain else 0.0 for cell in cells]))
    rivals = [key for number, key in enumerate(keys) if number != best]
    tail = 2 * TAIL / len(keys)  # any of the policies might have come out on top by luck
    clear = all(evidence.difference(point, keys[best], key, tail).low > 0 for key in rivals)
    return Row(evidence.study.points[point], cells, best, clear)


def _habit(openings: Sequence[Any]) -> Habit | None:
    if not openings:
        return None
    ((action, count),) = Counter(opening.action for opening in openings).most_common(1)
    share = estimate([opening.action == action for opening in openings], (0, 1))
    switches = [o.switch for o in openings if o.action == action and o.switch is not None]
    median = float(np.median(switches)) if switches else None
    return Habit(action, share, len(switches) / count, median)
