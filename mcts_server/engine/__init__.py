"""The search: tree, selection rules and drivers. It knows no domain."""

from collections.abc import Callable

compile_listeners: list[Callable[[], None]] = []
"""Each is called whenever a function has to be compiled, so that a command can say why it waits."""
