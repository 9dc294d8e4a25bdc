"""A dispatcher in plain Python, with snapshots: one fast server, and two slow ones."""

from random import Random

from mcts_server import Turn

ARRIVALS, RATES = 4.0, (5.0, 1.0, 1.0)


class Queues:
    """The script joins the shortest queue. The cost is the hours that customers spend here."""

    def __init__(self, customers: int = 48, busywork: int = 0) -> None:
        self.customers, self.busywork = customers, busywork

    def reset(self, seed: int) -> Turn:
        self.queues, self.left, self.now = [0, 0, 0], self.customers, 0.0
        self.reseed(seed)
        return self.turn(0.0)

    def step(self, server: int) -> Turn:
        """Each server's clock ticks whether or not it is busy, so rivals meet the same ticks."""
        self.queues[server] += 1
        self.left -= 1
        cost, rng = 0.0, self.rng
        while True:
            wait = rng.expovariate(ARRIVALS + sum(RATES))
            self.now, cost = self.now + wait, cost + wait * sum(self.queues)
            (event,) = rng.choices(range(4), (*RATES, ARRIVALS))
            if event == 3:
                sum(range(self.busywork))
                return self.turn(-cost)
            self.queues[event] -= self.queues[event] > 0

    def turn(self, reward: float) -> Turn:
        shortest = self.queues.index(min(self.queues))
        actions = [0, 1, 2] if self.left else []
        return Turn(actions, reward, self.queues.copy(), shortest, time=self.now)

    def reseed(self, seed: int) -> None:
        self.rng = Random(seed)

    def snapshot(self) -> tuple:
        return self.queues.copy(), self.left, self.now, self.rng.getstate()

    def restore(self, snapshot: tuple) -> None:
        queues, self.left, self.now, generator = snapshot
        self.queues = queues.copy()
        self.rng.setstate(generator)
