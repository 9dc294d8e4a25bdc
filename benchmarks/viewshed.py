"""The battle's line of sight beside `gdal_viewshed`, on matplotlib's Jacksboro fault grid.

python -m benchmarks.viewshed
"""

import subprocess
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.cbook import get_sample_data

from mcts_server.engagement.battle.relief import EYE
from mcts_server.engagement.picture import picture
from mcts_server.scenario import Entity, Scenario, Terrain

CELL = 90  # m
_CURVATURE = 6 / 7  # of the earth's, with refraction


def agreement(observers: Sequence[tuple[int, int]]) -> np.ndarray:
    """For an observer at each (column, row): the share of cells that both call seen or both unseen,
    in the whole grid and within 3 km."""
    terrain, shares = (
        Terrain(get_sample_data("jacksboro_fault_dem.npz")["elevation"][::-1], 0, 0, CELL),
        [],
    )
    cells = CELL * np.dstack(np.indices(terrain.heights.shape)[::-1])
    for x, y in CELL * np.array(observers):
        eye = Entity("Eye", "Blue", x, y, sensor_range=1e6)
        same = picture(Scenario([eye], terrain=terrain), "Blue").watched(cells) == _gdal(
            terrain, x, y
        )
        shares.append((same.mean(), same[np.hypot(*(cells - (x, y)).T).T <= 3000].mean()))
    return np.array(shares)


def _gdal(terrain: Terrain, x: float, y: float) -> np.ndarray:
    rows, columns = terrain.heights.shape
    head = f"ncols {columns}\nnrows {rows}\nxllcenter 0\nyllcenter 0\ncellsize {CELL}"
    sight = f"-ox {x} -oy {y} -oz {EYE} -tz {EYE} -cc {_CURVATURE}"
    command = f"gdal_viewshed -q {sight} -f ENVI grid.asc seen"
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "grid.asc"), terrain.heights[::-1], "%d", header=head, comments="")
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return np.fromfile(Path(folder, "seen"), np.uint8).reshape(rows, columns)[::-1] > 0


if __name__ == "__main__":
    found = agreement(list(product(range(40, 400, 80), range(40, 340, 65))))
    for where, shares in zip(("in the whole grid", "within 3 km"), found.T, strict=True):
        print(f"{where}: {shares.mean():.1%} of cells agree; at worst {shares.min():.1%}")
