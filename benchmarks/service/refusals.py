"""How quickly a server refuses what is past its limits: `python -m benchmarks.service.refusals`.

Each of the server's processes is held to 1 GiB of address space.
"""

import resource
import time

import grpc
import psutil

from benchmarks.service.peers import EXAMPLES, report
from mcts_server import limits
from mcts_server.service.launch import local_server
from mcts_server.service.messages import stubs
from mcts_server.v1.decide_pb2 import DecideRequest

SCENARIO = (EXAMPLES / "formats/jdafs.xml").read_bytes()
CASES = {
    "A DOCTYPE": b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "Nesting 100,000 deep": b"<a>" * 100_000 + b"</a>" * 100_000,
    'qty="1000000000"': SCENARIO.replace(b'qty="2"', b'qty="1000000000"'),
    "A scenario over the limit": SCENARIO.ljust(limits.SCENARIO_BYTES + 1),
    "A message over the limit": SCENARIO.ljust(limits.REQUEST_BYTES + 1),
}
GRIDS = {
    "Heights that claim 10¹⁰ cells": b"ncols 100000\nnrows 100000\nxllcorner 0\nyllcorner 0\n"
    b"cellsize 1\n1 2 3",
    "Heights over the limit": b"ncols".ljust(limits.TERRAIN_BYTES + 1),
}
REQUESTS = (
    {name: {"scenario": {"data": data}} for name, data in CASES.items()}
    | {name: {"terrain": {"data": data}} for name, data in GRIDS.items()}
    | {"An ordinary scenario, afterwards": {}}
)


def main():
    flags = ("--workers=1", "--tasks=decide", "--max-streams=0")
    with local_server(*flags) as server, grpc.insecure_channel(server.address) as channel:
        front = psutil.Process(server.process.pid)
        for process in front, *front.children():
            process.rlimit(resource.RLIMIT_AS, (2**30, 2**30))
        for name, fields in REQUESTS.items():
            usual = {"scenario": {"data": SCENARIO}, "options": {"iterations": 100}}
            request = DecideRequest(**usual | fields)
            started = time.perf_counter()
            code = stubs(channel)["Decide"].future(request, timeout=30).code()
            report(
                f"{name}: {code.name}", f"{(time.perf_counter() - started) * 1000:.0f} ms", "1 s"
            )


if __name__ == "__main__":
    main()
