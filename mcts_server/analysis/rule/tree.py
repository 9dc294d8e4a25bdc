"""A rule: a small decision tree over named features, whose leaves are actions."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple

from mcts_server.analysis.reports.words import joined_by_and
from mcts_server.simulators.interface import RANDOM, SCRIPTED

Value = float | str  # of a feature: a number, or a category
Features = Mapping[str, Value]

ENDLESS = 1e308  # as a threshold, it asks whether a number is infinite; negated, if there is one


def _plain(value: Any) -> Any:
    """What stands in JSON for another type. How a set prints differs between processes."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=_encode)
    if is_dataclass(value):
        return {type(value).__name__: [getattr(value, f.name) for f in fields(value) if f.repr]}
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = json.JSONEncoder(sort_keys=True, default=_plain).encode


def to_text(action: Any) -> str:
    """An action as JSON, by which a rule knows it in any process."""
    return str(action) if type(action) is int else _encode(action)  # ten times as quick


class Leaf(NamedTuple):
    """What to do."""

    action: str | None = None  # as JSON; None leaves it to the script
    words: str = ""


class Split(NamedTuple):
    """A test: whether a number is above `value`, or a category is `value`."""

    feature: str
    value: Value
    yes: "Split | Leaf"
    no: "Split | Leaf"

    def holds(self, features: Features) -> bool:
        """A feature that is missing, or of the other kind, fails the test."""
        seen = features.get(self.feature)
        if isinstance(self.value, str):
            return seen == self.value
        return seen is not None and not isinstance(seen, str) and seen > self.value


Node = Split | Leaf
Path = tuple[tuple[Split, bool], ...]  # each test on the way to a node, and its answer


def walk(node: Node, path: Path = ()) -> Iterator[tuple[Node, Path]]:
    """A node and all below it, with `yes` before `no`."""
    yield node, path
    if isinstance(node, Split):
        yield from walk(node.yes, (*path, (node, True)))
        yield from walk(node.no, (*path, (node, False)))


@dataclass(frozen=True)
class Rule:
    """Where its leaf has no action, or one that is not legal, the script chooses."""

    tree: Node
    script: str = SCRIPTED  # that policy's name
    named_parts: bool = False  # an action's first item names its part, and the rule leaves it out
    optional: tuple[str, ...] = ()  # features that it reads, and that some states lack
    infinite: tuple[str, ...] = ()  # those that are infinite in some states

    @property
    def leaves(self) -> int:
        """How many it has."""
        return sum(isinstance(node, Leaf) for node, _ in walk(self.tree))

    @property
    def features(self) -> list[str]:
        """Those that it reads."""
        return list(dict.fromkeys(n.feature for n, _ in walk(self.tree) if isinstance(n, Split)))

    @property
    def needs(self) -> list[str]:
        """Those whose absence shows a mistake."""
        return [name for name in self.features if name not in self.optional]

    def leaf(self, features: Features) -> Leaf:
        """The one that these features lead to."""
        node = self.tree
        while isinstance(node, Split):
            node = node.yes if node.holds(features) else node.no
        return node

    def bare(self, action: Any) -> Any:
        """An action without the name of its part."""
        return action[1:] if self.named_parts and isinstance(action, tuple | list) else action

    def place(self, features: Features, actions: Sequence[Any]) -> int:
        """The index of the action to take, or -1 if the script is to choose."""
        if wanted := self.leaf(features).action:
            for index, action in enumerate(actions):
                if to_text(self.bare(action)) == wanted:
                    return index
        return -1

    @property
    def script_words(self) -> str:
        """What the rule says where the script chooses."""
        usual = {SCRIPTED: "do as the script does", RANDOM: "choose at random"}
        return usual.get(self.script, f"do as the policy {self.script} does")

    @property
    def text(self) -> str:
        """A sentence for each leaf that has an action, each on its own line. At most one holds."""
        lines = [
            f"With {self._conditions(path)}, {node.words}." if path else f"Always {node.words}."
            for node, path in walk(self.tree)
            if isinstance(node, Leaf) and node.action
        ]
        if not lines:
            return f"Always {self.script_words}."
        otherwise = "Where" if len(lines) == self.leaves else "Otherwise, or where"
        return "\n".join([*lines, f"{otherwise} that is not allowed, {self.script_words}."])

    def _conditions(self, path: Path) -> str:
        """The tests on a path, with those of one feature put together."""
        answers: dict[str, list[tuple[Any, bool]]] = {}
        for split, answer in path:
            answers.setdefault(split.feature, []).append((split.value, answer))
        return joined_by_and([self._condition(name, tests) for name, tests in answers.items()])

    def _condition(self, name: str, tests: Sequence[tuple[Any, bool]]) -> str:
        passed = [value for value, answer in tests if answer]
        if categories := [value for value in passed if isinstance(value, str)]:
            return f'{name} "{categories[0]}"'
        failed = [value for value, answer in tests if not answer]
        others = [f'"{value}"' for value in failed if isinstance(value, str) and not passed]
        low = max(passed, default=-math.inf)
        high = min((value for value in failed if not isinstance(value, str)), default=math.inf)
        if low == ENDLESS:
            return f"{name} infinite"
        if high == -ENDLESS and not others:
            return f"no {name}"
        ends = [f"above {low:,}"] if low > -ENDLESS else []
        if high < math.inf:
            ends.append({ENDLESS: "finite", -ENDLESS: "no number"}.get(high, f"at most {high:,}"))
        if others:
            ends.append("not " + " or ".join(others))
        words = f"{name} {' but '.join(ends) or 'known'}"
        if name in self.optional and not passed:
            return f"{words} (or unknown)"
        return f"{words} (or infinite)" if name in self.infinite and high == math.inf else words
