"""Monte Carlo tree search and fire allocation for simulations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcts_server.engine.compiled import Compiled as Compiled
    from mcts_server.engine.decision import Decision as Decision
    from mcts_server.engine.native import Struct as Struct
    from mcts_server.engine.native import jit as jit
    from mcts_server.engine.planner import Planner as Planner
    from mcts_server.engine.rng import Rng as Rng
    from mcts_server.engine.rng import mix as mix
    from mcts_server.engine.search import search as search
    from mcts_server.errors import Error as Error
    from mcts_server.errors import InputError as InputError
    from mcts_server.errors import LimitError as LimitError
    from mcts_server.errors import SimulatorError as SimulatorError
    from mcts_server.errors import unknown as unknown
    from mcts_server.files import read_bytes as read_bytes
    from mcts_server.files import write_atomically as write_atomically
    from mcts_server.hooks import hookimpl as hookimpl
    from mcts_server.options import Options as Options
    from mcts_server.options import Progress as Progress
    from mcts_server.options import Watch as Watch
    from mcts_server.registry import load_simulator as load_simulator
    from mcts_server.service.client import Client as Client
    from mcts_server.service.status import ServerError as ServerError
    from mcts_server.simulators import Replay as Replay
    from mcts_server.simulators import Turn as Turn
    from mcts_server.tasks import Document as Document
    from mcts_server.tasks import Task as Task

# Each name is imported on first use, so that `mcts --help` pays for neither numba nor gRPC.
_HOMES = {
    "Client": "service.client",
    "Compiled": "engine.compiled",
    "Decision": "engine.decision",
    "Document": "tasks",
    "Error": "errors",
    "InputError": "errors",
    "LimitError": "errors",
    "Options": "options",
    "Planner": "engine.planner",
    "Progress": "options",
    "Replay": "simulators",
    "Rng": "engine.rng",
    "ServerError": "service.status",
    "SimulatorError": "errors",
    "Struct": "engine.native",
    "Task": "tasks",
    "Turn": "simulators",
    "Watch": "options",
    "hookimpl": "hooks",
    "jit": "engine.native",
    "load_simulator": "registry",
    "mix": "engine.rng",
    "read_bytes": "files",
    "search": "engine.search",
    "unknown": "errors",
    "write_atomically": "files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
