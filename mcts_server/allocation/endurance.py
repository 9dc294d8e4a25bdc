"""A quick approximation of a duel of any size."""

import math

from mcts_server.allocation.fires import BLUE, aim
from mcts_server.engine.native import Struct, jit


@jit
def approximate(fires: Struct) -> float:
    """About the probability that blue wins, in a few passes over the rates."""
    units = len(fires.side)
    for unit in range(units):
        fires.worth[unit], fires.pick[unit] = abs(fires.side[unit]), -1
    blue = red = 0.0
    blues = reds = 0
    for unit in range(units):
        if fires.side[unit]:
            fires.threat[unit] = aim(fires, unit)
            if fires.side[unit] == BLUE:
                blue, blues = blue + fires.threat[unit], blues + 1
            else:
                red, reds = red + fires.threat[unit], reds + 1
    for unit in range(units):
        fires.worth[unit] *= fires.threat[unit] + (blue + red) / units
    for unit in range(units):
        if fires.side[unit]:
            aim(fires, unit)
    if blues == 0 or reds == 0 or blue + red == 0:
        return 0.0 if blues == 0 else 1.0 if reds == 0 else 0.5
    odds = math.pow(red * (reds + 1) / (blue * (blues + 1)), math.sqrt(blues + reds) / 1.4)
    return 1 / (1 + odds)
