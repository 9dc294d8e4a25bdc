"""A server in a child process leaves nothing behind."""

import subprocess
import sys

import psutil

from tests.service.harness import ROOT, eventually, light_server, running

SLEEPER = """
import subprocess, sys
from mcts_server import Task, hookimpl
def warm(): subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
@hookimpl
def mcts_tasks(): return {"sleeper": Task(object, print, warm_up=warm)}
"""
OWNER = """
from tests.service.harness import light_server
with light_server():
    print(flush=True)
    input()
"""


def descendants(process):
    return [child.pid for child in psutil.Process(process.pid).children(recursive=True)]


def test_leaving_ends_all_that_the_server_started_and_deletes_its_log(tmp_path):
    (plugin := tmp_path / "sleeper.py").write_text(SLEEPER)
    with light_server(f"--plugin={plugin}", "--tasks=sleeper") as server:
        started = descendants(server.process)
    assert not server.log.parent.exists()
    eventually(lambda: not any(map(running, started)), seconds=10)


def test_a_server_ends_when_its_owner_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=ROOT, **pipes) as owner:
        owner.stdout.readline()
        started = descendants(owner)
        owner.kill()
    assert started
    eventually(lambda: not any(map(running, started)), seconds=10)
