"""A side withdraws, and takes no more orders, once it has lost a share of those who bear arms."""

import math
from typing import Self

import numpy as np

from mcts_server.engagement.battle.run import break_off
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.rules.rule import Rule
from mcts_server.scenario.types import Entity, Scenario


def _counts(entity: Entity) -> bool:
    """Whether it is of the fighting sort, whatever ammunition it has left."""
    return any(weapon.full_load != 0 for weapon in entity.weapons)


class Breakpoints(Rule):
    """Each side's is its own."""

    limit: np.ndarray  # [side] the losses in this battle at which it breaks
    lost: np.ndarray
    counted: np.ndarray  # [entity]

    @classmethod
    def of(cls, scenario: Scenario, roster: Roster, **parameters: float) -> Self | None:
        limit = np.full(len(roster.sides), math.inf)
        for side in scenario.sides:
            if side.breakpoint is not None and side.name in roster.sides:
                armed = [e for e in scenario.entities if e.side == side.name and _counts(e)]
                share = side.breakpoint * sum(e.strength for e in armed)
                dead = sum(e.strength for e in armed if e.id not in roster.numbers)
                limit[roster.sides.index(side.name)] = max(math.ceil(share - 1e-9), 1) - dead
        counted = np.array([*map(_counts, roster.entities)])
        rule = cls(limit=limit, lost=np.zeros(len(limit)), counted=counted)
        return rule if np.isfinite(limit).any() else None

    def on_start(self, f: Forces, state: State) -> None:
        for side in range(len(self.limit)):
            self.lost[side] = 0
            for number in range(f.first[side], f.first[side + 1]):
                lost = f.traits[number].strength - state.entities[number].strength
                self.lost[side] += lost * self.counted[number]
            if self.lost[side] >= self.limit[side] and not state.broken[side]:
                break_off(f, state, side)

    def on_loss(self, f: Forces, state: State, number: int, elements: int) -> None:
        side = f.traits[number].side
        self.lost[side] += elements * self.counted[number]
        if self.lost[side] >= self.limit[side] and not state.broken[side]:
            break_off(f, state, side)
