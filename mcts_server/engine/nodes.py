"""Reading a finished search: the tree as options and outcomes, in the simulator's own terms."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engine.auto.reading import verdicts_of
from mcts_server.engine.decision import Option
from mcts_server.engine.rows import ROUNDING
from mcts_server.engine.tree import END
from mcts_server.native import Rng, mix
from mcts_server.simulators.content import content
from mcts_server.statistics import least_stderr

LISTED = 10_000  # options of one node; of more, only the best
_LEFT_OVER = 10  # visits: a smaller share of a mixture comes only from its first strategies


class _Edge(NamedTuple):
    """One action at one node of one tree, or at several together."""

    action: Any
    mean: float
    squares: float
    visits: int
    exact: bool
    default: bool
    merit: float | None  # by which a judge ranks it, if one does
    links: tuple[tuple[Any, int], ...]  # for each of those nodes, its tree and the first outcome
    samples: int  # behind `squares`: the visits, or the worlds that are averaged
    share: float  # of the average strategy, where regrets are matched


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
    verdicts = verdicts_of(struct) if root else []
    node = struct.nodes[index]
    first, count, advised = int(node["first"]), int(node["count"]), bool(node["advised"])
    block, positions = struct.edges[first : first + count], range(count)
    if count > LISTED:
        rank = np.where(block["visits"] > 0, -block["mean"], np.inf)
        rank[0] = -np.inf
        positions = np.sort(np.argpartition(rank, LISTED)[:LISTED]).tolist()
    rows = block[positions].tolist() if count > LISTED else block.tolist()
    for position, (mean, squares, visits, action, link, _, _, exact) in zip(
        positions, rows, strict=True
    ):
        merit, samples = (-math.inf if verdicts else None), visits
        if position < len(verdicts) and visits:
            mean, squares, samples, merit = verdicts[position]
        share = 0.0
        if struct.secrets and visits:
            _, chances, worth, weight = struct.strategies.item(first + position)
            mean, share = (worth / weight, chances / weight) if weight else (mean, 0.0)
        label, default = tree.label(index, action), advised and not position
        links = ((tree, link),)
        yield _Edge(label, mean, squares, visits, exact, default, merit, links, samples, share)


def _distinct(edges: Iterator[_Edge]) -> dict[Hashable, _Edge]:
    """One edge for each action of a node. Of any listed or drawn twice, the better stands."""

    def standing(edge: _Edge) -> tuple[Any, ...]:
        return edge.exact, edge.merit or 0.0, edge.samples

    found: dict[Hashable, _Edge] = {}
    for edge in edges:
        if twin := found.get(key := _key(edge.action)):
            edge = max(twin, edge, key=standing)._replace(
                visits=twin.visits + edge.visits,
                share=twin.share + edge.share,
                default=twin.default,
            )
        found[key] = edge
    return found


class Node:
    """A decision point of the tree, taken over all the worlds in which the search met it."""

    def __init__(self, members: Sequence[tuple[Any, int]], root: bool = False) -> None:
        self._members, self._root = members, root
        self._single = len({tree for tree, _ in members}) == len(members)  # one node of each tree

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
    def options(self) -> tuple[Option, ...]:
        """Every action, the best first. None has been listed at a leaf."""
        if not self._edges:
            return ()
        tree, index = self._members[0]
        struct = tree.struct
        random = struct.stochastic if struct.alone else tree.runner.struct.random
        player = struct.nodes[index]["player"]
        low = min([each.struct.low.item(player) for each, _ in self._members])
        high = max([each.struct.high.item(player) for each, _ in self._members])
        width = tree.runner.traits.return_width * random
        unmet = tree.runner.traits.unmet_loss(low, player) * random
        options: list[Option] = []
        for edge in (edges := _ranked(list(self._edges.values()), struct, unmet)):
            stderr = 0.0 if edge.exact else None
            if edge.samples > 1 and not edge.exact:
                stderr = math.sqrt(edge.squares / (edge.samples - 1) / edge.samples)
                if random:  # one more run might give any return
                    seen = (high - low) / edge.visits
                    stderr = max(stderr, seen, least_stderr(width, edge.visits)) or None
            mean = edge.mean if edge.visits else None
            if edge.merit is not None and edge.visits:  # it may be a sum that no run has earned
                mean = min(max(edge.mean, low), high)
            exact, probability = edge.exact and tree.whole, float(not options)
            options.append(Option(edge.action, edge.visits, mean, stderr, exact, probability))
        if (self._root or struct.nodes[index]["pending"]) and self.is_mixture:
            everywhere = len(edges[0].links)  # an action must be legal in as many worlds as any
            shares = [edge.share * (len(edge.links) == everywhere) for edge in edges]
            return _mixed(options, shares, Rng(mix(struct.seed, index)))
        return tuple(options)

    @property
    def is_mixture(self) -> bool:
        """Whether an opponent cannot see the first decision, which is therefore drawn."""
        return any(tree.struct.unseen for tree, _ in self._members)

    def after(self, action: Any, *, pending: bool = False) -> "Node":
        """The decision that follows an action; with `pending`, only within one joint action."""
        links = edge.links if (edge := self._edges.get(_key(action))) else ()
        distinct = dict.fromkeys(member for link in links for member in _outcomes(*link))
        return Node([(t, n) for t, n in distinct if not pending or t.struct.nodes[n]["pending"]])

    def best_line(self, *, pending: bool = False) -> tuple[Any, ...]:
        """The best actions from here as far as the tree goes, or as far as a joint action does."""
        line, node = [], self
        while node.options:
            line.append(node.options[0].action)
            node = node.after(line[-1], pending=pending)
        return tuple(line)

    @cached_property
    def _edges(self) -> dict[Hashable, _Edge]:
        by_action: dict[Hashable, list[_Edge]] = {}
        for tree, index in self._members:
            for key, edge in _distinct(_edges_of(tree, index, self._root)).items():
                by_action.setdefault(key, []).append(edge)
        return {key: _together(edges, self._single) for key, edges in by_action.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        """A tree stays in its process, so a pickled or deeply copied decision has None."""
        return type(None), ()

    def __repr__(self) -> str:
        return f"Node(visits={self.visits}, options={self.options[:3]}...)"


def _together(edges: Sequence[_Edge], single: bool) -> _Edge:
    """One action over several threads or worlds. It can be exact only in a `single` state."""
    if len(edges) == 1 and single:
        return edges[0]
    links = tuple(link for edge in edges for link in edge.links)
    tried, visits = [edge for edge in edges if edge.visits], sum(edge.visits for edge in edges)
    share = math.fsum(edge.share for edge in edges)
    whole = edges[0]._replace(links=links, visits=visits, samples=visits, exact=False, share=share)
    if not tried:
        return whole
    if single and (exact := [edge.mean for edge in tried if edge.exact]):
        return whole._replace(mean=exact[0], exact=True)
    if links[0][0].algorithm.sample and len(tried) > 1:
        # Weighting by visits would judge each action by the worlds that suit it.
        mean = math.fsum(edge.mean for edge in tried) / len(tried)
        squares = math.fsum((edge.mean - mean) ** 2 for edge in tried)
        return whole._replace(mean=mean, squares=squares, samples=len(tried))
    if merits := [edge.merit for edge in tried if edge.merit is not None]:
        # Each thread's actions share its luck, so all must count the threads alike.
        return whole._replace(
            mean=math.fsum(edge.mean for edge in tried) / len(tried),
            squares=math.fsum(edge.squares for edge in tried),
            samples=sum(edge.samples for edge in tried),
            merit=sum(merits) / len(merits),
        )
    mean = math.fsum(edge.mean * (edge.visits / visits) for edge in tried)
    squares = math.fsum(edge.squares + edge.visits * (edge.mean - mean) ** 2 for edge in tried)
    return whole._replace(mean=mean, squares=squares)


def _mixed(options: list[Option], shares: list[float], rng: Rng) -> tuple[Option, ...]:
    """Options with their probabilities. The first is drawn by those, and has the mixture's mean."""
    visits, least = sum(option.visits for option in options), math.fsum(shares) * _LEFT_OVER
    shares = [share * (share * visits >= least) for share in shares]
    if not (total := math.fsum(shares)):
        return tuple(options)
    mixed = [replace(o, probability=s / total) for o, s in zip(options, shares, strict=True)]
    worth = math.fsum(option.probability * (option.mean or 0.0) for option in mixed)
    drawn = mixed.pop(rng.choices(range(len(mixed)), shares)[0])
    return replace(drawn, mean=worth), *sorted(mixed, key=lambda option: -option.probability)


def _ranked(edges: list[_Edge], tree: Any, unmet: float) -> list[_Edge]:
    """Those legal in most worlds first, and then by mean. `auto` allows for luck in the mean.

    A rival of the script's action is taken to lose `unmet` in one run more.
    """
    tried = [edge for edge in edges if edge.visits]
    scripted = any(edge.default for edge in edges)
    doubt = 0.0  # the standard deviation of one return
    if tree.auto and tree.noisy and (freedom := sum([e.visits - 1 for e in tried if not e.exact])):
        doubt = math.sqrt(sum([edge.squares for edge in tried]) / freedom)

    def merit(edge: _Edge) -> tuple[Any, ...]:
        if not edge.visits:
            return len(edge.links), -math.inf
        margin = 0.0
        if edge.merit is None and not (edge.exact or edge.default):
            margin = doubt / math.sqrt(edge.visits)
        if scripted and not edge.default:
            margin += ROUNDING * abs(edge.mean)  # rounding is no lead
            if not edge.exact:
                margin += unmet / (edge.samples + 1)
        worth = edge.mean if edge.merit is None else edge.merit
        return len(edge.links), worth - margin, edge.default, edge.exact, edge.visits

    return sorted(edges, key=merit, reverse=True)
