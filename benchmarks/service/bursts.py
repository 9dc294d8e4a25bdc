"""The front process's memory under large requests: `python -m benchmarks.service.bursts`."""

import time
from collections import Counter
from contextlib import ExitStack

import grpc
import psutil

from benchmarks.service.peers import EXAMPLES, report
from mcts_server.service.launch import local_server
from mcts_server.service.messages import SERVICE
from mcts_server.v1.decide_pb2 import DecideRequest

SCENARIO = (EXAMPLES / "formats/jdafs.xml").read_bytes()
BURSTS = [(120, 20, 1), (120, 20, 120), (40, 60, 40)]  # requests, megabytes of each, connections


def burst(server, count, megabytes, connections):
    """The statuses, and the front process's greatest memory. The worker is busy at first."""
    padding = (b"<!--" + b" " * 999_993 + b"-->") * megabytes
    large = DecideRequest(scenario={"data": SCENARIO + padding}, options={"iterations": 10})
    slow = DecideRequest(scenario={"data": SCENARIO}, options={"seconds": 3})
    front, data, peak = psutil.Process(server.process.pid), large.SerializeToString(), 0
    with ExitStack() as stack:
        apart = [("grpc.use_local_subchannel_pool", 1)]
        channels = [grpc.insecure_channel(server.address, apart) for _ in range(connections)]
        rpcs = [
            stack.enter_context(c).unary_unary(f"/{SERVICE.full_name}/Decide") for c in channels
        ]
        first = rpcs[0].future(slow.SerializeToString())
        calls = [rpcs[n % connections].future(data) for n in range(count)]
        while not all(call.done() for call in (first, *calls)):
            peak = max(peak, front.memory_info().rss)
            time.sleep(0.005)
        return Counter(call.code().name for call in calls), peak


def main():
    with local_server("--workers=1", "--tasks=decide", "--max-streams=0") as server:
        for count, megabytes, connections in BURSTS:
            codes, peak = burst(server, count, megabytes, connections)
            time.sleep(0.5)
            after = psutil.Process(server.process.pid).memory_info().rss
            print(f"{count} requests of {megabytes} MB on {connections} connections: {dict(codes)}")
            report("  The front process at its largest", f"{peak / 2**20:,.0f} MiB")
            report("  Afterwards", f"{after / 2**20:,.0f} MiB")


if __name__ == "__main__":
    main()
