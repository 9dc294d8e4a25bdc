"""The shop as a command, and in this process."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from mcts_server import Turn
from tests.lending.programs import shop

both_ways = pytest.mark.parametrize("batch", [False, True], ids=["lines", "batch"])


def command(**settings):
    words = [f"{key}={value}" for key, value in settings.items()]
    return shlex.join([sys.executable, "-IS", Path(shop.__file__).as_posix(), *words])


class Shop(shop.Shop):
    def turn(self, *facts):
        return Turn(**super().turn(*facts))


def running(text):
    """The commands of the live processes that mention this."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [word for word in process.cmdline() if str(text) in word]
    return found
