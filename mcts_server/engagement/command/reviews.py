"""When orders are reviewed: at contacts and losses, and after a quiet spell."""

from typing import Any

from mcts_server.engagement.battle.run import advance, is_over, score
from mcts_server.engagement.battle.state import CONTACT, DEATH, State
from mcts_server.engagement.battle.tables import OTHER, Forces
from mcts_server.engagement.battle.tracks import truth
from mcts_server.engagement.command.directives import OVER, PAUSED, give, next_part
from mcts_server.engagement.command.options import CARRY_ON
from mcts_server.native import jit

_QUIET = 6  # spells to the horizon
_SHARE = 12  # orders are reviewed when one in so many of the fighting elements is lost or detected


def news_needed(f: Forces) -> int:
    """The elements that must be lost or detected for a review: one, in a small battle."""
    fighting = f.kinds["armed"][f.traits["kind"]] * (f.traits["party"] != OTHER)
    return 1 + int(fighting @ f.traits["strength"]) // _SHARE


@jit(inline=True)
def _is_quiet(f: Forces, state: State) -> bool:
    """Whether, since the last review, the commander knows of no move and has fired no shot."""
    for index in range(len(f.kinds)):
        kind = f.kinds[index]
        own = kind.side == state.commander or state.contested
        if state.moving[truth(state) if own else state.commander, index] > state.reviewed:
            return False
        for number in range(kind.first, kind.last if own else 0):
            if state.entities[number].ready > state.reviewed:
                return False
    return True


@jit(inline=True)
def apply(sim: Any, state: State, action: int, rng: Any) -> float:
    """Give the next part its directive. After the last, play on to the next decision."""
    f, reward = sim.forces, 0.0
    if state.part != PAUSED:
        if action % sim.width != CARRY_ON:
            give(sim, state, action)
        side = sim.table[state.part].side
        state.part = next_part(sim, state, state.part + 1)
        state.given = (state.given + 1) * (state.part >= 0 and sim.table[state.part].side == side)
    while state.part < 0:
        asked, history = not sim.once and next_part(sim, state, 0) >= 0, state.history
        until = state.reviewed + f.duration / _QUIET * (1 + 1e-9) if asked else f.duration
        if not advance(f, state, until, (DEATH | CONTACT) * asked, sim.news):
            state.part = PAUSED
            break
        if is_over(f, state):
            state.part, reward = OVER, score(f, state)
            break
        lull = state.time >= until and state.history == history and _is_quiet(f, state)
        state.part = OVER if lull else next_part(sim, state, 0)  # there is nothing new to decide
        state.reviews, state.reviewed = state.reviews + 1, state.time
    if state.part >= 0:
        state.commander = sim.table[state.part].side
    return reward


@jit
def apply_for_both(sim: Any, state: State, action: int, rng: Any) -> tuple[float, float]:
    """`apply`, where the enemy is a second player."""
    reward = apply(sim, state, action, rng)
    return reward, (1 - reward) * (state.part == OVER)


@jit
def mover(sim: Any, state: State) -> int:
    """The player whose turn it is: the deciding side, or any of its enemies."""
    return min(state.commander, 1)
