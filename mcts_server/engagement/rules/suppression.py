"""Fire that falls on or near an entity slows its own fire and movement for a time."""

import math
from typing import Self

import numpy as np

from mcts_server.engagement.battle.geometry import overlap
from mcts_server.engagement.battle.movement import distance_to, new_leg
from mcts_server.engagement.battle.pictures import fights, foe_numbers
from mcts_server.engagement.battle.state import INSTANT, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.battle.targeting import effect_of
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.rules.rule import Rule
from mcts_server.scenario.types import Scenario
from mcts_server.validation import check_range


class Suppression(Rule):
    """It is off unless a weapon says for how long."""

    slowing: float = 0.5  # the share of its speed and rate of fire that an entity loses
    radius: float = 25.0  # m, beyond the weapon's lethal radius
    seconds: np.ndarray  # [slot]
    until: np.ndarray  # [entity] 0 if it is not suppressed

    parameters = "slowing", "radius"
    secrets = ("until",)

    @classmethod
    def of(cls, scenario: Scenario, roster: Roster, **parameters: float) -> Self | None:
        seconds = np.array([w.suppression for e in roster.entities for w in e.weapons], float)
        rule = cls(seconds=seconds, until=np.zeros(len(roster.entities)), **parameters)
        check_range("the slowing", rule.slowing, 0, 0.99)
        check_range("the radius", rule.radius)
        return rule if seconds.any() else None

    def on_shot(self, f: Forces, state: State, slot: int, x: float, y: float, shots: float) -> None:
        firer, until = f.slots[slot].owner, state.time + self.seconds[slot]
        if until == state.time:
            return
        for number in foe_numbers(f, firer):
            traits, near = f.traits[number], self.radius + f.slots[slot].radius
            exposed = fights(f, firer, traits.kind) and effect_of(f, slot, number).high >= 0
            share = overlap(distance_to(state, number, x, y), near, traits.spread)
            if exposed and share >= 0.5 and state.entities[number].strength:
                before, self.until[number] = self.until[number], max(self.until[number], until)
                self.timer = min(self.timer, until)
                if before == 0:
                    new_leg(f, state, number)

    def on_leg(self, f: Forces, state: State, number: int) -> None:
        if self.until[number]:
            state.entities[number].going *= 1 - self.slowing
            state.entities[number].rate_of_fire *= 1 - self.slowing

    def on_timer(self, f: Forces, state: State) -> None:
        self.timer = math.inf
        for number in range(len(self.until)):
            if self.until[number] > state.time + INSTANT:
                self.timer = min(self.timer, self.until[number])
            elif self.until[number]:
                self.until[number] = 0.0
                new_leg(f, state, number)

    on_start = on_timer
