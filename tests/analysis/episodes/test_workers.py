"""One study, on real processes and a real cluster, some of which are killed."""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from mcts_server import Error
from mcts_server.analysis import compare_courses, play, run_study
from mcts_server.registry import registry

# An episode sleeps, so that there is time to share the work out and little to compute.
STUDY = """
simulator = "bet"
policies = ["safe", "bold"]
precision = 0.15
set.pause = {pause}
vary.noise = [0.5, 1, 2]
"""


@pytest.fixture
def expected(study_file, tmp_path):
    """The results on one worker. The pause is no column of theirs, and changes no number."""
    run_study(study_file(STUDY.format(pause=0)), tmp_path / "one")
    return (tmp_path / "one" / "results.csv").read_bytes()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_study_on_two_workers_resumes_to_the_same_bytes(expected, study_file, toys):
    file = study_file(STUDY.format(pause=0.004))
    out = file.with_name("two")
    words = ["study", file, "--out", out, "--workers", "2", "--plugin", toys]
    with subprocess.Popen([sys.executable, "-m", "mcts_server", *words]) as study:
        try:
            wait_until(lambda: len(psutil.Process(study.pid).children()) == 2)
            children = psutil.Process(study.pid).children()
        finally:
            study.kill()
    wait_until(lambda: all(map(is_gone, children)))
    assert not (out / "results.csv").exists()
    run_study(file, out, workers=2)
    assert (out / "results.csv").read_bytes() == expected


PID = """
import os, time
from mcts_server import hookimpl

class Where:
    def initial_state(self, rng): return 1
    def actions(self, state): return [0] * state
    def step(self, state, action, rng):
        time.sleep(0.01)
        return 0, {reward} * float(os.getpid() != {pid})

@hookimpl
def mcts_simulators(): return {{"where": Where}}
"""


def load_where(folder, reward):
    """A simulator that pays `reward` in any other process, from a file that is then changed."""
    (folder / "where.py").write_text(PID.format(reward=reward, pid=os.getpid()))
    registry.cache_clear()
    registry().load_file(folder / "where.py")


def test_a_long_run_is_shared_with_a_worker_that_loads_the_plugin(tmp_path):
    load_where(tmp_path, 1)
    faster = lambda p: p.done > 100 * p.seconds + 20  # noqa: E731  than one process can be
    assert 0 < play("where", "random", episodes=6000, workers=2, watch=faster).mean < 1


def test_dask_gives_the_same_bytes_although_a_worker_is_killed(expected, study_file, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local["worker_dashboard_address"] = "127.0.0.1:0"
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=tmp_path, silence_logs=50, **local
    )
    with cluster:
        address, file = cluster.scheduler_address, study_file(STUDY.format(pause=0.001))
        run_study(file, tmp_path / "calm", scheduler=address)
        victims = [psutil.Process(cluster.workers[0].pid)]

        def kill_once(progress):
            if progress.done > 500 and victims:
                victims.pop().kill()

        run_study(file, tmp_path / "killed", scheduler=address, watch=kill_once)
        assert not victims
        files = "examples/scenarios/outpost.xml", "examples/studies/fall-back.xml"
        here, there = (
            compare_courses(files, episodes=9, seed=1, scheduler=s) for s in (None, address)
        )
        assert there.json() == here.json()
        assert there.courses[1].runs.kills == here.courses[1].runs.kills
        for reward in 1, 20:  # workers that outlive a plugin file take up its new content
            load_where(tmp_path, reward)
            assert play("where", "random", episodes=5, scheduler=address).mean == reward
    for name in "calm", "killed":
        assert (tmp_path / name / "results.csv").read_bytes() == expected


def test_a_missing_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("mcts_server.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(Error, match=f"no Dask scheduler answers at {address}"):
            play("bet", "safe", scheduler=address)
