"""The server's log: on stderr, as JSON lines unless that is a terminal.

It never holds a token, or any text of a request. That rules out the messages of exceptions.
"""

import asyncio
import sys
import traceback
from typing import Any

import structlog

log = structlog.get_logger()
_GATHERING_SECONDS = 0.01


def configure_logging() -> None:
    """Set up this process's log."""
    renderer: Any = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(sort_keys=False, pad_event_to=10)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            renderer,
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )


class RequestLog:
    """A line for each call. They are written a few together, so that no reply waits for one."""

    def __init__(self) -> None:
        self._entries: list[dict[str, Any]] = []

    def add(self, entry: dict[str, Any]) -> None:
        if not self._entries:
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self.flush)
        self._entries.append(entry)

    def flush(self) -> None:
        entries, self._entries = self._entries, []
        for entry in entries:
            (log.error if entry["status"] == "INTERNAL" else log.info)("request", **entry)


def whereabouts(error: BaseException) -> list[str]:
    """The frames of a traceback, without the values in them."""
    frames = traceback.extract_tb(error.__traceback__)
    return [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
