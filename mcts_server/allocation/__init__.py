"""Optimal fire allocation in a stochastic duel. `docs/allocation.md` is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcts_server.allocation.duel import Choice as Choice
    from mcts_server.allocation.duel import Duel as Duel
    from mcts_server.allocation.duel import Unit as Unit
    from mcts_server.allocation.endurance import approximate as approximate
    from mcts_server.allocation.fires import BLUE as BLUE
    from mcts_server.allocation.fires import FAINT as FAINT
    from mcts_server.allocation.fires import RED as RED
    from mcts_server.allocation.fires import aim as aim
    from mcts_server.allocation.fires import clear as clear
    from mcts_server.allocation.fires import enlist as enlist
    from mcts_server.allocation.fires import fire_fields as fire_fields
    from mcts_server.allocation.fires import hit as hit
    from mcts_server.allocation.fires import offer as offer
    from mcts_server.allocation.fires import pack as pack
    from mcts_server.allocation.fires import total_rate as total_rate
    from mcts_server.allocation.reading import parse_duel as parse_duel
    from mcts_server.allocation.reading import read_duel as read_duel
    from mcts_server.allocation.small import solve_small as solve_small
    from mcts_server.allocation.solution import Allocation as Allocation
    from mcts_server.allocation.solution import Pick as Pick
    from mcts_server.allocation.solution import Solution as Solution
    from mcts_server.allocation.solution import solve as solve

# Each name is imported on first use, so that `mcts --help` does not pay for numba.
_MODULES = {
    "duel": ("Choice", "Duel", "Unit"),
    "endurance": ("approximate",),
    "fires": (
        "BLUE",
        "FAINT",
        "RED",
        "aim",
        "clear",
        "enlist",
        "fire_fields",
        "hit",
        "offer",
        "pack",
        "total_rate",
    ),
    "reading": ("parse_duel", "read_duel"),
    "small": ("solve_small",),
    "solution": ("Allocation", "Pick", "Solution", "solve"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
