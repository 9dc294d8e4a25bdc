"""Parses a stranger's XML within the limits."""

from __future__ import annotations

import re
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from mcts_server import limits
from mcts_server.errors import InputError, LimitError

if TYPE_CHECKING:
    from lxml.etree import XMLParser, XMLSyntaxError
    from lxml.etree import _Element as Element

_CHUNK = 2048
# The start of a document in UTF-8, up to whatever follows its declaration.
_UTF8 = re.compile(
    rb"(?:\xef\xbb\xbf)?"
    rb"(?:<\?xml\s+version=.1\.0.(?:\s+encoding=.(?i:utf-8).)?(?:\s+standalone=.\w+.)?\s*\?>)?"
    rb"\s*<([\w!])[^\0]"
)
# The control characters that XML allows, but for white space; and those that reorder text.
_CONTROL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_THREAD = threading.local()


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
    if _has_more_nodes(data, limits.XML_NODES):
        raise LimitError(f"more than the limit of {limits.XML_NODES:,} elements and attributes")
    try:
        if not (opening := _UTF8.match(data)) or opening[1] == b"!":  # else the root comes first
            prolog = etree.XMLParser(target=_Prolog(), resolve_entities=False)
            with suppress(_RootReached):
                for start in range(0, len(data), _CHUNK):
                    prolog.feed(data[start : start + _CHUNK])
        return etree.fromstring(data, _parser())
    except etree.XMLSyntaxError as error:
        raise _syntax_error(error, data) from None


def _parser() -> XMLParser:
    """This thread's parser. Making one takes as long as parsing a small document."""
    if not hasattr(_THREAD, "parser"):
        from lxml import etree

        _THREAD.parser = etree.XMLParser(
            resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False
        )
    return _THREAD.parser


def blank_controls(root: Element, data: bytes) -> bool:
    """Turn each control character in the document into a space, and say whether there was one."""
    from lxml import etree

    if _UTF8.match(data) and not any(byte in data for byte in b"&\x7f\xc2\xe2"):  # how they start
        return False
    if not _CONTROL.search(etree.tostring(root, encoding=str)):
        return False
    for element in root.iter():
        element.text = element.text and _CONTROL.sub(" ", element.text)
        for name, value in element.items():
            element.set(name, _CONTROL.sub(" ", value))
    return True


def _has_more_nodes(data: bytes, limit: int) -> bool:
    """Whether parsing might make more elements and attributes than this."""
    if len(data) <= 3 * limit:  # each takes at least four bytes
        return False
    return data.count(b"<") - data.count(b"</") + data.count(b"=") > limit


def _syntax_error(error: XMLSyntaxError, data: bytes) -> InputError:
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
