"""A rule as source code. Users' names appear there only in string literals."""

import json
from collections.abc import Iterator
from typing import Any

from mcts_server.analysis.rule.tree import Leaf, Node, Rule

_PYTHON = '''\
"""A rule from `mcts distil`, for Python and Jython."""

from __future__ import unicode_literals

import json
import numbers


def choose(seen, actions, scripted):
    """One of the legal `actions`, or else the script's own choice. `seen` has features by name."""
    for name in {needs}:
        if name not in seen:
            raise KeyError(name)
    wanted = _leaf(seen)
    for action in actions:
        if wanted == json.dumps({action}, sort_keys=True, default=_plain):
            return action
    return scripted


def _leaf(seen):
    """An action as JSON, or None for the script's."""
{tree}


def _number(value):
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, numbers.Real) else float("nan")


def _plain(value):
    return value.tolist() if hasattr(value, "tolist") else str(value)
'''

_JAVA = """\
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A rule from `mcts distil`. */
public final class Rule {{
  private Rule() {{}}

  /** One of the legal actions, or else the script's own choice. `seen` has features by name. */
  public static <A> A choose(Map<String, ?> seen, List<? extends A> actions, A scripted) {{
    for (String name : new String[] {{{needs}}}) {{
      if (!seen.containsKey(name)) {{
        throw new IllegalArgumentException("the rule needs the feature " + name);
      }}
    }}
    String wanted = leaf(seen);
    for (A action : actions) {{
      if (text(action).equals(wanted)) {{
        return action;
      }}
    }}
    return scripted;
  }}

  /** An action as it prints, or null for the script's. */
  private static String leaf(Map<String, ?> seen) {{
{tree}
  }}

  private static String text(Object action) {{
    String text = Arrays.deepToString(new Object[] {{action}});
    return text.substring(1, text.length() - 1){unnamed};
  }}

  private static double number(Object value) {{
    if (value instanceof Boolean) {{
      return (Boolean) value ? 1 : 0;
    }}
    return value instanceof Number ? ((Number) value).doubleValue() : Double.NaN;
  }}
}}
"""
_WITHOUT_FIRST_ITEM = r'.replaceFirst("(?s)^\\[.*?, ", "[")'


def python_source(rule: Rule) -> str:
    """A module with the function `choose`."""

    def lines(node: Node, indent: str) -> Iterator[str]:
        if isinstance(node, Leaf):
            yield f"{indent}return {node.action!a}"
            return
        if isinstance(node.value, str):
            yield f"{indent}if seen.get({node.feature!a}) == {node.value!a}:"
        else:
            yield f"{indent}if _number(seen.get({node.feature!a})) > {node.value!r}:"
        yield from lines(node.yes, indent + "    ")
        yield from lines(node.no, indent)

    action = "action[1:] if isinstance(action, (tuple, list)) else action"
    tree = "\n".join(lines(rule.tree, "    "))
    return _PYTHON.format(
        tree=tree, needs=ascii(rule.needs), action=action if rule.named_parts else "action"
    )


def java_source(rule: Rule) -> str:
    """The class `Rule`, with the method `choose`."""

    def lines(node: Node, indent: str) -> Iterator[str]:
        if isinstance(node, Leaf):
            yield f"{indent}return {json.dumps(node.action and _printed(json.loads(node.action)))};"
            return
        seen, value = f"seen.get({json.dumps(node.feature)})", node.value
        if isinstance(value, str):
            yield f"{indent}if (String.valueOf({seen}).equals({json.dumps(value)})) {{"
        else:
            yield f"{indent}if (number({seen}) > {float(value)!r}) {{"
        yield from lines(node.yes, indent + "  ")
        yield f"{indent}}}"
        yield from lines(node.no, indent)

    tree = "\n".join(lines(rule.tree, "    "))
    needs = ", ".join(map(json.dumps, rule.needs))
    return _JAVA.format(tree=tree, needs=needs, unnamed=_WITHOUT_FIRST_ITEM * rule.named_parts)


def _printed(action: Any) -> str:
    """As Java prints it."""
    if isinstance(action, list):
        return "[" + ", ".join(map(_printed, action)) + "]"
    if isinstance(action, dict):
        return "{" + ", ".join(f"{key}={_printed(item)}" for key, item in action.items()) + "}"
    return action if isinstance(action, str) else json.dumps(action)
