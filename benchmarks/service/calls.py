"""The cost of a call, and the use of cores: `python -m benchmarks.service.calls`."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median

import grpc

from benchmarks.service.peers import EXAMPLES, bare_channel, report, seconds
from mcts_server import Document, Options
from mcts_server.service.launch import local_server
from mcts_server.service.messages import stubs
from mcts_server.tasks import load_task
from mcts_server.v1.decide_pb2 import DecideRequest

OUTPOST = EXAMPLES / "scenarios/outpost.xml"
TINY = """<DAFSScenario stopTime="60" time="{}"><Side name="Blue"/><Side name="Red"/>
<PlatformType name="Squad" value="1"/>
<MunitionType munition="Rifle" minRange="0" maxRange="500" load="20" period="4"/>
<LinearKillProbability munitionType="Rifle" platformType="Squad" minRange="0" maxRange="500"
  minRangePK="0.2" maxRangePK="0.05"/>
<Mover name="A" type="Squad" affiliation="Blue" xLoc="0" yLoc="0"><Munition type="Rifle"/></Mover>
<Mover name="B" type="Squad" affiliation="Red" xLoc="0" yLoc="300" detected="true">
<Munition type="Rifle"/></Mover></DAFSScenario>"""


@contextmanager
def decider(cores):
    """The Decide RPC of a server that is confined to some cores, with a worker for each."""
    allowed = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        flags = (f"--workers={cores}", "--tasks=decide", "--max-streams=0")
        server = stack.enter_context(local_server(*flags))
        os.sched_setaffinity(0, allowed)
        yield stubs(stack.enter_context(grpc.insecure_channel(server.address)))["Decide"], server


def tiny(decide):
    task, rounds = load_task("decide"), []
    with bare_channel() as channel:
        empty = channel.unary_unary("/Bare/Empty")
        for number in range(7):  # no two scenarios are the same, so no cache can help
            texts = [TINY.format((200 * number + n) / 100).encode() for n in range(200)]
            options = {"iterations": 10, "seed": 1}
            remote = [
                DecideRequest(scenario={"data": t}, options=options, replications=0) for t in texts
            ]
            local = [
                task.request(Document("", t), options=Options(**options), replications=0)
                for t in texts
            ]
            rounds.append(
                (
                    median(seconds(empty, b"") for _ in texts),
                    median(seconds(decide, request) for request in remote),
                    median(seconds(task.run, request, None) for request in local),
                )
            )
    empty, remote, local = map(median, zip(*rounds, strict=True))
    report("An empty grpcio call", f"{empty * 1e6:,.0f} µs")
    report("A tiny Decide (1 v 1, 10 iterations)", f"{remote * 1e6:,.0f} µs")
    report("The same work in-process", f"{local * 1e6:,.0f} µs")
    report("Tiny Decide / empty call", f"{remote / empty:.1f}×", "at most 3×")


def throughput(decide, count):
    requests = [
        DecideRequest(scenario={"data": OUTPOST.read_bytes()}, options={"seed": seed})
        for seed in range(count)
    ]
    with ThreadPoolExecutor(8) as pool:
        return count / seconds(lambda: list(pool.map(decide, requests)))


def cancellation(decide):
    """From a cancel to the answer of the next call, on a server with one worker."""
    endless = DecideRequest(scenario={"data": OUTPOST.read_bytes()}, options={"seconds": 10})
    quick = DecideRequest(scenario=endless.scenario, options={"iterations": 1}, replications=0)
    waits = []
    for number in range(10):
        call = decide.future(endless)
        time.sleep(0.1 + 0.003 * number)
        call.cancel()
        waits.append(seconds(decide, quick))
    report("Work stops after a cancel, worst of 10", f"{max(waits) * 1000:.0f} ms", "100 ms")


def commands(address):
    def once(*words, **environment):
        line = [sys.executable, "-m", "mcts_server", *words]
        return seconds(
            subprocess.run, line, check=True, capture_output=True, env=os.environ | environment
        )

    def best(*words):
        return f"{min(once(*words) for _ in range(3)):.2f} s"

    report("mcts --help", best("--help"))
    report("mcts decide outpost.xml", best("decide", OUTPOST))
    report("The same with --server", best("decide", OUTPOST, "--server", address))
    with tempfile.TemporaryDirectory() as empty:
        first = once("decide", OUTPOST, NUMBA_CACHE_DIR=empty)
    report("The same with nothing compiled", f"{first:.1f} s")


def main():
    with decider(1) as (on_one, _), decider(2) as (on_two, server):
        tiny(on_two)
        rates = [(throughput(on_one, 12), throughput(on_two, 24)) for _ in range(3)]
        one, two = map(median, zip(*rates, strict=True))
        report(
            f"Decides a second, two cores / one ({two:.1f} / {one:.1f})",
            f"{two / one:.2f}×",
            "1.8×",
        )
        cancellation(on_one)
        commands(server.address)


if __name__ == "__main__":
    main()
