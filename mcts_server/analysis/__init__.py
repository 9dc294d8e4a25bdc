"""Episodes, explanations, studies, and the reports that show them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcts_server.analysis.comparison import compare as compare
    from mcts_server.analysis.comparison import compare_lent as compare_lent
    from mcts_server.analysis.explaining import explain as explain
    from mcts_server.analysis.explaining import explain_lent as explain_lent
    from mcts_server.analysis.page import COLOURS as COLOURS
    from mcts_server.analysis.page import Page as Page
    from mcts_server.analysis.results import run_study as run_study
    from mcts_server.analysis.runs import play as play
    from mcts_server.analysis.spreadsheets import write_csv as write_csv
    from mcts_server.analysis.statistics import Estimate as Estimate
    from mcts_server.analysis.statistics import estimate as estimate

# Each name is imported on first use: a worker needs no matplotlib, and a report no numba.
_HOMES = {
    "COLOURS": "page",
    "Estimate": "statistics",
    "Page": "page",
    "compare": "comparison",
    "compare_lent": "comparison",
    "estimate": "statistics",
    "explain": "explaining",
    "explain_lent": "explaining",
    "play": "runs",
    "run_study": "results",
    "write_csv": "spreadsheets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
