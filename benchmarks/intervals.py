"""Whether the intervals of explanations and studies hold, and what pairing saves."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mcts_plugins.firefight import Firefight
from mcts_server.allocation import Choice, Duel, Unit
from mcts_server.analysis import explain
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.evidence import Evidence
from mcts_server.analysis.study.ledger import open_ledger
from mcts_server.analysis.study.replication import replicate
from mcts_server.analysis.study.study import read_study
from mcts_server.native import Rng
from mcts_server.statistics import Estimate


def covers(found: Estimate, truth: float) -> bool:
    return found.low - 1e-9 <= truth <= found.high + 1e-9


def coverage(trials: int, replications: int | None = None) -> dict[str, float]:
    """Each trial explains a different duel, and checks the intervals of its first decision."""
    hits = defaultdict(list)
    for trial in range(trials):
        duel = Firefight(blue=3, red=3, seed=trial)
        settings = {"iterations": 200, "replications": replications, "courses": 0, "most": 1}
        (choice,) = explain(duel, seed=trial, **settings).decisions
        start = duel.initial_state(Rng())
        exact = [duel.exact(start, option.action) for option in choice.options]
        taken = duel.exact(start, choice.taken.action)
        hits["value of the option taken"].append(covers(choice.taken.value, taken))
        hits["stake"].append(covers(choice.stake, max(exact) - min(exact)))
        for option, truth in zip(choice.options, exact, strict=True):
            hits["value of any option"].append(covers(option.value, truth))
            if option.gain:
                hits["gain of any option"].append(covers(option.gain, truth - taken))
    return {name: float(np.mean(found)) for name, found in hits.items()}


def planted_duel(decisive: int, stages: int = 3) -> Duel:
    """The reds fall in order, each on its own time scale. Against one, the weapon is decisive."""
    paces = {f"R{stage}": 1e4**-stage for stage in range(stages)}
    weaker = {red: pace * (0.3 if red == f"R{decisive}" else 0.8) for red, pace in paces.items()}
    blue = Unit("B", (Choice("strong", paces), Choice("weak", weaker)))
    reds = (Unit(red, (Choice("fire", {"B": pace / 10}),)) for red, pace in paces.items())
    return Duel((blue,), tuple(reds))


def planted_first(trials: int) -> tuple[int, int]:
    """In how many runs the planted choice is ranked first, and how many lasted until it."""
    first = reached = 0
    for trial in range(trials):
        place = trial % 3
        found = explain(Firefight(duel=planted_duel(place)), iterations=200, courses=0, seed=trial)
        if len(found.decisions) > place:
            reached += 1
            first += found.ranked[0].number == place + 1
    return first, reached


@contextmanager
def replicated(text: str) -> Iterator[Evidence]:
    """The episodes of the study with this text."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(text)
        study = read_study(Path(folder, "study.toml"))
        with open_ledger(Path(folder)) as ledger:
            ledger.claim(study)
            replicate(evidence := Evidence(study, ledger), Workers(), None)
            yield evidence


def stopping_coverage(trials: int) -> float:
    """The optimal policy's value is known. Each study stops when its own data say so."""
    text = (
        'simulator = "firefight"\npolicies = ["allocation"]\nprecision = 0.05\nset.duel = "report"'
    )
    hits = 0
    for seed in range(trials):
        with replicated(f"seed = {seed}\n{text}") as evidence:
            hits += covers(evidence.mean(0, evidence.study.keys[0][0]), 0.2531738132385121)
    return hits / trials


STUDIES = {
    "firefight": ('["best_rate", "allocation"]', "blue = [3, 4, 5]\nred = [3, 4, 5]"),
    "grenadier": ('["priority", "grenades"]', "reds = [2, 6, 12]\nstart_range = [150, 300, 450]"),
    "outpost": ('["scripted", "cvo"]', "mortars = [0, 1, 2]\nsensor_range = [600, 1200]"),
    # The hardest cases: these fight quite different battles, so pairing does little.
    "outpost, search": ('["cvo", "auto"]', "mortars = [0, 1, 2]\nsensor_range = [600, 1200]"),
    "outpost, random": ('["random", "cvo"]', "mortars = [0, 1, 2]\nsensor_range = [600, 1200]"),
}


def saving(case: str) -> tuple[int, int, float]:
    """The episodes used; those that independent, equal replication needs; the widest margin.

    That baseline is given the variances for nothing, and so plays no episode too many.
    """
    (policies, vary), simulator = STUDIES[case], case.split(",")[0]
    precision = 0.04 if "auto" in policies else 0.01
    text = f'simulator = "{simulator}"\npolicies = {policies}\nepisodes = 1_000_000\n'
    text += "search.iterations = 100\n"
    with replicated(f"{text}precision = {precision}\n[vary]\n{vary}") as evidence:
        points = list(enumerate(evidence.study.keys))
        widest = max(evidence.difference(point, *pair).margin for point, pair in points)
        means = ([evidence.mean(point, key) for key in pair] for point, pair in points)
        variance = max(sum(mean.stderr**2 * mean.count for mean in pair) for pair in means)
    each = math.ceil(variance * (1.96 / precision) ** 2)
    return sum(evidence.counts.values()), 2 * len(points) * each, widest


def main() -> None:
    for name, share in coverage(500).items():
        print(f"firefight, 500 trials, {name}: covered {share:.1%} (target 92%)")
    print(f"a study's adaptive stopping, 500 trials: covered {stopping_coverage(500):.1%} (92%)")
    first, reached = planted_first(150)
    print(f"the planted choice is ranked first in {first} of the {reached} runs that reach it")
    for case in STUDIES:
        used, plain, widest = saving(case)
        print(
            f"{case}: every gain to ±{widest:.4f} in {used:,} episodes, against {plain:,} "
            f"independent and equal: {used / plain:.2f} of them (target 0.5)"
        )


if __name__ == "__main__":
    main()
