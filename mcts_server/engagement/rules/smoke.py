"""A dome of smoke blocks sight, from a time and for a time."""

import math
from typing import Self

from mcts_server.engagement.battle.sensing import look_again
from mcts_server.engagement.battle.state import INSTANT, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.ground import Cloud, clouds_of, is_obscured
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.rules.rule import Rule
from mcts_server.native import StructArray, jit
from mcts_server.scenario.types import Scenario


@jit
def _next_change(clouds: StructArray[Cloud], now: float) -> float:
    soonest = math.inf
    for cloud in clouds:
        for time in cloud.start, cloud.end:
            if time > now + INSTANT:
                soonest = min(soonest, time)
    return soonest


class SmokeScreens(Rule):
    """Both sides know of them beforehand."""

    clouds: StructArray[Cloud]

    @classmethod
    def of(cls, scenario: Scenario, roster: Roster, **parameters: float) -> Self | None:
        return cls(clouds=clouds_of(scenario)) if scenario.smoke else None

    def blocks_sight(self, f: Forces, state: State, one: tuple, other: tuple) -> bool:
        return is_obscured(f.relief, self.clouds, state.time + INSTANT, one, other)

    def on_start(self, f: Forces, state: State) -> None:
        self.timer = _next_change(self.clouds, state.time)

    def on_timer(self, f: Forces, state: State) -> None:
        self.timer = _next_change(self.clouds, state.time)
        look_again(f, state)
