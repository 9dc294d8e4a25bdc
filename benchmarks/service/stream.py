"""The rate of a search over the stream: `python -m benchmarks.service.stream`."""

import hashlib
import marshal
from queue import SimpleQueue
from statistics import median

from benchmarks.service.peers import Drift, bare_channel, report, seconds
from mcts_server import Replay, Turn, search
from mcts_server.service.launch import local_server


class StepByStep:
    """A `Drift` in another process, with a round trip on an open stream for each step."""

    def __init__(self, channel):
        self.outbox = SimpleQueue()
        self.replies = channel.stream_stream("/Bare/Steps")(iter(self.outbox.get, None))

    def ask(self, name, argument):
        self.outbox.put(marshal.dumps((name, argument)))
        return marshal.loads(next(self.replies))

    def reset(self, seed):
        return Turn(*self.ask("reset", seed))

    def step(self, action):
        return Turn(*self.ask("step", action))

    def reseed(self, seed):
        self.ask("reseed", seed)


class Costly(Drift):
    """Each run spends 10 ms of processor time in native code, as a wrapped model would."""

    rounds = int(
        20_000
        * 0.01
        / min(seconds(hashlib.pbkdf2_hmac, "sha256", b"", b"", 20_000) for _ in range(9))
    )

    def reset(self, seed):
        hashlib.pbkdf2_hmac("sha256", b"", b"", self.rounds)
        return super().reset(seed)


def rate(searcher, here, iterations):
    return iterations / seconds(searcher, here, iterations=iterations, seed=1)


def main():
    flags = ("--workers=1", "--tasks=allocate")
    with local_server(*flags) as server, server.client() as client, bare_channel() as channel:
        here, stepped = Replay(Drift(), 1), StepByStep(channel)
        one, two = Replay(Costly(), 1), Replay(Costly(), 1, copies=[Costly()])
        search(here, iterations=10)
        rounds = [
            (
                rate(search, here, 10_000),
                rate(client.search, here, 10_000),
                rate(search, Replay(stepped, 1), 60),
                rate(client.search, one, 120),
                rate(client.search, two, 240),
            )
            for _ in range(3)
        ]
        stepped.outbox.put(None)
    local, remote, stepwise, one, two = map(median, zip(*rounds, strict=True))
    report("In-process, iterations a second", f"{local:,.0f}")
    report("Over the stream", f"{remote:,.0f}")
    report("With a round trip for each step", f"{stepwise:,.0f}")
    report("Stream / round trip for each step", f"{remote / stepwise:.1f}×")
    report("Stream / in-process", f"{remote / local:.2f}×")
    report(f"Two copies / one, at 10 ms a run ({two:.0f} / {one:.0f})", f"{two / one:.2f}×")


if __name__ == "__main__":
    main()
