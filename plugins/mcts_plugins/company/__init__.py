"""A company attack on a hill, over real heights. Every other figure is notional.

The heights are part of the Jacksboro fault grid, in Tennessee, which comes with matplotlib.
"""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcts_server import Document
from mcts_server.engagement import Engagement
from mcts_server.scenario import Scenario, read_scenario

if TYPE_CHECKING:
    from mcts_plugins.outside import OutsideRun

_HILL = 153, 322  # the row and column of the origin in that grid, whose row 0 is the northernmost
_SPACING = -92.5, 74.5  # m from one of its rows, and columns, to the next
_CELL = 75
_XS, _YS = np.arange(-5625, 3751, _CELL), np.arange(4500, -2401, -_CELL)


def documents() -> dict[str, Document]:
    """The scenario, its heights, and the orders of another course of action, by file name."""
    data = {
        name: files(__name__).joinpath(name).read_bytes() for name in ("company.xml", "flank.xml")
    }
    return {
        name: Document(name, text) for name, text in (data | {"heights.asc": _heights()}).items()
    }


def _heights() -> bytes:
    """The ground about the hill, on square cells, as an ESRI ASCII grid."""
    package = find_spec("matplotlib")  # importing it would take longer than a decision
    assert package
    with np.load(
        Path(package.origin or "").parent / "mpl-data/sample_data/jacksboro_fault_dem.npz"
    ) as file:
        grid = file["elevation"]
    for points, origin, spacing in zip((_YS, _XS), _HILL, _SPACING, strict=True):
        grid = np.array(
            [np.interp(origin + points / spacing, range(len(line)), line) for line in grid.T]
        )
    head = f"ncols {len(_XS)}\nnrows {len(_YS)}\ncellsize {_CELL}\n"
    head += f"xllcenter {_XS[0]}\nyllcenter {_YS[-1]}\n"
    return (
        head + "".join(" ".join(f"{z:.1f}" for z in row) + "\n" for row in grid.tolist())
    ).encode()


def company_scenario() -> Scenario:
    """The scenario, on its heights."""
    found = documents()
    return read_scenario(found["company.xml"], terrain=found["heights.asc"])


class Company(Engagement):
    """Three platoons, tanks and mortars are to take a hill from an enemy who is dug in."""

    documents = staticmethod(documents)

    def __init__(self, assume: str | None = None, orders: str | None = None) -> None:
        super().__init__(company_scenario(), "Blue", assume=assume, orders=orders)

    def outside(self, seed: int) -> "OutsideRun":
        """One true run that speaks XML, as a simulation in another program would."""
        from mcts_plugins.outside import OutsideRun

        return OutsideRun(self, seed)
