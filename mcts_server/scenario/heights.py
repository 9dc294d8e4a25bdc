"""Reads a grid of heights, and lays it under a scenario."""

from dataclasses import replace

from rasterio.io import MemoryFile

from mcts_server.scenario.ground import Terrain
from mcts_server.scenario.types import Scenario
from mcts_server.tasks import Document


def with_terrain(scenario: Scenario, document: Document) -> Scenario:
    """The scenario on the heights in a GeoTIFF, DTED or ESRI ASCII file."""
    with MemoryFile(document.data) as file, file.open(driver=["GTiff", "DTED", "AAIGrid"]) as grid:
        x, y = grid.xy(grid.height - 1, 0)
        terrain = Terrain(grid.read(1)[::-1], float(x), float(y), grid.res[0], document.name)
    return replace(scenario, terrain=terrain)
