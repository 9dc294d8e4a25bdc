"""Lends simulators in this process."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcts_server.errors import InputError
from mcts_server.processes import exit_as_error
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.copies import Copies
from mcts_server.simulators.lent.deadline import timer
from mcts_server.simulators.lent.follower import Follower, agreed
from mcts_server.simulators.lent.protocol import Job, Opening, Trajectory
from mcts_server.simulators.lent.runs import global_generators_kept


class LocalLender:
    """Several copies run in threads, one each."""

    slice_seconds = 0.02

    def __init__(self, simulators: Sequence[Any]) -> None:
        self._followers, self.copies = [Follower(each) for each in simulators], len(simulators)
        if len({id(simulator) for simulator in simulators}) < len(simulators):
            raise InputError("each of a Replay's copies must be a separate simulator")

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        return agreed(self._on_each(lambda follower: follower.open(seed, tuple(history))))

    def put_back(self) -> int:
        """Leave a simulator with `reset` at the opened point. Returns the steps that it took."""
        with global_generators_kept():
            return self._followers[0].put_back()

    def run(self, jobs: Sequence[Job]) -> list[Trajectory]:
        queue, done, check = iter(enumerate(jobs)), {}, timer()

        def work(follower: Follower) -> None:
            try:
                for number, job in queue:
                    done[number] = follower.do(job, check)
            finally:
                list(queue)  # after a failure, the other copies stop too

        self._on_each(work)
        return [done[number] for number in range(len(jobs))]

    def _on_each(self, work: Callable[[Follower], Any]) -> list[Any]:
        first, *others = self._followers
        with global_generators_kept(), exit_as_error():
            if not others:
                return [work(first)]
            with ThreadPoolExecutor(len(others)) as pool:
                results = pool.map(work, others)
                return [work(first), *results]


def lender_of(replay: Replay) -> LocalLender | Copies:
    """What runs a replay's jobs."""
    if not isinstance(replay, Replay):
        raise InputError("what is lent is a Replay(simulator, seed), not a bare simulator")
    if not isinstance(replay.simulator, Copies):
        return LocalLender([replay.simulator, *replay.copies])
    if replay.copies:
        raise InputError("a Replay of Copies takes no more copies: give Copies a larger count")
    return replay.simulator
