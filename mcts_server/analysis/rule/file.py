"""A rule as JSON, which people may edit."""

import json
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.analysis.rule.tree import ENDLESS, Leaf, Node, Rule, Split, to_text
from mcts_server.errors import InputError
from mcts_server.files import read_bytes
from mcts_server.validation import check_limit, naming

_FORMAT, _VERSION = "mcts-server rule", 1


def rule_json(rule: Rule) -> dict[str, Any]:
    """The content of a rule's file."""
    head = {"format": _FORMAT, "version": _VERSION}
    lists = {"optional": list(rule.optional), "infinite": list(rule.infinite)}
    return head | vars(rule) | lists | {"tree": _node_json(rule.tree)}


def _node_json(node: Node) -> Any:
    if isinstance(node, Leaf):
        return {"action": json.loads(node.action), "words": node.words} if node.action else "script"
    test = {"if": node.feature, "is" if isinstance(node.value, str) else "above": node.value}
    return test | {"then": _node_json(node.yes), "else": _node_json(node.no)}


def read_rule(path: str | Path) -> Rule:
    """The rule in a file."""
    data = read_bytes(path, limits.RULE_BYTES)
    with naming(path):
        try:
            content = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it cannot be read as JSON: {error}") from None
        return _rule(content)


def _rule(content: Any) -> Rule:
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise InputError("it is not a rule: make one with `mcts distil`")
    if (version := content.get("version")) != _VERSION:
        raise InputError(f"it has version {version!r}, and this release reads only {_VERSION}")
    match content:
        case {
            "tree": tree,
            "script": str(script),
            "named_parts": bool(named),
            "optional": [*optional],
            "infinite": [*infinite],
        }:
            names = tuple(map(str, optional)), tuple(map(str, infinite))
            return Rule(_node(tree), script, named, *names)
    raise InputError(
        "it needs tree, script (text), named_parts (true or false), optional and infinite (lists)"
    )


def _node(content: Any, depth: int = 0) -> Node:
    check_limit("tests in a row", depth, limits.RULE_LEAVES)
    match content:
        case "script":
            return Leaf()
        case {"action": action, "words": str(words)}:
            return Leaf(to_text(action), words)
        case {"if": str(feature), "then": yes, "else": no, **test}:
            branches = _node(yes, depth + 1), _node(no, depth + 1)
            match list(test.items()):
                case [("is", str(category))]:
                    return Split(feature, category, *branches)
                case [("above", int(number) | float(number))] if abs(number) <= ENDLESS:
                    return Split(feature, number, *branches)
    raise InputError(
        f'{to_text(content):.80} is not a node. That is "script"; or has "action" and "words"; or '
        'has "if", "then" and "else", with a number "above" or a text "is"'
    )
