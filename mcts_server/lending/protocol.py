"""What passes between a search and a simulator that can only be restarted.

It is all plain data, so that the simulator may be in another process and another language.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from mcts_server.lending.contract import Turn

RESEED, MATCH, SAME = range(3)
"""How a job reaches the present. RESEED: repeat the opened run, then `reseed(job.seed)`.
MATCH: find the first seed from `job.seed` up that allows the history, and gives the player now to
move the opened run's actions and observations. SAME: repeat the opened run, and go on with the
future that its seed fixes."""

BY_POLICY = "(left to the policy)"  # one of a job's `parts`; any that is not legal is left so

GIVEN = 2**20
"""An action's index from here up is that of one which is not listed. GIVEN is `Job.action`, and a
higher one is `sample_action(Random(index))`."""

SEEDS = 2**31  # a job's seeds are below this, so that they suit any language's generator
ROLLOUT_GENERATOR = 48_271, 2**31 - 1
"""A random choice among n actions is `seed = seed * 48271 % (2**31 - 1)`, then `seed % n`."""


class Opening(NamedTuple):
    """The turn that a history reaches, and what is known of the simulator."""

    present: Turn
    reseeds: bool = False  # the simulator offers `reseed`
    discount: float = 1.0
    horizon: int = 0  # the most decisions to look ahead, or 0 for no limit
    players: int = 1
    joint: bool = False  # a pending turn has been seen
    observed: bool = False  # a turn with an observation has been seen
    steps: int = 0  # that it took to open the run
    fixed_horizon: bool = False  # a client of the first protocol, which ignores `Job.horizon`
    ranges: Mapping[str, tuple[float, float]] = {}  # that it states, of the return and measures
    notes: Sequence[str] = ()  # what it has assumed or left out
    batch: bool = False  # a run is given its actions beforehand, and then follows its script
    samples: bool = False  # the simulator offers `sample_action`, and so any action may be legal


class Entry(NamedTuple):
    """What a plan does at one turn. The first entry applies to the present, whatever its hashes.

    After its step, the first child that matches the new turn is followed, or the plan ends.
    """

    actions_hash: int
    observation_hash: int  # 0 matches any observation
    action: int  # the index in `Turn.actions` to take
    reseed: int = 0  # if not 0, call `reseed` with it just before the step
    first: int = 0  # its children are the entries first, ..., first + children - 1
    children: int = 0


ENTRY = len(Entry._fields)


class Bound(NamedTuple):
    """An entry applies only where a number of the observation is on one side of a threshold."""

    entry: int  # its place in the plan
    number: int  # its place among the first `NUMBERS`; one that is missing is not above
    threshold: float
    above: bool


NUMBERS = 32  # of an observation that count, in the order of its JSON with sorted keys


class Job(NamedTuple):
    """One run: reach the present, follow the plan, and roll out from where it ends.

    A step to a pending turn is not discounted, and does not count towards the horizon.
    """

    mode: int
    seed: int
    plan: Sequence[int]  # the fields of each `Entry`, end to end
    rollout_seed: int  # from 1 to 2³¹ - 2; `dice` on the wire
    scripted: bool = True  # roll out by `Turn.default` where there is one, not at random
    tries: int = 1  # the most seeds to try, under MATCH
    horizon: int = 0  # the most decisions to take, or 0 for no limit
    duration: float = 0.0  # the most simulated time to run for, or 0 for no limit
    estimates: bool = True  # end the rollout at the first `Turn.value`
    parts: Sequence[Any] = ()  # actions for the first pending turns of the rollout, where legal
    lists_parts: bool = False  # report those turns
    action: Any = None  # what the index GIVEN stands for
    lists_numbers: bool = False  # report those of the observation at each visit
    bounds: Sequence[Bound] = ()


class Visit(NamedTuple):
    """A turn that a plan reached. All copies of a simulator must hash alike, in 64 bits."""

    actions_hash: int
    observation_hash: int  # never 0; in a game, of all that the mover has seen and done in the job
    width: int  # the number of actions; 0 at the end of the run or of the look-ahead
    default: int  # the index of the scripted choice, or -1
    taken: int  # the index of the action taken; -1 at the last visit, where the plan ended
    player: int
    pending: bool
    rewards: Sequence[float]  # for each player, of the step that led here; zeros at the present
    priors: Sequence[float] = ()  # one for each action, or none


class Trajectory(NamedTuple):
    """What came of a job."""

    visits: Sequence[Visit]  # the present, and one after each planned step; none if no seed matched
    tail: Sequence[float]  # for each player, the discounted return from the last visit
    steps: int = 0  # taken after the present
    repeated: int = 0  # steps taken to reach the present
    tried: int = 1  # seeds, under MATCH
    actions: Sequence[Any] | None = None  # at the last visit; may be left out if sent before
    measures: Mapping[str, float] | None = None  # of the last turn of the run
    parts: Sequence[Turn] = ()  # if the job lists them; the `default` of each is the action taken
    unlisted: Sequence[Any] = ()  # each planned action whose index was GIVEN or higher
    numbers: Sequence[Sequence[float]] = ()  # for each visit, if the job lists them


class Lender(Protocol):
    """A simulator, or several copies of it, lent to a search."""

    copies: int
    slice_seconds: float  # how much work to ask for in one call

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        """Run to the point that later jobs start from."""

    def run(self, jobs: Sequence[Job]) -> Sequence[Trajectory]:
        """Do the jobs, in any order, and return their trajectories in the jobs' order."""

    def put_back(self) -> int:
        """Leave a simulator whose run may go on at the opened point. Returns the steps taken."""
