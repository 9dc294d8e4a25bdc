"""Whether the intervals of measures and studies hold, and what pairing saves."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mcts_server.analysis import play
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.definition import read_study
from mcts_server.analysis.study.designs import Factor, latin_hypercube, space_filling
from mcts_server.analysis.study.regression import fit
from mcts_server.analysis.study.replication import replicate
from mcts_server.analysis.study.responses import Responses
from mcts_server.analysis.study.store import open_store
from mcts_server.engagement import Engagement
from mcts_server.scenario import ANY, Entity, Scenario, Weapon
from mcts_server.statistics import Estimate


def covers(found: Estimate, truth: float) -> bool:
    return found.low - 1e-9 <= truth <= found.high + 1e-9


def measure_coverage(trials: int) -> dict[str, float]:
    """Two guns fire one round each, at once, at the other: every measure has a closed form."""
    own, enemy = 0.1, 0.6  # the chance that each side is killed
    truths = {"own_losses": own, "enemy_losses": enemy, "exchange_ratio": enemy / own}
    guns = [Weapon("gun", 500, 10, {ANY: chance}, rounds=1) for chance in (enemy, own)]
    units = [
        Entity(s, s, 0, 0, sensor_range=500, weapons=[g]) for s, g in zip("ab", guns, strict=True)
    ]
    battle, hits = Engagement(Scenario(units, stop_time=60)), dict.fromkeys(truths, 0)
    for seed in range(trials):
        found = play(battle, "scripted", seed=seed).measures
        for name, truth in truths.items():
            hits[name] += name in found and covers(found[name], truth)
    return {name: count / trials for name, count in hits.items()}


def effect_coverage(trials: int) -> float:
    """Of four factors on a hypercube, two make a cliff in the response, and two do nothing."""
    factors, hits = [Factor(name, [0.0, 1.0], continuous=True) for name in "abcd"], []
    for seed in range(trials):
        points = latin_hypercube(factors, space_filling(30, len(factors), seed))
        cliff = np.array([point["a"] > 0.7 and point["b"] > 0.3 for point in points], float)
        hits += [covers(t.misfit, t.weights @ cliff) for t in fit(factors, points, cliff)[2:4]]
    return float(np.mean(hits))


@contextmanager
def replicated(text: str) -> Iterator[Responses]:
    """The episodes of the study with this text."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(text)
        study = read_study(Path(folder, "study.toml"))
        with open_store(Path(folder)) as store:
            store.claim(study)
            responses = Responses(study, store)
            replicate(responses, Workers(), ProgressMeter(None), study, study.file.precision)
            yield responses


def stopping_coverage(trials: int) -> float:
    """The optimal policy's value is known. Each study stops when its own data say so."""
    text = (
        'simulator = "firefight"\npolicies = ["allocation"]\nprecision = 0.05\nset.duel = "report"'
    )
    hits = 0
    for seed in range(trials):
        with replicated(f"seed = {seed}\n{text}") as responses:
            hits += covers(responses.mean(responses.study.keys[0][0]), 0.2531738132385121)
    return hits / trials


STUDIES = {
    "firefight": ('["best_rate", "allocation"]', "blue = [3, 4, 5]\nred = [3, 4, 5]"),
    "grenadier": ('["priority", "grenades"]', "reds = [2, 6, 12]\nstart_range = [150, 300, 450]"),
    "outpost": ('["scripted", "cvo"]', "mortars = [0, 1, 2]\nsensor_range = [600, 1200]"),
    # These fight quite different battles.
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
    with replicated(f"{text}precision = {precision}\n[vary]\n{vary}") as responses:
        points = responses.study.keys
        widest = max(responses.difference(*pair).margin for pair in points)
        means = (map(responses.mean, pair) for pair in points)
        variance = max(sum(mean.stderr**2 * mean.count for mean in pair) for pair in means)
    each = math.ceil(variance * (1.96 / precision) ** 2)
    return sum(responses.counts.values()), 2 * len(points) * each, widest


def main() -> None:
    for name, share in measure_coverage(1000).items():
        print(f"{name} of 100 episodes, 1,000 trials: covered {share:.1%}")
    print(
        f"a study's mean with adaptive stopping, 500 trials: covered {stopping_coverage(500):.1%}"
    )
    print(f"an idle factor on a hypercube, 100 trials: covered {effect_coverage(100):.1%}")
    for case in STUDIES:
        used, plain, widest = saving(case)
        print(
            f"{case}: every gain to ±{widest:.4f} in {used:,} episodes, against {plain:,} "
            f"independent and equal: {used / plain:.2f} of them"
        )


if __name__ == "__main__":
    main()
