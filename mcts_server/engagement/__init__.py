"""The engagement model, which searches a scenario."""

import lazy_loader

from mcts_server import scenario

_own, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    """The names of `mcts_server.scenario` can be imported from here too."""
    return getattr(scenario, name) if name in scenario.__all__ else _own(name)
