"""Lent simulators that go wrong."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.lending.models import Counter

TIMED = {"seconds": 1, "stop_early": False}


class Faulty(Counter):
    """It starts a process, and notes that and its own closing. Its 100th future has the fault."""

    def __init__(self, folder, fault):
        super().__init__(3)
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        self.note, self.fault, self.futures = folder / f"{child.pid}.started", fault, 0
        self.note.touch()
        if fault == "exit at once":
            sys.exit("no licence")

    def reseed(self, seed):
        super().reseed(seed)
        self.futures += 1
        if self.futures == 100:
            {"hang": time.sleep, "crash": os._exit, "exit": sys.exit}[self.fault](60)

    def close(self):
        self.note.with_suffix(".closed").touch()


def closed_and_running(folder):
    """How many `Faulty` models were closed, and how many of their processes are left."""
    running = 0
    for note in folder.glob("*.started"):
        with suppress(psutil.NoSuchProcess):
            child, end = psutil.Process(int(note.stem)), time.monotonic() + 5
            while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < end:
                time.sleep(0.01)
            running += child.status() != psutil.STATUS_ZOMBIE
    return len(list(folder.glob("*.closed"))), running


class Unmatchable(Counter):
    """It cannot reseed, and no two seeds look alike."""

    reseed = None

    def reset(self, seed):
        time.sleep(0.01)
        return super().reset(seed)._replace(observation=seed)
