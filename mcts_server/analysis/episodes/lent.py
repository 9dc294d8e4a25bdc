"""Whole runs of a simulator that can only be restarted, wherever it is lent from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.analysis.episodes.policies import SCRIPTED
from mcts_server.engine.decision import Decision
from mcts_server.engine.replay import search_lent
from mcts_server.errors import SimulatorError, endless
from mcts_server.native import mix, signed
from mcts_server.options import ALGORITHMS, Options, Watch
from mcts_server.simulators.lent.futures import Futures
from mcts_server.simulators.lent.jobs import Lender, Opening
from mcts_server.simulators.lent.lender import index_of

SEEDS = 2**31  # a lent simulator may hold its seed in 32 bits


class LentRun(NamedTuple):
    """What came of one run."""

    total: float
    steps: int
    actions: Sequence[Any] = ()  # where a search chose them
    defaults: Sequence[Any] = ()  # what the script would have done at the same turns


def earned(opening: Opening) -> tuple[float, float]:
    """The discounted return up to the present, and the weight of the next reward."""
    first, *later = opening.turns
    total = first.reward + sum(turn.reward * opening.discount**t for t, turn in enumerate(later))
    return total, opening.discount ** len(later)


def is_over(opening: Opening) -> bool:
    """Whether the run has ended, or reached the simulator's horizon."""
    if len(opening.turns) > limits.STEPS:
        raise endless()
    return not len(opening.turns[-1].actions) or len(opening.turns) > opening.horizon > 0


def place(action: Any, actions: Sequence[Any]) -> int:
    """Where an action stands among a turn's. It may have been through JSON, which has no tuples."""
    if (found := index_of(action, list(actions))) < 0:
        raise SimulatorError(f"{action!r} is not among the actions {actions!r}")
    return found


def search_turn(
    futures: Futures, options: Options, decisions: int | None, watch: Watch | None
) -> Decision:
    """Search the present turn of a run, with a seed of that turn's own."""
    seed = mix(signed(options.seed or 0), len(futures.opening.turns)) % 2**53
    return search_lent(futures, replace(options, seed=seed), watch, decisions)


def lent_episode(
    lender: Lender,
    seed: int,
    policy: str,
    options: Options,
    decisions: int | None = None,
    watch: Watch | None = None,
) -> LentRun:
    """Play the run that `seed` fixes. A search knows only the turns so far, never that seed."""
    if policy not in ALGORITHMS:
        run = Futures(lender, seed % SEEDS, hindsight=True)
        total, _ = earned(run.opening)
        if is_over(run.opening):
            return LentRun(total, 0)
        dice = 1 + mix(seed, 0) % (SEEDS - 2)
        (trajectory,) = run.run([run.job(0, (), dice, scripted=policy == SCRIPTED)])
        return LentRun(total + trajectory.tail, trajectory.steps)
    history: list[Any] = []
    options = replace(options, algorithm=policy)
    while not is_over((futures := Futures(lender, seed % SEEDS, history)).opening):
        history.append(search_turn(futures, options, decisions, watch).action)
    defaults = [turn.default for turn in futures.opening.turns[:-1]]
    return LentRun(earned(futures.opening)[0], len(history), history, defaults)
