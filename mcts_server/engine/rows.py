"""The rows of a tree's arrays. `tree.py` says how they fit together."""

from mcts_server.native import Float32, Int16, Int32, StructRow, UInt8, UInt16, UInt32

LIVE, RETIRED = 1, 2  # a pooled node; one that has been split is retired
PRIOR_SCALE = 65_535
ROUNDING = 1e-12  # a difference of this share of a return, or less, is none
BY_POLICY, ROLL_OUT = -1, -2  # as a position: the rollout policy's action; leave the tree here
STRETCHES = 8  # of a trial: its first decision, its second, the next two, the next four and so on

TREE, SOFTMAX, TABLE, TRIAL, MODELLING = 0, 1, 2, 3, 4
"""What a run of one player's `auto` is for: to practise one of three policies, to judge a first
action, or to feed the table."""


class NodeRow(StructRow):
    """A point where a player chooses."""

    key: int  # what tells this node from the others that an edge leads to
    value: float  # the mover's return from here
    visits: Int32
    first: UInt32  # its edges are first, ..., first + count - 1
    count: Int32  # 0 until it is expanded
    tried: Int32  # the edges from this position on have no visits
    choice: Int32  # the position to take next; `count` asks for more edges
    proof: UInt32  # once it is solved, the row of `rows` with each player's exact return
    player: UInt16
    pending: bool  # part-way through a joint action, so reached in no time
    advised: bool  # its first edge is the default action
    complete: bool  # it has an edge for every action
    drained: UInt8  # it samples no more actions before 2 ** drained visits
    single: bool  # it stands for one state, not for several that look alike
    pooled: UInt8  # it takes those outcomes of an edge that do not repeat: LIVE or RETIRED


class EdgeRow(StructRow):
    """An action at a node."""

    mean: float  # the mover's return after it
    squares: float  # the sum of squared deviations, or visits² × the variance of `mean`
    visits: Int32
    action: Int32
    link: UInt32  # its first outcome
    prior: UInt16  # among its siblings, from 0 to PRIOR_SCALE
    certain: bool  # it leaves a single state and draws no random number
    exact: bool  # it is certain, and leads to a solved node


class LinkRow(StructRow):
    """An outcome of an edge."""

    node: UInt32
    visits: Int32
    next: UInt32  # the next outcome of the same edge
    rewards: UInt32  # the row of `rows` with the step's mean rewards, where they are kept


class PathStep(StructRow):
    """A step down the tree, in the iteration that is under way."""

    node: UInt32
    edge: UInt32
    link: UInt32
    reconsider: UInt32  # whether the node must choose anew
    value: float  # the mover's return from this step on


class Moments(StructRow):
    """Of some samples."""

    count: float
    mean: float
    squares: float  # the sum of squared deviations


class Estimate(StructRow):
    """What one player's `auto` has worked out for a node. A position may be BY_POLICY."""

    value: float
    variance: float  # of that
    novelty: Float32  # from 0 to 1: how little is known of the least known choice below
    choice: Int32  # the position that the policy takes
    hopeful: Int32  # the one with the highest upper bound, of those that are not exact
    novel: Int32  # the one towards that least known choice
    solved: Int32  # how many of its edges are exact
    due: Int32  # the visit at which all this is next worked out


class Trial(StructRow):
    """A run that takes a first action, and then follows the policy."""

    position: Int32
    round: Int32
    earned: float


class Entrant(StructRow):
    """A first action, as the judge sees it."""

    mean: float  # of its trials
    variance: float  # of that
    runs: float  # behind that
    lead: float  # over the leader
    doubt: float  # the variance of that
    merit: float  # the lead, allowing for luck and for trust in a script
    rate: float  # the share of rounds in which it has a trial
    credit: float  # towards its next
    paired: bool  # its lead comes from paired trials
    open: bool  # there is something to learn after it


class PlannedRun(StructRow):
    """One of a batch."""

    purpose: Int32
    position: Int32  # at the root
    round: Int32
    exploring: bool


class ModelState(StructRow):
    """A state in a model. Its actions are rows first, ..., first + count - 1."""

    key: int
    first: Int32
    count: Int32
    visits: Int32
    time: Int32  # at which it was first met
    script: Int32  # the place of the script's action among them, or BY_POLICY


class ModelAction(StructRow):
    """An action in such a state."""

    visits: Int32
    outcome: UInt32  # its latest
    reward: float  # its mean
    reward_squares: float
    values: float  # sums over its visits, of the next state at the time being worked out
    squares: float
    novelty: float


class ModelOutcome(StructRow):
    """How often such an action has led to a state."""

    action: UInt32
    state: UInt32
    visits: Int32
    next: UInt32  # the one before it, of the same action


class ModelEntry(StructRow):
    """What a model makes of a state at one time."""

    value: float
    novelty: Float32  # as in an `Estimate`
    choice: Int16  # the place of the best action, or BY_POLICY
    novel: Int16


class LoggedChoice(StructRow):
    """A legal action in a run of the softmax policy."""

    last: UInt16  # the two rows of its weights
    step: UInt16
    code: UInt16  # and their column
    surprise: float  # 1 if it was taken, less its chance


class StrategyRow(StructRow):
    """What regret matching keeps beside an edge."""

    regret: float  # of not having always taken it; never below 0
    share: float  # the weighted sum of its chances
    worth: float  # and of the mover's returns after it
    weight: float  # the sum of those weights


class TraceRow(StructRow):
    """What regret matching keeps beside a step of the path."""

    history: int  # a hash of every edge before it
    reach: float  # how much likelier the others' strategies make it than the search does
