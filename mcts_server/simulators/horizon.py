"""How far ahead a simulator's runs are followed: its discount and its horizon."""

import math
from numbers import Integral, Real
from typing import Any

from mcts_server import limits
from mcts_server.errors import SimulatorError

_NEGLIGIBLE = 1e-6  # a discounted run is followed until rewards count for this little


def lookahead(simulator: Any) -> tuple[float, int]:
    """A simulator's discount, and the most steps to look ahead (0 for no limit)."""
    discount = getattr(simulator, "discount", 1.0)
    horizon = getattr(simulator, "horizon", None)
    if not isinstance(discount, Real) or not 0 <= float(discount) <= 1:
        raise SimulatorError(f"discount must be a number from 0 to 1, not {discount!r}")
    if horizon is not None and not (isinstance(horizon, Integral) and int(horizon) >= 1):
        raise SimulatorError(f"horizon must be a whole number above 0, not {horizon!r}")
    return float(discount), int(horizon or fading(float(discount)))


def fading(discount: float) -> int:
    """The decisions after which rewards count for next to nothing, or 0 if they never do."""
    if discount in (0, 1):
        return 1 - int(discount)
    return min(math.ceil(math.log(_NEGLIGIBLE) / math.log(discount)), limits.STEPS)
