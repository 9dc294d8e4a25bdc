"""Servers, simulators and waits that the tests of the service share."""

import json
import os
import queue
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import grpc
import psutil

from mcts_server import Turn
from mcts_server.service.launch import local_server
from mcts_server.service.messages import stubs
from mcts_server.v1.search_pb2 import SearchRequest

ROOT = Path(__file__).parents[2]
PLUGIN = str(Path(__file__).with_name("plugin.py"))
SCENARIO = ROOT / "examples/formats/jdafs.xml"
DUEL = ROOT / "examples/duels/report-example.json"
MCTS = [sys.executable, "-m", "mcts_server", "--plugin", PLUGIN]
TOKEN = "a-token-for-the-tests"


def light_server(*flags):
    """A server that starts quickly, since it loads no compiled code."""
    tasks = ["--tasks", "count", "--tasks", "fault", "--tasks", "echo"]
    return local_server("--plugin", PLUGIN, "--workers", "1", "--max-streams", "0", *tasks, *flags)


def mcts(*words, **environment):
    command = [*MCTS, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@contextmanager
def raw_stream(address, **start):
    """A stream driven by hand: a function that sends, and the responses."""
    outbox = queue.SimpleQueue()
    outbox.put(SearchRequest(start=start))
    with grpc.insecure_channel(address) as channel:
        responses = stubs(channel)["Search"](iter(outbox.get, None), timeout=60)
        try:
            yield outbox.put, responses
        finally:
            outbox.put(None)


def log_of(server):
    lines = server.log.read_text().splitlines(keepends=True)
    return [json.loads(line) for line in lines if line.endswith("\n")]


def eventually(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return value


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def logged(server, since=0, **fields):
    """The first entry of the log, from line `since` on, that has these fields."""

    def find():
        return next((e for e in log_of(server)[since:] if fields.items() <= e.items()), None)

    return eventually(find)


def timeless(result):
    return {key: value for key, value in result.items() if key != "seconds"}


class Walk:
    """Six steps on a line. It has no reseed, and actions of several JSON types."""

    def __init__(self, on_step=None):
        self.on_step, self.steps = on_step, 0

    def reset(self, seed):
        self.random, self.time, self.place = random.Random(seed), 0, 0
        return self.turn(0.0)

    def step(self, action):
        self.steps += 1
        if self.on_step:
            self.on_step(self.steps)
        self.time += 1
        self.place += {"stay": 0, ("go", 1): 1, 2: self.random.choice([-2, 3])}[action]
        return self.turn(-abs(self.place - 3) + self.random.random())

    def turn(self, reward):
        actions = ["stay", ("go", 1), 2] if self.time < 6 else []
        return Turn(actions, reward, {"place": self.place}, "stay" if self.time % 2 else None)


class ReseededWalk(Walk):
    discount = 0.9

    def reseed(self, seed):
        self.random.seed(seed)
