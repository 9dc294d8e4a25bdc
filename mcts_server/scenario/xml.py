"""Parses a stranger's XML within the limits, and writes the plain form of orders."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mcts_server import limits
from mcts_server.errors import InputError, LimitError
from mcts_server.scenario.orders import BASIC_KINDS

if TYPE_CHECKING:
    from lxml.etree import XMLSyntaxError
    from lxml.etree import _Element as Element

    from mcts_server.scenario.orders import Order
    from mcts_server.scenario.types import Scenario

_CHUNK = 2048


class _RootReached(Exception):
    pass


class _Prolog:
    """A parser target that stops at a DOCTYPE, before any of it is read, or else at the root."""

    def doctype(self, *_: object) -> None:
        raise InputError("a DOCTYPE is not accepted: remove it, and spell out its entities")

    def start(self, *_: object) -> None:
        raise _RootReached

    def close(self) -> None:
        pass


def parse(data: bytes, limit: int) -> Element:
    """The root of a document of at most `limit` bytes, without its comments."""
    from lxml import etree

    if len(data) > limit:
        raise LimitError(f"larger than the limit of {limit:,} bytes")
    if b"<" not in data:
        raise InputError("line 1: this is not XML" if data.strip() else "the file is empty")
    if len(data) > limits.XML_NODES and _nodes(data) > limits.XML_NODES:
        raise LimitError(f"more than the limit of {limits.XML_NODES:,} elements and attributes")
    try:
        prolog = etree.XMLParser(target=_Prolog(), resolve_entities=False)
        with suppress(_RootReached):
            for start in range(0, len(data), _CHUNK):
                prolog.feed(data[start : start + _CHUNK])
        parser = etree.XMLParser(
            resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False
        )
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _explained(error, data) from None


def _nodes(data: bytes) -> int:
    """No fewer than the elements and attributes that parsing would make."""
    return data.count(b"<") - data.count(b"</") + data.count(b"=")


def _explained(error: XMLSyntaxError, data: bytes) -> InputError:
    cause = " ".join(error.msg.rpartition(", line ")[0].split()) or error.msg
    place = f"line {error.lineno or 1}"
    if "Excessive depth" in cause:
        return LimitError(f"{place}: nested deeper than the limit of {limits.XML_DEPTH} elements")
    if b"utf-16" in data[:60].lower():
        cause = "it declares the encoding UTF-16, but is not saved in it. Declare UTF-8"
    elif "encod" in cause.lower():
        cause += '. Save it as UTF-8, or name its encoding: <?xml version="1.0" encoding="..."?>'
    elif "declaration allowed only" in cause:
        cause += ". Remove whatever stands before <?xml, even a blank line"
    elif "entity" in cause.lower():
        cause += ". Write & as &amp;"
    return InputError(f"{place}: malformed XML: {cause}")


def local_name(element: Element) -> str:
    """An element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def line_of(element: Element) -> int:
    """The line on which an element's start tag ends."""
    line = element.sourceline or 1
    # Past 16 bits, libxml2 answers with the last line of the text that follows the tag.
    return line if line < 2**16 else line - (element.text or element.tail or "").count("\n")


def plain_orders(scenario: Scenario, orders: Sequence[Order]) -> Element:
    """`<Orders><Order unit="..." target="..." weapon="..."/></Orders>`: an adapter's `write`."""
    from lxml import etree

    root = etree.Element("Orders")
    for order in orders:
        values = order._asdict()
        types = values.pop("types") or ()
        if order.kind in BASIC_KINDS:
            del values["kind"]  # the target says which
        element = etree.SubElement(
            root, "Order", {name: str(value) for name, value in values.items() if value is not None}
        )
        for name in types:
            etree.SubElement(element, "Target", type=name)
    return root
