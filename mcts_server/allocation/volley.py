"""Weapon-target assignment: a shot for each shooter, so that one volley destroys the most value.

The problem is NP-hard. Every assignment is tried where they are few. Otherwise there is an auction,
like Bertsekas's for linear assignment: a shooter may add its shot to a target, or oust another
shooter from it, who then bids in turn. Ousting is credited with what the other could gain
elsewhere, less a margin that makes the bidding end and that shrinks from round to round. The best
round, or the greedy assignment if that is better, is then improved one shooter at a time.
"""

from typing import NamedTuple

import numpy as np

from mcts_server.native import jit

LEAST_MISS = 1e-12  # so that a shot can be taken back
_FEW = 4096  # assignments
_MARGINS = np.geomspace(0.1, 0.003, 12)  # one for each round
_CHAIN = 64  # the most shooters that one bid may go on to oust


class Shots(NamedTuple):
    """What the shooters can do. Each has at least one shot."""

    first: np.ndarray  # shooter s has the shots first[s] to first[s + 1]
    aim: np.ndarray  # by shot: its target
    hits: np.ndarray  # shot c has the hits hits[c] to hits[c + 1]
    victim: np.ndarray  # by hit
    miss: np.ndarray  # by hit: the share of the victim's value that it leaves, LEAST_MISS or more


@jit
def best_volley(shots: Shots, values: np.ndarray) -> np.ndarray:
    """Each shooter's shot, against targets of these values."""
    assignments = 1.0
    for shooter in range(len(shots.first) - 1):
        assignments *= shots.first[shooter + 1] - shots.first[shooter]
    if assignments <= _FEW:
        return _try_all(shots, values, int(assignments))
    return _auction(shots, values)


@jit(inline=True, allocates=False)
def _gain(shots: Shots, left: np.ndarray, shot: int) -> float:
    """What one more shot would destroy, of the value that is `left`."""
    total = 0.0
    for at in range(shots.hits[shot], shots.hits[shot + 1]):
        total += left[shots.victim[at]] * (1 - shots.miss[at])
    return total


@jit(inline=True, allocates=False)
def _fire(shots: Shots, left: np.ndarray, shot: int) -> None:
    for at in range(shots.hits[shot], shots.hits[shot + 1]):
        left[shots.victim[at]] *= shots.miss[at]


@jit(inline=True, allocates=False)
def _take_back(shots: Shots, left: np.ndarray, shot: int) -> None:
    for at in range(shots.hits[shot], shots.hits[shot + 1]):
        left[shots.victim[at]] /= shots.miss[at]


@jit(allocates=False)
def _surviving(shots: Shots, values: np.ndarray, picks: np.ndarray, left: np.ndarray) -> float:
    """The value that these shots leave. `left` gets it by target. A pick of -1 is no shot."""
    for target in range(len(values)):
        left[target] = values[target]
    for shot in picks:
        if shot >= 0:
            _fire(shots, left, shot)
    return left.sum()


@jit
def _try_all(shots: Shots, values: np.ndarray, assignments: int) -> np.ndarray:
    picks, left = shots.first[:-1].copy(), values.copy()
    least, best = np.inf, picks
    for _ in range(assignments):
        surviving = _surviving(shots, values, picks, left)
        if surviving < least:
            least, best = surviving, picks.copy()
        for shooter in range(len(picks)):  # count on, like an odometer
            picks[shooter] += 1
            if picks[shooter] < shots.first[shooter + 1]:
                break
            picks[shooter] = shots.first[shooter]
    return best


@jit
def _greedy(shots: Shots, values: np.ndarray) -> np.ndarray:
    """Take the shot that adds the most, again and again. Gains only fall, so few need renewing."""
    picks, left = np.full(len(shots.first) - 1, -1), values.copy()
    bounds = np.full(len(picks), np.inf)  # on each shooter's gain; -1 once it has fired
    while bounds.max() >= 0:
        shooter, best = bounds.argmax(), -1.0
        for shot in range(shots.first[shooter], shots.first[shooter + 1]):
            gain = _gain(shots, left, shot)
            if gain > best:
                best, picks[shooter] = gain, shot
        bounds[shooter] = best
        if best >= bounds.max():
            _fire(shots, left, picks[shooter])
            bounds[shooter] = -1.0
    return picks


@jit
def _auction(shots: Shots, values: np.ndarray) -> np.ndarray:
    picks, elsewhere = np.full(len(shots.first) - 1, -1), np.zeros(len(shots.first) - 1)
    best = _greedy(shots, values)
    least = _surviving(shots, values, best, values.copy())
    for margin in _MARGINS:
        surviving = _round(shots, values, picks, elsewhere, margin, _CHAIN)
        if surviving < least:
            least, best = surviving, picks.copy()
    while True:  # with no ousting, until no one shooter can do better
        surviving = _round(shots, values, best, elsewhere, 0.0, 0)
        if surviving >= least:
            return best
        least = surviving


@jit
def _round(
    shots: Shots,
    values: np.ndarray,
    picks: np.ndarray,
    elsewhere: np.ndarray,
    margin: float,
    chain: int,
) -> float:
    """Have each shooter give up its pick and bid again. Gives the value that then survives."""
    left = values.copy()
    _surviving(shots, values, picks, left)
    # By target: the bidder's best shot at it, whom that would oust, and the gain.
    shot_at, ousts, gains = np.full(len(left), -1), np.full(len(left), -1), np.zeros(len(left))
    for first in range(len(picks)):
        bidder = first
        for link in range(chain + 1):
            if picks[bidder] >= 0:
                _take_back(shots, left, picks[bidder])
                picks[bidder] = -1
            shot_at[:], ousts[:], gains[:] = -1, -1, -1.0
            for shot in range(shots.first[bidder], shots.first[bidder + 1]):
                gain, target = _gain(shots, left, shot), shots.aim[shot]
                if gain > gains[target]:
                    shot_at[target], gains[target] = shot, gain
            for other in range(len(picks) if link < chain else 0):
                held, target = picks[other], shots.aim[picks[other]]
                if held >= 0 and shot_at[target] >= 0:
                    _take_back(shots, left, held)
                    gain = _gain(shots, left, shot_at[target]) - _gain(shots, left, held)
                    _fire(shots, left, held)
                    if gain + elsewhere[other] > gains[target]:
                        ousts[target], gains[target] = other, gain + elsewhere[other]
            target = gains.argmax()
            picks[bidder], gains[target] = shot_at[target], 0.0
            elsewhere[bidder] = gains[gains.argmax()] * (1 - margin)
            _fire(shots, left, picks[bidder])
            bidder = ousts[target]
            if bidder < 0:
                break
    return _surviving(shots, values, picks, left)
