"""The server's log: on stderr, as JSON lines unless that is a terminal.

It never holds a token, or any text of a request. That rules out the messages of exceptions.
"""

import sys
import traceback
from typing import Any

import structlog

log = structlog.get_logger()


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


def whereabouts(error: BaseException) -> list[str]:
    """The frames of a traceback, without the values in them."""
    frames = traceback.extract_tb(error.__traceback__)
    return [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
