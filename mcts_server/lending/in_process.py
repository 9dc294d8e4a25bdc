"""Lends simulators in this process."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcts_server.errors import InputError
from mcts_server.lending.protocol import Job, Opening, Trajectory
from mcts_server.lending.replica import Replica, agreed
from mcts_server.processes import exit_as_error
from mcts_server.simulators.deadline import OPEN_GRACE, checked_by, timer
from mcts_server.simulators.global_generators import global_generators_kept


class InProcessLender:
    """Several copies run in threads, one each."""

    slice_seconds = 0.02

    def __init__(self, simulators: Sequence[Any]) -> None:
        self._replicas, self.copies = [Replica(each) for each in simulators], len(simulators)
        if len({id(simulator) for simulator in simulators}) < len(simulators):
            raise InputError("each of a Replay's copies must be a separate simulator")

    def open(self, seed: int, history: Sequence[Any]) -> Opening:
        check = timer(OPEN_GRACE)
        return agreed(self._on_each(lambda replica: replica.open(seed, tuple(history)), check))

    def put_back(self) -> int:
        """Leave a simulator with `reset` at the opened point. Returns the steps that it took."""
        with global_generators_kept():
            return self._replicas[0].put_back()

    def run(self, jobs: Sequence[Job]) -> list[Trajectory]:
        queue, done, check = iter(enumerate(jobs)), {}, timer()

        def work(replica: Replica) -> None:
            try:
                for number, job in queue:
                    done[number] = replica.do(job, check)
            finally:
                list(queue)  # after a failure, the other copies stop too

        self._on_each(work, check)
        return [done[number] for number in range(len(jobs))]

    def _on_each(self, work: Callable[[Replica], Any], check: Callable[[], None]) -> list[Any]:
        def checked(replica: Replica) -> Any:
            with checked_by(check):
                return work(replica)

        first, *others = self._replicas
        with global_generators_kept(), exit_as_error():
            if not others:
                return [checked(first)]
            with ThreadPoolExecutor(len(others)) as pool:
                results = pool.map(checked, others)
                return [checked(first), *results]
