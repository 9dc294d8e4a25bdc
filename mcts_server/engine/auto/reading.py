"""What the judge has to say of the first actions, once the search is over."""

import math
from typing import NamedTuple

import numpy as np

from mcts_server.engine.auto.judge import OWN, WHOLE, weigh
from mcts_server.engine.tree import TreeState


class Verdict(NamedTuple):
    """The judge's, on a first action."""

    mean: float
    squares: float  # such as so many samples would have, for the standard error of that mean
    samples: int
    merit: float


def verdicts_of(tree: TreeState) -> list[Verdict]:
    """By position at the root; none, unless the first actions were judged.

    Shrinkage helps to choose, but would bias a mean, so it goes into `merit` alone.
    """
    judge = tree.judge
    if not judge.entrant_count or tree.links["next"][tree.edges["link"][0]]:
        return []
    judge.leader = weigh(tree)
    weigh(tree)
    entrants, tallies = judge.entrants[: judge.entrant_count], judge.tallies[: judge.entrant_count]
    level, level_variance = entrants.item(judge.leader)[:2]
    # The best of several that are close is a lucky one, which adds this much to its error.
    luck = 1 + math.log(max(np.sum(entrants["lead"] ** 2 < 4 * entrants["doubt"]), 1))
    verdicts = []
    for position, entrant in enumerate(entrants.tolist()):
        mean, _, _, _, _, merit, _, _, paired, _ = entrant
        runs, _, squares = tallies.item(position, OWN)
        pairs, lead, spread = tallies.item(position, WHOLE)
        by_pairs = (level_variance + spread / max(pairs * (pairs - 1), 1)) * runs * (runs - 1)
        if paired and squares and by_pairs <= squares:
            mean = level + lead
        elif position == judge.leader:
            squares *= luck
        verdicts.append(Verdict(mean, squares, int(runs), level + merit))
    return verdicts
