"""The battle's line of sight beside `gdal_viewshed`, on the heights of the company scenario.

python -m benchmarks.viewshed
"""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from mcts_plugins.company import company_scenario, documents
from mcts_server.engagement import Entity
from mcts_server.engagement.ground import EYE
from mcts_server.engagement.picture import picture


def agreement(observers: Sequence[tuple[float, float]]) -> np.ndarray:
    """For each observer, the share of all cells that both call seen, or both unseen."""
    scenario, shares = company_scenario(), []
    terrain = scenario.terrain
    rows, columns = np.indices(terrain.heights.shape)
    cells = np.dstack([terrain.x + columns * terrain.cell, terrain.y + rows * terrain.cell])
    for x, y in observers:
        eye = Entity("Eye", "Blue", x, y, sensor_range=1e6)
        ours = picture(replace(scenario, entities=[eye], areas=()), "Blue").watched(cells)
        shares.append((ours == _gdal(x, y).reshape(ours.shape)[::-1]).mean())
    return np.array(shares)


def _gdal(x: float, y: float) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "heights.asc").write_bytes(documents()["heights.asc"].data)
        command = (
            f"gdal_viewshed -q -ox {x} -oy {y} -oz {EYE} -tz {EYE} -cc 0 -f ENVI heights.asc seen"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return np.fromfile(Path(folder, "seen"), np.uint8) > 0


if __name__ == "__main__":
    found = agreement(list(product(range(-3000, 1501, 1125), range(-1500, 3001, 1125))))
    print(f"{len(found)} observers: {found.mean():.1%} of cells agree; at worst {found.min():.1%}")
