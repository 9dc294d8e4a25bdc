"""The search tree: flat arrays, and the state of the iteration that is under way.

A *node* is a point where a player chooses. It owns a block of *edges*, one for each action so far
considered; an edge is the report's chance node. Each outcome of an edge is a *link* to a node, and
several links may lead to one node. Edge 0 is the root: its outcomes are the worlds that the search
starts from. Node 0 is the end of every run, and link 0 means none.
"""

from typing import Any

import numpy as np

from mcts_server.native import Struct, jit

END = 0  # the node
DEPTH = 2048  # of the tree; a rollout takes over below it
EXPANSIONS = 256  # the most in one iteration
BLOCK = 32  # edges that a node begins with, if it has more actions
LIVE, RETIRED = 1, 2  # a pooled node; one that has been split is retired

NODE = np.dtype(
    [
        ("key", "i8"),  # what tells this node from the others that an edge leads to
        ("value", "f8"),  # the mover's return from here
        ("visits", "i4"),
        ("first", "u4"),  # its edges are first, ..., first + count - 1
        ("count", "i4"),  # 0 until it is expanded
        ("tried", "i4"),  # the edges from this position on have no visits
        ("choice", "i4"),  # the position to take next; `count` asks for more edges
        ("proof", "u4"),  # once it is solved, the row of `rows` with each player's exact return
        ("player", "u2"),
        ("pending", "?"),  # part-way through a joint action, so reached in no time
        ("advised", "?"),  # its first edge is the default action
        ("complete", "?"),  # it has an edge for every action
        ("drained", "u1"),  # it samples no more actions before 2 ** drained visits
        ("single", "?"),  # it stands for one state, not for several that look alike
        ("pooled", "u1"),  # it takes those outcomes of an edge that do not repeat
    ]
)
EDGE = np.dtype(
    [
        ("mean", "f8"),  # the mover's return after this action
        ("squares", "f8"),  # the sum of squared deviations, or visits² × the variance of `mean`
        ("visits", "i4"),
        ("action", "i4"),
        ("link", "u4"),  # its first outcome
        ("prior", "u2"),  # among its siblings, from 0 to PRIOR_SCALE
        ("certain", "?"),  # it leaves a single state and draws no random number
        ("exact", "?"),  # it is certain, and leads to a solved node
    ]
)
PRIOR_SCALE = 65_535
LINK = np.dtype(
    [
        ("node", "u4"),
        ("visits", "i4"),
        ("next", "u4"),  # the next outcome of the same edge
        ("rewards", "u4"),  # the row of `rows` with the step's mean rewards, where they are kept
    ]
)
ESTIMATE = np.dtype(  # beside each node, for Bellman back-ups alone
    [
        ("variance", "f8"),  # of the node's value
        ("rollout_mean", "f8"),  # of the rollouts from it
        ("rollout_squares", "f8"),
        ("rollouts", "i4"),
        ("ignorance", "f4"),  # from 0 to 1: how little is known of the least known step below
        ("unknown", "i4"),  # the position of the edge towards that step
        ("solved", "i4"),  # how many of its edges are exact
        ("due", "i4"),  # the visit at which all this is next worked out
    ]
)
STRATEGY = np.dtype(  # beside each edge, for regret matching alone
    [
        ("regret", "f8"),  # of not having always taken it; never below 0
        ("share", "f8"),  # the weighted sum of its chances
        ("worth", "f8"),  # and of the mover's returns after it
        ("weight", "f8"),  # the sum of those weights
    ]
)
STEP = np.dtype(
    [("node", "u4"), ("edge", "u4"), ("link", "u4"), ("reconsider", "u4"), ("value", "f8")]
)

wide: Any = np.int64
"""A field as a 64-bit integer. Each other type of argument would compile a function again."""

# Memory that is not yet written to costs nothing. The room for edges must not depend on the budget,
# since an iteration that runs out of it begins again.
_FIRST_NODES, _FIRST_EDGES = 60_000, 120_000
_WITH = {
    "node": ("nodes", "estimates", "parents"),
    "edge": ("edges", "strategies"),
    "link": ("links", "reward_squares"),
    "row": ("rows",),
}


def new_tree(
    players: int, iterations: int, shared: bool, bellman: bool, mixing: bool, **settings: Any
) -> Struct:
    """An empty tree, with room for about so many iterations."""
    room = 1 << (min(iterations, _FIRST_NODES) + 2 * EXPANSIONS).bit_length()
    links = 2 * DEPTH + room
    nodes, edges = np.empty(room, NODE), np.empty(_FIRST_EDGES, EDGE)
    estimates, rows = (
        np.empty(room if bellman else 1, ESTIMATE),
        np.empty((2 * DEPTH + links, players)),
    )
    nodes[END], edges[0], estimates[END], rows[:2] = _END, 0, 0, 0.0
    return Struct.view(
        **settings,
        players=players,
        shared=shared,  # several edges may lead to one node, which `table` finds
        bellman=bellman,
        mixing=mixing,  # regrets are matched, once there are `secrets`
        secrets=False,  # some player has not seen another's move
        unseen=False,  # that is so of the first decision
        parents=np.empty(room if mixing else 1, np.int64),  # [node] its first: node, position << 32
        strategies=np.empty(_FIRST_EDGES if mixing else 1, STRATEGY),
        nodes=nodes,
        estimates=estimates,
        edges=edges,
        links=np.empty(links, LINK),
        reward_squares=np.empty(links if bellman else 1),  # [link] the sum of squared deviations
        rows=rows,  # [row, player]; the first two are zeros
        table=np.zeros(2 * room * shared, np.uint32),  # open addressing by key, half full at most
        node_count=1,
        edge_count=1,
        link_count=1,
        row_count=2,
        edges_wanted=0,  # by an expansion that found no room
        widest=1,  # the most edges added at once
        root_key=0,  # that the root's state would have, were it observed
        pooling=False,  # some node is pooled
        low=np.array([np.inf] * players),  # [player] the range of returns seen
        high=np.array([-np.inf] * players),
        # The iteration under way.
        depth=0,
        path=np.empty(DEPTH + 2, STEP),  # [depth] each step down, with the return from it
        rewards=np.empty((DEPTH + 2, players)),  # [depth, player]
        returns=np.zeros(players + 8),  # [player] from the leaf, and then from each step above
        history=np.zeros(players + 8, np.int64),  # [player] a hash of all seen and done
        sample=0,  # which of its edge's draws the last step was
        repetition=False,  # it has ended at a state that was already on its path
        run_seed=0,  # of a rollout from here
        expansions=0,
        number=np.zeros(8, np.int64),  # what a rule returned
    )


_END = np.zeros((), NODE)
_END["proof"] = 1


@jit(inline=True)
def new_row(tree: Any, values: np.ndarray) -> int:
    """Keep one number for each player in a new row of `rows`."""
    row = tree.row_count
    tree.row_count += 1
    for player in range(tree.players):
        tree.rows[row, player] = values[player]
    return row


@jit(inline=True)
def is_full(tree: Any) -> bool:
    """Whether one more expansion could take the tree past its budget of nodes and edges."""
    return tree.node_count + tree.edge_count + tree.widest >= tree.max_nodes


@jit(inline=True)
def may_sample(tree: Any, node: Any) -> bool:
    """Whether to draw more actions for a node. After repeats alone, wait until visits double."""
    return node.visits >> node.drained > 0 and not is_full(tree)


@jit(inline=True)
def is_cramped(tree: Any) -> bool:
    """Whether the arrays must grow before another iteration."""
    return (
        tree.node_count + EXPANSIONS + 2 > len(tree.nodes)
        or tree.edge_count + EXPANSIONS * BLOCK > len(tree.edges)
        or tree.link_count + DEPTH + 2 > len(tree.links)
        or tree.row_count + 2 * (DEPTH + 2) > len(tree.rows)
    )


@jit(inline=True)
def slot_of(tree: Any, key: int) -> int:
    """The slot of `table` that holds the node with this key, or would."""
    mask = len(tree.table) - 1
    slot = key & mask
    while tree.table[slot] and tree.nodes[tree.table[slot]].key != key:
        slot = (slot + 1) & mask
    return slot


@jit
def _rehash(tree: Any) -> None:
    table, mask = tree.table, len(tree.table) - 1
    for node in range(1, tree.node_count):
        slot = tree.nodes[node].key & mask
        while table[slot]:
            slot = (slot + 1) & mask
        table[slot] = node


def enlarged(tree: Struct) -> Struct:
    """The same tree, no longer cramped."""
    fields: dict[str, Any] = tree.fields() | {"edges_wanted": 0}
    edges = EXPANSIONS * BLOCK + tree.edges_wanted
    needs = {"node": EXPANSIONS + 2, "edge": edges, "link": DEPTH + 2, "row": 2 * (DEPTH + 2)}
    for kind, need in needs.items():
        used = fields[f"{kind}_count"]
        for name in _WITH[kind]:
            if 1 < len(old := fields[name]) < used + need:
                size = 1 << (2 * (used + need) - 1).bit_length()
                fields[name] = new = np.empty((size, *old.shape[1:]), old.dtype)
                new[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # bytes copy fastest
    if not tree.shared or fields["nodes"] is tree.nodes:
        return Struct.view(**fields)
    tree = Struct.view(**fields | {"table": np.zeros(2 * len(fields["nodes"]), np.uint32)})
    _rehash(tree)
    return tree
