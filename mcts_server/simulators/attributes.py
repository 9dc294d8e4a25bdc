"""The attributes that any kind of simulator may have: its discount, horizon and ranges."""

import math
from contextlib import suppress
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


def stated_ranges(simulator: Any) -> dict[str, tuple[float, float]]:
    """A simulator's `measure_ranges`, and its `return_range` under the name "return"."""
    given = dict(getattr(simulator, "measure_ranges", None) or {})
    if (returns := getattr(simulator, "return_range", None)) is not None:
        given["return"] = returns
    return {name: checked_range(name, ends) for name, ends in given.items()}


def checked_range(name: str, ends: Any) -> tuple[float, float]:
    """Two numbers, the lesser first."""
    with suppress(TypeError, ValueError):
        least, most = map(float, ends)
        if math.isfinite(most - least) and least <= most:
            return least, most
    raise SimulatorError(f"the range of {name} must be (least, most), both finite, not {ends!r}")


def range_of(return_range: Any) -> tuple[float, float] | None:
    """A `return_range`, checked, if one is stated."""
    return None if return_range is None else checked_range("return", return_range)


def require_in_range(earned: float, return_range: tuple[float, float]) -> None:
    """Refuse the return of a whole run, if it shows that `return_range` is false."""
    least, most = return_range
    slack = 10 * _NEGLIGIBLE * max(abs(least), abs(most), 1e-9)  # a run may end as rewards fade
    if not least - slack <= earned <= most + slack:
        raise SimulatorError(
            f"a run's return was {earned:g}, outside its range of {least:g} to {most:g}. "
            "Widen return_range, on which intervals and searches rely"
        )


def fading(discount: float) -> int:
    """The decisions after which rewards count for next to nothing, or 0 if they never do."""
    if discount in (0, 1):
        return 1 - int(discount)
    return min(math.ceil(math.log(_NEGLIGIBLE) / math.log(discount)), limits.STEPS)
