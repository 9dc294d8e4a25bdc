"""When each commander reviews his orders: at contacts and losses, and after a quiet spell."""

import math
from typing import Any

from mcts_server.engagement.battle.belief import deploy
from mcts_server.engagement.battle.courses import weigh_courses
from mcts_server.engagement.battle.run import advance, is_over, score
from mcts_server.engagement.battle.state import CONTACT, DEATH, State
from mcts_server.engagement.battle.tables import OTHER, Forces
from mcts_server.engagement.battle.tracks import truth
from mcts_server.engagement.command.directives import (
    OVER,
    PAUSED,
    give,
    is_asked,
    leader,
    next_part,
    pace_of,
)
from mcts_server.engagement.command.options import CARRY_ON
from mcts_server.native import jit

_QUIET = 6  # spells to the horizon
_SHARE = 12  # orders are reviewed when one in so many of the fighting elements is lost or detected


def news_needed(f: Forces) -> int:
    """The elements that must be lost or detected for a review: one, in a small battle."""
    fighting = f.kinds["armed"][f.traits["kind"]] * (f.traits["party"] != OTHER)
    return 1 + int(fighting @ f.traits["strength"]) // _SHARE


@jit(inline=True)
def _is_quiet(f: Forces, state: State, commander: int) -> bool:
    """Whether, since his last review, he knows of no move, and his side has fired no shot."""
    own, since = f.commanders[commander], state.commanders[commander].time
    for index in range(len(f.kinds)):
        kind = f.kinds[index]
        if state.moving[truth(state) if kind.side == own.side else own.picture, index] > since:
            return False
        for number in range(kind.first, kind.last if kind.side == own.side else 0):
            if state.entities[number].ready > since:
                return False
    return True


@jit(inline=True)
def _unheeded(f: Forces, state: State, commander: int) -> int:
    """The elements that he has heard to be lost or detected since then."""
    return state.heard[f.commanders[commander].picture] - state.commanders[commander].heard


@jit
def _time_to_review(sim: Any, state: State, commander: int) -> float:
    """When a commander next does so, unless there is more news. It is infinite if he never does."""
    f: Forces = sim.forces
    side, spell = f.commanders[commander].side, f.duration / _QUIET * (1 + 1e-9)
    if not sim.once and is_asked(state, commander, side):
        for part in range(sim.commands[commander].first, sim.commands[commander].last):
            if leader(sim, state, part) >= 0:
                wait = spell * (_unheeded(f, state, commander) < sim.news)
                return state.commanders[commander].time + max(wait, f.sides[side].review_period)
    return math.inf


@jit(inline=True)
def _play_on(sim: Any, state: State) -> bool:
    """Let time pass until a commander may be due. Returns False if it has only paused."""
    f: Forces = sim.forces
    until, news = math.inf, 0
    for commander in range(len(f.commanders)):
        time = _time_to_review(sim, state, commander)
        wanted = sim.news - _unheeded(f, state, commander)
        until = min(until, time)
        if time < math.inf and wanted > 0:
            news = min(news, wanted) if news else wanted
    state.news = 0
    return advance(f, state, until, (DEATH | CONTACT) * (news > 0), news)


@jit(inline=True)
def _open_round(sim: Any, state: State) -> None:
    """Say which commanders are due. One who has nothing new to decide lets his review go by."""
    f: Forces = sim.forces
    for commander in range(len(f.commanders)):
        review = state.commanders[commander]
        review.due = _time_to_review(sim, state, commander) <= state.time
        if review.due:
            review.due = _unheeded(f, state, commander) > 0 or not _is_quiet(f, state, commander)
            review.time, review.heard = state.time, state.heard[f.commanders[commander].picture]
    state.reviews += 1


@jit(inline=True)
def hand_over(sim: Any, state: State) -> None:
    """Have the commander of the next part decide, on his own picture."""
    f: Forces = sim.forces
    state.commander = sim.table[state.part].commander
    commander = f.commanders[state.commander]
    state.side, state.picture = commander.side, commander.picture
    if len(f.plans.parties):
        weigh_courses(f, state, state.picture)


@jit(inline=True)
def start(sim: Any, state: State, rng: Any) -> None:
    """A true run asks all who command. What one of them expects asks only him."""
    several = sim.table[0].commander != sim.table[len(sim.table) - 1].commander
    state.contested |= sim.true and several
    reactive = sim.reacts if sim.true else sim.assumed
    deploy(sim.forces, state, rng, reactive, sim.true, sim.told, sim.course)
    hand_over(sim, state)


@jit(inline=True)
def apply(sim: Any, state: State, action: int, rng: Any) -> float:
    """Give the next part its directive. After the last, play on to the next decision."""
    f, reward = sim.forces, 0.0
    if state.part != PAUSED:
        state.decisions += state.given == 0 and state.side == 0
        if sim.table[state.part].top:
            state.pace = pace_of(sim, action)
        if action % sim.width != CARRY_ON:
            give(sim, state, action)
        state.part = next_part(sim, state, state.part + 1)
        goes_on = state.part >= 0 and sim.table[state.part].commander == state.commander
        state.given = (state.given + 1) * goes_on
    while state.part < 0:
        if not _play_on(sim, state):
            state.part = PAUSED
            break
        if is_over(f, state):
            state.part, reward = OVER, score(f, state)
            break
        _open_round(sim, state)
        state.part = next_part(sim, state, 0)
    if state.part >= 0 and state.given == 0:
        hand_over(sim, state)
    return reward


@jit
def apply_for_both(sim: Any, state: State, action: int, rng: Any) -> tuple[float, float]:
    """`apply`, where the enemy is a second player."""
    reward = apply(sim, state, action, rng)
    return reward, (1 - reward) * (state.part == OVER)


@jit
def mover(sim: Any, state: State) -> int:
    """The player whose turn it is: the deciding side, or any of its enemies."""
    return min(state.side, 1)
