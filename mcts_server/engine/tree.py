"""The search tree: three flat arrays, and the state of the walk that is under way.

A *node* is a point where a player chooses. It owns a run of *edges*, one for each action; an edge
is the report's chance node. Each outcome of an edge is a *link* to a node. Edge 0 is the root: its
outcomes are the worlds that the search starts from. Index 0 of `nodes` and `links` means none.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.native import Rng, Struct, jit, mix, signed
from mcts_server.options import ALGORITHMS, Options
from mcts_server.simulators.contract import lookahead

AUTO, UCT, KSPO, ISPO, ISUCT = range(len(ALGORITHMS))
DEPTH = 2048  # of the tree; a rollout takes over below it
_FIRST_ROOM = 100_000  # nodes; memory that is not yet written to costs nothing

NODE = np.dtype(
    [
        ("key", "i8"),  # what tells this node from the others that an edge leads to
        ("value", "f8"),  # the mover's return from here
        ("visits", "i4"),
        ("first", "u4"),  # its edges are first, ..., first + count - 1
        ("count", "i4"),  # 0 until it is expanded
        ("choice", "u4"),  # the edge to take next, worked out during back-up
        ("mover", "u2"),
        ("pending", "?"),  # part-way through a joint action, so reached in no time
        ("advised", "?"),  # its first edge is the default action
    ]
)
EDGE = np.dtype(
    [
        ("mean", "f8"),  # the mover's return after this action
        ("squares", "f8"),  # sum of squared deviations of that return
        ("visits", "i4"),
        ("action", "i4"),
        ("link", "u4"),  # its first outcome
        ("prior", "f4"),  # from 0 to 1 among its siblings
    ]
)
LINK = np.dtype(
    [
        ("value", "f8"),  # the node's discounted value, as last counted in the edge's mean
        ("node", "u4"),
        ("visits", "i4"),
        ("next", "u4"),  # the next outcome of the same edge
    ]
)
STEP = np.dtype([("node", "u4"), ("edge", "u4"), ("link", "u4")])


@dataclass(frozen=True)
class Traits:
    """What the tree must know of a simulator."""

    players: int = 1
    discount: float = 1.0
    horizon: int = 0  # 0 for none
    hidden: bool = False  # players see observations, not the state
    markov: bool = False  # an observation holds all that matters of the past
    scripted: bool = False  # there is a default policy to improve on

    @classmethod
    def of(cls, simulator: Any, players: int = 1) -> "Traits":
        """Read the optional members of a simulator."""
        hidden = getattr(simulator, "observe", None) is not None
        markov = not hidden or bool(getattr(simulator, "markov", False))
        scripted = getattr(simulator, "default_action", None) is not None
        return cls(players, *lookahead(simulator), hidden, markov, scripted)


def plant(
    traits: Traits, options: Options, thread: int = 0, threads: int = 1, depth: int = DEPTH
) -> Struct:
    """An empty tree. `options` has its seed."""
    assert options.seed is not None
    algorithm = ALGORITHMS.index(options.algorithm)
    informed = algorithm in (AUTO, ISUCT)
    private = informed and traits.hidden and traits.players > 1
    shared = private or (algorithm == AUTO and traits.markov)
    room = 1 << (min(options.most_iterations // threads, _FIRST_ROOM) + 64).bit_length()
    edges = np.empty(4 * room, EDGE)
    edges[0] = 0
    return Struct.view(
        # Settings.
        algorithm=algorithm,
        exploration=math.sqrt(0.5) if options.exploration is None else options.exploration,
        k=options.k,
        prune=options.prune or 0,
        bias=options.bias,
        seed=mix(signed(options.seed), thread),
        players=traits.players,
        discount=traits.discount,
        most_depth=min(depth, DEPTH),
        most_nodes=(options.max_nodes or limits.TREE_NODES) // threads,
        sighted=informed,  # nodes are told apart by what is seen
        private=private,  # a node is one player's history, however the others came to it
        shared=shared,  # so several edges may lead to one node, which `table` finds
        bellman=algorithm == AUTO and traits.players == 1,
        scripted=algorithm == AUTO and traits.scripted,
        # Contents.
        nodes=np.empty(room, NODE),
        edges=edges,
        links=np.empty(DEPTH + 2 * room, LINK),
        table=np.zeros(2 * room * shared, np.uint32),  # open addressing by key, half full at most
        node_count=1,
        edge_count=1,
        link_count=1,
        widest=1,  # the most actions at a node
        low=np.full(traits.players, np.inf),  # [player] the range of returns seen
        high=np.full(traits.players, -np.inf),
        # No step has drawn a random number or had two outcomes, so an edge can be retraced blind.
        certain=algorithm not in (KSPO, ISPO) and not (shared and traits.hidden),
        # The walk under way.
        unspent=0,  # the generator's counter before that step
        rng=Rng(),  # set for the simulator's next step
        sample=0,  # which of an edge's draws that step is
        luck=0,  # the seed of a rollout from here
        depth=0,
        leaf=0,  # the node that it has come to, if any
        grown=False,  # it has expanded a node
        path=np.empty(DEPTH + 1, STEP),  # [depth]
        rewards=np.zeros((DEPTH + 1, traits.players)),  # [depth, player], filled in by the driver
        returns=np.zeros(traits.players + 8),  # [player] from the leaf, filled in by the driver
        memory=np.zeros(traits.players + 8, np.int64),  # [player] digest of all seen and done
    )


@jit(inline=True)
def is_full(tree: Any) -> bool:
    """Whether one more walk could take the tree past its budget of nodes, of either kind."""
    return tree.node_count + tree.edge_count + tree.widest >= tree.most_nodes


@jit(inline=True)
def is_cramped(tree: Any, width: int) -> bool:
    """Whether the arrays must grow before a walk that meets up to `width` actions at a node."""
    return (
        tree.node_count + 2 > len(tree.nodes)
        or tree.edge_count + 2 * width > len(tree.edges)
        or tree.link_count + DEPTH + 1 > len(tree.links)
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


def enlarged(tree: Struct, width: int, walks: int = 1, steps: int = 0) -> Struct:
    """The same tree with room for some more walks, of `steps` steps in all."""
    fields = tree.fields()
    needs = {"node": 2 + steps, "edge": 2 * width * walks, "link": DEPTH + 1 + steps}
    for name, need in needs.items():
        old, used = fields[name + "s"], fields[name + "_count"]
        if used + need > len(old):
            new = np.empty(1 << (2 * (used + need) - 1).bit_length(), old.dtype)
            new[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # bytes copy fastest
            fields[name + "s"] = new
    if all(fields[name + "s"] is getattr(tree, name + "s") for name in needs):
        return tree
    if not tree.shared or len(tree.table) == 2 * len(fields["nodes"]):
        return Struct.view(**fields)
    tree = Struct.view(**fields | {"table": np.zeros(2 * len(fields["nodes"]), np.uint32)})
    _rehash(tree)
    return tree
