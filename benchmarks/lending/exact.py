"""Exact values of the dispatcher in `queues.py`, by dynamic programming."""

from collections.abc import Callable
from functools import cache

from benchmarks.lending.queues import ARRIVALS, RATES

Lengths = tuple[int, ...]
Rule = Callable[[Lengths], int]


def shortest_queue(queues: Lengths) -> int:
    return queues.index(min(queues))


def shortest_expected_delay(queues: Lengths) -> int:
    return min(range(3), key=lambda server: (queues[server] + 1) / RATES[server])


def _changed(queues: Lengths, server: int, by: int) -> Lengths:
    return tuple(length + by * (at == server) for at, length in enumerate(queues))


def action_value(rule: Rule | None, left: int, queues: Lengths, server: int) -> float:
    """The return of this choice, with `left` to make, and then of the rule, or of the best."""
    return _waiting(rule, left - 1, _changed(queues, server, 1))


def value(rule: Rule | None, left: int, queues: Lengths = (0, 0, 0)) -> float:
    """The expected return of a rule from a decision."""
    if not left:
        return 0.0
    servers = [rule(queues)] if rule else range(3)
    return max(action_value(rule, left, queues, server) for server in servers)


@cache
def _waiting(rule: Rule | None, left: int, queues: Lengths) -> float:
    busy = [server for server in range(3) if queues[server]]
    total = ARRIVALS * value(rule, left, queues) - sum(queues)
    total += sum(RATES[s] * _waiting(rule, left, _changed(queues, s, -1)) for s in busy)
    return total / (ARRIVALS + sum(RATES[server] for server in busy))
