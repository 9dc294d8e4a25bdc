"""Tells a command that it is waiting for the compiler. Importing it does not import numba."""

from collections.abc import Callable

compile_listeners: list[Callable[[], None]] = []
"""Each is called whenever a function has to be compiled."""
