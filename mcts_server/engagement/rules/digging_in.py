"""An entity that is dug in is harder to see and to kill, until it moves."""

import math
from typing import Self

import numpy as np

from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.ground import DUG_IN
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.rules.rule import Rule
from mcts_server.scenario.types import Scenario


class DiggingIn(Rule):
    """It halves both."""

    dug_in: np.ndarray  # [entity] at the start

    @classmethod
    def of(cls, scenario: Scenario, roster: Roster, **parameters: float) -> Self | None:
        dug_in = np.array([entity.dug_in for entity in roster.entities])
        return cls(dug_in=dug_in) if dug_in.any() else None

    def on_leg(self, f: Forces, state: State, number: int) -> None:
        entity = state.entities[number]
        if self.dug_in[number] and entity.moved == 0 and entity.until == math.inf:
            entity.exposure *= DUG_IN
            entity.visibility *= DUG_IN
