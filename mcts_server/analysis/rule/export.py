"""A rule as source code. Users' names appear there only in string literals."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from mcts_server.analysis.rule.tree import Leaf, Node, Rule

_PYTHON = '''\
"""A rule from `mcts distil`, for Python and Jython."""

from __future__ import unicode_literals

import json
import numbers
import re


def choose(seen, actions, scripted):
    """One of the legal `actions`, or else the script's own choice. `seen` has features by name."""
    for name in {needs}:
        if name not in seen:
            raise KeyError(name)
    for name in {wholes}:
        if hasattr(seen.get(name), "__iter__") and not isinstance(seen[name], str):
            raise TypeError("give each member of %r under its own name" % name)
    wanted = _leaf(seen)
    for action in actions if wanted else ():
        if json.loads(wanted) == json.loads(_json({action})):
            return action
    return scripted


def _leaf(seen):
    """An action as JSON, or None for the script's."""
{tree}


def _read(value):
    """A feature as a number or as text. An enum is its name."""
    if hasattr(type(value), "__members__"):
        return value.name
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None:
        return float("nan")
    return float(value) if isinstance(value, numbers.Number) else "%s" % (value,)


def _number(value):
    value = _read(value)
    if isinstance(value, float):
        return value
    if re.match({numeral}, value):
        raise TypeError("the rule needs a number, not the text %r" % value)
    return float("nan")


def _json(value):
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value):
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=_json)
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields

        return {{type(value).__name__: [getattr(value, f.name) for f in fields(value) if f.repr]}}
    return value.tolist() if hasattr(value, "tolist") else str(value)
'''

_JAVA = """\
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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
    for (String name : new String[] {{{wholes}}}) {{
      if (seen.get(name) instanceof Map || seen.get(name) instanceof Iterable) {{
        throw new IllegalArgumentException("give each member of " + name + " under its own name");
      }}
    }}
{tree}
  }}

  private static <A> A ifLegal(Object wanted, List<? extends A> actions, A scripted) {{
    for (A action : actions) {{
      Object value = value(action);{unnamed}
      if (Objects.equals(value, value(wanted))) {{
        return action;
      }}
    }}
    return scripted;
  }}

  /** A JSON value, in a form that equals any other of the same content. */
  private static Object value(Object item) {{
    if (item == null || item instanceof Boolean) {{
      return item;
    }}
    if (item instanceof CharSequence || item instanceof Character || item instanceof Enum) {{
      return item.toString();
    }}
    if (item instanceof Number) {{
      double number = ((Number) item).doubleValue();
      return Double.isFinite(number) ? new BigDecimal("" + item).stripTrailingZeros() : number;
    }}
    if (item instanceof Map) {{
      Map<String, Object> members = new HashMap<>();
      ((Map<?, ?>) item).forEach((key, member) -> members.put(String.valueOf(key), value(member)));
      return members;
    }}
    Object array = item instanceof List ? ((List<?>) item).toArray() : item;
    if (!array.getClass().isArray()) {{
      throw new IllegalArgumentException("an action must be JSON, not a " + item.getClass());
    }}
    List<Object> items = new ArrayList<>();
    for (int i = 0; i < Array.getLength(array); i++) {{
      items.add(value(Array.get(array, i)));
    }}
    return items;
  }}

  private static Map<Object, Object> map(Object... keysAndValues) {{
    Map<Object, Object> map = new HashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {{
      map.put(keysAndValues[i], keysAndValues[i + 1]);
    }}
    return map;
  }}

  private static double number(Object value) {{
    if (value instanceof Boolean) {{
      return (Boolean) value ? 1 : 0;
    }}
    if (value instanceof Number) {{
      return ((Number) value).doubleValue();
    }}
    if (String.valueOf(value).matches({numeral})) {{
      throw new IllegalArgumentException("the rule needs a number, not the text " + value);
    }}
    return Double.NaN;
  }}
}}
"""
_WITHOUT_FIRST_ITEM = """
      if (value instanceof List) {
        ((List<?>) value).remove(0); // the part's name
      }"""
_NUMERAL = json.dumps(r"(?s)\s*[-+]?\.?\d.*")  # a literal in both languages; "900 m" matches it


def python_source(rule: Rule) -> str:
    """A module with the function `choose`."""

    def lines(node: Node, indent: str) -> Iterator[str]:
        if isinstance(node, Leaf):
            yield f"{indent}return {node.action!a}"
            return
        if isinstance(node.value, str):
            yield f"{indent}if _read(seen.get({node.feature!a})) == {node.value!a}:"
        else:
            yield f"{indent}if _number(seen.get({node.feature!a})) > {node.value!r}:"
        yield from lines(node.yes, indent + "    ")
        yield from lines(node.no, indent)

    action = "action[1:] if isinstance(action, (tuple, list)) else action"
    action = action if rule.named_parts else "action"
    tree = "\n".join(lines(rule.tree, "    "))
    needs, wholes = ascii(rule.needs), ascii(_wholes(rule))
    return _PYTHON.format(tree=tree, needs=needs, wholes=wholes, action=action, numeral=_NUMERAL)


def java_source(rule: Rule) -> str:
    """The class `Rule`, with the method `choose`."""

    def lines(node: Node, indent: str) -> Iterator[str]:
        if isinstance(node, Leaf):
            wanted = node.action and _literal(json.loads(node.action))
            choice = f"ifLegal({wanted}, actions, scripted)" if wanted else "scripted"
            yield f"{indent}return {choice};"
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
    needs, wholes = (", ".join(map(json.dumps, names)) for names in (rule.needs, _wholes(rule)))
    unnamed = _WITHOUT_FIRST_ITEM * rule.named_parts
    return _JAVA.format(tree=tree, needs=needs, wholes=wholes, unnamed=unnamed, numeral=_NUMERAL)


def _wholes(rule: Rule) -> list[str]:
    """Such as `seen`, for `seen.tank`. Were it given whole, its member would seem to be missing."""
    return sorted({re.split(r"[.\[]", name)[0] for name in rule.optional})


def _literal(value: Any) -> str:
    """A JSON value as a Java expression."""
    if isinstance(value, list):
        return "new Object[] {" + ", ".join(map(_literal, value)) + "}"
    if isinstance(value, dict):
        return f"map({', '.join(_literal(item) for pair in value.items() for item in pair)})"
    if type(value) in (int, float):
        kind = "new BigDecimal" if abs(value) < math.inf else "Double.valueOf"
        return f'{kind}("{json.dumps(value)}")'
    return json.dumps(value)
