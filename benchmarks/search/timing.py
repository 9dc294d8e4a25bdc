"""Times rivals in turn, so that a busy moment costs them alike."""

import time

import numpy as np


def rates(contenders, rounds=7, clock=time.process_time):
    """For each name, its rate in each round. A contender takes a seed and returns its work done."""
    found = {name: [] for name in contenders}
    for seed in range(rounds + 1):
        for name, contender in contenders.items():
            started = clock()
            work = contender(seed)
            found[name].append(work / (clock() - started))
    return {name: np.array(values[1:]) for name, values in found.items()}  # the first warms up


def ratio(ours, theirs):
    """The median of the ratios in each round, and their range."""
    each = ours / theirs
    return f"{np.median(each):.2f}× ({each.min():.2f} to {each.max():.2f})"


def per_second(rate):
    return f"{np.median(rate):,.0f}/s"
