"""A study's shares of variance against the truth and SALib, and the intervals of tipping points."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import numpy as np
from scipy.stats import qmc

from mcts_server import hookimpl
from mcts_server.analysis import run_study
from mcts_server.analysis.study.designs import Factor, latin_hypercube, space_filling
from mcts_server.analysis.study.sensitivity import DRAWS, sensitivity
from mcts_server.registry import registry

Function = Callable[[np.ndarray], np.ndarray]  # of the unit cube, as [factor, point]


def within(u: np.ndarray, *ranges: tuple[float, float]) -> list[np.ndarray]:
    return [low + share * (high - low) for share, (low, high) in zip(u, ranges, strict=True)]


def ishigami(u: np.ndarray) -> np.ndarray:
    a, b, c = np.pi * (2 * u[:3] - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def sobol_g(u: np.ndarray) -> np.ndarray:
    a = np.array([0, 1, 4.5, 9, 99, 99, 99, 99])[:, None]
    return ((abs(4 * u[:8] - 2) + a) / (1 + a)).prod(axis=0)


def borehole(u: np.ndarray) -> np.ndarray:
    bore, reach, length, k = within(u[:4], (0.05, 0.15), (100, 5e4), (1120, 1680), (9855, 12045))
    tu, hu, tl, hl = within(u[4:8], (63070, 115600), (990, 1110), (63.1, 116), (700, 820))
    log = np.log(reach / bore)
    return 2 * np.pi * tu * (hu - hl) / (log * (1 + tu / tl) + 2 * length * tu / (bore**2 * k))


def cliff(u: np.ndarray) -> np.ndarray:
    return 1.0 * ((u[0] > 0.7) & (u[1] > 0.3))


def slanted_cliff(u: np.ndarray) -> np.ndarray:
    return 1.0 * (u[0] + u[1] / 2 > 0.8)


# The surrogate was designed on those above. These two were first run afterwards.


def piston(u: np.ndarray) -> np.ndarray:
    mass, area, start, k = within(u[:4], (30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000))
    pressure, ambient, gas = within(u[4:7], (9e4, 11e4), (290, 296), (340, 360))
    force, work = (
        pressure * area + 19.62 * mass - k * start / area,
        pressure * start * ambient / gas,
    )
    volume = area / (2 * k) * (np.sqrt(force**2 + 4 * k * work) - force)
    return 2 * np.pi * np.sqrt(mass / (k + area**2 * work / volume**2))


def friedman(u: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * u[0] * u[1]) + 20 * (u[2] - 0.5) ** 2 + 10 * u[3] + 5 * u[4]


FACTORS: dict[Function, int] = {ishigami: 3, sobol_g: 8, borehole: 8, piston: 7, friedman: 10}
FACTORS |= {cliff: 4, slanted_cliff: 4}


def truth(function: Function, width: int) -> np.ndarray:
    """[factor, first-order or total], by Saltelli's and Jansen's sums over 2¹⁷ points."""
    a, b = np.split(qmc.Sobol(2 * width, rng=0).random(2**17).T, 2)
    at_a, at_b, found = function(a), function(b), []
    for factor in range(width):
        change = function(np.where(np.arange(width)[:, None] == factor, b, a)) - at_a
        found.append([np.mean((at_b - at_b.mean()) * change), np.mean(change**2) / 2])
    return np.array(found) / at_a.var()


def shares(function: Function, width: int, count: int, seed: int, noise: float = 0) -> Any:
    """Ours, as [factor, first-order or total, estimate or end]; and the design."""
    factors = [Factor(str(number), [0.0, 1.0], continuous=True) for number in range(width)]
    points = latin_hypercube(factors, space_filling(count, width, seed))
    means = function(design := np.array([list(point.values()) for point in points]).T)
    errors = np.random.default_rng(seed).normal(0, noise * means.std(), (count, 1 + DRAWS))
    found = sensitivity(factors, points, means + errors[:, 0], errors[:, 1:]).shares
    alone = sorted((each for each in found if each.total), key=lambda each: int(each.factors[0]))
    return np.array([[(e.mean, e.low, e.high) for e in (s.share, s.total)] for s in alone]), design


def accuracy(seeds: int = 5) -> None:
    """The largest error in any factor's share, from at most 300 runs."""
    from SALib.analyze import rbd_fast, sobol
    from SALib.sample.sobol import sample

    warnings.simplefilter("ignore")  # that the runs are not a power of two
    for function, width in FACTORS.items():
        true, errors, began = truth(function, width), [], time.process_time()
        problem = {"num_vars": width, "names": list(map(str, range(width)))}
        problem["bounds"] = [[0, 1]] * width
        for seed in range(seeds):
            ours, design = shares(function, width, 300, seed)
            runs = function(
                sample(problem, 300 // (width + 2), calc_second_order=False, seed=seed).T
            )
            theirs = sobol.analyze(problem, runs, calc_second_order=False, seed=1)
            fast = rbd_fast.analyze(problem, design.T, function(design), seed=1)["S1"]
            found = np.column_stack([ours[..., 0], theirs["S1"], theirs["ST"], fast])
            errors.append(abs(found - true[:, [0, 1, 0, 1, 0]]).max(axis=0))
        print(
            f"{function.__name__}: ours (first-order, total), SALib's Sobol' (the same), RBD-FAST: "
            f"mean {np.mean(errors, axis=0).round(3)}, worst {np.max(errors, axis=0).round(3)}, "
            f"{(time.process_time() - began) / seeds:.1f} s for all"
        )


def coverage(seeds: int = 10) -> None:
    """Each function gets two more factors, which are idle."""
    for count, noise in (30, 0), (100, 0.5):
        covered, widths, alarms = [], [], []
        for function, width in FACTORS.items():
            true = truth(function, width + 2)
            for seed in range(seeds):
                _, low, high = shares(function, width + 2, count, seed, noise)[0].T
                matter = true.T > 0.01
                covered += list(((low <= true.T) & (high >= true.T))[matter])
                widths += list((high - low)[matter])
                alarms.append(low[:, -2:].any())
        print(
            f"{count} points, noise {noise}: {np.mean(covered):.1%} of {len(covered):,} covered, "
            f"mean width {np.mean(widths):.2f}; an idle factor was clear in {sum(alarms)} of "
            f"{len(alarms)} studies"
        )


class Salvo:
    """One shot that hits with chance 0.6, or three that each hit with `chance`."""

    return_range = 0, 1

    def __init__(self, chance: float = 0.5, shared: bool = True) -> None:
        self.chance, self.shared = chance, shared
        self.policies = {name: lambda state, rng, name=name: name for name in ("one", "three")}

    def initial_state(self, rng: Random) -> bool:
        return True

    def actions(self, state: bool) -> list[str]:
        return ["one", "three"] * state

    def step(self, state: bool, action: str, rng: Random) -> tuple[bool, float]:
        rng = rng if self.shared else Random(f"{rng.random()} {self.chance} {action}")
        chances = [0.6] if action == "one" else [self.chance] * 3
        return False, float(any(rng.random() < chance for chance in chances))


@hookimpl
def mcts_simulators() -> dict[str, Any]:
    return {"salvo": Salvo}


def tipping(seeds: int = 100) -> None:
    registry().load_file(__file__)
    true = 1 - 0.4 ** (1 / 3)
    text = (
        'simulator = "salvo"\npolicies = ["one", "three"]\nvary.chance = [0.05, 0.35, 0.65, 0.95]'
    )
    cases = {"shared luck": "", "unshared": "set.shared = false", "no points added": ""}
    no_files = mock.patch("mcts_server.analysis.study.run._write_report")
    with tempfile.TemporaryDirectory() as folder, no_files:
        for case, line in cases.items():
            rounds, found, episodes = 0 if case == "no points added" else 7, [], []
            for seed in range(seeds):
                (file := Path(folder, "study.toml")).write_text(f"seed = {seed}\n{text}\n{line}")
                with mock.patch("mcts_server.analysis.study.tipping._ROUNDS", rounds):
                    results = run_study(file, folder, restart=True)
                found += results.tipping.points
                episodes.append(results.episodes)
            print(
                f"{case}: {len(found)} found in {seeds}, "
                f"{sum(p.low <= true <= p.high for p in found)} covered, mean width "
                f"{np.mean([p.high - p.low for p in found]):.3f}, mean error "
                f"{np.mean([abs(p.at - true) for p in found if p.at]):.3f}, "
                f"{np.mean(episodes):,.0f} episodes"
            )


def main() -> None:
    """Runs the parts named on the command line, or all."""
    parts = {part.__name__: part for part in (accuracy, coverage, tipping)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
