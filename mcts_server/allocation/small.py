"""The exact solution of a duel of a few units, for use inside a compiled simulator."""

from mcts_server.allocation.fires import BLUE, FAINT, RED, Fires, aim, total_rate
from mcts_server.native import jit

TOLERANCE = 2.0**-48  # relative, on a state's value
NEWTON_ROUNDS = 6  # after these, every other round halves the bracket
ROUNDS = 128


@jit
def solve_small(fires: Fires) -> float:
    """The probability that blue wins. It takes Π (strength + 1) states: see `fire_fields`."""
    living, states = 0, 1
    for unit in range(len(fires.side)):
        fires.worth[unit], fires.pick[unit] = 0.0, -1
        if fires.side[unit]:
            fires.stride[living], fires.full[living] = states, fires.strength[unit]
            states *= fires.strength[unit] + 1
            if states > len(fires.subsets):
                raise IndexError("more living units than fire_fields made room for")
            fires.roster[living] = unit
            fires.threat[living] = fires.side[unit]
            living += 1
    for subset in range(states):
        carry, blue, red = True, False, False
        for place in range(living):  # count on like an odometer, which turns from full to none
            unit = fires.roster[place]
            if carry:
                carry = fires.strength[unit] == fires.full[place]
                fires.strength[unit] = 0 if carry else fires.strength[unit] + 1
                fires.side[unit] = 0 if carry else fires.threat[place]
            fires.worth[unit] = 0.0
            blue |= fires.side[unit] == BLUE
            red |= fires.side[unit] == RED
        if blue and red:
            fires.subsets[subset] = _settle(fires, living, subset)
        else:
            fires.subsets[subset] = 1.0 if blue else 0.0
    return fires.subsets[states - 1]


@jit(inline=True)
def _settle(fires: Fires, living: int, subset: int) -> float:
    """The value of one set of survivors, given those of its subsets. `sweep` says how."""
    low, high = 0.0, 1.0
    for place in range(living):
        side, after = fires.side[fires.roster[place]], fires.subsets[subset - fires.stride[place]]
        if side == BLUE:
            low = max(low, after)
        elif side:
            high = min(high, after)
    trial, value = (low + high) / 2, -1.0
    for attempt in range(ROUNDS):
        for place in range(living):
            unit = fires.roster[place]
            if fires.side[unit]:
                gain = fires.side[unit] * (trial - fires.subsets[subset - fires.stride[place]])
                fires.worth[unit] = max(gain, FAINT)
        excess = slope = 0.0
        for place in range(living):
            unit = fires.roster[place]
            if fires.side[unit]:
                excess += fires.side[unit] * fires.strength[unit] * aim(fires, unit)
                slope += fires.strength[unit] * total_rate(fires, fires.pick[unit])
        if slope == 0:
            return 0.5
        low, high = (trial, high) if excess > 0 else (low, trial)
        root = min(max(trial + excess / slope, low), high)
        close = root * TOLERANCE + FAINT
        if abs(root - value) <= close or high - low <= 4 * close:
            return root
        value, trial = root, min(max(root + (2 if excess > 0 else -2) * close, low), high)
        if attempt >= NEWTON_ROUNDS and attempt & 1:
            trial = (low + high) / 2
    return value
