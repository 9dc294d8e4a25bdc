"""What lending a program costs: `python -m benchmarks.lending.programs`. It needs a C compiler."""

import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.lending.gains import ROOT
from mcts_server import Program, Replay, search

RUNS, ROUNDS = 100, 30
JOB = b'{"actions": [0, 0, 1], "reseed": 5, "reseed_at": 2, "seed": 7}\n'


def seconds(work):
    """By the clock; and of processor time, here and in the programs that have ended."""

    def now():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        used = time.process_time() + children.ru_utime + children.ru_stime
        return np.array([time.perf_counter(), used])

    started = now()
    work()
    return now() - started


def main(repair):
    def decide(program):
        return search(Replay(program, 7, [0, 0]), iterations=RUNS, seed=1)

    def launch_alone():
        for _ in range(launches):
            subprocess.run(repair, input=JOB, stdout=subprocess.PIPE, check=True)

    with Program(repair, batch=True) as batch:
        with patch("subprocess.Popen", wraps=subprocess.Popen) as started:
            decide(batch)
        launches = started.call_count
        print(f"{launches} launches for a first decision of {RUNS} runs")
        with patch("subprocess.Popen", wraps=subprocess.Popen) as started:
            decide(batch)
        launches = started.call_count
        rounds = [(seconds(lambda: decide(batch)), seconds(launch_alone)) for _ in range(ROUNDS)]
        for name, summary in ("median", np.median), ("quickest", np.min):
            ours, bare = summary(rounds, 0) * 1e3 / launches
            for kind, launch, added in zip(("clock", "processor"), bare, ours - bare, strict=True):
                print(f"{name} round, {kind}: a launch takes {launch:.2f} ms; we add {added:.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        program = Path(folder, "repair")
        subprocess.run(["cc", "-O2", "-o", program, ROOT / "examples/program/repair.c"], check=True)
        main(program)
