"""Showing users' text, so that no control character in a name acts on whatever displays it."""

import re
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.console import Console

# Controls but for tab and line feed, those that reorder text, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""The text with each control character spelt out, as `\x1b`. For terminals, tables, pages."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def echo(text: object = "", *, err: bool = False) -> None:
    """Print a line, to stderr if `err`."""
    click.echo(printable(str(text)), err=err)


def console(**settings: Any) -> "Console":
    """A rich console that shows every `str`, in a table too, as printable text with no markup."""
    from rich.console import Console

    class PlainConsole(Console):
        def render_str(self, text: str, **style: Any) -> Any:
            return super().render_str(printable(text), **style)

    return PlainConsole(markup=False, emoji=False, highlight=False, **settings)
