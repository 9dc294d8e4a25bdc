"""Finds a `reseed` that changes nothing, in a model whose first seed changes something.

Where no two runs look alike, that cannot be told from a model whose chance is all shown at the
start. So the second kind must say what it is.
"""

import math
import time
from random import Random
from typing import Any

from mcts_server import limits
from mcts_server.lending.present import Present
from mcts_server.lending.protocol import SEEDS, Entry, Lender, Trajectory
from mcts_server.lending.values import to_json

IGNORED = "runs vary with the first seed, but reseed never changed what followed"
SHOWN = (
    "If all its chance really is shown at the start, say so: give hindsight=True to the Replay or "
    "the Advisor. For the commands and a study, give the model that attribute or, for a program, "
    "use --hindsight or hindsight = true."
)
WHOLE_RUN = 1000  # decisions
_PAIRS = 50, 2000  # of reseeds, since chance may be rare: the fewest, and the most
_KINDS, _STARTS = 6, 4  # jobs, and first seeds for each, that can show a model to have no chance
_MOVES = 5  # of a game, after which `reseed` may have a secret one to draw again


def ignores_reseed(lender: Lender, seconds: float = math.inf) -> bool:
    """Whether first seeds change a run, and no pair of reseeds does within `seconds`."""
    starts, end = Random(0), time.monotonic() + min(seconds, limits.LEAK_TEST_SECONDS)
    seen: dict[int, str] = {}
    seeds_matter = False
    for number in range(_PAIRS[1]):
        late = number >= _PAIRS[0] and time.monotonic() > end
        if late or (number == _KINDS * _STARTS and not seeds_matter):
            break
        kind = number if seeds_matter else number % _KINDS
        turn, *runs = _reseeded_twice(lender, starts.randrange(SEEDS), kind)
        if len(set(runs)) > 1:
            return False
        whole = to_json([turn, runs])
        seeds_matter |= seen.setdefault(kind, whole) != whole
    return seeds_matter


def outcome(run: Trajectory) -> Any:
    """What a job shows of the future."""
    return run.visits[1:], run.tail, run.steps


def _reseeded_twice(lender: Lender, start: int, kind: int) -> list[str]:
    """An early turn, and two futures for it unless it is the last. `kind` fixes the choices."""
    choices, present = Random(kind), Present(lender, start)
    history: list[Any] = []
    moves = choices.randrange(_MOVES) if present.opening.players > 1 else 0
    while len(history) < moves and len(present.turn.actions):
        history.append(choices.choice(list(present.turn.actions)))
        present = Present(lender, start, history)
    if not (width := len(present.turn.actions)):
        return [to_json(present.turn)]
    dice, *reseeds = choices.sample(range(1, SEEDS - 1), 3)
    scripted = present.opening.batch or dice % 2 == 0
    ahead = None if present.opening.fixed_horizon else max(present.opening.horizon, WHOLE_RUN)
    jobs = [present.job(seed, Entry(0, 0, kind % width), dice, scripted, ahead) for seed in reseeds]
    runs = present.run([job._replace(estimates=False) for job in jobs])
    return [to_json(present.turn), *(to_json(outcome(run)) for run in runs)]
