"""What a staff would advise from our courses against the enemy's: in words, a table and JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcts_server.analysis.compare.payoffs import Payoffs
from mcts_server.analysis.compare.verdicts import Verdict
from mcts_server.analysis.reports.words import joined_by_and
from mcts_server.statistics import Estimate


class Advice:
    """The opponents weigh by their `chances` if all have one, and else equally."""

    def __init__(self, verdicts: Sequence[Verdict], chances: Mapping[str, float]) -> None:
        self.verdicts = verdicts
        self.names = [course.name for course in verdicts[0].courses]
        self.opponents = [verdict.opponent for verdict in verdicts]
        weights = np.array([chances.get(name, np.nan) for name in self.opponents])
        weights = weights if weights.sum() > 0 else np.ones(len(verdicts))
        columns = [[course.runs for course in verdict.courses] for verdict in verdicts]
        self.payoffs = Payoffs(list(zip(*columns, strict=True)), weights / weights.sum())

    def sentences(self) -> list[str]:
        """What to do, and then why; last, a sentence for each opponent."""
        each = [verdict.sentence() for verdict in self.verdicts]
        if len(each) == 1:
            return [self._lead(), *each]
        return [self._lead(), self._average(), self._safety(), self._knowing(), *each]

    def json(self) -> dict[str, Any]:
        """The `advice` of `mcts compare --json`."""
        game = self.payoffs
        return {
            "expected": self.names[game.expected],
            "expected_is_clear": game.expected_is_clear,
            "safest": self.names[game.safest],
            "safest_is_clear": game.safest_is_clear,
            "mix": dict(zip(self.names, game.mix.tolist(), strict=True)),
            "mix_worth": game.mix_worth.json(),
            "mix_is_safer": game.mix_is_safer,
            "value_of_knowing": game.value_of_knowing.mean,
            "value_of_knowing_interval": game.value_of_knowing.json(),
            "chances": dict(zip(self.opponents, game.chances.tolist(), strict=True)),
            "table": [
                {
                    "name": name,
                    "against": [cell.value.json() for cell in game.rows[row]],
                    "average": game.averages[row].value.json(),
                    "worst_case": game.worst_cases[row].json(),
                }
                for row, name in enumerate(self.names)
            ],
        }

    def _lead(self) -> str:
        game = self.payoffs
        beaten = any(
            verdict.beats(other, verdict.courses[game.expected])
            for verdict in self.verdicts
            for other in verdict.courses
        )
        if game.expected_is_clear and not beaten:
            return f"Choose {self.names[game.expected]}."
        if game.expected_is_clear or game.value_of_knowing.clear:
            return "The best course depends on the enemy."
        return "No course is clearly the best."

    def _average(self) -> str:
        game = self.payoffs
        name, value = self.names[game.expected], game.averages[game.expected].value
        if game.expected_is_clear:
            return f"On average {name} is best, with a return of {value}."
        return f"On average none is clearly best; the highest return is {value}, that of {name}."

    def _safety(self) -> str:
        game = self.payoffs
        name, worst = self.names[game.safest], game.worst_cases[game.safest]
        safest = f"The safest is {name}, whose worst case is {worst}."
        if not game.safest_is_clear:
            safest = f"None is clearly the safest; the best worst case is {worst}, that of {name}."
        shares = [f"{n} {p:.0%}" for n, p in zip(self.names, game.mix, strict=True) if p >= 0.005]
        if len(shares) == 1:
            return f"{safest} No mixture of courses is clearly safer."
        safer = "safer" if game.mix_is_safer else "not clearly safer"
        return (
            f"{safest} If he can foresee our choice, drawing lots ({joined_by_and(shares)}) has a "
            f"worst case of {game.mix_worth}, which is {safer} than any one course."
        )

    def _knowing(self) -> str:
        value = self.payoffs.value_of_knowing
        if value.clear:
            return f"Knowing what he will do would add {value} to the best average."
        return f"Knowing what he will do has no clear value: it may add from 0 to {value.high:.2g}."


def table(advice: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of our courses against his, from the JSON of some advice."""
    his = [f"{name} ({100 * chance:.3g}%)" for name, chance in advice["chances"].items()]
    summaries = {"average": "Average", "worst_case": "Worst case"} if len(his) > 1 else {}
    rows = []
    for row in advice["table"]:
        cells = *row["against"], *(row[key] for key in summaries)
        rows.append([row["name"], *(str(Estimate.from_json(cell)) for cell in cells)])
    return ["Our return", *his, *summaries.values()], rows
