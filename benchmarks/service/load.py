"""200 clients at once: `python -m benchmarks.service.load [REQUESTS]`.

A tenth of the requests are malformed and a tenth are cancelled. Every other answer is compared with
that of the same work in-process.
"""

import json
import multiprocessing
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.service.peers import EXAMPLES, Drift, report
from mcts_plugins.company import documents
from mcts_server import Document, Options, Replay, search
from mcts_server.service.launch import local_server
from mcts_server.service.messages import stubs
from mcts_server.tasks import load_task
from mcts_server.v1.allocate_pb2 import AllocateFiresRequest
from mcts_server.v1.decide_pb2 import DecideRequest

CLIENTS, SEEDS = 200, 50
TASKS = "decide", "allocate", "compare"
SCENARIO = (EXAMPLES / "scenarios/outpost.xml").read_bytes()
DUEL = (EXAMPLES / "duels/report-example.json").read_bytes()
COMPANY, ORDERS, HEIGHTS = (documents()[f] for f in ("company.xml", "flank.xml", "heights.asc"))
COMPARISON = {"courses": (COMPANY, ORDERS), "terrain": HEIGHTS, "episodes": 2}
DEAD = [(), ("R1",), ("B2",), ("R2", "R3")]
MIX = ["decide"] * 8 + ["allocate"] * 6 + ["compare", "search"] + ["malformed", "cancelled"] * 2


def expected_answers():
    (decide, allocate, compare), answers = map(load_task, TASKS), {}
    for seed in range(SEEDS):
        options = Options(iterations=30, seed=seed)
        request = decide.request(Document("", SCENARIO), options=options, replications=10)
        result = decide.run(request, None)
        answers["decide", seed] = result["orders_xml"], result["value"]
        request = allocate.request(Document("", DUEL), DEAD[seed % len(DEAD)])
        answers["allocate", seed] = allocate.run(request, None)["value"]
        request = compare.request(**COMPARISON, options=Options(seed=seed))
        answers["compare", seed] = compare.run(request, None)["courses"]
        answers["search", seed] = search(Replay(Drift(), seed), iterations=12, seed=seed)
        answers["malformed", seed] = grpc.StatusCode.INVALID_ARGUMENT
        answers["cancelled", seed] = grpc.StatusCode.CANCELLED
    return answers


def ask(client, rpcs, kind, seed):
    scenario, options = {"data": SCENARIO}, {"iterations": 30, "seed": seed}
    if kind == "search":
        return client.search(Replay(Drift(), seed), iterations=12, seed=seed, timeout=120)
    if kind == "compare":
        return client.run("compare", **COMPARISON, seed=seed, timeout=120)["courses"]
    if kind == "allocate":
        request = AllocateFiresRequest(file={"data": DUEL}, dead=DEAD[seed % len(DEAD)])
        return rpcs["AllocateFires"](request, timeout=120).value
    if kind == "decide":
        request = DecideRequest(scenario=scenario, options=options, replications=10)
        answer = rpcs["Decide"](request, timeout=120)
        return answer.orders_xml, answer.value
    if kind == "malformed":
        request = DecideRequest(scenario={"data": SCENARIO[: 20 * seed]})
        return rpcs["Decide"].future(request, timeout=120).code()
    call = rpcs["Decide"].future(DecideRequest(scenario=scenario, options={"seconds": 60}))
    time.sleep(0.4 * seed / SEEDS)  # most are still in the queue, and some are running
    call.cancel()
    return call.code()


def probe(address, stop, results):
    """Health checks from another process, which the clients' threads cannot hold up."""
    waits = []
    with grpc.insecure_channel(address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        check(health_pb2.HealthCheckRequest())
        results.put("ready")
        while not stop.wait(0.05) and len(waits) < 20_000:
            started = time.perf_counter()
            assert check(health_pb2.HealthCheckRequest()).status == 1
            waits.append(time.perf_counter() - started)
    results.put(sorted(waits))


def mebibytes(server):
    front = psutil.Process(server.process.pid)
    return sum(process.memory_info().rss for process in (front, *front.children())) / 2**20


def main(requests=8_000):
    answers, context = expected_answers(), multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        server = stack.enter_context(local_server(*(f"--tasks={task}" for task in TASKS)))
        own_connection = [("grpc.use_local_subchannel_pool", 1)]
        channels = [grpc.insecure_channel(server.address, own_connection) for _ in range(CLIENTS)]
        rpcs = [stubs(stack.enter_context(channel)) for channel in channels]
        client = stack.enter_context(server.client())

        def run(total):
            def one_client(number):
                dice = random.Random(number)
                kinds = [MIX[(number + n) % len(MIX)] for n in range(total // CLIENTS)]
                asked = [(kind, dice.randrange(SEEDS)) for kind in dice.sample(kinds, len(kinds))]
                return [ask(client, rpcs[number], *each) == answers[each] for each in asked]

            with ThreadPoolExecutor(CLIENTS) as pool:
                return Counter(r for rights in pool.map(one_client, range(CLIENTS)) for r in rights)

        run(2000)
        stop, results, before = context.Event(), context.Queue(), mebibytes(server)
        context.Process(target=probe, args=(server.address, stop, results), daemon=True).start()
        results.get(timeout=60)
        started = time.perf_counter()
        rights = run(requests)
        elapsed = time.perf_counter() - started
        stop.set()
        waits, after = results.get(timeout=60), mebibytes(server)
        levels = Counter(json.loads(line)["level"] for line in server.log.read_text().splitlines())
    report("Right answers or statuses", f"{rights[True]:,}", f"{rights.total():,}")
    report("Requests a second", f"{rights.total() / elapsed:,.0f}")
    report("Errors and warnings in the log", f"{levels.total() - levels['info']}", "0")
    report(f"Slowest of {len(waits):,} health checks", f"{waits[-1] * 1000:.0f} ms", "100 ms")
    report(
        f"Memory, from {before:.0f} MiB after warm-up", f"{after / before - 1:+.1%}", "within 10%"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
