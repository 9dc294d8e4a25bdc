"""Value functions learned by TD(λ), to play by or to put at the leaves of a search."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcts_server.learning.model import Model as Model
    from mcts_server.learning.model import load_model as load_model
    from mcts_server.learning.report import curve_page as curve_page
    from mcts_server.learning.settings import Settings as Settings
    from mcts_server.learning.training import train as train

# Each name is imported on first use: playing a model needs no matplotlib, and `--help` no numba.
_HOMES = {
    "Model": "model",
    "Settings": "settings",
    "curve_page": "report",
    "load_model": "model",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
