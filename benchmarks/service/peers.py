"""What the service is measured against: a bare grpcio server in a process of its own."""

import marshal
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc

from mcts_server import Turn

EXAMPLES = Path(__file__).parents[2] / "examples"


class Drift:
    """A cheap simulator, 20 decisions deep."""

    def reset(self, seed):
        self.time = self.place = 0
        self.reseed(seed)
        return Turn((0, 1, 2), 0.0, 0)

    def reseed(self, seed):
        self.dice = seed % 2147483646 + 1

    def step(self, action):
        self.dice = self.dice * 16807 % 2147483647
        self.time += 1
        self.place += action - self.dice % 3
        return Turn((0, 1, 2) if self.time < 20 else (), -abs(self.place - 3.0), self.place)


def _serve(ports):
    def steps(requests, context):
        simulator = Drift()
        for name, argument in map(marshal.loads, requests):
            yield marshal.dumps(tuple(getattr(simulator, name)(argument) or ()))

    handlers = {
        "Empty": grpc.unary_unary_rpc_method_handler(lambda request, context: b""),
        "Steps": grpc.stream_stream_rpc_method_handler(steps),
    }
    server = grpc.server(
        ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("Bare", handlers)]
    )
    ports.put(server.add_insecure_port("127.0.0.1:0"))
    server.start()
    server.wait_for_termination(600)


@contextmanager
def bare_channel():
    """A channel to a server with `/Bare/Empty`, and `/Bare/Steps`, which steps a `Drift`."""
    context = multiprocessing.get_context("spawn")
    ports = context.Queue()
    process = context.Process(target=_serve, args=(ports,), daemon=True)
    process.start()
    try:
        with grpc.insecure_channel(f"127.0.0.1:{ports.get(timeout=60)}") as channel:
            yield channel
    finally:
        process.kill()


def seconds(work, *arguments, **keywords):
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def report(measure, figure, target=""):
    print(f"{measure:<58}{figure:>14}   {target and 'target: '}{target}".rstrip(), flush=True)
