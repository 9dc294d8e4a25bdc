"""The rows of a tree's arrays. `tree.py` says how they fit together."""

from mcts_server.native import Float32, Int32, StructRow, UInt8, UInt16, UInt32

LIVE, RETIRED = 1, 2  # a pooled node; one that has been split is retired
PRIOR_SCALE = 65_535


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


class BellmanRow(StructRow):
    """What Bellman back-ups keep beside a node."""

    variance: float  # of the node's value
    rollout_mean: float  # of the rollouts from it
    rollout_squares: float
    rollouts: Int32
    ignorance: Float32  # from 0 to 1: how little is known of the least known step below
    unknown: Int32  # the position of the edge towards that step
    solved: Int32  # how many of its edges are exact
    due: Int32  # the visit at which all this is next worked out


class PairedRow(StructRow):
    """The differences between a first action's returns and the script's, on the same draws."""

    count: float
    mean: float
    squares: float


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
