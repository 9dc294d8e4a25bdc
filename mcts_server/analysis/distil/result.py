"""A rule, and what it earned on runs that had no part in choosing it."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from mcts_server.analysis.distil.examples import Example
from mcts_server.analysis.explain.battles import is_battle
from mcts_server.analysis.reports.report import Report
from mcts_server.analysis.rule.export import java_source, python_source
from mcts_server.analysis.rule.file import rule_json
from mcts_server.analysis.rule.following import default_of, named_for_rules, policy_of
from mcts_server.analysis.rule.tree import Rule
from mcts_server.options import Options
from mcts_server.outputs import Outputs, write_atomically
from mcts_server.samples import Sample, run_notes
from mcts_server.simulators.interface import RANDOM, SCRIPTED, Environment, Policy
from mcts_server.statistics import Estimate

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page

FILES = "rule.json", "rule.py", "Rule.java", "report.html"


@dataclass(frozen=True, repr=False)
class Distillation(Report):
    """All its samples have the same random numbers. The search's may have fewer runs."""

    name: str
    rule: Rule
    runs: Sample  # of the rule
    script: Sample
    search: Sample
    by_size: Mapping[int, Sample]  # of the best rule with at most so many leaves
    examples: Sequence[Example]  # that it was learned from
    importances: Counter[str]  # of each feature
    environment: Environment
    opponent: str | None  # the policy of the other players, if there are any
    options: Options

    @property
    def text(self) -> str:
        """The rule in plain words."""
        return self.rule.text

    @cached_property
    def policy(self) -> Policy:
        """The rule, called like `default_action`. Of a lent simulator it takes a `Turn`."""
        if not self.environment.traits.lent:
            return policy_of(named_for_rules(self.environment), self.rule)

        def policy(turn: Any, rng: Random) -> Any:
            action = default_of(self.rule, turn)
            return rng.choice(turn.actions) if action is None else action

        return policy

    @property
    def value(self) -> Estimate:
        """The rule's mean return."""
        return self.runs.value

    @property
    def gain(self) -> Estimate:
        """The rule's return less the script's, run by run."""
        return self.gain_of(self.runs)

    @property
    def search_gain(self) -> Estimate:
        """The same for the search."""
        return self.gain_of(self.search)

    def gain_of(self, runs: Sample) -> Estimate:
        """The same for any of its samples."""
        return runs.gain(self.script if len(runs) == len(self.script) else self.script[: len(runs)])

    @property
    def baseline(self) -> str:
        """What to call the script."""
        usual = {SCRIPTED: "the script", RANDOM: "random play"}
        return usual.get(self.rule.script, f"the policy {self.rule.script}")

    @property
    def finding(self) -> str:
        """The main result, in a few sentences."""
        gain, leaves = self.gain, self.rule.leaves
        size = f"{leaves} {'leaf' if leaves == 1 else 'leaves'}"
        effect = f"changes the mean return by {gain:+}, over {gain.count:,} fresh runs"
        if gain.low > 0:
            verdict = f"A rule of {size} beats {self.baseline}: it {effect}."
        elif gain.low == -math.inf and gain.mean > 0:
            verdict = f"A rule of {size} {effect}. Nothing shows what a rare outcome would cost it."
        else:
            verdict = f"No rule was found that clearly beats {self.baseline}."
            if self.runs is not self.script:
                verdict += f" The best, of {size}, {effect}."
        shared = len(self.search)
        where = f"In the first {shared:,} runs, the" if shared < gain.count else "The"
        lead = self.search.gain(self.runs[:shared])
        rival = self.baseline if self.runs is self.script else "the rule"
        return f"{verdict} {where} search's gain over {rival} is {lead:+}."

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out."""
        samples = self.script, self.runs, self.search
        notes = run_notes([s.value for s in samples], [s.means for s in samples])
        if not any(example.features for example in self.examples):
            notes.insert(
                0, "The decider observes no number or text, so a rule has nothing to read."
            )
        return [*self._sides, *self.environment.notes, *notes]

    @property
    def _sides(self) -> list[str]:
        if is_battle(self.environment):
            battle = self.environment.simulator
            return [
                f"The rule is for {battle.side}. What the enemy really does: {battle.opponent}. "
                f"What the search assumes of him: {battle.assume}."
            ]
        if self.opponent:
            return [f"The rule is for player 0, against the policy {self.opponent}."]
        return []

    def json(self) -> dict[str, Any]:
        """What `mcts distil --json` prints."""

        def figures(runs: Sample) -> dict[str, Any]:
            return runs.value.json() | {"gain": self.gain_of(runs).json(), "episodes": len(runs)}

        return {
            "finding": self.finding,
            "text": self.text,
            "file": rule_json(self.rule),
            "script": figures(self.script),
            "rule": figures(self.runs) | {"leaves": self.rule.leaves},
            "search": figures(self.search),
            "sizes": [figures(runs) | {"leaves": size} for size, runs in self.by_size.items()],
            "seed": self.options.seed,
            "notes": self.notes,
        }

    def page(self) -> "Page":
        from mcts_server.analysis.distil.report import rule_page

        return rule_page(self)

    def export(self, folder: str | Path) -> None:
        """Write `FILES`: the rule for `--policy`, for Python and for Java, and the report."""
        stored = json.dumps(rule_json(self.rule), indent=2) + "\n"
        contents = stored, python_source(self.rule), java_source(self.rule), self.html()
        with outputs_in(folder):
            for name, content in zip(FILES, contents, strict=True):
                write_atomically(Path(folder, name), content)


def outputs_in(folder: str | Path) -> Outputs:
    """Refuses a folder in which a file would be lost."""
    return Outputs("distil", derived=[Path(folder, name) for name in FILES])
