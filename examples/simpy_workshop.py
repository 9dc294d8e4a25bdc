"""Searches a SimPy model, which cannot be copied, by replaying it from its seed.

python simpy_workshop.py                    # in this process
python simpy_workshop.py 127.0.0.1:50051    # through `mcts serve`, with the same result
"""

import sys
from random import Random

import simpy

import mcts_server
from mcts_server import Replay, Turn

# Worth for each hour in service, mean hours to a fault, and mean hours to repair.
KINDS = {"truck": (1, 20, 3.0), "carrier": (3, 12, 2.0), "radar": (5, 10, 1.0)}
SHIFT = 12


class Workshop:
    """One crew repairs a fleet. Which vehicle should it take next? The script takes the oldest."""

    def run(self, seed, decider):
        self.env, self.rng = simpy.Environment(), Random(seed)
        self.queue = ["truck", "carrier", "truck", "radar"]
        self.serving = {}  # the process of each vehicle in service -> its kind
        self.earned = self.counted_to = 0.0
        self.fault = self.env.event()
        for kind in KINDS:
            self.enter_service(kind)
        self.env.process(self.crew(decider))
        self.stopped = self.env.event()
        self.env.run(until=self.stopped | self.env.timeout(SHIFT))
        return self.collect()

    def stop(self):
        if not self.stopped.triggered:
            self.stopped.succeed()

    def reseed(self, seed):
        """The next fault of each vehicle is already on the event list, so it is drawn again too."""
        self.rng = Random(seed)
        for process in self.serving:
            process.interrupt()

    def crew(self, decider):
        while True:
            if not self.queue:
                self.fault = self.env.event()
                yield self.fault
            seen = {"hour": int(self.env.now), "queue": sorted(self.queue)}
            turn = Turn(sorted(set(self.queue)), self.collect(), seen, default=self.queue[0])
            kind = decider.choose(turn)
            self.queue.remove(kind)
            yield self.env.timeout(self.rng.uniform(0.5, 1.5) * KINDS[kind][2])
            self.enter_service(kind)

    def enter_service(self, kind):
        self.count()
        self.serving[self.env.process(self.serve(kind))] = kind

    def serve(self, kind):
        while True:
            try:
                yield self.env.timeout(self.rng.expovariate(1 / KINDS[kind][1]))
                break
            except simpy.Interrupt:
                continue  # an exponential time has no memory, so a fresh draw is as good
        self.count()
        self.queue.append(self.serving.pop(self.env.active_process))
        if not self.fault.triggered:
            self.fault.succeed()

    def count(self):
        worth = sum(KINDS[kind][0] for kind in self.serving.values())
        self.earned += worth * (self.env.now - self.counted_to)
        self.counted_to = self.env.now

    def collect(self):
        """The reward since the last decision."""
        self.count()
        earned, self.earned = self.earned, 0.0
        return earned


def main(server=None):
    search = mcts_server.Client(server).search if server else mcts_server.search
    decision = search(Replay(Workshop(), seed=7), iterations=500, seed=1)
    print(f"Repair the {decision.action} first.")
    for option in decision.options:
        print(f"  {option.action:8}{option.visits:4} runs, worth {option.mean:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
