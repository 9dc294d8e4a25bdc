"""Monte Carlo tree search and fire allocation for simulations."""

import lazy_loader

__version__ = "0.3.0"

# The public names are in __init__.pyi. Each is imported on first use, so that `mcts --help` pays
# for neither numba nor gRPC. The subpackages do the same.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
