"""What passes between a search and a simulator that can only be restarted.

It is all plain data, so that the simulator may be in another process and another language.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from mcts_server.errors import Error
from mcts_server.simulators.lent.contract import Turn

RESEED, MATCH, SAME = range(3)
"""How a job reaches the present. RESEED: repeat the opened run, then `reseed(job.seed)`.
MATCH: find the first seed from `job.seed` up whose turns match the opened run's, in their actions
and observations. SAME: repeat the opened run, and go on with the future that its seed fixes."""

ENTRY = 6
"""A plan is a tree of entries, laid end to end, the root first. Each is six integers:

    menu, sight   the turn that it applies to; a sight of 0 matches any observation
    action        the index in `Turn.actions` to take there
    reseed        if not 0, call `reseed` with it just before that step
    first, count  its children are the entries first, ..., first + count - 1

After a step, the first child that matches the new turn is followed. If none does, the plan ends.
"""

DICE = 48_271, 2**31 - 1
"""A random choice among n actions is `dice = dice * 48271 % (2**31 - 1)`, then `dice % n`."""


class Opening(NamedTuple):
    """A run, as far as its history goes."""

    turns: Sequence[Turn]  # one more than the history has actions: the last is the present
    reseeds: bool = False  # the simulator offers `reseed`
    discount: float = 1.0
    horizon: int = 0  # the most steps to look ahead, or 0 for no limit


class Job(NamedTuple):
    """One run: reach the present, follow the plan, and roll out from where it ends."""

    mode: int
    seed: int  # below 2³¹
    plan: Sequence[int]
    dice: int  # from 1 to 2³¹ - 2
    scripted: bool = True  # roll out by `Turn.default` where there is one, not at random
    tries: int = 1  # the most seeds to try, under MATCH


class Trajectory(NamedTuple):
    """What came of a job.

    A turn's `menu` is any 64-bit hash of its actions, and its `sight` any such hash, except 0, of
    its observation. All copies of a simulator must hash alike.
    """

    tried: int  # seeds, under MATCH; if none matched there are no `turns`
    # Five integers for the present and for the turn after each planned step: menu, sight, number
    # of actions (0 at the end or the horizon), index of the default (or -1), index taken.
    turns: Sequence[int]
    rewards: Sequence[float]  # of each planned step
    tail: float  # the discounted return from the last of `turns`
    steps: int  # taken after the present
    actions: Sequence[Any] | None = None  # of the last of `turns`; may be left out if sent before


class Abandoned(Error):
    """A lender will wait no longer for its jobs. The search ends with what it has."""


class Lender(Protocol):
    """A simulator, or several copies of it, lent to a search."""

    copies: int
    slice_seconds: float  # how much work to ask for in one call

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        """Run to the point that later jobs start from, checking that the run repeats itself."""

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """Do the jobs, in any order, and return their trajectories in the jobs' order."""
