"""What the judge has to say of the first actions, once the search is over."""

from typing import NamedTuple

from mcts_server.engine.auto.judge import OWN, weigh
from mcts_server.engine.tree import TreeState


class Verdict(NamedTuple):
    """The judge's, on a first action."""

    mean: float
    squares: float  # such as so many samples would have, for the standard error of that mean
    samples: int
    merit: float


def verdicts_of(tree: TreeState) -> list[Verdict]:
    """By position at the root; none, unless the first actions were judged."""
    judge = tree.judge
    if not judge.entrant_count or tree.links["next"][tree.edges["link"][0]]:
        return []
    judge.leader = weigh(tree)
    weigh(tree)
    entrants, own = judge.entrants[: judge.entrant_count], judge.tallies[: judge.entrant_count, OWN]
    level, level_variance = entrants.item(judge.leader)[:2]
    verdicts = []
    for entrant, (runs, _, squares) in zip(entrants.tolist(), own.tolist(), strict=True):
        mean, _, _, lead, doubt, merit, _, _, paired, _ = entrant
        if paired and squares:
            mean, squares = level + lead, max(squares, (level_variance + doubt) * runs * (runs - 1))
        verdicts.append(Verdict(mean, squares, int(runs), level + merit))
    return verdicts
