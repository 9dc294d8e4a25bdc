"""The volley of `cvo` on published weapon-target assignment instances, beside plain greedy.

    python -m benchmarks.volleys FOLDER

FOLDER has the files `wta_*.txt` of Andersen, Pavlikov and Toffolo, "Weapon-target assignment
problem: exact and approximate solution algorithms". The objective is the value that survives.
"""

import sys
import time
from pathlib import Path

import numpy as np

from mcts_server.allocation.volley import LEAST_MISS, Shots, best_volley

# By weapons: the least surviving value that their branch-and-adjust found, with 1, 2 and 3 shots
# each. Their lower bounds are within 2.1% of these, and within 1% up to 300 weapons.
PUBLISHED = {
    50: (1734.30, 123.838, 20.590),
    100: (2862.30, 116.057, 14.579),
    150: (3740.44, 103.151, 11.429),
    200: (4970.67, 115.447, 10.577),
    250: (6689.96, 114.351, 10.960),
    300: (8136.95, 118.543, 13.100),
    350: (9049.87, 121.124, 10.832),
    400: (11491.08, 129.326, 11.984),
    450: (12521.67, 134.252, 12.502),
    500: (13141.45, 124.361, 12.076),
}


def surviving(kills: np.ndarray, values: np.ndarray, targets: np.ndarray) -> float:
    """The value that is left if each shooter of `kills[shooter, target]` fires at its target."""
    left = values.copy()
    np.multiply.at(left, targets, 1 - kills[np.arange(len(kills)), targets])
    return left.sum()


def ours(kills: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each shooter's target, as `cvo` assigns them."""
    hits, aims = np.arange(kills.size + 1), np.tile(np.arange(len(values)), len(kills))
    misses = np.maximum(1 - kills.ravel(), LEAST_MISS)
    return aims[best_volley(Shots(hits[:: len(values)].copy(), aims, hits, aims, misses), values)]


def greedy(kills: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each shooter's target, if the shot that adds the most is taken again and again."""
    left, targets = values.copy(), np.full(len(kills), -1)
    for _ in kills:
        gains = np.where(targets[:, None] < 0, kills * left, -1)
        shooter, target = np.unravel_index(gains.argmax(), gains.shape)
        targets[shooter] = target
        left[target] *= 1 - kills[shooter, target]
    return targets


def main(folder: Path) -> None:
    ours(np.ones((1, 1)), np.ones(1))  # compile
    for file in sorted(folder.glob("wta_*.txt"), key=lambda file: (len(file.name), file.name)):
        numbers = np.array(file.read_text().split(), float)
        weapons, targets, shots = numbers[:3].astype(int)
        values, rows = numbers[3 : 3 + targets], numbers[3 + targets :].reshape(-1, 3)
        kills = np.zeros((weapons, targets))
        kills[rows[:, 0].astype(int), rows[:, 1].astype(int)] = rows[:, 2]
        kills, best = kills.repeat(shots, axis=0), PUBLISHED[weapons][shots - 1]
        started = time.process_time()
        found = ours(kills, values)
        seconds = time.process_time() - started
        gaps = [surviving(kills, values, t) / best - 1 for t in (found, greedy(kills, values))]
        print(f"{file.stem:16} {gaps[0]:+6.2%} in {seconds * 1e3:4.0f} ms; greedy {gaps[1]:+7.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
