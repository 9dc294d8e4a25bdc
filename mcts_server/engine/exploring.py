"""Once the iterations of `auto` find nothing new, every other one heads for what is least known.

Their visits would otherwise only confirm the leader, while a delayed or rare reward lay unfound.
"""

import math

from mcts_server.engine.tree import TreeState
from mcts_server.native import jit

_FIRST = 256  # iterations before any explores
_STALE_IN_GAMES = 8  # iterations in a row; exploring helps a game only by exhausting it


@jit(inline=True)
def note_progress(tree: TreeState, grew: bool) -> None:
    """Count the iterations in a row that have added nothing, and had nothing to roll out."""
    leaf = tree.nodes[tree.links[tree.path[tree.depth].link].node]
    ended = leaf.proof != 0 or (tree.scripted and leaf.single)  # a script may go in circles
    if not tree.exploring:
        tree.stale = tree.stale + 1 if ended and not grew else 0


@jit(inline=True)
def explores(tree: TreeState) -> bool:
    """Whether the next iteration does."""
    iteration = tree.edges[0].visits
    if not (tree.auto and tree.stale and iteration % 2 and iteration > _FIRST):
        return False
    return tree.bellman or (tree.stale >= _STALE_IN_GAMES and tree.deterministic)


@jit
def least_known(tree: TreeState, index: int, depth: int) -> int:
    """The position that an exploring iteration takes, whatever the rewards."""
    node = tree.nodes[index]
    if node.tried < node.count:
        return node.tried
    position, fewest = -1, math.inf
    if depth and tree.bellman:
        position = tree.estimates[index].unknown
    else:  # every action gets its share, since any may hide a rare outcome
        for other in range(node.count):
            edge = tree.edges[node.first + other]
            if edge.visits < fewest and not edge.exact:
                position, fewest = other, edge.visits
    return node.choice if position < 0 else position
