"""Reads the values of an XML element however they were spelt, and says where one is wrong."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from mcts_server.errors import Error, InputError, is_near_miss, unknown
from mcts_server.numerals import read_number
from mcts_server.scenario.xml import line_of, local_name

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

T = TypeVar("T")

_REQUIRED: Any = object()
_ABSENT = frozenset({"", "null", "Null", "NULL"})
_FLAGS = {"true": True, "yes": True, "1": True, "-1": True}  # Access stores true as -1
_FLAGS |= {"false": False, "no": False, "0": False}
_LINE_BREAK = re.compile(r"[\t\n\r]\s*")
_MAX_LISTED = 10
_MAX_CACHED = 2048  # names, and characters in each, whose keys are kept
MAX_CANDIDATES = 1000  # names among which to look for the one that was meant
_MAX_SPELL_CHECKS = 100  # rows, and unknown names in each, among which to look for a misspelling


class _Keys(dict[str, str]):
    """The key of each name: without its namespace, letter case, underscores or hyphens."""

    def __missing__(self, name: str) -> str:
        key = name.rpartition("}")[2].lower().replace("_", "").replace("-", "")
        if len(self) < _MAX_CACHED and len(name) < _MAX_CACHED:
            self[name] = key
        return key


_KEYS = _Keys()


class Fields:
    """The values of one element, whether they are attributes or the text of its children.

    Names match in any letter case and namespace. An empty value, or `null`, is absent. A value
    without a default is required. With `deep`, the values are the text of all descendants, and the
    first of a name counts. Inside `with fields:`, an `Error` gets the element's line.
    """

    __slots__ = ("_children", "_expected", "_rows", "_unread", "_values", "element")

    def __init__(self, element: Element, *, deep: bool = False) -> None:
        self.element = element
        self._children: dict[str, list[Element]] = {}
        self._rows: dict[str, list[Fields]] = {}
        self._values: dict[str, str] = {}
        self._expected: list[str] = []  # the rows asked for, and the values that it lacked
        values = self._values
        if deep:
            for child in element.iterdescendants():
                if (text := child.text) and (text := text.strip()) not in _ABSENT:
                    values.setdefault(_KEYS[child.tag], text)
        else:
            pairs = element.items()
            for child in element[:]:
                if (text := child.text) and not text.isspace() and not len(child):
                    pairs.append((child.tag, text))
                else:
                    self._children.setdefault(_KEYS[child.tag], []).append(child)
            for name, text in pairs:
                text = text.strip()
                if text not in _ABSENT and values.setdefault(_KEYS[name], text) != text:
                    written = name.rpartition("}")[2]
                    raise self.error(f"{written} is given twice, with different values")
        self._unread = set(values)

    def __contains__(self, name: str) -> bool:
        return _KEYS[name] in self._values or self._absent(name, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Error) and not str(error).startswith("line "):
            raise type(error)(*self.error(str(error)).args) from None

    @property
    def line(self) -> int:
        """Where the element stands in its document."""
        return line_of(self.element)

    def error(self, cause: str, name: str = "") -> InputError:
        """An error to raise, with the line of this element or of its value `name`."""
        named = (e for e in self.element.iterdescendants() if _KEYS[e.tag] == _KEYS[name])
        line = line_of(next(named, self.element))
        label = self._values.get("name") or self._values.get("id")
        subject = local_name(self.element) + (f" {label[:60]!r}" if label else "")
        return InputError(f"line {line}: {subject}: {cause}")

    def text(self, name: str, default: T = _REQUIRED) -> str | T:
        """A value on one line, without the white space around it."""
        if (key := _KEYS[name]) not in self._values:
            return self._absent(name, default)
        self._unread.discard(key)
        text = self._values[key]
        return text if text.isprintable() else _LINE_BREAK.sub(" ", text)

    def _absent(self, name: str, default: T) -> T:
        if default is _REQUIRED:
            self._refuse_typos(self._children)  # a row could have made the value needless
            raise self.error(f"{name} is missing")
        self._expected.append(name)
        return default

    def number(
        self, name: str, default: T = _REQUIRED, low: float = -math.inf, high: float = math.inf
    ) -> float | T:
        """A finite number from `low` to `high`."""
        if (key := _KEYS[name]) not in self._values:
            return self._absent(name, default)
        self._unread.discard(key)
        text = self._values[key]
        try:
            number = float(text)
        except ValueError:
            number = self._typed_number(name, text, high)
        if low < number < high:
            return number
        if not math.isfinite(number):
            raise self.error(f"{name} must be a finite number, not {text[:60]!r}", name)
        if not low <= number <= high:
            allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise self.error(f"{name} must be {allowed}, not {text[:60]}", name)
        return number

    def _typed_number(self, name: str, text: str, high: float) -> float:
        if text.endswith("%") and high != 1:
            raise self.error(f"{name} must be a number without a per cent sign", name)
        try:
            return read_number(text)
        except InputError as error:
            raise self.error(f"{name}: {error}", name) from None

    def count(self, name: str, default: T = _REQUIRED) -> int | T:
        """A whole number that is not negative."""
        if _KEYS[name] not in self._values:
            return self._absent(name, default)
        number = self.number(name, _REQUIRED, 0)
        if not number.is_integer():
            raise self.error(f"{name} must be a whole number, not {number:g}", name)
        return int(number)

    def flag(self, name: str, default: T = _REQUIRED) -> bool | T:
        """True or false."""
        return self.choice(name, _FLAGS, default)

    def choice(self, name: str, known: Mapping[str, Any], default: Any = _REQUIRED) -> Any:
        """The thing that a value names, from a mapping whose keys are casefolded."""
        if _KEYS[name] not in self._values:
            return self._absent(name, default)
        text: str = self.text(name)
        try:
            return known[text.casefold()]
        except KeyError:
            some = islice(known, MAX_CANDIDATES)
            raise self.error(str(unknown(name, text[:200], some)), name) from None

    def rows(self, name: str) -> list[Fields]:
        """The children of this name that have values or children of their own."""
        self._expected.append(name)
        if (key := _KEYS[name]) in self._children:
            rows = map(Fields, self._children.pop(key))
            self._rows[key] = [row for row in rows if row._values or row._children]
        return self._rows.get(key) or []

    def unread(self) -> dict[str, Fields]:
        """The values and rows that nobody has asked for, here or below: each name, and where."""
        found: dict[tuple[str, str], Fields] = {}
        rows = [self]
        for row in rows:
            if row._unread or row._children:
                for key in (*sorted(row._unread), *row._children):
                    if key in row._unread or any(len(e) or e.keys() for e in row._children[key]):
                        found.setdefault((_KEYS[row.element.tag], key), row)
            for children in row._rows.values():
                rows += children
        if not found:
            return {}
        spellings = {row: row._spellings() for row in set(found.values())}
        return {
            spellings[row][key]: row for (_, key), row in found.items() if key in spellings[row]
        }

    def foreign(self) -> dict[str, Fields]:
        """What is `unread`, once all has been read. A near miss of a known name is an error."""
        unread = self.unread()
        for row in islice(dict.fromkeys(unread.values()), _MAX_SPELL_CHECKS):
            row.refuse_misspelt()
        return unread

    def refuse_misspelt(self, *rows: str) -> None:
        """Refuse a name in this element that is nearly one of `rows`, or one already asked for."""
        for name in rows:
            self.rows(name)
        self._refuse_typos((*sorted(self._unread), *self._children))

    def _refuse_typos(self, keys: Iterable[str]) -> None:
        for key in islice(keys, _MAX_SPELL_CHECKS):
            for name in dict.fromkeys(self._expected):
                if is_near_miss(key, _KEYS[name]) and (written := self._spellings().get(key)):
                    written = written.rpartition("/")[2]
                    raise self.error(f"unknown name {written!r}. Did you mean {name!r}?", key)

    def refuse_unread(self, what: str) -> None:
        """Refuse whatever is `unread`."""
        for name, row in self.foreign().items():
            raise row.error(f"{name} is not part of {what}: check its spelling")

    def _spellings(self) -> dict[str, str]:
        """The names as written, without those of other vocabularies, such as `xsi:type`."""
        names = [name for name in self.element.attrib if name[0] != "{"]
        names += [local_name(child) for child in self.element]
        parent = "" if self.element.getparent() is None else f"{local_name(self.element)}/"
        return {_KEYS[name]: parent + name for name in names}


def listed(names: Iterable[str]) -> str:
    """Names for a note: the first few, and how many more there are."""
    every = list(names)
    more = f" and {len(every) - _MAX_LISTED:,} more" if len(every) > _MAX_LISTED else ""
    return ", ".join(name[:100] for name in every[:_MAX_LISTED]) + more


def left_out(names: Iterable[str]) -> list[str]:
    """The note on tables and fields that were not read, if there are any."""
    names = sorted(names)
    return [f"Left out, since the model has no use for them: {listed(names)}."] if names else []
