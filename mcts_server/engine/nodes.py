"""Reading a finished search: the tree as options and outcomes, in the simulator's own terms."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcts_server.engine.decision import Option
from mcts_server.engine.driver import Driver
from mcts_server.engine.tree import AUTO, ISPO, KSPO
from mcts_server.simulators.content import content


@dataclass(frozen=True)
class _Edge:
    driver: Driver
    action: Any
    mean: float
    squares: float
    visits: int
    link: int
    default: bool


def _key(action: Any) -> Hashable:
    try:
        hash(action)
    except TypeError:  # a replayed simulator's actions may be lists
        return content(action)
    return action


def _outcomes(driver: Driver, link: int) -> Iterator[tuple[Driver, int]]:
    links = driver.tree.links
    while link:
        _, node, _, link = links.item(link)
        yield driver, node


class Node:
    """A decision point of the tree, taken over all the worlds in which the search met it."""

    def __init__(self, members: Sequence[tuple[Driver, int]]) -> None:
        self._members = members

    @classmethod
    def root(cls, drivers: Sequence[Driver]) -> "Node":
        """The root of one search, which has a driver for each thread."""
        return cls([m for d in drivers for m in _outcomes(d, int(d.tree.edges[0]["link"]))])

    @property
    def visits(self) -> int:
        """How many walks came here."""
        return sum(int(driver.tree.nodes[node]["visits"]) for driver, node in self._members)

    @property
    def worlds(self) -> list["Node"]:
        """This node in each world apart: the children of the report's chance node."""
        return [Node([member]) for member in self._members]

    @cached_property
    def options(self) -> tuple[Option, ...]:
        """Every action, the best first. None has been listed at a leaf."""
        if not self._edges:
            return ()
        tree = self._members[0][0].tree
        summarise = _across_worlds if tree.algorithm in (KSPO, ISPO) else _pooled
        found = [(summarise(edges), edges) for edges in self._edges.values()]
        doubt = _doubt([e for _, edges in found for e in edges]) if tree.algorithm == AUTO else 0.0

        def merit(entry: tuple[Option, list[_Edge]]) -> tuple[Any, ...]:
            option, edges = entry
            if option.mean is None:
                return (len(edges), -math.inf, 0)
            margin = 0.0 if edges[0].default else doubt / math.sqrt(option.visits)
            return (len(edges), option.mean - margin, option.visits)  # first, legal in most worlds

        return tuple(option for option, _ in sorted(found, key=merit, reverse=True))

    def after(self, action: Any, *, pending: bool = False) -> "Node":
        """The decision that follows an action; with `pending`, only within one joint action."""
        found = (m for e in self._edges.get(_key(action), ()) for m in _outcomes(e.driver, e.link))
        distinct = dict.fromkeys(found)
        return Node([(d, n) for d, n in distinct if not pending or d.tree.nodes[n]["pending"]])

    @cached_property
    def _edges(self) -> dict[Hashable, list[_Edge]]:
        by_action: dict[Hashable, list[_Edge]] = {}
        for driver, index in self._members:
            node = driver.tree.nodes[index]
            first, count, advised = int(node["first"]), int(node["count"]), bool(node["advised"])
            labels = driver.labels(index) if count else ()
            rows = driver.tree.edges[first : first + count].tolist()
            for i, (mean, squares, visits, number, link, _) in enumerate(rows):
                edge = _Edge(driver, labels[number], mean, squares, visits, link, advised and not i)
                by_action.setdefault(_key(edge.action), []).append(edge)
        return by_action

    def __reduce__(self) -> tuple[Any, ...]:
        """A tree stays in its process, so a pickled or deeply copied decision has None."""
        return type(None), ()

    def __repr__(self) -> str:
        return f"Node(visits={self.visits}, options={self.options[:3]}...)"


def _pooled(edges: Sequence[_Edge]) -> Option:
    """One action over several threads or sets of legal actions, weighted by visits."""
    visits = sum(edge.visits for edge in edges)
    if not visits:
        return Option(edges[0].action, 0, None, None)
    mean = math.fsum(edge.mean * (edge.visits / visits) for edge in edges)
    squares = math.fsum(edge.squares + edge.visits * (edge.mean - mean) ** 2 for edge in edges)
    stderr = math.sqrt(squares / (visits - 1) / visits) if visits > 1 else None
    return Option(edges[0].action, visits, mean, stderr)


def _across_worlds(edges: Sequence[_Edge]) -> Option:
    """One action over sampled worlds, with equal weight.

    Weighting by visits would judge each action by the worlds that suit it.
    """
    means = [edge.mean for edge in edges if edge.visits]
    if len(means) < 2:
        return _pooled(edges)
    mean = math.fsum(means) / len(means)
    variance = math.fsum((m - mean) ** 2 for m in means) / (len(means) - 1)
    visits = sum(edge.visits for edge in edges)
    return Option(edges[0].action, visits, mean, math.sqrt(variance / len(means)))


def _doubt(edges: Sequence[_Edge]) -> float:
    """The standard deviation of one return, from all the actions at a node."""
    freedom = sum(edge.visits - 1 for edge in edges if edge.visits)
    return math.sqrt(sum(edge.squares for edge in edges) / freedom) if freedom else 0.0
