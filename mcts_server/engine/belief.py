"""Updates a belief made of sampled states: step each, and keep those that give the observation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts_server.engine import machine
from mcts_server.native import Rng, jit
from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.content import content

_PATIENCE = 30  # the most tries for each state wanted
_FIRST_PATIENCE = 5  # and the most before any has matched


def successors(
    simulator: Any,
    worlds: Sequence[Any],
    parts: Sequence[Any],
    player: int,
    observation: Any,
    wanted: int,
    rng: Rng,
) -> tuple[Sequence[Any], bool]:
    """States after `parts` in which the run goes on and `player` sees `observation`, and True.

    Failing that, states in which it sees something else, and False. No `worlds` means the start.
    Worlds are tried in turn, since drawing them would let a belief drift; the result is shuffled,
    so that stopping part-way through it next time favours none.
    """
    if isinstance(simulator, Compiled):
        m = machine.build(simulator, worlds)
        sights = simulator.sights
        sight: Any = (
            observation
            if sights is None
            else sights.index(observation)
            if observation in sights
            else None
        )
        numbers = np.array([simulator.number(part) for part in parts], np.int32)
        rows = np.empty((wanted, len(m.content)), np.int64)
        possible = isinstance(sight, int | np.integer)
        with machine.explained(m):
            count, matched = _filter(
                m, numbers, player, sight if possible else 0, possible, rows, rng
            )
        order = np.random.default_rng(rng.getrandbits(32)).permutation(count)
        return machine.Worlds(simulator.blank, rows[order]), matched
    kept: list[Any] = []
    matched = False
    for attempt in range(_PATIENCE * wanted):
        if len(kept) == wanted if matched else attempt > _FIRST_PATIENCE * wanted:
            break
        state = worlds[attempt % len(worlds)] if worlds else simulator.initial_state(rng)
        for part in parts:
            if part not in simulator.actions(state):
                break
            state, _ = simulator.step(state, part, rng)
        else:
            if len(simulator.actions(state)):
                matches = _same(simulator.observe(state, player), observation)
                if matches and not matched:
                    kept, matched = [], True
                if matches == matched and len(kept) < wanted:
                    kept.append(state)
    rng.shuffle(kept)
    return kept, matched


def _same(a: Any, b: Any) -> bool:
    if type(a).__eq__ is object.__eq__ or hasattr(a, "__array__"):
        return content(a) == content(b)
    return bool(a == b)


@jit
def _filter(
    m: Any, parts: np.ndarray, player: int, sight: int, possible: bool, rows: np.ndarray, rng: Any
) -> tuple[int, bool]:
    kept, matched = 0, False
    for attempt in range(_PATIENCE * len(rows)):
        if kept == len(rows) if matched else attempt > _FIRST_PATIENCE * len(rows):
            break
        machine.start_in(m, attempt % len(m.worlds), rng)
        count = machine.legal(m)
        for part in parts:
            if not machine.allows(m, count, part):
                count = 0
                break
            machine.apply(m, part, rng)
            count = machine.legal(m)
        if count:
            matches = possible and machine.sight(m, player) == sight
            if matches and not matched:
                kept, matched = 0, True
            if matches == matched and kept < len(rows):
                for i in range(len(m.content)):
                    rows[kept, i] = m.content[i]
                kept += 1
    return kept, matched
