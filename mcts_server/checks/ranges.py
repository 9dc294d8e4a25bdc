"""Tests the ranges that a simulator states, on which every interval relies."""

import math

import numpy as np

from mcts_server.checks.results import CheckResult, Fault
from mcts_server.engine.playouts import playouts
from mcts_server.measures import RETURN
from mcts_server.simulators.interface import Environment
from mcts_server.statistics import differ, seeds


def check_ranges(env: Environment, runs: int, seed: int, report: CheckResult) -> None:
    """Play each of its policies, and add any value outside a range to the report."""
    seen: set[str] = set()
    with report.checking("runs keep to the stated ranges"):
        numbers = seeds(seed, 0, 0, runs)
        for policy in (name for name in env.policy_names if name != "learned"):
            sample = env.sample(playouts(env, numbers, policy=policy, measures=True))
            for name, values in {**sample.measures, RETURN: sample.returns}.items():
                seen.add(name)
                _check_values(name, values, *env.ranges.get(name, (-math.inf, math.inf)))
        env.put_back()
    with report.checking("each range is of a measure", certain=False):
        for name in env.ranges.keys() - seen if report.ok else ():
            raise Fault(f"no run reported {name!r}", "Mend the name, unless it is seldom reported.")


def _check_values(name: str, values: np.ndarray, least: float, most: float) -> None:
    for value in values:
        if not math.isnan(value) and differ(value, np.clip(value, least, most)):
            cause = f"{name} was {value:g}, outside its range of {least:g} to {most:g}"
            raise Fault(cause, "Widen the range.")
