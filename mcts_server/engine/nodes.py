"""Reading a finished search: the tree as options and outcomes, in the simulator's own terms."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.pairs import lead
from mcts_server.engine.tree import END
from mcts_server.simulators.content import content

LISTED = 10_000  # options of one node; of more, only the best


class _Edge(NamedTuple):
    """One action at one node of one tree."""

    tree: Any
    action: Any
    mean: float
    squares: float
    visits: int
    link: int
    exact: bool
    default: bool
    lead_variance: float | None  # where `mean` is the script's plus a paired lead


def _key(action: Any) -> Hashable:
    try:
        hash(action)
    except TypeError:  # a lent simulator's actions may be lists
        return content(action)
    return action


def _outcomes(tree: Any, link: int) -> Iterator[tuple[Any, int]]:
    links = tree.struct.links
    while link:
        node, _, link, _ = links.item(link)
        if node != END:
            yield tree, node


def _edges_of(tree: Any, index: int, root: bool) -> Iterator[_Edge]:
    struct = tree.struct
    node = struct.nodes[index]
    first, count, advised = int(node["first"]), int(node["count"]), bool(node["advised"])
    block, positions = struct.edges[first : first + count], range(count)
    if count > LISTED:
        rank = np.where(block["visits"] > 0, -block["mean"], np.inf)
        rank[0] = -np.inf
        positions = np.sort(np.argpartition(rank, LISTED)[:LISTED]).tolist()
    rows = block[positions].tolist() if count > LISTED else block.tolist()
    paired = root and advised and struct.bellman and struct.noisy
    for position, (mean, squares, visits, action, link, _, _, exact) in zip(
        positions, rows, strict=True
    ):
        variance = None
        if paired and visits:
            gap, variance = lead(struct, node, position)
            mean = mean if exact else rows[0][0] + gap
        label, default = tree.label(index, action), advised and not position
        yield _Edge(tree, label, mean, squares, visits, link, exact, default, variance)


class Node:
    """A decision point of the tree, taken over all the worlds in which the search met it."""

    def __init__(self, members: Sequence[tuple[Any, int]], root: bool = False) -> None:
        self._members, self._root = members, root

    @classmethod
    def root(cls, trees: Sequence[Any]) -> "Node":
        """The root of one search, which has a tree for each thread."""
        links = [(tree, int(tree.struct.edges[0]["link"])) for tree in trees]
        return cls([member for link in links for member in _outcomes(*link)], root=True)

    @classmethod
    def of(cls, options: tuple[Option, ...], visits: int) -> "Node":
        """A root with nothing below it, for a search that keeps no tree."""
        node = cls(())
        node.options, node.visits = options, visits
        return node

    @cached_property
    def visits(self) -> int:
        """How many iterations came here."""
        return sum(int(tree.struct.nodes[node]["visits"]) for tree, node in self._members)

    @property
    def worlds(self) -> list["Node"]:
        """This node in each world apart: the children of the report's chance node."""
        return [Node([member], self._root) for member in self._members]

    @property
    def exact(self) -> bool:
        """Whether this is one state, and it is solved."""
        solved = (t.whole and t.struct.nodes[node]["proof"] for t, node in self._members)
        return self._single and any(solved)

    @cached_property
    def _single(self) -> bool:
        return len({id(tree) for tree, _ in self._members}) == len(self._members)

    @cached_property
    def options(self) -> tuple[Option, ...]:
        """Every action, the best first. None has been listed at a leaf."""
        if not self._edges:
            return ()
        tree = self._members[0][0]
        found = [(self._option(tree, edges), edges) for edges in self._edges.values()]
        doubt = _doubt([e for _, edges in found for e in edges]) if tree.algorithm.auto else 0.0
        scripted = any(edges[0].default for _, edges in found)
        rivals = sum(option.visits > 0 for option, _ in found) - 1
        caution = math.sqrt(2 * math.log(rivals + 1)) if rivals > 0 else 0.0

        def merit(entry: tuple[Option, list[_Edge]]) -> tuple[Any, ...]:
            option, edges = entry
            if option.mean is None:
                return (len(edges), -math.inf)
            if edges[0].lead_variance is not None:  # the best of several leads is partly luck
                variance = sum((e.lead_variance or 0.0) * e.visits**2 for e in edges)
                margin = caution * math.sqrt(variance) / option.visits
                margin *= max(
                    0.5, 3 / math.sqrt(option.visits)
                )  # few runs misjudge their own noise
            elif option.stderr == 0 or edges[0].default or not tree.struct.noisy:
                margin = 0.0
            elif tree.struct.bellman:
                error = math.sqrt(sum(edge.squares for edge in edges)) / option.visits
                margin = error * min(1.0, 4 / math.sqrt(option.visits))
            else:
                margin = doubt / math.sqrt(option.visits)
            if not edges[0].default and scripted:  # a difference in rounding is no lead
                margin += 1e-9 * abs(option.mean)
            # First, the actions that are legal in most worlds.
            return (
                len(edges),
                option.mean - margin,
                edges[0].default,
                edges[0].exact,
                option.visits,
            )

        return tuple(option for option, _ in sorted(found, key=merit, reverse=True))

    def _option(self, tree: Any, edges: Sequence[_Edge]) -> Option:
        action, visits = edges[0].action, sum(edge.visits for edge in edges)
        tried = [edge for edge in edges if edge.visits]
        if not tried:
            return Option(action, 0, None, None)
        if self._single and (exact := [edge for edge in tried if edge.exact]):
            return Option(action, visits, exact[0].mean, 0.0, tree.whole)
        if tree.algorithm.sample and len(tried) > 1:
            # Weighting by visits would judge each action by the worlds that suit it.
            mean = math.fsum(edge.mean for edge in tried) / len(tried)
            squares, count = math.fsum((edge.mean - mean) ** 2 for edge in tried), len(tried)
        else:
            mean = math.fsum(edge.mean * (edge.visits / visits) for edge in tried)
            squares = math.fsum(e.squares + e.visits * (e.mean - mean) ** 2 for e in tried)
            count = visits
        if count < 2:
            return Option(action, visits, mean, None)
        stderr: Any = math.sqrt(squares / (count - 1) / count)
        if tree.runner.struct.random:  # one more run might have given any return seen
            struct, player = tree.struct, int(tree.struct.nodes[self._members[0][1]]["player"])
            spread = float(struct.high[player] - struct.low[player])
            stderr = stderr if stderr > 1e-9 * spread else spread / visits or None
        return Option(action, visits, mean, stderr)

    def after(self, action: Any, *, pending: bool = False) -> "Node":
        """The decision that follows an action; with `pending`, only within one joint action."""
        found = (m for e in self._edges.get(_key(action), ()) for m in _outcomes(e.tree, e.link))
        distinct = dict.fromkeys(found)
        return Node([(t, n) for t, n in distinct if not pending or t.struct.nodes[n]["pending"]])

    def best_line(self, *, pending: bool = False) -> tuple[Any, ...]:
        """The best actions from here as far as the tree goes, or as far as a joint action does."""
        line, node = [], self
        while node.options:
            line.append(node.options[0].action)
            node = node.after(line[-1], pending=pending)
        return tuple(line)

    @cached_property
    def _edges(self) -> dict[Hashable, list[_Edge]]:
        by_action: dict[Hashable, list[_Edge]] = {}
        for tree, index in self._members:
            for edge in _edges_of(tree, index, self._root):
                by_action.setdefault(_key(edge.action), []).append(edge)
        return by_action

    def __reduce__(self) -> tuple[Any, ...]:
        """A tree stays in its process, so a pickled or deeply copied decision has None."""
        return type(None), ()

    def __repr__(self) -> str:
        return f"Node(visits={self.visits}, options={self.options[:3]}...)"


def _doubt(edges: Sequence[_Edge]) -> float:
    """The standard deviation of one return, from all the actions at a node."""
    freedom = sum(edge.visits - 1 for edge in edges if edge.visits and not edge.exact)
    return math.sqrt(sum(edge.squares for edge in edges) / freedom) if freedom else 0.0
